//===- Samples.cpp - Fixed-point audio and quantised inference ------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

static int16_t saturate16(int V) {
  return V > 32767 ? 32767 : V < -32768 ? -32768 : V;
}

KERNEL void applyWindow(int16_t *Out, const int16_t *In, const int16_t *Window,
                        int N) {
  for (int I = 0; I < N; I++)
    Out[I] = saturate16((In[I] * Window[I] + 0x4000) >> 15);
}
ARGUMENTS(applyWindow, output(), values(-32768, 32767).overlapping(0),
          values(-32768, 32767), N);

KERNEL void setVolume(int16_t *Samples, int16_t GainQ12, int N) {
  for (int I = 0; I < N; I++)
    Samples[I] = saturate16((Samples[I] * GainQ12 + 2048) >> 12);
}
ARGUMENTS(setVolume, values(-32768, 32767), 5000, N);

KERNEL void mixIn(int16_t *Mix, const int16_t *Voice, int16_t GainQ15, int N) {
  for (int I = 0; I < N; I++)
    Mix[I] = saturate16(Mix[I] + saturate16((Voice[I] * GainQ15) >> 15));
}
ARGUMENTS(mixIn, values(-32768, 32767), values(-32768, 32767), 23000, N);

KERNEL void scaleQ31(int32_t *Out, const int32_t *In, int32_t Gain, int N) {
  for (int I = 0; I < N; I++)
    Out[I] =
        std::min<int64_t>((int64_t(In[I]) * Gain + (1 << 30)) >> 31, INT32_MAX);
}
ARGUMENTS(scaleQ31, output(), values(-2e9, 2e9), 1500000000, N);

KERNEL void toPcm16(int16_t *Out, const int32_t *In, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = saturate16(((In[I] >> 7) + 1) >> 1);
}
ARGUMENTS(toPcm16, output(), values(-1e7, 1e7), N);

KERNEL void amplify(int16_t *Samples, int N) {
  for (int I = 0; I < N; I++)
    Samples[I] = saturate16(Samples[I] * 4);
}
ARGUMENTS(amplify, values(-32768, 32767), N);

KERNEL void rectify(int16_t *Out, const int16_t *In, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = In[I] == INT16_MIN ? INT16_MAX : std::abs(In[I]);
}
ARGUMENTS(rectify, output(), values(-32768, 32767), N);

KERNEL void midAndSide(int16_t *Left, int16_t *Right, int N) {
  for (int I = 0; I < N; I++) {
    int L = Left[I], R = Right[I];
    Left[I] = (L + R) >> 1;
    Right[I] = (L - R) >> 1;
  }
}
ARGUMENTS(midAndSide, values(-32768, 32767), values(-32768, 32767), N);

KERNEL int64_t energy(const int16_t *Samples, int N) {
  int64_t Sum = 0;
  for (int I = 0; I < N; I++)
    Sum += Samples[I] * Samples[I];
  return Sum;
}
ARGUMENTS(energy, values(-32768, 32767), N);

KERNEL int64_t loudness(const int16_t *Samples, int N) {
  int64_t Sum = 0;
  for (int I = 0; I < N; I++)
    Sum += std::abs(Samples[I]);
  return Sum;
}
ARGUMENTS(loudness, values(-32768, 32767), N);

KERNEL int countClipped(const int16_t *Samples, int N) {
  int Count = 0;
  for (int I = 0; I < N; I++)
    if (Samples[I] >= 32000 || Samples[I] <= -32000)
      Count++;
  return Count;
}
ARGUMENTS(countClipped, values(-32768, 32767), N);

KERNEL int32_t neuron(const int8_t *Inputs, const int8_t *Weights, int N) {
  int32_t Sum = 0;
  for (int I = 0; I < N; I++)
    Sum += Inputs[I] * Weights[I];
  return Sum;
}
ARGUMENTS(neuron, values(-9, 9), values(-9, 9), N);

KERNEL int32_t neuronAfterRelu(const uint8_t *Inputs, const int8_t *Weights,
                               int N) {
  int32_t Sum = 0;
  for (int I = 0; I < N; I++)
    Sum += Inputs[I] * Weights[I];
  return Sum;
}
ARGUMENTS(neuronAfterRelu, values(0, 20), values(-9, 9), N);

static int32_t doublingHighProduct(int32_t A, int32_t B) {
  bool Overflows = A == B && A == INT32_MIN;
  int64_t Product = int64_t(A) * B;
  int32_t Nudge = Product >= 0 ? 1 << 30 : 1 - (1 << 30);
  return Overflows ? INT32_MAX : int32_t((Product + Nudge) / (1LL << 31));
}

KERNEL void requantize(int8_t *Out, const int32_t *Sums, int32_t Multiplier,
                       int Shift, int N) {
  for (int I = 0; I < N; I++) {
    int32_t Scaled = doublingHighProduct(Sums[I], Multiplier);
    Out[I] = std::clamp((Scaled + (1 << (Shift - 1))) >> Shift, -128, 127);
  }
}
ARGUMENTS(requantize, output(), values(-5e4, 5e4), 1300000000, 8, N);

KERNEL void addTensors(int8_t *Out, const int8_t *A, const int8_t *B, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = std::clamp((A[I] * 45 + B[I] * 83 + 32) >> 6, -128, 127);
}
ARGUMENTS(addTensors, output(), values(-128, 127), values(-128, 127), N);
