//===- EntryPoints.h - The driver and the tools that it runs ----*- C++ -*-===//
//
// Upstream keeps these out of its libraries. Each takes a whole command line,
// program name included, and returns an exit code.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CLANG_ENTRYPOINTS_H
#define BISHENG_CLANG_ENTRYPOINTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace clang::driver {
class Compilation;
class Driver;
} // namespace clang::driver

namespace bisheng {

/// clang
int runDriver(llvm::ArrayRef<const char *> Argv);

/// As runDriver, but hands the jobs to \p Use instead of running them.
int planJobs(llvm::ArrayRef<const char *> Argv,
             llvm::function_ref<int(clang::driver::Driver &,
                                    clang::driver::Compilation &)>
                 Use);

/// clang-scan-deps
int runScanDeps(llvm::ArrayRef<const char *> Argv);

/// clangd
int runClangd(int Argc, const char **Argv);

/// clang-tidy
int runClangTidy(int Argc, const char **Argv);

/// xiar
int runArchiver(llvm::ArrayRef<const char *> Argv);

/// clang -cc1
int runCompiler(llvm::ArrayRef<const char *> Argv);

/// clang -cc1as
int runAssembler(llvm::ArrayRef<const char *> Argv);

} // namespace bisheng

#endif // BISHENG_CLANG_ENTRYPOINTS_H
