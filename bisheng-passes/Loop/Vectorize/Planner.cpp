//===- Planner.cpp - Decide whether and how to vectorize a loop -----------===//

#include "bisheng-passes/Loop/Vectorize/Planner.h"
#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/CostModel.h"
#include "bisheng-passes/Loop/Vectorize/LLVMVectorizers.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Loop/Vectorize/Thresholds.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

/// Ranges cost more to set up than masks do, so they have to be clearly faster.
static constexpr double GainForSplitting = 1.15;

/// Lets the vector loop run the last iteration, if all that is used after the
/// loop can then be had without taking a vector apart.
static void planFinish(Plan &P) {
  Loop &L = P.Cx.L;
  BasicBlock *Latch = L.getLoopLatch();
  if (P.hasExits() ||
      none_of(P.Forms.predicates(),
              [](const RuntimePredicate &C) { return C.TestedByLatch; }))
    return;
  for (BasicBlock *Exit : successors(Latch)) {
    if (L.contains(Exit))
      continue;
    for (PHINode &Phi : Exit->phis()) {
      Value *V = Phi.getIncomingValueForBlock(Latch);
      if (any_of(L.getHeader()->phis(),
                 [&](PHINode &Carried) {
                   return Carried.getIncomingValueForBlock(Latch) == V;
                 }) ||
          L.isLoopInvariant(V))
        continue;
      if (!(P.FormsUsedAfter[V] = P.Forms.formOf(V)))
        return;
    }
  }
  P.MayFinishLoop = true;
}

static Error checkStack(const Plan &P) {
  unsigned Bytes = 0;
  for (const Node *N : P.G.Effects)
    Bytes += scratchBytesFor(P, *N);
  if (Bytes > MaxScratchBytes)
    return refuse(Reason::TooMuchStack);
  return Error::success();
}

/// Each step that adds a run-time predicate should have asked this already.
static Error checkPredicatesArePublic(Plan &P) {
  auto IsSecret = [&](const SCEV *Part) {
    const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
    if (!Leaf || Leaf == P.Symbols.iterationsBefore() ||
        Leaf == P.Symbols.length())
      return false;
    const Value *Meaning = P.Symbols.meaningOf(Leaf->getValue());
    return !P.Cx.Public.touches(Meaning ? Meaning : Leaf->getValue());
  };
  for (ArrayRef<RuntimePredicate> All :
       {P.Forms.predicates(), ArrayRef(P.Checks)})
    for (const RuntimePredicate &C : All)
      if (SCEVExprContains(C.Start, IsSecret) ||
          SCEVExprContains(C.Bound, IsSecret))
        return refuse(Reason::MayBeSecret);
  return Error::success();
}

/// Records the transformations that no single rewrite stands for.
static Error nameTransformations(Plan &P) {
  SmallVector<Transformation> Needed;
  if (!P.FixedTrips &&
      any_of(P.G.Effects, [](const Node *N) { return N->isRow(); })) {
    // The SLP vectorizer does the rest within each iteration.
    P.SuitsSlp = P.Checks.empty() && !P.transposes();
    if (P.SuitsSlp)
      return refuse(Reason::LeftToLLVM);
    Needed.push_back(Transformation::SmallBlock);
  }
  if (P.Forms.splitsRanges())
    Needed.push_back(Transformation::RangeSplit);
  if (any_of(P.G.Effects, [&](const Node *N) {
        return N->Mask && !N->access().Packed && !P.isScalar(N) &&
               (!usesMaskedAccess(P, *N) || !P.Cx.Target.LLVMMasksAccesses);
      }))
    Needed.push_back(Transformation::ConditionalStore);
  bool GoesBack = any_of(P.Dependences, [&](const Dependence &D) {
    return D.From->Position > D.To->Position && D.From->isAccess() &&
           D.Distance < P.Lanes && D.Kind != Dependence::Retyping;
  });
  GoesBack |= any_of(P.G.nodes(), [](const Node *N) {
    return N->Kind == Node::Carried && !N->Users.empty() &&
           N->next()->members().empty();
  });
  if (P.Scalar.any() || GoesBack)
    Needed.push_back(Transformation::LoopDistribute);
  if (!P.Assumed.UnitStrides.empty() ||
      (P.Used.empty() && Needed.empty() && !P.Checks.empty()))
    Needed.push_back(Transformation::LoopVersion);
  if (P.LLVMDeclined && P.Used.empty() && Needed.empty() && P.reduces())
    Needed.push_back(Transformation::Scan);
  if (!all_of(Needed, [&](Transformation T) { return P.use(T); }))
    return refuse(Reason::SwitchedOff);
  return P.Used.empty() ? refuse(Reason::LeftToLLVM) : Error::success();
}

