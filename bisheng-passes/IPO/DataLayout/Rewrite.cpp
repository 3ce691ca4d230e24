//===- Rewrite.cpp - Gives alias classes their new layouts
//---------------------===//
//
//   struct { int key; char name[60]; } *t;        int *keys; char (*names)[60];
//   ... t[i].key, puts(t[i].name)           =>    ... keys[i], puts(names[i])
//
// Values keep their types, so a handle passes through memory and calls as the
// pointer did. Within a function, the Element that a handle stands for is
// carried beside it, so that a walk stays a walk in every field array.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/IPO/DataLayout/Storage.h"
#include "bisheng-passes/IPO/DataLayout/Strays.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/Transforms/Utils/Local.h"

#include <list>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

namespace {

class AliasClassRewriter {
public:
  AliasClassRewriter(const AliasClass &F, const Layout &L,
                     const PointsTo &Pointers)
      : F(F), L(L), Where(F, L, Pointers),
        DL(F.Functions.front()->getDataLayout()),
        Word(DL.getIntPtrType(F.Functions.front()->getContext())) {
    for (Value *V : F.Pointers)
      if (!isa<GetElementPtrInst>(V) && isFirstElement(*V, Pointers))
        FirstElements.insert(V);
  }

  void rewriteSteps();
  void rewriteStrays();
  void rewriteEscapes();
  void rewriteDifferences();
  /// \p Head is the bytes that the block has before its first whole element.
  void rewriteWholeElements(MemIntrinsic &Block, int64_t Head,
                            size_t FieldArrays);

  /// Of the declared byte \p Offset from the handle's element, if it is kept.
  Value *addressOf(IRBuilderBase &B, Value *Handle, int64_t Offset);

  const AliasClass &F;
  const Layout &L;
  Storage Where;
  std::vector<Instruction *> DeadStores;

private:
  Constant *number(int64_t N) const { return ConstantInt::getSigned(Word, N); }
  Value *step(IRBuilderBase &B, Value *Handle, Value *Elements, bool InBounds);
  bool canCarry(Value *Handle) const;
  Element elementOf(Value *Handle, Function &In);
  Value *partOf(IRBuilderBase &B, Value *Handle, unsigned FieldArray);

  const DataLayout &DL;
  IntegerType *Word;
  /// For each handle that a step made, the elements by which it moved.
  DenseMap<Value *, WeakTrackingVH> Moves;
  DenseSet<Value *> FirstElements;
  /// For a difference in declared bytes, that of the handles themselves.
  DenseMap<Value *, Value *> RawDifferences;
  DenseMap<std::pair<Value *, Function *>, std::array<WeakTrackingVH, 3>>
      Elements;
};

/// One side of a block operation.
struct Side {
  AliasClassRewriter *Owner = nullptr;
  int64_t Offset = 0;
  bool IsWholeElements = false;
  /// A variable among a pool's nodes has no other.
  bool HasOnlyFirstFieldArray = false;
};

} // namespace

Value *AliasClassRewriter::step(IRBuilderBase &B, Value *Handle, Value *Count,
                                bool InBounds) {
  if (PatternMatch::match(Count, PatternMatch::m_Zero()))
    return Handle;
  auto *Moved = B.Insert(GetElementPtrInst::Create(
      ArrayType::get(B.getInt8Ty(), Where.handleStride()), Handle, Count));
  Moved->setIsInBounds(InBounds && L.How != Scheme::Tagged);
  Moves[Moved] = Count;
  return Moved;
}

void AliasClassRewriter::rewriteSteps() {
  for (auto [GEP, From, To] : F.ToDo.Steps) {
    IRBuilder<> B(GEP);
    SmallMapVector<Value *, APInt, 4> Terms;
    APInt Constant(Word->getBitWidth(), 0);
    GEP->collectOffset(DL, Word->getBitWidth(), Terms, Constant);
    int64_t Distance = Constant.getSExtValue() + From - To;
    // p + (new - old) follows realloc to another block, by no whole elements.
    if (Value *Raw =
            Terms.size() == 1 && Terms.front().second.isOne() && !Distance
                ? RawDifferences.lookup(Terms.front().first)
                : nullptr) {
      GEP->replaceAllUsesWith(B.CreatePtrAdd(GEP->getPointerOperand(), Raw));
      GEP->eraseFromParent();
      continue;
    }
    Value *Count = number(Distance / F.ElementSize);
    Value *Bytes = number(Distance % F.ElementSize);
    for (auto &[Index, Scale] : Terms) {
      int64_t Size = Scale.getSExtValue();
      bool IsWhole = Size % F.ElementSize == 0;
      Value *&Sum = IsWhole ? Count : Bytes;
      Sum = B.CreateAdd(
          B.CreateMul(B.CreateSExtOrTrunc(Index, Word),
                      number(IsWhole ? Size / F.ElementSize : Size)),
          Sum);
    }
    Count = B.CreateAdd(Count, B.CreateExactSDiv(Bytes, number(F.ElementSize)));
    GEP->replaceAllUsesWith(
        step(B, GEP->getPointerOperand(), Count, GEP->isInBounds()));
    GEP->eraseFromParent();
  }
}

