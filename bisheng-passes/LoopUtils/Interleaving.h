//===- Interleaving.h - Keeps LLVM to one vector at a time ------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOPUTILS_INTERLEAVING_H
#define BISHENG_PASSES_LOOPUTILS_INTERLEAVING_H

#include "llvm/Analysis/LoopInfo.h"

namespace bisheng {

/// Runs \p Vectorize, which is LLVM's vectorizer, and has it not interleave \p
/// Loops.
llvm::PreservedAnalyses
withoutInterleaving(llvm::ArrayRef<llvm::Loop *> Loops,
                    llvm::function_ref<llvm::PreservedAnalyses()> Vectorize);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_INTERLEAVING_H
