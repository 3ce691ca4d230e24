//===- NestPass.cpp - Optimize nests of loops -----------------------------===//
//
// Runs before the vectorizers, which then take the innermost loops of both the
// new code and the old. docs/nests.md describes what it does.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Loop/Nest/Plan.h"
#include "bisheng-passes/Loop/Nest/Regions.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Kept.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/DeadStoreElimination.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SROA.h"

using namespace llvm;
using namespace bisheng;
using namespace nests;

/// The analyses of the function are computed anew after each rewrite.
/// Refusals.def quotes this.
static constexpr size_t MaxRewritesInFunction = 64;
static constexpr size_t MaxLoopsInChain = 6;
/// A plan for an outer loop replaces those for the loops in it if it is this
/// much better.
static constexpr double OuterMargin = 1.1;

namespace {

/// A region to rewrite, in terms that survive the rewriting of others.
struct Choice {
  BasicBlock *Header;
  size_t Loops;
  double Gain;
};

class NestOptimizer {
public:
  NestOptimizer(Function &F, FunctionAnalysisManager &FAM) : F(F), FAM(FAM) {}

  void choose(ArrayRef<Loop *> Siblings, SmallVectorImpl<Choice> &Chosen);
  bool rewrite(const Choice &C);

private:
  void chooseFor(Loop &L, SmallVectorImpl<Choice> &Chosen);
  Expected<NestPlan> planFor(const Region &Code);
  Expected<double> gainOf(const Region &Code);
  LoopInfo &loops() { return FAM.getResult<LoopAnalysis>(F); }

  Function &F;
  FunctionAnalysisManager &FAM;
  std::optional<TimeShares> Shares;
};

} // namespace

static void remarkRefused(const Loop &L, Transformation Under, Error Refusal) {
  Remark(Under, L, std::move(Refusal))
      << (Under == Transformation::Fuse ? "loop not fused with the next"
                                        : "nest left in order");
}

/// \p Code must have passed checkRegion().
Expected<NestPlan> NestOptimizer::planFor(const Region &Code) {
  for (Loop *L : Code.Loops)
    formLCSSARecursively(*L, FAM.getResult<DominatorTreeAnalysis>(F), &loops(),
                         &FAM.getResult<ScalarEvolutionAnalysis>(F));
  return planNest(Code, FAM);
}

static CodeSize codeSizeOf(const NestPlan &P) {
  return CodeSize()
      .add(CodeSize::NestOperation, P.Size)
      .add(CodeSize::ExtentCheck, double(P.Checks.Pairs.size()));
}

Expected<double> NestOptimizer::gainOf(const Region &Code) {
  if (Error Refusal = checkRegion(Code, FAM))
    return Refusal;
  if (!Shares)
    Shares.emplace(F, FAM);
  // Neighbours are common, and fusing them seldom saves much.
  for (Loop *L : Code.Loops)
    if (Error Refusal = checkWorthPlanning(
            *L, Shares->ofNests(Code.Loops) / (Code.Loops.size() > 1 ? 4 : 1)))
      return Refusal;
  Expected<NestPlan> P = planFor(Code);
  if (!P)
    return P.takeError();
  double Saving = 1 - 1 / P->gain();
  // Most data is too small for its order in the cache to matter.
  if (auto *Waves = std::get_if<Wavefront>(&P->Schedule);
      Waves && !Waves->IsUnrolled && !Waves->IsInStep)
    Saving *= 0.6;
  if (Error Refusal = checkWorthItsSize(codeSizeOf(*P),
                                        Shares->ofNests(Code.Loops), Saving))
    return Refusal;
  // Rows in a used heap are often out of order, so a plan that can do without
  // that order comes first.
  bool NeedsOrder = any_of(P->Checks.Pairs, [&](auto Pair) {
    return P->Checks.Extents[Pair.first].isTable();
  });
  return NeedsOrder ? std::min(P->gain(), 1.5) : P->gain();
}

static double bestGainOf(ArrayRef<Choice> Choices) {
  double Best = 0;
  for (const Choice &C : Choices)
    Best = std::max(Best, C.Gain);
  return Best;
}

void NestOptimizer::chooseFor(Loop &L, SmallVectorImpl<Choice> &Chosen) {
  if (L.isInnermost())
    return;
  SmallVector<Choice> Inside;
  choose(L.getSubLoops(), Inside);
  Expected<double> Gain = gainOf(regionOf(L, loops()));
  if (!Gain)
    remarkRefused(L, Transformation::OuterVectorize, Gain.takeError());
  else if (ignoresCosts() ? Inside.empty() || L.getNumBlocks() % 4 != 0
                          : *Gain > OuterMargin * bestGainOf(Inside))
    Inside = {{L.getHeader(), 1, *Gain}};
  append_range(Chosen, Inside);
}

