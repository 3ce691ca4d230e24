//===- Hooks.h - What our patches to LLVM call ------------------*- C++ -*-===//
//
// This includes no header of ours, lest their changes recompile upstream's
// files.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_HOOKS_H
#define BISHENG_LLVM_HOOKS_H

#include "llvm/Support/Error.h"

namespace llvm {
class AsmPrinter;
class Function;
class Module;
class PassBuilder;
class SwitchInst;
} // namespace llvm

namespace bisheng {

/// Adds our passes to the pipelines that \p PB goes on to build.
void extendPipelines(llvm::PassBuilder &PB);

/// Keeps a loop's switches with it when \p Callee is inlined into \p Caller.
void inheritSwitches(llvm::Function &Caller, const llvm::Function &Callee);

/// Called before a full LTO link, or ThinLTO's importing, joins two modules.
llvm::Error prepareToJoin(llvm::Module &Into, llvm::Module &From,
                          bool IsImport);

/// Whether to make no jump table of \p Switch, which has that many \p Ranges.
bool refusesJumpTable(const llvm::SwitchInst &Switch, size_t Ranges);

/// Called before \p Printer starts on a module, and on each function.
void startModule(llvm::AsmPrinter &Printer);
void startFunction(llvm::AsmPrinter &Printer);

} // namespace bisheng

#endif // BISHENG_LLVM_HOOKS_H
