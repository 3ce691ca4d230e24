//===- PointerChecks.h - Keeps tests for pointer overflow -------*- C++ -*-===//
//
//   if (p + n < p) return BAD_LENGTH;      // n is unsigned
//
// Since Clang 20 the addition is `getelementptr inbounds nuw`, and nuw folds
// the test away. Without nuw it becomes a test of n's sign, as it did before.
// -fwrapv-pointer would drop inbounds too, which the vectorizer needs.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_POINTERCHECKS_H
#define BISHENG_LLVM_POINTERCHECKS_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

/// Has to see the front end's IR before any other pass.
struct KeepPointerChecksPass : llvm::PassInfoMixin<KeepPointerChecksPass> {
  static llvm::StringRef name() { return "bisheng-keep-pointer-checks"; }
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &);
};

} // namespace bisheng

#endif // BISHENG_LLVM_POINTERCHECKS_H
