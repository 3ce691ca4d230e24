//===- OverlapChecks.cpp - Run-time proof that accesses do not meet -------===//
//
// There are four kinds, for four kinds of pair:
//
//   a[i], b[i]        Only the distance from a to b matters, and only where the
//                     schedule changed the order. a == b usually passes.
//   a[i], b[2 * i]    The two extents must be apart.
//   a[i], a[n - i]    The segment ends before they meet.
//   a[i], t[k[i]]     Each chunk tests that k[i] stops short of a.
//
// The tests of LoopUtils/Overlap.h hold for any stride and any address. Only an
// extent's length could overflow, and the segment is kept short enough that it
// cannot.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/LoopUtils/Overlap.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace bisheng;

namespace {

/// The bytes from Base + Low to Base + High, exclusive, moving by Step.
struct Stream {
  const SCEV *Base;
  const SCEV *Step;
  int64_t Low;
  int64_t High;
  /// The iterations for each step.
  unsigned Run;

  bool movesWith(const Stream &Other) const {
    return Base == Other.Base && Step == Other.Step && Run == Other.Run;
  }
  void include(const Stream &Other) {
    Low = std::min(Low, Other.Low);
    High = std::max(High, Other.High);
  }
};

/// The bytes that a stream covers in a whole segment.
struct Extent {
  const SCEV *First;
  const SCEV *Length;
};

class CheckBuilder {
public:
  explicit CheckBuilder(Plan &P) : P(P), SE(P.Cx.SE) {}

  /// Requires that \p B's iteration minus \p A's is never from \p Least to
  /// \p Most when they meet.
  void keepApart(const Node &A, const Node &B, int64_t Least, int64_t Most);
  /// Requires that a filter's \p Output begins at or before its \p Input, which
  /// it then never overtakes, or else past the end of it.
  void keepBehind(const Node &Input, const Node &Output);
  Error finish();

  Stream streamOf(const Node &Access) const;
  Extent extentOf(const Stream &S);

private:
  const SCEV *constant(int64_t V) const {
    return SE.getConstant(P.Cx.IndexTy, V, /*isSigned=*/true);
  }
  const SCEV *gapBetween(const Node &A, const Node &B) const {
    return SE.getMinusSCEV(asInteger(SE, B.form().Start),
                           asInteger(SE, A.form().Start));
  }
  std::pair<const SCEV *, int64_t> splitConstant(const SCEV *S) const;
  void forbidGaps(const SCEV *Gap, int64_t Least, int64_t Most);
  void endBeforeMeeting(const Stream &Lower, const Stream &Upper);
  void check(const RuntimePredicate &C);

  Plan &P;
  ScalarEvolution &SE;
  /// For a difference of addresses, the values that it must not have.
  MapVector<const SCEV *, std::pair<int64_t, int64_t>> Gaps;
  SmallVector<std::pair<Stream, Stream>> Disjoint;
  bool AlwaysFails = false;
};

} // namespace

std::pair<const SCEV *, int64_t>
CheckBuilder::splitConstant(const SCEV *S) const {
  const SCEV *First = S;
  while (isa<SCEVAddExpr, SCEVAddRecExpr>(First))
    First = First->operands().front();
  const auto *Constant = dyn_cast<SCEVConstant>(First);
  if (!Constant || !Constant->getAPInt().isSignedIntN(24))
    return {S, 0};
  return {SE.getMinusSCEV(S, Constant), Constant->getAPInt().getSExtValue()};
}

Stream CheckBuilder::streamOf(const Node &Access) const {
  auto [Base, Offset] = splitConstant(
      asInteger(SE, Access.form() ? Access.form().Start : Access.table().Base));
  auto [First, Last] = Access.table().Offsets.value_or(std::pair(0, 0));
  return {Base, Access.form() ? Access.form().Step : constant(0),
          Offset + First, Offset + Last + bytesOf(Access),
          std::max(Access.access().Run, 1U)};
}

