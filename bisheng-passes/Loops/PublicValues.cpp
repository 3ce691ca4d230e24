//===- PublicValues.cpp - What new code may branch on ---------------------===//

#include "bisheng-passes/Loops/PublicValues.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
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
  SetVector<const Value *> Found;
  for (const BasicBlock *BB : Blocks)
    for (const Instruction &I : *BB)
      if (const Value *Address = getLoadStorePointerOperand(&I))
        Found.insert(Address);
      else if (const auto *Fill = dyn_cast<MemSetInst>(&I))
        Found.insert_range(ArrayRef({Fill->getRawDest(), Fill->getLength()}));
      else if (I.isTerminator() && I.getNumSuccessors() > 1)
        Found.insert(I.getOperand(0));
  // An outer loop's other exits may test a result that is no secret, though
  // its inputs are.
  for (const Loop *Outer = First.getParentLoop(); Outer;
       Outer = Outer->getParentLoop())
    if (ICmpInst *Test = Outer->getLatchCmpInst();
        Test && any_of(Test->operand_values(), [&](Value *V) {
          return isa<SCEVAddRecExpr>(SE.getSCEV(V));
        }))
      Found.insert(Test);

  for (size_t K = 0; K < std::min(Found.size(), MaxValuesFollowed); ++K)
    if (const auto *Load = dyn_cast<LoadInst>(Found[K]))
      RevealedPlaces.insert(placeOf(*Load));
    else if (const Instruction *I = asComputation(Found[K]))
      Found.insert_range(I->operand_values());
  Revealed.insert_range(Found);
}

bool PublicValues::contains(const Value *V) const {
  if (IncludesAll)
    return true;
  SmallSetVector<const Value *, 16> Inputs;
  Inputs.insert(V);
  for (size_t K = 0; K < Inputs.size(); ++K) {
    const Value *Input = Inputs[K];
    const auto *Load = dyn_cast<LoadInst>(Input);
    if (isa<Constant>(Input) || Revealed.contains(Input) ||
        (Load && RevealedPlaces.contains(placeOf(*Load))))
      continue;
    const Instruction *I = asComputation(Input);
    if (!I || K == MaxValuesFollowed)
      return false;
    Inputs.insert_range(I->operand_values());
  }
  return true;
}
