//===- Calls.h - How often, and on which threads, code runs -----*- C++ -*-===//

#ifndef BISHENG_PASSES_LAYOUT_CALLS_H
#define BISHENG_PASSES_LAYOUT_CALLS_H

#include "bisheng-passes/WholeProgram/PointsTo.h"
#include "bisheng-passes/WholeProgram/Surroundings.h"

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
  bool startsThreads() const;

  llvm::ArrayRef<llvm::CallBase *> callsOf(const llvm::Function &F) const;

private:
  double frequencyOfEntry(const llvm::Function &F);
  bool hasEscaped(const llvm::Function &F) const;

  llvm::Module &M;
  const PointsTo &Pointers;
  llvm::FunctionAnalysisManager &FAM;
  Surroundings *Around;
  llvm::DenseMap<const llvm::Function *, llvm::SmallVector<llvm::CallBase *>>
      CallsByCallee;
  llvm::DenseSet<const llvm::Function *> Concurrent, Recursive;
  /// Negative while it is being worked out.
  llvm::DenseMap<const llvm::Function *, double> Entries;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_LAYOUT_CALLS_H
