//===- Emitter.cpp - Items and their guards -------------------------------===//

#include "bisheng-passes/Loop/Nest/Emitter.h"
#include "bisheng-passes/Target/Selects.h"

using namespace llvm;

namespace bisheng::nests {

Type *Emitter::typeOf(const Node *N) const {
  return S.variesByLane(N) ? FixedVectorType::get(N->Ty, S.Lanes) : N->Ty;
}

SmallVector<Emitter::Slot> Emitter::slotsOf(ArrayRef<Node *> Nodes) const {
  SmallVector<Slot> Slots;
  for (const Node *N : Nodes)
    for (unsigned Copy = 0; Copy < S.copiesOf(N); ++Copy)
      Slots.emplace_back(N, Copy);
  return Slots;
}

Value *Emitter::valueOf(const Node *N, unsigned Copy) {
  if (N->Kind == Node::Invariant)
    return Sc.invariant(N->Val);
  if (Value *Own = Values.lookup({N, S.variesByCopy(N) ? Copy : 0}))
    return Own;
  Value *V = Outer->valueOf(N);
  return Lane && V->getType()->isVectorTy() ? B.CreateExtractElement(V, Lane)
                                            : V;
}

Value *Emitter::vectorOf(const Node *N, unsigned Copy) {
  Value *V = valueOf(N, Copy);
  return V->getType()->isVectorTy() ? V : B.CreateVectorSplat(S.Lanes, V);
}

Value *Emitter::valueAs(const Node *Like, const Node *N, unsigned Copy) {
  return S.variesByLane(Like) ? vectorOf(N, Copy) : valueOf(N, Copy);
}

Value *Emitter::evaluate(const Polynomial &Form, unsigned Copy) {
  return Sc.evaluate(
      Copy ? Form + Form.coefficientOf(S.CopyLoop->Counter) * Copy : Form);
}

/// An idle lane of \p Test may be poison.
Value *Emitter::within(Value *Test) {
  return Mask ? B.CreateLogicalAnd(Mask, Test) : Test;
}

Value *Emitter::anyOf(Value *Lanes) { return B.CreateOrReduce(Lanes); }

void Emitter::emitItem(const Node &Item, unsigned Copy) {
  if (const NestLoop *L = Item.asLoop())
    return emitLoop(*L);
  if (Copy >= S.copiesOf(&Item))
    return;
  Value *V = nullptr;
  if (Item.isAccess()) {
    V = emitAccess(Item, Copy);
  } else if (Item.Kind == Node::Index) {
    V = emitIndex(Item, Copy);
  } else if (Item.Kind == Node::Select) {
    Value *Test = valueOf(Item.Operands[0], Copy);
    Value *IfTrue = valueAs(&Item, Item.Operands[1], Copy);
    Value *IfFalse = valueAs(&Item, Item.Operands[2], Copy);
    V = Item.Origin && !Sc.N.Public.contains(Item.Origin->getOperand(0))
            ? createBranchlessSelect(B, Test, IfTrue, IfFalse)
            : B.CreateSelect(Test, IfTrue, IfFalse);
  } else {
    V = emitOperation(Item, Copy);
  }
  if (V)
    define(&Item, V, Copy);
}

void Emitter::emitGuarded(ArrayRef<Node *> Items, unsigned Copy) {
  SmallVector<Slot> Made;
  for (const Node *Item : Items)
    if (const NestLoop *L = Item->asLoop())
      append_range(Made, slotsOf(L->Results));
    else if (!Item->writes() && Copy < S.copiesOf(Item))
      Made.emplace_back(Item, Copy);
  State Merged;
  for (auto [N, Number] : Made)
    Merged.push_back(PoisonValue::get(typeOf(N)));
  auto Emit = [&] {
    for (const Node *Item : Items)
      emitItem(*Item, Copy);
    for (auto [V, Where] : zip(Merged, Made))
      V = valueOf(Where.first, Where.second);
  };

  Value *Test = valueOf(Items.front()->Guard, Copy);
  Value *Wider = Mask;
  if (Test->getType()->isVectorTy()) {
    Mask = within(Test);
    // What all lanes share may happen only if one of them wants it, and an
    // access with no lane set may be very slow.
    bool NeedsALane = any_of(Items, [&](Node *Item) {
      return Item->isAccess() || !S.variesByLane(Item);
    });
    Test = NeedsALane ? anyOf(Mask) : nullptr;
  }
  if (Test)
    Sc.emitIf(Test, Merged, Emit);
  else
    Emit();
  Mask = Wider;
  for (auto [V, Where] : zip(Merged, Made))
    Values[Where] = V;
}

void Emitter::emitStretch(ArrayRef<Node *> Items, unsigned FirstCopy,
                          unsigned EndCopy) {
  while (!Items.empty()) {
    Node *Guard = Items.front()->Guard;
    ArrayRef<Node *> Run =
        Guard
            ? Items.take_while([&](Node *Item) { return Item->Guard == Guard; })
            : Items.take_front();
    for (unsigned Copy = FirstCopy; Copy < EndCopy; ++Copy)
      if (Guard)
        emitGuarded(Run, Copy);
      else
        emitItem(*Run.front(), Copy);
    Items = Items.drop_front(Run.size());
  }
}

void Emitter::emit(ArrayRef<Node *> Items) {
  while (!Items.empty()) {
    ArrayRef<Node *> Stretch =
        Items.take_until([](Node *Item) { return Item->asLoop(); });
    if (Stretch.empty()) {
      Stretch = Items.take_front();
      emitStretch(Stretch, 0, 1);
    } else if (S.LaneLoop) {
      emitStretch(Stretch, 0, S.Copies);
    } else {
      for (unsigned Copy = 0; Copy < S.Copies; ++Copy)
        emitStretch(Stretch, Copy, Copy + 1);
    }
    Items = Items.drop_front(Stretch.size());
  }
}

} // namespace bisheng::nests
