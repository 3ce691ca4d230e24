//===- Unswitch.cpp - A loop for each case of a switch --------------------===//
//
//   for (i = 0; i < n; i++)                switch (mode) {
//     switch (mode) {                      case Add: for (...) o[i] = a[i] + k;
//     case Add: o[i] = a[i] + k; ...  ->   case Mul: for (...) o[i] = a[i] * k;
//     case Mul: o[i] = a[i] * k; ...       }
//
// A vector loop would otherwise run every case. LLVM does this at -O3 only, and
// to any loop; we lend it those that a vectorizer can then take.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/PublicValues.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SimpleLoopUnswitch.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

static SwitchInst *invariantSwitchOf(const Loop &L) {
  for (BasicBlock *BB : L.blocks())
    if (auto *Switch = dyn_cast<SwitchInst>(BB->getTerminator());
        Switch && L.isLoopInvariant(Switch->getCondition()))
      return Switch;
  return nullptr;
}

/// Whether LLVM's pass could branch on a secret in \p Test, a select's
/// condition. It may choose any invariant test, and any invariant term of a
/// larger one.
static bool hasSecretTerm(Value *Test, const Loop &L,
                          const PublicValues &Public) {
  SmallSetVector<Value *, 8> Terms;
  Terms.insert(Test);
  for (size_t K = 0; K < Terms.size(); ++K) {
    Value *Term = Terms[K];
    if (L.isLoopInvariant(Term)) {
      if (!Public.contains(Term))
        return true;
    } else if (match(Term, m_LogicalOp())) {
      Terms.insert_range(cast<Instruction>(Term)->operand_values());
    }
  }
  return false;
}

static Error checkPays(Loop &L, const SwitchInst &Switch, double TimeShare,
                       FunctionAnalysisManager &FAM) {
  // What LLVM's vectorizer adds for each case, and what that saves.
  constexpr double Instructions = 50;
  constexpr double Saving = 0.75;
  if (Error Refusal = checkEligibility(L, FAM))
    return Refusal;
  auto &SE =
      FAM.getResult<ScalarEvolutionAnalysis>(*L.getHeader()->getParent());
  if (!SE.hasLoopInvariantBackedgeTakenCount(&L))
    return refuse(Reason::UnknownCount);
  PublicValues Public(L, L.getBlocks(), SE);
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (isa<SelectInst>(I) && hasSecretTerm(I.getOperand(0), L, Public))
        return refuse(Reason::MayBeSecret);
      else if (auto *Store = dyn_cast<StoreInst>(&I);
               Store &&
               !isa<SCEVAddRecExpr>(SE.getSCEV(Store->getPointerOperand())))
        return refuse(Reason::NotProfitable);
  SmallPtrSet<const BasicBlock *, 8> Cases(from_range, successors(&Switch));
  return checkWorthItsSize(Instructions * Cases.size(), TimeShare, Saving);
}

namespace {

/// LLVM's pass, on the chosen loops alone.
struct OnChosenLoops : PassInfoMixin<OnChosenLoops> {
  SmallPtrSet<const Loop *, 4> *Chosen;

  PreservedAnalyses run(Loop &L, LoopAnalysisManager &LAM,
                        LoopStandardAnalysisResults &Analyses,
                        LPMUpdater &Updater) const {
    if (!Chosen->erase(&L))
      return PreservedAnalyses::all();
    // The loop and its header may not survive.
    RemarkPlace Where(L);
    Where.Block = L.getLoopPreheader();
    PreservedAnalyses Preserved = SimpleLoopUnswitchPass(/*NonTrivial=*/true)
                                      .run(L, LAM, Analyses, Updater);
    if (Preserved.areAllPreserved())
      Remark(Transformation::Unswitch, L, Reason::NotWorthItsSize)
          << "switch left in its loop";
    else
      Remark(Transformation::Unswitch, Where, "Unswitched")
          << "moved a test out of the loop";
    return Preserved;
  }
};

} // namespace

PreservedAnalyses UnswitchPass::run(Function &F, FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::Unswitch))
    return PreservedAnalyses::all();
  SmallPtrSet<const Loop *, 4> Chosen;
  std::optional<TimeShares> Shares;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    SwitchInst *Switch = L->isInnermost() ? invariantSwitchOf(*L) : nullptr;
    if (!Switch)
      continue;
    if (!Shares)
      Shares.emplace(F, FAM);
    if (Error Refusal = checkPays(*L, *Switch, Shares->of(*L), FAM))
      Remark(Transformation::Unswitch, *L, std::move(Refusal))
          << "switch left in its loop";
    else
      Chosen.insert(L);
  }
  if (Chosen.empty())
    return PreservedAnalyses::all();
  FunctionPassManager FPM;
  FPM.addPass(createFunctionToLoopPassAdaptor(OnChosenLoops{{}, &Chosen}));
  FPM.addPass(SimplifyCFGPass());
  FPM.run(F, FAM);
  return PreservedAnalyses::none();
}
