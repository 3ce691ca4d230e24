//===- PublicValues.cpp - What new code may branch on ---------------------===//

#include "bisheng-passes/Analysis/PublicValues.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

/// Bounds the work for a loop. What lies beyond counts as secret.
static constexpr size_t MaxValuesFollowed = 4000;

/// \p V, if it is a function of its operands alone.
static const Instruction *asComputation(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  return I && !I->mayReadOrWriteMemory() &&
                 (!isa<CallBase>(I) || isa<IntrinsicInst>(I))
             ? I
             : nullptr;
}

static uint64_t allBitsOf(const Value *V) {
  Type *Ty = V->getType();
  return Ty->isIntegerTy() ? maxUIntN(std::min(Ty->getIntegerBitWidth(), 64U))
                           : UINT64_MAX;
}

/// The bits of \p Operand that \p Bits of its user \p I come from.
static uint64_t sourceBits(const Instruction &I, const Value *Operand,
                           uint64_t Bits) {
  uint64_t All = allBitsOf(Operand);
  if (!Operand->getType()->isIntegerTy() ||
      Operand->getType()->getIntegerBitWidth() > 64)
    return All;
  uint64_t Number = 0;
  if (isa<TruncInst, FreezeInst>(I))
    return Bits;
  if (match(&I, m_And(m_Value(), m_ConstantInt(Number))))
    return Bits & Number;
  if (match(&I, m_Shl(m_Value(), m_ConstantInt(Number))) && Number < 64)
    return Bits >> Number;
  if (match(&I, m_Shr(m_Value(), m_ConstantInt(Number))) && Number < 64)
    return cast<PossiblyExactOperator>(I).isExact() ? All : All << Number & All;
  return All;
}

namespace {
/// The bits of each value that a walk has reached.
class BitWalk {
public:
  void add(const Value *V, uint64_t Bits) {
    if (uint64_t &Known = Reached[V]; Bits & ~Known) {
      Known |= Bits;
      Pending.push_back(V);
    }
  }
  void add(const Value *V) { add(V, allBitsOf(V)); }
  void addOperands(const Instruction &I) {
    for (const Value *Operand : I.operand_values())
      add(Operand, sourceBits(I, Operand, Reached.lookup(&I)));
  }

  SmallVector<const Value *, 16> Pending;
  DenseMap<const Value *, uint64_t> Reached;
};
} // namespace

PublicValues::Place PublicValues::placeOf(const LoadInst &Load) {
  int64_t Offset = 0;
  const Value *Base = GetPointerBaseWithConstantOffset(
      Load.getPointerOperand(), Offset, Load.getDataLayout());
  return {Base, Offset, Load.getType()};
}

PublicValues::PublicValues(const Loop &First, ArrayRef<BasicBlock *> Blocks,
                           ScalarEvolution &SE)
    : IncludesAll(First.getHeader()->getParent()->hasFnAttribute(
          ValueGuardsAttribute)) {
  BitWalk Found;
  for (const BasicBlock *BB : Blocks)
    for (const Instruction &I : *BB)
      if (const Value *Address = getLoadStorePointerOperand(&I))
        Found.add(Address);
      else if (const auto *Fill = dyn_cast<MemSetInst>(&I))
        for (const Value *V : {Fill->getRawDest(), Fill->getLength()})
          Found.add(V);
      else if (I.isTerminator() && I.getNumSuccessors() > 1)
        Found.add(I.getOperand(0));
  // An outer loop's other exits may test a result that is no secret, though
  // its inputs are.
  for (const Loop *Outer = First.getParentLoop(); Outer;
       Outer = Outer->getParentLoop())
    if (ICmpInst *Test = Outer->getLatchCmpInst();
        Test && any_of(Test->operand_values(), [&](Value *V) {
          return isa<SCEVAddRecExpr>(SE.getSCEV(V));
        }))
      Found.add(Test);

  for (size_t K = 0; K < std::min(Found.Pending.size(), MaxValuesFollowed); ++K)
    if (const auto *Load = dyn_cast<LoadInst>(Found.Pending[K]))
      RevealedPlaces[placeOf(*Load)] |= Found.Reached[Load];
    else if (const Instruction *I = asComputation(Found.Pending[K]))
      Found.addOperands(*I);
  Revealed = std::move(Found.Reached);
}

bool PublicValues::covers(const Value *V, bool Wholly) const {
  if (IncludesAll)
    return true;
  BitWalk Inputs;
  Inputs.add(V);
  for (size_t K = 0; K < Inputs.Pending.size(); ++K) {
    const Value *Input = Inputs.Pending[K];
    uint64_t Public = Revealed.lookup(Input);
    if (const auto *Load = dyn_cast<LoadInst>(Input))
      Public |= RevealedPlaces.lookup(placeOf(*Load));
    if (isa<Constant>(Input) ||
        (Wholly ? !(Inputs.Reached[Input] & ~Public) : Public != 0))
      continue;
    const Instruction *I = asComputation(Input);
    if (!I || K == MaxValuesFollowed)
      return false;
    Inputs.addOperands(*I);
  }
  return true;
}
