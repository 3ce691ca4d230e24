//===- AppLibrary.h - The compiler's part in -fapp-library ------*- C++ -*-===//

#ifndef BISHENG_CLANG_APPLIBRARY_H
#define BISHENG_CLANG_APPLIBRARY_H

#include "clang/bisheng/CommandLine.h"

namespace clang {
class CompilerInvocation;
namespace driver {
class Command;
class Compilation;
} // namespace driver
} // namespace clang

namespace bisheng::app {

/// The options of upstream's driver that -fapp-library on \p Line stands for.
CommandLine impliedOptions(const CommandLine &Line);

/// Adds to \p JobArgs what depends on the target and its API level.
void editJob(clang::driver::Compilation &C, const clang::driver::Command &Job,
             bool IsOurLinker, llvm::opt::ArgStringList &JobArgs);

/// Has the compile of \p Line record what the source marks as exported.
void prepareCompile(clang::CompilerInvocation &Invocation,
                    const CommandLine &Line, const Options &Ours);

} // namespace bisheng::app

#endif // BISHENG_CLANG_APPLIBRARY_H
