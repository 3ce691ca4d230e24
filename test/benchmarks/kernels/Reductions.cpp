//===- Reductions.cpp - Extremes, scans and histograms --------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

KERNEL int cheapest(const int32_t *Costs, int N) {
  int32_t Best = INT32_MAX;
  int At = 0;
  for (int I = 0; I < N; I++) {
    if (Costs[I] < Best) {
      Best = Costs[I];
      At = I;
    }
  }
  return At;
}
ARGUMENTS(cheapest, values(0, 999).drifting(-150), N);

KERNEL size_t likeliestClass(const float *Scores, size_t N) {
  size_t Best = 0;
  for (size_t I = 1; I < N; I++)
    if (Scores[I] > Scores[Best])
      Best = I;
  return Best;
}
ARGUMENTS(likeliestClass, values(0, 1).drifting(0.15), Size);

KERNEL unsigned lastPeak(const int16_t *Samples, unsigned N) {
  int Peak = 0;
  unsigned At = 0;
  for (unsigned I = 0; I < N; I++) {
    int Magnitude = std::abs(Samples[I]);
    if (Magnitude >= Peak) {
      Peak = Magnitude;
      At = I;
    }
  }
  return At;
}
ARGUMENTS(lastPeak, values(-3e4, 3e4), unsigned(N));

struct Spot {
  int X, Y;
};

KERNEL Spot brightestSpot(const float *Image, int Width, int Height) {
  Spot At = {0, 0};
  float Best = Image[0];
  for (int Y = 0; Y < Height; Y++) {
    for (int X = 0; X < Width; X++) {
      if (Image[Y * Width + X] > Best) {
        Best = Image[Y * Width + X];
        At = {X, Y};
      }
    }
  }
  return At;
}
ARGUMENTS(brightestSpot, values(0, 1).drifting(0.15), std::min(N, 500),
          N / std::min(N, 500));

KERNEL ptrdiff_t nearest(const std::vector<double> &Distances) {
  return std::min_element(Distances.begin(), Distances.end()) -
         Distances.begin();
}
ARGUMENTS(nearest, values(0, 1).drifting(-0.15));

struct Bounds {
  float Low, High;
};

KERNEL Bounds boundsOf(const std::vector<float> &Values) {
  Bounds Result = {INFINITY, -INFINITY};
  for (float Value : Values) {
    if (Value < Result.Low)
      Result.Low = Value;
    if (Value > Result.High)
      Result.High = Value;
  }
  return Result;
}
ARGUMENTS(boundsOf, values(-1, 1));

KERNEL double largestError(const double *Got, const double *Want, int N) {
  double Largest = 0;
  for (int I = 0; I < N; I++) {
    double Error = std::fabs(Got[I] - Want[I]);
    Largest = Error > Largest ? Error : Largest;
  }
  return Largest;
}
ARGUMENTS(largestError, values(0, 1), values(0, 1), N);

KERNEL int nearestUnvisited(const int32_t *Distance, const uint8_t *Visited,
                            int N) {
  int32_t Best = INT32_MAX;
  int At = -1;
  for (int I = 0; I < N; I++) {
    if (!Visited[I] && Distance[I] < Best) {
      Best = Distance[I];
      At = I;
    }
  }
  return At;
}
ARGUMENTS(nearestUnvisited, values(0, 1e6), values(0, 1).inRuns(50), N);

KERNEL void runningTotal(uint32_t *Totals, const uint32_t *Counts, int N) {
  uint32_t Total = 0;
  for (int I = 0; I < N; I++) {
    Total += Counts[I];
    Totals[I] = Total;
  }
}
ARGUMENTS(runningTotal, output(), values(0, 99).overlapping(0), N);

KERNEL void integralRow(uint32_t *Row, const uint32_t *Above,
                        const uint8_t *Pixels, size_t Width) {
  uint32_t Sum = 0;
  for (size_t X = 0; X < Width; X++) {
    Sum += Pixels[X];
    Row[X] = Above[X] + Sum;
  }
}
ARGUMENTS(integralRow, output(), values(0, 1e6).overlapping(-1), values(0, 255),
          Size);

KERNEL void undoByteDeltas(uint8_t *Bytes, size_t N) {
  for (size_t I = 1; I < N; I++)
    Bytes[I] += Bytes[I - 1];
}
ARGUMENTS(undoByteDeltas, values(0, 255), Size);

KERNEL void highWaterMarks(int16_t *Marks, const int16_t *Levels, unsigned N) {
  int16_t Highest = INT16_MIN;
  for (unsigned I = 0; I < N; I++) {
    Highest = std::max(Highest, Levels[I]);
    Marks[I] = Highest;
  }
}
ARGUMENTS(highWaterMarks, output(), values(-3e4, 3e4), unsigned(N));

KERNEL void rowOffsets(std::vector<int> &Offsets,
                       const std::vector<int> &Lengths) {
  std::partial_sum(Lengths.begin(), Lengths.end(), Offsets.begin());
}
ARGUMENTS(rowOffsets, output(), values(0, 99));

KERNEL void countBytes(uint32_t *Counts, const uint8_t *Bytes, size_t N) {
  for (size_t I = 0; I < N; I++)
    Counts[Bytes[I]]++;
}
ARGUMENTS(countBytes, output().length(256), values(0, 255).inRuns(64), Size);
