//===- Invariants.cpp - Values that a loop only seems to change -----------===//

#include "bisheng-passes/Loops/Invariants.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

Invariants::Invariants(LoopContext &Cx, bool ThroughMemory) : Cx(Cx) {
  for (BasicBlock *BB : Cx.Blocks)
    for (Instruction &I : *BB)
      if (auto *Store = dyn_cast<StoreInst>(&I))
        Stores.push_back(Store);

  size_t StoresSoFar = 0;
  for (BasicBlock *BB : Cx.Blocks)
    for (Instruction &I : *BB) {
      StoresSoFar += isa<StoreInst>(I);
      // Two copies of a freeze need not agree.
      if (isa<PHINode, StoreInst, FreezeInst, CallInst>(I) ||
          I.isTerminator() ||
          !all_of(I.operands(), [&](Value *V) { return contains(V); }))
        continue;
      bool Stale =
          any_of(I.operands(), [&](Value *V) { return MaybeStale.count(V); });
      if (auto *Load = dyn_cast<LoadInst>(&I)) {
        if (!ThroughMemory || Stale || !canLoadEarly(*Load))
          continue;
        Loads.push_back(Load);
        Stale = any_of(ArrayRef(Stores).take_front(StoresSoFar),
                       [&](StoreInst *S) { return Cx.mayAlias(*S, *Load); });
      } else if (!isSafeToSpeculativelyExecuteWithVariableReplaced(&I)) {
        continue;
      }
      Members.insert(&I);
      if (Stale)
        MaybeStale.insert(&I);
    }
}

bool Invariants::contains(Value *V) const {
  return Cx.L.isLoopInvariant(V) || Members.contains(V);
}

bool Invariants::canLoadEarly(LoadInst &Load) const {
  Value *Address = Load.getPointerOperand();
  if (any_of(Stores, [&](StoreInst *Store) {
        return Cx.SE.getSCEV(Store->getPointerOperand()) ==
               Cx.SE.getSCEV(Address);
      }))
    return false;
  // Every iteration ends at the latch or at an exit.
  bool AlwaysRuns = all_of(Cx.Blocks, [&](BasicBlock *BB) {
    return !(Cx.L.isLoopExiting(BB) || Cx.L.isLoopLatch(BB)) ||
           Cx.DT.dominates(Load.getParent(), BB);
  });
  return AlwaysRuns ||
         (Cx.L.isLoopInvariant(Address) && Cx.isAlwaysReadable(Load));
}
