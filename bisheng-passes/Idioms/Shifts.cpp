//===- Shifts.cpp - Rules for shifts and for saturation -------------------===//

#include "bisheng-passes/Idioms/Selector.h"

using namespace llvm;
using namespace bisheng::idioms;

/// Equal ways to write the shift \p Shr, that end in another shift.
SmallVector<Selector::Shift> Selector::spellingsOf(const Term *Shr,
                                                   unsigned Bits) {
  SmallVector<Shift> All;
  auto Add = [&](const Term *Of, unsigned Amount) {
    const Term *Sum = withoutFits(Of);
    if (Amount && Sum->offset())
      All.push_back({A.plus(Sum, -powerOfTwo(Amount - 1)), Amount, true});
    All.push_back({Of, Amount, false});
  };
  unsigned Amount = Shr->Number;
  Add((*Shr)[0], Amount);
  if (Lanes == 1)
    return All;
  for (const Term *Sum : viewsOf((*Shr)[0])) {
    if (Sum != withoutFits((*Shr)[0]))
      Add(Sum, Amount);

    // In two steps, the first being one that an instruction has built in, or
    // the longest that leaves the offset whole.
    Wide Offset = Sum->offset();
    for (unsigned First :
         {Bits - 1, Bits, 2 * Bits - 1, 2 * Bits, trailingZeros(Offset)}) {
      if (!First || First >= Amount)
        continue;
      const Term *Low = A.plus(Sum, wrapped(Offset, First, false) - Offset);
      if (Low == withoutFits((*Shr)[0]))
        Low = (*Shr)[0];
      Add(A.sum({{A.shr(Low, First), 1}}, Offset >> First), Amount - First);
    }

    // (a + 2 * b + c + 2) >> 2 is (((a + c) >> 1) + b + 1) >> 1.
    SmallVector<Part> Odd, Halved;
    for (auto [Of, Factor] : partsOf(Sum)) {
      Wide Unit = Factor & 1 ? (Factor < 0 ? -1 : 1) : 0;
      if (Unit)
        Odd.push_back({Of, Unit});
      Halved.push_back({Of, (Factor - Unit) / 2});
    }
    if (Odd.size() == 2 && Halved.size() <= 3 && Amount > 1 && Amount <= 3) {
      Halved.push_back({A.shr(A.sum(Odd, Offset & 1), 1), 1});
      Add(A.sum(Halved, Offset >> 1), Amount - 1);
    }
  }
  return All;
}

Op Selector::selectHalving(Shift S, unsigned Bits) {
  Choice Best(M);
  if (S.Amount == 1)
    for (auto [X, Y, Subtracts] : pairsOf(S.Of))
      if (!S.Rounds || !Subtracts)
        Best.offer(applyEither(S.Rounds    ? Idiom::SAverage
                               : Subtracts ? Idiom::SHalvingSub
                                           : Idiom::SHalvingAdd,
                               Bits, {X, Y}));
  return Best;
}

/// \p S by the instruction \p Id, which drops \p Dropped bits of a product. A
/// shorter shift needs a factor that can be scaled up.
Op Selector::highProduct(Idiom Id, Shift S, unsigned Bits, unsigned Dropped,
                         bool Signed) {
  if (!M.Unit.has(Id, Bits))
    return nullptr;
  auto [X, Y, Exponent] = factorsOf(S.Of);
  if (S.Amount > Dropped + Exponent || S.Amount <= Exponent)
    return nullptr;
  Wide Scale = powerOfTwo(Dropped + Exponent - S.Amount);
  Op Best = apply(Id, Bits, Signed, {X, A.sum({{Y, Scale}}, 0)});
  return Best ? Best : apply(Id, Bits, Signed, {A.sum({{X, Scale}}, 0), Y});
}

