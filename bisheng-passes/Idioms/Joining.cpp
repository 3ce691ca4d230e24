//===- Joining.cpp - Join the parts of an interleaved loop ----------------===//
//
// LLVM's vectorizer writes each statement of a loop two or four times over. As
// one statement on longer vectors, narrow data fills an x86 register, and
// AArch64's back end steps a pointer in the instruction that uses it:
//
//   ldp q0, q1, [x1, #-16]          =>     ldp q0, q1, [x1], #32
//   add x1, x1, #32
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Region.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace bisheng::idioms;

/// How many instructions may lie between two accesses that are joined.
static constexpr unsigned MaxGap = 16;
static constexpr unsigned MaxJoinedBytes = 64;

static uint64_t bytesOf(const Instruction &Access) {
  return Access.getDataLayout()
      .getTypeStoreSize(getLoadStoreType(&Access))
      .getFixedValue();
}

static bool isPlainAccess(const Instruction &I) {
  if (!isa<LoadInst, StoreInst>(I) || I.isVolatile() || I.isAtomic() ||
      I.hasMetadata(LLVMContext::MD_nontemporal))
    return false;
  // Sanitizers check only the ends of an unusually long access.
  const Function &F = *I.getFunction();
  Type *Ty = getLoadStoreType(&I);
  return (isa<FixedVectorType>(Ty) || Ty->isIntegerTy()) &&
         Ty->getScalarSizeInBits() >= 8 &&
         isPowerOf2_32(Ty->getScalarSizeInBits()) &&
         !F.hasFnAttribute(Attribute::SanitizeAddress) &&
         !F.hasFnAttribute(Attribute::SanitizeHWAddress) &&
         !F.hasFnAttribute(Attribute::SanitizeThread);
}

/// Whether \p Next is like \p First, and starts where that ends.
static bool follows(const Instruction &First, const Instruction &Next) {
  return isPlainAccess(Next) && Next.getOpcode() == First.getOpcode() &&
         getLoadStoreType(&Next) == getLoadStoreType(&First) &&
         getLoadStorePointerOperand(&Next)->getPointerOffsetFrom(
             getLoadStorePointerOperand(&First), First.getDataLayout()) ==
             int64_t(bytesOf(First));
}

static LoadInst *joinLoads(IRBuilderBase &B, ArrayRef<Value *> Loads) {
  auto *First = cast<LoadInst>(Loads[0]);
  LoadInst *Whole = B.CreateAlignedLoad(
      FixedVectorType::get(First->getType()->getScalarType(),
                           lanesOf(First) * Loads.size()),
      First->getPointerOperand(), First->getAlign());
  propagateMetadata(Whole, Loads);
  return Whole;
}

/// Whether \p V moves lanes about, which ld2, st2 and the like do for an access
/// that is left as it is.
static bool isPermutation(const Value *V) {
  const auto *Shuffle = dyn_cast<ShuffleVectorInst>(V);
  int Start;
  return Shuffle && !Shuffle->isConcat() &&
         !Shuffle->isExtractSubvectorMask(Start);
}

/// The access that can be joined to \p First, or null.
static Instruction *partnerOf(Instruction &First) {
  auto IsPermuted = [](Instruction &I) {
    return isa<LoadInst>(I) ? any_of(I.users(), isPermutation)
                            : isPermutation(I.getOperand(0));
  };
  if (!isPlainAccess(First) || bytesOf(First) % 16 ||
      2 * bytesOf(First) > MaxJoinedBytes || IsPermuted(First))
    return nullptr;
  Instruction *Next = First.getNextNode();
  for (unsigned Gap = 0; Next && Gap < MaxGap;
       ++Gap, Next = Next->getNextNode()) {
    if (follows(First, *Next))
      return IsPermuted(*Next) ? nullptr : Next;
    if (Next->mayHaveSideEffects() ||
        (isa<StoreInst>(First) && Next->mayReadFromMemory()))
      break;
  }
  return nullptr;
}

static void join(Instruction &First, Instruction &Next) {
  if (auto *Store = dyn_cast<StoreInst>(&First)) {
    IRBuilder<> B(&Next);
    Value *Both =
        concatenateVectors(B, {First.getOperand(0), Next.getOperand(0)});
    propagateMetadata(B.CreateAlignedStore(Both, Store->getPointerOperand(),
                                           Store->getAlign()),
                      {&First, &Next});
  } else {
    IRBuilder<> B(&First);
    Value *Both = joinLoads(B, {&First, &Next});
    unsigned Lanes = lanesOf(&First);
    for (auto [Part, Start] : {std::pair(&First, 0U), std::pair(&Next, Lanes)})
      Part->replaceAllUsesWith(
          B.CreateShuffleVector(Both, createSequentialMask(Start, Lanes, 0)));
  }
  First.eraseFromParent();
  Next.eraseFromParent();
}

