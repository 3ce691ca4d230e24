//===- Input.h - One random input for a loop ----------------------*- C -*-===//

#ifndef BISHENG_TEST_DIFFERENTIAL_CHECKER_INPUT_H
#define BISHENG_TEST_DIFFERENTIAL_CHECKER_INPUT_H

#include "Loop.h"

/// Gives an array a value at every index, so its extent need not be known.
typedef struct {
  uint64_t Seed;
  int Pattern;
  /// How many neighbours share a value.
  int Run;
  /// Where a haystack's first needle is.
  int Stop;
  bool HasNeedlesOutside;
} Data;

typedef struct {
  /// Arrays that overlap lie in the buffer of one of them, which has its data.
  int Buffer;
  /// Bytes from the start of that one.
  int Offset;
  Data Values;
} ArrayInput;

typedef struct {
  /// About how many iterations there will be.
  int Length;
  ArrayInput Arrays[MaxArrays];
  Value Scalars[MaxScalars];
} Input;

void seedRandom(uint64_t Seed);
/// Returns a number from Low to High, both included.
int randomIn(int Low, int High);
static inline bool chance(int Percent) { return randomIn(0, 99) < Percent; }

static inline Value whole(int64_t Number) {
  return (Value){Number, (double)Number};
}

/// Tame data is small, and so seldom overflows.
void chooseInput(Input *In, const Loop *L, bool IsTame);
void chooseDisjointInput(Input *In, const Loop *L, bool IsTame);
bool mayOverlap(const Loop *L, const Array *Host, const Array *Guest);
Value elementAt(const Array *A, const Data *Values, int Index);
void storeValue(void *Pointer, Type Kind, Value V);

#endif // BISHENG_TEST_DIFFERENTIAL_CHECKER_INPUT_H
