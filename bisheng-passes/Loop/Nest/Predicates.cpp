//===- RuntimePredicates.cpp - Tests, and what their outcomes need
//--------------------===//

#include "bisheng-passes/Loop/Nest/Forms.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace PatternMatch;

namespace bisheng::nests {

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
  Form A = withoutWrap(of(To));
  Form B = withoutWrap(of(From));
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
  addNeeds(Result.Needed, {{RuntimePredicate::Small, Result.Offset}});
  Result.Base = nullptr;
  return withoutWrap(Result);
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

bool Forms::isLikely(const RuntimePredicate &Wanted) {
  Requirements Ignored;
  Polynomial Worst = N.least(Wanted.Bound, Ignored, N.Root);
  return Worst.isKnown() &&
         (Wanted.Kind != RuntimePredicate::Interior || N.typical(Worst) >= 0);
}

std::optional<bool> Forms::outcomeOf(const Comparison &C,
                                     RuntimePredicates &Needed) {
  const Polynomial &Margin = C.Margin.Offset;
  if (!all_of(C.Margin.Needed,
              [&](const RuntimePredicate &Own) { return isLikely(Own); }))
    return std::nullopt;
  for (bool Above : {true, false}) {
    int64_t Gap = C.Kind == Comparison::AtLeast ? 0 : 1;
    RuntimePredicate Side = {RuntimePredicate::Interior,
                             Above ? Margin - Gap : -1 - Margin};
    if (!isLikely(Side))
      continue;
    addNeeds(Needed, C.Margin.Needed);
    addNeeds(Needed, {Side});
    return C.Kind == Comparison::AtLeast ? Above
                                         : C.Kind == Comparison::Unequal;
  }
  return std::nullopt;
}

std::optional<bool> Forms::outcomeOf(Value *Test, RuntimePredicates &Needed) {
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

bool Forms::require(const RuntimePredicates &Needed, const NestLoop &Within) {
  Requirements New;
  Inequalities Narrowing;
  for (const RuntimePredicate &Wanted : Needed) {
    if (Wanted.Kind != RuntimePredicate::Small &&
        N.proves(&Within, Wanted.Bound))
      continue;
    Polynomial Worst = N.least(Wanted.Bound, New, N.Root);
    if (Wanted.Kind == RuntimePredicate::Interior && N.Root &&
        Worst.coefficientOf(N.Root->Counter).asConstant().value_or(0) != 0) {
      New.addSmall(Worst.replacing(N.Root->Counter, 0));
      Narrowing.push_back(Worst);
      continue;
    }
    Worst = N.least(Worst, New);
    if (Wanted.Kind == RuntimePredicate::Small) {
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
