// An index made of a counter's low bits wraps long before the counter does.
//
// RUN: clang -O2 %s -o %t && %t
// RUN: clang -O2 -fno-bisheng %s -o %t && %t
// RUN: clang -O2 -fno-bisheng %aarch64 %s -o %t && %run_aarch64 %t

#include <stddef.h>
#include <stdint.h>
#include <string.h>

[[gnu::noinline]] void parity(uint8_t *restrict Lanes, const uint8_t *Data,
                              size_t Bytes) {
  for (uint32_t I = 0; I < Bytes; I++)
    Lanes[I % 4] ^= Data[I];
}

[[gnu::noinline]] void unmask(uint8_t *restrict Out, const uint8_t *Data,
                              const uint8_t *Pad, size_t Bytes) {
#pragma clang loop vectorize(enable)
  for (uint32_t I = 0; I < Bytes; I++)
    Out[I] = Data[I] ^ Pad[I & 3];
}

int main(void) {
  static uint8_t Data[64], Pad[64] = {11, 22, 33, 44}, Got[2][64], Want[2][64];
  for (volatile int I = 0; I < 45; I++) {
    Data[I] = I * 37 + 5;
    Want[0][I % 4] ^= Data[I];
    Want[1][I] = Data[I] ^ Pad[I % 4];
  }
  parity(Got[0], Data, 45);
  unmask(Got[1], Data, Pad, 45);
  return memcmp(Got, Want, sizeof Got) != 0;
}
