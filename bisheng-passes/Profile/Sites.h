//===- Sites.h - Where a function has probes --------------------*- C++ -*-===//
//
// Users keep profiles. A change to the sites or their counters needs a new
// Version in Sites.cpp, under which older probes are passed over.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_PROFILE_SITES_H
#define BISHENG_PASSES_PROFILE_SITES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class BranchInst;
class Loop;
} // namespace llvm

namespace bisheng::probes {

/// Each value from 1 to this has a counter, and all others share one before.
constexpr unsigned LargestValue = 16;

/// On a branch or select: !{i64 wrong guesses}.
constexpr llvm::StringLiteral MissesTag = "bisheng.misses";
/// On a user of a value in a loop: !{i64 operand, i64 its usual value}.
constexpr llvm::StringLiteral UsualTag = "bisheng.usual";

/// A loop's count or stride, as the loop is entered.
struct ValueSite {
  /// One of its uses in the loop.
  llvm::Use *Where;
  /// The one branch into the loop, and the condition on which it goes there.
  llvm::BranchInst *Entry;
  bool EntersIf;
};

struct Sites {
  /// Empty for a function that is not to have probes.
  Sites(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

  /// Branches and selects, whose first operand is the condition.
  llvm::SmallVector<llvm::Instruction *> Choices;
  llvm::SmallVector<ValueSite> Values;

  /// Of the record in the profile.
  std::string Name;
  uint64_t Hash = 0;

  bool empty() const { return Choices.empty() && Values.empty(); }

  /// A profile takes the first counter for calls, so that stays 0.
  static unsigned counterOfChoice(size_t Index) { return 1 + Index; }
  unsigned firstCounterOfValue(size_t Index) const {
    return counterOfChoice(Choices.size()) + Index * (LargestValue + 1);
  }
  unsigned counters() const { return firstCounterOfValue(Values.size()); }
};

} // namespace bisheng::probes

#endif // BISHENG_PASSES_PROFILE_SITES_H