Op Selector::selectShr(const Term *T, unsigned Bits) {
  Choice Best(M);
  for (Shift S : spellingsOf(T, Bits)) {
    auto [Of, Amount, Rounds] = S;
    if (!Rounds && Of->Bounds.fits(Bits, true))
      Best.offer(apply(Idiom::SShr, Bits, true,
                       {Of, A.constant(std::min(Amount, Bits - 1))}));
    if (!Rounds && Amount < Bits && Of->Bounds.Lo >= 0)
      Best.offer(apply(Idiom::UShr, Bits, false, {Of, A.constant(Amount)}));
    // The bits that are kept do not depend on those past twice the width.
    if (!Rounds && Amount <= Bits && Bits < 64)
      Best.offer(M.make(
          Idiom::Truncate, Bits,
          applyModular(Idiom::UShr, 2 * Bits, {Of, A.constant(Amount)})));
    if (Rounds && Amount <= Bits) {
      if (Of->Bounds.fits(Bits))
        Best.offer(applyModular(withSign(Idiom::SRoundShift, Of->Bounds.Lo < 0),
                                Bits, {Of, A.constant(-Wide(Amount))}));
      Best.offer(applyModular(Idiom::RoundShiftNarrow, Bits, Of, Amount));
    }
    if (Rounds && Amount == Bits)
      for (auto [X, Y, Subtracts] : pairsOf(Of))
        if (!Subtracts)
          Best.offer(applyModular(Idiom::RoundAddHigh, Bits, {X, Y}));
    Best.offer(selectHalving(S, Bits));

    if (Rounds)
      Best.offer(highProduct(Idiom::RoundMulHigh, S, Bits, Bits - 1, true));
    else
      for (bool Signed : {false, true})
        Best.offer(highProduct(withSign(Idiom::SMulHigh, Signed), S, Bits, Bits,
                               Signed));
    if (T->Bounds.fits(Bits, true))
      Best.offer(
          highProduct(Rounds ? Idiom::SatRoundMulHigh : Idiom::SatMulHigh, S,
                      Bits, Bits - 1, true));
  }

  // Nor does it matter how the operand wraps above the bits that are kept.
  if (const Term *Unwrapped = A.lowBits(T, Bits); Unwrapped != T)
    Best.offer(select(Unwrapped, Bits));

  // (x * 256 + y) >> 8 is x + (y >> 8).
  for (const Term *Sum : viewsOf((*T)[0])) {
    SmallVector<Part> Outside, Inside;
    for (auto [Of, Factor] : partsOf(Sum))
      if (trailingZeros(Factor) >= T->Number)
        Outside.push_back({Of, Factor >> T->Number});
      else
        Inside.push_back({Of, Factor});
    if (Outside.empty() || Lanes == 1)
      continue;
    Outside.push_back({A.shr(A.sum(Inside, Sum->offset()), T->Number), 1});
    Best.offer(atWidth(A.sum(Outside, 0), Bits));
  }

  // x * 1.4 is x + x * 0.4, whose constant a lane can hold; and ~x >> k is
  // ~(x >> k).
  const Term *Sum = withoutFits((*T)[0]);
  if (Sum->Kind == Term::Sum && Sum->Operands.size() == 1 && Lanes > 1) {
    const Term *X = (*Sum)[0];
    Wide Factor = Sum->Factors[0], One = powerOfTwo(T->Number);
    Wide Whole = (Factor + One / 2) >> T->Number;
    if (Factor == -1 && trailingZeros(Sum->Number + 1) >= T->Number)
      Best.offer(atWidth(
          A.sum({{A.shr(X, T->Number), -1}}, Sum->Number >> T->Number), Bits));
    else if (Whole && Factor != Whole * One)
      Best.offer(
          atWidth(A.sum({{X, Whole},
                         {A.shr(A.sum({{X, Factor - Whole * One}}, Sum->Number),
                                T->Number),
                          1}},
                        0),
                  Bits));
  }
  return Best;
}

/// Whether \p T is 2^Amount / 2, rounded down.
static bool isHalf(Algebra &A, const Term *T, const Term *Amount) {
  T = withoutFits(unlessAmountIsZero(withoutFits(T), Amount));
  if (T->Kind == Term::Wrap && T->Number > Amount->Bounds.Hi)
    T = withoutFits((*T)[0]);
  auto IsPower = [](const Term *X) {
    return X->Kind == Term::ShlBy && (*X)[0]->is(1);
  };
  if (IsPower(T))
    return A.isAmountBefore((*T)[1], Amount);
  if (T->Kind != Term::Shr || T->Number != 1)
    return false;
  T = withoutFits((*T)[0]);
  return IsPower(T) && withoutFits((*T)[1]) == withoutFits(Amount);
}

