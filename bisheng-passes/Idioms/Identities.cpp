//===- Identities.cpp - Applies the rules of Identities.def ---------------===//

#include "bisheng-passes/Idioms/Terms.h"
#include "bisheng-passes/Support/Assert.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace bisheng::idioms;

/// A pattern is a variable to bind, a predicate or a constant.
template <typename PatternT> static bool is(const Term *T, PatternT Pattern) {
  if constexpr (std::is_pointer_v<PatternT>)
    return (*Pattern = T);
  else if constexpr (std::is_integral_v<PatternT>)
    return T->is(Pattern);
  else
    return Pattern(T);
}

/// Matches a term of any of these kinds, by patterns for its first operands.
template <Term::KindType... Kinds>
static constexpr auto Node = [](auto... Operands) {
  return [=](const Term *T) {
    unsigned K = 0;
    return ((T->Kind == Kinds) || ...) && (is((*T)[K++], Operands) && ...);
  };
};
static constexpr auto And = Node<Term::And>;
static constexpr auto Xor = Node<Term::Xor>;
static constexpr auto Max = Node<Term::Max>;
static constexpr auto Less = Node<Term::Less>;
static constexpr auto Select = Node<Term::Select>;
static constexpr auto Shr = Node<Term::Shr, Term::ShrBy>;
static constexpr auto Half = [](auto Of) {
  return [=](const Term *T) { return T->Number == 1 && is(T, Shr(Of)); };
};

/// Of a value whose low bit alone is used.
static const Term *withoutWraps(const Term *T) {
  while (T->Kind == Term::Wrap || T->Kind == Term::Fits)
    T = (*T)[0];
  return T;
}

const Term *bisheng::idioms::unlessAmountIsZero(const Term *T,
                                                const Term *Amount) {
  auto K = [&](const Term *X) { return withoutFits(X) == withoutFits(Amount); };
  const Term *Arm;
  bool Tests = is(T, Select(Node<Term::Equal>(K, 0), 0, &Arm)) ||
               is(T, Select(Less(K, 1), 0, &Arm)) ||
               is(T, Select(Less(0, K), &Arm, 0));
  return Tests ? Arm : T;
}

/// Whether \p T has a value whatever the program's inputs are.
static bool isNeverPoison(const Term *T, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 4;
  if (T->Kind == Term::Leaf)
    return isGuaranteedNotToBePoison(T->Val);
  auto IsSafe = [&](const Term *Of) { return isNeverPoison(Of, Depth + 1); };
  return T->Kind != Term::Fits && Depth < MaxDepth &&
         all_of(T->Operands, IsSafe);
}

namespace {

/// The variables of the rules, and the functions that they call.
struct Rules {
  const Term *min(const Term *P, const Term *Q) {
    return A.extreme(Term::Min, P, Q);
  }
  const Term *max(const Term *P, const Term *Q) {
    return A.extreme(Term::Max, P, Q);
  }
  const Term *average(const Term *P, const Term *Q, Wide Carry) {
    return A.shr(A.sum({{P, 1}, {Q, 1}}, Carry), 1);
  }
  const Term *amountOf(const Term *Shift) {
    return Shift->Kind == Term::Shr ? A.constant(Shift->Number) : (*Shift)[1];
  }
  const Term *rounded(const Term *Of, const Term *Amount) {
    return A.shrBy(A.add(Of, A.shr(A.shlBy(A.constant(1), Amount), 1)), Amount);
  }

  /// One less if negative, unless the amount is zero. The least value rounds as
  /// the one below it would.
  const Term *roundedAway(const Term *Of, const Term *Amount) {
    BISHENG_ASSERT(Of->Bounds.fits(Bits, true), "the top bit is the sign");
    const Term *Signs = Amount->isConstant()
                            ? Of
                            : A.bitwise(Term::And, Of, A.times(Amount, -1));
    const Term *Lowered = A.sum({{Of, 1}, {A.shr(Signs, Bits - 1), 1}}, 0);
    return rounded(A.clamp(Lowered, Range::ofLane(Bits, true)), Amount);
  }

  /// Whether \p T is the operation \p Kind on the low bits of X and Y.
  bool isCarry(const Term *T, Term::KindType Kind) const {
    auto Core = [](const Term *Bit) {
      const Term *Of;
      return withoutWraps(is(withoutWraps(Bit), And(&Of, 1)) ? Of : Bit);
    };
    const Term &Join = *Core(T);
    return X != Y && T->Bounds.Lo == 0 && T->Bounds.Hi == 1 &&
           Join.Kind == Kind &&
           std::minmax({Core(Join[0]), Core(Join[1])}) ==
               std::minmax({Core(X), Core(Y)});
  }