/// The cost of the scalar loop depends on its dependences through memory, which
/// the rewrites to come would outdate.
static void priceScalarLoop(Plan &P) {
  findDependences(P);
  P.Before = scalarTiming(P);
  P.Dependences.clear();
  P.Unchecked.clear();
}

static Error rewriteGraph(Plan &P, Tactics Allowed) {
  P.G.verify();
  if (Allowed.Recurrences)
    packAccesses(P);
  if (Error Refusal = simplifyMemory(P))
    return Refusal;
  P.G.verify();
  priceScalarLoop(P);
  if (Allowed.Recurrences) {
    findSelections(P);
    findScans(P);
    narrowCounts(P);
  }
  replaceDivisions(P);
  // A histogram's sample could compute none of these.
  bool Shuffles = Allowed.WideAccesses && !Allowed.PrivateTables;
  if (Shuffles)
    findLookups(P);
  P.G.verify();
  narrowLanes(P);
  if (Allowed.WideAccesses)
    groupAccesses(P);
  // The SLP vectorizer cannot pass a store that only a check would remove.
  P.SuitsSlp = !ignoresCosts() && P.G.Hazards.empty() && onlySumsRows(P);
  if (P.SuitsSlp)
    return refuse(Reason::LeftToLLVM);
  if (Shuffles)
    findRepeats(P);
  return Error::success();
}

static Error orderEffects(Plan &P, Tactics Allowed) {
  findDependences(P);
  if (Allowed.PrivateTables)
    privatizeHistograms(P);
  if (Error Refusal = guardTables(P))
    return Refusal;
  planFinish(P);
  if (P.FixedTrips && (!P.MayFinishLoop || P.NeedsSpareIteration))
    return refuse(Reason::UnknownAddress);
  // A guess is tested before the first store.
  if (P.GuessedBits && !(P.Unchecked.empty() && P.G.Hazards.empty() &&
                         none_of(P.Dependences, [](const Dependence &D) {
                           return D.From->Kind == Node::Store &&
                                  D.To->Kind == Node::Load;
                         })))
    return refuse(Reason::ValueOverwritten);
  return orderExits(P);
}

static Error complete(Plan &P, Tactics Allowed) {
  if (Error Refusal = rewriteGraph(P, Allowed))
    return Refusal;
  P.enter(Phase::Order);
  if (Error Refusal = orderEffects(P, Allowed))
    return Refusal;
  P.enter(Phase::Lanes);
  if (Error Refusal = chooseLanes(P))
    return Refusal;
  P.enter(Phase::Schedule);
  limitNarrowCounts(P);
  alignLoads(P);
  scheduleChunk(P);
  P.enter(Phase::Checks);
  if (Error Refusal = buildOverlapChecks(P))
    return Refusal;
  if (Error Refusal = checkStack(P))
    return Refusal;
  if (Error Refusal = checkPredicatesArePublic(P))
    return Refusal;
  P.MinIterations =
      P.FixedTrips ? iterationsToRepayFixedTrip(P) : iterationsToRepay(P);
  if (P.MinIterations > maxSegmentLength(P))
    return refuse(Reason::FewIterations);
  return nameTransformations(P);
}

Planner::Planner(LoopContext &Cx, Stage When)
    : Cx(Cx), When(When),
      Fixed(Cx, isEnabled(Cx.F, Transformation::LoopVersion)), Symbols(Cx) {}

std::unique_ptr<Plan> Planner::start(const Assumptions &Assumed) {
  auto P = std::make_unique<Plan>(Cx, Fixed, Symbols, Assumed);
  buildGraph(*P);
  P->TakesRows = When != Stage::BeforeLLVM && !P->hasExits() &&
                 isEnabled(Cx.F, Transformation::SmallBlock);
  if (When == Stage::OnFixedTrips) {
    P->FixedTrips = Cx.SE.getSmallConstantTripCount(&Cx.L);
    P->use(Transformation::SmallBlock);
  }
  P->LLVMDeclined = When == Stage::AfterLLVM;
  // It would not undo a selected pointer, which is all that is used so far.
  P->LLVMMayVectorize =
      When == Stage::BeforeLLVM && P->Used.empty() && !P->hasExits();
  return P;
}

static double costOf(const Plan &P) { return P.After.blended(); }

