//===- Matrices.cpp - Nests of dense linear algebra and statistics --------===//

#include "test/benchmarks/runner/Kernel.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

KERNEL void multiply(float *C, const float *A, const float *B, int NumRows,
                     int NumColumns, int Depth) {
  for (int I = 0; I < NumRows; I++)
    for (int J = 0; J < NumColumns; J++) {
      float Sum = 0;
      for (int K = 0; K < Depth; K++)
        Sum += A[I * Depth + K] * B[K * NumColumns + J];
      C[I * NumColumns + J] = Sum;
    }
}
NEST_ARGUMENTS(multiply, Cubic, outputMatrix(), matrix(-1, 1), matrix(-1, 1), N,
               N, N);

KERNEL void multiplyAddByRows(double *C, const double *A, const double *B,
                              double Scale, size_t N) {
  for (size_t I = 0; I < N; I++)
    for (size_t K = 0; K < N; K++)
      for (size_t J = 0; J < N; J++)
        C[I * N + J] += Scale * A[I * N + K] * B[K * N + J];
}
NEST_ARGUMENTS(multiplyAddByRows, Cubic, matrix(0, 1),
               matrix(0, 1).overlapping(1), matrix(0, 1), 0.001, Size);

KERNEL void multiplyModular(uint32_t *C, const uint32_t *A, const uint32_t *B,
                            unsigned N) {
  for (unsigned I = 0; I < N; I++)
    for (unsigned J = 0; J < N; J++) {
      C[I * N + J] = 0;
      for (unsigned K = 0; K < N; K++)
        C[I * N + J] += A[I * N + K] * B[K * N + J];
    }
}
NEST_ARGUMENTS(multiplyModular, Cubic, outputMatrix(),
               matrix(0, 999).overlapping(-1), matrix(0, 999), unsigned(N));

KERNEL void denseLayer(float *Out, const float *In, const float *Weights,
                       const float *Biases, int Batch, int NumInputs,
                       int NumOutputs) {
  for (int Sample = 0; Sample < Batch; Sample++)
    for (int Unit = 0; Unit < NumOutputs; Unit++) {
      float Sum = Biases[Unit];
      for (int K = 0; K < NumInputs; K++)
        Sum += In[Sample * NumInputs + K] * Weights[Unit * NumInputs + K];
      Out[Sample * NumOutputs + Unit] = Sum > 0 ? Sum : 0;
    }
}
NEST_ARGUMENTS(denseLayer, Cubic, outputMatrix(), matrix(-1, 1), matrix(-1, 1),
               values(-1, 1), N, N, N);

struct Matrix {
  size_t NumRows, NumColumns;
  std::vector<double> Data;

  double &operator()(size_t Row, size_t Column) {
    return Data[Row * NumColumns + Column];
  }
  double operator()(size_t Row, size_t Column) const {
    return Data[Row * NumColumns + Column];
  }
};

KERNEL void multiplyObjects(Matrix &C, const Matrix &A, const Matrix &B) {
  for (size_t I = 0; I < A.NumRows; I++)
    for (size_t J = 0; J < B.NumColumns; J++)
      for (size_t K = 0; K < A.NumColumns; K++)
        C(I, J) += A(I, K) * B(K, J);
}
NEST_ARGUMENTS(multiplyObjects, Cubic, {Size, Size, outputMatrix()},
               {Size, Size, matrix(-1, 1)}, {Size, Size, matrix(-1, 1)});

using Table = std::vector<std::vector<float>>;

KERNEL void multiplyTables(Table &C, const Table &A, const Table &B) {
  for (size_t I = 0; I < A.size(); I++)
    for (size_t J = 0; J < B[0].size(); J++) {
      float Sum = 0;
      for (size_t K = 0; K < B.size(); K++)
        Sum += A[I][K] * B[K][J];
      C[I][J] = Sum;
    }
}
NEST_ARGUMENTS(multiplyTables, Cubic, Rows{output()}, Rows{values(-1, 1)},
               Rows{values(-1, 1)});

