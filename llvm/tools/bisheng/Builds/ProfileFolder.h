//===- ProfileFolder.h - The folder that bisheng_use_profile() reads ------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_BUILDS_PROFILEFOLDER_H
#define BISHENG_LLVM_TOOLS_BISHENG_BUILDS_PROFILEFOLDER_H

#include "llvm/tools/bisheng/Files.h"

namespace bisheng {

constexpr const char *DefaultProfileFolder = "bisheng-profile";
constexpr const char *ProfileName = "default.profdata";

/// Merges every file in \p Raw into \p Profile, which is replaced in one step.
llvm::Error mergeProfiles(const Path &Home, const Path &Raw,
                          const Path &Profile, const Path &Log);

/// The files in \p Folder that are named like layouts, and are.
std::vector<Path> layoutsIn(const Path &Folder);

/// Gives \p To the profile and layouts of \p From, and no other layouts.
llvm::Error publishProfile(const Path &From, const Path &To);

} // namespace bisheng

#endif
