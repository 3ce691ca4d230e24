//===- Strays.cpp - Subscripts that may leave a member array --------------===//

#include "bisheng-passes/IPO/DataLayout/Strays.h"
#include "bisheng-passes/IPO/DataLayout/Storage.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// Makes copyDeclared(Handle, Offset, Bytes, Size, IsStore). It passes over
/// dropped bytes, which are zero wherever a stray can read them.
static Function *makeCopyRoutine(const AliasClass &F, const Layout &L,
                                 ByteFinder FindByte) {
  const Function &Model = *F.ToDo.Strays.front().Array->getFunction();
  IRBuilder<> B(Model.getContext());
  Type *Word = B.getIntPtrTy(Model.getDataLayout());
  Function *Routine = makeRoutine(
      FunctionType::get(B.getVoidTy(),
                        {B.getPtrTy(), Word, B.getPtrTy(), Word, B.getInt1Ty()},
                        false),
      "declared", Model);
  Routine->setDoesNotThrow();
  Routine->addFnAttr(Attribute::NoInline);
  enum { Handle, Offset, Bytes, Size, IsStore };
  auto Number = [&](int64_t N) { return ConstantInt::getSigned(Word, N); };
  auto NewBlock = [&] {
    return BasicBlock::Create(B.getContext(), "", Routine);
  };
  BasicBlock *Entry = NewBlock(), *Find = NewBlock(), *Copy = NewBlock();
  BasicBlock *Next = NewBlock(), *Exit = NewBlock();
  BranchInst::Create(Find, Entry);
  ReturnInst::Create(B.getContext(), Exit);

  B.SetInsertPoint(Find);
  PHINode *Done = B.CreatePHI(Word, 2);
  Value *Position = B.CreateAdd(Routine->getArg(Offset), Done);
  Value *Elements = emitFloorDivision(B, Position, F.ElementSize);
  Value *Within =
      B.CreateSub(Position, B.CreateMul(Elements, Number(F.ElementSize)));
  Value *Left = B.CreateSub(Routine->getArg(Size), Done);
  PHINode *Address = PHINode::Create(B.getPtrTy(), 0, "", Copy);
  PHINode *Copied = PHINode::Create(Word, 0, "", Copy);
  PHINode *Passed = PHINode::Create(Word, 0, "", Next);
  for (int64_t Begin = 0, End = 0; Begin < F.ElementSize; Begin = End) {
    End = Begin + L.runAt(Begin, F.ElementSize);
    BasicBlock *Run = NewBlock(), *Later = NewBlock();
    B.CreateCondBr(B.CreateICmpULT(Within, Number(End)), Run, Later);
    B.SetInsertPoint(Run);
    Value *Length = B.CreateBinaryIntrinsic(Intrinsic::umin, Left,
                                            B.CreateSub(Number(End), Within));
    bool IsKept = L.atomAt(Begin);
    if (IsKept)
      Address->addIncoming(
          B.CreatePtrAdd(FindByte(B, Routine->getArg(Handle), Elements, Begin),
                         B.CreateSub(Within, Number(Begin))),
          Run);
    (IsKept ? Copied : Passed)->addIncoming(Length, Run);
    B.CreateBr(IsKept ? Copy : Next);
    B.SetInsertPoint(Later);
  }
  B.CreateUnreachable();

  B.SetInsertPoint(Copy);
  Value *Plain = B.CreatePtrAdd(Routine->getArg(Bytes), Done);
  Value *To = B.CreateSelect(Routine->getArg(IsStore), Address, Plain);
  Value *From = B.CreateSelect(Routine->getArg(IsStore), Plain, Address);
  B.CreateMemCpy(To, Align(), From, Align(), Copied);
  B.CreateBr(Next);

  B.SetInsertPoint(Next);
  Passed->addIncoming(Copied, Copy);
  Value *NowDone = B.CreateAdd(Done, Passed);
  B.CreateCondBr(B.CreateICmpEQ(Passed, Left), Exit, Find);
  Done->addIncoming(Number(0), Entry);
  Done->addIncoming(NowDone, Next);
  return Routine;
}

/// The bytes from the start of the array to the access. The addresses on the
/// way may now lie outside their field array.
static Value *distanceOf(IRBuilderBase &B, const Edits::Stray &S) {
  const DataLayout &DL = S.Array->getDataLayout();
  Value *Sum = ConstantInt::get(B.getIntPtrTy(DL), 0);
  for (Value *V = *S.Pointer; V != S.Array; V = cast<User>(V)->getOperand(0)) {
    if (auto *GEP = dyn_cast<GetElementPtrInst>(V)) {
      GEP->setNoWrapFlags(GEPNoWrapFlags::none());
      Sum = B.CreateAdd(emitGEPOffset(&B, DL, GEP), Sum);
    }
  }
  return Sum;
}

static void guard(const Edits::Stray &S, Function &CopyDeclared) {
  auto &Access = *cast<Instruction>(S.Pointer->getUser());
  Type *Accessed = getLoadStoreType(&Access);
  IRBuilder<> B(&Access.getFunction()->front().front());
  AllocaInst *Bytes = B.CreateAlloca(Accessed);

  B.SetInsertPoint(&Access);
  Value *Distance = distanceOf(B, S);
  auto Number = [&](int64_t N) {
    return ConstantInt::getSigned(Distance->getType(), N);
  };
  int64_t Size = accessedSize(Access);
  Value *Stays =
      B.CreateICmpULE(Distance, Number(markOf(*S.Array)->Extent - Size));
  Instruction *Then = nullptr, *Else = nullptr;
  SplitBlockAndInsertIfThenElse(
      Stays, &Access, &Then, &Else,
      MDBuilder(B.getContext()).createLikelyBranchWeights());
  BasicBlock *After = Access.getParent();
  Access.moveBefore(Then->getIterator());

  B.SetInsertPoint(Else);
  bool IsStore = isa<StoreInst>(Access);
  B.CreateLifetimeStart(Bytes);
  B.CreateStore(
      IsStore ? Access.getOperand(0) : Constant::getNullValue(Accessed), Bytes);
  B.CreateCall(&CopyDeclared,
               {S.Array->getOperand(0), B.CreateAdd(Distance, Number(S.Offset)),
                Bytes, Number(Size), B.getInt1(IsStore)});
  if (!IsStore) {
    PHINode *Loaded = PHINode::Create(Accessed, 2, "", After->begin());
    Access.replaceAllUsesWith(Loaded);
    Loaded->addIncoming(&Access, Then->getParent());
    Loaded->addIncoming(B.CreateLoad(Accessed, Bytes), Else->getParent());
  }
  B.CreateLifetimeEnd(Bytes);
}

void ipo::guardStrays(const AliasClass &F, const Layout &L,
                      ByteFinder FindByte) {
  if (F.ToDo.Strays.empty())
    return;
  Function *CopyDeclared = makeCopyRoutine(F, L, FindByte);
  for (const Edits::Stray &S : F.ToDo.Strays)
    guard(S, *CopyDeclared);
}