void AliasClassRewriter::rewriteStrays() {
  guardStrays(F, L,
              [&](IRBuilderBase &B, Value *Handle, Value *Count, int64_t Byte) {
                return addressOf(B, step(B, Handle, Count, false), Byte);
              });
}

/// Whether elementOf() is right for \p Handle. A tagged handle that is used is
/// inside its block, but one from which it was stepped may be far outside.
bool AliasClassRewriter::canCarry(Value *Handle) const {
  // Nodes are not walked, and most visits to them need no other field array.
  if (L.How != Scheme::Tagged)
    return L.How != Scheme::Pool;
  SmallSetVector<Value *, 8> Sources;
  Sources.insert(Handle);
  for (size_t I = 0; I < Sources.size(); ++I) {
    Value *V = Sources[I];
    if (Moves.lookup(V))
      Sources.insert(cast<User>(V)->getOperand(0));
    else if (isa<PHINode, SelectInst>(V))
      Sources.insert_range(
          drop_begin(cast<User>(V)->operand_values(), isa<SelectInst>(V)));
    else if (!isa<ConstantPointerNull, UndefValue>(V) &&
             !FirstElements.contains(V))
      return false;
  }
  return true;
}

Element AliasClassRewriter::elementOf(Value *Handle, Function &In) {
  if (auto Known = Elements.find({Handle, &In}); Known != Elements.end())
    return {Known->second[0], Known->second[1], Known->second[2]};
  auto Remember = [&](Element E) {
    Elements[{Handle, &In}] = {E.Base, E.Capacity, E.Index};
    return E;
  };
  if (isa<ConstantPointerNull, UndefValue>(Handle))
    return {Constant::getNullValue(Handle->getType()), number(0), number(0)};

  if (auto *Phi = dyn_cast<PHINode>(Handle)) {
    IRBuilder<> B(Phi);
    std::array<PHINode *, 3> Parts = {B.CreatePHI(Phi->getType(), 0),
                                      B.CreatePHI(Word, 0),
                                      B.CreatePHI(Word, 0)};
    Element Joined = Remember({Parts[0], Parts[1], Parts[2]});
    for (auto [Incoming, From] : zip(Phi->incoming_values(), Phi->blocks())) {
      Element E = elementOf(Incoming, In);
      for (auto [Part, V] : zip(Parts, std::array{E.Base, E.Capacity, E.Index}))
        Part->addIncoming(V, From);
    }
    return Joined;
  }
  auto *I = dyn_cast<Instruction>(Handle);
  IRBuilder<> B(In.getContext());
  if (Value *Count = Moves.lookup(Handle)) {
    Element E = elementOf(I->getOperand(0), In);
    B.SetInsertPoint(I);
    return Remember({E.Base, E.Capacity, B.CreateAdd(E.Index, Count)});
  }
  if (auto *Select = dyn_cast<SelectInst>(Handle)) {
    Element Yes = elementOf(Select->getTrueValue(), In);
    Element No = elementOf(Select->getFalseValue(), In);
    B.SetInsertPoint(I);
    Value *If = Select->getCondition();
    return Remember({B.CreateSelect(If, Yes.Base, No.Base),
                     B.CreateSelect(If, Yes.Capacity, No.Capacity),
                     B.CreateSelect(If, Yes.Index, No.Index)});
  }
  B.SetInsertPoint(I ? *I->getInsertionPointAfterDef()
                     : In.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  return Remember(Where.decode(B, Handle));
}

Value *AliasClassRewriter::partOf(IRBuilderBase &B, Value *Handle,
                                  unsigned FieldArray) {
  if (Where.isHandleAddressOf(FieldArray))
    return Handle;
  return Where.partOf(B,
                      canCarry(Handle)
                          ? elementOf(Handle, *B.GetInsertBlock()->getParent())
                          : Where.decode(B, Handle),
                      FieldArray);
}

Value *AliasClassRewriter::addressOf(IRBuilderBase &B, Value *Handle,
                                     int64_t Offset) {
  const Atom *A = L.atomAt(Offset % F.ElementSize);
  if (!A)
    return nullptr;
  Handle = step(B, Handle, number(Offset / F.ElementSize), true);
  return B.CreateInBoundsPtrAdd(
      partOf(B, Handle, A->FieldArray),
      number(A->Offset + Offset % F.ElementSize - A->Begin));
}

void AliasClassRewriter::rewriteEscapes() {
  for (auto [U, Offset, Back, MayBeNull] : F.ToDo.Escapes) {
    auto *I = cast<Instruction>(U->getUser());
    auto *Phi = dyn_cast<PHINode>(I);
    IRBuilder<> B(Phi ? Phi->getIncomingBlock(*U)->getTerminator() : I);
    Value *Address = addressOf(B, *U, Offset);
    // Only a store can be to bytes that are dropped.
    if (!Address) {
      DeadStores.push_back(I);
      continue;
    }
    if (MayBeNull && !markOf(*I))
      Address = B.CreateSelect(B.CreateIsNull(*U), *U, Address);
    if (auto *GEP = dyn_cast<GetElementPtrInst>(I)) {
      Address = B.CreatePtrAdd(Address, number(-Back));
      GEP->setNoWrapFlags(GEPNoWrapFlags::none());
    }
    U->set(Address);
    // A block that leads here twice must bring the same value both times.
    if (Phi)
      for (Use &Earlier : make_range(Phi->op_begin(), U))
        if (Phi->getIncomingBlock(Earlier) == Phi->getIncomingBlock(*U))
          U->set(Earlier);
  }
}

void AliasClassRewriter::rewriteDifferences() {
  for (auto [Sub, Offsets] : F.ToDo.Differences) {
    IRBuilder<> B(Sub);
    Difference D = *differenceOf(*Sub, DL);
    // As integers, addresses in different objects may be subtracted too.
    bool IsOneObject = L.How == Scheme::Static || L.How == Scheme::Single;
    Value *Raw = B.CreateSub(D.Left, D.Right);
    Value *Count =
        B.CreateSDiv(Raw, number(Where.handleStride()), "", IsOneObject);
    Value *Bytes = B.CreateMul(Count, number(F.ElementSize), "",
                               /*HasNUW=*/false, IsOneObject);
    Bytes = B.CreateAdd(Bytes, number(Offsets + D.Constant));
    Sub->replaceAllUsesWith(Bytes);
    if (!IsOneObject && Offsets + D.Constant == 0 && isa<Instruction>(Bytes))
      RawDifferences[Bytes] = Raw;
  }
}

/// Emits what \p Model does, for other operands.
static void emitLike(IRBuilderBase &B, MemIntrinsic &Model, Value *To,
                     Value *From, Value *Length) {
  Instruction *New =
      From ? B.CreateMemTransferInst(Model.getIntrinsicID(), To, Align(), From,
                                     Align(), Length)
           : B.CreateMemSet(To, cast<MemSetInst>(Model).getValue(), Length,
                            Align());
  New->setDebugLoc(Model.getDebugLoc());
}

void AliasClassRewriter::rewriteWholeElements(MemIntrinsic &Block, int64_t Head,
                                              size_t FieldArrays) {
  IRBuilder<> B(&Block);
  auto *Copy = dyn_cast<MemTransferInst>(&Block);
  Value *Bytes = B.CreateZExtOrTrunc(Block.getLength(), Word);
  Value *Count =
      B.CreateUDiv(B.CreateSub(Bytes, number(Head)), number(F.ElementSize));
  for (auto [FieldArray, Stride] :
       enumerate(ArrayRef(L.Strides).take_front(FieldArrays))) {
    auto FirstOf = [&, FieldArray = FieldArray](Value *Handle) {
      return partOf(B, step(B, Handle, number(Head != 0), true), FieldArray);
    };
    Value *To = FirstOf(Block.getRawDest());
    Value *From = Copy ? FirstOf(Copy->getRawSource()) : nullptr;
    emitLike(B, Block, To, From, B.CreateMul(Count, number(Stride)));
  }
}

/// Does the bytes from \p Done up to \p Size.
static void rewriteInPieces(MemIntrinsic &Block, std::array<Side, 2> Sides,
                            int64_t Done, int64_t Size) {
  IRBuilder<> B(&Block);
  size_t Used = isa<MemTransferInst>(Block) ? 2 : 1;
  while (Done < Size) {
    int64_t Length = Size - Done;
    SmallVector<Value *, 2> Addresses;
    for (auto [Index, S] : enumerate(ArrayRef(Sides).take_front(Used))) {
      Value *Operand = Block.getArgOperand(Index);
      if (S.Owner)
        Length = std::min(
            Length, S.Owner->L.runAt(S.Offset + Done, S.Owner->F.ElementSize));
      if (const Atom *A = S.HasOnlyFirstFieldArray
                              ? S.Owner->L.atomAt(S.Offset + Done)
                              : nullptr;
          A && A->FieldArray != 0)
        Operand = nullptr;
      Addresses.push_back(
          !Operand ? nullptr
          : S.Owner
              ? S.Owner->addressOf(B, Operand, S.Offset + Done)
              : B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Operand, Done));
    }
    if (!is_contained(Addresses, nullptr))
      emitLike(B, Block, Addresses[0], Used == 2 ? Addresses[1] : nullptr,
               ConstantInt::get(Block.getLength()->getType(), Length));
    Done += Length;
  }
}

