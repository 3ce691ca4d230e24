//===- VectorizePass.cpp - Vectorize what LLVM cannot ---------------------===//

#include "bisheng-passes/Loop/Vectorize/VectorizePass.h"
#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/Loop/Vectorize/CodeSize.h"
#include "bisheng-passes/Loop/Vectorize/CostModel.h"
#include "bisheng-passes/Loop/Vectorize/Pairs.h"
#include "bisheng-passes/Loop/Vectorize/Rewrite.h"
#include "bisheng-passes/Loop/Vectorize/Rows.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

/// Only a loop that is most of its function is worth one more copy.
static constexpr double ShareForShortRows = 0.75;

void bisheng::remarkVectorized(const Plans &All) {
  const Loop &L = All.front()->Cx.L;
  std::set<Transformation> Used;
  for (const auto &P : All)
    Used.insert(P->Used.begin(), P->Used.end());
  const Plan &Main = *All.front();
  for (Transformation T : Used)
    Remark(T, L, "Vectorized")
        << "vectorized loop (lanes: " << ore::NV("Lanes", Main.Lanes)
        << ", scalar operations: "
        << ore::NV("ScalarOperations", unsigned(Main.Scalar.count()))
        << ", overlap checks: "
        << ore::NV("Checks", unsigned(Main.Checks.size()))
        << ", versions: " << ore::NV("Versions", unsigned(All.size())) << ")";
}

static void remarkRefused(const Loop &L, Reason Why) {
  bool IsAboutExits =
      is_contained({Reason::ExitNeedsStore, Reason::ExitMayFault,
                    Reason::ReadAheadForbidden, Reason::ReadAheadUnaligned},
                   Why);
  Remark(IsAboutExits ? Transformation::EarlyExit
                      : Transformation::LoopDistribute,
         L, Why)
      << "loop left scalar";
}

/// Brings \p L into the form that LoopContext describes, as LLVM's vectorizer
/// does with every loop, so that a refusal changes no code.
static Error normalize(Loop &L, Function &F, FunctionAnalysisManager &FAM,
                       bool &Changed) {
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  if (!L.isLoopSimplifyForm() ||
      !isa<BranchInst>(L.getLoopLatch()->getTerminator()))
    return refuse(Reason::ControlFlow);
  Changed |= formLCSSA(L, DT, &LI, &SE);
  return Error::success();
}

/// Checks \p L, and again if it failed only for its pairs of floats.
static Error admit(Loop &L, Function &F, FunctionAnalysisManager &FAM,
                   bool &Changed) {
  auto Allowed = [&](const CallInst &Call) {
    return isEnabled(F, Transformation::QuietMath) &&
           quietFormOf(Call, FAM.getResult<TargetLibraryAnalysis>(F));
  };
  Error Refusal = checkEligibility(L, FAM, Allowed);
  if (!Refusal)
    return normalize(L, F, FAM, Changed);
  Reason Why = reasonOf(std::move(Refusal));
  if (Why != Reason::UnsupportedInstruction ||
      !isEnabled(F, Transformation::LoopDistribute) ||
      errorToBool(normalize(L, F, FAM, Changed)) || !splitPairs(L))
    return refuse(Why);
  Changed = true;
  FAM.getResult<ScalarEvolutionAnalysis>(F).forgetLoop(&L);
  return checkEligibility(L, FAM, Allowed);
}

/// Keeps the conditional moves that stock's code has for a floating-point key.
/// For an integer key it has branches, which are faster where they are
/// predicted.
static void keepChoicesBranchless(Loop &L, ScalarEvolution &SE) {
  // A branch lets the load of the best element so far start early.
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (auto *Load = dyn_cast<LoadInst>(&I))
        if (const SCEV *Address = SE.getSCEV(Load->getPointerOperand());
            SE.getLoopDisposition(Address, &L) == ScalarEvolution::LoopVariant)
          return;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (isa<SelectInst>(I) && I.getType()->isIntOrPtrTy() &&
          isa<FCmpInst>(I.getOperand(0)))
        keepBranchless(I);
}