Extent CheckBuilder::extentOf(const Stream &S) {
  unsigned Bits = P.Cx.IndexTy->getBitWidth();
  const SCEV *Length =
      P.FixedTrips ? constant(P.FixedTrips) : P.Symbols.length();
  const SCEV *Travel = SE.getMulExpr(
      SE.getUDivExpr(SE.getMinusSCEV(Length, constant(1)), constant(S.Run)),
      S.Step);
  const SCEV *Down = constant(0);
  const SCEV *Up = constant(0);
  if (const auto *Step = dyn_cast<SCEVConstant>(S.Step)) {
    (Step->getAPInt().isNegative() ? Down : Up) = Travel;
    if (!Step->isZero())
      limitSegmentLength(P,
                         (uint64_t(1) << (Bits - 2)) /
                             Step->getAPInt().abs().getZExtValue(),
                         RuntimePredicate::Final);
  } else {
    int64_t Limit = int64_t(1) << (Bits / 2 - 1);
    limitSegmentLength(P, Limit, RuntimePredicate::Final);
    check({RuntimePredicate::Final, CmpInst::ICMP_ULT,
           SE.getAddExpr(S.Step, constant(Limit)), 0, constant(2 * Limit)});
    Down = SE.getSMinExpr(Travel, Down);
    Up = SE.getSMaxExpr(Travel, Up);
  }
  return {SE.getAddExpr(S.Base, constant(S.Low), Down),
          SE.getAddExpr(SE.getMinusSCEV(Up, Down), constant(S.High - S.Low))};
}

void CheckBuilder::check(const RuntimePredicate &C) {
  if (isa<SCEVConstant>(C.Start) && isa<SCEVConstant>(C.Bound))
    AlwaysFails |= !SE.isKnownPredicate(C.Pred, C.Start, C.Bound);
  else if (!is_contained(P.Checks, C))
    P.Checks.push_back(C);
}

void CheckBuilder::forbidGaps(const SCEV *Gap, int64_t Least, int64_t Most) {
  auto [Varying, Offset] = splitConstant(Gap);
  std::pair Forbidden(Least - Offset, Most - Offset);
  if (const SCEV *Mirror = SE.getNegativeSCEV(Varying); Gaps.contains(Mirror)) {
    Varying = Mirror;
    Forbidden = {-Forbidden.second, -Forbidden.first};
  }
  auto &Hull = Gaps.try_emplace(Varying, Forbidden).first->second;
  Hull = {std::min(Hull.first, Forbidden.first),
          std::max(Hull.second, Forbidden.second)};
}

void CheckBuilder::keepApart(const Node &A, const Node &B, int64_t Least,
                             int64_t Most) {
  Stream First = streamOf(A);
  Stream Second = streamOf(B);
  std::optional<int64_t> Step = A.form().constantStep();
  if (Step && std::abs(*Step) < PageBytes * PageBytes &&
      A.form().Step == B.form().Step && A.keepsPace() && B.keepsPace()) {
    // They meet when -bytesOf(B) < Gap + Distance * Step < bytesOf(A).
    auto [Near, Far] = std::minmax({Least * *Step, Most * *Step});
    return forbidGaps(gapBetween(A, B), 1 - bytesOf(B) - Far,
                      bytesOf(A) - 1 - Near);
  }

  for (auto &[X, Y] : Disjoint)
    for (auto [One, Other] : {std::pair(&X, &Y), std::pair(&Y, &X)})
      if (One->movesWith(First) && Other->movesWith(Second) &&
          First.Base != Second.Base) {
        One->include(First);
        return Other->include(Second);
      }
  Disjoint.emplace_back(First, Second);
}

void CheckBuilder::keepBehind(const Node &Input, const Node &Output) {
  const SCEV *Gap = gapBetween(Input, Output);
  check(gapIsOutside(SE, Gap, constant(0), extentOf(streamOf(Input)).Length));
}

/// Ends segments before \p Lower, going up, can reach \p Upper, going down.
void CheckBuilder::endBeforeMeeting(const Stream &Lower, const Stream &Upper) {
  auto StepOf = [](const Stream &S) {
    return cast<SCEVConstant>(S.Step)->getAPInt().getSExtValue();
  };
  int64_t Closing =
      std::max<int64_t>(StepOf(Lower), 0) - std::min<int64_t>(StepOf(Upper), 0);
  const SCEV *Gap = SE.getAddExpr(SE.getMinusSCEV(Upper.Base, Lower.Base),
                                  constant(Upper.Low - Lower.Low));
  P.Forms.require({RuntimePredicate::Settling, CmpInst::ICMP_UGE, Gap, -Closing,
                   constant(Lower.High - Lower.Low)});
}

