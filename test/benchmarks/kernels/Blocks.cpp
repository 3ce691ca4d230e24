//===- Blocks.cpp - Small blocks of a fixed size --------------------------===//
//
// As in a codec, each block has a call of its own, and the caller's arrays and
// strides are unknown there. The trip count is the number of blocks, which lie
// side by side.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

// Weak, so that nothing is learnt from the caller.
#define BLOCK __attribute__((weak, noinline, visibility("hidden")))

#ifndef BISHENG_BENCH_RUNNER
static uint8_t clip(int Value) {
  return Value < 0 ? 0 : Value > 255 ? 255 : Value;
}

template <int Side>
BLOCK void averageOne(uint8_t *Out, const uint8_t *A, const uint8_t *B,
                      ptrdiff_t Stride) {
  for (int Y = 0; Y < Side; Y++, Out += Stride, A += Stride, B += Stride)
    for (int X = 0; X < Side; X++)
      Out[X] = (A[X] + B[X] + 1) >> 1;
}

BLOCK void weighOne(uint8_t *Out, const uint8_t *In, int Stride, int Rows,
                    int Scale, int Offset) {
  for (int Y = 0; Y < Rows; Y++)
    for (int X = 0; X < 8; X++)
      Out[Y * Stride + X] =
          clip(((In[Y * Stride + X] * Scale + 32) >> 6) + Offset);
}

BLOCK void interpolateOne(uint8_t *Out, const uint8_t *In, int Stride) {
  for (int Y = 0; Y < 8; Y++, Out += Stride, In += Stride)
    for (int X = 0; X < 8; X++)
      Out[X] = clip((In[X] - 5 * In[X + 1] + 20 * In[X + 2] + 20 * In[X + 3] -
                     5 * In[X + 4] + In[X + 5] + 16) >>
                    5);
}

template <int Side>
BLOCK void addResidualOne(uint8_t *Pixels, const int16_t *Residual,
                          int Stride) {
  for (int Y = 0; Y < Side; Y++)
    for (int X = 0; X < Side; X++)
      Pixels[Y * Stride + X] =
          clip(Pixels[Y * Stride + X] + Residual[Y * Side + X]);
}

BLOCK void subtractOne(int16_t *Residual, const uint8_t *A, const uint8_t *B,
                       size_t Stride) {
  for (size_t Y = 0; Y < 8; Y++)
    for (size_t X = 0; X < 8; X++)
      *Residual++ = int16_t(A[Y * Stride + X] - B[Y * Stride + X]);
}

BLOCK bool quantizeOne(int16_t *Levels, const uint16_t *Factors,
                       const uint16_t *Biases) {
  int Any = 0;
  for (int I = 0; I < 16; I++) {
    if (Levels[I] > 0)
      Levels[I] = int16_t((Biases[I] + Levels[I]) * Factors[I] >> 16);
    else
      Levels[I] = int16_t(-((Biases[I] - Levels[I]) * Factors[I] >> 16));
    Any |= Levels[I];
  }
  return Any;
}

BLOCK void forwardOne(int16_t *Out, const uint8_t *A, const uint8_t *B,
                      int Stride) {
  int Half[16];
  for (int I = 0; I < 4; I++, A += Stride, B += Stride) {
    int Outer = A[0] - B[0] + A[3] - B[3], Inner = A[1] - B[1] + A[2] - B[2];
    int Far = A[0] - B[0] - A[3] + B[3], Near = A[1] - B[1] - A[2] + B[2];
    Half[I] = Outer + Inner;
    Half[4 + I] = 2 * Far + Near;
    Half[8 + I] = Outer - Inner;
    Half[12 + I] = Far - 2 * Near;
  }
  for (int I = 0; I < 4; I++) {
    const int *Row = Half + 4 * I;
    int Outer = Row[0] + Row[3], Inner = Row[1] + Row[2];
    int Far = Row[0] - Row[3], Near = Row[1] - Row[2];
    Out[4 * I] = int16_t(Outer + Inner);
    Out[4 * I + 1] = int16_t(2 * Far + Near);
    Out[4 * I + 2] = int16_t(Outer - Inner);
    Out[4 * I + 3] = int16_t(Far - 2 * Near);
  }
}

