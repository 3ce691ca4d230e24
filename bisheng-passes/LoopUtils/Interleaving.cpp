//===- Interleaving.cpp - Keeps LLVM to one vector at a time --------------===//

#include "bisheng-passes/LoopUtils/Interleaving.h"

#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

PreservedAnalyses
bisheng::withoutInterleaving(ArrayRef<Loop *> Loops,
                             function_ref<PreservedAnalyses()> Vectorize) {
  SmallVector<std::tuple<WeakVH, MDNode *, MDNode *>> Hinted;
  for (Loop *L : Loops)
    if (BasicBlock *Latch = L->getLoopLatch()) {
      MDNode *Before = L->getLoopID();
      addStringMetadataToLoop(L, "llvm.loop.interleave.count", 1);
      Hinted.emplace_back(Latch->getTerminator(), Before, L->getLoopID());
    }
  PreservedAnalyses Preserved = Vectorize();
  // On a loop that stays scalar, the hint would pass for the user's pragma.
  for (auto &[Handle, Before, Ours] : Hinted)
    if (auto *Latch =
            cast_if_present<Instruction>(static_cast<Value *>(Handle));
        Latch && Latch->getMetadata(LLVMContext::MD_loop) == Ours)
      Latch->setMetadata(LLVMContext::MD_loop, Before);
  return Preserved;
}
