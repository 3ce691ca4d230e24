//===- Invariants.h - Values that a loop only seems to change ---*- C++ -*-===//
//
//   for (i = 0; i < s->size; i++)  s->bytes[i] = 0;
//
// A store of a byte may change s->size and s->bytes, so the loop reads both in
// every iteration. We read them once for a segment. Whoever relies on that must
// check at run time that no store of the segment reaches them.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_INVARIANTS_H
#define BISHENG_PASSES_ANALYSIS_INVARIANTS_H

#include "bisheng-passes/Analysis/LoopContext.h"

#include "llvm/ADT/SetVector.h"

namespace bisheng {

class Invariants {
public:
  /// Without \p ThroughMemory, no load counts as invariant.
  Invariants(LoopContext &Cx, bool ThroughMemory);

  /// Whether \p V can be computed, without a fault, as an iteration begins.
  bool contains(llvm::Value *V) const;

  /// Whether \p Load may differ in the first iteration from what is read before
  /// it, and a fault could come of that.
  bool mayFaultIfStale(llvm::LoadInst &Load) const;

  llvm::ArrayRef<llvm::LoadInst *> loads() const { return Loads; }

private:
  bool canLoadEarly(llvm::LoadInst &Load) const;

  LoopContext &Cx;
  llvm::SmallVector<llvm::StoreInst *> Stores;
  llvm::SmallPtrSet<llvm::Value *, 16> Members;
  /// Members that a store earlier in the same iteration may change. What they
  /// point to as the iteration begins need not be readable.
  llvm::SmallPtrSet<llvm::Value *, 8> MaybeStale;
  llvm::SmallVector<llvm::LoadInst *> Loads;
};

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_INVARIANTS_H
