//===- Calls.h - How often, and on which threads, code runs -----*- C++ -*-===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_CALLS_H
#define BISHENG_PASSES_IPO_DATALAYOUT_CALLS_H

#include "bisheng-passes/Analysis/WholeProgram/PointsTo.h"
#include "bisheng-passes/Analysis/WholeProgram/Surroundings.h"

namespace bisheng::ipo {

class Calls {
public:
  /// \p Around is null in a compile.
  Calls(llvm::Module &M, const PointsTo &Pointers,
        llvm::FunctionAnalysisManager &FAM, Surroundings *Around);

  /// A count from the profile, or else an estimate.
  double frequencyOf(const llvm::Instruction &I);

  /// Whether \p I is proved to run at most once in a process.
  bool runsOnce(const llvm::Instruction &I) const;

  /// Whether another thread or a signal handler might run \p F.
  bool mayRunConcurrently(const llvm::Function &F) const {
    return Concurrent.contains(&F);
  }
  bool startsThreads() const { return StartsThreads; }

  using Filter = llvm::function_ref<bool(const llvm::Instruction &)>;
  /// Whether an instruction of the second kind may run after one of the first.
  bool mayRunInTurn(Filter IsEarlier, Filter IsLater) const;

  llvm::ArrayRef<llvm::CallBase *> callsOf(const llvm::Function &F) const;

private:
  void estimateEntries();
  bool mayRepeat(const llvm::BasicBlock &BB) const;
  bool isCalledInOrder(const llvm::Function &F, bool HasThreads) const;
  bool hasEscaped(const llvm::Function &F) const;

  llvm::Module &M;
  const PointsTo &Pointers;
  llvm::FunctionAnalysisManager &FAM;
  Surroundings *Around;
  llvm::DenseMap<const llvm::Function *, llvm::SmallVector<llvm::CallBase *>>
      CallsByCallee;
  bool StartsThreads;
  llvm::DenseSet<const llvm::Function *> Concurrent;
  // These two are filled in when they are needed.
  llvm::DenseMap<const llvm::Function *, double> Entries;
  mutable llvm::DenseMap<const llvm::BasicBlock *, bool> Repeats;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_CALLS_H
