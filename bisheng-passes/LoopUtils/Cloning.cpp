//===- Cloning.cpp - Control flow around copies of a loop -----------------===//

#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

BasicBlock *bisheng::addBlockAfter(VectorBuilder &B, const Twine &Name) {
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

void Junction::enter(VectorBuilder &B, ArrayRef<Value *> Given) const {
  receive(B.GetInsertBlock(), Given);
  B.CreateBr(Block);
}

void Junction::enterIf(VectorBuilder &B, Value *Test,
                       ArrayRef<Value *> Given) const {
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

SmallVector<BasicBlock *> bisheng::cloneLoop(ArrayRef<BasicBlock *> Blocks,
                                             BasicBlock *After,
                                             ValueToValueMapTy &Copies) {
  SmallVector<BasicBlock *> Copied;
  for (BasicBlock *BB : Blocks) {
    BasicBlock *Copy = CloneBasicBlock(BB, Copies, ".copy", BB->getParent());
    Copy->moveAfter(Copied.empty() ? After : Copied.back());
    Copies[BB] = Copied.emplace_back(Copy);
  }
  remapInstructionsInBlocks(Copied, Copies);
  // A scope declared in the loop says nothing about another copy's accesses.
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Copied, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Copied, After->getContext(), "copy");

  for (auto [BB, Copy] : zip(Blocks, Copied))
    for (BasicBlock *Exit : successors(BB))
      if (!is_contained(Blocks, Exit))
        for (PHINode &Phi : Exit->phis()) {
          Value *Given = Phi.getIncomingValueForBlock(BB),
                *Own = Copies.lookup(Given);
          Phi.addIncoming(Own ? Own : Given, Copy);
        }
  return Copied;
}

void bisheng::keepSecretsBranchless(LoopContext &Cx,
                                    ValueToValueMapTy &Copies) {
  for (BasicBlock *BB : Cx.Blocks)
    for (Instruction &I : *BB)
      if (choosesByTest(I) &&
          !Cx.Public.contains(isa<SelectInst>(I) ? I.getOperand(0) : &I))
        keepBranchless(*cast<Instruction>(Copies[&I]));
}

bool bisheng::canCopyBlocks(const Loop &L) {
  auto IsBound = [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return I.getType()->isTokenTy() || isa<CallBrInst, AllocaInst>(I) ||
           (Call &&
            (Call->isConvergent() || Call->hasFnAttr(Attribute::ReturnsTwice) ||
             Call->isInlineAsm()));
  };
  return L.isSafeToClone() && none_of(L.blocks(), [&](const BasicBlock *BB) {
           return BB->hasAddressTaken() || any_of(*BB, IsBound);
         });
}

void bisheng::enterCopyUnless(Value *Test, BasicBlock &Before,
                              BasicBlock &Copy) {
  BISHENG_ASSERT(Before.getSingleSuccessor(),
                 "a loop is versioned at its preheader");
  ReplaceInstWithInst(
      Before.getTerminator(),
      BranchInst::Create(Before.getSingleSuccessor(), &Copy, Test));
}

namespace {

struct LoopCopy {
  BasicBlock *Header;
  BasicBlock *Latch;
};

} // namespace

/// Ends the block that \p B is in with a copy of the loop that starts with
/// \p Phis and shares the loop's exits.
static LoopCopy copyLoop(LoopContext &Cx, VectorBuilder &B,
                         ArrayRef<Value *> Phis) {
  BasicBlock *Entry = B.GetInsertBlock();
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks = cloneLoop(Cx.Blocks, Entry, Copies);
  keepSecretsBranchless(Cx, Copies);
  LoopCopy Copy = {Blocks.front(),
                   cast<BasicBlock>(Copies[Cx.L.getLoopLatch()])};
  for (auto [Phi, Start] : zip(Copy.Header->phis(), Phis)) {
    unsigned FromOutside = Phi.getIncomingBlock(0) == Copy.Latch;
    Phi.setIncomingBlock(FromOutside, Entry);
    Phi.setIncomingValue(FromOutside, Start);
  }
  B.CreateBr(Copy.Header);
  return Copy;
}

void bisheng::emitCompactCopy(LoopContext &Cx, VectorBuilder &B,
                              ArrayRef<Value *> Phis) {
  markAsFinished(*copyLoop(Cx, B, Phis).Latch->getTerminator(), Cx.L);
}

BasicBlock *bisheng::copyForLLVM(LoopContext &Cx) {
  VectorBuilder B(Cx.L.getLoopPreheader()->getTerminator());
  BasicBlock *Preheader = addBlockAfter(B, "plain");
  B.SetInsertPoint(Preheader);
  SmallVector<std::pair<Loop *, MDNode *>> Hints;
  for (Loop *L : Cx.L.getLoopsInPreorder()) {
    Hints.emplace_back(L, L->getLoopID());
    addStringMetadataToLoop(L, RewrittenTag, 1);
  }
  copyLoop(Cx, B, firstValuesOf(Cx.L));
  for (auto [L, Before] : Hints)
    L->setLoopID(Before);
  return Preheader;
}

SmallVector<Value *> bisheng::emitBoundedCopy(LoopContext &Cx, VectorBuilder &B,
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
