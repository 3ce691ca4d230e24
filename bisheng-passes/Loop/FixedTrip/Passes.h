//===- Passes.h - Vectorize short loops of a fixed length -------*- C++ -*-===//
//
// A *fixed-trip loop* is an innermost loop of 4 to 64 iterations, a number that
// is known when it is compiled. See docs/blocks.md.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_FIXEDTRIP_PASSES_H
#define BISHENG_PASSES_LOOP_FIXEDTRIP_PASSES_H

#include "llvm/Transforms/Scalar/LoopPassManager.h"

namespace bisheng {

/// Keeps from LLVM's unroller the fixed-trip loops that FixedTripPass would
/// take.
struct KeepFixedTripPass : llvm::PassInfoMixin<KeepFixedTripPass> {
  static llvm::StringRef name() { return "bisheng-keep-blocks"; }
  static llvm::PreservedAnalyses
  run(llvm::Loop &L, llvm::LoopAnalysisManager &,
      llvm::LoopStandardAnalysisResults &Analyses, llvm::LPMUpdater &);
};

struct FixedTripPass : llvm::PassInfoMixin<FixedTripPass> {
  static llvm::StringRef name() { return "bisheng-blocks"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_FIXEDTRIP_PASSES_H
