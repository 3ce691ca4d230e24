//===- Selector.cpp - Rules for widths, sums, products and choices --------===//

#include "bisheng-passes/Idioms/Selector.h"

using namespace llvm;
using namespace bisheng::idioms;

/// Past this many pairs of a term and a width, we take what we have.
static constexpr size_t MaxQuestions = 3000;
/// Longer sums are not tried in every way.
static constexpr size_t MaxPartsToPermute = 4;

static unsigned operandBits(Idiom Id, unsigned Bits) {
  Shape Is = shapeOf(Id);
  return Is == Shape::Narrow ? Bits * 2 : Is == Shape::Long ? Bits / 2 : Bits;
}

Op Selector::applyModular(Idiom Id, unsigned Bits, ArrayRef<const Term *> In,
                          Wide Immediate) {
  if (!M.Unit.has(Id, Bits) || (Lanes == 1 && !isPlain(Id)))
    return nullptr;
  SmallVector<Op, 3> Operands;
  for (const Term *T : In)
    Operands.push_back(select(T, operandBits(Id, Bits)));
  return M.make(Id, Bits, Operands, Immediate);
}

Op Selector::apply(Idiom Id, unsigned Bits, bool Signed,
                   ArrayRef<const Term *> In, Wide Immediate) {
  bool Fit = M.Unit.has(Id, Bits) && all_of(In, [&](const Term *T) {
               return T->Bounds.fits(operandBits(Id, Bits), Signed);
             });
  return Fit ? applyModular(Id, Bits, In, Immediate) : nullptr;
}

Op Selector::applyEither(Idiom Id, unsigned Bits, ArrayRef<const Term *> In) {
  Op Unsigned = apply(withSign(Id, false), Bits, false, In);
  return M.cheaper(Unsigned, apply(Id, Bits, true, In));
}

Op Selector::exactly(const Term *T, unsigned Bits, bool Signed) {
  return T->Bounds.fits(Bits, Signed) ? select(T, Bits) : nullptr;
}

/// \p T computed at half the width, which NEON's additions extend for free.
Op Selector::extended(const Term *T, unsigned Bits) {
  return T->IsInvariant ? nullptr : applyEither(Idiom::SExtend, Bits, T);
}

Selector &Selector::scalars() {
  if (!ForInvariants)
    ForInvariants = std::make_unique<Selector>(A, M, 1);
  return *ForInvariants;
}

void Selector::reuse(const Term *T, Value *V) {
  scalars().AtWidth[{T, bitsOf(V)}] = M.input(V, bitsOf(V), 1);
}

Op Selector::select(const Term *T, unsigned Bits) {
  if (T->isConstant())
    return constant(T->Number, Bits);
  if (T->IsInvariant && Lanes > 1)
    return M.splat(scalars().select(T, Bits), Lanes);
  // A question that leads back to itself gets null.
  if (auto [Entry, IsNew] = Selected.try_emplace({T, Bits}); !IsNew)
    return Entry->second;
  Choice Best(M);
  for (unsigned Other : LaneWidths)
    if (Other >= Bits || T->Bounds.fits(Other))
      Best.offer(M.resize(atWidth(T, Other), Bits, T->Bounds.Lo < 0));
  return Selected[{T, Bits}] = Best;
}

Op Selector::atWidth(const Term *T, unsigned Bits) {
  if (auto [Entry, IsNew] = AtWidth.try_emplace({T, Bits}); !IsNew)
    return Entry->second;
  Op Best = AtWidth.size() > MaxQuestions ? nullptr : applyRules(T, Bits);
  return AtWidth[{T, Bits}] = Best;
}