/// Whether two streams walk one array in ways that may meet part of the way.
static bool mayCross(ScalarEvolution &SE, const Stream &A, const Stream &B) {
  std::optional<int64_t> StepA = AffineForm{A.Base, A.Step}.constantStep();
  std::optional<int64_t> StepB = AffineForm{B.Base, B.Step}.constantStep();
  bool SameArray =
      !SCEVExprContains(SE.getMinusSCEV(A.Base, B.Base), [](const SCEV *Part) {
        return isa<SCEVPtrToIntExpr>(Part);
      });
  return SameArray && StepA && StepB && StepA != StepB;
}

Error CheckBuilder::finish() {
  for (auto [Gap, Hull] : Gaps)
    check(gapIsOutside(SE, Gap, constant(Hull.first - 1),
                       constant(Hull.second + 1)));
  for (const auto &[A, B] : Disjoint) {
    if (P.Assumed.SplitRanges && mayCross(SE, A, B) &&
        P.use(Transformation::RangeSplit)) {
      P.Crosses = true;
      endBeforeMeeting(A, B);
      endBeforeMeeting(B, A);
      continue;
    }
    Extent X = extentOf(A);
    Extent Y = extentOf(B);
    bool AreConstant =
        isa<SCEVConstant>(X.Length) && isa<SCEVConstant>(Y.Length);
    for (const RuntimePredicate &C :
         areDisjoint(SE, {X.First, constant(0), X.Length},
                     {Y.First, constant(0), Y.Length},
                     AreConstant ? Lengths::Short : Lengths::Any))
      check(C);
  }
  if (Gaps.size() + Disjoint.size() > MaxOverlapChecks)
    return refuse(Reason::TooManyChecks);
  return AlwaysFails ? refuse(Reason::AllInCycles) : Error::success();
}

/// Adds an exit for lanes in which \p Access is beyond \p LastIndex.
static Node *addGuard(Plan &P, Node &Access, const SCEV *LastIndex) {
  ScalarEvolution &SE = P.Cx.SE;
  Graph &G = P.G;
  Node *Index = Access.table().Index;
  bool IsUnsigned = Index->isOperation(Instruction::ZExt);
  if (IsUnsigned || Index->isOperation(Instruction::SExt))
    Index = Index->Operands[0];
  // A negative index, read as unsigned, is beyond this too.
  unsigned Bits = Index->Ty->getIntegerBitWidth();
  const SCEV *Greatest =
      SE.getConstant(P.Cx.IndexTy, maxUIntN(IsUnsigned ? Bits : Bits - 1));
  Node *Last = G.affine(P.Forms.invariant(
      SE.getTruncateOrNoop(SE.getUMinExpr(LastIndex, Greatest), Index->Ty)));
  Node *Beyond = G.both(Access.Mask, G.compare(CmpInst::ICMP_UGT, Index, Last));

  const auto *Known = find_if(G.Effects, [&](const Node *N) {
    return N->Kind == Node::Exit && N->Operands[0] == Beyond;
  });
  Node *Guard =
      Known != G.Effects.end()
          ? *Known
          : G.Effects.emplace_back(G.create(Node::Exit, Beyond->Ty, Beyond));
  P.Dependences.push_back({Guard, &Access, 0});
  return Guard;
}

static bool isGuardedStore(const Node *N) {
  return N->Kind == Node::Store && !N->form() && !N->table().Offsets;
}

/// Whether a store that a guard is about to stop could keep the source from
/// what our exits' later lanes do: by changing the loop's bound, or a value
/// that they divide by or take an address from.
static bool guardsSpeculate(const Plan &P) {

  if (none_of(P.G.Effects, isGuardedStore))
    return false;
  auto MayFault = to_vector(make_filter_range(P.G.nodes(), [](const Node *N) {
    return N->mayFault() || (N->Kind == Node::Load && (N->Mask || !N->form()));
  }));
  return any_of(P.G.Effects,
                [&](Node *N) {
                  return N->Kind == Node::Exit && !N->isSourceExit() &&
                         dependsOn(N, MayFault);
                }) ||
         any_of(P.G.Hazards, [&](const Hazard &H) {
           return P.Fixed.contains(H.A->Origin) && isGuardedStore(H.B);
         });
}

