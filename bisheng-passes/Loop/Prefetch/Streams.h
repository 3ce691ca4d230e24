//===- Streams.h - Addresses that a loop can foresee ------------*- C++ -*-===//
//
// An address can be computed for a later iteration if it is made, by arithmetic
// alone, from the loop's counters, from values that do not change, and from
// "indices": elements of arrays that every iteration walks in step.
//
// The result only goes to a prefetch, so it may be wrong. What matters is that
// nothing faults on the way, and only the loads of indices and divisions could.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_PREFETCH_STREAMS_H
#define BISHENG_PASSES_LOOP_PREFETCH_STREAMS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class LoadInst;
class Loop;
class SCEV;
class SCEVAddRecExpr;
} // namespace llvm

namespace bisheng {

struct Stream {
  enum KindType {
    /// Table[Keys[I]], Table[hash(I)]
    Indexed,
    /// Items[I]->Field
    Pointed,
    /// Table[I * Pitch]
    Strided
  };

  KindType Kind;
  llvm::Value *Address;
  bool IsWritten;
};

struct PrefetchPlan {
  llvm::Loop *L = nullptr;
  /// Those of Kind Strided are here only if there are no others.
  llvm::SmallVector<Stream, 4> Streams;
  /// The counters that they need, the addresses of their indices among them.
  llvm::MapVector<llvm::Value *, const llvm::SCEVAddRecExpr *> Counters;
  /// The instructions that compute them from those, operands first.
  llvm::SetVector<llvm::Instruction *> Slice;
  /// Inner loops' phis, each with the value that it starts from.
  llvm::DenseMap<llvm::Value *, const llvm::Use *> Starts;
  /// The last load that they need, if any. Prefetches go just after it.
  llvm::Instruction *LastLoad = nullptr;
  /// \p V, or for such a phi, where it starts.
  llvm::Value *startOf(llvm::Value *V) const {
    while (const llvm::Use *Start = Starts.lookup(V))
      V = Start->get();
    return V;
  }

  /// The most times that the back edge can be taken.
  const llvm::SCEV *Backedges = nullptr;
  /// Whether it is certain to be taken so often. If not, an index is read ahead
  /// only within the page of the one that the source has just read.
  bool RunsToEnd = false;
  unsigned Size = 0;
  /// In iterations.
  unsigned Distance = 0;
};

/// Returns a plan with no streams if \p L has nothing to prefetch.
llvm::Expected<PrefetchPlan> planPrefetch(llvm::Loop &L,
                                          llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_PREFETCH_STREAMS_H
