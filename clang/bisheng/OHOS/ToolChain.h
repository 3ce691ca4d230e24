//===- ToolChain.h - Points upstream's toolchain at the SDK -----*- C++ -*-===//

#ifndef BISHENG_CLANG_OHOS_TOOLCHAIN_H
#define BISHENG_CLANG_OHOS_TOOLCHAIN_H

#include "clang/Driver/ToolChain.h"

namespace clang::driver {
class Command;
} // namespace clang::driver

namespace bisheng::ohos {

/// The value of -stdlib= for libc++ 22's headers over the SDK's runtime.
inline constexpr llvm::StringLiteral LatestLibrary = "libc++-latest";

/// Before upstream's OHOS toolchain is constructed.
void prepareDriver(clang::driver::Driver &D, const llvm::opt::ArgList &Args);

/// After it is constructed.
void addLibraryPaths(clang::driver::ToolChain &TC,
                     const llvm::opt::ArgList &Args);

/// Returns false if the SDK has no C++ headers for apps.
bool addCxxHeaders(const clang::driver::ToolChain &TC,
                   const llvm::opt::ArgList &Args,
                   llvm::opt::ArgStringList &JobArgs);

/// Where to take the runtime that upstream would look for at \p Upstream.
std::string runtimePath(const clang::driver::ToolChain &TC,
                        const llvm::opt::ArgList &Args,
                        const std::string &Upstream);

void editCompile(const clang::driver::Command &Job,
                 const llvm::opt::ArgList &Args,
                 llvm::opt::ArgStringList &JobArgs);

void editLink(const clang::driver::ToolChain &TC,
              const llvm::opt::ArgList &Args,
              llvm::opt::ArgStringList &JobArgs);

/// Says which option to pass if \p Failed lacked a part of the SDK. Many
/// compiles need none, so a missing part is no error in itself.
void explainFailure(const clang::driver::Command &Failed,
                    const llvm::opt::ArgList &Args);

} // namespace bisheng::ohos

#endif // BISHENG_CLANG_OHOS_TOOLCHAIN_H
