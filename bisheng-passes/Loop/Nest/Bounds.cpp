//===- Bounds.cpp - How far a loop's counter goes -------------------------===//

#include "bisheng-passes/Loop/Nest/Bounds.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace bisheng::nests {

namespace {

struct Bound {
  CountingTest By;
  Polynomial Upper = Polynomial::unknown();
  RuntimePredicates Needed;
};

} // namespace

/// The tests that every iteration has to pass for the loop to go on.
static SmallVector<CountingTest> testsToStay(Nest &N, Loop &L) {
  SmallVector<CountingTest> Tests;
  for (BasicBlock *BB : N.Code.Blocks)
    if (L.contains(BB) && L.isLoopExiting(BB) &&
        N.Cx.DT.dominates(BB, L.getLoopLatch())) {
      auto *Branch = cast<BranchInst>(BB->getTerminator());
      Tests.push_back(
          {Branch->getCondition(), L.contains(Branch->getSuccessor(0))});
    }
  constexpr size_t MaxTests = 16;
  for (size_t K = 0; K < Tests.size() && Tests.size() < MaxTests; ++K) {
    auto [Test, StaysIf] = Tests[K];
    Value *X = nullptr;
    Value *Y = nullptr;
    if (StaysIf ? match(Test, m_LogicalAnd(m_Value(X), m_Value(Y)))
                : match(Test, m_LogicalOr(m_Value(X), m_Value(Y))))
      Tests.append({{X, StaysIf}, {Y, StaysIf}});
  }
  return Tests;
}

static Comparison compareAs(Forms &Known, Value *Test, bool Outcome) {
  auto *Compare = dyn_cast<ICmpInst>(Test);
  if (!Compare)
    return {Comparison::AtLeast, {}};
  return Known.compare(Outcome ? Compare->getPredicate()
                               : Compare->getInversePredicate(),
                       Compare->getOperand(0), Compare->getOperand(1));
}

static Bound boundBy(Nest &N, Forms &Known, NestLoop &L, CountingTest By) {
  auto [Kind, Margin] = compareAs(Known, By.Test, By.StaysIf);
  int64_t Slope =
      Margin.Offset.coefficientOf(L.Counter).asConstant().value_or(0);
  Polynomial Room = Margin.Offset.replacing(L.Counter, 0);
  Bound Result = {By, Polynomial::unknown(), Margin.Needed};
  if (Kind == Comparison::AtLeast && Slope < 0) {
    Result.Upper = N.quotient(Room, -Slope) + 1;
  } else if (Kind == Comparison::Unequal && Slope != 0) {
    Room = Room * (Slope < 0 ? 1 : -1);
    Result.Upper = N.quotient(Room, std::abs(Slope));
    // The counter must not step over its end.
    Result.Needed.push_back(
        {RuntimePredicate::Everywhere, Result.Upper * std::abs(Slope) - Room});
  }
  return Result;
}

static Bound tightestBound(Nest &N, Forms &Known, NestLoop &L,
                           SmallPtrSetImpl<PHINode *> &Inductions) {
  Known.forget();
  for (PHINode &Phi : L.Source->getHeader()->phis())
    if (Known.addInduction(Phi, L))
      Inductions.insert(&Phi);
  for (PHINode &Phi : L.Source->getHeader()->phis())
    if (!Inductions.contains(&Phi) && Known.addFollower(Phi, L))
      Inductions.insert(&Phi);
  Bound Best;
  for (CountingTest By : testsToStay(N, *L.Source)) {
    Bound Next = boundBy(N, Known, L, By);
    if (Next.Upper.isKnown() && (!Best.Upper.isKnown() ||
                                 N.typical(Next.Upper) < N.typical(Best.Upper)))
      Best = Next;
  }
  return Best;
}

static Polynomial counterTerms(const Nest &N, const Polynomial &P) {
  Polynomial Result;
  for (const auto &[Product, Coefficient] : P.terms())
    if (N.hasCounter({Product, 1}))
      Result += {Product, Coefficient};
  return Result;
}

