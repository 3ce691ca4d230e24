//===- Child.h - Runs work where a crash does no harm -----------*- C++ -*-===//
//
// The child is a copy of this process. Where the host cannot make one, it is
// the same -cc1 command run again, which finds its request in a file.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_CHILD_H
#define BISHENG_ICLANG_CHILD_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <optional>
#include <string>

namespace bisheng::iclang {

struct ChildResult {
  /// What the work returned, if it finished.
  std::optional<std::string> Reply;
  /// How it ended, if it was at fault. Being killed is no fault.
  std::string Crash;
  bool RanOutOfTime = false;
};

/// Whether children are copies. ICLANG_NO_FORK lets tests on any host say no.
bool forksChildren();

/// Runs \p Work in a copy of this process, which dies with this one. It gets
/// \p Seconds of processor time, unless that is zero.
ChildResult runInChild(llvm::function_ref<std::string()> Work,
                       unsigned Seconds);

/// Runs \p Program with the words of \p Line after its first. It is stopped
/// after \p Seconds, unless that is zero.
ChildResult runAgain(llvm::StringRef Program, llvm::ArrayRef<const char *> Line,
                     llvm::StringRef Message, unsigned Seconds);

/// In a process that runAgain() started, replies with what \p Work makes of the
/// request, and exits. Does nothing in any other.
void serveParent(llvm::function_ref<std::string(llvm::StringRef Message)> Work);

/// Ends the child at once with no reply, from any of its threads.
[[noreturn]] void leaveChild();

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_CHILD_H
