//===- Accesses.cpp - Where loads and stores go, and if they meet ---------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace bisheng;

/// A distance beyond any that matters, and safe to negate.
static constexpr int64_t AnyDistance = int64_t(1) << 60;

int64_t bisheng::bytesOf(const Node &Access) {
  return Access.Width *
         Access.Origin->getDataLayout().getTypeStoreSize(Access.Ty);
}

int64_t bisheng::tableBytes(const Node &Access) {
  auto [First, Last] = *Access.table().Offsets;
  return Last - First + bytesOf(Access);
}

Layout bisheng::layoutOf(const Node &Access) {
  if (Access.access().Packed)
    return Layout::Packed;
  if (Access.access().Run || Access.access().Period)
    return Layout::Repeating;
  if (Access.isRow())
    return Layout::Rows;
  std::optional<int64_t> Step = Access.form().constantStep();
  if (Step == 0)
    return Layout::Uniform;
  if (Step == bytesOf(Access))
    return Layout::Forward;
  return Step == -bytesOf(Access) ? Layout::Backward : Layout::GatherScatter;
}

bool bisheng::canDuplicate(const Node &N) {
  return N.Kind == Node::Load && !N.Mask && N.Width == 1 &&
         !N.access().IsAligned && layoutOf(N) != Layout::GatherScatter &&
         layoutOf(N) != Layout::Repeating;
}

bool bisheng::isSamePlace(const Node &A, const Node &B) {
  return A.form() && A.form().Start == B.form().Start &&
         A.form().Step == B.form().Step && A.Ty == B.Ty && A.Width == B.Width &&
         A.keepsPace() && B.keepsPace();
}

static const SCEV *startOf(const Node &Access) {
  return Access.form() ? Access.form().Start : Access.table().Base;
}

/// The pointer that an access is based on, if it exists before the loop.
static const Value *baseOf(Plan &P, const Node &Access) {
  const SCEV *Start = startOf(Access);
  const auto *Base =
      Start ? dyn_cast<SCEVUnknown>(P.Cx.SE.getPointerBase(Start)) : nullptr;
  return Base && !P.Symbols.meaningOf(Base->getValue()) ? Base->getValue()
                                                        : nullptr;
}

/// B begins \p Gap bytes after A, and both move by \p Step.
static Relation relateAtGap(int64_t Gap, int64_t Step, int64_t BytesA,
                            int64_t BytesB) {
  // They meet when -BytesB < Gap + Distance * Step < BytesA.
  int64_t Low = 1 - BytesB - Gap;
  int64_t High = BytesA - 1 - Gap;
  if (Step == 0)
    return Low <= 0 && 0 <= High
               ? Relation{Relation::AtDistances, -AnyDistance, AnyDistance}
               : Relation{Relation::Never};
  if (Step < 0)
    std::swap(Low, High);
  int64_t Least = divideCeilSigned(Low, Step);
  int64_t Most = divideFloorSigned(High, Step);
  return {Least <= Most ? Relation::AtDistances : Relation::Never, Least, Most};
}

/// Iterations further apart than a fixed-trip loop is long do not both exist.
static Relation withinTrips(const Plan &P, Relation R) {
  int64_t Longest = int64_t(P.FixedTrips) - 1;
  return P.FixedTrips && !R.mayMeetWithin(-Longest, Longest)
             ? Relation{Relation::Never}
             : R;
}

static Relation relateTables(Plan &P, const Node &A, const Node &B) {
  ScalarEvolution &SE = P.Cx.SE;
  if (SE.getPointerBase(A.table().Base) != SE.getPointerBase(B.table().Base))
    return {Relation::Checkable};
  std::optional<int64_t> Gap =
      constantDistance(SE, B.table().Base, A.table().Base);
  if (!Gap || !A.table().Offsets || !B.table().Offsets)
    return {Relation::Unknown};
  auto [FirstA, LastA] = *A.table().Offsets;
  auto [FirstB, LastB] = *B.table().Offsets;
  bool Apart = LastA + bytesOf(A) <= *Gap + FirstB ||
               *Gap + LastB + bytesOf(B) <= FirstA;
  return {Apart ? Relation::Never : Relation::Unknown};
}

using AliasQuery = bool (LoopContext::*)(const Instruction &,
                                         const Instruction &);

/// Whether \p Query holds for some instruction of \p A and some of \p B.
static bool holdsForAny(Plan &P, AliasQuery Query, const Node &A,
                        const Node &B) {
  if (!A.access().Joined.empty())
    return any_of(A.access().Joined,
                  [&](Node *Part) { return holdsForAny(P, Query, *Part, B); });
  if (!B.access().Joined.empty())
    return any_of(B.access().Joined,
                  [&](Node *Part) { return holdsForAny(P, Query, A, *Part); });
  return (P.Cx.*Query)(*A.Origin, *B.Origin);
}