/// Has the argument come from a copy in the declared layout.
static MemIntrinsic *copyArgument(Use &Argument) {
  auto &Call = *cast<CallBase>(Argument.getUser());
  unsigned Index = Call.getArgOperandNo(&Argument);
  IRBuilder<> B(&Call.getFunction()->front().front());
  AllocaInst *Copy = B.CreateAlloca(Call.getParamByValType(Index));
  Copy->setAlignment(
      std::max(Copy->getAlign(), Call.getParamAlign(Index).valueOrOne()));
  // Then the copies for several calls can share their room.
  if (isa<CallInst>(Call)) {
    B.SetInsertPoint(Call.getNextNode());
    B.CreateLifetimeEnd(Copy);
  }
  B.SetInsertPoint(&Call);
  B.CreateLifetimeStart(Copy);
  CallInst *Fill =
      B.CreateMemCpy(Copy, Align(), Argument, Align(),
                     *Copy->getAllocationSize(Call.getDataLayout()));
  Argument.set(Copy);
  return cast<MemIntrinsic>(Fill);
}

/// A copy may be between two alias classes, so all are done together.
static void rewriteBlocks(std::list<AliasClassRewriter> &Rewriters) {
  MapVector<MemIntrinsic *, std::array<Side, 2>> Blocks;
  for (AliasClassRewriter &R : Rewriters) {
    for (auto [U, Offset, IsWhole, FillsVariable] : R.F.ToDo.Blocks) {
      bool IsGuest = FillsVariable && R.L.How == Scheme::Pool;
      auto *Block = dyn_cast<MemIntrinsic>(U->getUser());
      Blocks[Block ? Block : copyArgument(*U)][Block ? U->getOperandNo() : 1] =
          {&R, Offset, IsWhole, IsGuest};
    }
  }
  for (auto &[Block, Sides] : Blocks) {
    int64_t Size = blockSize(*Block);
    if (const Side &To = Sides[0]; To.IsWholeElements) {
      int64_t Element = To.Owner->F.ElementSize;
      int64_t Head = To.Offset ? Element - To.Offset : 0;
      rewriteInPieces(*Block, Sides, 0, Head);
      To.Owner->rewriteWholeElements(*Block, Head,
                                     To.HasOnlyFirstFieldArray ? 1 : SIZE_MAX);
      if (Size != Unbounded)
        rewriteInPieces(*Block, Sides, Size - (Size - Head) % Element, Size);
    } else {
      rewriteInPieces(*Block, Sides, 0, Size);
    }
    Block->eraseFromParent();
  }
}

