//===- Rewrite.cpp - Put vector loops in front of a loop ------------------===//
//
//   if (too few iterations) goto original;
//   while (enough iterations are left) {
//     if (a plan's conditions hold for a chunk or more) {
//       if (its arrays overlap) break;
//       run its vector loop;
//     } else {
//       run scalar steps, until a plan's conditions may hold;
//     }
//   }
//   original: the loop as it was, from where we got to;
//
// A loop with only one segment has neither the outer loop nor the steps.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Vectorize/Rewrite.h"
#include "bisheng-passes/Loops/LoopCopies.h"
#include "bisheng-passes/Vectorize/Chunk.h"

using namespace llvm;
using namespace bisheng;

/// Most searches end this soon, and those should not pay for any set-up.
static constexpr unsigned StepsBeforeSearch = 8;

/// If this many rounds of steps in a row reach no segment worth a vector loop,
/// the boundaries are too close together, and we give up.
static constexpr unsigned MaxFruitlessRounds = 6;

namespace {

/// The iterations for which each of a plan's conditions holds.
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
  Value *iterationsLeft(SegmentExpander &First);
  uint64_t smallest(function_ref<uint64_t(const Plan &)> Of) const;

  Durations tryPlan(const Plan &P, SegmentExpander &First,
                    const LoopState &State);
  void runSegment(const Plan &P, SegmentExpander First, const LoopState &State,
                  Value *Length);
  void finishIfLast(const Plan &P, SegmentExpander &First,
                    const SegmentEnd &End);
  Value *stepsUntilReady(const Plan &P, SegmentExpander &First,
                         const Durations &Holding);
  void goRound(Value *Iterations, Value *Fruitless, ArrayRef<Value *> Phis,
               const Junction &To, Value *Steps = nullptr);
  void emitSegments(const LoopState &Initial);

  const Plans &All;
  LoopContext &Cx;
  BasicBlock &Preheader;
  Builder B;
  SCEVExpander Outer;
  bool SeveralSegments;
  /// The original loop. Takes the header phis.
  std::optional<Junction> Original;
  /// Where each segment is chosen. Takes the iterations so far, the fruitless
  /// rounds and the header phis.
  std::optional<Junction> Dispatch;
};

} // namespace

bool bisheng::hasSeveralSegments(const Plans &All) {
  return any_of(All, [](const auto &P) {
    return any_of(P->Forms.conditions(),
                  [](const Condition &C) { return C.allowsNextSegment(); });
  });
}

Rewriter::Rewriter(const Plans &All)
    : All(All), Cx(All.front()->Cx), Preheader(*Cx.L.getLoopPreheader()),
      B(Preheader.getTerminator()),
      Outer(Cx.SE, "outer", /*PreserveLCSSA=*/false),
      SeveralSegments(hasSeveralSegments(All)) {}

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

/// An estimate from the counted exits, or null if there are none.
Value *Rewriter::iterationsLeft(SegmentExpander &First) {
  Value *Left = nullptr;
  for (const Condition &C : All.front()->Forms.conditions())
    if (C.Role == Condition::Exit)
      Left = least(
          Left, B.CreateAdd(First.iterationsWhile(C), count(C.TestedByLatch)));
  return Left;
}

/// Leaves the loop if the segment's last iteration failed the latch's test.
void Rewriter::finishIfLast(const Plan &P, SegmentExpander &First,
                            const SegmentEnd &End) {
  const Condition &Stays = *find_if(
      P.Forms.conditions(), [](const Condition &C) { return C.TestedByLatch; });
  Value *Last = B.CreateSub(End.Iterations, count(1));
  Value *Tested =
      First.valueAfter({Stays.Start, Cx.SE.getConstant(Stays.Start->getType(),
                                                       Stays.Step, true)},
                       Last);
  Value *GoesOn = B.CreateICmp(Stays.Pred, Tested, First.expand(Stays.Bound));

  BasicBlock *Latch = Cx.L.getLoopLatch();
  BasicBlock *Exit = *find_if(
      successors(Latch), [&](BasicBlock *BB) { return !Cx.L.contains(BB); });
  for (PHINode &Phi : Exit->phis()) {
    Value *Used = Phi.getIncomingValueForBlock(Latch);
    Value *Final = Used;
    if (AffineForm Form = P.FormsUsedAfter.lookup(Used))
      Final = First.valueAfter(Form, Last);
    for (auto [Carried, Next] : zip(Cx.L.getHeader()->phis(), End.Phis))
      if (Carried.getIncomingValueForBlock(Latch) == Used)
        Final = Next;
    Phi.addIncoming(Final, B.GetInsertBlock());
  }
  BasicBlock *More = addBlockAfter(B, "segment.more");
  B.CreateCondBr(GoesOn, More, Exit);
  B.SetInsertPoint(More);
}

