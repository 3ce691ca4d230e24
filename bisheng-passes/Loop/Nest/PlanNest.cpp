//===- PlanNest.cpp - Choosing among the plans for a nest -----------------===//

#include "bisheng-passes/Loop/Nest/Costs.h"
#include "bisheng-passes/Loop/Nest/Plan.h"
#include "bisheng-passes/Loop/Nest/Restructure.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace bisheng::nests {

static cl::opt<bool>
    TraceNests("bisheng-trace-nests", cl::Hidden,
               cl::desc("Print each plan for a nest, or why there is none"));

/// A smaller estimated gain is within the estimate's error.
static constexpr double LeastGain = 1.25;

// What the tests before a nest cost, in cycles.
static constexpr double EntryCycles = 14;
static constexpr double CheckCycles = 2.5;
static constexpr double ConditionCycles = 0.5;
static constexpr double TableCycles = 12;

/// A loop that LLVM is to vectorize needs this many iterations.
static constexpr int64_t LeastInnerTrips = 12;

Polynomial workOf(const Nest &N, const NestLoop &Inner, const NestLoop &Outer) {
  Requirements Ignored;
  Polynomial Own = N.greatest(Inner.count(), Ignored);
  if (!Own.isKnown())
    Own = int64_t(tripsOf(N, Inner));
  return &Inner == &Outer ? Own : Own * workOf(N, *Inner.Parent, Outer);
}

/// Keeps the source's loops for sizes at which the checks outweigh the gain.
static void addBreakEven(NestPlan &P) {
  Nest &N = *P.Tree;
  NestLoop &Hot = hottestLoopIn(N, N.Top);
  NestLoop *Outer = &Hot;
  double Iterations = tripsOf(N, Hot);
  while (Outer->Parent != &N.Top) {
    Outer = Outer->Parent;
    Iterations *= tripsOf(N, *Outer);
  }
  double Entry = EntryCycles + CheckCycles * double(P.Checks.Pairs.size()) +
                 ConditionCycles * double(N.Required.Conditions.size());
  for (auto [First, Second] : P.Checks.Pairs)
    Entry += P.Checks.Extents[Second].isTable() ? TableCycles : 0;
  // Small nests fit the first-level cache, and run their loops out of order.
  double Saving = std::min((P.Before - P.After) / Iterations, 1.0) / 2;
  P.Thresholds.push_back(workOf(N, Hot, *Outer) -
                         int64_t(std::min(Entry / Saving, 1e6)));
}

/// Whether constant sizes, or those in the profile, would send the nest to the
/// source's loops.
static bool isUsuallyTooSmall(const NestPlan &P) {
  const Nest &N = *P.Tree;
  std::map<Symbol, int64_t> Sizes;
  for (const Node *Item : N.Top.contents()) {
    const NestLoop *L = Item->asLoop();
    std::optional<uint64_t> Trips =
        L && !L->Continues ? profiledTripsOf(N, *L) : std::nullopt;
    if (!Trips)
      continue;
    Polynomial Count = L->count();
    for (const auto &Term : Count.terms())
      for (Symbol Size : Term.first)
        if (auto Extra = (Count - Polynomial::of(Size)).asConstant())
          Sizes[Size] =
              std::max(Sizes[Size],
                       int64_t(std::min<uint64_t>(*Trips, INT32_MAX)) - *Extra);
  }
  return any_of(P.Thresholds, [&](Polynomial Margin) {
    for (auto [Size, Value] : Sizes)
      Margin = Margin.replacing(Size, Value);
    return Margin.asConstant().value_or(0) < 0;
  });
}

static Error planInOrder(NestPlan &P) {
  Nest &N = *P.Tree;
  Shape Source;
  NestLoop &Outer = *N.Top.children().front();
  P.After = Estimate(N, Source).timeOf(Outer);
  P.Size = 4 * Estimate(N, Source).sizeOf(Outer);
  if (!ignoresCosts())
    P.Thresholds = {workOf(N, *N.Root, *N.Root) - LeastInnerTrips};
  return Error::success();
}

