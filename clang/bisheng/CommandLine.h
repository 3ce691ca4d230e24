//===- CommandLine.h - Our options on Clang's command lines -----*- C++ -*-===//

#ifndef BISHENG_CLANG_COMMANDLINE_H
#define BISHENG_CLANG_COMMANDLINE_H

#include "llvm/Option/ArgList.h"
#include "llvm/bisheng/Options.h"

namespace clang::driver {
class Driver;
} // namespace clang::driver

namespace bisheng {

/// A program's name and arguments. In clang-cl's mode a null marks the end of a
/// line of a response file.
using CommandLine = llvm::SmallVector<const char *, 0>;

/// Parses \p Line as upstream's \p Reader would, but without diagnostics. An
/// argument's index counts from Line[1].
llvm::opt::InputArgList parseQuietly(const CommandLine &Line, Program Reader);

/// Removes our options from \p Line. The values of upstream's options, as in
/// "-Xlinker -fno-bisheng", stay.
Options takeOurOptions(CommandLine &Line, Program Reader);

/// Puts the options of upstream's that ours stand for first in \p Line, so
/// that the user's own win.
void addImpliedOptions(CommandLine &Line, const Options &Ours);

/// Our options from the configuration files that upstream's driver has read.
Options &configuredOptions();

void reportError(const clang::driver::Driver &D, const llvm::Twine &Message);

/// The path of this program, with links resolved.
std::string ownExecutable();

/// The name in \p Path, without its folder and Windows's ".exe".
llvm::StringRef programName(llvm::StringRef Path);

} // namespace bisheng

#endif // BISHENG_CLANG_COMMANDLINE_H