void Rewriter::goRound(Value *Iterations, Value *Fruitless,
                       ArrayRef<Value *> Phis, const Junction &To,
                       Value *Steps) {
  SmallVector<Value *> Values = {Iterations, Fruitless};
  Values.append(Phis.begin(), Phis.end());
  if (Steps)
    Values.push_back(Steps);
  To.enter(B, Values);
}

void Rewriter::runSegment(const Plan &P, SegmentExpander First,
                          const LoopState &State, Value *Length) {
  First.setLength(Length);
  Value *Apart = B.getTrue();
  for (const Condition &C : P.Checks)
    Apart = B.CreateAnd(First.holds(C), Apart);
  if (!P.Checks.empty())
    Original->enterIf(B, B.CreateNot(Apart), State.Phis);

  for (const SegmentEnd &End : ChunkEmitter(P, B, First).run(Length)) {
    B.SetInsertPoint(End.Block);
    if (P.MayFinishLoop)
      finishIfLast(P, First, End);
    if (!SeveralSegments || End.Exited == B.getTrue()) {
      Original->enter(B, End.Phis);
      continue;
    }
    if (End.Exited)
      Original->enterIf(B, End.Exited, End.Phis);
    goRound(B.CreateAdd(State.IterationsBefore, End.Iterations), count(0),
            End.Phis, *Dispatch);
  }
}

/// Runs a segment of \p P if one begins here. Leaves the builder where none
/// does.
Durations Rewriter::tryPlan(const Plan &P, SegmentExpander &First,
                            const LoopState &State) {
  Durations Holding;
  Value *Length = nullptr;
  for (const Condition &C : P.Forms.conditions()) {
    Holding.push_back(First.iterationsWhile(C));
    // A count that wraps to zero only sends us to the scalar loop.
    Length = least(Length, B.CreateAdd(Holding.back(), count(C.TestedByLatch &&
                                                             P.MayFinishLoop)));
  }
  if (!Length)
    Length = count(maxIntN(Cx.IndexTy->getBitWidth()));
  uint64_t Spare = P.NeedsSpareIteration;
  uint64_t Enough = (SeveralSegments ? P.Lanes : P.MinIterations) + Spare;

  BasicBlock *Otherwise = addBlockAfter(B, "segment.other");
  BasicBlock *Run = addBlockAfter(B, "segment.run");
  B.CreateCondBr(B.CreateICmpUGE(Length, count(Enough)), Run, Otherwise);
  B.SetInsertPoint(Run);
  runSegment(P, First, State, B.CreateSub(Length, count(Spare)));
  B.SetInsertPoint(Otherwise);
  return Holding;
}