KERNEL void timesVector(float *Y, const float *A, const float *X, int NumRows,
                        int NumColumns) {
  for (int R = 0; R < NumRows; R++) {
    float Sum = 0;
    for (int C = 0; C < NumColumns; C++)
      Sum += A[R * NumColumns + C] * X[C];
    Y[R] = Sum;
  }
}
NEST_ARGUMENTS(timesVector, Quadratic, output(), matrix(-1, 1), values(-1, 1),
               N, N);

KERNEL void transposeTimesVector(double *Y, const double *X, const double *A,
                                 size_t NumRows, size_t NumColumns) {
  for (size_t C = 0; C < NumColumns; C++) {
    Y[C] = 1;
    for (size_t R = 0; R < NumRows; R++)
      Y[C] += A[R * NumColumns + C] * X[R];
  }
}
NEST_ARGUMENTS(transposeTimesVector, Quadratic, output(),
               values(0, 1).overlapping(1), matrix(0, 1.0 / N), Size, Size);

KERNEL void productsBothWays(double *Left, double *Right, const double *A,
                             const double *X, int N) {
  for (int I = 0; I < N; I++)
    for (int J = 0; J < N; J++)
      Right[I] += A[I * N + J] * X[J];
  for (int I = 0; I < N; I++)
    for (int J = 0; J < N; J++)
      Left[I] += A[J * N + I] * X[J];
}
NEST_ARGUMENTS(productsBothWays, Quadratic, output(), output().overlapping(0),
               matrix(-1, 1), values(-1, 1), N);

KERNEL void rowNorms(std::vector<float> &Norms, const Table &Samples) {
  size_t Next = 0;
  for (const std::vector<float> &Row : Samples) {
    float Sum = 0;
    for (float Value : Row)
      Sum += Value * Value;
    Norms[Next++] = std::sqrt(Sum);
  }
}
NEST_ARGUMENTS(rowNorms, Quadratic, output(), Rows{values(-1, 1)});

KERNEL void columnSums(uint32_t *Sums, const uint8_t *Pixels, int Width,
                       int Height, int Pitch) {
  for (int X = 0; X < Width; X++) {
    uint32_t Sum = 0;
    for (int Y = 0; Y < Height; Y++)
      Sum += Pixels[Y * Pitch + X];
    Sums[X] = Sum;
  }
}
NEST_ARGUMENTS(columnSums, Quadratic, output(), matrix(0, 255), N, N, N);

KERNEL void columnPeaks(float *Peaks, int *Where, float **Frames, int NumFrames,
                        int NumBins) {
  for (int Bin = 0; Bin < NumBins; Bin++) {
    float Peak = Frames[0][Bin];
    int Best = 0;
    for (int Frame = 1; Frame < NumFrames; Frame++)
      if (Frames[Frame][Bin] > Peak) {
        Peak = Frames[Frame][Bin];
        Best = Frame;
      }
    Peaks[Bin] = Peak;
    Where[Bin] = Best;
  }
}
NEST_ARGUMENTS(columnPeaks, Quadratic, output(), output(), Rows{values(0, 1)},
               N, N);

KERNEL void standardizeColumns(Matrix &Out, const Matrix &In) {
  for (size_t C = 0; C < In.NumColumns; C++) {
    double Mean = 0, Variance = 0;
    for (size_t R = 0; R < In.NumRows; R++)
      Mean += In(R, C);
    Mean /= double(In.NumRows);
    for (size_t R = 0; R < In.NumRows; R++)
      Variance += (In(R, C) - Mean) * (In(R, C) - Mean);
    double Scale = 1 / std::sqrt(Variance / double(In.NumRows));
    for (size_t R = 0; R < In.NumRows; R++)
      Out(R, C) = (In(R, C) - Mean) * Scale;
  }
}
NEST_ARGUMENTS(standardizeColumns, Quadratic, {Size, Size, outputMatrix()},
               {Size, Size, matrix(0, 9)});

