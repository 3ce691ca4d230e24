//===- Terms.cpp - What a lane computes, in exact integers ----------------===//

#include "bisheng-passes/Idioms/Terms.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Type.h"
#include "llvm/IR/Value.h"

using namespace llvm;
using namespace bisheng::idioms;

/// Leaves room to add thousands of products without a check.
static constexpr Wide LargestProduct = powerOfTwo(110);

unsigned bisheng::idioms::trailingZeros(Wide X) {
  return uint64_t(X) ? countr_zero(uint64_t(X))
                     : 64 + countr_zero(uint64_t(X >> 64));
}

Wide bisheng::idioms::wrapped(Wide X, unsigned Bits, bool Signed) {
  Wide Least = Range::ofLane(Bits, Signed).Lo;
  return ((X - Least) & (powerOfTwo(Bits) - 1)) + Least;
}

Range Range::ofLane(unsigned Bits, bool Signed) {
  Wide Least = Signed ? -powerOfTwo(Bits - 1) : 0;
  return {Least, Least + powerOfTwo(Bits) - 1};
}

unsigned Range::bits() const {
  Wide X = reach();
  return X >> 64 ? 64 + bit_width(uint64_t(X >> 64)) : bit_width(uint64_t(X));
}

SmallVector<Part> bisheng::idioms::partsOf(const Term *T) {
  if (T->Kind != Term::Sum)
    return {{T, 1}};
  SmallVector<Part> Parts;
  for (auto [Operand, Factor] : zip(T->Operands, T->Factors))
    Parts.push_back({Operand, Factor});
  return Parts;
}

const Term *bisheng::idioms::withoutFits(const Term *T) {
  while (T->Kind == Term::Fits)
    T = (*T)[0];
  return T;
}

/// Whether \p Factor times the sum \p T can be multiplied out at no cost.
static bool opensFreely(const Term *T, Wide Factor) {
  return magnitude(Factor) == 1 || T->Operands.size() + (T->Number != 0) <= 1;
}

static Range spanning(std::initializer_list<Wide> Values) {
  return {std::min(Values), std::max(Values)};
}

Wide Algebra::multiply(Wide A, Wide B) {
  Wide Result;
  if (!__builtin_mul_overflow(A, B, &Result) && Result > -LargestProduct &&
      Result < LargestProduct)
    return Result;
  Overflowed = true;
  return 1;
}

Range Algebra::multiply(Range A, Range B) {
  return spanning({multiply(A.Lo, B.Lo), multiply(A.Lo, B.Hi),
                   multiply(A.Hi, B.Lo), multiply(A.Hi, B.Hi)});
}

const Term *Algebra::intern(Term T) {
  if (T.Bounds.Lo == T.Bounds.Hi && !T.isConstant())
    return constant(T.Bounds.Lo);
  SmallVector<Wide, 8> Key = {T.Kind * 2 + T.Signed, T.Bounds.Lo, T.Bounds.Hi,
                              T.Number, reinterpret_cast<intptr_t>(T.Val)};
  for (const Term *Operand : T.Operands)
    Key.push_back(Operand->Id);
  append_range(Key, T.Factors);
  const Term *&Slot = Known[Key];
  if (Slot)
    return Slot;
  if (T.Kind != Term::Leaf)
    T.IsInvariant =
        all_of(T.Operands, [](const Term *Each) { return Each->IsInvariant; });
  T.Id = Terms.size();
  return Slot = &Terms.emplace_back(std::move(T));
}

const Term *Algebra::leaf(Value *V, bool Signed, Range Bounds,
                          bool IsInvariant) {
  Wide Bits = V->getType()->getScalarSizeInBits();
  return intern({Term::Leaf, {}, Bounds, Bits, Signed, {}, V, IsInvariant});
}

/// x * w + y * (c - w) lies between c * x and c * y.
std::optional<Range> Algebra::rangeOfBlend(const Term *A, const Term *B) {
  if (A->Kind != Term::Product || B->Kind != Term::Product)
    return std::nullopt;
  for (unsigned K : {0, 1})
    for (unsigned J : {0, 1}) {
      const Term *W = (*A)[K], *Rest = (*B)[J], *C = add(W, Rest);
      Range X = (*A)[1 - K]->Bounds, Y = (*B)[1 - J]->Bounds;
      if (C->isConstant() && W->Bounds.Lo >= 0 && Rest->Bounds.Lo >= 0)
        return multiply(spanning({X.Lo, X.Hi, Y.Lo, Y.Hi}), C->Bounds);
    }
  return std::nullopt;
}