Relation bisheng::relate(Plan &P, const Node &A, const Node &B) {
  ScalarEvolution &SE = P.Cx.SE;
  if (A.form() && A.form().Step == B.form().Step && A.keepsPace() &&
      B.keepsPace()) {
    std::optional<int64_t> Gap =
        constantDistance(SE, B.form().Start, A.form().Start);
    if (std::optional<int64_t> Step = A.form().constantStep(); Gap && Step)
      return withinTrips(P, relateAtGap(*Gap, *Step, bytesOf(A), bytesOf(B)));
    if (Gap && std::abs(*Gap) < PageBytes) {
      // With a stride wider than both, they can meet in one iteration only.
      int64_t Span = std::abs(*Gap) + std::max(bytesOf(A), bytesOf(B));
      P.Forms.requireStride(A.form().Step, Span);
      return {relateAtGap(*Gap, 0, bytesOf(A), bytesOf(B)).Kind, 0, 0};
    }
  }

  const Value *BaseA = baseOf(P, A);
  const Value *BaseB = baseOf(P, B);
  if (!holdsForAny(P, &LoopContext::mayAlias, A, B) ||
      (BaseA && BaseB && !P.Cx.mayShareObject(BaseA, BaseB)))
    return {Relation::Never};
  if (A.Kind != B.Kind &&
      !holdsForAny(P, &LoopContext::mayFlow, A.Kind == Node::Store ? A : B,
                   A.Kind == Node::Store ? B : A))
    return {Relation::AntiOnly};
  if (!startOf(A) || !startOf(B))
    return {Relation::Unknown};
  if (!A.form() && !B.form())
    return relateTables(P, A, B);
  // An index that is data may point anywhere in the array being walked.
  const Node &Table = A.form() ? B : A;
  if (!Table.form() && !Table.table().Offsets &&
      SE.getPointerBase(startOf(A)) == SE.getPointerBase(startOf(B)) &&
      (A.form() ? A : B).form().constantStep() != 0)
    return {Relation::Unknown};
  return {Relation::Checkable};
}

bool bisheng::allowMovingPast(Plan &P, Node &Access, ArrayRef<Node *> Others) {
  SmallVector<Hazard> Needed;
  for (Node *Other : Others) {
    // A load that moves up past an exit may fault.
    if (Other->Kind == Node::Exit && Access.Kind == Node::Load)
      return false;
    if (Other->Kind != Node::Store &&
        (Other->Kind != Node::Load || Access.Kind != Node::Store))
      continue;
    Relation R = relate(P, Access, *Other);
    if (R.mayMeetWithin(0, 0))
      return false;
    if (R.Kind == Relation::Checkable)
      Needed.push_back({&Access, Other, 0});
  }
  P.G.Hazards.append(Needed);
  return true;
}

uint64_t bisheng::maxSegmentLength(const Plan &P) {
  ScalarEvolution &SE = P.Cx.SE;
  uint64_t Length = UINT64_MAX;
  for (const RuntimePredicate &C : P.Forms.predicates())
    if (C.Pred == CmpInst::ICMP_ULT && C.Step == 1)
      Length = std::min(
          Length, SaturatingAdd(SE.getUnsignedRangeMax(C.Bound).getZExtValue(),
                                uint64_t(C.TestedByLatch)));
  return Length;
}

void bisheng::limitSegmentLength(Plan &P, uint64_t Length,
                                 RuntimePredicate::RoleKind Role) {
  ScalarEvolution &SE = P.Cx.SE;
  if (Length < maxSegmentLength(P))
    P.Forms.require({Role, CmpInst::ICMP_ULT, SE.getZero(P.Cx.IndexTy), 1,
                     SE.getConstant(P.Cx.IndexTy, Length)});
}

/// The greatest iteration number that the counted exits let a segment reach.
static ConstantRange iterationNumbers(const Plan &P) {
  unsigned Bits = P.Cx.IndexTy->getBitWidth();
  for (const RuntimePredicate &C : P.Forms.predicates())
    if (C.CountsToExit && C.Bound->getType() == P.Cx.IndexTy)
      return ConstantRange::getNonEmpty(APInt(Bits, 0),
                                        P.Cx.SE.getUnsignedRangeMax(C.Bound) +
                                            C.TestedByLatch);
  return ConstantRange::getFull(Bits);
}

bool bisheng::staysInsideObject(Plan &P, const Node &Load) {
  ScalarEvolution &SE = P.Cx.SE;
  const Value *Base = Load.form() ? baseOf(P, Load) : nullptr;
  if (!Base || Load.access().Packed || isMemoryChecked(P.Cx.F))
    return false;
  bool CanBeNull = false;
  bool CanBeFreed = false;
  uint64_t Bytes =
      Base->getPointerDereferenceableBytes(P.Cx.DL, CanBeNull, CanBeFreed);
  if (CanBeNull || CanBeFreed || Bytes < uint64_t(bytesOf(Load)))
    return false;

  const SCEV *AtLoopStart = SE.getMinusSCEV(
      SE.removePointerBase(Load.form().Start),
      SE.getMulExpr(P.Symbols.iterationsBefore(), Load.form().Step));
  ConstantRange Offsets = SE.getSignedRange(AtLoopStart)
                              .add(iterationNumbers(P).multiply(
                                  SE.getSignedRange(Load.form().Step)));
  return Offsets.getUnsignedMax().ule(Bytes - bytesOf(Load));
}

ArrayRef<Node *> bisheng::effectsBetween(const Graph &G, const Node *A,
                                         const Node *B) {
  const auto *First = find(G.Effects, A);
  const auto *Last = find(G.Effects, B);
  return {std::min(First, Last) + 1, std::max(First, Last)};
}

bool bisheng::followsAnExit(const Graph &G, const Node *Effect) {
  return std::any_of(G.Effects.begin(), find(G.Effects, Effect),
                     [](const Node *N) { return N->isSourceExit(); });
}
