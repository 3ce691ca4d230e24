//===- Call.h - Calls a loop and survives it ----------------------*- C -*-===//

#ifndef BISHENG_TEST_DIFFERENTIAL_CHECKER_CALL_H
#define BISHENG_TEST_DIFFERENTIAL_CHECKER_CALL_H

#include "Loop.h"

/// What a call did, other than to its arrays.
typedef struct {
  /// The signal that ended it, or 0.
  int Signal;
  void *FaultAddress;
  uint64_t Observed;
  int Errno;
  int64_t Integers[MaxLiveValues];
  double Reals[MaxLiveValues];
} Outcome;

void catchSignals(void);
void callLoop(Outcome *Result, const Loop *L, Function Copy,
              void *const *Pointers, const Value *Scalars);
/// Ends the current call as if by SIGABRT.
_Noreturn void abandonCall(void);

/// Returns inaccessible pages, at \p Wanted unless that is null, or ends the
/// program.
char *reservePages(char *Wanted, size_t Size);
/// Changes the pages' protection, or ends the program.
void protectPages(char *First, size_t Size, int Protection);

#endif // BISHENG_TEST_DIFFERENTIAL_CHECKER_CALL_H