void NestOptimizer::choose(ArrayRef<Loop *> Siblings,
                           SmallVectorImpl<Choice> &Chosen) {
  SmallPtrSet<Loop *, 8> Taken;
  for (Loop *L : Siblings) {
    size_t Before = Chosen.size();
    chooseFor(*L, Chosen);
    if (Chosen.size() != Before)
      Taken.insert(L);
  }
  // Loops that gain nothing alone may gain from their neighbours.
  for (Loop *L : Siblings) {
    std::optional<Choice> Best;
    Region Code = regionOf(*L, loops());
    while (!Taken.contains(L) && Code.Loops.size() < MaxLoopsInChain &&
           addNextLoop(Code, loops()) && !Taken.contains(Code.Loops.back())) {
      Expected<double> Gain = gainOf(Code);
      if (!Gain) {
        remarkRefused(*Code.Loops.end()[-2], Transformation::Fuse,
                      Gain.takeError());
        break;
      }
      Best = {L->getHeader(), Code.Loops.size(), *Gain};
    }
    if (Best) {
      Chosen.push_back(*Best);
      Taken.insert_range(ArrayRef(Code.Loops).take_front(Best->Loops));
    }
  }
}

static StringRef describe(Transformation T) {
  switch (T) {
  case Transformation::OuterVectorize:
    return "vectorized outer loop";
  case Transformation::UnrollAndJam:
    return "unrolled and jammed loop";
  case Transformation::Interchange:
    return "interchanged loops";
  case Transformation::Tile:
    return "tiled nest";
  case Transformation::Fuse:
    return "fused loops";
  default:
    return "skewed nest";
  }
}

bool NestOptimizer::rewrite(const Choice &C) {
  simplifyLoops(F, FAM);
  Loop &L = *loops().getLoopFor(C.Header);
  Region Code = regionOf(L, loops());
  while (Code.Loops.size() < C.Loops)
    if (!addNextLoop(Code, loops()))
      return false;
  // Earlier rewrites may have changed the code since it was chosen.
  Error Refusal = checkRegion(Code, FAM);
  Expected<NestPlan> P =
      Refusal ? Expected<NestPlan>(std::move(Refusal)) : planFor(Code);
  if (!P) {
    remarkRefused(L, Transformation::OuterVectorize, P.takeError());
    return false;
  }
  for (Transformation T : P->Used)
    Remark(T, L, "Reordered")
        << describe(T) << " (overlap checks: "
        << ore::NV("Checks", unsigned(P->Checks.Pairs.size())) << ")";
  codeSizeOf(*P).record(F);
  rewriteNest(*P);
  P->Tree.reset();
  FAM.invalidate(F, PreservedAnalyses::none());
  return true;
}

/// Readies the new loops for the vectorizers.
static void cleanUp(Function &F, FunctionAnalysisManager &FAM) {
  FunctionPassManager FPM;
  FPM.addPass(SROAPass(SROAOptions::PreserveCFG));
  FPM.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  FPM.addPass(DSEPass());
  FPM.addPass(ADCEPass());
  FPM.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                              /*UseMemorySSA=*/true));
  FPM.run(F, FAM);
}

PreservedAnalyses NestPass::run(Function &F, FunctionAnalysisManager &FAM) {
  LoopInfo &LI = FAM.getResult<LoopAnalysis>(F);
  releaseAll(LI, KeptAs::Nest);
  if (hasNoLoopTransformations(F) ||
      (LI.getTopLevelLoops().size() == 1 && (*LI.begin())->isInnermost()))
    return PreservedAnalyses::all();
  // LLVM's vectorizer, which comes next, asks for the same forms.
  simplifyLoops(F, FAM);

  NestOptimizer Optimizer(F, FAM);
  SmallVector<Choice> Chosen;
  Optimizer.choose(to_vector(reverse(FAM.getResult<LoopAnalysis>(F))), Chosen);
  for (; Chosen.size() > MaxRewritesInFunction; Chosen.pop_back())
    remarkRefused(
        *FAM.getResult<LoopAnalysis>(F).getLoopFor(Chosen.back().Header),
        Transformation::OuterVectorize, refuse(Reason::TooManyNests));
  bool Changed = false;
  for (const Choice &C : Chosen)
    Changed |= Optimizer.rewrite(C);
  if (Changed) {
    cleanUp(F, FAM);
    return PreservedAnalyses::none();
  }
  PreservedAnalyses Kept;
  Kept.preserve<LoopAnalysis>().preserve<DominatorTreeAnalysis>();
  return Kept.preserve<ScalarEvolutionAnalysis>();
}
