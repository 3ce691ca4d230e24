//===- Identities.cpp - Tricks that avoid a wider type --------------------===//
//
//   (a >> 1) + (b >> 1) + (a & b & 1)       (a + b) >> 1
//   (a | b) - ((a ^ b) >> 1)                (a + b + 1) >> 1
//   (a >> k) + (a >> (k - 1) & 1)           (a + (1 << k >> 1)) >> k
//   max(a, b) - min(a, b)                   |a - b|
//
// Each holds for all integers, so a rule only has to find its parts in a sum.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Terms.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace bisheng::idioms;

namespace {

/// A sum, and a term that may stand for it.
struct Identity {
  const Term *Spelled, *Meant;
};

using Identities = SmallVector<Identity, 2>;

} // namespace

static bool isLowBit(const Term *T) {
  return T->Kind == Term::And && (*T)[1]->is(1);
}

/// Of a value whose low bit alone is used.
static const Term *withoutWraps(const Term *T) {
  while (T->Kind == Term::Wrap || T->Kind == Term::Fits)
    T = (*T)[0];
  return T;
}

/// And or Or, if \p T is that operation on the low bits of \p X and \p Y.
static std::optional<Term::KindType> joinOfLowBits(const Term *T, const Term *X,
                                                   const Term *Y) {
  if (T->Bounds.Lo != 0 || T->Bounds.Hi != 1)
    return std::nullopt;
  auto Core = [](const Term *Bit) {
    Bit = withoutWraps(Bit);
    return withoutWraps(isLowBit(Bit) ? (*Bit)[0] : Bit);
  };
  T = Core(T);
  if ((T->Kind != Term::And && T->Kind != Term::Or) ||
      std::minmax({Core((*T)[0]), Core((*T)[1])}) !=
          std::minmax({Core(X), Core(Y)}))
    return std::nullopt;
  return T->Kind;
}

const Term *bisheng::idioms::unlessAmountIsZero(const Term *T,
                                                const Term *Amount) {
  if (T->Kind != Term::Select)
    return T;
  const Term *Test = (*T)[0];
  auto Compares = [&](Term::KindType Kind, unsigned K, Wide With) {
    return Test->Kind == Kind && (*Test)[1 - K]->is(With) &&
           withoutFits((*Test)[K]) == withoutFits(Amount);
  };
  if ((Compares(Term::Equal, 0, 0) || Compares(Term::Less, 0, 1)) &&
      (*T)[1]->is(0))
    return (*T)[2];
  return Compares(Term::Less, 1, 0) && (*T)[2]->is(0) ? (*T)[1] : T;
}

/// Whether \p T is the last bit that the shift \p Shift drops.
static bool isLastBitOut(Algebra &A, const Term *T, const Term *Shift) {
  const Term *X = (*Shift)[0];
  if (Shift->Kind == Term::ShrBy)
    T = unlessAmountIsZero(T, (*Shift)[1]);
  if (!isLowBit(T))
    return false;
  T = withoutWraps((*T)[0]);
  if (Shift->Kind == Term::Shr && Shift->Number == 1)
    return T == withoutWraps(X);
  if (T->Kind != Shift->Kind)
    return false;
  // InstCombine shifts logically where the sign is masked off.
  Wide Farthest =
      Shift->Kind == Term::Shr ? Shift->Number - 1 : (*T)[1]->Bounds.Hi;
  auto Unwrapped = [&](const Term *Y) {
    return withoutFits(Y->Kind == Term::Wrap && Y->Number > Farthest ? (*Y)[0]
                                                                     : Y);
  };
  return Unwrapped((*T)[0]) == Unwrapped(X) &&
         (Shift->Kind == Term::Shr ? T->Number == Farthest
                                   : A.isAmountBefore((*T)[1], (*Shift)[1]));
}

