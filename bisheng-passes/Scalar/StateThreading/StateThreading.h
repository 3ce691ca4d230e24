//===- StateThreading.h - From each state straight to the next --*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_STATETHREADING_STATETHREADING_H
#define BISHENG_PASSES_SCALAR_STATETHREADING_STATETHREADING_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct StateThreadingPass : llvm::PassInfoMixin<StateThreadingPass> {
  static llvm::StringRef name() { return "bisheng-state-threading"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_STATETHREADING_STATETHREADING_H
