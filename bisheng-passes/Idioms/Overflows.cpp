//===- Overflows.cpp - Recognize a saturating sum by cases ----------------===//
//
//   r = a + (unsigned)b;  ((a ^ r) & (b ^ r)) < 0 ? (a >> 31) ^ INT_MAX : r
//   b > 0 && a > INT_MAX - b ? INT_MAX : b < 0 && a < INT_MIN - b ? ... : a + b
//
// Code that saturates without a wider type tests the signs of a, b and their
// wrapped sum, or compares the sum with a limit. We evaluate it once for each
// combination of those, on ranges and on linear forms in a and b. If it gives
// the saturated sum in every case, that is what it is.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Terms.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace bisheng::idioms;

/// So few additions and subtractions cannot overflow a Wide.
static constexpr size_t MaxTerms = 40;

namespace {

/// OfX * x + OfY * y + something in Rest.
struct Form {
  Wide OfX = 0, OfY = 0;
  Range Rest = {0, 0};
};

/// The inputs for which x, y and x + Sign * y are each in a range.
class Case {
public:
  Case(const Term *X, const Term *Y, Wide Sign, Range ForX, Range ForY,
       Range ForSum)
      : Sign(Sign), ForX(ForX), ForY(ForY), ForSum(ForSum),
        Known({{X, Form{1, 0}}, {Y, Form{0, 1}}}) {}

  /// Whether \p T is the sum, clamped to \p Lane, modulo 2^Bits.
  bool saturates(const Term *T, Range Lane, unsigned Bits);

private:
  Range rangeOf(Form F) const;
  std::optional<Form> evaluate(const Term *T);
  std::optional<Form> compute(const Term *T);

  Wide Sign;
  Range ForX, ForY, ForSum;
  SmallDenseMap<const Term *, std::optional<Form>, 16> Known;
  size_t Steps = 0;
};

} // namespace

static Range added(Range A, Range B, Wide Factor) {
  return Factor < 0 ? Range{A.Lo + B.Hi * Factor, A.Hi + B.Lo * Factor}
                    : Range{A.Lo + B.Lo * Factor, A.Hi + B.Hi * Factor};
}

static Form added(Form A, Form B, Wide Factor) {
  return {A.OfX + B.OfX * Factor, A.OfY + B.OfY * Factor,
          added(A.Rest, B.Rest, Factor)};
}

Range Case::rangeOf(Form F) const {
  if (F.OfY == F.OfX * Sign)
    return added(F.Rest, ForSum, F.OfX);
  return added(added(F.Rest, ForX, F.OfX), ForY, F.OfY);
}

std::optional<Form> Case::evaluate(const Term *T) {
  if (auto Found = Known.find(T); Found != Known.end())
    return Found->second;
  std::optional<Form> F = ++Steps > MaxTerms ? std::nullopt : compute(T);
  return Known[T] = F;
}

std::optional<Form> Case::compute(const Term *T) {
  auto Within = [](Wide Lo, Wide Hi) { return Form{0, 0, {Lo, Hi}}; };
  if (T->Kind == Term::Select) {
    std::optional<Form> If = evaluate((*T)[0]);
    if (!If || rangeOf(*If).Lo != rangeOf(*If).Hi)
      return std::nullopt;
    return evaluate((*T)[rangeOf(*If).Lo ? 1 : 2]);
  }
  SmallVector<Form, 2> In;
  for (const Term *Operand : T->Operands) {
    std::optional<Form> F = evaluate(Operand);
    if (!F)
      return std::nullopt;
    In.push_back(*F);
  }
  if (T->Kind == Term::Sum) {
    Form Total = Within(T->Number, T->Number);
    for (auto [F, Factor] : zip(In, T->Factors)) {
      if (magnitude(Factor) != 1)
        return std::nullopt;
      Total = added(Total, F, Factor);
    }
    return Total;
  }
  if (In.empty())
    return std::nullopt;

  Range P = rangeOf(In[0]), Q = rangeOf(In.back());
  switch (T->Kind) {
  case Term::Fits:
    return In[0];
  case Term::Wrap: {
    Wide Shift = wrapped(P.Lo, T->Number, T->Signed) - P.Lo;
    if (P.Hi + Shift > T->Bounds.Hi)
      return Form{0, 0, T->Bounds};
    return added(In[0], Within(Shift, Shift), 1);
  }
  case Term::Shr:
    return Within(P.Lo >> T->Number, P.Hi >> T->Number);
  case Term::Less: {
    Range Difference = rangeOf(added(In[0], In[1], -1));
    return Within(Difference.Hi < 0, Difference.Lo < 0);
  }
  case Term::And:
  case Term::Or:
  case Term::Xor: {
    auto Apply = [&](Wide U, Wide V) {
      return T->Kind == Term::And ? U & V : T->Kind == Term::Or ? U | V : U ^ V;
    };
    // The leading bits that each range has in common give the result's.
    Wide Varying = 0;
    while ((P.Lo | Varying) != (P.Hi | Varying) ||
           (Q.Lo | Varying) != (Q.Hi | Varying)) {
      if (Varying > powerOfTwo(64))
        return std::nullopt;
      Varying = Varying * 2 + 1;
    }
    return Within(Apply(P.Lo, Q.Lo) & ~Varying, Apply(P.Lo, Q.Lo) | Varying);
  }
  default:
    return std::nullopt;
  }
}

