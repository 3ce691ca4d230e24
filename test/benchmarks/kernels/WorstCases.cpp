//===- WorstCases.cpp - Loops on the data that suits us least -------------===//
//
// The `worst` suite runs these, and the kernels of other files that branch on
// their data, on patterns that a processor predicts. Stock code is then at its
// best.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <cmath>
#include <cstddef>
#include <cstdint>

#define FLAGS values(0, 1).inRuns(50)
#define EACH for (int I = 0; I < N; I++)

// Work that a predicted branch skips.

KERNEL long lastMatch(const int *Keys, const long *Values, int N) {
  long Found = 0;
  EACH if (Keys[I] > 0) Found = Values[I];
  return Found;
}
ARGUMENTS(lastMatch, FLAGS, values(0, 99), N);

KERNEL double sumPresent(const int *Has, const double *Values, int N) {
  double Sum = 0;
  EACH if (Has[I]) Sum += Values[I];
  return Sum;
}
ARGUMENTS(sumPresent, FLAGS, values(0, 1), N);

KERNEL long sumWidePresent(const uint8_t *Has, const long *Values, int N) {
  long Sum = 0;
  EACH if (Has[I]) Sum += Values[I] * 3;
  return Sum;
}
ARGUMENTS(sumWidePresent, FLAGS, values(0, 99), N);

KERNEL void blitWords(int *Out, const int *In, int N) {
  EACH if (In[I] > 0) Out[I] = In[I];
}
ARGUMENTS(blitWords, output(), FLAGS, N);

KERNEL void blitShorts(int16_t *Out, const int16_t *In, int N) {
  EACH if (In[I]) Out[I] = In[I];
}
ARGUMENTS(blitShorts, output(), FLAGS, N);

KERNEL void clampDoubles(double *Out, const double *In, int N) {
  EACH if (In[I] > 0.5) Out[I] = 1;
}
ARGUMENTS(clampDoubles, output(), FLAGS, N);

KERNEL void copyBytesByMask(uint8_t *Out, const uint8_t *Mask,
                            const uint8_t *In, int N) {
  EACH if (Mask[I]) Out[I] = In[I];
}
ARGUMENTS(copyBytesByMask, output(), FLAGS, values(0, 255), N);

KERNEL void addByMask(float *Out, const uint8_t *Mask, const float *In, int N) {
  EACH if (Mask[I]) Out[I] += In[I];
}
ARGUMENTS(addByMask, output(), FLAGS, values(0, 1), N);

KERNEL void refineFlagged(float *Out, const float *In, int N) {
  EACH if (In[I] > 0.5F) Out[I] =
      1 / (1 + In[I] / (2 + In[I] / (3 + In[I] / 4)));
}
ARGUMENTS(refineFlagged, output(), FLAGS, N);

KERNEL void holdLatest(int *Out, const int *Has, const int *In, int N) {
  int Held = 0;
  EACH {
    if (Has[I])
      Held = In[I];
    Out[I] = Held;
  }
}
ARGUMENTS(holdLatest, output(), FLAGS, values(0, 99), N);

KERNEL void unpackPresent(int *Out, const int *Has, const int *Packed, int N) {
  EACH if (Has[I]) Out[I] = *Packed++;
}
ARGUMENTS(unpackPresent, output(), FLAGS, values(0, 99), N);

KERNEL int keepDoubles(double *Out, const double *In, int N) {
  int Kept = 0;
  EACH if (In[I] > 0.5) Out[Kept++] = In[I];
  return Kept;
}
ARGUMENTS(keepDoubles, output(), FLAGS, N);

KERNEL int listSetBytes(int *Out, const uint8_t *In, int N) {
  int Kept = 0;
  EACH if (In[I]) Out[Kept++] = I;
  return Kept;
}
ARGUMENTS(listSetBytes, output(), FLAGS, N);

KERNEL int stripInPlace(char *Text, int N) {
  int Kept = 0;
  EACH if (Text[I] != ' ') Text[Kept++] = Text[I];
  return Kept;
}
ARGUMENTS(stripInPlace, values('a', 'z'), N);

