//===- IfConvert.h - Removes unpredictable branches -------------*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_IFCONVERT_IFCONVERT_H
#define BISHENG_PASSES_SCALAR_IFCONVERT_IFCONVERT_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct IfConvertPass : llvm::PassInfoMixin<IfConvertPass> {
  static llvm::StringRef name() { return "bisheng-branchless"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_IFCONVERT_IFCONVERT_H
