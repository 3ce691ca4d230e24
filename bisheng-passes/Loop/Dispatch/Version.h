//===- Version.h - A copy of a scope for one level --------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_VERSION_H
#define BISHENG_PASSES_LOOP_DISPATCH_VERSION_H

#include "bisheng-passes/Loop/Dispatch/Scopes.h"

namespace bisheng {

/// Nothing calls it until it is installed, so it may be erased.
struct Version {
  const CpuLevel *Level;
  llvm::Function *Code;
  /// In instructions, before it was vectorized.
  unsigned SourceSize;
};

/// Copies \p S, which stays as it is, into a new function.
Version makeVersion(llvm::Function &F, const Scope &S, const CpuLevel &Level,
                    llvm::FunctionAnalysisManager &FAM);

/// Those attributes of \p F that say how its code is to be generated.
llvm::AttrBuilder codeAttributesOf(const llvm::Function &F);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_VERSION_H
