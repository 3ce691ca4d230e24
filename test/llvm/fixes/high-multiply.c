// The high bits of a product of 16-bit values, at each shift and width.
//
// REQUIRES: host-avx2
// RUN: for flags in "" -march=x86-64-v3 "-march=x86-64-v3 -fno-bisheng"; do \
// RUN:   clang -O2 $flags %s -o %t && %t || exit 1; \
// RUN: done

#include <stdint.h>
#include <stdio.h>

typedef int16_t Shorts __attribute__((vector_size(16)));

static int Failures;

#define CHECK(Type, Shift)                                                     \
  {                                                                            \
    typedef Type Wide __attribute__((vector_size(8 * sizeof(Type))));          \
    Wide Product =                                                             \
        __builtin_convertvector(A, Wide) * __builtin_convertvector(B, Wide);   \
    volatile Shorts High = __builtin_convertvector(Product >> Shift, Shorts);  \
    for (int I = 0; I < 8; ++I) {                                              \
      volatile Type Exact = (Type)(Left[I] * Right[I]);                        \
      if (High[I] != (int16_t)(Exact >> Shift)) {                              \
        printf(#Type " >> %d: lane %d is %d\n", Shift, I, High[I]);            \
        ++Failures;                                                            \
      }                                                                        \
    }                                                                          \
  }

// Each product is made anew, so that it has one use.
#define CHECK_SHIFT(Type, Shift)                                               \
  {                                                                            \
    Shorts A = Left, B = Right;                                                \
    CHECK(Type, Shift)                                                         \
  }

#define CHECK_BOTH(Bits, Shift)                                                \
  CHECK_SHIFT(int##Bits##_t, Shift) CHECK_SHIFT(uint##Bits##_t, Shift)

static volatile Shorts Left = {-9000, 9000, -32768, 32767, -1, 0, -32768, 77};
static volatile Shorts Right = {30000, 30000, -32768, -32768, 1, -5, 1, -900};

int main(void) {
  CHECK_BOTH(32, 16) CHECK_BOTH(32, 18) CHECK_BOTH(32, 31);
  CHECK_BOTH(64, 16) CHECK_BOTH(64, 17) CHECK_BOTH(64, 18) CHECK_BOTH(64, 31);
  CHECK_BOTH(64, 32) CHECK_BOTH(64, 48) CHECK_BOTH(64, 50) CHECK_BOTH(64, 63);
  return Failures != 0;
}