/// Whether \p T is 2^Amount - 1.
static bool isLowMask(Algebra &A, const Term *T, const Term *Amount) {
  if (Amount->isConstant())
    return T->is(powerOfTwo(Amount->Number) - 1);
  // A lane of this width holds the mask, so no wrap to it changes anything.
  unsigned Bits = Amount->Bounds.Hi + 1;
  if (!T->Bounds.fits(Bits))
    return false;
  T = withoutFits(A.lowBits(T, Bits));
  if (T->Kind != Term::Sum || T->Operands.size() != 1 || T->Number != -1)
    return false;
  const Term *Power = withoutFits(A.lowBits((*T)[0], Bits));
  return Power->Kind == Term::ShlBy && magnitude(T->Factors[0]) == 1 &&
         (*Power)[0]->is(T->Factors[0]) &&
         A.isAmountBefore((*Power)[1], A.plus(Amount, 1));
}

/// Whether \p T is (x & mask) > (mask >> 1) + (x < 0), which rounds x >> Amount
/// half away from zero. \p X has \p Bits bits.
static bool roundsAway(Algebra &A, const Term *T, const Term *X,
                       const Term *Amount, unsigned Bits) {
  if (T->Kind != Term::Less)
    return false;
  const Term *Remainder = A.lowBits((*T)[1], Bits);
  if (Remainder->Kind != Term::And || !(*T)[1]->Bounds.fits(Bits) ||
      !(*T)[0]->Bounds.fits(Bits))
    return false;
  bool XIsSecond = (*Remainder)[1] == X;
  if ((*Remainder)[XIsSecond] != X ||
      !isLowMask(A, (*Remainder)[!XIsSecond], Amount))
    return false;
  const Term *Threshold = withoutFits(A.lowBits((*T)[0], Bits));
  return any_of(std::array{A.compare(Term::Less, X, A.constant(0)),
                           A.shr(A.wrap(X, Bits, false), Bits - 1)},
                [&](const Term *IsNegative) {
                  const Term *Half = A.subtract(Threshold, IsNegative);
                  return Amount->isConstant()
                             ? Half->is(powerOfTwo(Amount->Number - 1) - 1)
                             : Half->Kind == Term::Shr && Half->Number == 1 &&
                                   isLowMask(A, (*Half)[0], Amount);
                });
}

/// The identities that \p Key and others among \p Parts may take part in.
static Identities identitiesOf(Algebra &A, const Term *Key,
                               ArrayRef<const Term *> Parts, unsigned Bits) {
  auto Average = [&](const Term *X, const Term *Y, bool Rounds) {
    return A.shr(A.sum({{X, 1}, {Y, 1}}, Rounds), 1);
  };
  if (Key->Kind == Term::Max) {
    const Term *X = (*Key)[0], *Y = (*Key)[1];
    return {{A.subtract(Key, A.extreme(Term::Min, X, Y)),
             A.abs(A.sum({{X, 1}, {Y, -1}}, 0))}};
  }
  if (Key->Kind != Term::Shr && Key->Kind != Term::ShrBy)
    return {};

  Identities Found;
  const Term *X = (*Key)[0];
  bool Halves = Key->Kind == Term::Shr && Key->Number == 1;
  if (Halves && X->Kind == Term::Xor) {
    const Term *Y = (*X)[0], *Z = (*X)[1];
    Found.push_back(
        {A.add(A.bitwise(Term::And, Y, Z), Key), Average(Y, Z, false)});
    Found.push_back(
        {A.subtract(A.bitwise(Term::Or, Y, Z), Key), Average(Y, Z, true)});
  }
  const Term *Amount =
      Key->Kind == Term::Shr ? A.constant(Key->Number) : (*Key)[1];
  auto Rounded = [&](const Term *Y) {
    const Term *Half = A.shr(A.shlBy(A.constant(1), Amount), 1);
    return A.shrBy(A.add(Y, Half), Amount);
  };
  for (const Term *Bit : Parts) {
    if (isLastBitOut(A, Bit, Key))
      Found.push_back({A.add(Key, Bit), Rounded(X)});
    // One less if negative, unless the amount is zero. The least value rounds
    // as the one below it would.
    if (X->Bounds.fits(Bits, true) && Amount->Bounds.Hi < Bits &&
        roundsAway(A, Bit, X, Amount, Bits)) {
      const Term *Signs = Amount->isConstant()
                              ? X
                              : A.bitwise(Term::And, X, A.times(Amount, -1));
      Found.push_back(
          {A.add(Key, Bit),
           Rounded(A.clamp(A.sum({{X, 1}, {A.shr(Signs, Bits - 1), 1}}, 0),
                           Range::ofLane(Bits, true)))});
    }
    for (const Term *Other : Parts)
      if (Halves && Other != Key && Other->Kind == Term::Shr &&
          Other->Number == 1)
        if (auto Join = joinOfLowBits(Bit, X, (*Other)[0]))
          Found.push_back({A.add(A.add(Key, Other), Bit),
                           Average(X, (*Other)[0], Join == Term::Or)});
  }
  return Found;
}