Op Selector::selectShiftBy(const Term *T, unsigned Bits) {
  const Term *X = (*T)[0], *Amount = (*T)[1];
  bool IsShort = Amount->Bounds.Hi < Bits;
  if (T->Kind == Term::ShlBy)
    return applyModular(IsShort ? Idiom::Shl : Idiom::UShift, Bits,
                        T->Operands);

  const Term *Left = A.times(Amount, -1);
  auto ShiftLeft = [&](Idiom Id, const Term *Of) {
    return Of->Bounds.fits(Bits)
               ? applyModular(withSign(Id, Of->Bounds.Lo < 0), Bits, {Of, Left})
               : nullptr;
  };
  Choice Best(M);
  Best.offer(IsShort ? applyEither(Idiom::SShr, Bits, T->Operands)
                     : ShiftLeft(Idiom::SShift, X));
  for (const Term *Sum : viewsOf(X))
    for (auto [Of, Factor] : partsOf(Sum))
      if (Factor == 1 && isHalf(A, Of, Amount))
        Best.offer(ShiftLeft(Idiom::SRoundShift, A.subtract(Sum, Of)));
  return Best;
}

/// Saturates to a lane, and then applies what is left of the limits.
Op Selector::selectClamp(const Term *T, unsigned Bits) {
  const Term *X = (*T)[0];
  Choice Best(M);
  if (X->Kind == Term::Min || X->Kind == Term::Max)
    Best.offer(selectExtreme(X, T->Bounds, Bits));
  if (Wide Offset = withoutFits(X)->offset(); Offset && Lanes > 1)
    Best.offer(
        applyModular(Idiom::Add, Bits,
                     {A.clamp(A.plus(withoutFits(X), -Offset),
                              {T->Bounds.Lo - Offset, T->Bounds.Hi - Offset}),
                      A.constant(Offset)}));
  // An invariant addend need be no larger than takes any sum past the limits.
  for (auto [Rest, Y, Subtracts] : pairsOf(X))
    if (Range Enough = {T->Bounds.Lo - Rest->Bounds.Hi,
                        T->Bounds.Hi - Rest->Bounds.Lo};
        !Subtracts && Y->IsInvariant && Lanes > 1 &&
        !Enough.contains(Y->Bounds))
      Best.offer(atWidth(
          A.clamp(A.sum({{Rest, 1}, {A.clamp(Y, Enough), 1}}, 0), T->Bounds),
          Bits));
  for (bool Signed : {false, true}) {
    if (!T->Bounds.fits(Bits, Signed))
      continue;
    Range Lane = Range::ofLane(Bits, Signed);
    Op Result =
        Lane.contains(X->Bounds) ? select(X, Bits) : saturate(X, Bits, Signed);
    if (T->Bounds.Lo > Lane.nearest(X->Bounds.Lo))
      Result = M.make(withSign(Idiom::SMax, Signed), Bits,
                      {Result, constant(T->Bounds.Lo, Bits)});
    if (T->Bounds.Hi < Lane.nearest(X->Bounds.Hi))
      Result = M.make(withSign(Idiom::SMin, Signed), Bits,
                      {Result, constant(T->Bounds.Hi, Bits)});
    Best.offer(Result);
  }
  return Best;
}

/// The row for a result that is \p Signed among three for S, U and SU, or none.
static std::optional<Idiom> saturating(Idiom First, bool FromSigned,
                                       bool Signed) {
  if (Signed && !FromSigned)
    return std::nullopt;
  return Idiom(int(First) + (Signed ? 0 : FromSigned ? 2 : 1));
}

/// \p T clamped to the range of a lane.
Op Selector::saturate(const Term *T, unsigned Bits, bool Signed) {
  Choice Best(M);
  if (Lanes == 1)
    return Best;
  Best.offer(saturateShift({T, 0, false}, Bits, Signed));
  const Term *Core = withoutFits(T);
  if (Core->Kind == Term::Shr)
    for (Shift S : spellingsOf(Core, Bits))
      Best.offer(saturateShift(S, Bits, Signed));
  if (Core->Kind == Term::Abs && Signed)
    Best.offer(apply(Idiom::SatAbs, Bits, true, (*Core)[0]));
  Best.offer(saturateScaled(Core, Bits, Signed));

  for (auto [X, Y, Subtracts] : pairsOf(T)) {
    Best.offer(
        apply(withSign(Subtracts ? Idiom::SSatSub : Idiom::SSatAdd, Signed),
              Bits, Signed, {X, Y}));
    if (!Subtracts && X->Bounds.fits(Bits, Signed) &&
        Y->Bounds.fits(Bits, !Signed))
      Best.offer(
          applyModular(withSign(Idiom::SSatAddMixed, Signed), Bits, {X, Y}));
  }
  return Best;
}

