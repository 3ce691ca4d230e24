//===- KeepNests.h - Keep short outer loops whole ---------------*- C++ -*-===//
//
//   for (c = 0; c < 8; c++)
//     for (r = 0; r < n; r++)  hits[c] += rows[r][c] <= limit[c];
//
// Long before nests are optimized, LLVM would turn this into eight loops that
// each walk a column. We put its unrolling off until we have had our turn.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_KEEPNESTS_H
#define BISHENG_PASSES_LOOP_NEST_KEEPNESTS_H

#include "llvm/Transforms/Scalar/LoopPassManager.h"

namespace bisheng {

struct KeepNestsPass : llvm::PassInfoMixin<KeepNestsPass> {
  static llvm::StringRef name() { return "bisheng-keep-nests"; }
  static llvm::PreservedAnalyses
  run(llvm::Loop &L, llvm::LoopAnalysisManager &,
      llvm::LoopStandardAnalysisResults &Analyses, llvm::LPMUpdater &);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_NEST_KEEPNESTS_H
