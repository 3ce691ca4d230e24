//===- LoopCopies.cpp - Control flow around copies of a loop --------------===//

#include "bisheng-passes/Loops/LoopCopies.h"
#include "bisheng-passes/Loops/Selects.h"

#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

BasicBlock *bisheng::addBlockAfter(Builder &B, const Twine &Name) {
  BasicBlock *Current = B.GetInsertBlock();
  return BasicBlock::Create(B.getContext(), Name, Current->getParent(),
                            Current->getNextNode());
}

Junction::Junction(BasicBlock *Block, ArrayRef<Value *> Like) : Block(Block) {
  for (Value *V : Like)
    Values.push_back(PHINode::Create(V->getType(), 2, "", Block));
}

void Junction::receive(BasicBlock *From, ArrayRef<Value *> Given) const {
  for (auto [Phi, V] : zip_equal(Values, Given))
    cast<PHINode>(Phi)->addIncoming(V, From);
}

void Junction::enter(Builder &B, ArrayRef<Value *> Given) const {
  receive(B.GetInsertBlock(), Given);
  B.CreateBr(Block);
}

void Junction::enterIf(Builder &B, Value *Test, ArrayRef<Value *> Given) const {
  receive(B.GetInsertBlock(), Given);
  BasicBlock *Otherwise = addBlockAfter(B, "segment");
  B.CreateCondBr(Test, Block, Otherwise);
  B.SetInsertPoint(Otherwise);
}

SmallVector<Value *> bisheng::firstValuesOf(const Loop &L) {
  SmallVector<Value *> Values;
  for (PHINode &Phi : L.getHeader()->phis())
    Values.push_back(Phi.getIncomingValueForBlock(L.getLoopPreheader()));
  return Values;
}

void bisheng::reenterFrom(Loop &L, BasicBlock &Preheader, BasicBlock *Entry,
                          const Junction &Resumed) {
  markAsTransformed(*Preheader.getParent());
  Preheader.getTerminator()->setSuccessor(0, Entry);
  BranchInst::Create(L.getHeader(), Resumed.block())
      ->setDebugLoc(L.getStartLoc());
  for (auto [Phi, First] : zip(L.getHeader()->phis(), Resumed.values())) {
    int Edge = Phi.getBasicBlockIndex(&Preheader);
    Phi.setIncomingBlock(Edge, Resumed.block());
    Phi.setIncomingValue(Edge, First);
  }
}

void bisheng::markAsFinished(Instruction &Latch, const Loop &Source) {
  LLVMContext &Context = Latch.getContext();
  auto Flag = [&](StringRef Name) {
    return MDNode::get(Context, MDString::get(Context, Name));
  };
  MDNode *Vectorized =
      MDNode::get(Context, {MDString::get(Context, VectorizedTag),
                            ConstantAsMetadata::get(ConstantInt::get(
                                Type::getInt32Ty(Context), 1))});
  Latch.setMetadata(LLVMContext::MD_loop,
                    makePostTransformationMetadata(
                        Context, Source.getLoopID(),
                        {"llvm.loop.unroll.", "llvm.loop.parallel_accesses"},
                        {Vectorized, Flag("llvm.loop.unroll.disable")}));
}

void bisheng::inheritLoopHints(Instruction &Latch, const Loop &Source) {
  Latch.setMetadata(
      LLVMContext::MD_loop,
      makePostTransformationMetadata(
          Latch.getContext(), Source.getLoopID(),
          {"llvm.loop.parallel_accesses", "llvm.loop.estimated_trip_count"},
          {}));
}

namespace {

struct LoopCopy {
  BasicBlock *Header;
  BasicBlock *Latch;
};

} // namespace