static void lowerAlignments(const AliasClass &F, const Layout &L) {
  for (const Touch &T : F.Touches) {
    const Atom *A = L.atomAt(T.Begin);
    if (!A || !isa<LoadInst, StoreInst>(T.instruction()))
      continue;
    setLoadStoreAlignment(
        &T.instruction(),
        std::min(getLoadStoreAlignment(&T.instruction()),
                 commonAlignment(Align(A->Alignment),
                                 (T.Begin - A->Begin) | F.Origin)));
  }
}

/// Drops what the IR promises about the alias class's pointers and about the
/// memory that functions touch. Later passes infer again what still holds.
static void dropPromises(const AliasClass &F, const AliasClasses &All,
                         PlanningContext Context) {
  AttributeMask Stale;
  for (Attribute::AttrKind Kind :
       {Attribute::Alignment, Attribute::Captures, Attribute::DeadOnReturn,
        Attribute::DeadOnUnwind, Attribute::Dereferenceable,
        Attribute::DereferenceableOrNull, Attribute::Initializes,
        Attribute::NoAlias, Attribute::ReadNone, Attribute::ReadOnly,
        Attribute::Returned, Attribute::StructRet, Attribute::Writable,
        Attribute::WriteOnly})
    Stale.addAttribute(Kind);
  for (Use *Assumed : F.ToDo.Assumptions)
    if (isa<AssumeInst>(Assumed->getUser()))
      Value::dropDroppableUse(*Assumed);
  for (Value *V : F.Pointers) {
    if (auto *A = dyn_cast<Argument>(V)) {
      A->removeAttrs(Stale);
      for (CallBase *Call : Context.Graph.callsOf(*A->getParent()))
        Call->removeParamAttrs(A->getArgNo(), Stale);
    } else if (auto *Call = dyn_cast<CallBase>(V)) {
      Call->removeRetAttrs(Stale);
      if (!F.ToDo.HeapCalls.contains(Call))
        Call->removeFnAttr(Attribute::AllocSize);
    } else if (auto *Load = dyn_cast<LoadInst>(V)) {
      for (unsigned Kind :
           {LLVMContext::MD_align, LLVMContext::MD_dereferenceable,
            LLVMContext::MD_dereferenceable_or_null})
        Load->setMetadata(Kind, nullptr);
    }
  }
  for (const Touch &T : F.Touches)
    if (auto *Call = dyn_cast<CallBase>(&T.instruction());
        Call && !Call->isByValArgument(T.Pointer->getOperandNo()))
      Call->removeParamAttr(T.Pointer->getOperandNo(), Attribute::Alignment);

  SetVector<Function *> Affected = F.Functions;
  for (Function *Code : Affected) {
    if (any_of(Context.Pointers.placesReturnedBy(*Code),
               [&](const Place &P) { return All.of(P) == &F; })) {
      Code->removeRetAttrs(Stale);
      Code->removeFnAttr(Attribute::AllocSize);
    }
  }
  for (size_t I = 0; I < Affected.size(); ++I) {
    Affected[I]->removeFnAttr(Attribute::Memory);
    for (CallBase *Call : Context.Graph.callsOf(*Affected[I])) {
      Call->removeFnAttr(Attribute::Memory);
      Affected.insert(Call->getFunction());
    }
  }
}

