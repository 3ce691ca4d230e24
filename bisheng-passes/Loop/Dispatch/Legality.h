//===- Legality.h - What may be copied for another processor ----*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_LEGALITY_H
#define BISHENG_PASSES_LOOP_DISPATCH_LEGALITY_H

#include "bisheng-passes/Loop/Dispatch/Scopes.h"

namespace bisheng {

/// What holds for every scope of \p F.
llvm::Error checkMayHaveVersions(llvm::Function &F,
                                 llvm::FunctionAnalysisManager &FAM);

/// Refuses floating-point code whose bits could depend on the instructions or
/// the lanes that are chosen for it.
llvm::Error checkSameResults(llvm::ArrayRef<llvm::BasicBlock *> Blocks,
                             llvm::FunctionAnalysisManager &FAM);

/// Whether \p F may jump to a copy of itself that has other features.
bool canCopyWhole(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Fills in what goes into \p S's nest and comes out of it.
llvm::Error planOutlining(Scope &S);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_LEGALITY_H