KERNEL int removeInPlace(int *Values, int N) {
  int Kept = 0;
  EACH if (Values[I] >= 0) Values[Kept++] = Values[I];
  return Kept;
}
ARGUMENTS(removeInPlace, values(0, 99), N);

KERNEL void followEnvelope(int *Out, const int *In, int Attack, int N) {
  int Level = 0;
  EACH {
    if (In[I] > Level)
      Level += (In[I] - Level) >> Attack;
    else
      Level -= (Level - In[I]) >> 8;
    Out[I] = Level;
  }
}
ARGUMENTS(followEnvelope, output(), values(0, 20000).inRuns(300), 3, N);

// Arrays that are not there, as no element of them is wanted.

KERNEL long lastOfNone(const int *Keys, const long *Values, int N) {
  return lastMatch(Keys, Values, N);
}
ARGUMENTS(lastOfNone, output(), Absent(), N);

KERNEL double sumOfNone(const int *Has, const double *Values, int N) {
  return sumPresent(Has, Values, N);
}
ARGUMENTS(sumOfNone, output(), Absent(), N);

KERNEL void unpackNone(int *Out, const int *Has, const int *Packed, int N) {
  unpackPresent(Out, Has, Packed, N);
}
ARGUMENTS(unpackNone, Absent(), output(), Absent(), N);

KERNEL int listNone(int *Out, const uint8_t *In, int N) {
  return listSetBytes(Out, In, N);
}
ARGUMENTS(listNone, Absent(), output(), N);

// Inner loops of uneven length.

KERNEL void sampleByTable(int *Out, const int *Draws, const int *Totals,
                          int Size, int N) {
  EACH {
    int K = 0;
    while (K < Size && Totals[K] + K < Draws[I])
      K++;
    Out[I] = K;
  }
}
ARGUMENTS(sampleByTable, output(), values(0, 200).inRuns(50),
          output().length(300), 300, N);

KERNEL void commonDivisors(unsigned *Out, const unsigned *A, const unsigned *B,
                           int N) {
  EACH {
    unsigned X = A[I];
    for (unsigned Y = B[I]; Y;) {
      unsigned Left = X % Y;
      X = Y;
      Y = Left;
    }
    Out[I] = X;
  }
}
ARGUMENTS(commonDivisors, output(), values(1, 1e9), values(1, 1e9).inRuns(50),
          N);

KERNEL void countHailstones(int *Out, const unsigned *Starts, int N) {
  EACH {
    int Steps = 0;
    for (uint64_t X = Starts[I]; X > 1; Steps++)
      X = X & 1 ? 3 * X + 1 : X / 2;
    Out[I] = Steps;
  }
}
ARGUMENTS(countHailstones, output(), values(2, 27).inRuns(3), N);

KERNEL void sumSeries(float *Out, const float *Ratios, int N) {
  EACH {
    float Sum = 1;
    // NOLINTNEXTLINE(bugprone-float-loop-counter): the series ends by its terms.
    for (float Term = 1; Term > 1e-6F; Sum += Term)
      Term *= Ratios[I];
    Out[I] = Sum;
  }
}
ARGUMENTS(sumSeries, output(), values(1e-4, 0.95).inRuns(50), N);

KERNEL void countDigits(int *Out, const unsigned *In, int N) {
  EACH {
    int Digits = 0;
    for (unsigned X = In[I]; X; X >>= 3)
      Digits += 1 + (X & 1);
    Out[I] = Digits;
  }
}
ARGUMENTS(countDigits, output(), values(1, 500).inRuns(50), N);

KERNEL void filterFlagged(float *Out, const int *Has, const float *In,
                          const float *Taps, int Count, int N) {
  EACH if (Has[I]) {
    float Sum = 0;
    for (int K = 0; K < Count; K++)
      Sum += In[I + K] * Taps[K];
    Out[I] = Sum;
  }
}
ARGUMENTS(filterFlagged, output(), FLAGS, values(0, 1).length(N + 32),
          values(0, 1).length(32), 32, N);