Op Selector::applyRules(const Term *T, unsigned Bits) {
  switch (T->Kind) {
  case Term::Leaf:
    if (T->Number == 1)
      return selectChoice(T, Bits);
    return T->Number == Bits ? M.input(T->Val, Bits, Lanes) : nullptr;
  case Term::Fits:
    return select((*T)[0], Bits);
  case Term::Wrap:
    if (Bits <= T->Number)
      return select((*T)[0], Bits);
    if (!T->Signed)
      return applyModular(Idiom::And, Bits,
                          {(*T)[0], A.constant(T->Bounds.Hi)});
    return M.make(Idiom::SShr, Bits,
                  {applyModular(Idiom::Shl, Bits,
                                {(*T)[0], A.constant(Bits - T->Number)}),
                   constant(Bits - T->Number, Bits)});
  case Term::Sum:
    return selectSum(T, Bits);
  case Term::Product:
    return selectProduct((*T)[0], (*T)[1], Bits);
  case Term::Quotient:
    return selectQuotient(T, Bits);
  case Term::Shr:
    return selectShr(T, Bits);
  case Term::ShrBy:
  case Term::ShlBy:
    return selectShiftBy(T, Bits);
  case Term::Clamp:
    return selectClamp(T, Bits);
  case Term::Abs:
    return selectAbs((*T)[0], Bits);
  case Term::Min:
  case Term::Max:
    return selectExtreme(T, T->Bounds, Bits);
  case Term::And:
    return applyModular(Idiom::And, Bits, T->Operands);
  case Term::Or:
    return applyModular(Idiom::Or, Bits, T->Operands);
  case Term::Xor:
    return applyModular(Idiom::Xor, Bits, T->Operands);
  case Term::Less:
  case Term::Equal:
  case Term::Select:
    return selectChoice(T, Bits);
  }
  llvm_unreachable("unknown kind of term");
}

/// \p T as it was written, and with its inner sums opened.
SmallVector<const Term *, 2> Selector::viewsOf(const Term *T) {
  const Term *Written = withoutFits(T), *Flat = A.flatten(T);
  if (Flat == Written)
    return {Written};
  return {Written, Flat};
}

/// Ways to see \p T as one addition or subtraction.
SmallVector<Selector::Pair> Selector::pairsOf(const Term *T) {
  SmallVector<Pair> Pairs;
  for (const Term *Sum : viewsOf(T)) {
    if (Sum->Kind != Term::Sum || Sum->Operands.size() > MaxPartsToPermute)
      continue;
    SmallVector<const Term *> Singles;
    for (Part Each : partsOf(Sum))
      Singles.push_back(A.sum(Each, 0));
    if (Sum->Number)
      Singles.push_back(A.constant(Sum->Number));
    if (Singles.size() < 2)
      continue;
    for (const Term *Single : Singles) {
      // Not subtract(), which would open a sum that is one part of this one.
      SmallVector<Part> Others = partsOf(Sum);
      Others.push_back({Single, -1});
      const Term *Rest = A.sum(Others, Sum->Number);
      Pairs.push_back({Rest, Single, false});
      Pairs.push_back({Rest, A.sum({{Single, -1}}, 0), true});
      Pairs.push_back({Single, A.times(Rest, -1), true});
    }
  }
  return Pairs;
}

/// Any term is a product, if only with one.
Selector::Factors Selector::factorsOf(const Term *T) {
  const Term *Core = withoutFits(T);
  if (Core->Kind == Term::Product) {
    bool Swaps = (*Core)[0]->IsInvariant;
    return {(*Core)[Swaps], (*Core)[!Swaps], 0};
  }
  if (Core->Kind != Term::Sum || Core->Operands.size() != 1 || Core->Number)
    return {T, A.constant(1), 0};
  Wide Factor = Core->Factors[0];
  if (!isPowerOfTwo(Factor) || withoutFits((*Core)[0])->Kind != Term::Product)
    return {(*Core)[0], A.constant(Factor), 0};
  Factors Inner = factorsOf((*Core)[0]);
  return {Inner.X, Inner.Y, trailingZeros(Factor)};
}

Op Selector::selectProduct(const Term *X, const Term *Y, unsigned Bits) {
  Choice Best(M);
  Best.offer(applyEither(Idiom::SMulLong, Bits, {X, Y}));
  if (X == Y && X->Bounds.Lo < 0)
    Best.offer(apply(Idiom::UMulLong, Bits, false, {A.abs(X), A.abs(X)}));
  Best.offer(applyModular(Idiom::Mul, Bits, {X, Y}));
  if (!M.Unit.isNeon())
    Best.offer(M.make(Idiom::Mul, Bits,
                      {extended(X, Bits),
                       Y->IsInvariant ? select(Y, Bits) : extended(Y, Bits)}));
  return Best;
}

