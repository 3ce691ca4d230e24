//===- Refusal.h - A named reason to leave code alone -----------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_REFUSAL_H
#define BISHENG_PASSES_SUPPORT_REFUSAL_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace bisheng {

enum class Reason {
#define BISHENG_REFUSAL(Id, Message) Id,
#include "bisheng-passes/Support/Refusals.def"
};

llvm::StringRef nameOf(Reason Why);
llvm::StringRef messageOf(Reason Why);

/// The error by which a legality or cost check declines.
llvm::Error refuse(Reason Why);

/// Consumes an error made by refuse().
Reason reasonOf(llvm::Error Refusal);

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_REFUSAL_H