/// Completes a plan with every tactic, and again without each that it applied.
Expected<std::unique_ptr<Plan>> Planner::bestPlan(std::unique_ptr<Plan> First) {
  Assumptions Assumed = First->Assumed;
  Error FirstRefusal = complete(*First, {});
  tracePlan(*First);
  // Rows that the SLP vectorizer takes are no work for scalar lanes.
  if (FirstRefusal && First->SuitsSlp)
    return FirstRefusal;
  Tactics Applied = First->Applied;
  std::unique_ptr<Plan> Best = FirstRefusal ? nullptr : std::move(First);
  for (Tactics Fewer : {Tactics{true, false}, Tactics{false, true}}) {
    if (!(Fewer.Recurrences ? Applied.WideAccesses : Applied.Recurrences))
      continue;
    std::unique_ptr<Plan> Other = start(Assumed);
    bool Refused = errorToBool(complete(*Other, Fewer));
    tracePlan(*Other);
    if (!Refused && (!Best || costOf(*Other) < costOf(*Best)))
      Best = std::move(Other);
  }
  if (!Best)
    return FirstRefusal;
  consumeError(std::move(FirstRefusal));
  return Best;
}

/// The value that would make \p Access consecutive by being one.
static Value *runTimeStride(const Node &Access) {
  const SCEV *Step = Access.form().Step;
  if (const auto *Product = dyn_cast_if_present<SCEVMulExpr>(Step)) {
    const auto *Scale = dyn_cast<SCEVConstant>(Product->getOperand(0));
    if (Product->getNumOperands() != 2 || !Scale ||
        Scale->getAPInt().abs() != bytesOf(Access))
      return nullptr;
    Step = Product->getOperand(1);
  } else if (!Step || bytesOf(Access) != 1) {
    return nullptr;
  }
  while (const auto *Cast = dyn_cast<SCEVIntegralCastExpr>(Step))
    Step = Cast->getOperand();
  const auto *Stride = dyn_cast<SCEVUnknown>(Step);
  return Stride ? Stride->getValue() : nullptr;
}

/// Whether \p Step is a row's length: two neighbours are stored at it, or are
/// loaded at it in a block of a fixed height.
static bool walksRows(const Plan &P, const SCEV *Step) {
  bool IsBlock = P.Cx.SE.getSmallConstantTripCount(&P.Cx.L);
  auto Accesses = make_filter_range(P.G.Effects, [&](const Node *N) {
    return (N->Kind == Node::Store || (IsBlock && N->Kind == Node::Load)) &&
           N->form().Step == Step;
  });
  return any_of(Accesses, [&](const Node *A) {
    return any_of(Accesses, [&](const Node *B) {
      return constantDistance(P.Cx.SE, B->form().Start, A->form().Start) ==
             bytesOf(*A);
    });
  });
}

static bool hasHistogram(const Plan &P) {
  return any_of(P.G.Effects, [](const Node *N) {
    return N->Kind == Node::Store && N->table().Offsets;
  });
}

/// Plans for strides of one and for long histograms, where those apply, and a
/// plan for everything else.
Expected<Plans> Planner::planVersions(std::unique_ptr<Plan> General) {
  Assumptions Unit = General->Assumed;
  for (const Node *N : General->G.Effects)
    if (Value *Stride = N->isAccess() ? runTimeStride(*N) : nullptr;
        Stride && !walksRows(*General, N->form().Step))
      Unit.UnitStrides.insert(Stride);

  Plans All;
  if (!Unit.UnitStrides.empty())
    if (auto Fast = expectedToOptional(bestPlan(start(Unit))))
      All.push_back(std::move(*Fast));
  if (hasHistogram(*General)) {
    std::unique_ptr<Plan> Long = start(General->Assumed);
    Tactics WithCopies;
    WithCopies.PrivateTables = true;
    if (!errorToBool(complete(*Long, WithCopies)) && Long->HasPrivateTables)
      All.push_back(std::move(Long));
  }
  Expected<std::unique_ptr<Plan>> Any = bestPlan(std::move(General));
  if (Any)
    All.push_back(std::move(*Any));
  else if (All.empty())
    return Any.takeError();
  else
    consumeError(Any.takeError());
  return All;
}

