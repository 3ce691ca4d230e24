//===- Arithmetic.cpp - Loops whose length no array bounds ----------------===//
//
// A dump has to see the counts of such a loop while it runs.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <cstdint>

KERNEL unsigned sumHashes(int N) {
  unsigned Sum = 0;
  for (int I = 0; I < N; I++)
    Sum += (I * 2654435761U) >> 7;
  return Sum;
}
ARGUMENTS(sumHashes, N);

KERNEL uint64_t drawNumbers(uint64_t State, int N) {
  for (int I = 0; I < N; I++)
    State = State * 5 + (State >> 7);
  return State;
}
ARGUMENTS(drawNumbers, 12345, N);

KERNEL int collatzSteps(int N) {
  int Steps = 0;
  for (int First = 1; First <= N; First++)
    for (uint64_t X = First; X != 1; Steps++)
      X = X % 2 ? 3 * X + 1 : X / 2;
  return Steps;
}
ARGUMENTS(collatzSteps, N);

KERNEL int countPrimes(int N) {
  int Count = 0;
  for (int Number = 2; Number <= N; Number++) {
    int Divisor = 2;
    while (Divisor * Divisor <= Number && Number % Divisor)
      Divisor++;
    Count += Divisor * Divisor > Number;
  }
  return Count;
}
ARGUMENTS(countPrimes, N);

KERNEL int sumRing(const int *Ring, int N) {
  int Sum = 0;
  for (int I = 0; I < N; I++)
    if (Ring[I % 2] != I)
      Sum += Ring[I % 3];
  return Sum;
}
ARGUMENTS(sumRing, values(0, 100), N);
