//===- Nest.cpp - A loop nest as a tree -----------------------------------===//

#include "bisheng-passes/Loop/Nest/Nest.h"

#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace bisheng::nests {

bool Node::isWithin(const NestLoop &Outer) const {
  return Parent && (Parent == &Outer || Parent->isWithin(Outer));
}

SmallVector<Node *, 4> Node::inputs() const {
  SmallVector<Node *, 4> All(Operands.begin(), Operands.end());
  if (Guard)
    All.push_back(Guard);
  if (const NestLoop *L = asLoop(); L && L->Continues)
    All.push_back(L->Continues);
  return All;
}

bool NestLoop::boundsUse(Symbol S) const {
  return any_of(concat<const Polynomial>(Lower, Upper),
                [&](const Polynomial &Bound) { return Bound.uses(S); });
}

bool NestLoop::mayBeUnrolled() const {
  return hasUnrollTransformation(Source) != TM_SuppressedByUser;
}

SmallVector<NestLoop *> NestLoop::children() const {
  SmallVector<NestLoop *> Children;
  for (Node *Item : Body)
    if (NestLoop *L = Item->asLoop())
      Children.push_back(L);
  return Children;
}

SmallVector<Node *> withContents(ArrayRef<Node *> Items) {
  SmallVector<Node *> All;
  for (Node *Item : Items) {
    All.push_back(Item);
    if (NestLoop *L = Item->asLoop()) {
      append_range(All, L->contents());
      append_range(All, L->Results);
    }
  }
  return All;
}

SmallVector<Node *> NestLoop::contents() const {
  SmallVector<Node *> All(Carries);
  append_range(All, withContents(Body));
  return All;
}

SmallVector<Node *> NestLoop::accesses() const {
  SmallVector<Node *> All = contents();
  erase_if(All, [](const Node *N) { return !N->isAccess(); });
  return All;
}

void Requirements::addSmall(const Polynomial &P) {
  for (const auto &Term : P.terms())
    if (!Term.first.empty())
      Small.insert(Term.first);
}

void Requirements::add(const Polynomial &Condition) {
  addSmall(Condition);
  if (Condition.asConstant().value_or(-1) < 0 &&
      !is_contained(Conditions, Condition))
    Conditions.push_back(Condition);
}

void Requirements::add(const Requirements &Other) {
  for (const Polynomial &Condition : Other.Conditions)
    add(Condition);
  Small.insert(Other.Small.begin(), Other.Small.end());
}

Nest::Nest(Region Given, FunctionAnalysisManager &FAM)
    : Code(std::move(Given)), Cx(*Code.Loops.front(), FAM),
      Public(Cx.L, Code.Blocks.getArrayRef(), Cx.SE) {
  for (Loop *L : drop_begin(Code.Loops))
    LaterContexts.emplace_back(*L, FAM);
  Top.Counter = addSymbol({Meaning::Counter, 0, &Top});
}

bool Nest::mayAlias(const Instruction &A, const Instruction &B) {
  // A memset has no type, and no pointer operand that a context would find.
  if (const auto *Fill = dyn_cast<MemSetInst>(&B); Fill && !isa<CallInst>(A))
    return mayAlias(B, A);
  if (const auto *Fill = dyn_cast<MemSetInst>(&A))
    return Cx.mayShareObject(
        Fill->getDest(), isa<MemSetInst>(B) ? cast<MemSetInst>(B).getDest()
                                            : getLoadStorePointerOperand(&B));
  return Cx.mayAlias(A, B) || any_of(LaterContexts, [&](LoopContext &Later) {
           return Later.mayAlias(A, B);
         });
}

bool Nest::mayFlow(const Instruction &Store, const Instruction &Load) {
  if (isa<MemSetInst>(Store) || isa<MemSetInst>(Load))
    return mayAlias(Store, Load);
  return Cx.mayFlow(Store, Load) ||
         any_of(LaterContexts,
                [&](LoopContext &Later) { return Later.mayFlow(Store, Load); });
}

Node *Nest::create(Node::KindType Kind, Type *Ty, NestLoop *Parent,
                   ArrayRef<Node *> Operands) {
  Node &N = Nodes.emplace_back(Kind);
  N.Ty = Ty;
  N.Parent = Parent;
  N.Operands.assign(Operands);
  return &N;
}

NestLoop *Nest::createLoop(Loop &Source, NestLoop &Parent) {
  NestLoop &L = Loops.emplace_back();
  L.Source = &Source;
  L.Parent = &Parent;
  L.Counter = addSymbol({Meaning::Counter, 0, &L});
  return &L;
}

Node *Nest::invariant(Value *V) {
  Node *&N = Invariants[V];
  if (!N) {
    N = create(Node::Invariant, V->getType(), nullptr);
    N->Val = V;
  }
  return N;
}

