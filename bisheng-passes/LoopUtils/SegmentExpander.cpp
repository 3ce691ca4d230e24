//===- SegmentExpander.cpp - Code for a segment's first values ------------===//

#include "bisheng-passes/LoopUtils/SegmentExpander.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace bisheng;

Value *bisheng::createAdvance(VectorBuilder &B, Value *Base, Value *Offset) {
  return Base->getType()->isPtrOrPtrVectorTy() ? B.CreatePtrAdd(Base, Offset)
                                               : B.CreateAdd(Base, Offset);
}

SegmentExpander::SegmentExpander(LoopContext &Cx, const SegmentSymbols &Symbols,
                                 VectorBuilder &B, SCEVExpander &Outer,
                                 BasicBlock &Preheader, const LoopState &State)
    : Cx(Cx), Symbols(Symbols), B(B), Outer(Outer), Preheader(Preheader) {
  Expanded[Symbols.iterationsBefore()] = State.IterationsBefore;
  for (auto [Phi, V] : zip(Cx.L.getHeader()->phis(), State.Phis))
    FirstValues[&Phi] = V;
}

Value *SegmentExpander::firstValueOf(Value *V) {
  if (Cx.L.isLoopInvariant(V))
    return V;
  if (Value *Known = FirstValues.lookup(V))
    return Known;
  Instruction *Copy = cast<Instruction>(V)->clone();
  for (Use &Operand : Copy->operands())
    Operand = firstValueOf(Operand);
  // What the source promises of a value holds only where the source has it.
  Copy->dropUnknownNonDebugMetadata({LLVMContext::MD_tbaa});
  Copy->dropPoisonGeneratingFlags();
  return FirstValues[V] = B.Insert(Copy);
}

Value *SegmentExpander::expand(const SCEV *S) {
  if (Value *Known = Expanded.lookup(S))
    return Known;
  Value *V = expandUncached(S);
  return Expanded[S] = V;
}

static Intrinsic::ID minMaxIntrinsic(SCEVTypes Kind) {
  switch (Kind) {
  case scSMaxExpr:
    return Intrinsic::smax;
  case scSMinExpr:
    return Intrinsic::smin;
  case scUMaxExpr:
    return Intrinsic::umax;
  default:
    return Intrinsic::umin;
  }
}

/// ScalarEvolution takes our symbols for invariants of every loop, and so folds
/// them into the induction variables of enclosing ones.
Value *SegmentExpander::expandOuter(const SCEVAddRecExpr &Rec) {
  ScalarEvolution &SE = Cx.SE;
  auto AtPreheader = [&](const SCEV *S) {
    return Outer.expandCodeFor(S, S->getType(), Preheader.getTerminator());
  };
  // SCEVExpander would not guard a division that the source may never reach.
  auto SuitsPreheader = [&](const SCEV *S) {
    return !Symbols.occurIn(S) && Outer.isSafeToExpand(S);
  };
  if (SuitsPreheader(&Rec))
    return AtPreheader(&Rec);
  const SCEV *Travelled = SE.getMinusSCEV(&Rec, Rec.getStart());
  if (SuitsPreheader(Travelled))
    return createAdvance(B, expand(Rec.getStart()), AtPreheader(Travelled));
  Type *Ty = Travelled->getType();
  Value *Iteration = AtPreheader(SE.getAddRecExpr(
      SE.getZero(Ty), SE.getOne(Ty), Rec.getLoop(), SCEV::FlagAnyWrap));
  return expand(Rec.evaluateAtIteration(SE.getUnknown(Iteration), SE));
}

Value *SegmentExpander::expandUncached(const SCEV *S) {
  if (const auto *Constant = dyn_cast<SCEVConstant>(S))
    return Constant->getValue();
  if (const auto *Unknown = dyn_cast<SCEVUnknown>(S)) {
    Instruction *Meaning = Symbols.meaningOf(Unknown->getValue());
    return Meaning ? firstValueOf(Meaning) : Unknown->getValue();
  }
  if (const auto *Rec = dyn_cast<SCEVAddRecExpr>(S))
    return expandOuter(*Rec);

  SmallVector<Value *, 4> Operands;
  for (const SCEV *Operand : S->operands())
    Operands.push_back(expand(Operand));
  if (isa<SCEVVScale>(S))
    return B.CreateVScale(S->getType());
  Value *Result = Operands.front();
  switch (S->getSCEVType()) {
  case scTruncate:
  case scZeroExtend:
    return B.CreateZExtOrTrunc(Result, S->getType());
  case scSignExtend:
    return B.CreateSExt(Result, S->getType());
  case scPtrToInt:
    return B.CreatePtrToInt(Result, S->getType());
  case scUDivExpr: {
    // The source may never reach the division that this one stands for.
    Value *Divisor = Operands[1];
    if (!isa<ConstantInt>(Divisor) || cast<ConstantInt>(Divisor)->isZero())
      Divisor =
          B.CreateBinaryIntrinsic(Intrinsic::umax, B.CreateFreeze(Divisor),
                                  ConstantInt::get(S->getType(), 1));
    return B.CreateUDiv(Result, Divisor);
  }
  case scAddExpr:
    // Constants come first and are added last, where addressing can take them.
    Result = Operands.pop_back_val();
    for (Value *Term : reverse(Operands))
      Result = Term->getType()->isPointerTy() ? createAdvance(B, Term, Result)
                                              : createAdvance(B, Result, Term);
    return Result;
  case scMulExpr:
    for (Value *Factor : drop_begin(Operands))
      Result = B.CreateMul(Factor, Result);
    return Result;
  default:
    Intrinsic::ID Kind = minMaxIntrinsic(S->getSCEVType());
    for (Value *Other : drop_begin(Operands)) {
      if (isa<SCEVSequentialUMinExpr>(S))
        Other = B.CreateFreeze(Other);
      Result = B.CreateSelect(
          B.CreateICmp(MinMaxIntrinsic::getPredicate(Kind), Result, Other),
          Result, Other);
    }
    return Result;
  }
}

