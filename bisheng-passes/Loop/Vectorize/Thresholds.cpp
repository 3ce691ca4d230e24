//===- Thresholds.cpp - How many iterations a plan needs to pay -----------===//
//
// All figures are cycles of a large core.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Thresholds.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"

#include <cmath>

using namespace llvm;
using namespace bisheng;

/// What no caller would notice: this much, and this share of the loop's time.
static constexpr double FreeCycles = 6;
static constexpr double Tolerance = 0.03;
/// The share of its time that a loop may lose to checks that fail.
static constexpr double MostRisked = 0.18;

static constexpr double EnteringSegment = 4;
static constexpr double PerPredicate = 1.2;
static constexpr double PerCheck = 0.6;
static constexpr double PerDivision = 7;
/// Clearing a byte of a private table and adding it to the real one.
static constexpr double PerPrivateByte = 0.4;
static constexpr double SamplingKeys = 120;
/// The scalar steps to an aligned address, and the second segment after them.
static constexpr double Aligning = 20;

static double finishingCycles(const Plan &P, const Node &N) {
  if (N.Kind == Node::Selection)
    return N.selection().KeyAlone ||
                   N.predicate() == CmpInst::BAD_ICMP_PREDICATE
               ? 20
               : 45;
  if (N.Kind == Node::Scan)
    return N.Operands.size() > 1 ? 20 : 6;
  if (N.Uniform && N.isOperation(Instruction::UDiv) && !N.Origin)
    return PerDivision * (P.Cx.Target.HasSmallCores ? 10 : 4);
  if (N.access().PrivateCopies)
    return PerPrivateByte * scratchBytesFor(P, N);
  // The call that copies the buffer out.
  return N.access().Packed && scratchBytesFor(P, N) ? 55 : 0;
}

static double predicateCycles(const Plan &P) {
  SmallPtrSet<const SCEV *, 4> Divisions;
  for (const RuntimePredicate &C : P.Forms.predicates())
    SCEVExprContains(C.Start, [&](const SCEV *Part) {
      if (isa<SCEVUDivExpr>(Part) && !isa<SCEVConstant>(Part->operands()[1]))
        Divisions.insert(Part);
      return false;
    });
  return PerPredicate * P.Forms.predicates().size() +
         PerDivision * Divisions.size();
}

static double checkingCycles(const Plan &P) {
  return predicateCycles(P) + PerCheck * P.Checks.size();
}

static double setupCycles(const Plan &P) {
  double Cycles = EnteringSegment + checkingCycles(P);
  for (const Node *N : P.G.nodes())
    Cycles += finishingCycles(P, *N);
  return Cycles;
}

static double iterationsToSave(double Cycles, double Old, double New,
                               double Share = Tolerance) {
  return (Cycles - FreeCycles) / (std::max(Old - New, 0.0) + Share * Old);
}

/// The scalar loop at its best, when short runs of it overlap each other.
static double fastestIteration(const Plan &P) {
  return P.reduces() ? std::min(P.Before.Idle, P.Before.Operations / 6)
                     : P.Before.Idle;
}

uint64_t bisheng::iterationsToRepay(const Plan &P) {
  if (ignoresCosts())
    return P.HasPrivateTables ? FewestSampledIterations : P.Lanes;
  // Spent for nothing if the arrays overlap, or if the keys do not repeat.
  double AtRisk = (P.Checks.empty() ? 0 : checkingCycles(P)) +
                  (P.HasPrivateTables ? SamplingKeys : 0);
  double Fallback = P.HasPrivateTables ? P.After.Large : P.Before.Large;
  // Dense arithmetic is often given only a few iterations, and seldom overlaps.
  double Weight = P.HasPrivateTables ? 1 : kernelWeightOf(P.Cx.L);
  double Risked = std::min(Tolerance * Weight * Weight, MostRisked);
  // Under a mask that is mixed but predictable, a chunk saves nothing.
  bool AlignsForMask = any_of(P.G.Effects, [](const Node *N) {
    return N->Mask && N->access().IsAligned;
  });
  return std::max<double>(
      {double(P.HasPrivateTables ? FewestSampledIterations : P.Lanes),
       iterationsToSave(setupCycles(P), P.Before.Large, P.After.Large),
       iterationsToSave(setupCycles(P), fastestIteration(P), P.After.Idle,
                        MostSlowdown - 1),
       iterationsToSave(AlignsForMask ? setupCycles(P) + Aligning : 0,
                        P.Before.Large, P.Before.Large, MostSlowdown - 1),
       iterationsToSave(AtRisk, Fallback, Fallback, Risked)});
}

