//===- Totals.cpp - Rules for the sum of all lanes ------------------------===//
//
//   s += a[i] * b[i];      on bytes: umull, umull2 and two uadalp; or one udot
//
// Where only the sum of the lanes is used, neighbours may be added to each
// other as they are widened, and so the data never takes more registers than it
// came in.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Selector.h"

using namespace llvm;
using namespace bisheng::idioms;

static Range scaled(Range R, unsigned Count) {
  return {R.Lo * Count, R.Hi * Count};
}

/// Widens \p X, whose lanes are within \p Bounds, and keeps their sum.
Op Selector::widenTotal(Op X, Range Bounds, bool Signed, unsigned Bits) {
  if (!X || X->Bits == Bits)
    return X;
  if (!Bounds.fits(X->Bits, Signed))
    return nullptr;
  unsigned Registers = M.Unit.registersFor(X->size());
  Choice Best(M);
  auto Offer = [&](Op Next, unsigned Count) {
    Best.offer(
        M.accumulated(widenTotal(Next, scaled(Bounds, Count), Signed, Bits)));
  };
  auto Reduce = [&](Idiom Id, unsigned ToBits, ArrayRef<Op> In) {
    return M.make(Id, ToBits, In, 0, X->size() / ToBits);
  };
  Op Ones = M.constant(1, X->Bits, X->Lanes);
  Offer(M.resize(X, Bits, Signed), 1);
  if (X->size() >= 64) {
    Offer(Reduce(withSign(Idiom::SAddPairs, Signed), 2 * X->Bits, X), 2);
    if (X->Bits == 8 && Bits >= 32)
      Offer(Reduce(withSign(Idiom::SDot, Signed), 32, {X, Ones}), 4);
    if (X->Bits == 8 && !Signed)
      Offer(Reduce(Idiom::SumDistances, Bits, {X, M.constant(0, 8, X->Lanes)}),
            8);
    if (X->Bits == 16 && Bounds.fits(16, true))
      Offer(Reduce(Idiom::MulAddPairs, 32, {X, Ones}), 2);
  }
  if (Registers > 1)
    Offer(M.make(Idiom::AddParts, X->Bits, X, 0, X->Lanes / Registers),
          Registers);
  return Best ? (*Op(Best))[1] : nullptr;
}

Op Selector::totalOfProducts(const Term *X, const Term *Y, unsigned Bits) {
  Range Bounds = A.product(X, Y)->Bounds;
  Choice Best(M);
  auto Offer = [&](Idiom Id, unsigned From, bool XSigned, bool YSigned) {
    if (!M.Unit.has(Id, 32) || Lanes * From < 64)
      return;
    Op First = exactly(X, From, XSigned);
    Op Sums = M.make(Id, 32, {First, exactly(Y, From, YSigned)}, 0,
                     Lanes * From / 32);
    Best.offer(M.accumulated(
        widenTotal(Sums, scaled(Bounds, 32 / From), Bounds.Lo < 0, Bits)));
  };
  Offer(Idiom::UDot, 8, false, false);
  Offer(Idiom::SDot, 8, true, true);
  Offer(Idiom::MulAddPairs, 16, true, true);
  Offer(Idiom::MixedDot, 8, false, true);
  std::swap(X, Y);
  Offer(Idiom::MixedDot, 8, false, true);
  return Best ? (*Op(Best))[1] : nullptr;
}

Op Selector::totalOfPart(const Term *T, unsigned Bits) {
  Choice Best(M);
  auto Offer = [&](Op Total) { Best.offer(M.accumulated(Total)); };
  Offer(selectScaled(T, 1, Bits));
  for (unsigned From : LaneWidths)
    if (From < Bits && T->Bounds.fits(From))
      Offer(widenTotal(select(T, From), T->Bounds, T->Bounds.Lo < 0, Bits));

  if (auto [X, Y, Exponent] = factorsOf(T);
      !Exponent && !Y->is(1) && Bits >= 32) {
    Offer(totalOfProducts(X, Y, Bits));
    if (X == Y)
      Offer(totalOfProducts(A.abs(X), A.abs(X), Bits));
  }
  if (T->Kind == Term::Abs && M.Unit.has(Idiom::SumDistances, Bits))
    for (auto [X, Y, Subtracts] : pairsOf((*T)[0]))
      if (Op First = Subtracts ? exactly(X, 8, false) : nullptr)
        Offer(M.make(Idiom::SumDistances, Bits, {First, exactly(Y, 8, false)},
                     0, Lanes < 8 ? 0 : Lanes * 8 / Bits));
  return Best ? (*Op(Best))[1] : nullptr;
}

unsigned Selector::price(const Addends &All) {
  SmallVector<Op> Roots;
  for (auto [Value, Subtracts] : All)
    Roots.push_back(M.accumulated(Value, Subtracts));
  return M.price(Roots);
}

Addends Selector::selectTotal(const Term *T, unsigned Bits) {
  while (T->Kind == Term::Wrap && T->Number >= Bits)
    T = (*T)[0];
  Addends Whole, Apart;
  if (Op Total = totalOfPart(T, Bits))
    Whole.push_back({Total, false});
  const Term *Sum = A.flatten(T);
  if (Sum->Kind != Term::Sum)
    return Whole;
  for (auto [Of, Factor] : partsOf(Sum))
    Apart.push_back(
        {totalOfPart(A.sum({{Of, magnitude(Factor)}}, 0), Bits), Factor < 0});
  if (Sum->Number || Apart.empty())
    Apart.push_back({constant(Sum->Number, Bits), false});
  if (any_of(Apart, [](Addend Each) { return !Each.Value; }))
    return Whole;
  return Whole.empty() || price(Apart) < price(Whole) ? Apart : Whole;
}