const Term *Algebra::sum(ArrayRef<Part> Parts, Wide Offset) {
  std::map<unsigned, Part> Merged;
  SmallVector<Part> Pending(Parts);
  while (!Pending.empty()) {
    auto [Of, Factor] = Pending.pop_back_val();
    if (Of->Kind != Term::Sum || Of->Operands.size() > 1 ||
        !opensFreely(Of, Factor)) {
      Merged.try_emplace(Of->Id, Part{Of, 0}).first->second.Factor += Factor;
      continue;
    }
    Offset += multiply(Of->Number, Factor);
    for (Part Inner : partsOf(Of))
      Pending.push_back({Inner.Of, multiply(Inner.Factor, Factor)});
  }

  Term T = {Term::Sum, {}, {Offset, Offset}, Offset};
  for (auto [Of, Factor] : make_second_range(Merged)) {
    if (!Factor)
      continue;
    T.Operands.push_back(Of);
    T.Factors.push_back(Factor);
    Range Scaled = multiply(Of->Bounds, {Factor, Factor});
    T.Bounds = {T.Bounds.Lo + Scaled.Lo, T.Bounds.Hi + Scaled.Hi};
  }
  if (T.Operands.size() == 1 && T.Factors[0] == 1 && !Offset)
    return T[0];
  if (T.Factors == SmallVector<Wide, 3>{1, 1})
    if (std::optional<Range> Blend = rangeOfBlend(T[0], T[1]))
      T.Bounds = {std::max(T.Bounds.Lo, Blend->Lo + Offset),
                  std::min(T.Bounds.Hi, Blend->Hi + Offset)};
  return intern(std::move(T));
}

const Term *Algebra::add(const Term *A, const Term *B, Wide Factor) {
  SmallVector<Part> Parts = partsOf(A);
  for (Part Each : partsOf(B))
    Parts.push_back({Each.Of, multiply(Each.Factor, Factor)});
  return sum(Parts, A->offset() + multiply(B->offset(), Factor));
}

const Term *Algebra::flatten(const Term *T) {
  // Deeper sums are left whole, as sharing could make them exponentially many.
  constexpr unsigned MaxOpened = 16;
  SmallVector<Part> Parts, Pending = {{T, 1}};
  Wide Offset = 0;
  for (unsigned Opened = 0; !Pending.empty();) {
    auto [Of, Factor] = Pending.pop_back_val();
    const Term *Inner = withoutFits(Of);
    if (Inner->Kind == Term::And && (*Inner)[1]->isConstant() &&
        isPowerOfTwo(-(*Inner)[1]->Number)) {
      Wide Step = -(*Inner)[1]->Number;
      Parts.push_back(
          {shr((*Inner)[0], trailingZeros(Step)), multiply(Step, Factor)});
      continue;
    }
    if (Inner->Kind != Term::Sum || !opensFreely(Inner, Factor) ||
        ++Opened > MaxOpened) {
      // The range of anything but a lone product is still of use.
      Parts.push_back({Inner->Kind == Term::Product ? Inner : Of, Factor});
      continue;
    }
    Offset += multiply(Inner->Number, Factor);
    for (Part Each : partsOf(Inner))
      Pending.push_back({Each.Of, multiply(Each.Factor, Factor)});
  }
  return sum(Parts, Offset);
}

const Term *Algebra::product(const Term *A, const Term *B) {
  for (auto [X, Y] : {std::pair(A, B), std::pair(B, A)}) {
    if (X->isConstant())
      return sum({{Y, X->Number}}, 0);
    if (X->Kind == Term::Sum && X->Operands.size() == 1 && !X->Number &&
        !X->IsInvariant && X->Factors[0] > 0)
      return times(product((*X)[0], Y), X->Factors[0]);
  }
  if (B->Id < A->Id)
    std::swap(A, B);
  Range Bounds = multiply(A->Bounds, B->Bounds);
  if (A == B)
    Bounds.Lo = std::max<Wide>(Bounds.Lo, 0);
  return intern({Term::Product, {A, B}, Bounds});
}