BLOCK void inverseOne(uint8_t *Pixels, const int16_t *In, int Stride) {
  auto Rotate = [](int A, int B) { return (A * 83 + B * 36 + 64) >> 7; };
  std::array<int, 16> Half;
  for (int I = 0; I < 4; I++) {
    int Sum = (In[I] + In[8 + I]) >> 1, Gap = (In[I] - In[8 + I]) >> 1;
    int Odd = Rotate(In[4 + I], In[12 + I]);
    int Even = Rotate(-In[12 + I], In[4 + I]);
    Half[4 * I] = Sum + Odd;
    Half[4 * I + 1] = Gap + Even;
    Half[4 * I + 2] = Gap - Even;
    Half[4 * I + 3] = Sum - Odd;
  }
  for (int I = 0; I < 4; I++, Pixels += Stride) {
    int Sum = (Half[I] + Half[8 + I]) >> 1, Gap = (Half[I] - Half[8 + I]) >> 1;
    int Odd = Rotate(Half[4 + I], Half[12 + I]);
    int Even = Rotate(-Half[12 + I], Half[4 + I]);
    Pixels[0] = clip(Pixels[0] + ((Sum + Odd) >> 3));
    Pixels[1] = clip(Pixels[1] + ((Gap + Even) >> 3));
    Pixels[2] = clip(Pixels[2] + ((Gap - Even) >> 3));
    Pixels[3] = clip(Pixels[3] + ((Sum - Odd) >> 3));
  }
}

template <size_t Side> static void butterflies(std::array<int, Side> &V) {
  for (size_t Span = 1; Span < Side; Span *= 2)
    for (size_t K = 0; K < Side; K++)
      if (!(K & Span)) {
        int Sum = V[K] + V[K + Span];
        V[K + Span] = V[K] - V[K + Span];
        V[K] = Sum;
      }
}

template <size_t Side>
BLOCK int hadamardOne(const uint8_t *A, const uint8_t *B, int Stride) {
  std::array<std::array<int, Side>, Side> Rows;
  for (auto &Row : Rows) {
    std::array<int, Side> Line;
    for (size_t X = 0; X < Side; X++)
      Line[X] = A[X] - B[X];
    butterflies(Line);
    for (size_t X = 0; X < Side; X++)
      Row[X] = Line[X];
    A += Stride;
    B += Stride;
  }
  int Total = 0;
  for (size_t X = 0; X < Side; X++) {
    std::array<int, Side> Line;
    for (size_t Y = 0; Y < Side; Y++)
      Line[Y] = Rows[Y][X];
    butterflies(Line);
    for (int Value : Line)
      Total += std::abs(Value);
  }
  return Total;
}

/// A cosine transform of eight values, whose products are of type Wide.
template <class Wide, class T, class Scaler>
__attribute__((always_inline)) static inline void cosines(T *V, int Step,
                                                          Scaler Scale) {
  Wide S0 = V[0] + V[7 * Step], S1 = V[Step] + V[6 * Step];
  Wide S2 = V[2 * Step] + V[5 * Step], S3 = V[3 * Step] + V[4 * Step];
  Wide D0 = V[0] - V[7 * Step], D1 = V[Step] - V[6 * Step];
  Wide D2 = V[2 * Step] - V[5 * Step], D3 = V[3 * Step] - V[4 * Step];
  V[0] = Scale((S0 + S3 + S1 + S2) * 2896);
  V[4 * Step] = Scale((S0 + S3 - S1 - S2) * 2896);
  V[2 * Step] = Scale((S0 - S3) * 3784 + (S1 - S2) * 1567);
  V[6 * Step] = Scale((S0 - S3) * 1567 - (S1 - S2) * 3784);
  V[Step] = Scale(D0 * 4017 + D1 * 3406 + D2 * 2276 + D3 * 799);
  V[3 * Step] = Scale(D0 * 3406 - D1 * 799 - D2 * 4017 - D3 * 2276);
  V[5 * Step] = Scale(D0 * 2276 - D1 * 4017 + D2 * 799 + D3 * 3406);
  V[7 * Step] = Scale(D0 * 799 - D1 * 2276 + D2 * 3406 - D3 * 4017);
}

