//===- Branches.cpp - Loops whose branches follow their data --------------===//
//
// Typical data comes in long runs, which is the best case for a branch. The
// unpredictable variant is the worst.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cstdint>

static constexpr size_t Run = 500;

KERNEL void quantize(int16_t *Out, const int *In, const unsigned *Reciprocals,
                     const int *Shifts, int N) {
  for (int I = 0; I < N; I++) {
    int Value = In[I];
    if (Value < 0)
      Value = -int(uint64_t(3 - Value) * Reciprocals[I] >> Shifts[I]);
    else
      Value = int(uint64_t(Value + 3) * Reciprocals[I] >> Shifts[I]);
    Out[I] = int16_t(Value);
  }
}
ARGUMENTS(quantize, output(), values(-2000, 2000).inRuns(Run), values(1e8, 2e9),
          values(32, 36), N);

KERNEL uint32_t rangeEncode(const uint8_t *Bytes, int N) {
  uint16_t Odds[2] = {1024, 1024};
  uint32_t Range = ~0U;
  uint32_t Low = 0;
  for (int I = 0; I < N; I++) {
    uint16_t &Odd = Odds[I & 1];
    uint32_t Bound = (Range >> 11) * Odd;
    if (Bytes[I] >> (I & 1) & 1) {
      Low += Bound;
      Range -= Bound;
      Odd -= Odd >> 5;
    } else {
      Range = Bound;
      Odd += (2048 - Odd) >> 5;
    }
    if (Range < 1U << 24)
      Range <<= 8;
  }
  return Low;
}
ARGUMENTS(rangeEncode, values(0, 255).inRuns(Run), N);

KERNEL int encodeDeltas(uint8_t *Out, const int16_t *Samples, int N) {
  int Level = 0;
  int Step = 16;
  for (int I = 0; I < N; I++) {
    if (Samples[I] >= Level) {
      Out[I] = 1;
      Level += Step;
      Step = Step * 7 / 8 + 3;
    } else {
      Out[I] = 0;
      Level -= Step;
      Step = Step * 3 / 4 + 5;
    }
  }
  return Level;
}
ARGUMENTS(encodeDeltas, output(), values(-30000, 30000).inRuns(Run), N);

KERNEL void mergeRuns(int *Out, const int *A, const int *B, int N) {
  int I = 0;
  int J = 0;
  // Keys that rise, as those of sorted runs do.
  for (int K = 0; K < N; K++) {
    if (A[I] + I * 64 <= B[J] + J * 64)
      Out[K] = A[I++];
    else
      Out[K] = B[J++];
  }
}
ARGUMENTS(mergeRuns, output(), values(0, 200).inRuns(Run),
          values(0, 200).inRuns(Run), N);

KERNEL int partitionCopy(int *Work, const int *In, int Pivot, int N) {
  std::copy_n(In, N, Work);
  int Low = 0;
  for (int I = 0; I < N; I++)
    if (Work[I] < Pivot)
      std::swap(Work[I], Work[Low++]);
  return Low;
}
ARGUMENTS(partitionCopy, output(), values(0, 999).inRuns(Run), 500, N);

KERNEL void orderPairs(float *Work, const float *In, int N) {
  std::copy_n(In, 2 * N, Work);
  for (int I = 0; I < N; I++)
    if (Work[I] > Work[2 * N - 1 - I])
      std::swap(Work[I], Work[2 * N - 1 - I]);
}
ARGUMENTS(orderPairs, output().times(2), values(0, 1).times(2).inRuns(Run), N);

KERNEL int splitInTwo(int *Below, int *Above, const int *In, int Pivot, int N) {
  int Lows = 0;
  int Highs = 0;
  for (int I = 0; I < N; I++) {
    if (In[I] < Pivot)
      Below[Lows++] = In[I];
    else
      Above[Highs++] = In[I] - Pivot;
  }
  return Lows;
}
ARGUMENTS(splitInTwo, output(), output(), values(0, 999).inRuns(Run), 500, N);

KERNEL void sortByHeap(int *Work, const int *In, int N) {
  constexpr int Block = 256;
  std::copy_n(In, N, Work);
  for (int First = 0; First < N; First += Block) {
    int *Last = Work + std::min(First + Block, N);
    std::make_heap(Work + First, Last);
    std::sort_heap(Work + First, Last);
  }
}
ARGUMENTS(sortByHeap, output(), values(0, 1e6).inRuns(Run), N);

KERNEL long findPlaces(int *Table, const int *Keys, int N) {
  constexpr int Size = 1000;
  for (int I = 0; I < Size; I++)
    Table[I] = I * 3;
  long Total = 0;
  for (int I = 0; I < N; I++)
    Total += std::lower_bound(Table, Table + Size, Keys[I]) - Table;
  return Total;
}
ARGUMENTS(findPlaces, output().length(1000), values(0, 3000).inRuns(Run), N);

KERNEL uint32_t raiseAll(const uint32_t *Exponents, int N) {
  uint32_t Total = 0;
  for (int I = 0; I < N; I++) {
    uint64_t Power = 1;
    uint64_t Base = I | 3;
    for (uint32_t Bits = Exponents[I]; Bits; Bits >>= 1) {
      if (Bits & 1)
        Power = Power * Base % 65521;
      Base = Base * Base % 65521;
    }
    Total += Power;
  }
  return Total;
}
ARGUMENTS(raiseAll, values(128, 255).inRuns(Run), N);
