//===- Lanes.cpp - How long a chunk is, and what stays scalar -------------===//
//
// Dependence cycles and scattered accesses must run lane by lane. Any other
// node may go either way, and each value that crosses between the two sides has
// to be taken apart or put together. The cheapest split is a minimum cut.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/CostModel.h"
#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Support/MinCut.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

/// No value may need more registers than this, or the loop would spill.
static constexpr unsigned MaxRegistersPerValue = 4;
/// A bound on the scalar code of one chunk, in nodes.
static constexpr unsigned MaxRepeatedNodes = 192;

/// A longer chunk leaves more to the scalar loop, which we weigh for a loop of
/// this many iterations. It must also be worth its code.
static constexpr double UsualIterations = 500;
static constexpr double LongIterations = 4000;
static constexpr double GainForLongerChunk = 1.06;
/// The back end often finds instructions for a full register that we do not.
static constexpr double GainForFullRegisters = 0.99;
/// The gain, on a large or on a small core, that is worth the added code.
static constexpr double MinGainOnLargeCore = 1.2;
static constexpr double MinGainOnSmallCore = 1.3;
/// Without vectors. A divider works beside the other units, as no product does.
static constexpr double MinGainForDivider = 1.5;

static bool mustBeVector(const Node &N) {
  return N.Width > 1 || N.access().Packed || N.access().IsAligned ||
         N.access().Run || N.access().Period || N.isOperation(Node::Lookup) ||
         !(N.isAccess() || N.Kind == Node::Operation ||
           N.Kind == Node::Carried) ||
         (N.Kind == Node::Carried && !N.next()->members().empty() &&
          N.Users.empty());
}

static bool mustBeScalar(const Node &N) {
  if (N.Kind == Node::Operation)
    return !N.Uniform && (N.Mask || !hasVectorForm(N));
  if (!N.isAccess())
    return false;
  return layoutOf(N) == Layout::GatherScatter ||
         (layoutOf(N) == Layout::Uniform && (N.Kind == Node::Store || N.Mask));
}

/// The nodes to run lane by lane, given those that must.
static BitVector cheapestSplit(const Plan &P, const CostModel &Costs,
                               const BitVector &Forced) {
  MinCut Cut;
  for (size_t K = 0; K < Forced.size(); ++K)
    Cut.addVertex();
  unsigned ScalarSide = Cut.addVertex();
  unsigned VectorSide = Cut.addVertex();
  auto Weight = [](const Cost &C) { return int64_t(4 * C.weight()); };

  for (const Node *N : P.G.nodes()) {
    if (N->Uniform || N->Kind == Node::Affine)
      continue;
    unsigned V = N->Position;
    Cut.addEdge(ScalarSide, V,
                Forced[V] ? MinCut::Uncuttable : Weight(Costs.asVector(*N)));
    Cut.addEdge(V, VectorSide,
                mustBeVector(*N) ? MinCut::Uncuttable
                                 : Weight(Costs.asScalar(*N)));
    // A value crosses once, however many users it has on the other side.
    unsigned AnyVectorUser = Cut.addVertex();
    unsigned AnyScalarUser = Cut.addVertex();
    Cut.addEdge(V, AnyVectorUser, Weight(Costs.toVector(*N)));
    Cut.addEdge(AnyScalarUser, V, Weight(Costs.toLanes(*N)));
    for (const Node *User : N->Users) {
      Cut.addEdge(AnyVectorUser, User->Position, MinCut::Uncuttable);
      Cut.addEdge(User->Position, AnyScalarUser, MinCut::Uncuttable);
    }
  }
  BitVector Scalar = Cut.sourceSide(ScalarSide, VectorSide);
  Scalar.resize(Forced.size());
  return Scalar;
}

static std::optional<BitVector> splitFor(const Plan &P, unsigned Lanes) {
  BitVector Forced = DependenceGraph(P, Lanes).nodesInCycles();
  for (const Node *N : P.G.nodes()) {
    if (mustBeScalar(*N))
      Forced.set(N->Position);
    if (Forced[N->Position] && mustBeVector(*N))
      return std::nullopt;
  }
  return cheapestSplit(P, CostModel(P, Lanes), Forced);
}

/// Whether the loop's masks only feed counts, in a body with no branch.
static bool onlyCountsMasks(const Plan &P) {
  return any_of(P.G.nodes(),
                [](const Node *N) { return N->isNarrowCount(); }) &&
         all_of(P.G.Effects, [](const Node *N) {
           return N->Kind == Node::Load && !N->Mask;
         });
}