void Nest::replaceUses(Node *Old, Node *New) {
  auto Replace = [&](Node *&Use) { Use = Use == Old ? New : Use; };
  for (Node *N : Top.contents()) {
    for_each(N->Operands, Replace);
    Replace(N->Guard);
    if (NestLoop *L = N->asLoop())
      Replace(L->Continues);
  }
  for_each(make_second_range(LiveOuts), Replace);
}

void Nest::tidy() {
  SmallSetVector<Node *, 32> Live(from_range, RootPhis);
  Live.insert_range(make_second_range(LiveOuts));
  for (Node *N : Top.contents())
    if (N->hasEffect() || N->asLoop())
      Live.insert(N);
  for (size_t K = 0; K < Live.size(); ++K)
    Live.insert_range(Live[K]->inputs());

  auto IsDead = [&](Node *N) { return !Live.contains(N); };
  erase_if(Top.Body, IsDead);
  for (NestLoop &L : Loops)
    for (auto *List : {&L.Body, &L.Carries, &L.Results})
      erase_if(*List, IsDead);
  for (auto [Position, N] : enumerate(Top.contents()))
    N->Position = Position + 1;
}

// Odd numbers are left for primed counters.
Symbol Nest::addSymbol(Meaning M) {
  Symbols.push_back(std::move(M));
  return 2 * (Symbols.size() - 1);
}

bool Nest::hasCounter(const Polynomial &P) const {
  return any_of(P.terms(), [&](const auto &Term) {
    return any_of(Term.first, [&](Symbol S) { return isCounter(S); });
  });
}

int64_t Nest::typical(const Polynomial &P) const {
  double Sum = 0;
  for (const auto &[Product, Coefficient] : P.terms()) {
    auto Term = double(Coefficient);
    for (Symbol S : Product)
      Term *= double(meaningOf(S).Typical);
    Sum += Term;
  }
  return int64_t(std::clamp(Sum, -1e15, 1e15));
}

Polynomial Nest::quotient(const Polynomial &P, int64_t Divisor) {
  Polynomial Exact = P.dividedBy(Divisor);
  if (Exact.isKnown() || !P.isKnown() || hasCounter(P))
    return Exact;
  for (auto [Number, M] : enumerate(Symbols))
    if (M.Kind == Meaning::Quotient && M.Divisor == Divisor && M.Parts[0] == P)
      return Polynomial::of(2 * Number);
  Meaning M = {Meaning::Quotient, typical(P) / Divisor};
  M.Parts = {P};
  M.Divisor = Divisor;
  Polynomial Q = Polynomial::of(addSymbol(M));
  Required.addSmall(P);
  Facts.append({P - Q * Divisor, Q * Divisor + (Divisor - 1) - P});
  return Q;
}

Polynomial Nest::primed(const Polynomial &P) const {
  Polynomial Result = P;
  for (const NestLoop &L : Loops)
    Result = Result.replacing(L.Counter, Polynomial::of(L.Counter + 1));
  return Result;
}

Inequalities Nest::domainOf(const NestLoop *L) const {
  Inequalities Domain;
  for (; L && L != &Top; L = L->Parent) {
    for (const Polynomial &Bound : L->Lower)
      Domain.push_back(Polynomial::of(L->Counter) - Bound);
    for (const Polynomial &Bound : L->Upper)
      Domain.push_back(Bound - Polynomial::of(L->Counter));
  }
  return Domain;
}

bool Nest::isExhausted() const {
  // Refusals.def quotes this.
  constexpr size_t MaxEffort = 50'000;
  return Effort > MaxEffort;
}

bool Nest::proves(const NestLoop *Within, const Polynomial &P) const {
  if (isExhausted())
    return false;
  Inequalities System = domainOf(Within);
  append_range(System, Facts);
  Effort += System.size();
  return implies(std::move(System), P);
}

Polynomial Nest::least(Polynomial P, Requirements &Signs,
                       const NestLoop *Except) const {
  // A bound mentions only the counters outside it, so the innermost go first.
  while (true) {
    const NestLoop *Inner = nullptr;
    for (const NestLoop &L : Loops)
      if (&L != Except && P.uses(L.Counter) && (!Inner || L.isWithin(*Inner)))
        Inner = &L;
    if (!Inner)
      return P;
    Polynomial Slope = P.coefficientOf(Inner->Counter);
    P = P.replacing(Inner->Counter, 0);
    if (!Slope.isKnown())
      return Slope;
    for (const auto &[Product, Coefficient] : Slope.terms()) {
      Signs.add(Polynomial(Product, 1));
      P += Polynomial(Product, Coefficient) *
           (Coefficient > 0 ? Inner->lower() : Inner->upper());
    }
  }
}

} // namespace bisheng::nests