static const Term *recognizeInSum(Algebra &A, const Term *T, unsigned Bits) {
  // The search is cubic.
  constexpr size_t MaxParts = 6;
  if (T->Operands.size() > MaxParts)
    return T;
  for (const Term *Key : T->Operands)
    for (auto [Spelled, Meant] : identitiesOf(A, Key, T->Operands, Bits)) {
      const Term *Rest = A.subtract(T, Spelled);
      if (partsOf(Rest).size() + partsOf(Spelled).size() == T->Operands.size())
        return A.add(Rest, Meant);
    }
  return T;
}

/// a == MIN && b == MIN ? MAX : (a * b + r) >> k, where no other factors give
/// more than MAX, is a clamp.
static const Term *recognizeGuardedProduct(Algebra &A, const Term *T,
                                           unsigned Bits) {
  const Term *Test = (*T)[0], *Limit = (*T)[1], *Result = (*T)[2];
  if (Test->Kind != Term::Select || !(*Test)[2]->is(0) || !Limit->isConstant())
    return T;
  const Term *Shifted = A.lowBits(Result, Bits);
  if (Shifted->Kind != Term::Shr)
    return T;
  Wide Rounding = (*Shifted)[0]->offset();
  const Term *Product = A.plus((*Shifted)[0], -Rounding);
  if (Product->Kind != Term::Product)
    return T;

  const Term *X = (*Product)[0], *Y = (*Product)[1];
  Wide Least = X->Bounds.Lo;
  auto Equates = [](const Term *C, const Term *P, const Term *Q) {
    return C->Kind == Term::Equal &&
           std::minmax({(*C)[0], (*C)[1]}) == std::minmax({P, Q});
  };
  // Any two of X == Y, X == Least and Y == Least imply the third.
  const Term *Corner = A.constant(Least);
  auto Implied = [&](const Term *P, const Term *Q) {
    return Equates((*Test)[0], P, Q) || Equates((*Test)[1], P, Q);
  };
  Range Others = {Least + 1, -Least - 1};
  if (X == Y || Y->Bounds.Lo != Least || Least >= 0 ||
      std::max(X->Bounds.Hi, Y->Bounds.Hi) > Others.Hi ||
      Implied(X, Y) + Implied(X, Corner) + Implied(Y, Corner) < 2)
    return T;
  Range Elsewhere = {Shifted->Bounds.Lo,
                     (A.multiply(Least, Others.Lo) + Rounding) >>
                         Shifted->Number};
  if (Limit->Number < Elsewhere.Hi || Limit->Number > Shifted->Bounds.Hi)
    return T;
  return A.clamp(Shifted, {Elsewhere.Lo, Limit->Number});
}

