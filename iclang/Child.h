//===- Child.h - Runs work where a crash does no harm -----------*- C++ -*-===//

#ifndef BISHENG_ICLANG_CHILD_H
#define BISHENG_ICLANG_CHILD_H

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

/// Runs \p Work in a copy of this process, which dies with this one. It gets
/// \p Seconds of processor time, unless that is zero.
ChildResult runInChild(llvm::function_ref<std::string()> Work,
                       unsigned Seconds);

/// Ends the child at once with no reply, from any of its threads.
[[noreturn]] void leaveChild();

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_CHILD_H
