//===- KeepNests.cpp - Keep short outer loops whole -----------------------===//
//
//   for (c = 0; c < 8; c++)
//     for (r = 0; r < n; r++)  hits[c] += rows[r][c] <= limit[c];
//
// Long before nests are optimized, LLVM would turn this into eight loops that
// each walk a column. We put its unrolling off until we have had our turn.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Nest/Nest.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Kept.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace bisheng;

/// Fewer iterations fill no vector, and LLVM does not unroll more.
static constexpr unsigned LeastTrips = 4;
static constexpr unsigned MostTrips = 64;

/// Whether \p Access walks down a column, and \p Outer goes on to the next one.
static bool walksColumns(Instruction &Access, const Loop &Outer,
                         ScalarEvolution &SE) {
  const SCEV *Size = SE.getElementSize(&Access);
  const auto *Down =
      dyn_cast<SCEVAddRecExpr>(SE.getSCEV(getLoadStorePointerOperand(&Access)));
  const auto *Across =
      Down ? dyn_cast<SCEVAddRecExpr>(Down->getStart()) : nullptr;
  return Across && Across->getLoop() == &Outer &&
         Across->getStepRecurrence(SE) == Size &&
         Down->getStepRecurrence(SE) != Size;
}

PreservedAnalyses KeepNestsPass::run(Loop &L, LoopAnalysisManager &,
                                     LoopStandardAnalysisResults &Analyses,
                                     LPMUpdater &) {
  const Function &F = *L.getHeader()->getParent();
  // A link's switches, or a caller's, may differ from those that it was kept
  // by.
  if (!isEnabled(F, Transformation::OuterVectorize) ||
      errorToBool(checkFunction(F, Analyses.TTI))) {
    release(L, KeptAs::Nest);
    return PreservedAnalyses::all();
  }
  if (L.isInnermost() || !canKeep(L))
    return PreservedAnalyses::all();
  unsigned Trips = Analyses.SE.getSmallConstantTripCount(&L);
  if (Trips < LeastTrips || Trips > MostTrips)
    return PreservedAnalyses::all();

  bool MayGain = false;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      if (errorToBool(checkInstruction(I, nests::isModelled)))
        return PreservedAnalyses::all();
      MayGain |= isa<LoadInst, StoreInst>(I) && walksColumns(I, L, Analyses.SE);
    }
  if (MayGain)
    keep(L, KeptAs::Nest);
  return PreservedAnalyses::all();
}
