//===- CallGraph.h - What a function calls ----------------------*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_CALLGRAPH_H
#define BISHENG_PASSES_ANALYSIS_CALLGRAPH_H

#include "bisheng-passes/Support/Switches.h"

#include "llvm/IR/PassManager.h"

namespace bisheng {

/// The function that \p I calls, if it is a call to one that has a body here.
llvm::Function *definedCallee(const llvm::Instruction &I);

/// Whether \p I will be a call in the machine code.
bool isRealCall(const llvm::Instruction &I);

/// False only if no chain of calls can lead from \p F to itself.
bool mayRecurse(const llvm::Function &F);

/// Refuses to let \p Pass put the code of \p Callee in place of \p Call, if the
/// attributes of either forbid it.
llvm::Error checkInlinable(llvm::CallBase &Call, llvm::Function &Callee,
                           Transformation Pass,
                           llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_CALLGRAPH_H
