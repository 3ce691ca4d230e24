//===- IndexTests.cpp - Tests that keep their outcome for a segment -------===//
//
// The half of AffineAnalysis that deals with compares and control flow. An
// index test compares an affine value with an invariant one, so its outcome
// changes at a point that can be computed.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/AffineAnalysis.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

/// A test that changes this near to either end of the loop only guards an
/// edge, which is left to scalar code.
static constexpr int64_t MaxEdgeIterations = 16;

/// Each open test doubles the number of vector loops.
static constexpr unsigned MaxOpenTests = 3;

/// A ring shorter than this has no segment worth starting.
static constexpr int64_t MinRingLength = 32;

std::optional<RuntimePredicate>
AffineAnalysis::asPredicate(CmpInst::Predicate Pred, Value *Left,
                            Value *Right) {
  AffineForm A = formOf(Left);
  AffineForm B = A ? formOf(Right) : AffineForm();
  if (!B)
    return std::nullopt;
  if (A.isInvariant()) {
    std::swap(A, B);
    Pred = CmpInst::getSwappedPredicate(Pred);
  }
  A.Start = asInteger(SE, A.Start);
  B.Start = asInteger(SE, B.Start);
  if (!B.isInvariant()) {
    if (!CmpInst::isEquality(Pred))
      return std::nullopt;
    A = {SE.getMinusSCEV(A.Start, B.Start), SE.getMinusSCEV(A.Step, B.Step)};
    B = invariant(SE.getZero(A.Start->getType()));
  }
  std::optional<int64_t> Step = A.constantStep();
  if (!Step)
    return std::nullopt;
  return RuntimePredicate{RuntimePredicate::Passing, Pred, A.Start, *Step,
                          B.Start};
}

static RuntimePredicate withOutcome(RuntimePredicate C, bool Outcome) {
  if (!Outcome)
    C.Pred = CmpInst::getInversePredicate(C.Pred);
  return C;
}

/// The outcome of an ordering test before the index has passed the bound.
static bool earlyOutcome(const RuntimePredicate &C) {
  return (ICmpInst::isLT(C.Pred) || ICmpInst::isLE(C.Pred)) == (C.Step > 0);
}

/// The outcome that \p C has in all but a few iterations, if that is plain.
std::optional<bool>
AffineAnalysis::lastingOutcome(const RuntimePredicate &C) const {
  if (C.Step == 0)
    return std::nullopt;
  if (CmpInst::isEquality(C.Pred))
    return C.Pred == CmpInst::ICMP_NE;
  // A ring counter is tested against the point where it starts again.
  if (Symbols.dependsOnPhi(C.Start))
    return earlyOutcome(C);

  // Only a guess, so casts between the index and the bound can be cut away.
  auto IsNearBoundAfter = [&](const SCEV *Iterations) {
    const SCEV *Gap =
        SE.getMinusSCEV(Symbols.after(Iterations, C.Start), C.Bound);
    if (Gap->getType()->getIntegerBitWidth() > 32)
      Gap = SE.getTruncateExpr(Gap, Type::getInt32Ty(SE.getContext()));
    const auto *Known = dyn_cast<SCEVConstant>(Gap);
    return Known &&
           Known->getAPInt().abs().ule(MaxEdgeIterations * std::abs(C.Step));
  };
  if (IsNearBoundAfter(SE.getZero(Cx.IndexTy)))
    return !earlyOutcome(C);
  const SCEV *Last = SE.getSymbolicMaxBackedgeTakenCount(&Cx.L);
  if (!isa<SCEVCouldNotCompute>(Last) && IsNearBoundAfter(Last))
    return earlyOutcome(C);
  return std::nullopt;
}

std::optional<bool> AffineAnalysis::assumeOutcome(Value &Test) {
  if (OpenTests.size() == MaxOpenTests)
    return std::nullopt;
  auto Given = Assumed.Outcomes.find(&Test);
  return OpenTests[&Test] = Given == Assumed.Outcomes.end() || Given->second;
}

/// A branch that goes one way throughout the loop, which LLVM unswitches only
/// at -O3, has one range.
std::optional<bool> AffineAnalysis::decideInvariant(Value &Test) {
  if (auto *Known = OpenTests.find(&Test); Known != OpenTests.end())
    return Known->second;
  std::optional<bool> Outcome =
      Assumed.SplitRanges ? assumeOutcome(Test) : std::nullopt;
  if (!Outcome)
    return std::nullopt;
  const SCEV *Flag = Cx.L.isLoopInvariant(&Test)
                         ? SE.getUnknown(&Test)
                         : Symbols.firstValueOf(cast<Instruction>(Test), {});
  require({RuntimePredicate::Final, CmpInst::ICMP_EQ, Flag, 0,
           SE.getConstant(Test.getType(), *Outcome)});
  SplitsRanges = true;
  return Outcome;
}

