//===- Shape.cpp - Iterations that run side by side -----------------------===//

#include "bisheng-passes/Loop/Nest/Shape.h"
#include "bisheng-passes/Support/Refusal.h"

using namespace llvm;

namespace bisheng::nests {

using NodeSet = SmallPtrSetImpl<const Node *>;

/// Beyond this many elements from lane to lane, a wide load is mostly gaps.
static constexpr int64_t MaxSpacing = 4;

/// Grows \p Varying to all that differs between iterations of \p Across.
static void spread(NodeSet &Varying, const NestLoop &Across,
                   bool ThroughGuards) {
  SmallVector<Node *> Nodes = Across.contents();
  auto Varies = [&](const Node *N) { return Varying.contains(N); };
  for (size_t Before = -1; Before != Varying.size();) {
    Before = Varying.size();
    for (const Node *N : Nodes) {
      const NestLoop *L = N->asLoop();
      if (!L && (N->Form.uses(Across.Counter) || N->hasEffect() ||
                 N->Size.uses(Across.Counter) || any_of(N->Operands, Varies) ||
                 (ThroughGuards && Varies(N->Guard))))
        Varying.insert(N);
      bool IsRagged = L && !L->Continues && L->boundsUse(Across.Counter);
      if (IsRagged)
        Varying.insert_range(L->Carries);
      if (IsRagged || (L && Varies(L->Continues)))
        Varying.insert_range(L->Results);
    }
  }
}

Shape::Shape(Nest &N, NestLoop *LaneLoop, unsigned Lanes, NestLoop *CopyLoop,
             unsigned Copies)
    : LaneLoop(LaneLoop), Lanes(Lanes), CopyLoop(CopyLoop), Copies(Copies),
      MayReadGaps(!isMemoryChecked(N.Cx.F)) {
  if (LaneLoop)
    Serial = LaneLoop->Body.size();
  if (Lanes > 1) {
    ByLane.insert_range(LaneLoop->Carries);
    spread(ByLane, *LaneLoop, /*ThroughGuards=*/false);
    findSerialPart(N);
  }
  if (Copies > 1) {
    // One copy may store what the next one loads.
    for (const Node *Store : CopyLoop->accesses())
      for (const Node *Load : CopyLoop->accesses())
        if (Store->writes() && Store->sharesArrayWith(*Load) && !LaneLoop)
          ByCopy.insert(Load);
    spread(ByCopy, *CopyLoop, /*ThroughGuards=*/true);
  }
}

void Shape::takeLanesOf(const Shape &Other) {
  LaneLoop = Other.LaneLoop;
  Lanes = Other.Lanes;
  Serial = Other.Serial;
  ByLane = Other.ByLane;
  MayReadGaps = Other.MayReadGaps;
}

bool dependsOnCallOrder(const Nest &N) {
  return any_of(N.Top.contents(), [&](const Node *Call) {
    return Call->Kind == Node::ErrnoCall && !isSquareRoot(N, *Call->Origin);
  });
}

bool Shape::suitsLanes(const Node &Item, bool OrdersErrno) const {
  if (Item.Kind == Node::Fill || (Item.Kind == Node::ErrnoCall && OrdersErrno))
    return false;
  // An idle lane's arguments could be ones that the function must not get.
  if (Item.Kind == Node::Operation && isa<CallInst>(Item.Origin) &&
      !isa<IntrinsicInst>(Item.Origin) && variesByLane(&Item) && isMasked(Item))
    return false;
  const NestLoop *L = Item.asLoop();
  if (!L)
    return true;
  Symbol Lane = LaneLoop->Counter;
  if (L->Continues ? L->lower().uses(Lane) : L->boundsUse(Lane)) {
    auto SlopeOf = [&](const Polynomial &Bound) {
      return Bound.coefficientOf(Lane).asConstant();
    };
    if (L->Continues || L->Parent != LaneLoop || L->Guard || L->MayBeEmpty ||
        CopyLoop || L->Lower.size() > 1 || L->Upper.size() > 1 ||
        !SlopeOf(L->lower()) || !SlopeOf(L->upper()) ||
        (L->lower().uses(Lane) && L->upper().uses(Lane)))
      return false;
  }
  return all_of(L->Body,
                [&](Node *Inner) { return suitsLanes(*Inner, OrdersErrno); });
}

void Shape::findSerialPart(Nest &N) {
  bool OrdersErrno = dependsOnCallOrder(N);
  auto NeedsEarlierLane = [&](const Node *User) {
    return any_of(User->inputs(), [&](const Node *Input) {
      return is_contained(LaneLoop->Carries, Input);
    });
  };
  for (Serial = 0; Serial < LaneLoop->Body.size() && !Tail; ++Serial) {
    Node *Item = LaneLoop->Body[Serial];
    NestLoop *L = Item->asLoop();
    if (NeedsEarlierLane(Item) || !suitsLanes(*Item, OrdersErrno) ||
        (L && (any_of(L->contents(), NeedsEarlierLane) ||
               any_of(L->Results, NeedsEarlierLane))))
      break;
    if (L && !L->Continues && L->upper().uses(LaneLoop->Counter))
      Tail = L;
  }
}

bool Shape::isSerial(const Node &N) const {
  return Lanes > 1 && Serial < LaneLoop->Body.size() && N.isWithin(*LaneLoop) &&
         N.Position >= LaneLoop->Body[Serial]->Position;
}

bool Shape::hasSerialPart() const {
  return Lanes > 1 &&
         (Tail || Serial < LaneLoop->Body.size() || !LaneLoop->Carries.empty());
}

bool Shape::hasHead(const NestLoop &L) const {
  return Lanes > 1 && L.lower().uses(LaneLoop->Counter);
}

bool Shape::isMasked(const Node &N) const {
  if (&N == LaneLoop || !N.Parent)
    return false;
  return variesByLane(N.Guard) || variesByLane(N.Parent->Continues) ||
         isMasked(*N.Parent);
}

Layout Shape::layoutOf(const Node &Access) const {
  if (!variesByLane(&Access))
    return Layout::Uniform;
  std::optional<int64_t> Step =
      Access.Form.coefficientOf(LaneLoop->Counter).asConstant();
  int64_t Size = Access.Size.asConstant().value_or(1);
  if (!Step || variesByLane(Access.base()) || *Step % Size != 0)
    return Layout::GatherScatter;
  if (std::abs(*Step) == Size)
    return *Step > 0 ? Layout::Forward : Layout::Backward;
  return Access.Kind == Node::Load && *Step > 0 &&
                 *Step <= std::min<int64_t>(MaxSpacing, Lanes) * Size &&
                 MayReadGaps && !isMasked(Access)
             ? Layout::Strided
             : Layout::GatherScatter;
}

void Shape::respectDependences(Dependences &Deps) {
  Inequalities LaterLane = Deps.ahead(*LaneLoop, 1, Lanes - 1);
  SmallVector<Node *> Accesses = LaneLoop->accesses();
  for (Node *B : Accesses) {
    if (isSerial(*B))
      return;
    Inequalities When = LaterLane;
    // Lockstep ends where the first lane's loop does, at the latest.
    if (Tail && B->isWithin(*Tail))
      When.push_back(Tail->upper() - 1 - Polynomial::of(Tail->Counter + 1));
    if (none_of(Accesses, [&](const Node *A) {
          return Deps.mayMeetEarlier(*A, *B, *LaneLoop, When,
                                     B->Position < A->Position);
        }))
      continue;
    while (B->Parent != LaneLoop)
      B = B->Parent;
    Serial = find(LaneLoop->Body, B) - LaneLoop->Body.begin();
    Tail = nullptr;
    return;
  }
}

Error Shape::checkCopies() const {
  if (!CopyLoop->Carries.empty())
    return refuse(Reason::OuterDependence);
  for (const Node *N : (LaneLoop ? LaneLoop : CopyLoop)->contents())
    if (const NestLoop *L = N->asLoop())
      if (variesByCopy(L->Guard) || variesByCopy(L->Continues) ||
          L->boundsUse(CopyLoop->Counter))
        return refuse(Reason::UnevenLoops);
  return Error::success();
}

/// Between one loop and the next, each copy runs whole before the next copy.
static bool areInOneStretch(const Node &A, const Node &B) {
  auto [Low, High] = std::minmax(A.Position, B.Position);
  return A.Parent == B.Parent &&
         none_of(A.Parent->children(),
                 [&, Low = Low, High = High](NestLoop *L) {
                   return Low < L->Position && L->Position < High;
                 });
}

Error Shape::checkJam(Dependences &Deps) const {
  if (Error Refusal = checkCopies())
    return Refusal;
  Inequalities LaterCopy = Deps.ahead(*CopyLoop, 1, Copies - 1);
  for (const Node *B : CopyLoop->accesses())
    for (const Node *A : CopyLoop->accesses())
      if (Deps.mayMeetEarlier(*A, *B, *CopyLoop, LaterCopy,
                              B->Position < A->Position &&
                                  !areInOneStretch(*A, *B)))
        return refuse(Reason::OuterDependence);
  return Error::success();
}

unsigned blockSideOf(const Node &Access) {
  return std::min<int64_t>(16 / *Access.Size.asConstant(), 8);
}

static bool isContiguousAlong(const Node &Access, const NestLoop &L) {
  Polynomial Step = Access.Form.coefficientOf(L.Counter);
  return Access.Kind != Node::Fill && !Access.Guard &&
         !Access.base()->isWithin(L) &&
         (Step == Access.Size || Step == 0 - Access.Size);
}

unsigned Shape::unrollingOf(const NestLoop &L) const {
  for (const Node *Item : L.Body)
    if (Transposed.contains(Item) && Copies == 1)
      return blockSideOf(*Item);
  return 1;
}

void Shape::transposeAlongLoops(Dependences &Deps) {
  for (Node *Access : LaneLoop->accesses()) {
    NestLoop &L = *Access->Parent;
    if (&L == LaneLoop || !L.isInnermost() || L.Continues ||
        !L.mayBeUnrolled() || isSerial(*Access) || isMasked(*Access) ||
        layoutOf(*Access) != Layout::GatherScatter ||
        !isContiguousAlong(*Access, L))
      continue;
    unsigned Side = blockSideOf(*Access);
    if (Side > std::min(4u, Lanes) ||
        (unrollingOf(L) != 1 && unrollingOf(L) != Side))
      continue;
    // A block's loads happen early and its stores late, whatever their lanes.
    Inequalities Near = Deps.ahead(*LaneLoop, 1 - int64_t(Lanes), Lanes - 1);
    Polynomial Lead = Polynomial::of(L.Counter + 1) - Polynomial::of(L.Counter);
    if (!Access->writes())
      Lead = 0 - Lead;
    bool IsPassed = any_of(L.accesses(), [&](const Node *Other) {
      bool InSameIteration = Access->writes()
                                 ? Other->Position > Access->Position
                                 : Other->Position < Access->Position;
      Inequalities When = Near;
      When.append({Lead - (InSameIteration ? 0 : 1), int64_t(Side) - 1 - Lead});
      return Deps.mayMeet(*Access, *Other, When);
    });
    if (!IsPassed)
      Transposed.insert(Access);
  }
}

void Shape::transposeAlongCopies() {
  for (Node *Access : LaneLoop->accesses())
    if (!isMasked(*Access) && layoutOf(*Access) == Layout::GatherScatter &&
        isContiguousAlong(*Access, *CopyLoop) &&
        Copies % blockSideOf(*Access) == 0 && Lanes % blockSideOf(*Access) == 0)
      Transposed.insert(Access);
}

SmallVector<Node *> repeatableItems(const NestLoop &L, const Node *End,
                                    Dependences &Deps) {
  SmallSetVector<Node *, 16> Items;
  for (Node *Item : L.Body) {
    if (Item == End)
      break;
    if (Item->asLoop() || Item->hasEffect() ||
        any_of(Item->inputs(), [&](Node *Input) {
          return Input->Parent == &L && !Items.contains(Input);
        }))
      continue;
    if (!Item->isAccess() || none_of(L.accesses(), [&](const Node *Other) {
          return Deps.mayMeet(*Item, *Other, {});
        }))
      Items.insert(Item);
  }
  return to_vector(Items);
}

bool isIdempotent(const NestLoop &L, Dependences &Deps) {
  SmallVector<Node *> Accesses = L.accesses();
  return L.Carries.empty() && none_of(Accesses, [&](const Node *Load) {
           return !Load->writes() && any_of(Accesses, [&](const Node *Store) {
             return Deps.mayMeet(*Load, *Store, {});
           });
         });
}

} // namespace bisheng::nests
