//===- Scopes.h - The code that may get a version ---------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_SCOPES_H
#define BISHENG_PASSES_LOOP_DISPATCH_SCOPES_H

#include "bisheng-passes/Target/CpuLevels.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Support/Error.h"

namespace bisheng {

/// A whole function, or a nest of its loops that makes no call.
struct Scope {
  /// Null for the whole function.
  llvm::Loop *Nest = nullptr;
  /// The first loop that may gain, for remarks.
  llvm::Loop *Subject;
  /// Those that are worth a trial, lowest first.
  llvm::SmallVector<const CpuLevel *, 3> Levels;

  /// The highest of its loops that may gain.
  double KernelWeight = 1;

  // The rest is of a nest.
  llvm::SmallSetVector<llvm::Value *, 8> Arguments;
  /// From before the nest, each after its operands. A version computes them
  /// again, and so knows how its addresses and bounds are related.
  llvm::SmallSetVector<llvm::Instruction *, 8> Recomputed;
  llvm::SmallVector<llvm::BasicBlock *, 2> Exits;
  /// The phis of the exits.
  llvm::SmallVector<llvm::PHINode *, 4> Results;
  /// If not zero, the loop's count must reach this for a call to pay.
  uint64_t LeastBackedges = 0;
};

/// The scopes of \p F, no two of which overlap. Remarks on each loop that might
/// gain and is in none. Changes nothing but the form of the loops.
llvm::SmallVector<Scope, 1> findScopes(llvm::Function &F,
                                       llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_SCOPES_H