std::optional<bool> AffineAnalysis::decide(Instruction &Test,
                                           CmpInst::Predicate Pred, Value *Left,
                                           Value *Right) {
  if (!Assumed.SplitRanges)
    return std::nullopt;
  std::optional<RuntimePredicate> C = asPredicate(Pred, Left, Right);
  if (!C || C->Step == 0 || !Cx.Public.contains(&Test))
    return std::nullopt;
  std::optional<bool> Outcome = lastingOutcome(*C);
  if (!Outcome)
    Outcome = assumeOutcome(Test);
  if (!Outcome)
    return std::nullopt;
  // A ring that counts up from zero is as long as its bound.
  if (Symbols.dependsOnPhi(C->Start) && C->Step > 0 &&
      isIntN(C->Bound->getType()->getIntegerBitWidth(), MinRingLength))
    require({RuntimePredicate::Final, CmpInst::ICMP_UGE, C->Bound, 0,
             SE.getConstant(C->Bound->getType(), MinRingLength)});
  require(withOutcome(*C, *Outcome));
  SplitsRanges = true;
  return Outcome;
}

/// In `if (best < 0 || p[i] < p[best]) best = i`, the first test is false for
/// good once best has been set to an index.
std::optional<bool> AffineAnalysis::decideMarker(ICmpInst &Test) {
  auto *Phi = dyn_cast<PHINode>(Test.getOperand(0));
  auto *Marker = dyn_cast<Constant>(Test.getOperand(1));
  if (!Assumed.SplitRanges || !Phi || !Marker ||
      Phi->getParent() != Cx.L.getHeader() || formOf(Phi) ||
      !Cx.Public.contains(&Test))
    return std::nullopt;
  CmpInst::Predicate Pred = Test.getPredicate();
  bool Outcome = Pred == CmpInst::ICMP_NE || Pred == CmpInst::ICMP_SGT;
  if (!Test.isEquality() &&
      !(Pred == CmpInst::ICMP_SLT && Marker->isNullValue()) &&
      !(Pred == CmpInst::ICMP_SGT && Marker->isAllOnesValue()))
    return std::nullopt;

  SmallVector<RuntimePredicate, 2> Needed;
  for (Value *V :
       sourcesOf(Phi->getIncomingValueForBlock(Cx.L.getLoopLatch()))) {
    if (V == Phi)
      continue;
    // The form of anything else might rest on this very test.
    std::optional<RuntimePredicate> C =
        formFromSCEV(V) ? asPredicate(Pred, V, Marker) : std::nullopt;
    if (!C || C->Step == 0)
      return std::nullopt;
    Needed.push_back(*C);
  }
  if (Needed.empty())
    return std::nullopt;
  Needed.push_back({RuntimePredicate::Settling, Pred,
                    asInteger(SE, Symbols.firstValueOf(*Phi, {})), 0,
                    Needed.front().Bound});
  for (const RuntimePredicate &C : Needed)
    require(withOutcome(C, Outcome));
  SplitsRanges = AwaitsIndex = true;
  return Outcome;
}

std::optional<bool> AffineAnalysis::outcomeOf(Value *Test) {
  if (auto *Constant = dyn_cast<ConstantInt>(Test))
    return Constant->isOne();
  auto *I = dyn_cast<Instruction>(Test);
  if (!I || !Cx.L.contains(I))
    return std::nullopt;
  if (auto Known = Outcomes.find(I); Known != Outcomes.end())
    return Known->second;

  std::optional<bool> Outcome;
  Value *A = nullptr;
  Value *B = nullptr;
  if (auto *Compare = dyn_cast<ICmpInst>(I)) {
    Outcome =
        decide(*I, Compare->getPredicate(), I->getOperand(0), I->getOperand(1));
    if (!Outcome)
      Outcome = decideMarker(*Compare);
  } else if (match(I, m_Not(m_Value(A)))) {
    if (std::optional<bool> Inner = outcomeOf(A))
      Outcome = !*Inner;
  } else if (match(I, m_LogicalOp(m_Value(A), m_Value(B)))) {
    bool Decisive = match(I, m_LogicalOr());
    std::optional<bool> First = outcomeOf(A);
    std::optional<bool> Second = First == Decisive ? First : outcomeOf(B);
    if (First || Second == Decisive)
      Outcome = Second;
  } else if (Value *Choice = choiceOf(*I)) {
    Outcome = outcomeOf(Choice);
  }
  return Outcomes[I] = Outcome;
}