const Term *Algebra::quotient(const Term *A, Wide Divisor) {
  if (Divisor == 1 || (isPowerOfTwo(Divisor) && A->Bounds.Lo >= 0))
    return shr(A, trailingZeros(Divisor));
  Range Bounds = {A->Bounds.Lo / Divisor, A->Bounds.Hi / Divisor};
  return intern({Term::Quotient, {A}, Bounds, Divisor});
}

const Term *Algebra::shr(const Term *A, unsigned Amount) {
  if (!Amount)
    return A;
  Range Bounds = {A->Bounds.Lo >> Amount, A->Bounds.Hi >> Amount};
  if (A->Kind == Term::Clamp)
    return clamp(shr((*A)[0], Amount), Bounds);

  SmallVector<Part> Parts = partsOf(A);
  unsigned Common = Amount;
  for (Part Each : Parts)
    Common = std::min(Common, trailingZeros(Each.Factor));
  if (Common) {
    for (Part &Each : Parts)
      Each.Factor >>= Common;
    return shr(sum(Parts, A->offset() >> Common), Amount - Common);
  }

  const Term *First = Parts[0].Of;
  if (Parts.size() == 1 && Parts[0].Factor == 1 && First->Kind == Term::Shr &&
      First->Number + Amount < 64 && magnitude(A->offset()) < powerOfTwo(32)) {
    Wide Offset = multiply(A->offset(), powerOfTwo(First->Number));
    return shr(plus((*First)[0], Offset), First->Number + Amount);
  }
  return intern({Term::Shr, {A}, Bounds, Amount});
}

const Term *Algebra::shrBy(const Term *A, const Term *Amount) {
  if (Amount->isConstant())
    return shr(A, Amount->Number);
  auto [Lo, Hi] = A->Bounds;
  auto [Least, Most] = Amount->Bounds;
  return intern({Term::ShrBy,
                 {A, Amount},
                 spanning({Lo >> Least, Lo >> Most, Hi >> Least, Hi >> Most})});
}

const Term *Algebra::shlBy(const Term *A, const Term *Amount) {
  Range Scale = {powerOfTwo(Amount->Bounds.Lo), powerOfTwo(Amount->Bounds.Hi)};
  if (Amount->isConstant())
    return sum({{A, Scale.Lo}}, 0);
  return intern({Term::ShlBy, {A, Amount}, multiply(A->Bounds, Scale)});
}

const Term *Algebra::clamp(const Term *A, Range To) {
  if (To.contains(A->Bounds))
    return A;
  Range Bounds = {To.nearest(A->Bounds.Lo), To.nearest(A->Bounds.Hi)};
  return intern({Term::Clamp, {A->Kind == Term::Clamp ? (*A)[0] : A}, Bounds});
}

const Term *Algebra::wrap(const Term *A, unsigned Bits, bool Signed) {
  if (A->Bounds.fits(Bits, Signed))
    return A;
  if (A->Kind == Term::Wrap && A->Number >= Bits)
    return wrap((*A)[0], Bits, Signed);
  Wide Shift = wrapped(A->Bounds.Lo, Bits, Signed) - A->Bounds.Lo;
  if (Range{A->Bounds.Lo + Shift, A->Bounds.Hi + Shift}.fits(Bits, Signed))
    return plus(A, Shift);
  return intern({Term::Wrap, {A}, Range::ofLane(Bits, Signed), Bits, Signed});
}

const Term *Algebra::fits(const Term *A, Range In) {
  if (In.contains(A->Bounds))
    return A;
  return intern(
      {Term::Fits, {A}, {In.nearest(A->Bounds.Lo), In.nearest(A->Bounds.Hi)}});
}

const Term *Algebra::abs(const Term *A) {
  if (A->Bounds.Lo >= 0)
    return A;
  if (A->Bounds.Hi <= 0)
    return times(A, -1);
  return intern({Term::Abs, {A}, {0, A->Bounds.reach()}});
}