Value *SegmentExpander::valueAfter(AffineForm Form, Value *Iterations) {
  Value *Start = expand(Form.Start);
  if (Form.isInvariant())
    return Start;
  Value *Step = expand(Form.Step);
  return createAdvance(
      B, Start,
      B.CreateMul(B.CreateZExtOrTrunc(Iterations, Step->getType()), Step));
}

/// The last value that satisfies the ordering \p C, going the way it steps.
static Value *lastValueWhile(VectorBuilder &B, const RuntimePredicate &C,
                             Value *Bound) {
  bool Rises = C.Step > 0;
  bool BoundIsAbove = ICmpInst::isLT(C.Pred) || ICmpInst::isLE(C.Pred);
  if (Rises == BoundIsAbove)
    return CmpInst::isStrictPredicate(C.Pred)
               ? B.CreateAdd(Bound, ConstantInt::getSigned(Bound->getType(),
                                                           Rises ? -1 : 1))
               : Bound;
  unsigned Bits = Bound->getType()->getIntegerBitWidth();
  APInt Greatest = CmpInst::isSigned(C.Pred) ? APInt::getSignedMaxValue(Bits)
                                             : APInt::getMaxValue(Bits);
  return B.getInt(Rises ? Greatest : ~Greatest);
}

Value *SegmentExpander::holds(const RuntimePredicate &C) {
  Value *Start = expand(C.Start);
  return B.CreateFreeze(B.CreateICmp(C.Pred, Start, expand(C.Bound)));
}

Value *SegmentExpander::iterationsWhile(const RuntimePredicate &C) {
  Value *Start = expand(C.Start);
  Value *Bound = expand(C.Bound);
  Value *Holds = B.CreateICmp(C.Pred, Start, Bound);
  Type *Wide = Cx.SE.getWiderType(Start->getType(), Cx.IndexTy);
  Value *One = ConstantInt::get(Wide, 1);
  auto DistanceTo = [&](Value *End) {
    return B.CreateZExt(
        C.Step > 0 ? B.CreateSub(End, Start) : B.CreateSub(Start, End), Wide);
  };

  const auto *Limit = dyn_cast<ConstantInt>(Bound);
  Value *Count = nullptr;
  if (C.CountsToExit) {
    Holds = B.getTrue();
    Count = DistanceTo(Bound);
  } else if (C.Pred == CmpInst::ICMP_ULE && C.Step > 0 && Limit &&
             Limit->getType() == Wide && Limit->getValue().isIntN(16) &&
             isUInt<16>(C.Step)) {
    // The end of a page, which is asked for often.
    Holds = B.getTrue();
    Value *Step = ConstantInt::get(Wide, C.Step);
    Count =
        B.CreateUDiv(B.CreateBinaryIntrinsic(Intrinsic::usub_sat,
                                             B.CreateAdd(Bound, Step), Start),
                     Step);
  } else if (C.Step == 0) {
    Count = Constant::getAllOnesValue(Wide);
  } else if (C.Pred == CmpInst::ICMP_EQ) {
    Count = One;
  } else if (std::abs(C.Step) == 1 &&
             (C.Pred == CmpInst::ICMP_NE ||
              (CmpInst::isStrictPredicate(C.Pred) &&
               ICmpInst::isLT(C.Pred) == (C.Step > 0)))) {
    Count = DistanceTo(Bound);
  } else {
    Value *Span = C.Pred == CmpInst::ICMP_NE
                      ? B.CreateSub(DistanceTo(Bound), One)
                      : DistanceTo(lastValueWhile(B, C, Bound));
    Count = B.CreateBinaryIntrinsic(
        Intrinsic::uadd_sat,
        B.CreateUDiv(Span, ConstantInt::get(Wide, std::abs(C.Step))), One);
  }
  if (Holds != B.getTrue())
    Count = B.CreateSelect(Holds, Count, Constant::getNullValue(Wide));
  if (Wide != Cx.IndexTy)
    Count = B.CreateTrunc(B.CreateBinaryIntrinsic(
                              Intrinsic::umin, Count,
                              ConstantInt::get(Wide, Cx.IndexTy->getBitMask())),
                          Cx.IndexTy);
  // Poison here comes from a test that the source never makes, for which any
  // count will do.
  return B.CreateFreeze(Count);
}
