//===- Marks.cpp - Keeps the bounds of inner arrays in the IR -------------===//

#include "bisheng-passes/Analysis/WholeProgram/Marks.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// Its value is "<extent>,<kind>,<usage>".
static constexpr StringLiteral MarkAttribute = "bisheng-inner-array.v1";

/// Larger structures gain more from being split, which a row's mark prevents.
static constexpr int64_t LargestElementOfRow = 16;

static constexpr uint64_t LargestLocalInRegisters = 1024;

static bool wouldHinder(const Value &Address) {
  const Value *Object = getUnderlyingObject(&Address);
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  if (const auto *Local = dyn_cast<AllocaInst>(Object)) {
    std::optional<TypeSize> Size =
        Local->getAllocationSize(Local->getDataLayout());
    return Size && Size->getKnownMinValue() <= LargestLocalInRegisters;
  }
  return Global && Global->isConstant();
}

bool ipo::isTable(Type *T, const DataLayout &DL) {
  return T->isArrayTy() && T->getArrayElementType()->isAggregateType() &&
         DL.getTypeAllocSize(T) > LargestLocalInRegisters;
}

/// Clang folds a constant path into a global, so its type has to tell.
static std::optional<Mark::Kind> kindInGlobal(const GlobalVariable &Global,
                                              APInt Offset, Type *Array) {
  std::optional<Mark::Kind> Kind;
  for (Type *Part = Global.getValueType(); Part != Array || !Offset.isZero();) {
    Type *Parent = Part;
    if (!Global.getDataLayout().getGEPIndexForOffset(Part, Offset))
      return std::nullopt;
    Kind = Parent->isArrayTy() ? Mark::Row : Mark::Member;
  }
  return Kind;
}

/// What the array that \p Subscript indexes is a part of, if of anything.
static std::optional<Mark::Kind> kindOf(const GetElementPtrInst &Subscript) {
  Type *Array = Subscript.getSourceElementType();
  const Value *Address = Subscript.getPointerOperand();
  if (isa<Constant>(Address)) {
    const DataLayout &DL = Subscript.getDataLayout();
    APInt Offset(DL.getIndexTypeSizeInBits(Address->getType()), 0);
    const auto *Global = dyn_cast<GlobalVariable>(
        Address->stripAndAccumulateConstantOffsets(DL, Offset, true));
    return Global ? kindInGlobal(*Global, Offset, Array) : std::nullopt;
  }
  const auto *Outer = dyn_cast<GetElementPtrInst>(Address);
  if (Outer && Outer->getResultElementType() != Array)
    return std::nullopt;
  auto *Holder =
      Outer ? dyn_cast<StructType>(Outer->getSourceElementType()) : nullptr;
  if (!Outer || (Holder && Holder->getNumElements() == 1)) {
    const DataLayout &DL = Subscript.getDataLayout();
    bool Conflicts = DL.getTypeAllocSize(Array) % ConflictingRowMultiple == 0;
    return isTable(Array, DL) || Conflicts ? Mark::RowOrMember : Mark::Member;
  }
  return Outer->getSourceElementType()->isArrayTy() ? Mark::Row : Mark::Member;
}

/// Whether \p Element goes nowhere but to accesses of itself or of its parts.
/// \p IsConstant is cleared unless all the subscripts are constants in range.
static bool isOnlyAccessed(const GetElementPtrInst &Element, bool &IsConstant) {
  const auto *First = dyn_cast<Constant>(Element.getOperand(1));
  if (Element.getNumIndices() != 2 || !First || !First->isNullValue())
    return false;
  if (auto *Array = dyn_cast<ArrayType>(Element.getSourceElementType())) {
    const auto *Index = dyn_cast<ConstantInt>(Element.getOperand(2));
    IsConstant &= Index && Index->getValue().ult(Array->getNumElements());
  }
  TypeSize Size =
      Element.getDataLayout().getTypeAllocSize(Element.getResultElementType());
  return all_of(Element.users(), [&](const User *U) {
    if (const auto *Part = dyn_cast<GetElementPtrInst>(U))
      return Part->getSourceElementType() == Element.getResultElementType() &&
             isOnlyAccessed(*Part, IsConstant);
    if (const auto *Block = dyn_cast<MemIntrinsic>(U)) {
      std::optional<APInt> Length = Block->getLengthInBytes();
      return Length && Length->ule(Size);
    }
    return isa<LoadInst>(U) ||
           (isa<StoreInst>(U) && U->getOperand(0) != &Element);
  });
}