/// x * 32897 >> 23 is x / 255 if x has 16 bits, and that has cheaper forms.
static const Term *recognizeReciprocal(Algebra &A, const Term *T) {
  const Term *Sum = withoutFits((*T)[0]);
  if (Sum->Kind != Term::Sum || Sum->Operands.size() != 1 || Sum->Number ||
      Sum->Factors[0] <= 1 || Sum->Bounds.Lo < 0)
    return T;
  Wide One = powerOfTwo(T->Number), Divisor = One / Sum->Factors[0] + 1;
  Wide Excess = Divisor * Sum->Factors[0] - One;
  return Divisor >= 255 && isPowerOfTwo(Divisor + 1) &&
                 A.multiply(Excess, (*Sum)[0]->Bounds.Hi) < One
             ? A.quotient((*Sum)[0], Divisor)
             : T;
}

/// Whether \p T has a value whatever the program's inputs are.
static bool isNeverPoison(const Term *T, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 4;
  if (T->Kind == Term::Leaf)
    return isGuaranteedNotToBePoison(T->Val);
  return T->Kind != Term::Fits && Depth < MaxDepth &&
         all_of(
             T->Operands,
             [&](const Term *Operand) {
               return isNeverPoison(Operand, Depth + 1);
             });
}

/// The limit that \p T applies to \p X from the side that \p Kind tells, or
/// null.
static const Term *limitOn(Algebra &A, const Term *T, const Term *X,
                           Term::KindType Kind) {
  if (T->Kind == Term::Clamp) {
    const Term *Limit =
        A.constant(Kind == Term::Min ? T->Bounds.Hi : T->Bounds.Lo);
    return A.extreme(Kind, X, Limit) == T ? Limit : nullptr;
  }
  for (unsigned K : {0, 1})
    if (T->Kind == Kind && (*T)[K] == X)
      return (*T)[1 - K];
  return nullptr;
}

/// x < low ? low : min(x, high) is max(min(x, high), low) if the limits are in
/// order, and likewise from above. Piecewise.cpp needs them to be constants.
static const Term *recognizeLimits(Algebra &A, const Term *T, unsigned Bits) {
  const Term *Test = (*T)[0];
  if (Test->Kind != Term::Less)
    return T;
  for (unsigned Side : {0, 1})
    for (bool IsThen : {true, false}) {
      const Term *X = (*Test)[Side], *Limit = A.lowBits((*T)[2 - IsThen], Bits);
      const Term *Rest = A.lowBits((*T)[1 + IsThen], Bits);
      // At the limit itself, either arm will do.
      const Term *Gap = A.subtract((*Test)[1 - Side], Limit);
      if (!Limit->IsInvariant || !(Gap->is(0) || Gap->is(Side ? -1 : 1)))
        continue;
      bool IsLow = IsThen == (Side == 0);
      Term::KindType Inner = IsLow ? Term::Min : Term::Max;
      const Term *Other = limitOn(A, Rest, X, Inner);
      // Above a limit that is not negative, LLVM compares as unsigned.
      for (unsigned Width : {32, 64})
        if (!Other && IsLow && Limit->Bounds.Lo >= 0 &&
            X->Bounds.fits(Width, true))
          Other = limitOn(A, Rest, A.wrap(X, Width, false), Inner);
      if (Other && !(Other->isConstant() && Limit->isConstant()) &&
          (IsLow ? Limit->Bounds.Hi <= Other->Bounds.Lo
                 : Other->Bounds.Hi <= Limit->Bounds.Lo) &&
          isNeverPoison(Other))
        return A.extreme(IsLow ? Term::Max : Term::Min,
                         A.extreme(Inner, X, Other), Limit);
    }
  return T;
}

const Term *bisheng::idioms::recognizeIdentities(Algebra &A, const Term *T,
                                                 unsigned Bits) {
  if (T->Kind == Term::Shr)
    return recognizeReciprocal(A, T);
  if (T->Kind == Term::Sum)
    return recognizeInSum(A, T, Bits);
  if (T->Kind != Term::Select)
    return T;
  const Term *Limited = recognizeLimits(A, T, Bits);
  return Limited != T ? Limited : recognizeGuardedProduct(A, T, Bits);
}