bool bisheng::idioms::joinAccesses(BasicBlock &Block) {
  // Where an array is updated in place, the store would step the pointer, and
  // the next load might wait for it.
  SmallPtrSet<const Value *, 8> Loaded, Stored;
  auto ArrayOf = [](Instruction &I) {
    return getUnderlyingObject(getLoadStorePointerOperand(&I));
  };
  for (Instruction &I : Block)
    if (isa<LoadInst, StoreInst>(I))
      (isa<LoadInst>(I) ? Loaded : Stored).insert(ArrayOf(I));
  SmallVector<WeakVH> Accesses;
  for (Instruction &I : Block)
    if (isPlainAccess(I) && getLoadStoreType(&I)->isVectorTy() &&
        !(Loaded.contains(ArrayOf(I)) && Stored.contains(ArrayOf(I))))
      Accesses.push_back(&I);
  bool Changed = false;
  for (Value *V : Accesses)
    if (Instruction *Next = V ? partnerOf(*cast<Instruction>(V)) : nullptr) {
      join(*cast<Instruction>(V), *Next);
      Changed = true;
    }
  // Four parts have become two.
  if (Changed)
    joinAccesses(Block);
  return Changed;
}

Leftovers::~Leftovers() {
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(*this);
}

namespace {

class PartJoiner {
public:
  PartJoiner(Instruction &Before, const Loop *L, Joined &Out)
      : B(&Before), L(L), Out(Out) {}

  Value *join(ArrayRef<Value *> Parts) {
    SmallVector<Value *, 4> Key(Parts);
    if (auto Found = Known.find(Key); Found != Known.end())
      return Found->second;
    Value *Whole = ++Steps > MaxRegionSize ? nullptr : make(Parts);
    if (Whole)
      Out.MayBeDead.push_back(Whole);
    return Known[Key] = Whole;
  }

private:
  Value *make(ArrayRef<Value *> Parts);

  IRBuilder<> B;
  const Loop *L;
  Joined &Out;
  std::map<SmallVector<Value *, 4>, Value *> Known;
  unsigned Steps = 0;
};

} // namespace

Value *PartJoiner::make(ArrayRef<Value *> Parts) {
  Value *First = Parts[0];
  bool IsScalar = !First->getType()->isVectorTy();
  if (Value *Same = IsScalar ? First : getSplatValue(First);
      Same && all_equal(Parts))
    return B.CreateVectorSplat(lanesOf(First) * Parts.size(), Same);
  if (IsScalar && all_of(Parts, IsaPred<ConstantInt>))
    return ConstantVector::get(to_vector(map_range(Parts, CastTo<Constant>)));

  auto *I = dyn_cast<Instruction>(First);
  auto IsAlike = [&](Value *Part) {
    auto *Other = dyn_cast<Instruction>(Part);
    return Other && Other->getParent() == B.GetInsertBlock() &&
           Other->isSameOperationAs(I, Instruction::CompareIgnoringAlignment) &&
           // The callee, and the flag of abs.
           equal(drop_begin(I->operand_values(), laneOperandsOf(*I)),
                 drop_begin(Other->operand_values(), laneOperandsOf(*I)));
  };
  if (!I || !all_of(Parts, IsAlike))
    return nullptr;
  Out.From.insert_range(map_range(Parts, CastTo<Instruction>));
  if (isa<LoadInst>(I)) {
    for (auto [Part, Next] : zip(Parts, Parts.drop_front()))
      if (!follows(*cast<Instruction>(Part), *cast<Instruction>(Next)))
        return nullptr;
    return isPlainAccess(*I) ? joinLoads(B, Parts) : nullptr;
  }
  if (!isLiftable(I, L))
    return nullptr;

  SmallVector<Value *> Operands;
  for (unsigned K = 0; K < laneOperandsOf(*I); ++K) {
    SmallVector<Value *> Column;
    for (Value *Part : Parts)
      Column.push_back(cast<Instruction>(Part)->getOperand(K));
    // A select of vectors may have one condition for all its lanes.
    if (lanesOf(Column[0]) != lanesOf(I))
      Operands.push_back(all_equal(Column) ? Column[0] : nullptr);
    else
      Operands.push_back(join(Column));
    if (!Operands.back())
      return nullptr;
  }
  // What one part promises, such as nsw, another may not. A divisor must be
  // one that no lane can trap on.
  if (I->isIntDivRem() && !getSplatValue(Operands[1]))
    return nullptr;
  Value *Whole = copyWithOperands(B, *I, Operands);
  for (Value *Part : Parts)
    if (auto *Made = dyn_cast<Instruction>(Whole); Made && !isa<CallInst>(I))
      Made->andIRFlags(Part);
  return Whole;
}

Joined bisheng::idioms::joinParts(ArrayRef<Value *> Parts, Instruction &Before,
                                  const Loop *L) {
  Joined Out;
  Out.Val = PartJoiner(Before, L, Out).join(Parts);
  return Out;
}
