//===- Overlap.cpp - Run-time tests that ranges are disjoint --------------===//

#include "bisheng-passes/LoopUtils/Overlap.h"
#include "bisheng-passes/Target/VectorBuilder.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace bisheng;

namespace {

/// The tests, on expressions or on values. Each is `first >= second`, unsigned.
template <typename T> struct OverlapTests {
  using Test = std::pair<T *, T *>;

  std::function<T *(T *, T *)> Minus;
  T *One;

  Test outside(T *Gap, T *Low, T *High) const {
    return {Minus(Minus(Gap, Low), One), Minus(Minus(High, Low), One)};
  }

  /// Y does not begin within X.
  Test beginsOutside(ByteRange<T> X, ByteRange<T> Y) const {
    T *Gap = Minus(Y.Base, X.Base);
    return {Minus(Gap, Minus(X.Begin, Y.Begin)), Minus(X.End, X.Begin)};
  }

  SmallVector<Test, 2> disjoint(ByteRange<T> X, ByteRange<T> Y,
                                Lengths Known) const {
    if (Known == Lengths::Any)
      return {beginsOutside(X, Y), beginsOutside(Y, X)};
    T *Gap = Minus(Y.Base, X.Base);
    T *Low = Minus(X.Begin, Y.End);
    return {outside(Gap, Low, Minus(X.End, Y.Begin))};
  }
};

} // namespace

static OverlapTests<const SCEV> testsOn(ScalarEvolution &SE, Type *Ty) {
  return {[&SE](const SCEV *A, const SCEV *B) { return SE.getMinusSCEV(A, B); },
          SE.getOne(Ty)};
}

static RuntimePredicate asPredicate(OverlapTests<const SCEV>::Test T) {
  return {RuntimePredicate::Final, CmpInst::ICMP_UGE, T.first, 0, T.second};
}

RuntimePredicate bisheng::gapIsOutside(ScalarEvolution &SE, const SCEV *Gap,
                                       const SCEV *Low, const SCEV *High) {
  return asPredicate(testsOn(SE, Gap->getType()).outside(Gap, Low, High));
}

SmallVector<RuntimePredicate, 2> bisheng::areDisjoint(ScalarEvolution &SE,
                                                      ByteRange<const SCEV> X,
                                                      ByteRange<const SCEV> Y,
                                                      Lengths Known) {
  return to_vector<2>(map_range(
      testsOn(SE, X.Base->getType()).disjoint(X, Y, Known), asPredicate));
}

Value *bisheng::emitOverlapTest(IRBuilderBase &B, Type *AddressTy,
                                ByteRange<Value> X, ByteRange<Value> Y,
                                Lengths Known) {
  Type *Ty = X.Base->getType();
  OverlapTests<Value> Tests = {
      [&B](Value *Left, Value *Right) { return B.CreateSub(Left, Right); },
      ConstantInt::get(Ty, 1)};
  SmallVector<Value *, 2> Failures;
  for (auto [Gap, Least] : Tests.disjoint(X, Y, Known))
    Failures.push_back(B.CreateICmpULT(
        B.CreateZExt(B.CreateTrunc(Gap, AddressTy), Ty), Least));
  return B.CreateOr(Failures);
}

/// Predicates from before \p Rows under which \p C holds in each of them, or
/// none if that cannot be told.
static SmallVector<RuntimePredicate, 3>
inEveryRow(const LoopContext &Cx, const SegmentSymbols &Symbols,
           RuntimePredicate C, Loop &Rows) {
  ScalarEvolution &SE = Cx.SE;
  auto Number = [&](int64_t N) { return SE.getConstant(Cx.IndexTy, N, true); };
  C.Start = Symbols.after(Number(0), C.Start);
  C.Bound = Symbols.after(Number(0), C.Bound);
  if (C.Step)
    return {};
  const auto *Gap = dyn_cast<SCEVAddRecExpr>(C.Start);
  if (!Gap || Gap->getLoop() != &Rows)
    return {C};

  // A gap that changes must stay above its bound, without wrapping round.
  const SCEV *Last = SE.getBackedgeTakenCount(&Rows);
  if (!Gap->isAffine() || !(ICmpInst::isGT(C.Pred) || ICmpInst::isGE(C.Pred)) ||
      ICmpInst::isSigned(C.Pred) || Gap->getType() != Cx.IndexTy ||
      !Cx.IndexTy->isIntegerTy(64) || isa<SCEVCouldNotCompute>(Last) ||
      SE.getUnsignedRangeMax(Last).ugt(UINT32_MAX))
    return {};
  const SCEV *Step = Gap->getStepRecurrence(SE);
  const SCEV *Travel =
      SE.getMulExpr(SE.getTruncateOrZeroExtend(Last, Cx.IndexTy), Step);
  const SCEV *End = SE.getAddExpr(Gap->getStart(), Travel);
  constexpr int64_t LongestStep = int64_t(1) << 30;
  C.Start = SE.getUMinExpr(Gap->getStart(), End);
  // With short steps the ends are close, unless zero lies between them.
  return {C,
          {RuntimePredicate::Final, CmpInst::ICMP_ULT,
           SE.getAddExpr(Step, Number(LongestStep)), 0,
           Number(2 * LongestStep)},
          {RuntimePredicate::Final, CmpInst::ICMP_SGE,
           SE.getMinusSCEV(SE.getUMaxExpr(Gap->getStart(), End), C.Start), 0,
           Number(0)}};
}

Value *bisheng::emitTestForAllRows(const LoopContext &Cx,
                                   const SegmentSymbols &Symbols,
                                   ArrayRef<RuntimePredicate> Predicates,
                                   Loop &Rows) {
  ScalarEvolution &SE = Cx.SE;
  Instruction *Before = Rows.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(SE, "rows", /*PreserveLCSSA=*/false);
  auto IsKnownBefore = [&](const SCEV *S) {
    return !Symbols.occurIn(S) && SE.isLoopInvariant(S, &Rows) &&
           Expander.isSafeToExpandAt(S, Before);
  };
  SmallVector<RuntimePredicate> Tests;
  for (const RuntimePredicate &Predicate : Predicates) {
    SmallVector<RuntimePredicate, 3> Parts =
        inEveryRow(Cx, Symbols, Predicate, Rows);
    if (Parts.empty() || !all_of(Parts, [&](const RuntimePredicate &C) {
          return IsKnownBefore(C.Start) && IsKnownBefore(C.Bound);
        }))
      return nullptr;
    Tests.append(Parts);
  }
  VectorBuilder B(Before);
  Value *All = B.getTrue();
  for (const RuntimePredicate &C : Tests) {
    Value *Start = Expander.expandCodeFor(C.Start, nullptr, Before);
    Value *Bound = Expander.expandCodeFor(C.Bound, nullptr, Before);
    // With no row that is entered, the source never looks at the addresses.
    All = B.CreateAnd(B.CreateFreeze(B.CreateICmp(C.Pred, Start, Bound)), All);
  }
  return All;
}
