//===- BranchPredict.h - Guesses which way branches go ----------*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_BRANCHPREDICT_BRANCHPREDICT_H
#define BISHENG_PASSES_SCALAR_BRANCHPREDICT_BRANCHPREDICT_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

/// Gives a likelihood to each branch that has none.
struct PredictBranchesPass : llvm::PassInfoMixin<PredictBranchesPass> {
  static llvm::StringRef name() { return "bisheng-predict"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_BRANCHPREDICT_BRANCHPREDICT_H
