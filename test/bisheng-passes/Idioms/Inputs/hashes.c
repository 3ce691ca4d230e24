// Prints a hash of what each function in Cases computes. Inputs of up to 16
// bits in all are tried in full; others on edges and at random.

#include "hashes.h"

#include <stdio.h>

enum { Count = 1 << 16, RunLength = 256, EdgesForBit = 6 };

static uint64_t First[2 * Count], Second[2 * Count], Output[Count];

static uint64_t State;

static uint64_t randomBits(void) {
  State ^= State << 13;
  State ^= State >> 7;
  return State ^= State << 17;
}

/// A power of two or its negation, or a neighbour of one.
static uint64_t edge(unsigned Index) {
  uint64_t Power = (uint64_t)1 << Index / EdgesForBit;
  return (Index & 1 ? -Power : Power) + Index / 2 % 3 - 1;
}

static void put(void *Array, int Bytes, unsigned Index, uint64_t Value) {
  if (Bytes == 1)
    ((uint8_t *)Array)[Index] = Value;
  else if (Bytes == 2)
    ((uint16_t *)Array)[Index] = Value;
  else if (Bytes == 4)
    ((uint32_t *)Array)[Index] = Value;
  else
    ((uint64_t *)Array)[Index] = Value;
}

/// The value of operand K of two at Index: first runs of extremes, which overflow
/// totals, then pairs of edges, then random numbers of random sizes.
static uint64_t sample(int Bytes, int K, unsigned Index) {
  unsigned Edges = Bytes * 8 * EdgesForBit;
  uint64_t Sign = (uint64_t)1 << (Bytes * 8 - 1);
  const uint64_t Extremes[] = {0, Sign - 1, Sign, -1};
  if (Index < 16 * RunLength)
    return Extremes[Index / RunLength >> 2 * K & 3];
  if (Index < Count / 2)
    return edge((K ? Index / Edges * 5 + Index % 5 : Index) % Edges);
  unsigned Dropped = 64 - Bytes * 8 + randomBits() % (Bytes * 8);
  return (int64_t)randomBits() >> Dropped;
}

static void fill(const struct Case *C) {
  int IsSmall = C->FirstBytes + C->SecondBytes <= 2;
  State = 1;
  for (unsigned I = 0; I < 2 * Count; I++) {
    put(First, C->FirstBytes, I, IsSmall ? I : sample(C->FirstBytes, 0, I));
    if (C->SecondBytes)
      put(Second, C->SecondBytes, I,
          IsSmall ? I >> 8 : sample(C->SecondBytes, 1, I));
  }
}

static uint64_t mix(uint64_t Hash, size_t Bytes) {
  for (size_t I = 0; I < (Bytes + 7) / 8; I++)
    Hash = (Hash << 5 | Hash >> 59) * 0x9E3779B97F4A7C15 + Output[I];
  return Hash;
}

/// Goes through the inputs in steps of many lengths, to reach each remainder loop.
static uint64_t runSampled(const struct Case *C) {
  uint64_t Hash = 0;
  for (int Amount = 0; Amount <= C->LargestAmount; Amount++)
    for (long Start = 0, Step = 1; Start < Count; Step = Step * 7 % 1021) {
      long Length = Start + Step < Count ? Step : Count - Start;
      size_t Bytes = (C->IsTotal ? 1 : Length) * C->ResultBytes;
      Output[(Bytes - 1) / 8] = 0;
      C->Function(Output, (char *)First + Start * C->FirstBytes,
                  (char *)Second + Start * C->SecondBytes, Amount, Length);
      Hash = mix(Hash, Bytes);
      Start += Length;
    }
  return Hash;
}

int main(void) {
  for (const struct Case *C = Cases; C->Name; C++) {
    if (C == Cases || C[-1].FirstBytes != C->FirstBytes ||
        C[-1].SecondBytes != C->SecondBytes)
      fill(C);
    printf("%s %016llx\n", C->Name, (unsigned long long)runSampled(C));
    fflush(stdout);
  }
}
