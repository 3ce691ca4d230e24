//===- SimplifyMemory.cpp - Take values out of memory ---------------------===//
//
// With run-time checks to come, much that LLVM had to leave in memory can live
// in registers, where recurrences are recognized and no store stalls a load:
//
//   *sum += x[i];                     s = s + x[i]; and one store at the end
//   a[i] = a[i - 1] * x[i];           t = t * x[i]; a[i] = t;
//   if (c) a[i] = u; else a[i] = v;   a[i] = c ? u : v;
//
// Each rewrite records as a hazard every access that would spoil it.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Support/Refusal.h"

using namespace llvm;
using namespace bisheng;

/// Each iteration of distance costs a register and a shuffle.
static constexpr int64_t MaxForwardingDistance = 3;

static SmallVector<Node *> effectsOfKind(const Graph &G, Node::KindTy Kind) {
  return to_vector(make_filter_range(
      G.Effects, [&](const Node *N) { return N->Kind == Kind; }));
}

/// Invariant loads are read once, so no store of the segment may reach them.
static Error protectInvariantLoads(Plan &P) {
  SmallVector<Node *> Stores = effectsOfKind(P.G, Node::Store);
  for (LoadInst *I : P.Fixed.loads()) {
    Node *Load = P.G.create(Node::Load, I->getType());
    Load->Origin = I;
    Load->edit<AccessData>().Form = P.Forms.formOf(I->getPointerOperand());
    if (!allowMovingPast(P, *Load, Stores))
      return refuse(Reason::ValueOverwritten);
  }
  if (!P.G.Hazards.empty())
    P.use(Transformation::LoopVersion);
  return Error::success();
}

/// Whether the scalar loop touches \p Load's address whenever it runs as far as
/// \p Load's place in the iteration.
static bool isTouchedAnyway(Plan &P, const Node &Load) {
  Node *Touched = P.G.negate(nullptr);
  bool PastLoad = false;
  for (Node *Other : P.G.Effects) {
    PastLoad |= Other == &Load;
    if (PastLoad && Other->Kind == Node::Exit)
      break;
    if (Other->isAccess() && isSamePlace(*Other, Load))
      Touched = P.G.either(Touched, Other->Mask);
  }
  return !Touched;
}

static void unmaskLoads(Plan &P) {
  for (Node *Load : effectsOfKind(P.G, Node::Load))
    if (Load->Mask && Load->form() && !isMemoryChecked(P.Cx.F) &&
        (staysInsideObject(P, *Load) || isTouchedAnyway(P, *Load)))
      Load->Mask = nullptr;
}

/// Keeps the location that \p Store always writes in a carried value.
static void promote(Plan &P, Node &Store) {
  Graph &G = P.G;
  SmallVector<Node *> Uses;
  SmallVector<Node *> Others;
  for (Node *Effect : G.Effects)
    if (Effect->isAccess())
      (isSamePlace(*Effect, Store) ? Uses : Others).push_back(Effect);
  bool IsRead = any_of(Uses, [](Node *N) { return N->Kind == Node::Load; });
  bool CanReadFirst = staysInsideObject(P, Store) || any_of(Uses, [&](Node *N) {
                        return !N->Mask && !followsAnExit(G, N);
                      });
  if ((IsRead && !CanReadFirst) ||
      !isEnabled(P.Cx.F, Transformation::LoopVersion) ||
      !allowMovingPast(P, Store, Others))
    return;
  P.use(Transformation::LoopVersion);

  Node *Held = G.create(Node::Carried, Store.Ty);
  Held->Origin = Store.Origin;
  Held->edit<CarriedData>().Form = Store.form();
  if (!IsRead)
    Held->edit<CarriedData>().Val = Constant::getNullValue(Store.Ty);
  Node *Current = Held;
  Node *AnyStore = G.negate(nullptr);
  for (Node *Use : Uses) {
    if (Use->Kind == Node::Load) {
      G.replace(Use, Current);
      continue;
    }
    Current = G.merge(Use->Mask, Use->Operands[0], Current);
    AnyStore = G.either(AnyStore, Use->Mask);
  }
  Held->edit<CarriedData>().Next = Current;
  Held->edit<CarriedData>().Written =
      G.create(Node::Carried, Type::getInt1Ty(P.Cx.F.getContext()));
  Held->carried().Written->edit<CarriedData>().Val =
      ConstantInt::getFalse(Held->carried().Written->Ty);
  Held->carried().Written->edit<CarriedData>().Next =
      G.select(AnyStore, G.truthOf(nullptr), Held->carried().Written);
  G.Results.append({Held, Held->carried().Written});
  erase_if(G.Effects, [&](Node *N) { return is_contained(Uses, N); });
}

