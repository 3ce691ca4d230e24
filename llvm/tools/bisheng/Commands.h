//===- Commands.h - The subcommands of bisheng ----------------------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_COMMANDS_H
#define BISHENG_LLVM_TOOLS_BISHENG_COMMANDS_H

#include "llvm/tools/bisheng/Files.h"

namespace bisheng {

/// In each, Home is the package, build tree or SDK folder that we run from.
llvm::Error installIntoSdk(const Path &Home, const Path &SdkFolder,
                           bool ReplaceLlvm);
llvm::Error restoreSdk(const Path &SdkFolder);
llvm::Error runDoctor(const Path &Home, const Path &SdkFolder);
llvm::Error printEnvironment(const Path &Home, const Path &SdkFolder,
                             llvm::StringRef BuildSystem, llvm::StringRef Arch);
llvm::Error signFiles(llvm::ArrayRef<llvm::StringRef> Files);
llvm::Error runPropeller(llvm::ArrayRef<llvm::StringRef> Args);
llvm::Error runOptimize(const Path &Home, llvm::ArrayRef<llvm::StringRef> Args);
llvm::Error startProfile(llvm::ArrayRef<llvm::StringRef> Args);
llvm::Error stopProfile(const Path &Home, llvm::ArrayRef<llvm::StringRef> Args);
llvm::Error runBisect(const Path &Home, llvm::ArrayRef<llvm::StringRef> Args);

} // namespace bisheng

#endif
