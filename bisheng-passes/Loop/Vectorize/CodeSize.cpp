//===- CodeSize.cpp - Whether a plan's gain is worth its code -------------===//

#include "bisheng-passes/Loop/Vectorize/CodeSize.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

using namespace llvm;
using namespace bisheng;

/// Most searches end during their first scalar steps, but fewer of those that
/// have a function to themselves.
static constexpr double LongSearches = 0.2;
static constexpr double LongSoleSearches = 0.4;
static constexpr double SoleShare = 0.75;

static void addPlan(const Plan &P, CodeSize &Size) {
  Size.add(CodeSize::ChunkOperation, P.After.Operations * P.Lanes)
      .add(CodeSize::Predicate, double(P.Forms.predicates().size()))
      .add(CodeSize::OverlapCheck, double(P.Checks.size()));
  for (const Node *N : P.G.nodes())
    if (!N->members().empty() || N->access().PrivateCopies)
      Size.add(CodeSize::Reduction);
    else if (N->isAccess() && N->Mask && !P.isScalar(N) &&
             !usesMaskedAccess(P, *N))
      Size.add(CodeSize::EmulatedMask);
}

Error bisheng::checkWorthItsSize(const Plans &All, double TimeShare,
                                 double KernelWeight) {
  const LoopContext &Cx = All.front()->Cx;
  bool IsSplit = uses(All, Transformation::RangeSplit);
  bool HasSegments = hasSeveralSegments(All);
  CodeSize Size;
  Size.add(CodeSize::ScalarCopy, double(sizeOf(Cx.L)) * (HasSegments ? 2 : 1))
      .add(CodeSize::Segments, HasSegments)
      .add(CodeSize::RangeSplit, IsSplit);
  double Long = TimeShare >= SoleShare ? LongSoleSearches : LongSearches;
  double Saving = 0;
  for (const auto &P : All) {
    addPlan(*P, Size);
    double Own = 1 - P->After.blended() / P->Before.blended();
    bool Searches =
        any_of(P->G.Effects, [](const Node *N) { return N->isSourceExit(); });
    Saving = std::max(Saving, Searches ? Long * Own : Own);
  }
  // The original loop is then left with the other range.
  if (IsSplit && !HasSegments)
    Saving /= 2;
  return Size.spend(Cx.F, KernelWeight * TimeShare, Saving);
}

Error bisheng::checkFixedTripWorthItsSize(const Plan &P, double TimeShare) {
  if (!P.mayDecline())
    return Error::success();
  CodeSize Size;
  addPlan(P, Size);
  return Size.spend(P.Cx.F, std::max(TimeShare, LeastNestShare),
                    1 - P.After.blended() / P.Before.blended());
}