/// Whether each run of the fixed-trip loop may find that single elements of \p
/// Load's array have just been stored.
static bool mayFollowNarrowStore(const Plan &P, const Node &Load) {
  const Loop &L = P.Cx.L;
  const Value *Object =
      getUnderlyingObject(getLoadStorePointerOperand(Load.Origin));
  if (const auto *Global = dyn_cast<GlobalVariable>(Object);
      Global && Global->isConstant())
    return false;
  auto Writes = [&](const Instruction &I) {
    const auto *Store = dyn_cast<StoreInst>(&I);
    if (!Store)
      return isa<CallBase>(I) && !isa<IntrinsicInst>(I) && I.mayWriteToMemory();
    // Another fixed-trip loop's stores are likely to become vectors too.
    const Loop *Own = P.Cx.LI.getLoopFor(I.getParent());
    bool IsFixedTrip =
        Own->isInnermost() && P.Cx.SE.getSmallConstantTripCount(Own);
    return !IsFixedTrip && !Store->getValueOperand()->getType()->isVectorTy() &&
           getUnderlyingObject(Store->getPointerOperand()) == Object;
  };
  // A local array is the other pass's, or else UsedByElement refuses the
  // fixed-trip loop.
  if (isa<AllocaInst>(Object))
    return false;
  return !L.getParentLoop() ||
         any_of(L.getParentLoop()->blocks(),
                [&](const BasicBlock *BB) { return any_of(*BB, Writes); });
}

Error bisheng::checkSurvivesStall(const Plan &P) {
  // The second pass of a transform shares the wait.
  bool HasTwoPasses = any_of(P.G.Effects, [](const Node *N) {
    return N->Kind == Node::Store &&
           isa<AllocaInst>(
               getUnderlyingObject(getLoadStorePointerOperand(N->Origin)));
  });
  double Margin =
      P.FixedTrips * (MostSlowdown * P.Before.Large - P.After.Large);
  if (!ignoresCosts() && Margin * (HasTwoPasses ? 2 : 1) < costs::StallCycles &&
      any_of(P.G.Effects, [&](const Node *N) {
        return N->Kind == Node::Load && !P.isScalar(N) &&
               mayFollowNarrowStore(P, *N);
      }))
    return refuse(Reason::MayStall);
  return Error::success();
}

uint64_t bisheng::iterationsToRepayFixedTrip(const Plan &P) {
  constexpr double LeastSaved = 1.5;
  if (ignoresCosts())
    return P.Lanes;
  double Cycles = LeastSaved + checkingCycles(P) - PerPredicate;
  for (const Node *N : P.G.nodes())
    Cycles += finishingCycles(P, *N) / 4 +
              (P.isGuessed(*N) ? P.FixedTrips * N->Width / 4.0 : 0);
  // The shuffles of a fixed-trip loop overlap the scalar work around it.
  double Saved = (P.Before.blended() - P.After.blended()) / 5;
  return Saved > 0 ? std::ceil(Cycles / Saved) : UINT32_MAX;
}

SmallVector<RuntimePredicate> bisheng::earlyChecks(const Plans &All) {
  auto Predicates = [](const Plan &P) {
    SmallVector<RuntimePredicate> Required(P.Checks);
    copy_if(P.Forms.predicates(), std::back_inserter(Required),
            [](const RuntimePredicate &C) {
              return C.Role == RuntimePredicate::Final && C.Step == 0;
            });
    return Required;
  };
  const SegmentSymbols &Symbols = All.front()->Symbols;
  SmallVector<RuntimePredicate> Shared = Predicates(*All.front());
  erase_if(Shared, [&](const RuntimePredicate &C) {
    return any_of(ArrayRef{C.Start, C.Bound},
                  [&](const SCEV *S) {
                    return Symbols.dependsOnLength(S) ||
                           Symbols.dependsOnPhi(S);
                  }) ||
           any_of(drop_begin(All), [&](const auto &P) {
             return !is_contained(Predicates(*P), C);
           });
  });
  return Shared;
}

void bisheng::chargeForBoundaries(const Plans &Ranges, const Plan *ByLLVM) {
  if (ignoresCosts() || !hasSeveralSegments(Ranges))
    return;
  const Plan &Main = *Ranges.front();
  // An open test starts a range of its own. Other boundaries are at the edges,
  // or come round again only after many iterations.
  double Segments = 1 + Main.Forms.openTests().size() + Main.Crosses;
  double Choices = 2 * Segments + 1;
  double PlansTried = (1 + Ranges.size()) / 2.0;
  double Cycles =
      Choices * (EnteringSegment + PlansTried * predicateCycles(Main));
  double Old = 0;
  double New = 0;
  for (const auto &P : Ranges) {
    double Share = 1.0 / Ranges.size();
    double Otherwise = ByLLVM ? std::min(ByLLVM->After.Large, P->Before.Large)
                              : P->Before.Large;
    Cycles +=
        Share * Segments *
        (setupCycles(*P) + P->Lanes / 2.0 * (P->Before.Large - P->After.Large));
    Old += Share * Otherwise;
    New += Share * P->After.Large;
  }
  for (const auto &P : Ranges)
    P->MinIterations =
        std::max<double>(P->MinIterations, iterationsToSave(Cycles, Old, New));
}
