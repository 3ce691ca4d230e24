//===- Install.h - Chooses a version at run time ----------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_INSTALL_H
#define BISHENG_PASSES_LOOP_DISPATCH_INSTALL_H

#include "bisheng-passes/Loop/Dispatch/Version.h"

namespace bisheng {

/// Emits the test that \p S's loop is long enough for a call, or returns null
/// if it needs none.
llvm::Value *emitGuard(const Scope &S, llvm::FunctionAnalysisManager &FAM);

/// Has \p S run the last of \p Versions that the processor can, if \p Guard
/// holds. This spoils the analyses of \p F, but not its other scopes.
void install(llvm::Function &F, const Scope &S,
             llvm::ArrayRef<Version> Versions, llvm::Value *Guard);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_INSTALL_H
