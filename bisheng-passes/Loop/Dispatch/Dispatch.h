//===- Dispatch.h - Versions of loops for newer processors ------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_DISPATCH_H
#define BISHENG_PASSES_LOOP_DISPATCH_DISPATCH_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

/// Calls \p Vectorize once for each function of \p M, and for each version that
/// is tried. \p Vectorize must leave the function's analyses valid or dropped.
void vectorizeWithVersions(
    llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
    llvm::function_ref<void(llvm::Function &)> Vectorize);

/// Runs \p Vectorize, which is LLVM's vectorizer, on \p F, which may be a
/// version.
llvm::PreservedAnalyses
vectorizeVersion(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                 llvm::function_ref<llvm::PreservedAnalyses()> Vectorize);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_DISPATCH_H
