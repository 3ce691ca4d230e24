//===- bfloat16.c - Rounding to __bf16 ------------------------------------===//
//
// Clang 15's builtins lack these on Arm, and on x86-64 return the result in
// another register than today's code expects.
//
//===----------------------------------------------------------------------===//

#include <stdint.h>

static const uint32_t SignBit = 0x80000000;
static const uint32_t Infinity = 0x7f800000;
static const uint32_t QuietBit = 0x00400000;

/// A __bf16 is the upper half of a float. Ties round to even.
static __bf16 roundFloatBits(uint32_t Bits) {
  if ((Bits & ~SignBit) > Infinity)
    Bits |= QuietBit;
  else
    Bits += 0x7fff + (Bits >> 16 & 1);
  union {
    uint16_t Bits;
    __bf16 Value;
  } Result = {(uint16_t)(Bits >> 16)};
  return Result.Value;
}

static uint32_t bitsOf(float Value) {
  union {
    float Value;
    uint32_t Bits;
  } Both = {Value};
  return Both.Bits;
}

__bf16 __truncsfbf2(float Value) { return roundFloatBits(bitsOf(Value)); }

/// Rounding twice is exact if the first step rounds to odd.
__bf16 __truncdfbf2(double Value) {
  float Nearest = (float)Value;
  uint32_t Bits = bitsOf(Nearest);
  if (Nearest < Value || Nearest > Value) {
    Bits -= __builtin_fabs(Nearest) > __builtin_fabs(Value);
    Bits |= 1;
  }
  return roundFloatBits(Bits);
}
