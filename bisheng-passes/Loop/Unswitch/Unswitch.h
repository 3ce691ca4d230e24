//===- Unswitch.h - A loop for each case of a switch ------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_UNSWITCH_UNSWITCH_H
#define BISHENG_PASSES_LOOP_UNSWITCH_UNSWITCH_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct UnswitchPass : llvm::PassInfoMixin<UnswitchPass> {
  static llvm::StringRef name() { return "bisheng-unswitch"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_UNSWITCH_UNSWITCH_H