/// In `for (j = i; j < n; j++)` the counter should be j and not j - i, so that
/// equal counts mean equal columns.
static Polynomial naturalStart(Nest &N, Forms &Known, NestLoop &L,
                               const Polynomial &Upper,
                               const SmallPtrSetImpl<PHINode *> &Inductions) {
  Polynomial Moving = counterTerms(N, Upper);
  for (PHINode &Phi : L.Source->getHeader()->phis()) {
    if (!Inductions.contains(&Phi))
      continue;
    Polynomial Value = Known.of(&Phi).Offset;
    int64_t Step = Value.coefficientOf(L.Counter).asConstant().value_or(0);
    if (Step != 0 &&
        counterTerms(N, Value.replacing(L.Counter, 0)) == Moving * -Step)
      return 0 - Moving;
  }
  return 0;
}

/// What the branch just before \p L says, as a margin that is not negative.
static Polynomial factOnEntry(Nest &N, Forms &Known, NestLoop &L) {
  BasicBlock *Preheader = L.Source->getLoopPreheader();
  BasicBlock *Before = Preheader->getSinglePredecessor();
  auto *Branch = Before && N.Code.Blocks.contains(Before)
                     ? cast<BranchInst>(Before->getTerminator())
                     : nullptr;
  if (!Branch || !Branch->isConditional())
    return Polynomial::unknown();
  auto [Kind, Margin] = compareAs(Known, Branch->getCondition(),
                                  Branch->getSuccessor(0) == Preheader);
  if (!N.hasCounter(Margin.Offset) || Kind == Comparison::Equal ||
      !Known.require(Margin.Needed, *L.Parent))
    return Polynomial::unknown();
  if (Kind == Comparison::AtLeast)
    return Margin.Offset;
  for (int Sign : {1, -1})
    if (N.proves(L.Parent, Margin.Offset * Sign))
      return Margin.Offset * Sign - 1;
  return Polynomial::unknown();
}

CountingTest findBounds(Nest &N, Forms &Known, NestLoop &L,
                        SmallPtrSetImpl<PHINode *> &Inductions) {
  L.Upper = {Polynomial::unknown()};
  Bound Best = tightestBound(N, Known, L, Inductions);
  if (N.hasCounter(Best.Upper)) {
    L.Lower = {naturalStart(N, Known, L, Best.Upper, Inductions)};
    Inductions.clear();
    Best = tightestBound(N, Known, L, Inductions);
  }
  Known.forget();
  if (L.Parent == &N.Top) {
    Known.expectLarge(Best.Upper);
    // The iterations that the tree leaves out have to be counted right too.
    for (RuntimePredicate &Own : Best.Needed)
      Own.Kind = Own.Kind == RuntimePredicate::Interior
                     ? RuntimePredicate::Everywhere
                     : Own.Kind;
  }

  // The IR's loop runs once even where the bounds would say never.
  Polynomial Span = Best.Upper - L.lower();
  Polynomial Entered =
      L.Guard ? factOnEntry(N, Known, L) : Polynomial::unknown();
  Inequalities OnEntry = N.domainOf(L.Parent);
  append_range(OnEntry, N.Facts);
  OnEntry.push_back(Entered);
  RuntimePredicates Outside = {{RuntimePredicate::Small, L.lower()},
                               {RuntimePredicate::Small, Best.Upper}};
  if (!implies(OnEntry, Span))
    Outside.push_back({RuntimePredicate::Interior, Span});
  if (!Span.isKnown() || !Known.require(Outside, *L.Parent))
    return {};
  L.Upper = {Best.Upper};
  if (!Known.require(Best.Needed, L)) {
    L.Upper = {Polynomial::unknown()};
    return {};
  }
  L.Entered = Entered;
  N.setTypical(L.Counter, N.typical(L.lower() + L.upper()) / 2);
  return Best.By;
}

} // namespace bisheng::nests
