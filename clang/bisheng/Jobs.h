//===- Jobs.h - Our edits to the jobs that the driver plans -----*- C++ -*-===//

#ifndef BISHENG_CLANG_JOBS_H
#define BISHENG_CLANG_JOBS_H

#include "llvm/bisheng/Options.h"

namespace clang::driver {
class Command;
class Compilation;
} // namespace clang::driver

namespace bisheng {

/// Whether \p Job runs clang -cc1.
bool isCompile(const clang::driver::Command &Job);

/// Applies our defaults to the jobs of \p C, and passes \p Ours on to them.
/// Editing the jobs, not the command line, leaves upstream's diagnostics about
/// unused and overridden options as they are.
void editJobs(clang::driver::Compilation &C, const Options &Ours);

} // namespace bisheng

#endif // BISHENG_CLANG_JOBS_H
