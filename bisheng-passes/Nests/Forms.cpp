//===- Forms.cpp - Values of a nest as polynomials ------------------------===//

#include "bisheng-passes/Nests/Forms.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace PatternMatch;

namespace bisheng::nests {

/// Expressions deeper than this count as opaque.
static constexpr unsigned MaxDepth = 24;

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

static void addNeeds(Needs &To, const Needs &More) {
  for (const Need &New : More)
    if (none_of(To, [&](const Need &Old) {
          return Old.Kind == New.Kind && Old.Bound == New.Bound;
        }))
      To.push_back(New);
}

static Form combined(Polynomial Offset, const Form &A, const Form &B,
                     bool StaysExact) {
  Form Result = {std::move(Offset), A.Base, StaysExact && A.Exact && B.Exact,
                 A.Needed};
  addNeeds(Result.Needed, B.Needed);
  return Result;
}

/// The optimizer moves `i + 1` into each branch that needs it, and merges the
/// copies. Returns one of them, or else \p V.
static Value *throughEqualCopies(Value *V, const LoopInfo &LI) {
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
  if (Value *Copy = Same ? V : throughEqualCopies(V, N.Cx.LI); Copy != V)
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
    addNeeds(Result.Needed, {{Need::Interior, P}});
  if (!Result.Exact && Bits == 64) {
    addNeeds(Result.Needed, {{Need::Small, P}});
  } else if (!Result.Exact) {
    if (Signed)
      addNeeds(Result.Needed, {{Need::Everywhere, P - minIntN(Bits)}});
    int64_t Most = Signed ? maxIntN(Bits) : int64_t(maxUIntN(Bits));
    addNeeds(Result.Needed, {{Need::Everywhere, Most - P}});
  }
  Result.Exact = true;
  return Result;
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
    addNeeds(Narrow.Needed, {{Need::Everywhere, Narrow.Offset}});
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
    addNeeds(Result.Needed,
             {{Signed ? Need::Everywhere : Need::Interior,
               Signed ? P - minIntN(Kept) : P},
              {Need::Everywhere,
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

Form Forms::ofAddress(GEPOperator &GEP) {
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt Fixed(64, 0);
  if (!GEP.collectOffset(N.Cx.DL, 64, Scaled, Fixed))
    return {};
  Form Result = of(GEP.getPointerOperand());
  Result.Offset += Fixed.getSExtValue();
  Result.Exact &= GEP.isInBounds();
  for (auto &[Index, Scale] : Scaled) {
    Form Term =
        Index->getType()->isIntegerTy(64) ? of(Index) : exact(Index, true);
    Result.Offset += Term.Offset * Scale.getSExtValue();
    addNeeds(Result.Needed, Term.Needed);
  }
  return Result;
}

Form Forms::ofChoice(Instruction &I) {
  Needs Needed;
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

/// The optimizer gives `k` and `k + 1` of an outer loop a phi each. We name the
/// one by the other.
Form Forms::ofOuterInduction(PHINode &Phi) {
  Loop *L = N.Cx.LI.getLoopFor(Phi.getParent());
  if (!L || L->getHeader() != Phi.getParent() || L == &N.Cx.L ||
      !L->contains(&N.Cx.L) || !L->isLoopSimplifyForm())
    return {};
  auto StepOf = [&](PHINode &P) -> int64_t {
    const APInt *Step = nullptr;
    return match(P.getIncomingValueForBlock(L->getLoopLatch()),
                 m_Add(m_Specific(&P), m_APInt(Step)))
               ? Step->trySExtValue().value_or(0)
               : 0;
  };
  auto StartOf = [&](PHINode &P) {
    return of(P.getIncomingValueForBlock(L->getLoopPreheader()));
  };
  PHINode *Model = nullptr;
  for (PHINode &P : L->getHeader()->phis())
    if ((StepOf(P) == 1 || StepOf(P) == -1) &&
        (!Model || P.getType()->getIntegerBitWidth() >
                       Model->getType()->getIntegerBitWidth()))
      Model = &P;
  if (!Model || Model == &Phi || !StepOf(Phi) ||
      Model->getType()->getIntegerBitWidth() <
          Phi.getType()->getIntegerBitWidth())
    return {};
  Form Start = StartOf(Phi);
  Form ModelStart = StartOf(*Model);
  Polynomial Steps = (of(Model).Offset - ModelStart.Offset) * StepOf(*Model);
  return combined(Start.Offset + Steps * StepOf(Phi), Start, ModelStart, false);
}

Form Forms::stepOf(PHINode &Phi, Value *Next) {
  Form Step = {0, nullptr, true};
  auto Add = [&](Value *V, int64_t Scale, bool StaysExact) {
    Form Part = Early.invariantOf(V) ? asFactor(V) : Form();
    Step = combined(Step.Offset + Part.Offset * Scale, Step, Part,
                    StaysExact && !Phi.getType()->isPointerTy());
  };
  bool InBounds = true;
  for (unsigned Links = 0; Next != &Phi; ++Links) {
    Next = throughEqualCopies(Next, N.Cx.LI);
    SmallMapVector<Value *, APInt, 4> Scaled;
    APInt Fixed(64, 0);
    Value *X = nullptr;
    Value *Y = nullptr;
    auto *GEP = dyn_cast<GEPOperator>(Next);
    if (Links == MaxDepth)
      return {};
    if (GEP && GEP->collectOffset(N.Cx.DL, 64, Scaled, Fixed)) {
      Step.Offset += Fixed.getSExtValue();
      for (auto &[Index, Scale] : Scaled) {
        if (!Index->getType()->isIntegerTy(64))
          return {};
        Add(Index, Scale.getSExtValue(), false);
      }
      InBounds &= GEP->isInBounds();
      X = GEP->getPointerOperand();
    } else if (match(Next, m_Add(m_Value(X), m_Value(Y)))) {
      if (Early.invariantOf(X))
        std::swap(X, Y);
      Add(Y, 1, match(Next, m_NSWAdd(m_Value(), m_Value())));
    } else if (match(Next, m_Sub(m_Value(X), m_Value(Y)))) {
      Add(Y, -1, match(Next, m_NSWSub(m_Value(), m_Value())));
    } else {
      return {};
    }
    Next = X;
  }
  if (Phi.getType()->isPointerTy())
    Step.Exact = InBounds;
  return Step;
}

bool Forms::addInduction(PHINode &Phi, const NestLoop &L) {
  Inductions.erase(&Phi);
  Form Step =
      Phi.getType()->isIntOrPtrTy()
          ? stepOf(Phi, Phi.getIncomingValueForBlock(L.Source->getLoopLatch()))
          : Form();
  if (auto Guess = Guesses.find(&Phi); !Step && Guess != Guesses.end()) {
    Step = {0, nullptr, Phi.getType()->isPointerTy()};
    for (const auto &[Coefficient, Factors] : Guess->second.Terms) {
      Polynomial Term = Coefficient;
      for (auto [V, Kind] : Factors)
        Term = Early.invariantOf(V) == V ? Term * atom(V, Kind).Offset
                                         : Polynomial::unknown();
      Step.Offset += Term;
    }
  }
  if (!Step)
    return false;
  Form Start = of(Phi.getIncomingValueForBlock(L.Source->getLoopPreheader()));
  Polynomial Steps = Polynomial::of(L.Counter) - L.lower();
  Form Result = combined(Start.Offset + Step.Offset * Steps, Start, Step, true);
  if (!Result || !require(Result.Needed, *L.Parent))
    return false;
  Result.Needed.clear();
  Inductions[&Phi] = Result;
  return true;
}

bool Forms::addFollower(PHINode &Phi, const NestLoop &L) {
  auto Leader =
      Inductions.find(Phi.getIncomingValueForBlock(L.Source->getLoopLatch()));
  if (Leader == Inductions.end())
    return false;
  Form Result = Leader->second;
  Result.Offset =
      Result.Offset.replacing(L.Counter, Polynomial::of(L.Counter) - 1);
  Form Start = of(Phi.getIncomingValueForBlock(L.Source->getLoopPreheader()));
  if (!(Result.Offset.replacing(L.Counter, L.lower()) == Start.Offset) ||
      Result.Base != Start.Base || !require(Start.Needed, *L.Parent))
    return false;
  Result.Exact &= Start.Exact;
  Inductions[&Phi] = Result;
  return true;
}

void Forms::pretendFixed(PHINode &Phi) {
  if (Phi.getType()->isIntegerTy())
    Inductions[&Phi] = atom(&Phi, Meaning::Signed);
}

std::optional<StepGuess> Forms::guessStep(PHINode &Phi, Value *Next) {
  Form Before = of(&Phi);
  Form After = of(Next);
  Polynomial Step = After.Offset - Before.Offset;
  if (!Step.isKnown() || Before.Base != After.Base)
    return std::nullopt;
  StepGuess Guess;
  for (const auto &[Product, Coefficient] : Step.terms()) {
    StepGuess::Term &Term =
        Guess.Terms.emplace_back(StepGuess::Term{Coefficient, {}});
    for (Symbol S : Product) {
      const Meaning &M = N.meaningOf(S);
      if (!M.Val || M.From || !Early.invariantOf(M.Val))
        return std::nullopt;
      Term.Atoms.emplace_back(M.Val, M.Kind);
    }
  }
  return Guess;
}

bool Forms::confirmStep(PHINode &Phi, Value *Next, const NestLoop &L) {
  Form Now = of(&Phi);
  Form Found = of(Next);
  return Now.Base == Found.Base && (Found.Exact || !Now.Exact) &&
         Found.Offset ==
             Now.Offset.replacing(L.Counter, Polynomial::of(L.Counter) + 1) &&
         require(Found.Needed, L);
}

void Forms::addFinalValue(PHINode &Phi, Value *Inner, const NestLoop &L) {
  Form Last = of(Inner);
  auto *Base = dyn_cast_or_null<Instruction>(Last.Base);
  if (!Last || L.Continues ||
      (Base && L.Source->contains(Base) && !Early.invariantOf(Base)))
    return;
  Last.Offset = Last.Offset.replacing(L.Counter, L.upper());
  for (Need &Own : Last.Needed)
    Own.Bound = Own.Bound.replacing(L.Counter, L.upper());
  FinalValues[&Phi] = Last;
}

void Forms::expect(Value *Test, bool Outcome) {
  auto *Compare = dyn_cast<ICmpInst>(Test);
  if (!Compare || !N.Root || Compare->isEquality())
    return;
  Polynomial Margin = compare(Outcome ? Compare->getPredicate()
                                      : Compare->getInversePredicate(),
                              Compare->getOperand(0), Compare->getOperand(1))
                          .Margin.Offset;
  if (Margin.coefficientOf(N.Root->Counter).asConstant().value_or(0) < 0)
    expectLarge(Margin);
}

Form Forms::distance(Value *To, Value *From, bool Ordered) {
  Form A = of(To);
  Form B = of(From);
  Form Result = combined(A.Offset - B.Offset, A, B, true);
  if (Ordered && !Result.Exact)
    return {};
  if (A.Base != B.Base) {
    if (!Early.invariantOf(A.Base) || !Early.invariantOf(B.Base))
      return {};
    // The one that moves is on its way to the other.
    bool Rises = any_of(Result.Offset.terms(), [&](const auto &Term) {
      return Term.second > 0 && N.hasCounter({Term.first, 1});
    });
    Result.Offset += Rises ? 0 - atom(B.Base, Meaning::Distance, A.Base).Offset
                           : atom(A.Base, Meaning::Distance, B.Base).Offset;
  }
  addNeeds(Result.Needed, {{Need::Small, Result.Offset}});
  Result.Base = nullptr;
  return Result;
}

Comparison Forms::compare(CmpInst::Predicate Pred, Value *Left, Value *Right) {
  if (ICmpInst::isLT(Pred) || ICmpInst::isLE(Pred))
    return compare(CmpInst::getSwappedPredicate(Pred), Right, Left);
  Form Margin;
  if (!Left->getType()->isPointerTy()) {
    bool Narrow = Left->getType()->getScalarSizeInBits() < 32;
    bool Signed =
        CmpInst::isSigned(Pred) || (ICmpInst::isEquality(Pred) && !Narrow);
    Form A = exact(Left, Signed);
    Form B = exact(Right, Signed);
    Margin = combined(A.Offset - B.Offset, A, B, true);
  } else if (!CmpInst::isSigned(Pred)) {
    Margin = distance(Left, Right, !ICmpInst::isEquality(Pred));
  }
  if (ICmpInst::isEquality(Pred))
    return {Pred == CmpInst::ICMP_EQ ? Comparison::Equal : Comparison::Unequal,
            Margin};
  Margin.Offset += ICmpInst::isGT(Pred) ? -1 : 0;
  return {Comparison::AtLeast, Margin};
}

bool Forms::isLikely(const Need &Wanted) {
  Requirements Ignored;
  Polynomial Worst = N.least(Wanted.Bound, Ignored, N.Root);
  return Worst.isKnown() &&
         (Wanted.Kind != Need::Interior || N.typical(Worst) >= 0);
}

std::optional<bool> Forms::outcomeOf(const Comparison &C, Needs &Needed) {
  const Polynomial &Margin = C.Margin.Offset;
  if (!all_of(C.Margin.Needed, [&](const Need &Own) { return isLikely(Own); }))
    return std::nullopt;
  for (bool Above : {true, false}) {
    int64_t Gap = C.Kind == Comparison::AtLeast ? 0 : 1;
    Need Side = {Need::Interior, Above ? Margin - Gap : -1 - Margin};
    if (!isLikely(Side))
      continue;
    addNeeds(Needed, C.Margin.Needed);
    addNeeds(Needed, {Side});
    return C.Kind == Comparison::AtLeast ? Above
                                         : C.Kind == Comparison::Unequal;
  }
  return std::nullopt;
}

std::optional<bool> Forms::outcomeOf(Value *Test, Needs &Needed) {
  CmpPredicate Pred;
  Value *X = nullptr;
  Value *Y = nullptr;
  if (Depth >= MaxDepth)
    return std::nullopt;
  SaveAndRestore Deeper(Depth, Depth + 4);
  bool IsAnd = match(Test, m_LogicalAnd(m_Value(X), m_Value(Y)));
  if (IsAnd || match(Test, m_LogicalOr(m_Value(X), m_Value(Y)))) {
    std::optional<bool> First = outcomeOf(X, Needed);
    return First == IsAnd ? outcomeOf(Y, Needed) : First;
  }
  // One test of the sign serves for `x >= 0 && y >= 0`.
  const APInt *Limit = nullptr;
  bool IfNegative = false;
  if (match(Test, m_ICmp(Pred, m_Or(m_Value(X), m_Value(Y)), m_APInt(Limit))) &&
      isSignBitCheck(Pred, *Limit, IfNegative) &&
      outcomeOf({Comparison::AtLeast, exact(X, true)}, Needed) == true &&
      outcomeOf({Comparison::AtLeast, exact(Y, true)}, Needed) == true)
    return !IfNegative;
  if (!match(Test, m_ICmp(Pred, m_Value(X), m_Value(Y))) ||
      X->getType()->isPointerTy())
    return std::nullopt;
  return outcomeOf(compare(Pred, X, Y), Needed);
}

bool Forms::require(const Needs &Needed, const NestLoop &Within) {
  Requirements New;
  Inequalities Narrowing;
  for (const Need &Wanted : Needed) {
    if (Wanted.Kind != Need::Small && N.proves(&Within, Wanted.Bound))
      continue;
    Polynomial Worst = N.least(Wanted.Bound, New, N.Root);
    if (Wanted.Kind == Need::Interior && N.Root &&
        Worst.coefficientOf(N.Root->Counter).asConstant().value_or(0) != 0) {
      New.addSmall(Worst.replacing(N.Root->Counter, 0));
      Narrowing.push_back(Worst);
      continue;
    }
    Worst = N.least(Worst, New);
    if (Wanted.Kind == Need::Small) {
      Polynomial Most = N.greatest(Wanted.Bound, New);
      if (!Worst.isKnown() || !Most.isKnown())
        return false;
      New.addSmall(Worst);
      New.addSmall(Most);
    } else if (!Worst.isKnown() || Worst.asConstant().value_or(0) < 0) {
      return false;
    } else {
      New.add(Worst);
    }
  }
  N.Required.add(New);
  append_range(RootConditions, Narrowing);
  // Limits of types prove nothing of use, and would slow every proof down.
  for (const Polynomial &Fact :
       concat<const Polynomial>(New.Conditions, Narrowing))
    if (!is_contained(N.Facts, Fact) &&
        (!Fact.terms().count({}) || isInt<24>(Fact.terms().at({}))))
      N.Facts.push_back(Fact);
  return true;
}

void Forms::narrowRoot() {
  NestLoop &Root = *N.Root;
  N.Final = Root.upper();
  Inequalities Firsts = {0};
  Inequalities Lasts = {N.Final};
  for (const Polynomial &Condition : RootConditions) {
    int64_t Slope = *Condition.coefficientOf(Root.Counter).asConstant();
    Polynomial Reach =
        N.quotient(Condition.replacing(Root.Counter, 0), std::abs(Slope));
    (Slope > 0 ? Firsts : Lasts).push_back(Slope > 0 ? 0 - Reach : Reach);
    erase(N.Facts, Condition);
  }
  auto Extreme = [&](Inequalities &Parts, int64_t Sign) {
    for (size_t K = Parts.size(); K-- > 0;)
      if (any_of(enumerate(Parts), [&](const auto &Other) {
            return Other.index() != K &&
                   implies(N.Required.Conditions,
                           (Other.value() - Parts[K]) * Sign);
          }))
        Parts.erase(Parts.begin() + K);
    if (Parts.size() == 1)
      return Parts.front();
    Meaning M = {Sign > 0 ? Meaning::Greatest : Meaning::Least,
                 -Sign * INT32_MAX};
    for (const Polynomial &Part : Parts)
      M.Typical = Sign * std::max(Sign * M.Typical, Sign * N.typical(Part));
    M.Parts = Parts;
    Polynomial Result = Polynomial::of(N.addSymbol(M));
    for (const Polynomial &Part : Parts)
      N.Facts.push_back((Result - Part) * Sign);
    return Result;
  };
  Root.Lower = {N.First = Extreme(Firsts, 1)};
  Root.Upper = {N.Last = Extreme(Lasts, -1)};
  N.Required.add(N.Last - N.First);
}

} // namespace bisheng::nests