/// Plans for each combination of outcomes of the open index tests.
Expected<Plans> Planner::planRanges(std::unique_ptr<Plan> First,
                                    bool NeedsEveryRange) {
  Plans Pending;
  Pending.push_back(std::move(First));
  Plans All;
  std::optional<Reason> Why;
  for (size_t K = 0; K < Pending.size(); ++K) {
    Assumptions Decided = Pending[K]->Assumed;
    for (auto [Test, Outcome] : Pending[K]->Forms.openTests()) {
      if (!Decided.Outcomes.try_emplace(Test, !Outcome).second)
        continue;
      Pending.push_back(start(Decided));
      Decided.Outcomes[Test] = Outcome;
    }
    Expected<Plans> Range = planVersions(std::move(Pending[K]));
    if (Range)
      std::move(Range->begin(), Range->end(), std::back_inserter(All));
    else
      Why = Why.value_or(reasonOf(Range.takeError()));
  }
  if (Why && (All.empty() || NeedsEveryRange))
    return refuse(*Why);
  return All;
}

bool bisheng::hasSeveralSegments(const Plans &All) {
  return any_of(All, [](const auto &P) {
    return any_of(P->Forms.predicates(), [](const RuntimePredicate &C) {
      return C.allowsNextSegment();
    });
  });
}

bool bisheng::leavesRestToLLVM(const Plans &All) {
  const Plan &P = *All.back();
  return !hasSeveralSegments(All) && any_of(P.G.Effects, [&](const Node *N) {
    return llvmWouldMask(P, *N);
  });
}

bool bisheng::uses(const Plans &All, Transformation T) {
  return any_of(All, [&](const auto &P) { return P->Used.count(T); });
}

static double worstCost(const Plans &All) {
  double Worst = 0;
  for (const auto &P : All)
    Worst = std::max(Worst, costOf(*P));
  return Worst;
}

Expected<Plans> Planner::planFixedTrip(std::unique_ptr<Plan> Started) {
  if (Started->hasExits() ||
      none_of(Started->Forms.predicates(),
              [](const RuntimePredicate &C) { return C.CountsToExit; }))
    return refuse(Reason::UnknownCount);
  Expected<std::unique_ptr<Plan>> Best = bestPlan(std::move(Started));
  if (!Best)
    return Best.takeError();
  Plans All;
  All.push_back(std::move(*Best));
  return All;
}

Expected<Plans> Planner::run() {
  std::unique_ptr<Plan> Whole = start(Assumptions());
  if (When == Stage::OnFixedTrips)
    return planFixedTrip(std::move(Whole));
  std::unique_ptr<Plan> Split;
  bool Crosses = walksArrayTwice(*Whole, When);
  if (isEnabled(Cx.F, Transformation::RangeSplit)) {
    Assumptions InRanges;
    InRanges.SplitRanges = true;
    Split = start(InRanges);
    bool Helps = When == Stage::AfterLLVM
                     ? Split->Forms.splitsRanges()
                     : awkwardNodes(*Split) < awkwardNodes(*Whole);
    if (!Helps && !Crosses)
      Split.reset();
  }
  bool IsOurs = When == Stage::AfterLLVM || hasShortRecurrence(*Whole);
  bool OnlyWeCheck = When == Stage::BeforeLLVM && updatesFromItself(*Whole);
  if (!IsOurs && !OnlyWeCheck && !Split && !mayBeatLLVM(*Whole))
    return refuse(Reason::LeftToLLVM);

  Expected<Plans> Chosen = planVersions(std::move(Whole));
  if (Split) {
    std::optional<Plans> Ranges =
        expectedToOptional(planRanges(std::move(Split), Chosen && !Crosses));
    if (Ranges && uses(*Ranges, Transformation::RangeSplit) &&
        (!Chosen || Crosses ||
         GainForSplitting * worstCost(*Ranges) <= worstCost(*Chosen))) {
      bool LLVMMayVectorize = When == Stage::BeforeLLVM && Chosen && !Crosses;
      chargeForBoundaries(*Ranges,
                          LLVMMayVectorize ? Chosen->back().get() : nullptr);
      consumeError(Chosen.takeError());
      return std::move(*Ranges);
    }
  }
  static constexpr Transformation BeyondLLVM[] = {
      Transformation::ConditionalStore, Transformation::Reroll,
      Transformation::InvariantDivision, Transformation::TableShuffle,
      Transformation::NarrowCount};
  if (Chosen && !IsOurs && !OnlyWeCheck &&
      none_of(BeyondLLVM, [&](Transformation T) { return uses(*Chosen, T); }))
    return refuse(Reason::LeftToLLVM);
  // LLVM's few lanes are ahead until our long chunks outweigh their remainder.
  if (Chosen && IsOurs && When == Stage::BeforeLLVM)
    for (const auto &P : *Chosen)
      P->MinIterations = std::max<uint64_t>(P->MinIterations, 4 * P->Lanes);
  return Chosen;
}