template <class Wide, class T> BLOCK void cosinesOne(T *Block) {
  auto Scale = [](Wide Value) {
    if constexpr (std::is_integral_v<T>)
      return T((Value + 4096) >> 13);
    else
      return Value * (1.0F / 8192);
  };
  for (int I = 0; I < 8; I++)
    cosines<Wide>(Block + 8 * I, 1, Scale);
  for (int I = 0; I < 8; I++)
    cosines<Wide>(Block + I, 8, Scale);
}

BLOCK void transposeOne(int16_t *Out, const int16_t *In, int Stride) {
  for (int Y = 0; Y < 8; Y++)
    for (int X = 0; X < 8; X++)
      Out[X * Stride + Y] = In[Y * Stride + X];
}

/// Smooths across an edge, between Pixels[-Across] and Pixels[0].
__attribute__((always_inline)) static inline void
smooth(uint8_t *Pixels, int Across, int Along, int Limit) {
  for (int I = 0; I < 8; I++, Pixels += Along) {
    int Far = Pixels[-2 * Across], Before = Pixels[-Across];
    int After = Pixels[0], Beyond = Pixels[Across];
    int Step = std::min(
        std::max(((After - Before) * 4 + Far - Beyond + 4) >> 3, -8), 8);
    if (std::abs(Before - After) >= Limit)
      Step = 0;
    Pixels[-2 * Across] = clip(Far + (Step >> 1));
    Pixels[-Across] = clip(Before + Step);
    Pixels[0] = clip(After - Step);
    Pixels[Across] = clip(Beyond - (Step >> 1));
  }
}
BLOCK void smoothDownOne(uint8_t *Pixels, int Stride, int Limit) {
  smooth(Pixels, Stride, 1, Limit);
}
BLOCK void smoothAcrossOne(uint8_t *Pixels, int Stride, int Limit) {
  smooth(Pixels, 1, Stride, Limit);
}

BLOCK void multiplyOne(float *Out, const float *A, const float *B) {
  for (int Row = 0; Row < 4; Row++)
    for (int Column = 0; Column < 4; Column++) {
      float Sum = 0;
      for (int K = 0; K < 4; K++)
        Sum += A[4 * Row + K] * B[4 * K + Column];
      Out[4 * Row + Column] = Sum;
    }
}

BLOCK void applyOne(float *Out, const float *Matrix, const float *In) {
  for (int Row = 0; Row < 4; Row++)
    Out[Row] = Matrix[4 * Row] * In[0] + Matrix[4 * Row + 1] * In[1] +
               Matrix[4 * Row + 2] * In[2] + Matrix[4 * Row + 3] * In[3];
}

BLOCK void mixOne(uint8_t *Out, const uint8_t *In, const uint8_t *Key) {
  for (int I = 0; I < 16; I++)
    Out[I] = In[I] ^ Key[I];
}

BLOCK void stirOne(uint32_t *State, const uint32_t *Words) {
  for (int I = 0; I < 8; I++) {
    uint32_t Sum = State[I] + Words[I];
    State[I] = (Sum << 7 | Sum >> 25) ^ Words[I] >> 3;
  }
}
#endif

#define FOR_EACH_BLOCK(Call)                                                   \
  for (ptrdiff_t K = 0; K < N; K++)                                            \
  Call
