//===- PlanWavefront.cpp - Fusing and skewing -----------------------------===//

#include "bisheng-passes/Loop/Nest/Costs.h"
#include "bisheng-passes/Loop/Nest/Plan.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/Costs.h"

using namespace llvm;

namespace bisheng::nests {

static constexpr int64_t MaxLag = 8;
static constexpr int64_t MaxSkew = 16;
static constexpr size_t MaxStages = 8;
/// Values that wait on the stack from one wave to the next; eight bytes each.
static constexpr size_t MaxSlots = 256;

/// How many time steps share one pass over the data.
static constexpr unsigned SweepDepth = 8;
/// How many recurrences run at once.
static constexpr unsigned RecurrenceDepth = 5;
static constexpr int64_t StripIterations = 512;
static constexpr int64_t StripIterationsInTests = 7;

static constexpr double StageCycles = 1.5;

namespace {

class WavefrontPlanner {
public:
  explicit WavefrontPlanner(NestPlan &P) : P(P), N(*P.Tree), Deps(N) {}
  Error run();

private:
  using Stage = Wavefront::Stage;

  Error findStages();
  Error checkValues() const;
  bool overtakes(const Stage &Later, const Stage &Earlier, int64_t Lag,
                 const Inequalities &When);
  Error findLags();
  Error findSkew();
  void priceForLatency();
  Error priceForCache();

