//===- Invariants.cpp - Values that a loop only seems to change -----------===//

#include "bisheng-passes/Analysis/Invariants.h"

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
                       [&](StoreInst *S) { return Cx.mayFlow(*S, *Load); });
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

bool Invariants::mayFaultIfStale(LoadInst &Load) const {
  if (!MaybeStale.contains(&Load))
    return false;
  SmallSetVector<const Value *, 16> Derived;
  Derived.insert(&Load);
  for (size_t K = 0; K < Derived.size(); ++K)
    for (const User *U : Derived[K]->users()) {
      const auto *I = cast<Instruction>(U);
      if (!Cx.L.contains(I))
        continue;
      if (getLoadStorePointerOperand(I) == Derived[K] ||
          (I->isIntDivRem() && I->getOperand(1) == Derived[K]))
        return true;
      Derived.insert(I);
    }
  return false;
}

/// Whether each way into the loop passes a load like \p Load, and after it no
/// call that could free the memory. LLVM moves such a load into the branches of
/// the loop that store.
static bool wasReadBefore(const LoopContext &Cx, const LoadInst &Load) {
  constexpr size_t MaxBlocks = 32;
  SmallSetVector<const BasicBlock *, 8> Before;
  Before.insert(Cx.L.getLoopPreheader());
  for (size_t K = 0; K < Before.size(); ++K) {
    auto Instructions = reverse(*Before[K]);
    auto Last = find_if(Instructions, [&](const Instruction &I) {
      if (const auto *Earlier = dyn_cast<LoadInst>(&I);
          Earlier && Earlier != Load.getPointerOperand() &&
          !Earlier->isAtomic())
        return Earlier->getPointerOperand() == Load.getPointerOperand() &&
               Earlier->getType() == Load.getType() && Earlier->isSimple();
      // Another thread may be told to free it, and the address may change.
      return I.isAtomic() || &I == Load.getPointerOperand() ||
             (isa<CallBase>(I) && I.mayWriteToMemory());
    });
    if (Last != Instructions.end()) {
      if (getLoadStorePointerOperand(&*Last) != Load.getPointerOperand() ||
          Last->isAtomic())
        return false;
      continue;
    }
    if (pred_empty(Before[K]) || Before.size() > MaxBlocks)
      return false;
    Before.insert_range(predecessors(Before[K]));
  }
  return true;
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
  return AlwaysRuns || (Cx.L.isLoopInvariant(Address) &&
                        (Cx.isAlwaysReadable(Load) ||
                         (!isMemoryChecked(Cx.F) && wasReadBefore(Cx, Load))));
}
