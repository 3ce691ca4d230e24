//===- Unpredictable.h - Tests that go either way at random -----*- C++ -*-===//
//
// No compiler knows how well a branch will be predicted. But a few kinds of
// test on a program's data seldom follow a pattern, and all others mostly do.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SCALAR_IFCONVERT_UNPREDICTABLE_H
#define BISHENG_PASSES_SCALAR_IFCONVERT_UNPREDICTABLE_H

#include "llvm/Analysis/LoopInfo.h"

namespace bisheng {

enum class TestKind {
  /// A count, a bound, a flag, an error, a new extreme: any other test.
  None,
  /// `a[i] < b[j]`
  TwoData,
  /// `a[i] < pivot`
  Threshold,
  /// `a[i] < 0`
  Sign,
  /// `bits >> k & 1`
  Bit,
  /// Any test that a profile shows to be hard to predict.
  Measured
};

/// What \p Condition tests, as it is evaluated in \p L, which may be null.
TestKind classifyTest(llvm::Value *Condition, const llvm::Loop *L);

/// The loads, up to two, that \p Condition waits for in a row from an address
/// that \p Choice made in the iteration before. A branch starts them early.
unsigned loadsBetween(const llvm::Value &Choice, llvm::Value *Condition,
                      const llvm::Loop *L);

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_IFCONVERT_UNPREDICTABLE_H