bool Case::saturates(const Term *T, Range Lane, unsigned Bits) {
  std::optional<Form> F = evaluate(T);
  if (!F)
    return false;
  Wide Limit = Lane.nearest(ForSum.Lo);
  Form Wanted =
      Lane.contains(ForSum) ? Form{1, Sign} : Form{0, 0, {Limit, Limit}};
  Range Error = rangeOf(added(*F, Wanted, -1));
  return Error.Lo == Error.Hi && trailingZeros(Error.Lo) >= Bits;
}

/// \p R, cut just below each of \p Starts, which ascend.
static SmallVector<Range> cutAt(Range R, ArrayRef<Wide> Starts) {
  SmallVector<Range> Pieces;
  for (Wide Start : Starts)
    if (R.Lo < Start && Start <= R.Hi) {
      Pieces.push_back({R.Lo, Start - 1});
      R.Lo = Start;
    }
  Pieces.push_back(R);
  return Pieces;
}

static bool isSaturated(const Term *T, const Term *X, const Term *Y, Wide Sign,
                        Range Lane, unsigned Bits) {
  for (Range ForX : cutAt(X->Bounds, {0, 1}))
    for (Range ForY : cutAt(Y->Bounds, {0, 1}))
      for (Range ForSum :
           cutAt(added(ForX, ForY, Sign),
                 {Lane.Lo, Lane.Lo + 1, 0, 1, Lane.Hi, Lane.Hi + 1}))
        if (!Case(X, Y, Sign, ForX, ForY, ForSum).saturates(T, Lane, Bits))
          return false;
  return true;
}

const Term *bisheng::idioms::recognizeOverflowTests(Algebra &A, const Term *T,
                                                    unsigned Bits) {
  // The sum is the value of some arm.
  SmallSetVector<const Term *, 8> Arms;
  Arms.insert(T);
  for (size_t K = 0; K < Arms.size() && K < MaxTerms; ++K) {
    const Term *Sum = Arms[K];
    if (Sum->Kind == Term::Select)
      Arms.insert_range(drop_begin(Sum->Operands));
    if (Sum->Kind == Term::Wrap || Sum->Kind == Term::Fits)
      Arms.insert((*Sum)[0]);
    if (Sum->Kind != Term::Sum || Sum->Operands.size() != 2 || Sum->Number)
      continue;
    bool Swaps = Sum->Factors[0] != 1;
    const Term *X = (*Sum)[Swaps], *Y = (*Sum)[!Swaps];
    Wide Sign = Sum->Factors[!Swaps];
    Range Lane = Range::ofLane(Bits, X->Bounds.Lo < 0);
    if (Sum->Factors[Swaps] == 1 && magnitude(Sign) == 1 &&
        Lane.contains(X->Bounds) && Lane.contains(Y->Bounds) &&
        isSaturated(T, X, Y, Sign, Lane, Bits))
      return A.clamp(Sum, Lane);
  }
  return T;
}