/// The iterations to skip before all of \p P's conditions may hold for a chunk.
Value *Rewriter::stepsUntilReady(const Plan &P, SegmentExpander &First,
                                 const Durations &Holding) {
  Value *Steps = count(1);
  for (auto [C, Duration] : zip(P.Forms.conditions(), Holding)) {
    Value *Wait = Constant::getAllOnesValue(Cx.IndexTy);
    if (C.Role == Condition::Settling) {
      Wait = Duration;
    } else if (C.Role == Condition::Passing) {
      Condition Opposite = C;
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

void Rewriter::emitSegments(const LoopState &Initial) {
  SmallVector<Value *> Carried = {count(0), count(0)};
  Carried.append(Initial.Phis);
  Dispatch.emplace(addBlockAfter(B, "segment.choose"), Carried);
  Carried.push_back(count(0));
  Junction Stepping(addBlockAfter(B, "steps"), Carried);
  // Reading ahead relies on these first steps: see Exits.cpp.
  if (any_of(All, [](const auto &P) { return P->ReadsAhead; }))
    goRound(count(0), count(0), Initial.Phis, Stepping,
            count(StepsBeforeSearch));
  else
    goRound(count(0), count(0), Initial.Phis, *Dispatch);

  B.SetInsertPoint(Dispatch->block());
  LoopState State = {Dispatch->values()[0],
                     to_vector(Dispatch->values().drop_front(2))};
  SegmentExpander First = expanderFor(State);
  uint64_t FewestLanes = smallest([](const Plan &P) { return P.Lanes; });
  Value *Left = iterationsLeft(First);
  if (Left)
    Original->enterIf(B, B.CreateICmpULT(Left, count(FewestLanes)), State.Phis);
  SmallVector<Durations, 2> Holding;
  for (const auto &P : All)
    Holding.push_back(tryPlan(*P, First, State));

  Value *Steps = nullptr;
  for (auto [P, Own] : zip(All, Holding))
    Steps = least(Steps, stepsUntilReady(*P, First, Own));
  Value *Fruitless = B.CreateAdd(Dispatch->values()[1], count(1));
  Value *TooFar =
      B.CreateICmpUGT(Steps, Left ? B.CreateSub(Left, count(FewestLanes))
                                  : count(maxIntN(Cx.IndexTy->getBitWidth())));
  Original->enterIf(
      B,
      B.CreateOr(TooFar, B.CreateICmpUGT(Fruitless, count(MaxFruitlessRounds))),
      State.Phis);
  goRound(State.IterationsBefore, Fruitless, State.Phis, Stepping, Steps);

  B.SetInsertPoint(Stepping.block());
  ArrayRef<Value *> Given = Stepping.values();
  SmallVector<Value *> Next =
      emitBoundedCopy(Cx, B, Given.drop_front(2).drop_back(), Given.back());
  goRound(B.CreateAdd(Given[0], Given.back()), Given[1], Next, *Dispatch);
}

void Rewriter::run() {
  BasicBlock *Header = Cx.L.getHeader();
  LoopState Initial = {count(0), {}};
  for (PHINode &Phi : Header->phis())
    Initial.Phis.push_back(Phi.getIncomingValueForBlock(&Preheader));
  B.SetCurrentDebugLocation(Cx.L.getStartLoc());
  Original.emplace(addBlockAfter(B, "scalar"), Initial.Phis);
  BasicBlock *Entry = addBlockAfter(B, "segment");
  Preheader.getTerminator()->setSuccessor(0, Entry);

  B.SetInsertPoint(Entry);
  SegmentExpander First = expanderFor(Initial);
  if (Value *Left = iterationsLeft(First))
    Original->enterIf(
        B, B.CreateICmpULT(Left, count(smallest([](const Plan &P) {
                             return P.MinIterations +
                                    (P.ReadsAhead ? StepsBeforeSearch : 0);
                           }))),
        Initial.Phis);
  if (SeveralSegments) {
    emitSegments(Initial);
  } else {
    for (const auto &P : All)
      tryPlan(*P, First, Initial);
    Original->enter(B, Initial.Phis);
  }

  // Until now the loop kept its old entry, by which the expanders know it.
  B.SetInsertPoint(Original->block());
  B.CreateBr(Header);
  for (auto [Phi, Resumed] : zip(Header->phis(), Original->values())) {
    int Edge = Phi.getBasicBlockIndex(&Preheader);
    Phi.setIncomingBlock(Edge, Original->block());
    Phi.setIncomingValue(Edge, Resumed);
  }
}

void bisheng::rewriteLoop(const Plans &All) { Rewriter(All).run(); }
