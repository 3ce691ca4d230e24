//===- LoopCopies.cpp - Control flow around copies of a loop --------------===//

#include "bisheng-passes/Loops/LoopCopies.h"

#include "llvm/Transforms/Utils/Cloning.h"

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

void bisheng::markAsFinished(Instruction &Latch, const Loop &Source) {
  LLVMContext &Context = Latch.getContext();
  auto Flag = [&](StringRef Name) {
    return MDNode::get(Context, MDString::get(Context, Name));
  };
  MDNode *Vectorized =
      MDNode::get(Context, {MDString::get(Context, "llvm.loop.isvectorized"),
                            ConstantAsMetadata::get(ConstantInt::get(
                                Type::getInt32Ty(Context), 1))});
  Latch.setMetadata(LLVMContext::MD_loop,
                    makePostTransformationMetadata(
                        Context, Source.getLoopID(),
                        {"llvm.loop.unroll.", "llvm.loop.parallel_accesses"},
                        {Vectorized, Flag("llvm.loop.unroll.disable")}));
}

SmallVector<Value *> bisheng::emitBoundedCopy(LoopContext &Cx, Builder &B,
                                              ArrayRef<Value *> Phis,
                                              Value *Iterations) {
  BasicBlock *Entry = B.GetInsertBlock();
  BasicBlock *After = addBlockAfter(B, "steps.done");
  BasicBlock *Count = addBlockAfter(B, "steps.count");
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *BB : Cx.Blocks) {
    BasicBlock *Copy = CloneBasicBlock(BB, Copies, ".step", &Cx.F);
    Copy->moveBefore(Count);
    Copies[BB] = Blocks.emplace_back(Copy);
  }
  remapInstructionsInBlocks(Blocks, Copies);
  auto CopyOf = [&](Value *V) -> Value * {
    Value *Copy = Copies.lookup(V);
    return Copy ? Copy : V;
  };

  for (auto [BB, Copy] : zip(Cx.Blocks, Blocks))
    for (BasicBlock *Exit : successors(BB))
      if (!Cx.L.contains(Exit))
        for (PHINode &Phi : Exit->phis())
          Phi.addIncoming(CopyOf(Phi.getIncomingValueForBlock(BB)), Copy);

  BasicBlock *Header = Blocks.front();
  auto *Latch = cast<BasicBlock>(CopyOf(Cx.L.getLoopLatch()));
  Latch->getTerminator()->replaceSuccessorWith(Header, Count);
  Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  SmallVector<Value *> Next;
  for (auto [Phi, Start] : zip(Header->phis(), Phis)) {
    Next.push_back(Phi.getIncomingValueForBlock(Latch));
    while (Phi.getNumIncomingValues())
      Phi.removeIncomingValue(0U, /*DeletePHIIfEmpty=*/false);
    Phi.addIncoming(Start, Entry);
    Phi.addIncoming(Next.back(), Count);
  }
  B.CreateBr(Header);

  PHINode *Left =
      PHINode::Create(Iterations->getType(), 2, "", Header->begin());
  B.SetInsertPoint(Count);
  Value *Fewer = B.CreateSub(Left, ConstantInt::get(Left->getType(), 1));
  Left->addIncoming(Iterations, Entry);
  Left->addIncoming(Fewer, Count);
  markAsFinished(*B.CreateCondBr(B.CreateIsNull(Fewer), After, Header), Cx.L);
  B.SetInsertPoint(After);
  return Next;
}
