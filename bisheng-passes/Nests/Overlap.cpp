//===- Overlap.cpp - Keeping different pointers apart ---------------------===//

#include "bisheng-passes/Nests/Dependences.h"
#include "bisheng-passes/Support/Refusal.h"

using namespace llvm;

namespace bisheng::nests {

/// Refusals.def quotes this.
static constexpr size_t MaxChecks = 48;

/// The loop whose counter picks the row that \p Base is loaded from.
static NestLoop *rowLoopOf(const Node &Base) {
  if (Base.Kind != Node::Load || Base.Guard ||
      Base.base()->Kind != Node::Invariant)
    return nullptr;
  // The check reads the table, so the nest must be sure to read all of it.
  NestLoop *Rows = nullptr;
  for (NestLoop *L = Base.Parent; L; L = L->Parent) {
    bool Picks = Base.Form.uses(L->Counter);
    if (L->Guard || L->Continues || (Picks && Rows) ||
        (Rows && Rows->boundsUse(L->Counter)))
      return nullptr;
    Rows = Picks ? L : Rows;
  }
  return Rows;
}

/// Adds \p New to bounds of which the greatest counts, or the least if \p Sign
/// is negative.
static void widen(const Nest &N, Inequalities &Bounds, const Polynomial &New,
                  int64_t Sign) {
  auto Covers = [&](const Polynomial &A, const Polynomial &B) {
    return N.proves(nullptr, (A - B) * Sign);
  };
  if (any_of(Bounds, [&](const Polynomial &Old) { return Covers(Old, New); }))
    return;
  erase_if(Bounds, [&](const Polynomial &Old) { return Covers(New, Old); });
  Bounds.push_back(New);
}

namespace {

class CheckPlanner {
public:
  explicit CheckPlanner(Nest &N) : N(N) {}

  Error keepApart(Node &Store, Node &Other);
  OverlapChecks Checks;

private:
  std::optional<unsigned> extentFor(Node &Access);

  Nest &N;
};

} // namespace

std::optional<unsigned> CheckPlanner::extentFor(Node &Access) {
  if (auto Found = Checks.ExtentOf.find(Access.Origin);
      Found != Checks.ExtentOf.end())
    return Found->second;
  Polynomial Begin = N.least(Access.Form, N.Required);
  Polynomial End = N.greatest(Access.Form + Access.Size, N.Required);
  if (!Begin.isKnown() || !End.isKnown())
    return std::nullopt;
  auto *Own = find_if(Checks.Extents,
                      [&](const Extent &E) { return E.Base == Access.base(); });
  if (Own == Checks.Extents.end())
    Own = &Checks.Extents.emplace_back(Extent{Access.base(), {}, {}});
  if (NestLoop *Rows = rowLoopOf(*Own->Base)) {
    Own->Row = Rows->Counter;
    Own->FirstRow = Rows->lower();
    Own->LastRow = Rows->upper();
  }
  N.Required.addSmall(Begin);
  N.Required.addSmall(End);
  widen(N, Own->Begins, Begin, -1);
  widen(N, Own->Ends, End, 1);
  return Checks.ExtentOf[Access.Origin] = Own - Checks.Extents.begin();
}

Error CheckPlanner::keepApart(Node &Store, Node &Other) {
  if (!N.mayAlias(*Store.Origin, *Other.Origin))
    return Error::success();
  if (Store.base()->Kind != Node::Invariant ||
      (Other.base()->Kind != Node::Invariant && !rowLoopOf(*Other.base())))
    return refuse(Reason::UnknownAddress);
  // Even through one pointer, this shows that the offsets do not wrap.
  std::optional<unsigned> First = extentFor(Store);
  std::optional<unsigned> Second = extentFor(Other);
  if (!First || !Second)
    return refuse(Reason::UnknownAddress);
  if (First != Second &&
      !is_contained(Checks.Pairs, std::pair(*First, *Second)) &&
      !is_contained(Checks.Pairs, std::pair(*Second, *First)))
    Checks.Pairs.emplace_back(*First, *Second);
  return Checks.Pairs.size() > MaxChecks ? refuse(Reason::TooManyChecks)
                                         : Error::success();
}

static bool mayTouchErrno(ArrayRef<Node *> Accesses, const CallInst &Call,
                          AAResults &AA) {
  return any_of(Accesses, [&](const Node *Access) {
    MemoryLocation Where =
        Access->Kind == Node::Fill
            ? MemoryLocation::getForDest(cast<MemSetInst>(Access->Origin))
            : MemoryLocation::get(Access->Origin);
    return isModOrRefSet(AA.getModRefInfo(&Call, Where));
  });
}

Expected<OverlapChecks> planOverlapChecks(Nest &N, AAResults &AA) {
  SmallVector<Node *> Accesses = N.Top.accesses();
  append_range(Accesses, N.EarlyLoads);
  for (Node *Call : N.Top.contents())
    if (Call->Kind == Node::ErrnoCall &&
        mayTouchErrno(Accesses, *cast<CallInst>(Call->Origin), AA))
      return refuse(Reason::Call);

  CheckPlanner Planner(N);
  Dependences Deps(N);
  for (Node *Store : Accesses) {
    if (!Store->writes())
      continue;
    // The checks rest on the early loads, and on the tables of rows.
    SmallSetVector<Node *, 8> ReadBefore(from_range, N.EarlyLoads);
    for (Node *Other : Accesses) {
      if (Error Refusal = Planner.keepApart(*Store, *Other))
        return Refusal;
      if (rowLoopOf(*Other->base()))
        ReadBefore.insert(Other->base());
    }
    for (Node *Load : ReadBefore)
      if (Deps.mayMeet(*Store, *Load, {}))
        return refuse(Reason::ValueOverwritten);
  }
  N.Required.add(Deps.Required);
  return std::move(Planner.Checks);
}

} // namespace bisheng::nests
