//===- Invariants.cpp - Loops held back by what does not change -----------===//
//
// A divisor, a small table, a mode, a distance, or errno.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

KERNEL void divideAll(int *Out, const int *In, int Step, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = In[I] / Step;
}
ARGUMENTS(divideAll, output(), values(-1e6, 1e6).overlapping(-1), 37, N);

KERNEL void scaleModular(uint32_t *Out, const uint32_t *In, uint32_t Factor,
                         uint32_t Modulus, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = uint64_t(In[I]) * Factor % Modulus;
}
ARGUMENTS(scaleModular, output(), values(0, 9e8), 12345U, 998244353U, N);

KERNEL void movingMean(int *Out, const uint8_t *In, int Window, int N) {
  int Sum = 0;
  for (int I = 0; I < N; I++) {
    Sum += In[I + Window] - In[I];
    Out[I] = Sum / Window;
  }
}
ARGUMENTS(movingMean, output(), values(0, 255).times(4), 9, N);

KERNEL void toHex(char *Out, const uint8_t *In, size_t Size) {
  static const char Digits[] = "0123456789abcdef";
  for (size_t I = 0; I < Size; I++) {
    Out[2 * I] = Digits[In[I] >> 4];
    Out[2 * I + 1] = Digits[In[I] & 15];
  }
}
ARGUMENTS(toHex, output().times(2), values(0, 255), Size);

KERNEL void toBase64(char *Out, const uint8_t *In, int N) {
  static const char Digits[] =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (int I = 0; I < N; I++, In += 3) {
    uint32_t Bits = In[0] << 16 | In[1] << 8 | In[2];
    *Out++ = Digits[Bits >> 18];
    *Out++ = Digits[Bits >> 12 & 63];
    *Out++ = Digits[Bits >> 6 & 63];
    *Out++ = Digits[Bits & 63];
  }
}
ARGUMENTS(toBase64, output().times(4), values(0, 255).times(3), N);

KERNEL void redFromChroma(uint8_t *Red, const uint8_t *Luma,
                          const uint8_t *Chroma, int N) {
  for (int I = 0; I < N; I++)
    Red[I] = std::clamp(
        (298 * (Luma[I] - 16) + 409 * (Chroma[I / 2] - 128) + 128) >> 8, 0,
        255);
}
ARGUMENTS(redFromChroma, output(), values(0, 255), values(0, 255), N);

KERNEL void unmaskFrame(uint8_t *Bytes, const uint8_t *Key, size_t Size) {
  for (size_t I = 0; I < Size; I++)
    Bytes[I] ^= Key[I % 4];
}
ARGUMENTS(unmaskFrame, values(0, 255), values(0, 255).length(4), Size);

KERNEL void roundSamples(int16_t *Out, const float *In, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = int16_t(std::clamp(int(std::lrint(In[I] * 32768)), -32768, 32767));
}
ARGUMENTS(roundSamples, output(), values(-1, 1), N);

KERNEL void deviations(double *Out, const double *Variances, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = std::sqrt(Variances[I]) * 3;
}
ARGUMENTS(deviations, output(), values(0, 9), N);

KERNEL void combineByMode(int *Out, const int *In, int Mode, int By, int N) {
  for (int I = 0; I < N; I++)
    switch (Mode) {
    case 0:
      Out[I] = In[I] + By;
      break;
    case 1:
      Out[I] = In[I] * By;
      break;
    case 2:
      Out[I] = In[I] / 3;
      break;
    default:
      Out[I] = In[I] >> By;
    }
}
ARGUMENTS(combineByMode, output(), values(0, 255).overlapping(-1), 1, 3, N);

KERNEL void packItem(int *Best, int Weight, int Worth, int N) {
  for (int Room = N - 1; Room >= Weight; Room--)
    Best[Room] = std::max(Best[Room], Best[Room - Weight] + Worth);
}
ARGUMENTS(packItem, values(0, 999), 2, 30, N);

KERNEL void filterByTaps(uint8_t *Out, const uint8_t *In, const int16_t *Taps,
                         int N) {
  for (int I = 0; I < N; I++)
    Out[I] = std::clamp((Taps[0] * In[I] + Taps[1] * In[I + 1] +
                         Taps[2] * In[I + 2] + Taps[3] * In[I + 3] + 64) >>
                            7,
                        0, 255);
}
ARGUMENTS(filterByTaps, output(), values(0, 255).times(2),
          values(-20, 80).length(4), N);
