//===- Leaves.h - Moves code that spills out of a recursion -----*- C++ -*-===//
//
// A tiled or vectorized nest can spill a kilobyte of registers. In the frame of
// a function that recurses, those bytes would be there at every level, so the
// nest gets a function of its own.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOPUTILS_LEAVES_H
#define BISHENG_PASSES_LOOPUTILS_LEAVES_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

namespace bisheng {

/// Whether \p I means the same in a function that calls nothing with effects.
bool fitsInLeaf(const llvm::Instruction &I);

/// Asks for the call-free code that \p B's place dominates to be outlined.
void beginLeaf(llvm::IRBuilderBase &B);

/// Does so, once nothing is left to gain from that code's surroundings.
struct OutlineLeavesPass : llvm::PassInfoMixin<OutlineLeavesPass> {
  static llvm::StringRef name() { return "bisheng-outline-leaves"; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_LEAVES_H
