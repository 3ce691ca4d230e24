//===- Inductions.cpp - The forms of phis ---------------------------------===//

#include "bisheng-passes/Loop/Nest/Forms.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace bisheng::nests {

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
    Next = throughEqualCopies(Next);
    ScaledIndices Scaled;
    int64_t Fixed = 0;
    Value *X = nullptr;
    Value *Y = nullptr;
    auto *GEP = dyn_cast<GEPOperator>(Next);
    if (Links == MaxDepth)
      return {};
    if (GEP && takeApart(*GEP, Scaled, Fixed)) {
      Step.Offset += Fixed;
      for (auto &[Index, Scale] : Scaled) {
        if (Index->getType() != N.Cx.IndexTy)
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
  for (RuntimePredicate &Own : Last.Needed)
    Own.Bound = Own.Bound.replacing(L.Counter, L.upper());
  FinalValues[&Phi] = Last;
}

} // namespace bisheng::nests
