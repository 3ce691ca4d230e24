//===- CodeSize.cpp - Whether a plan's gain is worth its code -------------===//

#include "bisheng-passes/Loop/Vectorize/CodeSize.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

using namespace llvm;
using namespace bisheng;

/// Most searches end during their first scalar steps, but fewer of those that
/// have a function to themselves.
static constexpr double LongSearches = 0.2;
static constexpr double LongSoleSearches = 0.33;
static constexpr double SoleShare = 0.75;

static constexpr double InstructionBytes = 5;
static constexpr double PredicateBytes = 20;
static constexpr double CheckBytes = 15;
static constexpr double DispatchBytes = 80;
/// For the ends of the ranges, and the tables that LLVM's version then needs.
static constexpr double SplitBytes = 650;
static constexpr double FinishingBytes = 80;
static constexpr double EmulatedMaskBytes = 120;

static double bytesOf(const Plan &P) {
  double Bytes = InstructionBytes * P.After.Operations * P.Lanes +
                 PredicateBytes * P.Forms.predicates().size() +
                 CheckBytes * P.Checks.size();
  for (const Node *N : P.G.nodes())
    if (!N->members().empty() || N->access().PrivateCopies)
      Bytes += FinishingBytes;
    else if (N->isAccess() && N->Mask && !P.isScalar(N) &&
             !usesMaskedAccess(P, *N))
      Bytes += EmulatedMaskBytes;
  return Bytes;
}

Error bisheng::checkWorthItsSize(const Plans &All, double TimeShare,
                                 double KernelWeight) {
  double ScalarCopy = 0;
  for (const BasicBlock *BB : All.front()->Cx.Blocks)
    ScalarCopy += InstructionBytes * BB->size() / 2;
  bool IsSplit = uses(All, Transformation::RangeSplit);
  double Bytes =
      hasSeveralSegments(All) ? 2 * ScalarCopy + DispatchBytes : ScalarCopy;
  Bytes += IsSplit ? SplitBytes : 0;
  double Long = TimeShare >= SoleShare ? LongSoleSearches : LongSearches;
  double Saving = 0;
  for (const auto &P : All) {
    Bytes += bytesOf(*P);
    double Own = 1 - P->After.blended() / P->Before.blended();
    bool Searches =
        any_of(P->G.Effects, [](const Node *N) { return N->isSourceExit(); });
    Saving = std::max(Saving, Searches ? Long * Own : Own);
  }
  // The original loop is then left with the other range.
  if (IsSplit && !hasSeveralSegments(All))
    Saving /= 2;
  return checkWorthItsSize(Bytes / InstructionBytes, KernelWeight * TimeShare,
                           Saving);
}

Error bisheng::checkFixedTripWorthItsSize(const Plan &P, double TimeShare) {
  if (!P.mayDecline())
    return Error::success();
  return checkWorthItsSize(bytesOf(P) / InstructionBytes,
                           std::max(TimeShare, LeastNestShare),
                           1 - P.After.blended() / P.Before.blended());
}