  /// Whether \p T is the last bit that \p Shift drops from X.
  bool isLastBitOut(const Term *T, const Term *Shift) {
    if (Shift->Kind == Term::ShrBy)
      T = unlessAmountIsZero(T, (*Shift)[1]);
    if (!is(T, And(&Y, 1)))
      return false;
    T = withoutWraps(Y);
    if (Shift->Kind == Term::Shr && Shift->Number == 1)
      return T == withoutWraps(X);
    if (T->Kind != Shift->Kind)
      return false;
    // InstCombine shifts logically where the sign is masked off.
    Wide Farthest = amountOf(T)->Bounds.Hi;
    auto Unwrapped = [&](const Term *Of) {
      bool IsExact = Of->Kind == Term::Wrap && Of->Number > Farthest;
      return withoutFits(IsExact ? (*Of)[0] : Of);
    };
    return Unwrapped((*T)[0]) == Unwrapped(X) &&
           (Shift->Kind == Term::Shr ? T->Number == Shift->Number - 1
                                     : A.isAmountBefore((*T)[1], (*Shift)[1]));
  }

  /// Whether \p T is 2^Amount - 1.
  bool isLowMask(const Term *T, const Term *Amount) {
    if (Amount->isConstant())
      return T->is(powerOfTwo(Amount->Number) - 1);
    // A lane of this width holds the mask, so no wrap to it changes anything.
    unsigned Width = Amount->Bounds.Hi + 1;
    if (!T->Bounds.fits(Width))
      return false;
    T = withoutFits(A.lowBits(T, Width));
    if (T->Kind != Term::Sum || T->Operands.size() != 1 || T->Number != -1)
      return false;
    const Term *Power = withoutFits(A.lowBits((*T)[0], Width));
    return Power->Kind == Term::ShlBy && magnitude(T->Factors[0]) == 1 &&
           (*Power)[0]->is(T->Factors[0]) &&
           A.isAmountBefore((*Power)[1], A.plus(Amount, 1));
  }

  /// Whether adding \p T to X >> Amount rounds that half away from zero.
  bool roundsAway(const Term *T, const Term *Amount) {
    auto Same = [&](const Term *Of) { return Of == X; };
    auto Mask = [&](const Term *Of) { return isLowMask(Of, Amount); };
    if (!X->Bounds.fits(Bits, true) || Amount->Bounds.Hi >= Bits ||
        !is(T, Less(&Limit, &Rest)) || !Limit->Bounds.fits(Bits) ||
        !Rest->Bounds.fits(Bits))
      return false;
    Rest = A.lowBits(Rest, Bits);
    if (!is(Rest, And(Same, Mask)) && !is(Rest, And(Mask, Same)))
      return false;
    Limit = withoutFits(A.lowBits(Limit, Bits));
    return any_of(std::array{A.compare(Term::Less, X, A.constant(0)),
                             A.shr(A.wrap(X, Bits, false), Bits - 1)},
                  [&](const Term *IsNegative) {
                    const Term *Tie = A.subtract(Limit, IsNegative);
                    return Amount->isConstant()
                               ? Tie->is(powerOfTwo(Amount->Number - 1) - 1)
                               : is(Tie, Half(Mask));
                  });
  }

  /// The limit that Rest applies to \p Of by the Min or Max \p Kind, or null.
  const Term *limitOn(const Term *Of, Term::KindType Kind) {
    if (Rest->Kind == Term::Clamp) {
      const Term *End =
          A.constant(Kind == Term::Min ? Rest->Bounds.Hi : Rest->Bounds.Lo);
      return A.extreme(Kind, Of, End) == Rest ? End : nullptr;
    }
    for (unsigned K : {0, 1})
      if (Rest->Kind == Kind && (*Rest)[K] == Of)
        return (*Rest)[1 - K];
    return nullptr;
  }

