//===- Environment.h - Environment variables of Clang's ---------*- C++ -*-===//

#ifndef BISHENG_CLANG_ENVIRONMENT_H
#define BISHENG_CLANG_ENVIRONMENT_H

#include "clang/bisheng/CommandLine.h"
#include "llvm/ADT/StringSet.h"

namespace clang::driver {
class Driver;
} // namespace clang::driver

namespace bisheng {

/// Applies CCC_OVERRIDE_OPTIONS, and for clang-cl, CL and _CL_. New arguments
/// live in \p Strings.
void editFromEnvironment(CommandLine &Line, bool IsCL,
                         llvm::StringSet<> &Strings);

/// Applies BISHENG_FLAGS_FIRST and BISHENG_FLAGS_LAST.
llvm::Error addFlagsFromEnvironment(CommandLine &Line,
                                    llvm::BumpPtrAllocator &Strings);

/// Turns on the logs that the CC_PRINT_* and CC_LOG_* variables ask for.
/// Returns false after reporting a bad value.
bool enableLogsFromEnvironment(clang::driver::Driver &D);

} // namespace bisheng

#endif // BISHENG_CLANG_ENVIRONMENT_H
