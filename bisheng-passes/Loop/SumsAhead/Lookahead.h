//===- Lookahead.h - What the next iterations of a loop will sum -*- C++
//-*-===//

#ifndef BISHENG_PASSES_LOOP_SUMSAHEAD_LOOKAHEAD_H
#define BISHENG_PASSES_LOOP_SUMSAHEAD_LOOKAHEAD_H

#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Loop/SumsAhead/SumLoop.h"
#include "bisheng-passes/LoopUtils/Cloning.h"

namespace bisheng {

/// Values that are at hand in the preheader of a sum.
struct SumEntry {
  llvm::Value *Last;
  /// For each stream.
  llvm::SmallVector<llvm::Value *, 2> Starts;
};

/// The part of a loop that decides whether the sum inside it runs, and on what.
class Lookahead {
public:
  static llvm::Expected<Lookahead> analyze(LoopContext &Cx, const SumLoop &Sum,
                                           SumEntry Entry);

  /// Runs that part for one iteration in each lane, from the header phis'
  /// values \p State. Leaves for \p Declined unless each of the iterations runs
  /// the sum, all equally long, and none stores to what a sum reads.
  SumArguments emit(VectorBuilder &B, llvm::ArrayRef<llvm::Value *> State,
                    const Junction &Declined) const;

  size_t size() const { return Slice.size(); }

private:
  class Emitter;

  /// What the lookahead must look at, in the order of the loop.
  struct Step {
    enum KindTy { Test, Store, BeginSum } Kind;
    /// The branch or the store.
    llvm::Instruction *At;
    /// For a test, what its condition has to be.
    bool Outcome;
  };

  Lookahead(LoopContext &Cx, const SumLoop &Sum, SumEntry Entry)
      : Cx(Cx), Sum(Sum), Entry(std::move(Entry)) {}

  bool surelyRuns(const llvm::BasicBlock *BB) const;
  llvm::Error findGuards();
  llvm::Error addEffect(llvm::Instruction &I);
  llvm::Error addTest(llvm::BasicBlock &BB);
  llvm::Error findSteps();
  llvm::Error addToSlice(llvm::Value *V);
  llvm::Error checkSliceLoads() const;

  LoopContext &Cx;
  const SumLoop &Sum;
  SumEntry Entry;
  /// For a block whose branch may skip the sum, the successor that does not.
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> Guards;
  llvm::SmallVector<Step> Steps;
  llvm::SetVector<llvm::Instruction *> Slice;
  llvm::SmallVector<llvm::StoreInst *> Stores;
  bool SetsErrno = false;
};

/// A shorter sum overlaps with the next one well enough in scalar code.
uint64_t leastSumTrips();

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_SUMSAHEAD_LOOKAHEAD_H
