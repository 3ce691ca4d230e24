//===- NestPass.h - Optimize nests of loops ---------------------*- C++ -*-===//
//
// Runs before the vectorizers, which then take the innermost loops of both the
// new code and the old. docs/nests.md describes what it does.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_NESTPASS_H
#define BISHENG_PASSES_LOOP_NEST_NESTPASS_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct NestPass : llvm::PassInfoMixin<NestPass> {
  static llvm::StringRef name() { return "bisheng-nests"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_NEST_NESTPASS_H
