//===- Ranges.cpp - Loops whose work depends on the index -----------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

KERNEL void unevenBlocks(uint32_t *State, uint32_t *Squares, uint32_t *Late,
                         const uint32_t *X, int Few, int Skip, int N) {
  for (int I = 0; I < N; I++) {
    if (I < Few)
      State[I + 1] = State[I] * 3 + X[I];
    Squares[I] = X[I] * X[I];
    if (I >= Skip)
      Late[I] = X[I - Skip] + 1;
  }
}
ARGUMENTS(unevenBlocks, output(), output(), output(),
          values(0, 999).overlapping(0), N / 16, N / 4, N);

KERNEL void encodeDeltas(int16_t *Deltas, const int16_t *Samples, size_t N) {
  for (size_t I = 0; I < N; I++) {
    if (I == 0)
      Deltas[I] = Samples[I];
    else
      Deltas[I] = int16_t(Samples[I] - Samples[I - 1]);
  }
}
ARGUMENTS(encodeDeltas, output(), values(-999, 999).overlapping(0), Size);

KERNEL void gradient(float *Slope, const float *Height, float Spacing, int N) {
  for (int I = 0; I < N; I++) {
    if (I == 0)
      Slope[I] = (Height[1] - Height[0]) / Spacing;
    else if (I == N - 1)
      Slope[I] = (Height[I] - Height[I - 1]) / Spacing;
    else
      Slope[I] = (Height[I + 1] - Height[I - 1]) / (2 * Spacing);
  }
}
ARGUMENTS(gradient, output(), values(0, 9).overlapping(2), 1.0F, N);

KERNEL void blurRow(uint8_t *Out, const uint8_t *Row, int Width) {
  for (int X = 0; X < Width; X++) {
    int Left = Row[std::max(X - 1, 0)];
    int Right = Row[std::min(X + 1, Width - 1)];
    Out[X] = uint8_t((Left + 2 * Row[X] + Right + 2) >> 2);
  }
}
ARGUMENTS(blurRow, output(), values(0, 255).overlapping(0), N);

KERNEL void fadeInAndOut(int16_t *Out, const int16_t *In, int Fade, int N) {
  for (int I = 0; I < N; I++) {
    int Sample = In[I] * 3 / 4;
    if (I < Fade)
      Sample = Sample * I / Fade;
    if (I >= N - Fade)
      Sample = Sample * (N - 1 - I) / Fade;
    Out[I] = int16_t(Sample);
  }
}
ARGUMENTS(fadeInAndOut, output(), values(-3e4, 3e4).overlapping(0),
          std::min(N / 8, 480), N);

KERNEL void filterScanline(uint8_t *Out, const uint8_t *Row,
                           const uint8_t *Above, unsigned PixelSize,
                           unsigned Length) {
  for (unsigned I = 0; I < Length; I++) {
    int Left = I >= PixelSize ? Row[I - PixelSize] : 0;
    Out[I] = uint8_t(Row[I] - ((Left + Above[I]) >> 1));
  }
}
ARGUMENTS(filterScanline, output(), values(0, 255).overlapping(0),
          values(0, 255), 3U, unsigned(N));

KERNEL void addEcho(std::vector<float> &Out, const std::vector<float> &In,
                    size_t Delay, float Decay) {
  for (size_t I = 0; I < In.size(); I++) {
    Out[I] = In[I];
    if (I >= Delay)
      Out[I] += Decay * In[I - Delay];
  }
}
ARGUMENTS(addEcho, output(), values(-1, 1), Size / 5, 0.4F);

KERNEL void diffuseOnRing(double *Next, const double *Heat, double Rate,
                          int N) {
  for (int I = 0; I < N; I++)
    Next[I] = Heat[I] +
              Rate * (Heat[(I + N - 1) % N] - 2 * Heat[I] + Heat[(I + 1) % N]);
}
ARGUMENTS(diffuseOnRing, output(), values(0, 1).overlapping(0), 0.1, N);

KERNEL void polygonEdges(float *Cross, const float *X, const float *Y,
                         size_t N) {
  for (size_t I = 0; I < N; I++) {
    size_t Next = I + 1 == N ? 0 : I + 1;
    Cross[I] = X[I] * Y[Next] - X[Next] * Y[I];
  }
}
ARGUMENTS(polygonEdges, output(), values(-9, 9), values(-9, 9), Size);

KERNEL void smoothOutline(float *Out, const float *Radius, int N) {
  int Last = N - 1, BeforeLast = N - 2;
  for (int I = 0; I < N; I++) {
    Out[I] = (Radius[I] + Radius[Last] + Radius[BeforeLast]) * 0.333F;
    BeforeLast = Last;
    Last = I;
  }
}
ARGUMENTS(smoothOutline, output(), values(1, 9).overlapping(1), N);

struct Ring {
  float *Samples;
  unsigned Capacity, Head;
};

KERNEL void writeToRing(Ring &R, const int16_t *Pcm, unsigned N) {
  for (unsigned I = 0; I < N; I++) {
    R.Samples[R.Head] = float(Pcm[I]) / 32768;
    if (++R.Head == R.Capacity)
      R.Head = 0;
  }
}
ARGUMENTS(writeToRing, Ring{output().times(2), unsigned(N + N / 2), 1},
          values(-3e4, 3e4), unsigned(N));

KERNEL void symmetrize(float *Taps, const float *Window, int N) {
  for (int I = 0; I < N; I++)
    Taps[I] = 0.5F * Taps[N - 1 - I] + Window[I];
}
ARGUMENTS(symmetrize, values(0, 1), values(0, 1), N);

KERNEL void subtractPivot(int32_t *Values, const int32_t *Offsets, size_t N) {
  for (size_t I = 0; I < N; I++)
    Values[I] = (Offsets[I] - Values[N / 2]) / 2;
}
ARGUMENTS(subtractPivot, values(0, 999), values(0, 999).overlapping(1), Size);
