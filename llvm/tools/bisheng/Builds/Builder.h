//===- Builder.h - Builds a user's project with options of ours -----------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_BUILDS_BUILDER_H
#define BISHENG_LLVM_TOOLS_BISHENG_BUILDS_BUILDER_H

#include "llvm/tools/bisheng/Process.h"

namespace bisheng {

/// As in a response file.
std::string quoteFlags(llvm::ArrayRef<std::string> Flags);

/// The environment in which a build finds the toolchain at \p Home, and that
/// gives its driver these options before and after its own.
Variables buildEnvironment(const Path &Home,
                           llvm::ArrayRef<std::string> FirstFlags,
                           llvm::ArrayRef<std::string> LastFlags);

/// The remedy for a build that did not heed that environment.
constexpr llvm::StringLiteral BuildAdvice =
    "Check that the build uses this toolchain's clang at -O2 or -O3, and that "
    "--clean removes every object file";

} // namespace bisheng

#endif