Value *AffineAnalysis::choiceOf(Instruction &I) {
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    std::optional<bool> Outcome = outcomeOf(Select->getCondition());
    return Outcome ? Select->getOperand(*Outcome ? 1 : 2) : nullptr;
  }
  if (auto *Clamp = dyn_cast<MinMaxIntrinsic>(&I)) {
    if (!IndexValues.contains(Clamp))
      return nullptr;
    if (!Outcomes.contains(Clamp)) {
      std::optional<bool> TakesLeft =
          decide(I, CmpInst::getNonStrictPredicate(Clamp->getPredicate()),
                 Clamp->getLHS(), Clamp->getRHS());
      Outcomes[Clamp] = TakesLeft;
    }
    std::optional<bool> TakesLeft = Outcomes[Clamp];
    return TakesLeft ? Clamp->getArgOperand(*TakesLeft ? 0 : 1) : nullptr;
  }
  auto *Phi = dyn_cast<PHINode>(&I);
  if (!Phi || Phi->getParent() == Cx.L.getHeader())
    return nullptr;
  Value *Only = nullptr;
  for (auto [From, V] : zip(Phi->blocks(), Phi->incoming_values())) {
    if (!isTaken(From, Phi->getParent()))
      continue;
    if (Only && Only != V)
      return nullptr;
    Only = V;
  }
  return Only;
}

bool AffineAnalysis::isReached(BasicBlock *BB) {
  if (BB == Cx.L.getHeader())
    return true;
  if (auto Known = Reached.find(BB); Known != Reached.end())
    return Known->second;
  bool Result = any_of(predecessors(BB),
                       [&](BasicBlock *From) { return isTaken(From, BB); });
  return Reached[BB] = Result;
}

bool AffineAnalysis::isTaken(BasicBlock *From, BasicBlock *To) {
  if (!Cx.L.contains(From) || !isReached(From))
    return false;
  // No iteration of a segment takes an exit before the latch.
  auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
  if (!Branch || Branch->isUnconditional() || Cx.L.isLoopExiting(From))
    return true;
  Value *Test = Branch->getCondition();
  std::optional<bool> Outcome = outcomeOf(Test);
  if (!Outcome && Fixed.contains(Test))
    Outcome = decideInvariant(*Test);
  return !Outcome || Branch->getSuccessor(*Outcome ? 0 : 1) == To;
}

/// Ends the segment before any index test within \p Test would deny it
/// \p Outcome. Returns whether that settles all of it.
bool AffineAnalysis::requireOutcome(Value *Test, bool Outcome) {
  Value *A = nullptr;
  Value *B = nullptr;
  if (match(Test, m_Not(m_Value(A))))
    return requireOutcome(A, !Outcome);
  if (Outcome ? match(Test, m_LogicalAnd(m_Value(A), m_Value(B)))
              : match(Test, m_LogicalOr(m_Value(A), m_Value(B)))) {
    bool Settled = requireOutcome(A, Outcome);
    return requireOutcome(B, Outcome) && Settled;
  }
  auto *Compare = dyn_cast<ICmpInst>(Test);
  std::optional<RuntimePredicate> C =
      Compare ? asPredicate(Compare->getPredicate(), Compare->getOperand(0),
                            Compare->getOperand(1))
              : std::nullopt;
  if (!C)
    return false;
  C->Role = RuntimePredicate::Exit;
  require(withOutcome(*C, Outcome));
  Outcomes[Compare] = Outcome;
  return true;
}

void AffineAnalysis::countExit(BasicBlock &Exiting) {
  auto *Branch = dyn_cast<BranchInst>(Exiting.getTerminator());
  if (!Branch)
    return;
  bool StaysIfTrue = Cx.L.contains(Branch->getSuccessor(0));
  bool IsLatch = Cx.L.isLoopLatch(&Exiting);
  auto *Compare = dyn_cast<ICmpInst>(Branch->getCondition());

  std::optional<RuntimePredicate> Stays;
  const SCEV *Count = SE.getExitCount(&Cx.L, &Exiting);
  if (Compare && !isa<SCEVCouldNotCompute>(Count) &&
      !SE.containsAddRecurrence(Count)) {
    Type *Wide = SE.getWiderType(Count->getType(), Cx.IndexTy);
    Stays = {RuntimePredicate::Exit, CmpInst::ICMP_ULT,
             SE.getNoopOrZeroExtend(Symbols.iterationsBefore(), Wide), 1,
             SE.getNoopOrZeroExtend(Count, Wide)};
    Stays->CountsToExit = true;
  } else if (Compare && IsLatch) {
    Stays = asPredicate(StaysIfTrue ? Compare->getPredicate()
                                    : Compare->getInversePredicate(),
                        Compare->getOperand(0), Compare->getOperand(1));
  }
  if (Stays) {
    Stays->Role = RuntimePredicate::Exit;
    Stays->TestedByLatch = IsLatch;
    require(*Stays);
  } else if (!requireOutcome(Branch->getCondition(), StaysIfTrue)) {
    return;
  }
  CountedExits.insert(&Exiting);
}
