//===- IterationTime.h - What a select costs a loop at worst ----*- C++ -*-===//
//
// A predicted branch costs next to nothing, and hides the latency of its test.
// No program can tell at run time whether its branches are predicted, so a
// select has to keep up with the branch at its best.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SCALAR_IFCONVERT_ITERATIONTIME_H
#define BISHENG_PASSES_SCALAR_IFCONVERT_ITERATIONTIME_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"

namespace bisheng {

/// The instructions that \p I takes, roughly.
double instructionsFor(const llvm::Instruction &I);

/// The fastest iteration of a loop that passes through one of its blocks.
class IterationTime {
public:
  IterationTime(llvm::Loop &L, const llvm::LoopInfo &LI,
                const llvm::BasicBlock &Through);

  double instructions() const;

  /// The cycles from one iteration to the next. \p Choices wait for \p Test and
  /// for
  /// all their operands, unless it is \p Predicted.
  double latency(const llvm::Value *Test,
                 llvm::ArrayRef<const llvm::Instruction *> Choices,
                 bool Predicted) const;

private:
  bool isOnWay(const llvm::BasicBlock *From, const llvm::BasicBlock *To) const;

  const llvm::Loop &L;
  /// The blocks before and after that one, in order.
  llvm::MapVector<const llvm::BasicBlock *, unsigned> Order;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> After;
};

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_IFCONVERT_ITERATIONTIME_H
