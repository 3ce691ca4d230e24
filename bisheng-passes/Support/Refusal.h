//===- Refusal.h - A named reason to leave code alone -----------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_REFUSAL_H
#define BISHENG_PASSES_SUPPORT_REFUSAL_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Instruction;
class Loop;
class OptimizationRemarkEmitter;
} // namespace llvm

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

/// Consumes an error made by refuse(), and says "<Outcome>: <its message>" in a
/// remark of \p Pass about \p Place.
void remarkRefusal(llvm::OptimizationRemarkEmitter &Remarks, const char *Pass,
                   const llvm::Instruction &Place, llvm::StringRef Outcome,
                   llvm::Error Refusal);
void remarkRefusal(llvm::OptimizationRemarkEmitter &Remarks, const char *Pass,
                   const llvm::Loop &Place, llvm::StringRef Outcome,
                   llvm::Error Refusal);

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_REFUSAL_H
