//===- Passes.h - The passes around LLVM's inliner --------------*- C++ -*-===//

#ifndef BISHENG_PASSES_IPO_INLINE_PASSES_H
#define BISHENG_PASSES_IPO_INLINE_PASSES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
struct InlineContext;
struct InlineParams;
} // namespace llvm

namespace bisheng {

/// Copies functions for the constants that they are called with.
struct SpecializePass : llvm::PassInfoMixin<SpecializePass> {
  static llvm::StringRef name() { return "bisheng-specialize"; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &MAM);
};

/// Inlines the cheap early paths of functions that stayed out of line.
struct InlineEarlyPathsPass : llvm::PassInfoMixin<InlineEarlyPathsPass> {
  static llvm::StringRef name() { return "bisheng-partial-inlining"; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &MAM);
};

/// Makes our advisor decide for the inliner that is about to run on \p M.
void installInlineAdvisor(llvm::Module &M, llvm::ModuleAnalysisManager &MAM,
                          const llvm::InlineParams &Params,
                          llvm::InlineContext Context, bool ByBenefit);

} // namespace bisheng

#endif // BISHENG_PASSES_IPO_INLINE_PASSES_H