#ifdef BISHENG_BENCH_RUNNER
#undef FOR_EACH_BLOCK
#define FOR_EACH_BLOCK(...)
#endif

#define PIXELS(Count) values(0, 255).times(Count)

KERNEL void average4(uint8_t *Out, const uint8_t *A, const uint8_t *B, int N) {
  FOR_EACH_BLOCK(averageOne<4>(Out + 4 * K, A + 4 * K, B + 4 * K, 4L * N));
}
ARGUMENTS(average4, PIXELS(16), PIXELS(16), PIXELS(16), N);

KERNEL void average8(uint8_t *Out, const uint8_t *A, const uint8_t *B, int N) {
  FOR_EACH_BLOCK(averageOne<8>(Out + 8 * K, A + 8 * K, B + 8 * K, 8L * N));
}
ARGUMENTS(average8, PIXELS(64), PIXELS(64).overlapping(-1), PIXELS(64), N);

KERNEL void average16(uint8_t *Out, const uint8_t *A, const uint8_t *B, int N) {
  FOR_EACH_BLOCK(averageOne<16>(Out + 16 * K, A + 16 * K, B + 16 * K, 16L * N));
}
ARGUMENTS(average16, PIXELS(256), PIXELS(256), PIXELS(256), N);

KERNEL void weigh(uint8_t *Out, const uint8_t *In, int N) {
  FOR_EACH_BLOCK(weighOne(Out + 8 * K, In + 8 * K, 8 * N, 8, 70, -3));
}
ARGUMENTS(weigh, PIXELS(64), PIXELS(64), N);

KERNEL void interpolate(uint8_t *Out, const uint8_t *In, int N) {
  FOR_EACH_BLOCK(interpolateOne(Out + 8 * K, In + 8 * K, 8 * N));
}
ARGUMENTS(interpolate, PIXELS(64), PIXELS(70), N);

KERNEL void addResidual4(uint8_t *Pixels, const int16_t *Residual, int N) {
  FOR_EACH_BLOCK(addResidualOne<4>(Pixels + 4 * K, Residual + 16 * K, 4 * N));
}
ARGUMENTS(addResidual4, PIXELS(16), values(-20, 20).times(16), N);

KERNEL void addResidual8(uint8_t *Pixels, const int16_t *Residual, int N) {
  FOR_EACH_BLOCK(addResidualOne<8>(Pixels + 8 * K, Residual + 64 * K, 8 * N));
}
ARGUMENTS(addResidual8, PIXELS(64), values(-20, 20).times(64), N);

KERNEL void subtract(int16_t *Out, const uint8_t *A, const uint8_t *B, int N) {
  FOR_EACH_BLOCK(subtractOne(Out + 64 * K, A + 8 * K, B + 8 * K, 8L * N));
}
ARGUMENTS(subtract, output().times(64), PIXELS(64), PIXELS(64), N);

KERNEL int quantizeLevels(int16_t *Levels, const uint16_t *Factors,
                          const uint16_t *Biases, int N) {
  int Coded = 0;
  FOR_EACH_BLOCK(Coded += quantizeOne(Levels + 16 * K, Factors, Biases));
  return Coded;
}
ARGUMENTS(quantizeLevels, values(-900, 900).times(16),
          values(2000, 9000).length(16), values(1, 20).length(16), N);

KERNEL void forward(int16_t *Out, const uint8_t *A, const uint8_t *B, int N) {
  FOR_EACH_BLOCK(forwardOne(Out + 16 * K, A + 4 * K, B + 4 * K, 4 * N));
}
ARGUMENTS(forward, output().times(16), PIXELS(16), PIXELS(16), N);

KERNEL void inverse(uint8_t *Pixels, const int16_t *In, int N) {
  FOR_EACH_BLOCK(inverseOne(Pixels + 4 * K, In + 16 * K, 4 * N));
}
ARGUMENTS(inverse, PIXELS(16), values(-200, 200).times(16), N);

