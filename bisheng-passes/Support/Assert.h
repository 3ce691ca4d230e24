//===- Assert.h - Checks of our own invariants ------------------*- C++ -*-===//
//
// assert() is off, as NDEBUG has to match upstream's libraries. A crash is
// better than wrong code, so these stay on unless CMake is told otherwise.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SUPPORT_ASSERT_H
#define BISHENG_PASSES_SUPPORT_ASSERT_H

#include "llvm/Support/ErrorHandling.h"

#ifndef BISHENG_ASSERTIONS
#define BISHENG_ASSERTIONS 1
#endif

#define BISHENG_ASSERT(Condition, Message)                                     \
  (!BISHENG_ASSERTIONS || LLVM_LIKELY(Condition)                               \
       ? void()                                                                \
       : llvm::reportFatalInternalError("invariant broken in " __FILE_NAME__   \
                                        ": " Message))

#endif // BISHENG_PASSES_SUPPORT_ASSERT_H