static Error vectorize(Loop &L, Stage When, FunctionAnalysisManager &FAM,
                       std::optional<TimeShares> &Shares, bool &Changed) {
  Function &F = *L.getHeader()->getParent();
  if (Error Refusal = admit(L, F, FAM, Changed))
    return Refusal;
  // Taken before the first rewrite, whose own loops would distort them.
  if (!Shares)
    Shares.emplace(F, FAM);
  double Weight = kernelWeightOf(L);
  if (Error Refusal = checkWorthPlanning(L, Weight * Shares->of(L)))
    return Refusal;
  LoopContext Cx(L, FAM);
  Planner Search(Cx, When);
  Expected<Plans> All = Search.run();
  if (!All)
    return All.takeError();
  if (usualTripsOf(*All->front()).value_or(UINT64_MAX) <
      shortestVectorRun(*All))
    return refuse(Reason::FewIterations);
  if (Error Refusal = checkWorthItsSize(*All, Shares->of(L), Weight))
    return Refusal;

  remarkVectorized(*All);
  if (uses(*All, Transformation::Selection) && Cx.Target.BranchesOnSelects &&
      All->back()->Checks.empty())
    keepChoicesBranchless(L, Cx.SE);
  if (Shares->of(L) >= ShareForShortRows)
    rewriteSparingShortRows(*All, FAM);
  else
    rewriteLoop(*All);

  // Where our loops decline at run time, the program must get what it had.
  const Plan &Last = *All->back();
  bool SeldomDeclines =
      All->size() == 1 && !uses(*All, Transformation::RangeSplit) &&
      !hasSeveralSegments(*All) && !leavesRestToLLVM(*All) &&
      Last.Checks.empty() && Last.Assumed.UnitStrides.empty() &&
      Last.MinIterations <= 16;
  addStringMetadataToLoop(&L, SeldomDeclines ? VectorizedTag : RewrittenTag, 1);
  return Error::success();
}

static SmallVector<BasicBlock *> innermostHeaders(LoopInfo &LI) {
  SmallVector<BasicBlock *> Headers;
  for (Loop *L : LI.getLoopsInPreorder())
    if (L->isInnermost() && !isTransformed(*L))
      Headers.push_back(L->getHeader());
  return Headers;
}

PreservedAnalyses VectorizePass::run(Function &F,
                                     FunctionAnalysisManager &FAM) const {
  if (hasNoLoopTransformations(F) ||
      innermostHeaders(FAM.getResult<LoopAnalysis>(F)).empty())
    return PreservedAnalyses::all();

  bool Changed = !simplifyLoops(F, FAM).areAllPreserved();
  unsigned Rewrites = 0;
  std::optional<TimeShares> Shares;
  for (BasicBlock *Header : innermostHeaders(FAM.getResult<LoopAnalysis>(F))) {
    Loop &L = *FAM.getResult<LoopAnalysis>(F).getLoopFor(Header);
    Error Refusal = Rewrites == MaxRewritesInFunction
                        ? refuse(Reason::TooManyLoops)
                        : vectorize(L, When, FAM, Shares, Changed);
    if (!Refusal) {
      ++Rewrites;
      FAM.invalidate(F, PreservedAnalyses::none());
      continue;
    }
    Reason Why = reasonOf(std::move(Refusal));
    if (When == Stage::AfterLLVM)
      remarkRefused(L, Why);
  }

  if (Rewrites) {
    EarlyCSEPass().run(F, FAM);
    return PreservedAnalyses::none();
  }
  if (!Changed)
    return PreservedAnalyses::all();
  PreservedAnalyses Kept;
  Kept.preserve<LoopAnalysis>().preserve<DominatorTreeAnalysis>();
  return Kept.preserve<ScalarEvolutionAnalysis>();
}
