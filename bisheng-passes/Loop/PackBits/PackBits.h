//===- PackBits.h - Flags into the bits of a word ---------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_PACKBITS_PACKBITS_H
#define BISHENG_PASSES_LOOP_PACKBITS_PACKBITS_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

struct PackBitsPass : llvm::PassInfoMixin<PackBitsPass> {
  static llvm::StringRef name() { return "bisheng-pack-bits"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_PACKBITS_PACKBITS_H
