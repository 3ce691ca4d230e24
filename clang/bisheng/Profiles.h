//===- Profiles.h - Profiles and layouts on a command line ------*- C++ -*-===//

#ifndef BISHENG_CLANG_PROFILES_H
#define BISHENG_CLANG_PROFILES_H

#include "clang/bisheng/CommandLine.h"
#include "llvm/ADT/StringSet.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace bisheng {

/// CMake runs the driver in folders of its own. Where a relative profile or
/// layout is not there, looks for it where the user would have meant.
void findProfilesUnderCMake(CommandLine &Line, llvm::StringSet<> &Strings);

/// Fails if the profile to use has not been merged.
llvm::Error checkProfileIsMerged(const llvm::opt::ArgList &Args);

/// Applies -fprofile-root and -fprofile-probes, and leaves it to the link to
/// speak of a profile that does not fit. Call it once pipelineSettings() are
/// set.
void prepareForProfile(clang::CompilerInstance &Compiler, const Options &Ours);

} // namespace bisheng

#endif // BISHENG_CLANG_PROFILES_H