Op Selector::saturateShift(Shift S, unsigned Bits, bool Signed) {
  Choice Best(M);
  if (Signed && S.Amount) {
    Best.offer(
        highProduct(S.Rounds ? Idiom::SatRoundMulHigh : Idiom::SatMulHigh, S,
                    Bits, Bits - 1, true));
    // This one wraps, and so gives the least value only where it overflows.
    Op Least = constant(Range::ofLane(Bits, true).Lo, Bits);
    if (Op High =
            S.Rounds ? highProduct(Idiom::RoundMulHigh, S, Bits, Bits - 1, true)
                     : nullptr)
      Best.offer(
          M.make(Idiom::Xor, Bits,
                 {High, M.make(Idiom::MaskToInt, Bits,
                               M.make(Idiom::Equal, Bits, {High, Least}))}));
  }
  if (S.Amount > Bits || Bits == 64)
    return Best;

  Range Lane = Range::ofLane(Bits, Signed);
  auto ResultFor = [&](Wide X) {
    return Lane.nearest((X + (S.Rounds ? powerOfTwo(S.Amount - 1) : 0)) >>
                        S.Amount);
  };
  Idiom Family = !S.Amount  ? Idiom::SSatNarrow
                 : S.Rounds ? Idiom::SSatRoundNarrow
                            : Idiom::SSatShiftNarrow;
  for (bool FromSigned : {false, true}) {
    // An operand that is too wide may saturate first, if that changes nothing.
    Range From = Range::ofLane(2 * Bits, FromSigned);
    auto [Lo, Hi] = S.Of->Bounds;
    std::optional<Idiom> Id = saturating(Family, FromSigned, Signed);
    if (!Id || ResultFor(From.nearest(Lo)) != ResultFor(Lo) ||
        ResultFor(From.nearest(Hi)) != ResultFor(Hi))
      continue;
    const Term *Operand = A.clamp(S.Of, From);
    Best.offer(apply(*Id, Bits, FromSigned, Operand, S.Amount));
    if (S.Rounds && !M.Unit.has(*Id, Bits))
      Best.offer(apply(
          *saturating(Idiom::SSatNarrow, FromSigned, Signed), Bits, FromSigned,
          A.shr(A.plus(Operand, powerOfTwo(S.Amount - 1)), S.Amount)));
  }
  return Best;
}

/// Of -x, x << k and 2 * x * y.
Op Selector::saturateScaled(const Term *T, unsigned Bits, bool Signed) {
  Choice Best(M);
  auto [X, Y, Exponent] = factorsOf(T);
  if (Signed && Exponent == 1)
    Best.offer(apply(Idiom::SatDoubleMulLong, Bits, true, {X, Y}));
  if (Signed && Y->is(-1)) {
    Best.offer(apply(Idiom::SatNegate, Bits, true, X));
    Best.offer(apply(Idiom::SSatSub, Bits, true, {A.constant(0), X}));
  }

  if (!M.Unit.isNeon() && (Y->is(2) || Y->is(4)) &&
      X->Bounds.fits(Bits, Signed)) {
    const Term *Half =
        A.clamp(A.sum({{X, Y->Number / 2}}, 0), Range::ofLane(Bits, Signed));
    Best.offer(
        apply(withSign(Idiom::SSatAdd, Signed), Bits, Signed, {Half, Half}));
  }

  const Term *Amount = nullptr;
  if (T->Kind == Term::ShlBy)
    std::tie(X, Amount) = std::pair((*T)[0], (*T)[1]);
  else if (Y->isConstant() && Y->Number > 1 && isPowerOfTwo(Y->Number) &&
           trailingZeros(Y->Number) < Bits)
    Amount = A.constant(trailingZeros(Y->Number));
  for (bool FromSigned : {false, true})
    if (std::optional<Idiom> Id =
            saturating(Idiom::SSatShift, FromSigned, Signed);
        Id && Amount && (Id != Idiom::SUSatShift || Amount->isConstant()))
      Best.offer(apply(*Id, Bits, FromSigned, {X, Amount}));
  return Best;
}