  NestPlan &P;
  Nest &N;
  Dependences Deps;
  Wavefront W;
};

} // namespace

static SmallVector<Node *> accessesIn(ArrayRef<Node *> Items) {
  return to_vector(
      make_filter_range(withContents(Items), std::mem_fn(&Node::isAccess)));
}

static SmallVector<Node *> itemsOf(const Wavefront::Stage &S) {
  SmallVector<Node *> Items = S.Prelude;
  Items.push_back(S.Loop);
  return Items;
}

Error WavefrontPlanner::findStages() {
  W.Outer = N.Root ? N.Root : &N.Top;
  if (!W.Outer->Carries.empty() || !W.Outer->Results.empty())
    return refuse(Reason::OuterDependence);
  W.Repeatable = repeatableItems(*W.Outer, nullptr, Deps);
  // Beside sweeps over rows, a flat loop most likely sets one row at the
  // border.
  bool HasRows =
      !all_of(W.Outer->children(), std::mem_fn(&NestLoop::isInnermost));
  for (Node *Item : W.Outer->Body) {
    NestLoop *L = Item->asLoop();
    if (L && !L->Continues && !L->Guard && !L->boundsUse(W.Outer->Counter) &&
        L->lower() == 0 && L->isInnermost() != HasRows)
      W.Stages.push_back({std::exchange(W.Postlude, {}), L});
    else if (!is_contained(W.Repeatable, Item))
      W.Postlude.push_back(Item);
  }
  if (W.Stages.size() < (N.Root ? 1 : 2) || W.Stages.size() > MaxStages)
    return refuse(Reason::UnevenLoops);
  return checkValues();
}

/// No stage may wait for another to end.
Error WavefrontPlanner::checkValues() const {
  for (const Stage &S : W.Stages)
    for (Node *User : withContents(itemsOf(S)))
      for (Node *Input : User->inputs())
        if (any_of(W.Stages, [&](const Stage &Other) {
              return is_contained(Other.Loop->Results, Input);
            }))
          return refuse(Reason::OuterDependence);
  return Error::success();
}

/// Whether \p Later, running \p Lag iterations behind \p Earlier, may get to
/// something that they share first.
bool WavefrontPlanner::overtakes(const Stage &Later, const Stage &Earlier,
                                 int64_t Lag, const Inequalities &When) {
  auto TimeOf = [](const Node &Access, const Stage &S) {
    return Access.isWithin(*S.Loop) ? Polynomial::of(S.Loop->Counter) : 0;
  };
  Polynomial Steps = N.primed(Polynomial::of(W.Outer->Counter)) -
                     Polynomial::of(W.Outer->Counter);
  for (Node *A : accessesIn(itemsOf(Earlier)))
    for (Node *B : accessesIn(itemsOf(Later))) {
      Inequalities Reversed = When;
      Reversed.push_back(TimeOf(*A, Earlier) - N.primed(TimeOf(*B, Later)) -
                         Lag - Steps * W.Skew - 1);
      if (Deps.mayMeet(*A, *B, Reversed))
        return true;
    }
  return false;
}

Error WavefrontPlanner::findLags() {
  Inequalities Together = Deps.sameIteration(W.Outer);
  for (size_t K = 1; K < W.Stages.size(); ++K) {
    Stage &Later = W.Stages[K];
    Later.Lag = W.Stages[K - 1].Lag;
    for (const Stage &Earlier : ArrayRef(W.Stages).take_front(K))
      while (overtakes(Later, Earlier, Later.Lag - Earlier.Lag, Together))
        if (++Later.Lag > MaxLag)
          return refuse(Reason::OuterDependence);
  }
  return Error::success();
}

Error WavefrontPlanner::findSkew() {
  Inequalities LaterStep = Deps.ahead(*W.Outer, 1, W.Depth - 1);
  for (const Stage &Later : W.Stages) {
    for (Node *A : accessesIn(W.Postlude))
      for (Node *B : accessesIn(itemsOf(Later)))
        if (Deps.mayMeet(*A, *B, LaterStep))
          return refuse(Reason::OuterDependence);
    for (const Stage &Earlier : W.Stages)
      while (overtakes(Later, Earlier, Later.Lag - Earlier.Lag, LaterStep))
        if (++W.Skew > MaxSkew)
          return refuse(Reason::OuterDependence);
  }
  return Error::success();
}

void WavefrontPlanner::priceForLatency() {
  W.IsInStep = !N.Root && all_of(W.Stages, [&](const Stage &S) {
    return S.Lag == 0 && S.Prelude.empty() &&
           S.Loop->upper() == W.Stages.front().Loop->upper();
  });
  Shape Source;
  Estimate Scalar(N, Source);
  double Busy = 0;
  double Waiting = 0;
  double Serial = 0;
  for (const Stage &S : W.Stages) {
    Busy += Scalar.throughputOf(*S.Loop);
    if (!W.IsInStep)
      Busy += StageCycles + double(S.Loop->Carries.size()) / 4;
    Waiting = std::max(Waiting, latencyOf(*S.Loop));
    Serial += Scalar.timeOf(*S.Loop) / tripsOf(N, *S.Loop);
    if (!ignoresCosts())
      P.Thresholds.push_back(S.Loop->count() - 8 * (W.Skew * W.Depth + 4));
  }
  // The next wave is what needs a stage's result, not the next stage.
  if (W.Skew > 0)
    ++W.Skew;
  P.After = P.Before * std::max(Busy, Waiting / W.Depth) / Serial;
  P.Size *= W.Depth;
  if (N.Root)
    P.Thresholds.push_back(N.Root->count() - W.Depth);
}

Error WavefrontPlanner::priceForCache() {
  // The bytes that an innermost iteration brings in, with and without sharing.
  int64_t Apart = 0;
  int64_t Together = 0;
  double Busy = 0;
  SmallPtrSet<Node *, 4> SeenByAny;
  Shape Source;
  for (const Stage &S : W.Stages) {
    NestLoop &Hot = hottestLoopIn(N, *S.Loop);
    double Iterations = 1;
    for (NestLoop *L = &Hot; L != W.Outer; L = L->Parent)
      Iterations *= tripsOf(N, *L);
    Busy += Estimate(N, Source).timeOf(*S.Loop) / Iterations;
    SmallPtrSet<Node *, 4> Seen;
    for (Node *Access : Hot.accesses()) {
      int64_t Bytes = Access->Size.asConstant().value_or(0);
      if (!Access->Form.uses(S.Loop->Counter) ||
          !Access->Form.uses(Hot.Counter))
        continue;
      if (Access->Form.uses(W.Outer->Counter) && !ignoresCosts())
        return refuse(Reason::NotProfitable);
      Apart += Seen.insert(Access->base()).second ? Bytes : 0;
      Together += SeenByAny.insert(Access->base()).second ? Bytes : 0;
    }
  }
  double Before = Busy + double(Apart) / costs::MemoryBytesPerCycle;
  double After = Busy + double(Together) / W.Depth / costs::MemoryBytesPerCycle;
  P.After = P.Before * After / Before;
  P.Size *= 4;
  NestLoop &Largest = hottestLoopIn(N, *W.Outer);
  NestLoop &Sweep = hottestChildOf(N, *W.Outer);
  if (!ignoresCosts())
    P.Thresholds.push_back(workOf(N, Largest, Sweep) * Together -
                           costs::SecondLevelBytes);
  return Error::success();
}

Error WavefrontPlanner::run() {
  if (dependsOnCallOrder(N))
    return refuse(Reason::Call);
  if (Error Refusal = findStages())
    return Refusal;
  bool IsFlat = W.Stages.front().Loop->isInnermost();
  bool IsLatencyBound =
      IsFlat && none_of(W.Stages, [&](const Stage &S) {
        return isVectorizable(N, *S.Loop) || latencyOf(*S.Loop) == 0;
      });
  if (N.Root) {
    W.IsUnrolled = IsLatencyBound;
    W.Depth = IsLatencyBound ? RecurrenceDepth : SweepDepth;
    if (W.IsUnrolled && !N.Root->mayBeUnrolled())
      return refuse(Reason::UnrollingDisabled);
  }
  if (IsFlat && !IsLatencyBound)
    W.Stride = ignoresCosts() ? StripIterationsInTests : StripIterations;

  size_t Slots = count_if(W.Outer->contents(), [&](Node *Value) {
    return (Value->Parent == W.Outer && !is_contained(W.Repeatable, Value)) ||
           (Value->Kind == Node::Carried && Value->Parent->Parent == W.Outer);
  });
  size_t MostSlots = allowsScratchBuffers(N.Cx.F) ? MaxSlots : 0;
  if (W.Depth > 1 && Slots * W.Depth > MostSlots)
    return refuse(Reason::TooMuchStack);
  if (Error Refusal = findLags())
    return Refusal;
  if (Error Refusal = N.Root ? findSkew() : Error::success())
    return Refusal;

  Shape Source;
  P.Size = Estimate(N, Source).sizeOf(*W.Outer);
  if (IsLatencyBound)
    priceForLatency();
  else if (Error Refusal = priceForCache())
    return Refusal;
  P.Required.add(Deps.Required);
  if (W.Stages.size() > 1)
    P.Used.push_back(Transformation::Fuse);
  if (N.Root)
    P.Used.push_back(Transformation::Skew);
  P.Schedule = std::move(W);
  return Error::success();
}

Error planWavefront(NestPlan &P) { return WavefrontPlanner(P).run(); }

} // namespace bisheng::nests