static bool isFixedRow(const Value *Row) {
  const auto *Outer = dyn_cast<GetElementPtrInst>(Row);
  return !Outer || isa<Constant>(*std::prev(Outer->idx_end()));
}

static std::optional<Mark> markFor(const GetElementPtrInst &Subscript) {
  auto *Array = dyn_cast<ArrayType>(Subscript.getSourceElementType());
  if (!Array || Subscript.getNumIndices() != 2 ||
      !PatternMatch::match(Subscript.getOperand(1), PatternMatch::m_Zero()) ||
      wouldHinder(Subscript))
    return std::nullopt;
  int64_t Extent = Subscript.getDataLayout().getTypeAllocSize(Array);
  std::optional<Mark::Kind> Kind = kindOf(Subscript);
  // An array of one is how a flexible array was written before C99.
  if (!Kind || !Extent || Array->getNumElements() == 1)
    return std::nullopt;
  bool MayBeRow = Kind != Mark::Member;
  if (MayBeRow &&
      (Array->getElementType()->isArrayTy() ||
       Extent % ConflictingRowMultiple != 0 ||
       Extent / int64_t(Array->getNumElements()) > LargestElementOfRow))
    return std::nullopt;
  if (Kind == Mark::Member && isTable(Array, Subscript.getDataLayout()))
    Kind = Mark::Table;

  bool IsConstant = true;
  if (!isOnlyAccessed(Subscript, IsConstant))
    return Mark{Extent, *Kind, Mark::Decay};
  if (IsConstant)
    return std::nullopt;
  bool IsFixed = MayBeRow && isFixedRow(Subscript.getPointerOperand());
  return Mark{Extent, *Kind,
              IsFixed ? Mark::SubscriptOfFixedRow : Mark::Subscript};
}

void ipo::markInnerArrays(Function &F) {
  SmallVector<std::pair<GetElementPtrInst *, Mark>> Wanted;
  for (Instruction &I : instructions(F))
    if (auto *Subscript = dyn_cast<GetElementPtrInst>(&I))
      if (std::optional<Mark> M = markFor(*Subscript))
        Wanted.emplace_back(Subscript, *M);
  for (auto [Subscript, M] : Wanted) {
    auto *Call =
        cast<CallInst>(IRBuilder<>(Subscript).CreateStripInvariantGroup(
            Subscript->getPointerOperand()));
    Call->addFnAttr(Attribute::get(
        F.getContext(), MarkAttribute,
        join_items(',', itostr(M.Extent), utostr(M.What), utostr(M.How))));
    Subscript->setOperand(0, Call);
  }
}

std::optional<Mark> ipo::markOf(const Value &V) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  if (!Call || Call->getIntrinsicID() != Intrinsic::strip_invariant_group)
    return std::nullopt;
  StringRef Text = Call->getFnAttr(MarkAttribute).getValueAsString();
  int64_t Extent = 0;
  unsigned Kind = 0, Usage = 0;
  if (Text.consumeInteger(10, Extent) || !Text.consume_front(",") ||
      Text.consumeInteger(10, Kind) || !Text.consume_front(",") ||
      Text.consumeInteger(10, Usage))
    return std::nullopt;
  return Mark{Extent, Mark::Kind(Kind), Mark::Usage(Usage)};
}

bool ipo::removeMarks(Function &F, bool OnlyHindering) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!markOf(I) || (OnlyHindering && !wouldHinder(I)))
      continue;
    I.replaceAllUsesWith(I.getOperand(0));
    I.eraseFromParent();
    Changed = true;
  }
  return Changed;
}