/// Makes room for code that uses the result of an invoke.
static void isolateResults(const AliasClass &F) {
  for (Value *V : F.Pointers) {
    auto *Invoke = dyn_cast<InvokeInst>(V);
    if (!Invoke)
      continue;
    BasicBlock *Next = Invoke->getNormalDest();
    auto *Between =
        BasicBlock::Create(V->getContext(), "", Next->getParent(), Next);
    BranchInst::Create(Next, Between)->setDebugLoc(Invoke->getDebugLoc());
    Next->replacePhiUsesWith(Invoke->getParent(), Between);
    Invoke->setNormalDest(Between);
  }
}

void ipo::applyLayouts(Module &M, PlanList Plans, const AliasClasses &All,
                       PlanningContext Context) {
  hideFromDebugger(M, Plans, All, Context);
  std::list<AliasClassRewriter> Rewriters;
  for (const auto &[F, L] : Plans) {
    dropPromises(*F, All, Context);
    lowerAlignments(*F, L);
    isolateResults(*F);
  }
  for (const auto &[F, L] : Plans)
    Rewriters.emplace_back(*F, L, Context.Pointers);
  for (AliasClassRewriter &R : Rewriters)
    R.rewriteDifferences();
  for (AliasClassRewriter &R : Rewriters)
    R.rewriteSteps();
  for (AliasClassRewriter &R : Rewriters)
    R.rewriteStrays();
  for (AliasClassRewriter &R : Rewriters)
    R.rewriteEscapes();
  rewriteBlocks(Rewriters);
  for (AliasClassRewriter &R : Rewriters) {
    for (Instruction *Store : R.DeadStores)
      Store->eraseFromParent();
    R.Where.rewriteHeapCalls();
  }
  Context.FAM.clear();
  redirectOverruns(Plans, Context.FAM);
  for (Function &Code : M)
    if (!Code.isDeclaration())
      removeUnreachableBlocks(Code);
  Context.FAM.clear();
}