Error bisheng::guardTables(Plan &P) {
  // The set-up and the guards use invariants before any guard has passed.
  if (any_of(P.G.Hazards, [&](const Hazard &H) {
        return P.Fixed.contains(H.A->Origin) && isGuardedStore(H.B) &&
               P.Fixed.mayFaultIfStale(*cast<LoadInst>(H.A->Origin));
      }))
    return refuse(Reason::ValueOverwritten);
  ScalarEvolution &SE = P.Cx.SE;
  CheckBuilder Checks(P);
  MapVector<Node *, SmallVector<const SCEV *>> Room;
  auto Measure = [&](Node *Table, const Node *Other) {
    if (Table->form() || Table->table().Offsets ||
        !is_contained(P.G.Effects, Table))
      return;
    // The check on the table's first element keeps this from wrapping.
    Stream Own = Checks.streamOf(*Table);
    Room[Table].push_back(SE.getMinusSCEV(
        Checks.extentOf(Checks.streamOf(*Other)).First,
        SE.getAddExpr(Own.Base, SE.getConstant(P.Cx.IndexTy, Own.High, true))));
  };
  auto Pairs = P.Unchecked;
  for (const Hazard &H : P.G.Hazards)
    Pairs.emplace_back(H.A, H.B);
  for (auto [A, B] : Pairs) {
    Measure(A, B);
    Measure(B, A);
  }
  SmallVector<Node *> Guards;
  for (auto &[Table, Bytes] : Room)
    Guards.push_back(addGuard(
        P, *Table,
        SE.getUDivExpr(SE.getUMinExpr(Bytes),
                       SE.getConstant(P.Cx.IndexTy, Table->table().Scale))));
  P.G.tidy();
  // They then take the same care as the exits of the source.
  if (guardsSpeculate(P))
    for (auto [Guard, Guarded] : zip(Guards, Room))
      Guard->Origin = Guarded.first->Origin;
  return Error::success();
}

Error bisheng::buildOverlapChecks(Plan &P) {
  DenseMap<const Node *, size_t> StepOf;
  for (auto [K, Step] : enumerate(P.Steps))
    for (const Node *N : Step)
      StepOf[N] = K;

  CheckBuilder Checks(P);
  for (const Hazard &H : P.G.Hazards)
    Checks.keepApart(*H.A, *H.B, -H.Reach, H.Reach);
  for (auto [A, B] : P.Unchecked) {
    // Scalar nodes of one step keep the order of the source.
    if (StepOf[A] == StepOf[B])
      continue;
    if (B->access().Packed && A->Kind == Node::Load &&
        layoutOf(*A) == Layout::Forward && A->form().Step == B->form().Step) {
      Checks.keepBehind(*A, *B);
      continue;
    }
    // Within one array it is mostly a partition in place, whose checks would
    // fail.
    if ((A->access().Packed || B->access().Packed) && A->form() && B->form() &&
        !ignoresCosts() &&
        P.Cx.SE.getPointerBase(A->form().Start) ==
            P.Cx.SE.getPointerBase(B->form().Start))
      return refuse(Reason::AllInCycles);
    // In the source, A is first when B's iteration is the same or a later one.
    int64_t Last = P.Lanes - 1;
    int64_t Least = StepOf[A] < StepOf[B] ? -Last : 0;
    int64_t Most = StepOf[A] < StepOf[B] ? -1 : Last;
    // A vector load that waits for a store is slower than the scalar loop.
    int64_t Stalling = P.FixedTrips ? std::min<int64_t>(P.FixedTrips - 1,
                                                        costs::StallingDistance)
                                    : costs::StallingDistance;
    if (A->Kind == Node::Load && !P.isScalar(A) && Least < 0)
      Least = std::min(Least, -Stalling);
    if (B->Kind == Node::Load && !P.isScalar(B) && Most > 0)
      Most = std::max(Most, Stalling);

    Checks.keepApart(*A, *B, Least, Most);
  }
  return Checks.finish();
}
