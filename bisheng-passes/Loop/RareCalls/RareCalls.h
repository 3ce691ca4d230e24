//===- RareCalls.h - A loop for the iterations without a call ---*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_RARECALLS_RARECALLS_H
#define BISHENG_PASSES_LOOP_RARECALLS_RARECALLS_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct RareCallsPass : llvm::PassInfoMixin<RareCallsPass> {
  static llvm::StringRef name() { return "bisheng-rare-calls"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_RARECALLS_RARECALLS_H
