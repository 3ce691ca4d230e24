//===- Interchange.cpp - Swapping two loops -------------------------------===//

#include "bisheng-passes/Loop/Nest/Dependences.h"
#include "bisheng-passes/Loop/Nest/Restructure.h"

using namespace llvm;

namespace bisheng::nests {

NestLoop *onlyLoopIn(NestLoop &Outer) {
  SmallVector<NestLoop *> Loops = Outer.children();
  if (Loops.size() != 1)
    return nullptr;
  NestLoop *Inner = Loops.front();
  for (const NestLoop *L : {&Outer, Inner})
    if (L->Continues || !L->Carries.empty() || !L->Results.empty() ||
        L->Lower.size() > 1 || L->Upper.size() > 1)
      return nullptr;
  if (Outer.Body.back() != Inner ||
      any_of(Outer.Body, [](Node *Item) { return Item->hasEffect(); }))
    return nullptr;
  return Inner;
}

static bool canInterchange(Nest &N, NestLoop &Outer, NestLoop &Inner) {
  // A guard may go if the bounds say the same.
  if (Inner.Guard) {
    Inequalities Inside = N.domainOf(&Inner);
    append_range(Inside, N.Facts);
    if (!implies(Inside, Inner.Entered))
      return false;
  }
  for (const Polynomial &Bound : {Inner.lower(), Inner.upper()})
    if (std::abs(Bound.coefficientOf(Outer.Counter).asConstant().value_or(2)) >
        1)
      return false;

  Dependences Deps(N);
  Inequalities Crossing = Deps.ahead(Outer, 1, std::nullopt);
  Crossing.push_back(Polynomial::of(Inner.Counter) -
                     Polynomial::of(Inner.Counter + 1) - 1);
  for (Node *A : Outer.accesses())
    for (Node *B : Outer.accesses()) {
      bool BothInner = A->isWithin(Inner) && B->isWithin(Inner);
      // A load that moves into the inner loop must always find the same value.
      if (Deps.mayMeet(*A, *B,
                       BothInner ? Crossing : Deps.sameIteration(Outer.Parent)))
        return false;
    }
  N.Required.add(Deps.Required);
  return true;
}

/// Drops each of \p L's bounds that the others and the outer loops imply.
static void pruneBounds(Nest &N, NestLoop &L) {
  for (auto [Bounds, Sign] : {std::pair(&L.Lower, 1), {&L.Upper, -1}})
    for (size_t K = 0; K < Bounds->size() && Bounds->size() > 1;) {
      if (N.proves(L.Parent, ((*Bounds)[!K] - (*Bounds)[K]) * Sign))
        Bounds->erase(Bounds->begin() + K);
      else
        ++K;
    }
  L.MayBeEmpty = any_of(L.Lower, [&](const Polynomial &Lower) {
    return any_of(L.Upper, [&](const Polynomial &Upper) {
      return !N.proves(L.Parent, Upper - Lower);
    });
  });
}

static void swapBounds(NestLoop &Outer, NestLoop &Inner) {
  Polynomial First = Outer.lower();
  Polynomial Last = Outer.upper();
  for (auto [Bound, Sign] :
       {std::pair(&Inner.Lower[0], 1), {&Inner.Upper[0], -1}}) {
    // The bound says that Slope * outer + Rest is not negative.
    Polynomial Room = (Polynomial::of(Inner.Counter) - *Bound) * Sign;
    int64_t Slope = *Room.coefficientOf(Outer.Counter).asConstant();
    Polynomial Rest = Room.replacing(Outer.Counter, 0);
    if (Slope != 0)
      (Slope > 0 ? Outer.Lower : Outer.Upper).push_back(Rest * -Slope);
    *Bound = Bound->replacing(Outer.Counter, Slope > 0 ? Last : First);
  }
}

NestLoop *interchange(Nest &N, NestLoop &Outer) {
  NestLoop *Inner = onlyLoopIn(Outer);
  if (!Inner || !canInterchange(N, Outer, *Inner))
    return nullptr;
  swapBounds(Outer, *Inner);

  Outer.Body.pop_back();
  append_range(Outer.Body, Inner->Body);
  for (Node *Item : Outer.Body) {
    Item->Parent = &Outer;
    if (Item->Guard == Inner->Guard)
      Item->Guard = nullptr;
    if (NestLoop *Deeper = Item->asLoop())
      for (Node *Result : Deeper->Results)
        Result->Parent = &Outer;
  }
  NestLoop &Home = *Outer.Parent;
  *find(Home.Body, &Outer) = Inner;
  Inner->Parent = &Home;
  Inner->Body = {&Outer};
  Inner->Guard = std::exchange(Outer.Guard, nullptr);
  Outer.Parent = Inner;
  Inner->Entered = Outer.Entered = Polynomial::unknown();
  pruneBounds(N, *Inner);
  pruneBounds(N, Outer);
  N.tidy();
  return Inner;
}

} // namespace bisheng::nests
