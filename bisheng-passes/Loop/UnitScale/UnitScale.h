//===- UnitScale.h - A version of a scaler for scale one --------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_UNITSCALE_UNITSCALE_H
#define BISHENG_PASSES_LOOP_UNITSCALE_UNITSCALE_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct UnitScalePass : llvm::PassInfoMixin<UnitScalePass> {
  static llvm::StringRef name() { return "bisheng-unit-scale"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_UNITSCALE_UNITSCALE_H
