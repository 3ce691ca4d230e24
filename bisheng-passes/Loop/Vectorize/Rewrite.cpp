//===- Rewrite.cpp - Put vector loops in front of a loop ------------------===//
//
//   if (too few iterations, or the arrays overlap) {
//     the loop as it was;
//   } else {
//     while (enough iterations are left)
//       if (a plan's predicates hold for a chunk or more)
//         run its vector loop;
//       else
//         run scalar steps, until a plan's predicates may hold;
//     a scalar copy does the rest;
//   }
//
// A loop with only one segment has neither the outer loop nor the steps. A
// search makes no test at first, but runs a few scalar steps, and the loop as
// it was does the rest.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Rewrite.h"
#include "bisheng-passes/Loop/Vectorize/Chunk.h"
#include "bisheng-passes/Loop/Vectorize/Thresholds.h"
#include "bisheng-passes/LoopUtils/Cloning.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace bisheng;

/// Most searches end this soon, and those should not pay for any set-up.
static constexpr unsigned StepsBeforeSearch = 8;
/// A search that also reduces has more to set up and to finish.
static constexpr unsigned StepsBeforeReducing = 16;
/// After those, fewer iterations than this are not worth a vector.
static constexpr unsigned ShortestSearch = 8;

/// An iteration at which a check is likely to come out as in the main range.
static constexpr unsigned IterationsPastEdge = 8;

/// If this many rounds of steps in a row reach no segment worth a vector loop,
/// the boundaries are too close together, and we give up.
static constexpr unsigned MaxFruitlessRounds = 6;

namespace {

/// The iterations for which each of a plan's predicates holds.
using Durations = SmallVector<Value *, 8>;

class Rewriter {
public:
  explicit Rewriter(const Plans &All);

  void run();

private:
  SegmentExpander expanderFor(const LoopState &State) {
    return {Cx, All.front()->Symbols, B, Outer, Preheader, State};
  }
  Value *count(uint64_t N) { return ConstantInt::get(Cx.IndexTy, N); }
  Value *least(Value *A, Value *Other);
  Value *plus(Value *A, uint64_t N);
  const RuntimePredicate *latchCount() const;
  Value *iterationsLeft(SegmentExpander &First);
  uint64_t smallest(function_ref<uint64_t(const Plan &)> Of) const;

  Durations tryPlan(const Plan &P, SegmentExpander &First,
                    const LoopState &State);
  void runSegment(const Plan &P, SegmentExpander First, const LoopState &State,
                  Value *Length, BasicBlock *Otherwise);
  void finishIfLast(const Plan &P, SegmentExpander &First,
                    const SegmentEnd &End);
  Value *stepsUntilReady(const Plan &P, SegmentExpander &First,
                         const Durations &Holding);
  void goRound(Value *Iterations, Value *Fruitless, ArrayRef<Value *> Phis);
  void step(const LoopState &State, Value *Steps, Value *Fruitless);
  void emitDispatch();
  void checkEarly(SegmentExpander &First, const LoopState &Initial);
  void beginSearch(SegmentExpander &First, const LoopState &Initial);
  void begin(const LoopState &Initial);

  const Plans &All;
  LoopContext &Cx;
  BasicBlock &Preheader;
  VectorBuilder B;
  SCEVExpander Outer;
  bool Searches;
  /// The checks that were made once, for all segments.
  SmallVector<RuntimePredicate> Passed;
  /// The loop as it was, and the loop that does what the segments leave. Both
  /// take the header phis.
  std::optional<Junction> Original;
  std::optional<Junction> Rest;
  /// Where each segment is chosen. Takes the iterations so far, the fruitless
  /// rounds and the header phis.
  std::optional<Junction> Dispatch;
};

} // namespace

Rewriter::Rewriter(const Plans &All)
    : All(All), Cx(All.front()->Cx), Preheader(*Cx.L.getLoopPreheader()),
      B(Preheader.getTerminator()),
      Outer(Cx.SE, "outer", /*PreserveLCSSA=*/false),
      Searches(any_of(All, [](const auto &P) { return P->ReadsAhead; })) {}

/// Null stands for no limit.
Value *Rewriter::least(Value *A, Value *Other) {
  return A ? B.CreateBinaryIntrinsic(Intrinsic::umin, A, Other) : Other;
}

Value *Rewriter::plus(Value *A, uint64_t N) {
  return N ? B.CreateBinaryIntrinsic(Intrinsic::uadd_sat, A, count(N)) : A;
}