static bool suitsLanes(const Plan &P, const Node &N, unsigned Lanes) {
  if (N.Uniform || N.Kind == Node::Affine || N.Kind == Node::Counter ||
      (N.next() && N.next()->isNarrowCount()))
    return true;
  if ((N.access().Packed && Lanes < lanesPerPermute(P.Cx, N)) ||
      Lanes < std::max(N.access().Run, N.access().Period))
    return false;
  // The back ends take a wider mask apart bit by bit when it crosses a branch.
  if ((N.Ty->isIntegerTy(1) || N.Mask) &&
      8 * Lanes * N.Width > P.Cx.Target.VectorBits && !onlyCountsMasks(P))
    return false;
  uint64_t Bits = P.Cx.DL.getTypeSizeInBits(N.Ty) * Lanes;
  return Lanes == 2 || Bits <= MaxRegistersPerValue * P.Cx.Target.VectorBits;
}

/// The next vector may be read only once this one is known to hold no exit.
static bool fitsOneVector(const Plan &P, const Node &Load, unsigned Lanes) {
  bool IsAlone = count_if(P.G.Effects, [](const Node *N) {
                   return N->access().IsAligned;
                 }) == 1;
  // Arrays from malloc are aligned alike to a granule only.
  int64_t Most = IsAlone && !Load.Mask
                     ? std::min(P.Cx.Target.VectorBits / 8, 32U)
                     : GranuleBytes;
  return Lanes * bytesOf(Load) <= Most && Lanes <= GranuleBytes;
}

/// Whether the lanes' keys and winners stay in registers, beside a guard's
/// mask.
static bool fitsSelection(const Plan &P, const Node &N, unsigned Lanes) {
  return !N.Mask || P.Cx.Target.VectorRegisters > 16 ||
         32 * Lanes <= 2 * P.Cx.Target.VectorBits;
}

static bool isWithinLimits(const Plan &P, unsigned Lanes,
                           const BitVector &Scalar) {
  return (Lanes <= 4 || Scalar.count() * Lanes <= MaxRepeatedNodes) &&
         all_of(P.G.nodes(), [&](const Node *N) {
           if ((N->access().IsAligned && !fitsOneVector(P, *N, Lanes)) ||
               (N->Kind == Node::Selection && !fitsSelection(P, *N, Lanes)))
             return false;
           return Scalar[N->Position]
                      ? Lanes % (N->access().PrivateCopies + 1) == 0
                      : suitsLanes(P, *N, Lanes);
         });
}

/// Whether long loops must keep up with LLVM's code, which is the same but for
/// its overlap checks, and takes two registers at a time.
static bool racesLLVM(const Plan &P) {
  return P.LLVMMayVectorize && P.Used.count(Transformation::Reroll);
}

static bool fillsRegisters(const Plan &P, unsigned Lanes) {
  unsigned Bits = (racesLLVM(P) ? 2 : 1) * P.Cx.Target.VectorBits;
  return Lanes && (P.Scalar.any() || all_of(P.G.Effects, [&](const Node *N) {
                     return !N->isAccess() || 8 * Lanes * bytesOf(*N) >= Bits;
                   }));
}

static unsigned lanesDividing(unsigned Trips) {
  return std::min<unsigned>(MaxLanes, 1U << countr_zero(Trips));
}

/// The longest chunk that is known to leave no iteration over.
static unsigned exactLanes(const Plan &P) {
  if (!P.MayFinishLoop || P.NeedsSpareIteration || P.Forms.splitsRanges())
    return 1;
  return lanesDividing(P.Cx.SE.getSmallConstantTripMultiple(&P.Cx.L));
}

/// The cycles for a usual loop, by which to compare lengths of chunk.
static double usualCycles(const Plan &P, unsigned Lanes, const Timing &T) {
  double LeftOver = P.MayOverrun || P.FixedTrips ? 0 : Lanes / 2.0;
  double Iterations = racesLLVM(P) ? LongIterations : UsualIterations;
  return (Iterations - LeftOver) * T.blended() + LeftOver * P.Before.blended();
}

static bool doesVectorWork(const Plan &P) {
  return any_of(P.G.nodes(), [&](const Node *N) {
    return !P.isScalar(N) && !N->Uniform && N->Kind != Node::Affine &&
           N->Kind != Node::Load && N->Kind != Node::Carried;
  });
}