KERNEL int hadamard4(const uint8_t *A, const uint8_t *B, int N) {
  int Total = 0;
  FOR_EACH_BLOCK(Total += hadamardOne<4>(A + 4 * K, B + 4 * K, 4 * N));
  return Total;
}
ARGUMENTS(hadamard4, PIXELS(16), PIXELS(16), N);

KERNEL int hadamard8(const uint8_t *A, const uint8_t *B, int N) {
  int Total = 0;
  FOR_EACH_BLOCK(Total += hadamardOne<8>(A + 8 * K, B + 8 * K, 8 * N));
  return Total;
}
ARGUMENTS(hadamard8, PIXELS(64), PIXELS(64), N);

KERNEL void cosinesShort(int16_t *Blocks, int N) {
  FOR_EACH_BLOCK(cosinesOne<int>(Blocks + 64 * K));
}
ARGUMENTS(cosinesShort, values(-128, 127).times(64), N);

KERNEL void cosinesLong(int *Blocks, int N) {
  FOR_EACH_BLOCK(cosinesOne<int64_t>(Blocks + 64 * K));
}
ARGUMENTS(cosinesLong, values(-128, 127).times(64), N);

KERNEL void cosinesLarge(int *Blocks, int N) {
  FOR_EACH_BLOCK(cosinesOne<int64_t>(Blocks + 64 * K));
}
ARGUMENTS(cosinesLarge, values(-8e6, 8e6).times(64), N);

KERNEL void cosinesFloat(float *Blocks, int N) {
  FOR_EACH_BLOCK(cosinesOne<float>(Blocks + 64 * K));
}
ARGUMENTS(cosinesFloat, values(-128, 127).times(64), N);

KERNEL void transposeBlocks(int16_t *Out, const int16_t *In, int N) {
  FOR_EACH_BLOCK(transposeOne(Out + 8 * K, In + 8 * K, 8 * N));
}
ARGUMENTS(transposeBlocks, output().times(64), values(0, 999).times(64), N);

KERNEL void smoothDown(uint8_t *Pixels, int N) {
  FOR_EACH_BLOCK(smoothDownOne(Pixels + 16L * N + 8 * K, 8 * N, 90));
}
ARGUMENTS(smoothDown, PIXELS(32), N);

KERNEL void smoothAcross(uint8_t *Pixels, int N) {
  FOR_EACH_BLOCK(smoothAcrossOne(Pixels + 8 * K + 4, 8 * N, 90));
}
ARGUMENTS(smoothAcross, PIXELS(64), N);

KERNEL void multiply(float *Out, const float *A, const float *B, int N) {
  FOR_EACH_BLOCK(multiplyOne(Out + 16 * K, A + 16 * K, B));
}
ARGUMENTS(multiply, output().times(16), values(0, 1).times(16),
          values(0, 1).length(16), N);

KERNEL void apply(float *Out, const float *Matrices, const float *In, int N) {
  FOR_EACH_BLOCK(applyOne(Out + 4 * K, Matrices + 16 * K, In + 4 * K));
}
ARGUMENTS(apply, output().times(4), values(0, 1).times(16),
          values(0, 1).times(4), N);

KERNEL void mix(uint8_t *Out, const uint8_t *In, const uint8_t *Key, int N) {
  FOR_EACH_BLOCK(mixOne(Out + 16 * K, In + 16 * K, Key));
}
ARGUMENTS(mix, PIXELS(16), PIXELS(16).overlapping(-1), PIXELS(16), N);

KERNEL void stir(uint32_t *State, const uint32_t *Words, int N) {
  FOR_EACH_BLOCK(stirOne(State, Words + 8 * K));
}
ARGUMENTS(stir, output().length(8), values(0, 4e9).times(8), N);
