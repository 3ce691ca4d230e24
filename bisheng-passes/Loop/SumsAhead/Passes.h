//===- Passes.h - Several strict sums at once -------------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_SUMSAHEAD_PASSES_H
#define BISHENG_PASSES_LOOP_SUMSAHEAD_PASSES_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

/// Inlines a function that holds a sum into the loop that calls it.
struct ExposeSumsPass : llvm::PassInfoMixin<ExposeSumsPass> {
  static llvm::StringRef name() { return "bisheng-expose-sums"; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &MAM);
};

struct SumsAheadPass : llvm::PassInfoMixin<SumsAheadPass> {
  static llvm::StringRef name() { return "bisheng-sums-ahead"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_SUMSAHEAD_PASSES_H
