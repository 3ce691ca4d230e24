//===- Stencils.cpp - Sweeps over grids, and neighbours that share data ---===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cstddef>
#include <vector>

KERNEL void jacobi(float *Grid, float *Spare, int Width, int Height,
                   int NumSteps) {
  for (int Step = 0; Step < NumSteps; Step++) {
    for (int Y = 1; Y < Height - 1; Y++)
      for (int X = 1; X < Width - 1; X++)
        Spare[Y * Width + X] =
            0.25F * (Grid[(Y - 1) * Width + X] + Grid[(Y + 1) * Width + X] +
                     Grid[Y * Width + X - 1] + Grid[Y * Width + X + 1]);
    for (int Y = 1; Y < Height - 1; Y++)
      for (int X = 1; X < Width - 1; X++)
        Grid[Y * Width + X] = Spare[Y * Width + X];
  }
}
NEST_ARGUMENTS(jacobi, Quadratic, matrix(1, 2), matrix(1, 2).overlapping(0), N,
               N, 8);

KERNEL void gaussSeidel(double *Cells, double *Sources, int N, int NumSweeps) {
  auto *Grid = reinterpret_cast<double (*)[N]>(Cells);
  auto *Load = reinterpret_cast<double (*)[N]>(Sources);
  for (int Sweep = 0; Sweep < NumSweeps; Sweep++)
    for (int I = 1; I < N - 1; I++)
      for (int J = 1; J < N - 1; J++)
        Grid[I][J] = (Grid[I - 1][J] + Grid[I + 1][J] + Grid[I][J - 1] +
                      Grid[I][J + 1] + Load[I][J]) /
                     4;
}
NEST_ARGUMENTS(gaussSeidel, Quadratic, matrix(1, 2), matrix(0, 1), N, 4);

KERNEL void warpingCosts(float *Costs, const float *Gaps, size_t NumRows,
                         size_t NumColumns) {
  for (size_t R = 1; R < NumRows; R++)
    for (size_t C = 1; C < NumColumns; C++) {
      size_t At = R * NumColumns + C;
      Costs[At] = Gaps[At] + std::min(std::min(Costs[At - NumColumns],
                                               Costs[At - NumColumns - 1]),
                                      Costs[At - 1]);
    }
}
NEST_ARGUMENTS(warpingCosts, Quadratic, outputMatrix(), matrix(0, 1), Size,
               Size);

KERNEL void gradientEnergy(float *Energy, float *Across, float *Down,
                           const float *In, int Width, int Height) {
  for (int Y = 0; Y < Height - 1; Y++)
    for (int X = 0; X < Width - 1; X++)
      Across[Y * Width + X] = In[Y * Width + X + 1] - In[Y * Width + X];
  for (int Y = 0; Y < Height - 1; Y++)
    for (int X = 0; X < Width - 1; X++)
      Down[Y * Width + X] = In[(Y + 1) * Width + X] - In[Y * Width + X];
  for (int Y = 0; Y < Height - 1; Y++)
    for (int X = 0; X < Width - 1; X++)
      Energy[Y * Width + X] = Across[Y * Width + X] * Across[Y * Width + X] +
                              Down[Y * Width + X] * Down[Y * Width + X];
}
NEST_ARGUMENTS(gradientEnergy, Quadratic, outputMatrix(),
               outputMatrix().overlapping(0), outputMatrix(), matrix(0, 1), N,
               N);

struct Membrane {
  size_t Width, Height;
  std::vector<float> Position, Velocity;

  void advance(float Tension) {
    for (size_t Y = 1; Y + 1 < Height; Y++)
      for (size_t X = 1; X + 1 < Width; X++) {
        size_t At = Y * Width + X;
        Velocity[At] +=
            Tension * (Position[At - Width] + Position[At + Width] +
                       Position[At - 1] + Position[At + 1] - 4 * Position[At]);
      }
    for (size_t Y = 1; Y + 1 < Height; Y++)
      for (size_t X = 1; X + 1 < Width; X++)
        Position[Y * Width + X] += Velocity[Y * Width + X];
  }
};

KERNEL void advanceMembrane(Membrane &Drum, float Tension) {
  Drum.advance(Tension);
}
NEST_ARGUMENTS(advanceMembrane, Quadratic,
               {Size, Size, matrix(-1, 1), outputMatrix()}, 0.25F);

KERNEL void shortestPaths(int **Lengths, int N) {
  for (int Via = 0; Via < N; Via++)
    for (int From = 0; From < N; From++)
      for (int To = 0; To < N; To++)
        Lengths[From][To] =
            std::min(Lengths[From][To], Lengths[From][Via] + Lengths[Via][To]);
}
NEST_ARGUMENTS(shortestPaths, Cubic, Rows{values(1, 9999)}, N);
