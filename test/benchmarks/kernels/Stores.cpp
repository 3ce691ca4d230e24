//===- Stores.cpp - Conditional, packed and strided stores ----------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

KERNEL int keepPositive(int32_t *Out, const int32_t *In, int N) {
  int Kept = 0;
  for (int I = 0; I < N; I++)
    if (In[I] > 0)
      Out[Kept++] = In[I];
  return Kept;
}
ARGUMENTS(keepPositive, output(), values(-99, 99).inRuns(5).overlapping(0), N);

KERNEL size_t stripBlanks(char *Out, const char *Text, size_t Length) {
  char *Next = Out;
  for (size_t I = 0; I < Length; I++)
    if (Text[I] != ' ' && Text[I] != '\n')
      *Next++ = Text[I];
  return Next - Out;
}
ARGUMENTS(stripBlanks, output(), values(' ', ' ' + 6).inRuns(2), Size);

KERNEL unsigned selectRows(uint32_t *Rows, const float *Prices, float Limit,
                           unsigned N) {
  unsigned Count = 0;
  for (unsigned Row = 0; Row < N; Row++)
    if (Prices[Row] < Limit)
      Rows[Count++] = Row;
  return Count;
}
ARGUMENTS(selectRows, output(), values(0, 100).inRuns(5), 25.0F, unsigned(N));

KERNEL ptrdiff_t copyEven(std::vector<int> &Out, const std::vector<int> &In) {
  return std::copy_if(In.begin(), In.end(), Out.begin(),
                      [](int Value) { return Value % 2 == 0; }) -
         Out.begin();
}
ARGUMENTS(copyEven, output(), values(0, 999).inRuns(5));

KERNEL int expandSparse(float *Dense, const float *Packed,
                        const uint8_t *IsPresent, int N) {
  int Used = 0;
  for (int I = 0; I < N; I++)
    Dense[I] = IsPresent[I] ? Packed[Used++] : 0;
  return Used;
}
ARGUMENTS(expandSparse, output(), values(1, 9), values(0, 1).inRuns(5), N);

KERNEL void updateBySign(float *Total, const float *Sign, const float *B,
                         const float *C, int N) {
  for (int I = 0; I < N; I++) {
    if (Sign[I] < 0)
      Total[I] += B[I] * C[I];
    else if (Sign[I] == 0)
      Total[I] += B[I] * B[I];
    else
      Total[I] += C[I] * C[I];
  }
}
ARGUMENTS(updateBySign, output(), values(-1, 1).inRuns(50), values(0, 1),
          values(0, 1), N);

KERNEL void splitBySign(int32_t *Credits, int32_t *Debits,
                        const int32_t *Amounts, size_t N) {
  for (size_t I = 0; I < N; I++) {
    if (Amounts[I] > 0)
      Credits[I] = Amounts[I] + 7;
    else
      Debits[I] = Amounts[I] * 5;
  }
}
ARGUMENTS(splitBySign, output(), output().overlapping(1),
          values(-99, 99).inRuns(50), Size);

KERNEL void blitWithColorKey(uint8_t *Screen, const uint8_t *Sprite,
                             uint8_t Transparent, int Width) {
  for (int X = 0; X < Width; X++)
    if (Sprite[X] != Transparent)
      Screen[X] = Sprite[X];
}
ARGUMENTS(blitWithColorKey, output(), values(0, 2).inRuns(100).overlapping(0),
          uint8_t(0), N);

KERNEL void addScaled(float *Y, int StrideY, const float *X, int StrideX,
                      float Scale, int N) {
  for (int I = 0, Ix = 0, Iy = 0; I < N; I++, Ix += StrideX, Iy += StrideY)
    Y[Iy] += Scale * X[Ix];
}
ARGUMENTS(addScaled, output(), 1, values(0, 1).overlapping(-1), 1, 0.25F, N);

KERNEL void combFilter(float *Samples, size_t Delay, float Feedback, size_t N) {
  for (size_t I = Delay; I < N; I++)
    Samples[I] = 0.5F + Feedback * Samples[I - Delay];
}
ARGUMENTS(combFilter, values(0, 1), std::min<size_t>(Size / 3, 441), 0.5F,
          Size);

KERNEL void addScaledByFives(double *Y, const double *X, double Scale, int N) {
  int I = 0;
  for (; I < N % 5; I++)
    Y[I] += Scale * X[I];
  for (; I < N; I += 5) {
    Y[I] += Scale * X[I];
    Y[I + 1] += Scale * X[I + 1];
    Y[I + 2] += Scale * X[I + 2];
    Y[I + 3] += Scale * X[I + 3];
    Y[I + 4] += Scale * X[I + 4];
  }
}
ARGUMENTS(addScaledByFives, output(), values(0, 1).overlapping(1), 0.25, N);

KERNEL void averageByFours(uint8_t *Out, const uint8_t *A, const uint8_t *B,
                           size_t N) {
  for (; N >= 4; N -= 4, Out += 4, A += 4, B += 4) {
    Out[0] = uint8_t((A[0] + B[0] + 1) >> 1);
    Out[1] = uint8_t((A[1] + B[1] + 1) >> 1);
    Out[2] = uint8_t((A[2] + B[2] + 1) >> 1);
    Out[3] = uint8_t((A[3] + B[3] + 1) >> 1);
  }
  while (N--)
    *Out++ = uint8_t((*A++ + *B++ + 1) >> 1);
}
ARGUMENTS(averageByFours, output(), values(0, 255).overlapping(0),
          values(0, 255), Size);