/// \p T times a positive \p Factor, in the form that is cheapest alone or to
/// add.
Op Selector::selectScaled(const Term *T, Wide Factor, unsigned Bits,
                          bool IsAdded) {
  SmallVector<Op, 4> Forms;
  if (Factor == 1) {
    Forms = {select(T, Bits), extended(T, Bits), atWidth(T, Bits)};
  } else {
    if (isPowerOfTwo(Factor) && trailingZeros(Factor) < Bits)
      for (Op X : {select(T, Bits), extended(T, Bits)})
        Forms.push_back(M.make(Idiom::Shl, Bits,
                               {X, constant(trailingZeros(Factor), Bits)}));
    Forms.push_back(selectProduct(T, A.constant(Factor), Bits));
  }
  Choice Best(M);
  for (Op Form : Forms)
    Best.offer(IsAdded ? M.accumulated(Form) : Form);
  return Best && IsAdded ? (*Op(Best))[1] : Op(Best);
}

/// Moves a[2 * i] + a[2 * i + 1] from \p Parts to \p Found.
void Selector::addNeighbours(SmallVectorImpl<Part> &Parts, unsigned Bits,
                             Addends &Found) {
  for (Part &Even : Parts)
    for (Part &Odd : Parts) {
      const Term *X = Even.Of, *Y = Odd.Of;
      if (magnitude(Even.Factor) != 1 || Odd.Factor != Even.Factor ||
          X->Kind != Term::Leaf || Y->Kind != Term::Leaf ||
          X->Signed != Y->Signed || X->Number >= Bits || X->Number == 1)
        continue;
      auto [Whole, IsOdd] = everyOtherLaneOf(X->Val);
      if (!Whole || IsOdd || everyOtherLaneOf(Y->Val) != std::pair(Whole, true))
        continue;
      Op Pairs = M.make(withSign(Idiom::SAddPairs, X->Signed), 2 * X->Number,
                        M.input(Whole, X->Number, 2 * Lanes), 0, Lanes);
      if (!Pairs)
        continue;
      Found.push_back({M.resize(Pairs, Bits, X->Signed), Even.Factor < 0});
      Even.Factor = Odd.Factor = 0;
    }
}

Op Selector::selectSum(const Term *T, unsigned Bits) {
  SmallVector<Part> Parts, Invariants;
  for (Part Each : partsOf(T))
    (Each.Of->IsInvariant && Lanes > 1 ? Invariants : Parts).push_back(Each);
  Addends All;
  SmallDenseMap<Op, Op> AsFirst;
  addNeighbours(Parts, Bits, All);
  for (auto [Of, Written] : Parts) {
    Wide Factor = wrapped(Written, Bits, true);
    if (!Factor)
      continue;
    // A mask is minus one where it is true.
    if (magnitude(Factor) == 1 && Range{0, 1}.contains(Of->Bounds))
      if (Op Mask = M.make(Idiom::MaskToInt, Bits, selectMask(Of, Bits));
          Mask && M.cheaper(Mask, select(Of, Bits)) == Mask) {
        All.push_back({Mask, Factor > 0});
        continue;
      }
    All.push_back({selectScaled(Of, magnitude(Factor), Bits), Factor < 0});
    if (Factor > 1)
      AsFirst[All.back().Value] = selectScaled(Of, Factor, Bits, false);
  }
  const Term *Offset = A.sum(Invariants, wrapped(T->Number, Bits, true));
  if (!Offset->is(0) || all_of(All, std::mem_fn(&Addend::Subtracts)))
    All.push_back({select(Offset, Bits), false});

  // Whichever comes first is not folded into an addition.
  Choice Best(M);
  size_t Tried = 0;
  for (const Addend &First : All) {
    if (First.Subtracts || ++Tried > 2 * MaxPartsToPermute)
      continue;
    Op Total = AsFirst.lookup_or(First.Value, First.Value);
    for (const Addend &Next : All)
      if (&Next != &First)
        Total = M.make(Next.Subtracts ? Idiom::Sub : Idiom::Add, Bits,
                       {Total, Next.Value});
    Best.offer(Total);
  }
  return Best;
}

