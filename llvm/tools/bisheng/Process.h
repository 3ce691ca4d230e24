//===- Process.h - Runs other programs ------------------------------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROCESS_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROCESS_H

#include "host/Host.h"
#include "llvm/tools/bisheng/Files.h"

namespace bisheng {

using host::Variables;

/// A program to run, with no input.
struct Process {
  std::vector<std::string> Words;
  Path Folder = ".";
  /// On top of our own environment.
  Variables Environment = {};

  /// Runs a command that the user wrote.
  static Process shell(const std::string &Command, const Path &Folder = ".",
                       const Variables &Environment = {});

  /// Replaces \p Log with all that it prints, and returns its exit status.
  llvm::Expected<int> status(const Path &Log) const;
  /// The same, but any status other than 0 is an error that shows the log's
  /// end.
  llvm::Error run(const Path &Log) const;
  /// The same, and returns how long it took.
  llvm::Expected<double> seconds(const Path &Log) const;
  /// The same, and returns the log.
  llvm::Expected<std::string> output(const Path &Log) const;
};

/// \p Text as one word of a shell command.
std::string shellWord(llvm::StringRef Text);

/// Says what is under way, and at its end how long it took. A terminal also
/// shows the time so far and the last line of \p Log.
llvm::Error withProgress(const std::string &Title, const Path &Log,
                         llvm::function_ref<llvm::Error()> Work);

} // namespace bisheng

#endif
