//===- Branchless.h - Removes unpredictable branches ------------*- C++ -*-===//

#ifndef BISHENG_PASSES_BRANCHES_BRANCHLESS_H
#define BISHENG_PASSES_BRANCHES_BRANCHLESS_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct BranchlessPass : llvm::PassInfoMixin<BranchlessPass> {
  static llvm::StringRef name() { return "bisheng-branchless"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_BRANCHES_BRANCHLESS_H
