//===- Filters.cpp - Nests over signals and images ------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

KERNEL void fir(float *Out, const float *In, const float *Taps, int NumSamples,
                int NumTaps) {
  for (int I = 0; I < NumSamples; I++) {
    float Sum = 0;
    for (int K = 0; K < NumTaps; K++)
      Sum += Taps[K] * In[I + K];
    Out[I] = Sum;
  }
}
NEST_ARGUMENTS(fir, Quadratic, output().times(2),
               values(0, 1).times(2).overlapping(-1), values(0, 2.0 / N), N, N);

KERNEL void causalFirFixedPoint(int16_t *Out, const int16_t *In,
                                const int16_t *Taps, int NumSamples,
                                int NumTaps) {
  for (int I = 0; I < NumSamples; I++) {
    int Sum = 0;
    for (int K = 0; K < NumTaps && K <= I; K++)
      Sum += Taps[K] * In[I - K];
    Out[I] = int16_t(std::clamp(Sum >> 12, -32768, 32767));
  }
}
NEST_ARGUMENTS(causalFirFixedPoint, Quadratic, output(), values(-9999, 9999),
               values(-99, 99), N, std::min(N, 24));

KERNEL void autocorrelation(double *Out, const double *Signal, size_t Length,
                            size_t NumLags) {
  for (size_t Lag = 0; Lag < NumLags; Lag++) {
    double Sum = 0;
    for (size_t I = Lag; I < Length; I++)
      Sum += Signal[I] * Signal[I - Lag];
    Out[Lag] = Sum;
  }
}
NEST_ARGUMENTS(autocorrelation, Quadratic, output(), values(-1, 1), Size, Size);

KERNEL void smoothDownColumns(float *Out, const float *In, int Width,
                              int Height, float Alpha) {
  for (int X = 0; X < Width; X++) {
    float State = In[X];
    for (int Y = 0; Y < Height; Y++) {
      State += Alpha * (In[Y * Width + X] - State);
      Out[Y * Width + X] = State;
    }
  }
}
NEST_ARGUMENTS(smoothDownColumns, Quadratic, outputMatrix(),
               matrix(1, 2).overlapping(0), N, N, 0.25F);

KERNEL void biquadAlongRows(float *Out, const float *In, const float *Gains,
                            unsigned NumChannels, unsigned Length) {
  for (unsigned Channel = 0; Channel < NumChannels; Channel++) {
    float First = 0, Second = 0;
    for (unsigned I = 0; I < Length; I++) {
      float Sample = In[Channel * Length + I];
      float Result = Gains[0] * Sample + First;
      First = Gains[1] * Sample - Gains[3] * Result + Second;
      Second = Gains[2] * Sample - Gains[4] * Result;
      Out[Channel * Length + I] = Result;
    }
  }
}
NEST_ARGUMENTS(biquadAlongRows, Quadratic, outputMatrix(), matrix(-1, 1),
               values(0.1, 0.4).length(5), unsigned(N), unsigned(N));

KERNEL void horner(double *Y, const double *X, const double *Coefficients,
                   int NumPoints, int Degree) {
  for (int I = 0; I < NumPoints; I++) {
    double Value = Coefficients[Degree];
    for (int K = Degree - 1; K >= 0; K--)
      Value = Value * X[I] + Coefficients[K];
    Y[I] = Value;
  }
}
NEST_ARGUMENTS(horner, Quadratic, output(), values(0, 1).overlapping(0),
               values(0, 1.0 / N), N, N - 1);

KERNEL void applyPolynomial(std::vector<float> &Samples,
                            const std::vector<float> &Coefficients) {
  for (float &Sample : Samples) {
    float Value = 0;
    for (float Coefficient : Coefficients)
      Value = Value * Sample + Coefficient;
    Sample = Value;
  }
}
NEST_ARGUMENTS(applyPolynomial, Quadratic, matrix(0, 1),
               values(0.01, 0.08).length(12));

KERNEL void convolve(float *Out, const float *In, const float *Weights,
                     int Width, int Height, int Side) {
  for (int Y = 0; Y + Side <= Height; Y++)
    for (int X = 0; X + Side <= Width; X++) {
      float Sum = 0;
      for (int V = 0; V < Side; V++)
        for (int U = 0; U < Side; U++)
          Sum += In[(Y + V) * Width + X + U] * Weights[V * Side + U];
      Out[Y * Width + X] = Sum;
    }
}
NEST_ARGUMENTS(convolve, Quadratic, outputMatrix(), matrix(1, 2).overlapping(0),
               values(0.03, 0.05).length(25), N, N, std::min(N, 5));