  /// Whether Y is Limit or \p Step past it, as either arm will do at the limit,
  /// and Rest is the \p Kind of X and an Inner limit, and the two are in order.
  bool findLimits(Term::KindType Kind, Wide Step) {
    Limit = A.lowBits(Limit, Bits);
    Rest = A.lowBits(Rest, Bits);
    const Term *Gap = A.subtract(Y, Limit);
    if (!Limit->IsInvariant || !(Gap->is(0) || Gap->is(Step)))
      return false;
    bool IsLow = Kind == Term::Min;
    Inner = limitOn(X, Kind);
    // Above a limit that is not negative, LLVM compares as unsigned.
    for (unsigned Width : {32, 64})
      if (!Inner && IsLow && Limit->Bounds.Lo >= 0 &&
          X->Bounds.fits(Width, true))
        Inner = limitOn(A.wrap(X, Width, false), Kind);
    return Inner && !(Inner->isConstant() && Limit->isConstant()) &&
           (IsLow ? Limit->Bounds.Hi <= Inner->Bounds.Lo
                  : Inner->Bounds.Hi <= Limit->Bounds.Lo) &&
           isNeverPoison(Inner);
  }

  /// Whether the tests X and Y hold just where both factors in Rest are least,
  /// and no other factors give more than Limit.
  bool guardsProduct() {
    const Term *Sum, *P, *Q;
    if (!Limit->isConstant())
      return false;
    Rest = A.lowBits(Rest, Bits);
    if (!is(Rest, Node<Term::Shr>(&Sum)) ||
        !is(A.plus(Sum, -Sum->offset()), Node<Term::Product>(&P, &Q)))
      return false;
    auto Equates = [&](const Term *U, const Term *V) {
      return any_of(std::array{X, Y}, [&](const Term *Test) {
        return Test->Kind == Term::Equal &&
               std::minmax({(*Test)[0], (*Test)[1]}) == std::minmax({U, V});
      });
    };
    Wide Least = P->Bounds.Lo;
    const Term *Corner = A.constant(Least);
    // Any two of the three equations imply the third.
    return P != Q && Q->Bounds.Lo == Least && Least < 0 &&
           std::max(P->Bounds.Hi, Q->Bounds.Hi) < -Least &&
           Equates(P, Q) + Equates(P, Corner) + Equates(Q, Corner) >= 2 &&
           Limit->Number >= (A.multiply(Least, Least + 1) + Sum->offset()) >>
               Rest->Number &&
           Limit->Number <= Rest->Bounds.Hi;
  }

  /// Whether Rest / \p One is some X / Divisor, one less than a power of two.
  bool findDivisor(Wide One) {
    Rest = withoutFits(Rest);
    if (Rest->Kind != Term::Sum || Rest->Operands.size() != 1 || Rest->Number ||
        Rest->Factors[0] <= 1 || Rest->Bounds.Lo < 0)
      return false;
    X = (*Rest)[0];
    Divisor = One / Rest->Factors[0] + 1;
    return Divisor >= 255 && isPowerOfTwo(Divisor + 1) &&
           A.multiply(Divisor * Rest->Factors[0] - One, X->Bounds.Hi) < One;
  }

  const Term *apply(const Term *T);

  Algebra &A;
  unsigned Bits;
  const Term *X = nullptr, *Y = nullptr;
  const Term *Limit = nullptr, *Inner = nullptr, *Rest = nullptr;
  Wide Divisor = 0;
};

} // namespace

const Term *Rules::apply(const Term *T) {
  // The search is cubic.
  constexpr size_t MaxParts = 6;
  ArrayRef<const Term *> Parts;
  if (T->Kind == Term::Sum && T->Operands.size() <= MaxParts)
    Parts = T->Operands;
  auto TakeOut = [&](const Term *Spelled) {
    Rest = A.subtract(T, Spelled);
    return partsOf(Rest).size() + partsOf(Spelled).size() == Parts.size();
  };
  for (const Term *Key : Parts)
    for (const Term *Bit : Parts)
      for (const Term *Other : Parts) {
#define BISHENG_RULE(...)
#define BISHENG_SUM_RULE(Count, Pattern, Condition, Spelled, Meant)            \
  if ((Count > 1 || Bit == Parts[0]) && (Count > 2 || Other == Parts[0]) &&    \
      is(Key, Pattern) && (Condition) && TakeOut(Spelled))                     \
    return A.add(Rest, Meant);
#include "bisheng-passes/Idioms/Identities.def"
      }
#define BISHENG_SUM_RULE(...)
#define BISHENG_RULE(Pattern, Condition, Meant)                                \
  if (is(T, Pattern) && (Condition))                                           \
    return Meant;
#include "bisheng-passes/Idioms/Identities.def"
  return T;
}

const Term *bisheng::idioms::recognizeIdentities(Algebra &A, const Term *T,
                                                 unsigned Bits) {
  return Rules{A, Bits}.apply(T);
}
