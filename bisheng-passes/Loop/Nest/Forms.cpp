//===- Forms.cpp - Values of a nest as polynomials ------------------------===//

#include "bisheng-passes/Loop/Nest/Forms.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace PatternMatch;

namespace bisheng::nests {

/// The typical side of an image or a matrix, and of a filter.
static constexpr int64_t TypicalLarge = 1000;
static constexpr int64_t TypicalSmall = 16;

Forms::Forms(Nest &N, Hoisting &Early, const StepGuesses &Guesses)
    : N(N), Early(Early), Guesses(Guesses) {
  for (Loop *L = N.Cx.L.getParentLoop(); L; L = L->getParentLoop())
    if (ICmpInst *Test = L->getLatchCmpInst())
      OuterBounds.insert_range(Test->operand_values());
  constexpr size_t MaxBounds = 64;
  for (size_t K = 0; K < std::min(OuterBounds.size(), MaxBounds); ++K) {
    auto *I = dyn_cast<Instruction>(OuterBounds[K]);
    if (isa_and_nonnull<CastInst, BinaryOperator, LoadInst>(I))
      OuterBounds.insert(I->getOperand(0));
    else if (isa_and_nonnull<PHINode>(I) &&
             !N.Cx.LI.isLoopHeader(I->getParent()))
      OuterBounds.insert_range(I->operand_values());
  }
}

int64_t Forms::typicalValueOf(Value *V) const {
  auto *Phi = dyn_cast<PHINode>(V);
  if (Phi && N.Cx.LI.isLoopHeader(Phi->getParent())) {
    int64_t Most = N.Cx.SE.getSmallConstantMaxTripCount(
        N.Cx.LI.getLoopFor(Phi->getParent()));
    return std::min(Most ? Most : TypicalLarge, TypicalLarge) / 2;
  }
  auto *Load = dyn_cast<LoadInst>(V);
  return OuterBounds.contains(Load ? Load->getPointerOperand() : V)
             ? TypicalLarge
             : TypicalSmall;
}

void Forms::expectLarge(const Polynomial &P) {
  for (const auto &[Product, Coefficient] : P.terms())
    for (Symbol S : Product)
      if (Coefficient > 0 && !N.isCounter(S) &&
          N.meaningOf(S).Typical <= TypicalSmall) {
        N.setTypical(S, TypicalLarge);
        for (const Polynomial &Part : N.meaningOf(S).Parts)
          expectLarge(Part);
      }
}

Form Forms::atom(Value *V, Meaning::KindType Kind, Value *From) {
  auto [Entry, IsNew] = Atoms.try_emplace({V, From, Kind});
  if (IsNew)
    Entry->second = N.addSymbol({Kind, typicalValueOf(V), nullptr, V, From});
  return {Polynomial::of(Entry->second), nullptr, true};
}

void addNeeds(RuntimePredicates &To, const RuntimePredicates &More) {
  for (const RuntimePredicate &New : More)
    if (none_of(To, [&](const RuntimePredicate &Old) {
          return Old.Kind == New.Kind && Old.Bound == New.Bound;
        }))
      To.push_back(New);
}

Form combined(Polynomial Offset, const Form &A, const Form &B,
              bool StaysExact) {
  Form Result = {std::move(Offset), A.Base, StaysExact && A.Exact && B.Exact,
                 A.Needed};
  addNeeds(Result.Needed, B.Needed);
  return Result;
}

Value *Forms::throughEqualCopies(Value *V) const {
  const LoopInfo &LI = N.Cx.LI;
  auto *Merge = dyn_cast<PHINode>(V);
  if (!Merge)
    return V;
  SmallSetVector<Value *, 4> Sources;
  Sources.insert(V);
  BinaryOperator *Copy = nullptr;
  for (size_t K = 0; K < Sources.size(); ++K) {
    auto *Phi = dyn_cast<PHINode>(Sources[K]);
    auto *Op = dyn_cast<BinaryOperator>(Sources[K]);
    if (Phi && !LI.isLoopHeader(Phi->getParent()) && K < 8)
      Sources.insert_range(Phi->incoming_values());
    else if (Op &&
             LI.getLoopFor(Op->getParent()) ==
                 LI.getLoopFor(Merge->getParent()) &&
             (!Copy || Copy->isIdenticalTo(Op)))
      Copy = Op;
    else
      return V;
  }
  return Copy ? Copy : V;
}

Form Forms::of(Value *V) {
  if (auto *Constant = dyn_cast<ConstantInt>(V))
    return Constant->getBitWidth() > 64
               ? Form()
               : Form{Constant->getSExtValue(), nullptr, true};
  for (const auto *Map : {&Inductions, &FinalValues, &Cache})
    if (auto Found = Map->find(V); Found != Map->end())
      return Found->second;
  Type *Ty = V->getType();
  if (!Ty->isIntOrPtrTy() || Ty->getScalarSizeInBits() > 64)
    return {};
  Value *Same = Early.invariantOf(V);
  if (Value *Other = Same ? Same : Choices.lookup(V); Other && Other != V)
    return of(Other);
  if (Value *Copy = Same ? V : throughEqualCopies(V); Copy != V)
    return of(Copy);

  Form Result;
  if (Depth < MaxDepth) {
    SaveAndRestore Deeper(Depth, Depth + 1);
    if (auto *GEP = dyn_cast<GEPOperator>(V))
      Result = ofAddress(*GEP);
    else if (auto *I = dyn_cast<Instruction>(V); I && !Ty->isPointerTy())
      Result = compute(*I);
  }
  if (!Result && Ty->isPointerTy())
    Result = {0, V, true};
  else if (!Result && Same)
    Result = atom(V, Meaning::Signed);
  return Cache[V] = Result;
}

Form Forms::exact(Value *V, bool Signed) {
  unsigned Bits = V->getType()->getScalarSizeInBits();
  if (auto *Constant = dyn_cast<ConstantInt>(V); Constant && !Signed)
    return Constant->getValue().isIntN(48)
               ? Form{int64_t(Constant->getZExtValue()), nullptr, true}
               : Form();
  // Narrow values use their whole range.
  if (Value *Same = Early.invariantOf(V);
      Same && Bits < 32 && !isa<ConstantInt>(Same))
    return atom(Same, Signed ? Meaning::Signed : Meaning::Unsigned);

  Form Result = of(V);
  const Polynomial &P = Result.Offset;
  if (!Signed)
    addNeeds(Result.Needed, {{RuntimePredicate::Interior, P}});
  if (!Result.Exact && Bits == 64) {
    addNeeds(Result.Needed, {{RuntimePredicate::Small, P}});
  } else if (!Result.Exact) {
    if (Signed)
      addNeeds(Result.Needed,
               {{RuntimePredicate::Everywhere, P - minIntN(Bits)}});
    int64_t Most = Signed ? maxIntN(Bits) : int64_t(maxUIntN(Bits));
    addNeeds(Result.Needed, {{RuntimePredicate::Everywhere, Most - P}});
  }
  Result.Exact = true;
  return Result;
}

Form Forms::withoutWrap(Form Bytes) const {
  // No polynomial comes near to wrapping 64 bits.
  if (unsigned Bits = N.Cx.IndexTy->getIntegerBitWidth(); Bits < 64)
    addNeeds(
        Bytes.Needed,
        {{RuntimePredicate::Everywhere, Bytes.Offset - minIntN(Bits - 1)},
         {RuntimePredicate::Everywhere, maxIntN(Bits - 1) - Bytes.Offset}});
  return Bytes;
}

Form Forms::compute(Instruction &I) {
  if (auto *Op = dyn_cast<BinaryOperator>(&I))
    return ofBinary(*Op);
  if (isa<SExtInst, ZExtInst>(I))
    return exact(I.getOperand(0), isa<SExtInst>(I) || I.hasNonNeg());
  if (auto *Trunc = dyn_cast<TruncInst>(&I)) {
    Form Result = of(Trunc->getOperand(0));
    Result.Exact &= Trunc->hasNoSignedWrap();
    return Result;
  }
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return ofOuterInduction(*Phi);
  // An invariant choice is computed, whichever way it goes.
  return Early.invariantOf(&I) ? Form() : ofChoice(I);
}

/// A pitch such as `width + 2` has to stay in one piece to be seen as a pitch.
Form Forms::asFactor(Value *V) {
  Form Whole = of(V);
  Value *Same = Early.invariantOf(V);
  auto *I = dyn_cast_or_null<Instruction>(Same);
  bool FollowsOuterLoop = any_of(Whole.Offset.terms(), [&](const auto &Term) {
    return any_of(Term.first, [&](Symbol S) {
      auto *Phi = dyn_cast_or_null<PHINode>(N.meaningOf(S).Val);
      return Phi && N.Cx.LI.isLoopHeader(Phi->getParent());
    });
  });
  if (!I || Whole.Offset.terms().size() < 2 || FollowsOuterLoop)
    return Whole;
  if (!isa<SExtInst, ZExtInst>(I) ||
      I->getOperand(0)->getType()->getScalarSizeInBits() != 32)
    return atom(I, Meaning::Signed);
  Form Narrow = asFactor(I->getOperand(0));
  if (!Narrow.Exact)
    return atom(I, Meaning::Signed);
  if (isa<ZExtInst>(I))
    addNeeds(Narrow.Needed, {{RuntimePredicate::Everywhere, Narrow.Offset}});
  return Narrow;
}

Form Forms::ofBinary(BinaryOperator &Op) {
  Value *X = nullptr;
  Value *Y = nullptr;
  const APInt *Shift = nullptr;
  const APInt *Back = nullptr;
  bool NoWrap = !isa<OverflowingBinaryOperator>(Op) || Op.hasNoSignedWrap();
  unsigned Bits = Op.getType()->getScalarSizeInBits();
  auto Apply = [&](const Form &A, const Form &B, auto Operation) {
    return combined(Operation(A.Offset, B.Offset), A, B, NoWrap);
  };
  // What the optimizer makes of extending a truncated value.
  int64_t Addend = 0;
  auto LowBits = [&](bool Signed, unsigned Kept, int64_t Scale) -> Form {
    Form Result = of(X);
    Polynomial P = Result.Offset + Addend;
    addNeeds(
        Result.Needed,
        {{Signed ? RuntimePredicate::Everywhere : RuntimePredicate::Interior,
          Signed ? P - minIntN(Kept) : P},
         {RuntimePredicate::Everywhere,
          (Signed ? maxIntN(Kept) : int64_t(maxUIntN(Kept))) - P}});
    return {P * Scale, nullptr, true, Result.Needed};
  };

  if (match(&Op, m_AddLike(m_Value(X), m_Value(Y)))) {
    Form A = of(X);
    return Apply(A, of(Y), std::plus());
  }
  if (match(&Op, m_Sub(m_Value(X), m_Value(Y)))) {
    Form A = of(X);
    return Apply(A, of(Y), std::minus());
  }
  if (match(&Op, m_Not(m_Value(X))))
    return Apply({-1, nullptr, true}, of(X), std::minus());
  if (match(&Op, m_Shl(m_Value(X), m_APInt(Shift))) && Shift->ult(Bits / 2))
    return Apply(of(X), {int64_t(1) << Shift->getZExtValue(), nullptr, true},
                 std::multiplies());
  if (match(&Op, m_AShr(m_Value(Y), m_APInt(Back))) && Bits == 64 &&
      Back->ule(32) && Back->uge(16)) {
    if (const APInt *High = nullptr;
        match(Y, m_Add(m_Value(X), m_APInt(High))) && High->countr_zero() >= 32)
      std::tie(Y, Addend) = std::pair(X, High->getSExtValue() >> 32);
    return match(Y, m_Shl(m_Value(X), m_SpecificInt(32)))
               ? LowBits(true, 32, int64_t(1) << (32 - Back->getZExtValue()))
               : Form();
  }
  if (match(&Op, m_And(m_Value(X), m_SpecificInt(0xffffffff))) && Bits == 64)
    return LowBits(false, 32, 1);
  if (match(&Op, m_And(m_Value(X), m_SpecificInt(0x7fffffff))))
    return LowBits(false, 31, 1);
  if (!match(&Op, m_Mul(m_Value(X), m_Value(Y))))
    return {};
  Form A = isa<Constant>(Y) ? of(X) : asFactor(X);
  Form B = asFactor(Y);
  if (N.hasCounter(A.Offset) && N.hasCounter(B.Offset))
    return {};
  return Apply(A, B, std::multiplies());
}

bool Forms::takeApart(GEPOperator &GEP, ScaledIndices &Scaled,
                      int64_t &Fixed) const {
  unsigned Bits = N.Cx.DL.getIndexTypeSizeInBits(GEP.getType());
  APInt Constant(Bits, 0);
  if (!GEP.collectOffset(N.Cx.DL, Bits, Scaled, Constant))
    return false;
  Fixed = Constant.getSExtValue();
  return true;
}

Form Forms::ofAddress(GEPOperator &GEP) {
  ScaledIndices Scaled;
  int64_t Fixed = 0;
  if (!takeApart(GEP, Scaled, Fixed))
    return {};
  Form Result = of(GEP.getPointerOperand());
  Result.Offset += Fixed;
  Result.Exact &= GEP.isInBounds();
  for (auto &[Index, Scale] : Scaled) {
    Form Term =
        Index->getType() == N.Cx.IndexTy ? of(Index) : exact(Index, true);
    Result.Offset += Term.Offset * Scale.getSExtValue();
    addNeeds(Result.Needed, Term.Needed);
  }
  return Result;
}

Form Forms::ofChoice(Instruction &I) {
  RuntimePredicates Needed;
  Form Result;
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    if (auto Outcome = outcomeOf(Select->getCondition(), Needed))
      Result = of(*Outcome ? Select->getTrueValue() : Select->getFalseValue());
  } else if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I)) {
    Value *Left = Extreme->getLHS();
    Value *Right = Extreme->getRHS();
    // A tie may go either way.
    for (unsigned Try = 0; Try < 2 && !Result; ++Try, std::swap(Left, Right)) {
      Needed.clear();
      auto Pred = CmpInst::getNonStrictPredicate(Extreme->getPredicate());
      if (outcomeOf(compare(Pred, Left, Right), Needed) == true)
        Result = of(Left);
    }
  } else if (Value *X = nullptr;
             match(&I, m_Intrinsic<Intrinsic::abs>(m_Value(X)))) {
    if (outcomeOf({Comparison::AtLeast, exact(X, true)}, Needed) == true)
      Result = of(X);
  } else if (Value *Y = nullptr; match(&I, m_Intrinsic<Intrinsic::usub_sat>(
                                               m_Value(X), m_Value(Y)))) {
    Comparison Fits = compare(CmpInst::ICMP_UGE, X, Y);
    if (outcomeOf(Fits, Needed) == true)
      Result.Offset = Fits.Margin.Offset;
  }
  addNeeds(Result.Needed, Needed);
  return Result;
}

} // namespace bisheng::nests