KERNEL void convolveClamped(float *Out, const float *In, const float *Weights,
                            int Width, int Height, int Radius) {
  for (int Y = 0; Y < Height; Y++)
    for (int X = 0; X < Width; X++) {
      float Sum = 0;
      for (int V = -Radius; V <= Radius; V++)
        for (int U = -Radius; U <= Radius; U++) {
          int Row = std::clamp(Y + V, 0, Height - 1);
          int Column = std::clamp(X + U, 0, Width - 1);
          Sum += In[Row * Width + Column] *
                 Weights[(V + Radius) * (2 * Radius + 1) + U + Radius];
        }
      Out[Y * Width + X] = Sum;
    }
}
NEST_ARGUMENTS(convolveClamped, Quadratic, outputMatrix(), matrix(0, 1),
               values(0, 0.08).length(25), N, N, 2);

struct Image {
  int Width, Height;
  std::vector<uint8_t> Pixels;
};

KERNEL void boxBlur(Image &Out, const Image &In, int Radius) {
  for (int Y = 0; Y < In.Height; Y++)
    for (int X = 0; X < In.Width; X++) {
      int Sum = 0, Count = 0;
      for (int Row = Y - Radius; Row <= Y + Radius; Row++)
        for (int Column = X - Radius; Column <= X + Radius; Column++) {
          if (Row < 0 || Row >= In.Height || Column < 0 || Column >= In.Width)
            continue;
          Sum += In.Pixels[Row * In.Width + Column];
          Count++;
        }
      Out.Pixels[Y * Out.Width + X] = uint8_t(Count ? Sum / Count : 0);
    }
}
NEST_ARGUMENTS(boxBlur, Quadratic, {N, N, outputMatrix()},
               {N, N, matrix(0, 255)}, 2);

KERNEL void filterVertically(uint8_t *Out, const uint8_t *In,
                             const int16_t *Taps, int Width, int Height,
                             int NumTaps) {
  for (int Y = 0; Y + NumTaps <= Height; Y++, Out += Width, In += Width)
    for (int X = 0; X < Width; X++) {
      int Sum = 64;
      for (int K = 0; K < NumTaps; K++)
        Sum += Taps[K] * In[K * Width + X];
      Out[X] = uint8_t(std::clamp(Sum >> 7, 0, 255));
    }
}
NEST_ARGUMENTS(filterVertically, Quadratic, outputMatrix(),
               matrix(0, 255).overlapping(0), values(0, 36).length(7), N, N,
               std::min(N, 7));

KERNEL void rotateQuarterTurn(uint8_t *Out, const uint8_t *In, int Width,
                              int Height) {
  for (int Y = 0; Y < Height; Y++)
    for (int X = 0; X < Width; X++)
      Out[X * Height + (Height - 1 - Y)] = In[Y * Width + X];
}
NEST_ARGUMENTS(rotateQuarterTurn, Quadratic, outputMatrix(), matrix(0, 255), N,
               N);

KERNEL void mandelbrot(int *Counts, int Width, int Height, float Step,
                       int Limit) {
  for (int Y = 0; Y < Height; Y++)
    for (int X = 0; X < Width; X++) {
      float StartX = float(X) * Step - 2, StartY = float(Y) * Step - 1.25F;
      float Real = 0, Imaginary = 0;
      int Count = 0;
      while (Count < Limit && Real * Real + Imaginary * Imaginary <= 4) {
        float Next = Real * Real - Imaginary * Imaginary + StartX;
        Imaginary = 2 * Real * Imaginary + StartY;
        Real = Next;
        Count++;
      }
      Counts[Y * Width + X] = Count;
    }
}
NEST_ARGUMENTS(mandelbrot, Quadratic, outputMatrix(), N, N, 2.5F / float(N),
               32);

KERNEL void cubeRoots(double *Out, const double *In, size_t NumPixels,
                      int NumSteps) {
  for (size_t I = 0; I < NumPixels; I++) {
    double Root = 1;
    for (int Step = 0; Step < NumSteps; Step++)
      Root = (2 * Root + In[I] / (Root * Root)) * (1.0 / 3);
    Out[I] = Root;
  }
}
NEST_ARGUMENTS(cubeRoots, Quadratic, outputMatrix(),
               matrix(0.1, 4).overlapping(0), Size *Size, 6);