KERNEL void covariance(double *Result, double *Centred, int NumSamples,
                       int NumFeatures) {
  auto *Out = reinterpret_cast<double (*)[NumFeatures]>(Result);
  auto *Data = reinterpret_cast<double (*)[NumFeatures]>(Centred);
  for (int I = 0; I < NumFeatures; I++)
    for (int J = I; J < NumFeatures; J++) {
      double Sum = 0;
      for (int K = 0; K < NumSamples; K++)
        Sum += Data[K][I] * Data[K][J];
      Out[I][J] = Out[J][I] = Sum / (NumSamples - 1);
    }
}
NEST_ARGUMENTS(covariance, Cubic, outputMatrix(), matrix(-1, 1), N, N);

KERNEL void upperColumnNorms(float *Norms, const float *A, int N) {
  for (int C = 0; C < N; C++) {
    float Sum = 0;
    for (int R = 0; R <= C; R++)
      Sum += std::fabs(A[R * N + C]);
    Norms[C] = Sum;
  }
}
NEST_ARGUMENTS(upperColumnNorms, Quadratic, output(), matrix(-1, 1), N);

KERNEL void solveLower(double *X, const double *B, const double *L, int N) {
  for (int I = 0; I < N; I++) {
    double Rest = B[I];
    for (int J = 0; J < I; J++)
      Rest -= L[I * N + J] * X[J];
    X[I] = Rest / L[I * N + I];
  }
}
NEST_ARGUMENTS(solveLower, Quadratic, output(), values(-1, 1),
               matrix(-1, 1).diagonal(N), N);

KERNEL void solveUpperForMany(float *X, const float *B, const float *U, int N,
                              int NumSystems) {
  for (int System = 0; System < NumSystems; System++)
    for (int I = N - 1; I >= 0; I--) {
      float Rest = B[I * NumSystems + System];
      for (int J = I + 1; J < N; J++)
        Rest -= U[I * N + J] * X[J * NumSystems + System];
      X[I * NumSystems + System] = Rest / U[I * N + I];
    }
}
NEST_ARGUMENTS(solveUpperForMany, Cubic, outputMatrix(), matrix(-1, 1),
               matrix(-1, 1).diagonal(N), N, N);

KERNEL void transpose(float *Out, const float *In, size_t NumRows,
                      size_t NumColumns) {
  for (size_t R = 0; R < NumRows; R++)
    for (size_t C = 0; C < NumColumns; C++)
      Out[C * NumRows + R] = In[R * NumColumns + C];
}
NEST_ARGUMENTS(transpose, Quadratic, outputMatrix(),
               matrix(0, 1).overlapping(0), Size, Size);

KERNEL void distancesToCentres(float *Distances, const float *Points,
                               const float *Centres, int NumPoints,
                               int NumCentres, int Dimensions) {
  for (int P = 0; P < NumPoints; P++)
    for (int C = 0; C < NumCentres; C++) {
      float Sum = 0;
      for (int D = 0; D < Dimensions; D++) {
        float Gap = Points[P * Dimensions + D] - Centres[C * Dimensions + D];
        Sum += Gap * Gap;
      }
      Distances[P * NumCentres + C] = std::sqrt(Sum);
    }
}
NEST_ARGUMENTS(distancesToCentres, Quadratic, outputMatrix(),
               values(0, 1).length(Size * 16), values(0, 1).length(Size * 16),
               N, N, 16);

struct Body {
  float X, Y, Z, Mass;
};
struct Force {
  float X, Y, Z;
};

KERNEL void gravity(Force *Forces, const Body *Bodies, int N) {
  for (int I = 0; I < N; I++) {
    Force Sum = {0, 0, 0};
    for (int J = 0; J < N; J++) {
      float X = Bodies[J].X - Bodies[I].X, Y = Bodies[J].Y - Bodies[I].Y,
            Z = Bodies[J].Z - Bodies[I].Z;
      float Squared = X * X + Y * Y + Z * Z + 0.01F;
      float Pull = Bodies[J].Mass / (Squared * std::sqrt(Squared));
      Sum.X += X * Pull;
      Sum.Y += Y * Pull;
      Sum.Z += Z * Pull;
    }
    Forces[I] = Sum;
  }
}
NEST_ARGUMENTS(gravity, Quadratic, output(), values(0, 1), N);