uint64_t Rewriter::smallest(function_ref<uint64_t(const Plan &)> Of) const {
  uint64_t Least = UINT64_MAX;
  for (const auto &P : All)
    Least = std::min(Least, Of(*P));
  return Least;
}

/// The condition that counts to the latch's exit exactly, if there is one.
const RuntimePredicate *Rewriter::latchCount() const {
  ArrayRef<RuntimePredicate> Predicates = All.front()->Forms.predicates();
  const RuntimePredicate *Found =
      find_if(Predicates, [](const RuntimePredicate &C) {
        return C.CountsToExit && C.TestedByLatch;
      });
  return Found == Predicates.end() ? nullptr : Found;
}

/// The fewest iterations that a vector loop of \p P is started for.
static uint64_t shortestSegment(const Plan &P) {
  return P.MayOverrun ? ShortestSearch : P.Lanes;
}

/// An estimate from the counted exits, or null if there are none.
Value *Rewriter::iterationsLeft(SegmentExpander &First) {
  Value *Left = nullptr;
  for (const RuntimePredicate &C : All.front()->Forms.predicates())
    if (C.Role == RuntimePredicate::Exit)
      Left = least(
          Left, B.CreateAdd(First.iterationsWhile(C), count(C.TestedByLatch)));
  return Left;
}

/// Leaves the loop if the segment's last iteration failed the latch's test.
void Rewriter::finishIfLast(const Plan &P, SegmentExpander &First,
                            const SegmentEnd &End) {
  const RuntimePredicate &Stays =
      *find_if(P.Forms.predicates(),
               [](const RuntimePredicate &C) { return C.TestedByLatch; });
  Value *Last = B.CreateSub(End.Iterations, count(1));
  Value *Tested =
      First.valueAfter({Stays.Start, Cx.SE.getConstant(Stays.Start->getType(),
                                                       Stays.Step, true)},
                       Last);
  Value *GoesOn = B.CreateICmp(Stays.Pred, Tested, First.expand(Stays.Bound));

  BasicBlock *Exit = passValuesToExit(P, First, End, B.GetInsertBlock());
  BasicBlock *More = addBlockAfter(B, "segment.more");
  B.CreateCondBr(GoesOn, More, Exit);
  B.SetInsertPoint(More);
}

static SmallVector<Value *> dispatchValues(Value *Iterations, Value *Fruitless,
                                           ArrayRef<Value *> Phis) {
  SmallVector<Value *> Values = {Iterations, Fruitless};
  Values.append(Phis.begin(), Phis.end());
  return Values;
}

void Rewriter::goRound(Value *Iterations, Value *Fruitless,
                       ArrayRef<Value *> Phis) {
  Dispatch->enter(B, dispatchValues(Iterations, Fruitless, Phis));
}

void Rewriter::runSegment(const Plan &P, SegmentExpander First,
                          const LoopState &State, Value *Length,
                          BasicBlock *Otherwise) {
  // The checks cover the spare iteration too.
  First.setLength(Length);
  Length = B.CreateSub(Length, count(P.NeedsSpareIteration));
  Value *Apart = B.getTrue();
  for (const RuntimePredicate &C : P.Checks)
    if (!is_contained(Passed, C))
      Apart = B.CreateAnd(First.holds(C), Apart);
  if (Apart != B.getTrue())
    (Dispatch ? Rest : Original)->enterIf(B, B.CreateNot(Apart), State.Phis);

  // Only now is it known that the source reads the whole segment's keys.
  if (P.HasPrivateTables) {
    // What is expanded inside the sampling loop must not be reused after it.
    SegmentExpander Sampled = First;
    Value *Repeat = ChunkEmitter(P, B, Sampled).emitKeysRepeat(Length);
    BasicBlock *Pays = addBlockAfter(B, "segment.run");
    B.CreateCondBr(Repeat, Pays, Otherwise);
    B.SetInsertPoint(Pays);
  }

  for (const SegmentEnd &End : ChunkEmitter(P, B, First).run(Length)) {
    B.SetInsertPoint(End.Block);
    if (P.MayFinishLoop)
      finishIfLast(P, First, End);
    if (!Dispatch || End.Exited == B.getTrue()) {
      Rest->enter(B, End.Phis);
      continue;
    }
    if (End.Exited)
      Rest->enterIf(B, End.Exited, End.Phis);
    goRound(B.CreateAdd(State.IterationsBefore, End.Iterations), count(0),
            End.Phis);
  }
}