/// Division by a constant is a multiplication and a shift, and the fewer bits
/// the dividend has, the smaller the multiplier.
Op Selector::selectQuotient(const Term *T, unsigned Bits) {
  const Term *X = (*T)[0];
  Wide Divisor = T->Number, Reach = X->Bounds.reach();
  bool MayBeNegative = X->Bounds.Lo < 0;
  Choice Best(M);
  Best.offer(applyEither(Idiom::SDiv, Bits, {X, A.constant(Divisor)}));
  if (isPowerOfTwo(Divisor) || Reach > powerOfTwo(32) || Divisor > Reach)
    return Best;

  if (!MayBeNegative && isPowerOfTwo(Divisor + 1) &&
      Reach < Divisor * (Divisor + 2)) {
    unsigned Amount = trailingZeros(Divisor + 1);
    const Term *Next = A.plus(withoutFits(X), 1);
    for (const Term *High : {A.shr(X, Amount), A.shr(Next, Amount)})
      Best.offer(atWidth(A.shr(A.add(Next, High), Amount), Bits));
  }
  for (unsigned Amount = 1; Amount < 66; ++Amount) {
    Wide Multiplier = powerOfTwo(Amount) / Divisor + 1;
    if ((Multiplier * Divisor - powerOfTwo(Amount)) * Reach >=
        powerOfTwo(Amount))
      continue;
    const Term *Below = A.shr(A.sum({{X, Multiplier}}, 0), Amount);
    Best.offer(atWidth(
        MayBeNegative ? A.subtract(Below, A.shr(Below, Below->Bounds.bits()))
                      : Below,
        Bits));
    break;
  }
  return Best;
}

/// The minimum or maximum \p T, clamped. With an invariant limit the clamp may
/// come first, where it is apt to be a saturation.
Op Selector::selectExtreme(const Term *T, Range To, unsigned Bits) {
  Idiom Id = T->Kind == Term::Min ? Idiom::SMin : Idiom::SMax;
  const Term *X = (*T)[0], *Y = (*T)[1];
  Choice Best(M);
  if (To.contains(T->Bounds))
    Best.offer(applyEither(Id, Bits, {X, Y}));
  if (X->IsInvariant != Y->IsInvariant)
    Best.offer(applyEither(Id, Bits, {A.clamp(X, To), A.clamp(Y, To)}));
  return Best;
}

Op Selector::selectAbs(const Term *T, unsigned Bits) {
  Choice Best(M);
  Best.offer(apply(Idiom::Abs, Bits, true, T));
  for (auto [X, Y, Subtracts] : pairsOf(T))
    if (Subtracts)
      Best.offer(applyEither(Idiom::SAbsDiff, Bits, {X, Y}));
  return Best;
}

/// A select, or a truth value as a number.
Op Selector::selectChoice(const Term *T, unsigned Bits) {
  auto Masked = [&](const Term *If, const Term *Then) {
    return M.make(
        Idiom::Select, Bits,
        {selectMask(If, Bits), select(Then, Bits), constant(0, Bits)});
  };
  if (T->Kind != Term::Select)
    return Masked(T, A.constant(1));
  Choice Best(M);
  Best.offer(M.make(Idiom::Select, Bits,
                    {selectMask((*T)[0], Bits), select((*T)[1], Bits),
                     select((*T)[2], Bits)}));
  if (Range{0, 1}.contains(T->Bounds))
    Best.offer(Masked(T, A.constant(1)));
  return Best;
}

Op Selector::selectMask(const Term *T, unsigned Bits) {
  if (auto [Entry, IsNew] = Masks.try_emplace({T, Bits}); !IsNew)
    return Entry->second;
  Choice Best(M);
  if (T->IsInvariant && Lanes > 1)
    Best.offer(M.splat(scalars().selectMask(T, Bits), Lanes));
  else
    for (unsigned Other : LaneWidths)
      // A vector of under 64 bits is padded, which a mask cannot be cheaply.
      if (Other == Bits || Lanes == 1 || std::min(Other, Bits) * Lanes >= 64)
        Best.offer(M.resizeMask(maskOf(T, Other), Bits));
  return Masks[{T, Bits}] = Best;
}

Op Selector::maskOf(const Term *T, unsigned Bits) {
  auto Arm = [&](const Term *X) {
    return X->isConstant() ? constant(X->Number, Bits) : selectMask(X, Bits);
  };
  switch (T->Kind) {
  case Term::Leaf:
    return T->Number == 1 && (Lanes == 1 || (Bits == registerBitsOf(T->Val) &&
                                             Bits * Lanes >= 64))
               ? M.input(T->Val, Bits, Lanes)
               : nullptr;
  case Term::Less:
    return applyEither(Idiom::SLess, Bits, T->Operands);
  case Term::Equal:
    if (Op Unsigned = apply(Idiom::Equal, Bits, false, T->Operands))
      return Unsigned;
    return apply(Idiom::Equal, Bits, true, T->Operands);
  case Term::Select:
    return M.make(Idiom::SelectMask, Bits,
                  {selectMask((*T)[0], Bits), Arm((*T)[1]), Arm((*T)[2])});
  default:
    return nullptr;
  }
}