KERNEL void sumFlaggedColumns(float *Out, const float *In, int Rows, int N) {
  EACH {
    float Sum = 0;
    for (int Row = 0; Row < Rows; Row++)
      if (float X = In[Row * N + I]; X > 0.5F)
        Sum += 1 / (1 + X / (2 + X / (3 + X / (4 + X))));
    Out[I] = Sum;
  }
}
ARGUMENTS(sumFlaggedColumns, output(), FLAGS.times(16), 16, N);

// Vector loads from bytes that were just stored one at a time.

#define STAYS_A_CALL __attribute__((noinline)) static

STAYS_A_CALL void spell(char *Text, unsigned Seed, int N) {
#pragma clang loop vectorize(disable)
  EACH Text[I] = char('a' + ((Seed + I) & 15));
  Text[N - 1] = 0;
}

STAYS_A_CALL int offsetOf(const char *Text, char Wanted) {
  int I = 0;
  while (Text[I] && Text[I] != Wanted)
    I++;
  return I;
}

KERNEL int searchNewText(char *Text, char Wanted, int N) {
  spell(Text, N, N);
  return offsetOf(Text, Wanted);
}
ARGUMENTS(searchNewText, output(), '!', N);

KERNEL unsigned hashNewText(char *Text, int N) {
  spell(Text, N, N);
  unsigned Hash = 0;
  EACH Hash = Hash * 31 + Text[I];
  return Hash;
}
ARGUMENTS(hashNewText, output(), N);

STAYS_A_CALL void xorBlock(uint8_t *Out, const uint8_t *A, const uint8_t *B) {
  for (int K = 0; K < 16; K++)
    Out[K] = A[K] ^ B[K];
}

KERNEL void xorWithCounter(uint8_t *Out, uint8_t *Counter, const uint8_t *In,
                           int N) {
  EACH {
    Counter[15] = Out[3] + 1;
    xorBlock(Out, Counter, In);
  }
}
ARGUMENTS(xorWithCounter, output().length(16), output().length(16),
          values(0, 255).length(16), N);

KERNEL void substituteAndAdd(uint8_t *State, const uint8_t *Box,
                             const uint8_t *Key, int N) {
  EACH {
    for (int K = 0; K < 16; K++)
      State[K] = Box[State[K]];
    xorBlock(State, State, Key);
  }
}
ARGUMENTS(substituteAndAdd, output().length(16), values(0, 255).length(256),
          values(0, 255).length(16), N);

STAYS_A_CALL void averageRow(uint8_t *Out, const uint8_t *A, const uint8_t *B) {
  for (int K = 0; K < 8; K++)
    Out[K] = (A[K] + B[K] + 1) >> 1;
}

KERNEL void averagePatchedRow(uint8_t *Row, const uint8_t *Other, int N) {
  EACH {
    Row[I & 7] = I;
    averageRow(Row, Row, Other);
  }
}
ARGUMENTS(averagePatchedRow, output().length(8), values(0, 255).length(8), N);

KERNEL void mixPatchedState(uint8_t *State, const uint8_t *Key, int N) {
  EACH {
    State[I & 15] += I;
    for (int K = 0; K < 16; K++)
      State[K] ^= Key[K];
  }
}
ARGUMENTS(mixPatchedState, output().length(16), values(0, 255).length(16), N);

// Other guesses that the data defeats.

KERNEL void countFewKeys(unsigned *Bins, const uint8_t *Keys, int N) {
  EACH Bins[Keys[I]]++;
}
ARGUMENTS(countFewKeys, output().length(256), values(0, 255).inRuns(9), N);

KERNEL void rootsOfAnySign(float *Out, const float *In, int N) {
  EACH Out[I] = std::sqrt(In[I]);
}
ARGUMENTS(rootsOfAnySign, output(), values(-1, 1).inRuns(50), N);

KERNEL void addShortRing(int *Out, const int *Ring, int Length, int N) {
  EACH Out[I] += Ring[I % Length];
}
ARGUMENTS(addShortRing, output(), values(0, 99).length(33), 33, N);