/// Runs a segment of \p P if one begins here. Leaves the builder where none
/// does.
Durations Rewriter::tryPlan(const Plan &P, SegmentExpander &First,
                            const LoopState &State) {
  Durations Holding;
  Value *Length = nullptr;

  for (const RuntimePredicate &C : P.Forms.predicates()) {
    Value *Duration = is_contained(Passed, C)
                          ? Constant::getAllOnesValue(Cx.IndexTy)
                          : First.iterationsWhile(C);

    Holding.push_back(Duration);
    // A count that wraps to zero only sends us to the scalar loop.
    Length =
        least(Length,
              B.CreateAdd(Duration, count(C.TestedByLatch && P.MayFinishLoop)));
  }
  if (!Length)
    Length = count(maxIntN(Cx.IndexTy->getBitWidth()));
  uint64_t Spare = P.NeedsSpareIteration;
  uint64_t Enough =
      (Dispatch && !P.HasPrivateTables ? shortestSegment(P) : P.MinIterations) +
      Spare;

  BasicBlock *Otherwise = addBlockAfter(B, "segment.other");
  BasicBlock *Run = addBlockAfter(B, "segment.run");
  B.CreateCondBr(B.CreateICmpUGE(Length, count(Enough)), Run, Otherwise);
  B.SetInsertPoint(Run);
  runSegment(P, First, State, Length, Otherwise);
  B.SetInsertPoint(Otherwise);
  return Holding;
}

/// The iterations to skip before all of \p P's predicates may hold for a chunk.
Value *Rewriter::stepsUntilReady(const Plan &P, SegmentExpander &First,
                                 const Durations &Holding) {
  Value *Steps = count(1);
  for (auto [C, Duration] : zip(P.Forms.predicates(), Holding)) {
    Value *Wait = Constant::getAllOnesValue(Cx.IndexTy);
    // An index that is about to wrap will not do so again for a long time.
    if (C.Wait) {
      Wait = First.expand(C.Wait);
    } else if (C.Role == RuntimePredicate::Settling ||
               (C.Role == RuntimePredicate::Final && C.Step)) {
      Wait = Duration;
    } else if (C.Role == RuntimePredicate::Passing) {
      RuntimePredicate Opposite = C;
      Opposite.Pred = CmpInst::getInversePredicate(C.Pred);
      // One of the two is zero. An equality is over as soon as it is reached.
      Wait = C.Pred == CmpInst::ICMP_NE
                 ? plus(Duration, 1)
                 : B.CreateOr(Duration, First.iterationsWhile(Opposite));
    }
    Value *IsShort =
        B.CreateICmpULT(Duration, count(P.Lanes + P.NeedsSpareIteration));
    Steps = B.CreateBinaryIntrinsic(Intrinsic::umax, Steps,
                                    B.CreateSelect(IsShort, Wait, count(0)));
  }
  return Steps;
}

/// Runs \p Steps scalar iterations from \p State, and chooses a segment there.
void Rewriter::step(const LoopState &State, Value *Steps, Value *Fruitless) {
  SmallVector<Value *> Next =
      emitBoundedCopy(Cx, B, State.Phis, Steps, latchCount() != nullptr);
  goRound(B.CreateAdd(State.IterationsBefore, Steps), Fruitless, Next);
}

void Rewriter::emitDispatch() {
  B.SetInsertPoint(Dispatch->block());
  LoopState State = {Dispatch->values()[0],
                     to_vector(Dispatch->values().drop_front(2))};
  SegmentExpander First = expanderFor(State);
  uint64_t Fewest = smallest(shortestSegment);
  Value *Left = iterationsLeft(First);
  if (Left) {
    BasicBlock *Testing = B.GetInsertBlock();
    Rest->enterIf(B, B.CreateICmpULT(Left, count(Fewest)), State.Phis);
    // Unlike most loops, this one goes round only a few times.
    Testing->getTerminator()->setMetadata(
        LLVMContext::MD_prof,
        MDBuilder(B.getContext()).createBranchWeights(1, 2));
  }
  SmallVector<Durations, 2> Holding;
  for (const auto &P : All)
    Holding.push_back(tryPlan(*P, First, State));
  if (!hasSeveralSegments(All))
    return Rest->enter(B, State.Phis);

  Value *Steps = nullptr;
  for (auto [P, Own] : zip(All, Holding))
    Steps = least(Steps, stepsUntilReady(*P, First, Own));
  Value *GivesUp =
      B.CreateICmpUGT(Steps, Left ? B.CreateSub(Left, count(Fewest))
                                  : count(maxIntN(Cx.IndexTy->getBitWidth())));
  Value *Fruitless = B.CreateAdd(Dispatch->values()[1], count(1));
  // Pages and full buffers are never close together.
  if (uses(All, Transformation::RangeSplit))
    GivesUp = B.CreateOr(GivesUp,
                         B.CreateICmpUGT(Fruitless, count(MaxFruitlessRounds)));
  Rest->enterIf(B, GivesUp, State.Phis);
  step(State, Steps, Fruitless);
}

