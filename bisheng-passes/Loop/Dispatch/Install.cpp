//===- Install.cpp - Chooses a version at run time ------------------------===//

#include "bisheng-passes/Loop/Dispatch/Install.h"
#include "bisheng-passes/Loop/Dispatch/Detector.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace bisheng;

Value *bisheng::emitGuard(const Scope &S, FunctionAnalysisManager &FAM) {
  if (!S.LeastBackedges)
    return nullptr;
  IRBuilder<> B(S.Nest->getLoopPreheader()->getTerminator());
  auto &SE =
      FAM.getResult<ScalarEvolutionAnalysis>(*B.GetInsertBlock()->getParent());
  const SCEV *Count = SE.getBackedgeTakenCount(S.Nest);
  Value *Backedges =
      SCEVExpander(SE, "count")
          .expandCodeFor(Count, Count->getType(), B.GetInsertPoint());
  return B.CreateFreeze(B.CreateICmpUGE(
      Backedges, ConstantInt::get(Count->getType(), S.LeastBackedges)));
}

static void jumpTo(Function &Code, IRBuilderBase &B) {
  Function &F = *B.GetInsertBlock()->getParent();
  SmallVector<Value *> Arguments(make_pointer_range(F.args()));
  CallInst *Call = B.CreateCall(&Code, Arguments);
  Call->setCallingConv(Code.getCallingConv());
  Call->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
  Call->setTailCallKind(CallInst::TCK_MustTail);
  if (Call->getType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Call);
}

static void callNest(Function &Code, const Scope &S, IRBuilderBase &B) {
  CallInst *Call = B.CreateCall(&Code, S.Arguments.getArrayRef());
  Call->setCallingConv(Code.getCallingConv());
  for (auto [Field, Phi] : enumerate(S.Results))
    Phi->addIncoming(B.CreateExtractValue(Call, Field), B.GetInsertBlock());
  if (S.Exits.size() == 1) {
    B.CreateBr(S.Exits.front());
    return;
  }
  SwitchInst *Taken = B.CreateSwitch(
      B.CreateExtractValue(Call, S.Results.size()), S.Exits.front());
  for (unsigned Index = 1; Index < S.Exits.size(); ++Index)
    Taken->addCase(B.getInt32(Index), S.Exits[Index]);
}

/// Ends the block before \p S's own code, and returns where that code now is.
static BasicBlock *splitBefore(Function &F, const Scope &S) {
  if (S.Nest) {
    BasicBlock *Preheader = S.Nest->getLoopPreheader();
    return Preheader->splitBasicBlock(Preheader->getTerminator(), "baseline");
  }
  BasicBlock &Entry = F.getEntryBlock();
  auto Locals = filter_to_vector(make_pointer_range(Entry), [](Instruction *I) {
    return isa<AllocaInst>(I) && cast<AllocaInst>(I)->isStaticAlloca();
  });
  Entry.setName("baseline");
  BasicBlock *Before = BasicBlock::Create(F.getContext(), "entry", &F, &Entry);
  BranchInst *Jump = BranchInst::Create(&Entry, Before);
  for (Instruction *Local : Locals)
    Local->moveBefore(Jump->getIterator());
  return &Entry;
}

static DebugLoc locationOf(const Function &F, const Scope &S) {
  DISubprogram *Own = F.getSubprogram();
  if (!Own)
    return {};
  if (DebugLoc Start = S.Nest ? S.Nest->getStartLoc() : DebugLoc())
    return Start;
  return DILocation::get(F.getContext(), Own->getScopeLine(), 0, Own);
}

/// The code that few runs will reach is left to LLVM, which makes it smaller.
static void markAsRare(Function &F, const Scope &S) {
  if (!S.Nest)
    return disableIn(F, loopTransformations());
  for (Loop *L : S.Nest->getLoopsInPreorder())
    markAsBaseline(*L);
}

void bisheng::install(Function &F, const Scope &S, ArrayRef<Version> Versions,
                      Value *Guard) {
  if (Versions.front().Level->IsUsual)
    markAsRare(F, S);
  DebugLoc Where = locationOf(F, S);
  BasicBlock *Baseline = splitBefore(F, S);
  BasicBlock *Before = Baseline->getSinglePredecessor();
  Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(Before);
  B.SetCurrentDebugLocation(Where);
  auto NewBlock = [&](StringRef Name) {
    return BasicBlock::Create(F.getContext(), Name, &F, Baseline);
  };
  if (Guard) {
    BasicBlock *Long = NewBlock("long");
    B.CreateCondBr(Guard, Long, Baseline);
    B.SetInsertPoint(Long);
  }
  Value *Level = loadCpuLevel(B);
  for (const Version &V : reverse(Versions)) {
    BasicBlock *Enter = NewBlock(V.Level->Name);
    BasicBlock *Lower = &V == Versions.begin() ? Baseline : NewBlock("lower");
    B.CreateCondBr(B.CreateICmpUGE(Level, B.getInt8(V.Level->Number)), Enter,
                   Lower);
    B.SetInsertPoint(Enter);
    if (S.Nest)
      callNest(*V.Code, S, B);
    else
      jumpTo(*V.Code, B);
    B.SetInsertPoint(Lower);
  }
  // If this IR is optimized again, the call must not leave the section group.
  if (Versions.front().Code->hasComdat())
    F.addFnAttr(Attribute::NoInline);
  F.setMemoryEffects(F.getMemoryEffects() |
                     MemoryEffects::otherMemOnly(ModRefInfo::Ref));
}