/// The latest access before \p Access in the iteration that has its place and
/// that \p Wanted accepts.
static Node *earlierAtSamePlace(const Graph &G, const Node &Access,
                                function_ref<bool(const Node &)> Wanted) {
  for (Node *Other :
       reverse(ArrayRef(G.Effects.begin(), find(G.Effects, &Access))))
    if (Other->isAccess() && isSamePlace(*Other, Access) && Wanted(*Other))
      return Other;
  return nullptr;
}

static bool isStore(const Node &N) { return N.Kind == Node::Store; }

static bool neverRunsUnder(Graph &G, const Node &Effect, Node *Mask) {
  return Effect.Mask && Mask && implies(Effect.Mask, G.negate(Mask));
}

/// Takes \p Load's value, which matters only in the lanes in \p Needed, from
/// accesses earlier in the same iteration.
static void forwardWithinIteration(Plan &P, Node &Load, Node *Needed) {
  Graph &G = P.G;
  while (Node *Source = earlierAtSamePlace(G, Load, [&](const Node &N) {
           return isStore(N) ? !Load.Mask || !neverRunsUnder(G, N, Needed)
                             : implies(Needed, N.Mask);
         })) {
    bool Covers = implies(Needed, Source->Mask);
    SmallVector<Node *> Between(effectsBetween(G, Source, &Load));
    erase_if(Between, [&](Node *N) { return neverRunsUnder(G, *N, Needed); });
    if (Covers)
      erase_if(Between, [](Node *N) { return N->Kind == Node::Exit; });
    // A masked load cannot move up: its mask may not be known yet.
    if ((!Covers && Load.Mask) || !allowMovingPast(P, Load, Between))
      return;
    erase(G.Effects, &Load);
    // Left in memory, this would stall behind a masked store.
    if (isStore(*Source) && Source->Mask)
      P.use(Transformation::ConditionalStore);
    if (Covers) {
      G.replace(&Load, isStore(*Source) ? Source->Operands[0] : Source);
      return;
    }
    // Where the store is masked off, the load sees what was there before.
    if (!neverRunsUnder(G, *Source, Needed))
      G.replace(&Load, G.merge(Source->Mask, Source->Operands[0], &Load));
    G.Effects.insert(find(G.Effects, Source), &Load);
  }
}

/// Folds the previous store to the same place into \p Store.
static void mergeWithEarlierStore(Plan &P, Node &Store) {
  Graph &G = P.G;
  Node *Earlier = earlierAtSamePlace(G, Store, isStore);
  if (!Earlier || !isEnabled(P.Cx.F, Transformation::ConditionalStore))
    return;
  // A load on another path does not see the earlier store.
  SmallVector<Node *> Between(effectsBetween(G, Earlier, &Store));
  erase_if(Between,
           [&](Node *N) { return neverRunsUnder(G, *N, Earlier->Mask); });
  if (!allowMovingPast(P, *Earlier, Between))
    return;
  if (Store.Mask || Earlier->Mask)
    P.use(Transformation::ConditionalStore);
  Store.edit<AccessData>().Joined = {Earlier, G.copy(Store)};
  Store.Operands[0] =
      G.merge(Store.Mask, Store.Operands[0], Earlier->Operands[0]);
  Store.Mask = G.either(Earlier->Mask, Store.Mask);
  erase(G.Effects, Earlier);
}