/// Most loops that fail a check would fail it in every segment. They should
/// find that out at once, and run as they always did.
void Rewriter::checkEarly(SegmentExpander &First, const LoopState &Initial) {
  const SegmentSymbols &Symbols = All.front()->Symbols;
  Value *Hopeful = B.getTrue();
  for (const RuntimePredicate &C : earlyChecks(All)) {
    RuntimePredicate Ahead = C;
    const SCEV *PastEdge = Cx.SE.getConstant(Cx.IndexTy, IterationsPastEdge);
    Ahead.Start = Symbols.after(PastEdge, C.Start);
    Ahead.Bound = Symbols.after(PastEdge, C.Bound);
    Hopeful = B.CreateAnd(First.holds(Ahead), Hopeful);
    if (!Symbols.occurIn(C.Start) && !Symbols.occurIn(C.Bound))
      Passed.push_back(C);
  }
  if (Hopeful != B.getTrue())
    Original->enterIf(B, B.CreateNot(Hopeful), Initial.Phis);
}

/// A first chunk that steps back should find only what the steps have read.
static unsigned stepsBeforeSearch(const Plan &P) {
  if (P.reduces())
    return StepsBeforeReducing;
  return P.MayOverrun ? std::max(StepsBeforeSearch, P.Lanes)
                      : StepsBeforeSearch;
}

/// A search begins with scalar steps, whatever its bound. Reading ahead relies
/// on that: see Exits.cpp.
void Rewriter::beginSearch(SegmentExpander &First, const LoopState &Initial) {
  unsigned Most = stepsBeforeSearch(*All.front());
  Value *Steps = count(Most);
  if (const RuntimePredicate *Latch = latchCount())
    Steps = B.CreateAdd(least(count(Most - 1), First.iterationsWhile(*Latch)),
                        count(1));
  step(Initial, Steps, count(0));
}

void Rewriter::begin(const LoopState &Initial) {
  SegmentExpander First = expanderFor(Initial);
  if (Searches)
    return beginSearch(First, Initial);
  if (Value *Left = iterationsLeft(First)) {
    uint64_t Needed = smallest([](const Plan &P) { return P.MinIterations; });
    Original->enterIf(B, B.CreateICmpULT(Left, count(Needed)), Initial.Phis);
  }
  if (Dispatch) {
    checkEarly(First, Initial);
    return goRound(count(0), count(0), Initial.Phis);
  }
  for (const auto &P : All)
    tryPlan(*P, First, Initial);
  Original->enter(B, Initial.Phis);
}

void Rewriter::run() {
  LoopState Initial = {count(0), firstValuesOf(Cx.L)};
  B.SetCurrentDebugLocation(Cx.L.getStartLoc());
  Original.emplace(addBlockAfter(B, "scalar"), Initial.Phis);
  bool ResumesOriginal = Searches || leavesRestToLLVM(All);
  if (ResumesOriginal)
    Rest = Original;
  else
    Rest.emplace(addBlockAfter(B, "rest"), Initial.Phis);
  if (Searches || hasSeveralSegments(All))
    Dispatch.emplace(addBlockAfter(B, "segment.choose"),
                     dispatchValues(count(0), count(0), Initial.Phis));
  BasicBlock *Entry = addBlockAfter(B, "segment");
  B.SetInsertPoint(Entry);
  begin(Initial);
  if (Dispatch)
    emitDispatch();
  if (!ResumesOriginal) {
    B.SetInsertPoint(Rest->block());
    emitCompactCopy(Cx, B, Rest->values());
  }

  reenterFrom(Cx.L, Preheader, Entry, *Original);
}

uint64_t bisheng::shortestVectorRun(const Plans &All) {
  uint64_t Least = UINT64_MAX;
  for (const auto &P : All)
    Least = std::min<uint64_t>(Least, P->ReadsAhead ? stepsBeforeSearch(*P) +
                                                          ShortestSearch
                                                    : P->MinIterations);
  return Least;
}

void bisheng::rewriteLoop(const Plans &All) { Rewriter(All).run(); }
