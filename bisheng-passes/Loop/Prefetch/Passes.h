//===- Passes.h - Prefetching of data and of code ---------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_PREFETCH_PASSES_H
#define BISHENG_PASSES_LOOP_PREFETCH_PASSES_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct DataPrefetchPass : llvm::PassInfoMixin<DataPrefetchPass> {
  static llvm::StringRef name() { return "bisheng-prefetch"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

struct CodePrefetchPass : llvm::PassInfoMixin<CodePrefetchPass> {
  static llvm::StringRef name() { return "bisheng-code-prefetch"; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &MAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_PREFETCH_PASSES_H
