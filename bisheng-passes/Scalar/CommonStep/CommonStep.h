//===- CommonStep.h - Guess a scanner's next step ---------------*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_COMMONSTEP_COMMONSTEP_H
#define BISHENG_PASSES_SCALAR_COMMONSTEP_COMMONSTEP_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct CommonStepPass : llvm::PassInfoMixin<CommonStepPass> {
  static llvm::StringRef name() { return "bisheng-common-step"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_COMMONSTEP_COMMONSTEP_H