namespace {

class NestPlanner {
public:
  NestPlanner(const Region &Code, FunctionAnalysisManager &FAM)
      : Code(Code), FAM(FAM) {}
  Expected<NestPlan> run();

private:
  Expected<NestPlan> describe();
  std::optional<NestPlan> interchanged(function_ref<NestLoop *(Nest &)> Which);
  void consider(NestPlan P, Error (*Schedule)(NestPlan &));
  Error finish(NestPlan &P) const;

  const Region &Code;
  FunctionAnalysisManager &FAM;
  double SourceTime = 0;
  std::vector<NestPlan> Found;
  /// Why the first candidate failed.
  std::optional<Reason> Obstacle;
};

} // namespace

Expected<NestPlan> NestPlanner::describe() {
  Expected<std::unique_ptr<Nest>> Tree = buildNest(Code, FAM);
  if (!Tree)
    return Tree.takeError();
  NestPlan P;
  P.Tree = std::move(*Tree);
  Expected<OverlapChecks> Checks =
      planOverlapChecks(*P.Tree, FAM.getResult<AAManager>(P.Tree->Cx.F));
  if (!Checks)
    return Checks.takeError();
  P.Checks = std::move(*Checks);
  return P;
}

std::optional<NestPlan>
NestPlanner::interchanged(function_ref<NestLoop *(Nest &)> Which) {
  NestPlan P = cantFail(describe());
  NestLoop *Outer = Which(*P.Tree);
  if (!Outer || dependsOnCallOrder(*P.Tree) || !interchange(*P.Tree, *Outer))
    return std::nullopt;
  promoteToRegisters(*P.Tree);
  P.Used = {Transformation::Interchange};
  return P;
}

/// Whether \p Item's polynomials stay known when lanes and copies add steps.
static bool hasRoomForSteps(const Node *Item) {
  constexpr int64_t Steps = 128;
  Inequalities Forms = {Item->Form, Item->Size};
  if (const NestLoop *L = Item->asLoop()) {
    append_range(Forms, L->Lower);
    if (!L->Continues)
      append_range(Forms, L->Upper);
  }
  return all_of(Forms, [&](const Polynomial &Form) {
    // Signs must not cancel, as the steps are taken in any combination.
    Polynomial Far = Form.magnitudes();
    for (const NestLoop *L = Item->Parent; L; L = L->Parent)
      Far += Form.coefficientOf(L->Counter).magnitudes() * Steps;
    return Far.isKnown();
  });
}

static bool isPublic(const Nest &N, const Polynomial &P) {
  return all_of(P.terms(), [&](const auto &Term) {
    return all_of(Term.first, [&](Symbol S) {
      const Meaning &M = N.meaningOf(S);
      return (!M.Val || N.Public.touches(M.Val)) &&
             (!M.From || N.Public.touches(M.From)) &&
             all_of(M.Parts,
                    [&](const Polynomial &Part) { return isPublic(N, Part); });
    });
  });
}

/// Whether the tests before the nest look at public values alone. Each step
/// that adds one should have asked this already.
static bool testsArePublic(const NestPlan &P) {
  const Nest &N = *P.Tree;
  Inequalities Tested = {N.First, N.Last};
  append_range(Tested, P.Required.Conditions);
  append_range(Tested, P.Thresholds);
  for (const Monomial &Product : P.Required.Small)
    Tested.emplace_back(Product, 1);
  return all_of(Tested,
                [&](const Polynomial &Each) { return isPublic(N, Each); });
}

