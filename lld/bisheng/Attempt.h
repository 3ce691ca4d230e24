//===- Attempt.h - A link whose outcome can be set aside --------*- C++ -*-===//

#ifndef BISHENG_LLD_ATTEMPT_H
#define BISHENG_LLD_ATTEMPT_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace bisheng {

struct Attempt {
  /// None if a signal ended it.
  std::optional<int> ExitCode;
  int Signal = 0;
  /// What it wrote to standard error.
  std::string Messages;

  bool succeeded() const { return ExitCode == 0; }

  /// Prints the messages, and ends this process as the attempt ended.
  [[noreturn]] void adopt() const;
};

/// Runs \p Link, which returns an exit code, in a copy of this process: lld may
/// end its process anywhere, and leaves LLVM's global state changed.
Attempt attempt(llvm::function_ref<int()> Link);

/// Prints \p E as the linker's error, and returns the exit code for it.
int failLink(llvm::Error E);

} // namespace bisheng

#endif // BISHENG_LLD_ATTEMPT_H