/// Ends the block that \p B is in with a copy of the loop that starts with
/// \p Phis and shares the loop's exits.
static LoopCopy copyLoop(LoopContext &Cx, Builder &B, ArrayRef<Value *> Phis) {
  BasicBlock *Entry = B.GetInsertBlock();
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *BB : Cx.Blocks) {
    BasicBlock *Copy = CloneBasicBlock(BB, Copies, ".copy", &Cx.F);
    Copy->moveAfter(Blocks.empty() ? Entry : Blocks.back());
    Copies[BB] = Blocks.emplace_back(Copy);
  }
  remapInstructionsInBlocks(Blocks, Copies);
  for (BasicBlock *BB : Cx.Blocks)
    for (Instruction &I : *BB)
      if (choosesByTest(I) &&
          !Cx.Public.contains(isa<SelectInst>(I) ? I.getOperand(0) : &I))
        keepBranchless(*cast<Instruction>(Copies[&I]));
  // A scope declared in the loop says nothing about another copy's accesses.
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Blocks, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Blocks, B.getContext(), "copy");
  auto CopyOf = [&](Value *V) -> Value * {
    Value *Copy = Copies.lookup(V);
    return Copy ? Copy : V;
  };

  for (auto [BB, Copy] : zip(Cx.Blocks, Blocks))
    for (BasicBlock *Exit : successors(BB))
      if (!Cx.L.contains(Exit))
        for (PHINode &Phi : Exit->phis())
          Phi.addIncoming(CopyOf(Phi.getIncomingValueForBlock(BB)), Copy);

  LoopCopy Copy = {Blocks.front(),
                   cast<BasicBlock>(CopyOf(Cx.L.getLoopLatch()))};
  for (auto [Phi, Start] : zip(Copy.Header->phis(), Phis)) {
    unsigned FromOutside = Phi.getIncomingBlock(0) == Copy.Latch;
    Phi.setIncomingBlock(FromOutside, Entry);
    Phi.setIncomingValue(FromOutside, Start);
  }
  B.CreateBr(Copy.Header);
  return Copy;
}

void bisheng::emitCompactCopy(LoopContext &Cx, Builder &B,
                              ArrayRef<Value *> Phis) {
  markAsFinished(*copyLoop(Cx, B, Phis).Latch->getTerminator(), Cx.L);
}

void bisheng::emitCopyForLLVM(LoopContext &Cx, Builder &B,
                              ArrayRef<Value *> Phis) {
  SmallVector<std::pair<Loop *, MDNode *>> Hints;
  for (Loop *L : Cx.L.getLoopsInPreorder()) {
    Hints.emplace_back(L, L->getLoopID());
    addStringMetadataToLoop(L, RewrittenTag, 1);
  }
  copyLoop(Cx, B, Phis);
  for (auto [L, Before] : Hints)
    L->setLoopID(Before);
}

SmallVector<Value *> bisheng::emitBoundedCopy(LoopContext &Cx, Builder &B,
                                              ArrayRef<Value *> Phis,
                                              Value *Iterations,
                                              bool LatchStays) {
  BasicBlock *Entry = B.GetInsertBlock();
  BasicBlock *After = addBlockAfter(B, "steps.done");
  BasicBlock *Count = addBlockAfter(B, "steps.count");
  auto [Header, Latch] = copyLoop(Cx, B, Phis);
  SmallVector<Value *> Next;
  for (PHINode &Phi : Header->phis())
    Next.push_back(Phi.getIncomingValueForBlock(Latch));
  Header->replacePhiUsesWith(Latch, Count);

  Instruction *LatchTest = Latch->getTerminator();
  LatchTest->setMetadata(LLVMContext::MD_loop, nullptr);
  LatchTest->replaceSuccessorWith(Header, LatchStays ? After : Count);
  // The counter takes the place of the latch's test, which is made once.
  BasicBlock *Counted = After;
  if (LatchStays) {
    Counted = Latch->splitBasicBlock(LatchTest, "steps.last");
    Latch->getTerminator()->setSuccessor(0, Count);
  }

  PHINode *Left =
      PHINode::Create(Iterations->getType(), 2, "", Header->begin());
  B.SetInsertPoint(Count);
  Value *Fewer = B.CreateSub(Left, ConstantInt::get(Left->getType(), 1));
  Left->addIncoming(Iterations, Entry);
  Left->addIncoming(Fewer, Count);
  markAsFinished(*B.CreateCondBr(B.CreateIsNull(Fewer), Counted, Header), Cx.L);
  B.SetInsertPoint(After);
  return Next;
}