Error NestPlanner::finish(NestPlan &P) const {
  Nest &N = *P.Tree;
  if (!all_of(N.Top.contents(), hasRoomForSteps))
    return refuse(Reason::HugeIndex);
  if (!all_of(P.Used, [&](Transformation T) { return isEnabled(N.Cx.F, T); }))
    return refuse(Reason::SwitchedOff);
  if (!ignoresCosts()) {
    if (P.gain() < LeastGain)
      return refuse(Reason::NotProfitable);
    addBreakEven(P);
  }
  if (isUsuallyTooSmall(P))
    return refuse(Reason::FewIterations);
  erase_if(P.Thresholds,
           [](const Polynomial &T) { return !T.isKnown() || T.asConstant(); });
  P.Required.add(N.Required);
  if (!all_of(P.Required.Conditions, std::mem_fn(&Polynomial::isKnown)) ||
      !maySatisfy(P.Required.Conditions))
    return refuse(Reason::OuterDependence);
  return testsArePublic(P) ? Error::success() : refuse(Reason::MayBeSecret);
}

void NestPlanner::consider(NestPlan P, Error (*Schedule)(NestPlan &)) {
  P.Before = SourceTime;
  Error Refusal = Schedule(P);
  if (!Refusal)
    Refusal = finish(P);
  // Neither a refusal nor an estimate means much once proofs have stopped.
  if (P.Tree->isExhausted()) {
    consumeError(std::move(Refusal));
    Refusal = refuse(Reason::TooManyProofs);
  }
  std::optional<Reason> Why;
  if (Refusal)
    Why = reasonOf(std::move(Refusal));
  if (TraceNests) {
    errs() << P.Tree->Cx.F.getName() << ", depth "
           << Code.Loops.front()->getLoopDepth() << ':';
    for (Transformation T : P.Used)
      errs() << ' ' << TransformationNames[unsigned(T)];
    errs() << formatv(" gain {0:f2}, size {1:f0}, effort {2} {3}\n",
                      P.After ? P.gain() : 0.0, P.Size, P.Tree->Effort,
                      Why ? nameOf(*Why) : "");
  }
  if (!Why)
    Found.push_back(std::move(P));
  else if (!Obstacle || Why == Reason::SwitchedOff ||
           Why == Reason::TooManyProofs)
    Obstacle = Why;
}

static NestLoop *busiestChild(Nest &N) { return &hottestChildOf(N, *N.Root); }

Expected<NestPlan> NestPlanner::run() {
  Expected<NestPlan> Plain = describe();
  if (!Plain)
    return Plain.takeError();
  Nest &N = *Plain->Tree;
  if (N.Root && N.Root->isInnermost())
    return refuse(Reason::NestControlFlow);
  bool RootIsPerfect = N.Root && onlyLoopIn(*N.Root);
  bool ChildIsPerfect = N.Root && onlyLoopIn(*busiestChild(N));
  promoteToRegisters(N);
  Shape Source;
  for (NestLoop *L : N.Top.children())
    SourceTime += Estimate(N, Source).timeOf(*L);

  if (N.isExhausted())
    return refuse(Reason::TooManyProofs);

  if (N.Root)
    for (auto *Schedule : {planLanes, planJam, planTiles})
      consider(*Plain, Schedule);
  consider(*Plain, planWavefront);
  if (N.isExhausted())
    RootIsPerfect = ChildIsPerfect = false;
  if (auto P = RootIsPerfect ? interchanged([](Nest &Own) { return Own.Root; })
                             : std::nullopt) {
    consider(*P, planInOrder);
    consider(*P, planTiles);
    // The root may go inward once more, as k does from kij to ijk.
    if (NestLoop *Root = P->Tree->Root; onlyLoopIn(*Root))
      if (auto Twice = interchanged([](Nest &Own) {
            interchange(Own, *Own.Root);
            return Own.Root;
          }))
        consider(*Twice, planTiles);
  }
  if (auto P = ChildIsPerfect ? interchanged(busiestChild) : std::nullopt)
    consider(*P, planTiles);

  if (Found.empty())
    return refuse(*Obstacle);
  // Tests take a plan by lot, so as to reach every kind.
  if (ignoresCosts())
    return Found[N.Top.contents().size() % Found.size()];
  return *max_element(Found, [](const NestPlan &A, const NestPlan &B) {
    return A.gain() < B.gain();
  });
}

Expected<NestPlan> planNest(const Region &Code, FunctionAnalysisManager &FAM) {
  return NestPlanner(Code, FAM).run();
}

} // namespace bisheng::nests
