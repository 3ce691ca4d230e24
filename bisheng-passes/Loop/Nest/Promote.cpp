//===- Promote.cpp - From memory to registers -----------------------------===//

#include "bisheng-passes/Loop/Nest/Dependences.h"
#include "bisheng-passes/Loop/Nest/Restructure.h"

using namespace llvm;

namespace bisheng::nests {

namespace {

class Promoter {
public:
  Promoter(Nest &N, NestLoop &L) : N(N), L(L) {}

  void forwardStores();
  void moveFixedAccesses();

private:
  bool isAlone(const Node &Access, const Node *Except, bool OnlyNearby);
  Node *addBefore(const Node &Load, Polynomial Form);

  Nest &N;
  NestLoop &L;
};

} // namespace

/// Whether \p Access meets nothing but \p Except in a run of the loop, or else
/// within an iteration of it.
bool Promoter::isAlone(const Node &Access, const Node *Except,
                       bool OnlyNearby) {
  Dependences Deps(N);
  Inequalities Near =
      OnlyNearby ? Deps.ahead(L, -1, 1) : Deps.sameIteration(L.Parent);
  if (any_of(L.accesses(), [&](const Node *Other) {
        return Other != &Access && Other != Except &&
               Deps.mayMeet(Access, *Other, Near);
      }))
    return false;
  N.Required.add(Deps.Required);
  return true;
}

Node *Promoter::addBefore(const Node &Load, Polynomial Form) {
  Node *Early = N.create(Node::Load, Load.Ty, L.Parent);
  *Early = Load;
  Early->Parent = L.Parent;
  Early->Guard = L.Guard;
  Early->Form = std::move(Form);
  L.Parent->Body.insert(find(L.Parent->Body, &L), Early);
  return Early;
}

void Promoter::forwardStores() {
  for (Node *Store : L.accesses())
    for (Node *Load : L.accesses()) {
      if (Store->Kind != Node::Store || Load->Kind != Node::Load ||
          Store->Guard || Load->Guard || Store->base() != Load->base() ||
          Store->Ty != Load->Ty)
        continue;
      Polynomial Next =
          Load->Form.replacing(L.Counter, Polynomial::of(L.Counter) + 1);
      bool Follows =
          Store->Position < Load->Position && Store->Form == Load->Form;
      bool Lags = Next == Store->Form && !Load->base()->isWithin(L);
      if (!(Follows || Lags) || !isAlone(*Load, Store, true))
        continue;
      Node *Value = Store->Operands[1];
      if (!Follows) {
        // This iteration's store must not have reached it too.
        Dependences Deps(N);
        if (Store->Position < Load->Position &&
            Deps.mayMeet(*Load, *Store, Deps.sameIteration(&L)))
          continue;
        N.Required.add(Deps.Required);
        Node *First =
            addBefore(*Load, Load->Form.replacing(L.Counter, L.lower()));
        Value = L.Carries.emplace_back(
            N.create(Node::Carried, Load->Ty, &L, {First, Value}));
      }
      N.replaceUses(Load, Value);
      erase(L.Body, Load);
    }
}

void Promoter::moveFixedAccesses() {
  for (Node *Access : L.accesses()) {
    if (Access->Guard || Access->Kind == Node::Fill ||
        Access->Form.uses(L.Counter) || Access->base()->isWithin(L) ||
        !isAlone(*Access, nullptr, false))
      continue;
    erase(L.Body, Access);
    if (Access->Kind == Node::Load) {
      N.replaceUses(Access, addBefore(*Access, Access->Form));
      continue;
    }
    Access->Operands[1] = L.Results.emplace_back(
        N.create(Node::Result, Access->Ty, L.Parent, {Access->Operands[1]}));
    Access->Parent = L.Parent;
    Access->Guard = L.Guard;
    L.Parent->Body.insert(std::next(find(L.Parent->Body, &L)), Access);
  }
}

void promoteToRegisters(Nest &N) {
  for (Node *Item : N.Top.contents()) {
    NestLoop *L = Item->asLoop();
    if (!L || !L->isInnermost() || L->MayBeEmpty || L->Lower.size() > 1 ||
        L->Parent == &N.Top)
      continue;
    Promoter Loop(N, *L);
    Loop.forwardStores();
    Loop.moveFixedAccesses();
  }
  N.tidy();
}

} // namespace bisheng::nests
