//===- KeepLoops.cpp - Keep loops whole until their turn ------------------===//
//
//   for (y = 0; y < 8; y++, out += stride, in += stride)
//     for (x = 0; x < 8; x++)  out[x] = (out[x] + in[x] + 1) >> 1;
//
// A fixed-trip loop is kept only if a plan for it can be made now, and
// unrolling would gain nothing but the loop's own counting. The choice is made
// anew in each function that the loop is inlined into.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/FixedTrip/FixedTrip.h"
#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Thresholds.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Kept.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace bisheng;

/// A loop around a fixed-trip loop is no loop over rows beyond this many of
/// them.
static constexpr unsigned MostRows = 16;
/// Vectorizers take this many elements for the fields of one iteration.
static constexpr int64_t MostFields = 16;

static bool isShort(const Loop &L, ScalarEvolution &SE, unsigned Most) {
  unsigned Trips = SE.getSmallConstantTripCount(&L);
  return Trips && Trips <= Most;
}

/// Whether a copy for each iteration would compute with constants.
static bool foldsWhenUnrolled(const Plan &P) {
  return any_of(P.G.nodes(), [&](const Node *N) {
    if (N->Kind == Node::Affine)
      return !N->Uniform && !N->Users.empty();
    const auto *Table =
        N->isAccess() ? dyn_cast<GlobalVariable>(objectOf(*N)) : nullptr;
    return P.isScalar(N) || (Table && Table->isConstant());
  });
}

/// Whether the loop around the fixed-trip loop is long and goes from one short
/// row right on to the next. Unrolled, the fixed-trip loop is then a part of a
/// vector loop.
static bool isInDenseLoop(const Plan &P) {
  ScalarEvolution &SE = P.Cx.SE;
  Loop *Outer = P.Cx.L.getParentLoop();
  if (!Outer || Outer->getSubLoops().size() > 1 ||
      isShort(*Outer, SE, MostRows) || P.FixedTrips > MostFields ||
      errorToBool(checkWithoutProfile(*Outer, P.Cx.LI, P.Cx.TTI)))
    return false;
  return all_of(P.G.Effects, [&](const Node *N) {
    if (!N->isAccess())
      return true;
    if (!N->form() && !N->access().Period)
      return false;
    const SCEV *First =
        P.Symbols.after(SE.getZero(P.Cx.IndexTy),
                        N->access().Period ? N->table().Base : N->form().Start);
    const auto *Walk = dyn_cast<SCEVAddRecExpr>(First);
    if (!Walk || Walk->getLoop() != Outer)
      return N->Kind == Node::Load && SE.isLoopInvariant(First, Outer);
    const auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE));
    return Step &&
           Step->getAPInt().abs().ule(P.FixedTrips * bytesOf(*N) / N->Width) &&
           Step->getAPInt().abs().ult(MostFields * bytesOf(*N) / N->Width);
  });
}

static Error checkWorthKeeping(Loop &L, LoopStandardAnalysisResults &Analyses) {
  if (Error Refusal = checkWithoutProfile(L, Analyses.LI, Analyses.TTI))
    return Refusal;
  LoopContext Cx(L, Analyses);
  Planner Search(Cx, Stage::OnFixedTrips);
  Expected<Plans> All = Search.run();
  if (!All)
    return All.takeError();
  const Plan &P = *All->front();
  if (!needsUs(P))
    return refuse(Reason::LeftToLLVM);
  if (ignoresCosts())
    return Error::success();

  if (foldsWhenUnrolled(P))
    return refuse(Reason::BetterUnrolled);
  if (usesScalarArray(P))
    return refuse(Reason::UsedByElement);
  if (isInDenseLoop(P))
    return refuse(Reason::OuterLoopIsBetter);
  // Only a helper's callers can show what is stored before it runs.
  bool AwaitsCaller = !L.getParentLoop() && Cx.F.isDiscardableIfUnused() &&
                      !Cx.F.hasFnAttribute(Attribute::NoInline);
  return AwaitsCaller ? Error::success() : checkSurvivesStall(P);
}

PreservedAnalyses KeepFixedTripPass::run(Loop &L, LoopAnalysisManager &,
                                         LoopStandardAnalysisResults &Analyses,
                                         LPMUpdater &) {
  Function &F = *L.getHeader()->getParent();
  release(L, KeptAs::Block);
  if (!isShort(L, Analyses.SE, MaxFixedTrips) ||
      !isEnabled(F, Transformation::SmallBlock) || !canKeep(L))
    return PreservedAnalyses::all();
  // Each copy of a fixed-trip loop would get checks of its own.
  bool Keeps = any_of(L, [](Loop *In) { return isKept(*In, KeptAs::Block); });
  if (isFixedTrip(L, Analyses.SE)) {
    Error Refusal = checkWorthKeeping(L, Analyses);
    Keeps = !Refusal;
    if (Refusal)
      remarkFixedTripRefused(L, std::move(Refusal));
  }
  if (Keeps)
    keep(L, KeptAs::Block);
  return PreservedAnalyses::all();
}
