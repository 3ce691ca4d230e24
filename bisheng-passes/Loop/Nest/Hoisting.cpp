//===- Hoisting.cpp - What can be computed before a nest ------------------===//

#include "bisheng-passes/Loop/Nest/Hoisting.h"

#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace bisheng::nests {

Hoisting::Hoisting(Nest &N) : N(N) {
  for (BasicBlock *BB : N.Code.Blocks)
    if (N.Cx.LI.isLoopHeader(BB))
      for (PHINode &Phi : BB->phis())
        if (!Known.lookup(&Phi) && N.Public.touches(&Phi))
          findSteadyPhis(Phi);
}

bool Hoisting::isInside(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  return I && N.Code.Blocks.contains(const_cast<BasicBlock *>(I->getParent()));
}

std::optional<Hoisting::Place> Hoisting::placeOf(LoadInst &Load) {
  if (!Load.getType()->isIntOrPtrTy())
    return std::nullopt;
  int64_t Offset = 0;
  Value *Base = invariantOf(GetPointerBaseWithConstantOffset(
      Load.getPointerOperand(), Offset, N.Cx.DL));
  if (!Base)
    return std::nullopt;
  return Place(Base, Offset, Load.getType());
}

/// Finds phis that only pass round loads from one place, and a value from
/// before the nest that we can compare with what is there.
void Hoisting::findSteadyPhis(PHINode &Header) {
  SmallSetVector<Value *, 8> Web;
  Web.insert(&Header);
  Value *Before = nullptr;
  std::optional<Place> Where;
  for (size_t K = 0; K < Web.size(); ++K) {
    Value *V = Web[K];
    if (!isInside(V)) {
      if (Before || isa<Constant>(V))
        return;
      Before = V;
    } else if (auto *Phi = dyn_cast<PHINode>(V)) {
      Web.insert_range(Phi->incoming_values());
    } else {
      auto *Load = dyn_cast<LoadInst>(V);
      std::optional<Place> Own = Load ? placeOf(*Load) : std::nullopt;
      if (!Own || (Where && Where != Own))
        return;
      Where = Own;
    }
  }
  if (!Where || !Before ||
      !N.Cx.DT.dominates(Before, N.Cx.L.getLoopPreheader()->getTerminator()))
    return;
  Value *Content = Contents.try_emplace(*Where, Before).first->second;
  if (Content != Before && !isInside(Content))
    Comparisons.push_back({EntryStep::MustEqual, Before, Content});
  else if (Content != Before)
    return;
  Presumed.push_back(*Where);
  for (Value *V : Web)
    if (isInside(V) && isa<PHINode>(V))
      Known[V] = N.Equals[V] = Content;
}

Value *Hoisting::invariantOf(Value *V) {
  if (!isInside(V))
    return V;
  // A phi is known only once it has been visited, so failures are not kept.
  if (Value *Same = Known.lookup(V))
    return Same;
  if (auto *Load = dyn_cast<LoadInst>(V)) {
    std::optional<Place> Where =
        Known.contains(V) ? std::nullopt : placeOf(*Load);
    if (!Where)
      return nullptr;
    Presumed.push_back(*Where);
    Value *Content = Contents.try_emplace(*Where, Load).first->second;
    if (Content != Load)
      N.Equals[Load] = Content;
    return Known[V] = Content;
  }
  auto *I = cast<Instruction>(V);
  if (Known.contains(V) || isa<PHINode>(I) || !isSafeToSpeculativelyExecute(I))
    return nullptr;
  Known[V] = nullptr;
  if (!all_of(I->operand_values(), [&](Value *Op) { return invariantOf(Op); }))
    return nullptr;
  return Known[V] = V;
}

bool Hoisting::mayBeStale(Value *V) const {
  SmallSetVector<Value *, 8> Inputs;
  Inputs.insert(V);
  for (size_t K = 0; K < Inputs.size(); ++K) {
    Value *Input = Inputs[K];
    if (Stale.contains(Input))
      return true;
    if (Value *Same = N.Equals.lookup(Input))
      Inputs.insert(Same);
    if (isInside(Input))
      Inputs.insert_range(cast<Instruction>(Input)->operand_values());
  }
  return false;
}

/// If so, nothing that comes later in the nest runs before \p Load first does.
bool Hoisting::runsInEveryIteration(const LoadInst &Load) const {
  const BasicBlock *BB = Load.getParent();
  for (Loop *L = N.Cx.LI.getLoopFor(BB); N.Root && N.Cx.L.contains(L);
       L = L->getParentLoop())
    if (!N.Cx.DT.dominates(BB, L->getLoopLatch()))
      return false;
  return N.Root;
}

bool Hoisting::visit(LoadInst &Load, bool Unguarded) {
  std::optional<Place> Where = placeOf(Load);
  auto IsSafe = [&] {
    if (((Unguarded && OnTrack) || runsInEveryIteration(Load)) &&
        !mayBeStale(Load.getPointerOperand()))
      return true;
    return !isMemoryChecked(N.Cx.F) && !isInside(std::get<0>(*Where)) &&
           isDereferenceableAndAlignedPointer(
               Load.getPointerOperand(), Load.getType(), Load.getAlign(),
               N.Cx.DL, N.Cx.L.getLoopPreheader()->getTerminator());
  };
  if (!Where || !(Read.contains(*Where) || IsSafe())) {
    Mistaken |= Known.try_emplace(&Load, nullptr).first->second != nullptr;
    // A phi may pass this on before it is known to equal what stands for it.
    if (Value *Content = Where ? Contents.lookup(*Where) : nullptr)
      Stale.insert(Content);
    return false;
  }
  Known.erase(&Load);
  Value *Content = invariantOf(&Load);
  if (Read.insert(*Where).second)
    N.Steps.push_back({EntryStep::ReadEarly, &Load, Content});
  if (any_of(Stores, [&](Instruction *S) { return N.mayFlow(*S, Load); }))
    Stale.insert(Content);
  return true;
}

void Hoisting::visit(PHINode &Phi, Value *Only) {
  if (Value *Same = invariantOf(Only); Same && !Known.lookup(&Phi))
    Known[&Phi] = N.Equals[&Phi] = Same;
  if (!OnTrack && !Phi.hasConstantValue())
    Stale.insert(&Phi);
}

void Hoisting::assume(Value *Test, bool Outcome) {
  N.Steps.push_back({EntryStep::MustEqual, Test,
                     ConstantInt::getBool(Test->getContext(), Outcome)});
  if (mayBeStale(Test))
    loseTrack();
}

bool Hoisting::finish() {
  N.Steps.insert(N.Steps.begin(), Comparisons.begin(), Comparisons.end());
  return !Mistaken && all_of(Presumed, [&](const Place &Where) {
    return Read.contains(Where);
  });
}

} // namespace bisheng::nests