const Term *Algebra::extreme(Term::KindType Kind, const Term *A,
                             const Term *B) {
  auto Pick = [&](Wide X, Wide Y) {
    return Kind == Term::Min ? std::min(X, Y) : std::max(X, Y);
  };
  Range Bounds = {Pick(A->Bounds.Lo, B->Bounds.Lo),
                  Pick(A->Bounds.Hi, B->Bounds.Hi)};
  if (A->isConstant() || B->isConstant())
    return clamp(A->isConstant() ? B : A, Bounds);
  if (B->Id < A->Id)
    std::swap(A, B);
  return intern({Kind, {A, B}, Bounds});
}

const Term *Algebra::bitwise(Term::KindType Kind, const Term *A,
                             const Term *B) {
  if (!B->isConstant() && (A->isConstant() || B->Id < A->Id))
    std::swap(A, B);
  if (B->isConstant()) {
    Wide Mask = B->Number;
    if (A->isConstant())
      return constant(Kind == Term::And  ? A->Number & Mask
                      : Kind == Term::Or ? A->Number | Mask
                                         : A->Number ^ Mask);
    if (!Mask)
      return Kind == Term::And ? B : A;
    if (Mask == -1 ||
        (isPowerOfTwo(Mask + 1) && Range{0, Mask}.contains(A->Bounds)))
      return Kind == Term::And ? A : Kind == Term::Or ? B : subtract(B, A);
    if (Kind == Term::And &&
        is_contained<Wide>({0xFF, 0xFFFF, 0xFFFFFFFF}, Mask))
      return wrap(A, trailingZeros(Mask + 1), false);
  }

  auto BitsOf = [](Range R) {
    return Range{0, std::max(R.Hi, -R.Lo - 1)}.bits();
  };
  Wide Limit = powerOfTwo(std::max(BitsOf(A->Bounds), BitsOf(B->Bounds)));
  bool MayBeNegative = A->Bounds.Lo < 0 || B->Bounds.Lo < 0;
  Range Bounds = {MayBeNegative ? -Limit : 0, Limit - 1};
  for (const Term *Mask : {A, B})
    if (Kind == Term::And && Mask->Bounds.Lo >= 0)
      Bounds = {0, std::min(Bounds.Hi, Mask->Bounds.Hi)};
  return intern({Kind, {A, B}, Bounds});
}

const Term *Algebra::compare(Term::KindType Kind, const Term *A,
                             const Term *B) {
  if (A->Bounds.Hi < B->Bounds.Lo)
    return constant(Kind == Term::Less);
  if (A->Bounds.Lo > B->Bounds.Hi)
    return constant(0);
  if (A == B)
    return constant(Kind == Term::Equal);
  return intern({Kind, {A, B}, {0, 1}});
}

const Term *Algebra::select(const Term *If, const Term *Then,
                            const Term *Else) {
  if (If->isConstant() || Then == Else)
    return If->is(0) ? Else : Then;
  if (Then->is(1) && Else->is(0))
    return If;
  if (If->Kind == Term::Select && (*If)[1]->is(0) && (*If)[2]->is(1))
    return select((*If)[0], Else, Then);
  return intern({Term::Select,
                 {If, Then, Else},
                 spanning({Then->Bounds.Lo, Then->Bounds.Hi, Else->Bounds.Lo,
                           Else->Bounds.Hi})});
}

const Term *Algebra::lowBits(const Term *T, unsigned Bits) {
  if (T->Kind == Term::Wrap && T->Number >= Bits)
    return lowBits((*T)[0], Bits);
  if (T->Kind == Term::Shr && (*T)[0]->Kind == Term::Wrap)
    return shr(lowBits((*T)[0], Bits + T->Number), T->Number);
  return T;
}

/// A term that equals \p T modulo 256.
const Term *Algebra::lowByte(const Term *T) {
  while (T->Kind == Term::Fits || T->Kind == Term::Wrap)
    T = (*T)[0];
  if (T->Kind != Term::Sum || T->Operands.size() != 1)
    return T;
  return sum({{lowByte((*T)[0]), T->Factors[0]}}, T->Number);
}

bool Algebra::isAmountBefore(const Term *Before, const Term *Amount) {
  // Amounts are below 64, so their low bytes tell them apart.
  const Term *Difference = subtract(lowByte(Amount), lowByte(Before));
  return Difference->isConstant() && wrapped(Difference->Number, 8, true) == 1;
}
