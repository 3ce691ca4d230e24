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
#include <optional>

namespace clang::driver {
class Compilation;
class Driver;
} // namespace clang::driver

namespace bisheng {

/// The exit code that makes the driver write a reproducer: EX_SOFTWARE.
inline constexpr int InternalErrorCode = 70;

/// clang
int runDriver(llvm::ArrayRef<const char *> Argv);

/// As runDriver, but hands the jobs to \p Use instead of running them.
int planJobs(llvm::ArrayRef<const char *> Argv,
             llvm::function_ref<int(clang::driver::Driver &,
                                    clang::driver::Compilation &)>
                 Use);

/// clang-scan-deps
int runScanDeps(llvm::ArrayRef<const char *> Argv);

/// Makes this process clangd or clang-tidy, whose commands our driver plans.
void becomeTool();

/// Runs clangd or clang-tidy if \p Argv names one that this program holds.
std::optional<int> runLinkedInTool(int Argc, const char **Argv);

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
