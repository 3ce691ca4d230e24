//===- LinkPipeline.h - Passes that need a link's facts ---------*- C++ -*-===//

#ifndef LLVM_LINKPIPELINE_H
#define LLVM_LINKPIPELINE_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
class PassBuilder;
} // namespace llvm

namespace bisheng {

/// Adds PLT inlining and code prefetching to the links that \p PB builds,
/// and has its compiles record \p JobCount, if there is one.
void addLinkCallbacks(llvm::PassBuilder &PB, const std::string &JobCount);

/// The value of -flto-jobs in the compile that made \p M, or nothing.
llvm::StringRef recordedJobCount(const llvm::Module &M);

} // namespace bisheng

#endif // LLVM_LINKPIPELINE_H