static Error checkGain(const Plan &P) {
  const Timing &Old = P.Before;
  const Timing &New = P.After;
  bool SparesDivider = !P.Cx.Target.HasSmallCores &&
                       P.Used.count(Transformation::InvariantDivision) &&
                       Old.Large >= MinGainForDivider * New.Large;
  bool SparesCalls = any_of(P.G.nodes(), [](const Node *N) {
    return !N->Origin && N->intrinsic() == Intrinsic::lrint;
  });
  // Unrolling alone is LLVM's business.
  if (!doesVectorWork(P) && !SparesDivider && !SparesCalls &&
      !P.Forms.splitsRanges() && !P.HasPrivateTables)
    return refuse(DependenceGraph(P, P.Lanes).nodesInCycles().any()
                      ? Reason::AllInCycles
                      : Reason::NotProfitable);
  if (New.Large <= Old.Large && New.Small <= Old.Small &&
      (Old.Large >= MinGainOnLargeCore * New.Large ||
       Old.Small >= MinGainOnSmallCore * New.Small))
    return New.Idle <= Old.Idle && New.Mixed <= MostSlowdown * Old.Large
               ? Error::success()
               : refuse(Reason::SlowerIfPredicted);
  return refuse(Old.Latency >= Old.Large ? Reason::LatencyBound
                                         : Reason::NotProfitable);
}

std::optional<uint64_t> bisheng::usualTripsOf(const Plan &P) {
  std::optional<uint64_t> Usual = P.Cx.usualTripsOf(P.Cx.L);
  if (Usual || !P.hasExits() || ignoresCosts())
    return Usual;
  // In `n = n * Base + digit`, an even base shifts the first digits out. Real
  // input has no more than fit, and is taken to have half as many.
  for (const Node *N : P.G.nodes())
    if (N->Kind == Node::Scan && N->Operands.size() > 1)
      if (auto *Base = dyn_cast_if_present<ConstantInt>(
              N->Operands.back()->asConstant());
          Base && !Base->getValue()[0])
        return Base->getBitWidth() /
               std::max(Base->getValue().getActiveBits(), 2U) / 2;
  return std::nullopt;
}

/// Whether each segment may be a long time coming. Only a contest that every
/// element enters has a winner at once.
static bool mayWaitLong(const Plan &P) {
  return P.Forms.awaitsIndex() && !ignoresCosts() &&
         none_of(P.G.nodes(), [](const Node *N) {
           return N->Kind == Node::Selection && !N->Mask;
         });
}

/// Each vector of a selection keeps its key, its index and a counter in
/// registers.
static bool selectionsSpill(const Plan &P, unsigned Lanes) {
  constexpr unsigned RegistersPerVector = 6;
  return any_of(P.G.nodes(), [&](const Node *N) {
    return N->Kind == Node::Selection && !N->selection().KeyAlone &&
           RegistersPerVector *
                   divideCeil(
                       Lanes * P.Cx.DL.getTypeSizeInBits(N->Ty).getFixedValue(),
                       P.Cx.Target.VectorBits) >
               P.Cx.Target.VectorRegisters &&
           Lanes > 4;
  });
}

Error bisheng::chooseLanes(Plan &P) {
  if (mayWaitLong(P))
    return refuse(Reason::NotProfitable);
  // The scalar loop is left at least the last iteration of some segments.
  uint64_t MostLanes = std::min<uint64_t>(MaxLanes, maxSegmentLength(P) / 2);
  if (std::optional<uint64_t> Usual = usualTripsOf(P))
    MostLanes = std::min<uint64_t>(MostLanes, *Usual / 2);
  if (P.FixedTrips)
    MostLanes = lanesDividing(P.FixedTrips);
  else if (!P.Cx.SE.getSmallConstantTripCount(&P.Cx.L))
    MostLanes = std::max<uint64_t>(MostLanes, exactLanes(P));
  if (MostLanes < 4)
    return refuse(Reason::FewIterations);

  for (unsigned Lanes = 2; Lanes <= MostLanes; Lanes *= 2) {
    std::optional<BitVector> Scalar = splitFor(P, Lanes);
    if (!Scalar)
      break;
    if (!isWithinLimits(P, Lanes, *Scalar) || selectionsSpill(P, Lanes))
      continue;
    Timing T = CostModel(P, Lanes).timingOf(*Scalar);
    double Gain =
        fillsRegisters(P, P.Lanes) ? GainForLongerChunk : GainForFullRegisters;
    if (P.Lanes &&
        Gain * usualCycles(P, Lanes, T) > usualCycles(P, P.Lanes, P.After))
      continue;
    P.Lanes = Lanes;
    P.Scalar = std::move(*Scalar);
    P.After = T;
  }
  if (!P.Lanes)
    return refuse(Reason::AllInCycles);
  if (P.Scalar.any() && hasUnrollTransformation(&P.Cx.L) == TM_SuppressedByUser)
    return refuse(Reason::UnrollingDisabled);
  return ignoresCosts() ? Error::success() : checkGain(P);
}
