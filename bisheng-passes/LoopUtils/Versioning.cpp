//===- Versioning.cpp - A version of a loop for known values --------------===//

#include "bisheng-passes/LoopUtils/Versioning.h"
#include "bisheng-passes/LoopUtils/Cloning.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace bisheng;

static constexpr size_t MostInLoop = 600;

/// The copy keeps a weight of 1 against this. By a profile it would be cold and
/// built for size, and other input may well need it.
static constexpr uint32_t WeightOfUsual = 7;

Loop *bisheng::loopToVersion(Loop *Inner, const Value &V) {
  Loop *Chosen = nullptr;
  for (Loop *L = Inner; L && L->isLoopInvariant(&V) && sizeOf(*L) <= MostInLoop;
       L = L->getParentLoop())
    Chosen = L;
  return Chosen;
}

bool bisheng::canVersion(const Loop &L) {
  return L.isLoopSimplifyForm() && canCopyBlocks(L);
}

void bisheng::versionForValues(Loop &L, const KnownValues &Usual) {
  BasicBlock *Guard = L.getLoopPreheader();
  BasicBlock *Entry = Guard->splitBasicBlock(Guard->getTerminator(), "usual");
  SmallVector<BasicBlock *> Blocks = {Entry};
  append_range(Blocks, L.blocks());
  ValueToValueMapTy Copies;
  BasicBlock *Other = cloneLoop(Blocks, Blocks.back(), Copies).front();

  IRBuilder<> B(Guard->getTerminator());
  SmallVector<Value *> Tests;
  for (auto [V, Number] : Usual) {
    Constant *Known = ConstantInt::get(V->getType(), Number);
    V->replaceUsesWithIf(Known, [&](Use &U) {
      return L.contains(cast<Instruction>(U.getUser()));
    });
    Tests.push_back(B.CreateICmpEQ(B.CreateFreeze(V), Known));
  }
  enterCopyUnless(B.CreateAnd(Tests), *Guard, *Other);
  Guard->getTerminator()->setMetadata(
      LLVMContext::MD_prof,
      MDBuilder(B.getContext()).createBranchWeights(WeightOfUsual, 1));
}
