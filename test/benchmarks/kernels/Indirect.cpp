//===- Indirect.cpp - Loops that reach a table at random ------------------===//
//
// Each table has as many elements as its loop has iterations.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <cstddef>
#include <cstdint>
#include <vector>

static uint64_t scramble(uint64_t Key) {
  Key = (Key ^ Key >> 33) * 0xFF51AFD7ED558CCD;
  Key = (Key ^ Key >> 29) * 0xC4CEB9FE1A85EC53;
  return Key ^ Key >> 32;
}

KERNEL double sumSelected(const double *Prices, const int *Rows, int N) {
  double Sum = 0;
  for (int I = 0; I < N; I++)
    Sum += Prices[Rows[I]];
  return Sum;
}
ARGUMENTS(sumSelected, values(0, 1), values(0, N - 1), N);

KERNEL uint64_t digestSelected(const uint64_t *Cells, const uint32_t *Rows,
                               size_t Count) {
  uint64_t Digest = 0;
  for (const uint32_t *Row = Rows; Row != Rows + Count; ++Row)
    Digest += scramble(scramble(Cells[*Row]));
  return Digest;
}
ARGUMENTS(digestSelected, values(0, 1e9), values(0, N - 1), Size);

KERNEL void countKeys(uint64_t *Buckets, const uint64_t *Keys, size_t Count) {
  for (size_t I = 0; I < Count; I++)
    Buckets[scramble(Keys[I]) % Count]++;
}
ARGUMENTS(countKeys, output(), values(0, 1e15), Size);

KERNEL size_t probeKeys(const uint64_t *Slots, const uint64_t *Keys,
                        size_t Count) {
  size_t Probes = 0;
  for (size_t I = 0; I < Count; I++)
    for (size_t At = scramble(Keys[I]) % Count; At < Count && Slots[At] % 3;
         At++)
      Probes += Slots[At];
  return Probes;
}
ARGUMENTS(probeKeys, values(0, 99), values(0, 1e15), Size);

KERNEL void relaxEdges(double *Distances, const int *Targets,
                       const double *Lengths, int N) {
  for (int I = 0; I < N; I++)
    if (Lengths[I] < Distances[Targets[I]])
      Distances[Targets[I]] = Lengths[I];
}
ARGUMENTS(relaxEdges, values(0, 1), values(0, N - 1), values(0, 1), N);

KERNEL int64_t sumUntilMissing(const int64_t *Stock, const int *Orders, int N) {
  int64_t Total = 0;
  for (int I = 0; I < N && Orders[I] >= 0; I++)
    Total += Stock[Orders[I]] / (Orders[I] % 7 + 1);
  return Total;
}
ARGUMENTS(sumUntilMissing, values(0, 1e12), values(0, N - 1).endingIn(-1), N);

KERNEL float scoreRecords(const std::vector<float> &Records,
                          const std::vector<unsigned> &Picks) {
  float Score = 0;
  for (unsigned Pick : Picks) {
    const float *Record = &Records[size_t(Pick) * 4];
    Score += (Record[0] * Record[1] + Record[2]) / (Record[3] + 1);
  }
  return Score;
}
ARGUMENTS(scoreRecords, values(0, 1).times(4), values(0, N - 1));

KERNEL uint64_t digestObjects(uint64_t **Objects, size_t Count) {
  uint64_t Digest = 0;
  for (size_t I = 0; I < Count; I++)
    Digest += scramble(scramble(*Objects[I]));
  return Digest;
}
ARGUMENTS(digestObjects, Scattered{values(0, 1e9)}, Size);

KERNEL uint64_t digestColumn(const uint64_t *Table, size_t Pitch, size_t Rows) {
  uint64_t Digest = 0;
  for (size_t Column = 0; Column < Pitch; Column += 8)
    for (size_t Row = 0; Row < Rows; Row++)
      Digest = scramble(Digest + Table[Row * Pitch + Column]);
  return Digest;
}
ARGUMENTS(digestColumn, values(0, 1e9).length(Size + 520), 520, Size / 520 + 1);

KERNEL uint64_t digestLargeRecords(const uint64_t *Records, size_t Fields,
                                   size_t Count) {
  uint64_t Digest = 0;
  for (size_t I = 0; I < Count; I++)
    Digest += scramble(scramble(Records[I * Fields]));
  return Digest;
}
ARGUMENTS(digestLargeRecords, values(0, 1e9).length(4 * Size + 136), 136,
          Size / 34 + 1);