/// Takes \p Load's value from a store made a few iterations earlier.
static void forwardAcrossIterations(Plan &P, Node &Load) {
  Graph &G = P.G;
  std::optional<int64_t> Step = Load.form().constantStep();
  if (Load.Mask || !Step || std::abs(*Step) < bytesOf(Load) ||
      followsAnExit(G, &Load))
    return;

  // The source is the store that ran last of all those that the load may see.
  Node *Source = nullptr;
  int64_t Distance = P.hasExits() ? 1 : MaxForwardingDistance;
  SmallVector<Node *> ToCheck;
  bool PastLoad = false;
  for (Node *Store : G.Effects) {
    PastLoad |= Store == &Load;
    if (!isStore(*Store))
      continue;
    Relation R = relate(P, *Store, Load);
    if (R.Kind == Relation::Unknown || (!PastLoad && R.mayMeetWithin(0, 0)))
      return;
    if (R.Kind == Relation::Checkable)
      ToCheck.push_back(Store);
    if (R.mayMeetWithin(1, Distance)) {
      Source = Store;
      Distance = std::max<int64_t>(R.Least, 1);
    }
  }
  if (!Source || Source->Ty != Load.Ty ||
      constantDistance(P.Cx.SE, Source->form().Start, Load.form().Start) !=
          Distance * *Step ||
      (Source->Mask && (Distance > 1 || P.hasExits() ||
                        !P.use(Transformation::ConditionalStore))) ||
      !P.use(Transformation::LoopDistribute))
    return;

  // LLVM's vectorizer gives up on such a dependence.
  P.LLVMMayVectorize &= !Source->Mask;
  for (Node *Store : ToCheck)
    G.Hazards.push_back({&Load, Store, Distance});
  ScalarEvolution &SE = P.Cx.SE;
  Node *Value = Source->Operands[0];
  if (Source->Mask) {
    // Where the store is masked off, the next iteration reads what was there.
    Node *Old = G.copy(Load);
    Old->edit<AccessData>().Form = Source->form();
    G.Effects.insert(find(G.Effects, Source), Old);
    P.NeedsSpareIteration |= !staysInsideObject(P, *Old);
    Value = G.merge(Source->Mask, Value, Old);
  }
  // The first lanes come from memory, as no earlier iteration wrote them.
  for (int64_t Lane = Distance - 1; Lane >= 0; --Lane) {
    Node *Carried = G.create(Node::Carried, Load.Ty);
    Carried->Origin = Load.Origin;
    Carried->edit<CarriedData>().Form = P.Forms.invariant(SE.getAddExpr(
        Load.form().Start, SE.getConstant(P.Cx.IndexTy, Lane * *Step, true)));
    Carried->edit<CarriedData>().Next = Value;
    Value = Carried;
  }
  erase(G.Effects, &Load);
  G.replace(&Load, Value);
  // `a[i] = a[i - 1]` carries its own value.
  if (Value->next() == &Load)
    Value->edit<CarriedData>().Next = Value;
}

Error bisheng::simplifyMemory(Plan &P) {
  Graph &G = P.G;
  if (Error Refusal = protectInvariantLoads(P))
    return Refusal;
  for (Node *Store : effectsOfKind(G, Node::Store))
    if (Store->form().isInvariant() && is_contained(G.Effects, Store))
      promote(P, *Store);
  SmallVector<Node *> Loads = effectsOfKind(G, Node::Load);
  auto Needed = map_to_vector(Loads, [](Node *Load) { return Load->Mask; });
  unmaskLoads(P);
  for (auto [Load, Mask] : zip(Loads, Needed))
    forwardWithinIteration(P, *Load, Mask);
  for (Node *Store : effectsOfKind(G, Node::Store))
    mergeWithEarlierStore(P, *Store);
  for (Node *Load : effectsOfKind(G, Node::Load))
    forwardAcrossIterations(P, *Load);
  G.tidy();
  return Error::success();
}
