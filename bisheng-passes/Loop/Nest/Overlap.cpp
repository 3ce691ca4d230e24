//===- Overlap.cpp - Keeping different pointers apart ---------------------===//

#include "bisheng-passes/LoopUtils/Overlap.h"
#include "bisheng-passes/Loop/Nest/Dependences.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ValueTracking.h"

#include <numeric>

using namespace llvm;

namespace bisheng::nests {

/// The bytes between the table entries that \p Base is loaded from, or zero.
/// The checks read the table, so the nest must be sure to read both its ends.
static int64_t entryBytesOf(const Node &Base) {
  if (Base.Kind != Node::Load || Base.Guard ||
      Base.base()->Kind != Node::Invariant)
    return 0;
  int64_t Bytes = 0;
  for (NestLoop *L = Base.Parent; L; L = L->Parent) {
    std::optional<int64_t> Step =
        Base.Form.coefficientOf(L->Counter).asConstant();
    if (L->Guard || L->Continues || !Step)
      return 0;
    for (NestLoop *Inner = Base.Parent; Inner != L; Inner = Inner->Parent)
      if (!Inner->lower().coefficientOf(L->Counter).asConstant() ||
          !Inner->upper().coefficientOf(L->Counter).asConstant())
        return 0;
    Bytes = std::gcd(Bytes, *Step);
  }
  return Bytes;
}

static bool hasExtent(const Node &Access) {
  return Access.base()->Kind == Node::Invariant || entryBytesOf(*Access.base());
}

/// Whether \p Fixed seems to go through one of the rows that \p Rows does.
static bool isRowOf(const Node &Fixed, const Node &Rows) {
  auto *Load = dyn_cast_or_null<LoadInst>(Fixed.base()->Val);
  return Load && Rows.base()->Kind == Node::Load &&
         getUnderlyingObject(Load->getPointerOperand()) ==
             Rows.base()->base()->Val;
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
  bool addEntries(Extent &Table, const Node &Row);

  Nest &N;
};

} // namespace

bool CheckPlanner::addEntries(Extent &Table, const Node &Row) {
  int64_t Bytes = entryBytesOf(Row);
  Polynomial First = N.least(Row.Form, N.Required);
  Polynomial Last = N.greatest(Row.Form, N.Required);
  Polynomial Apart = Row.Form - Table.Base->Form;
  if (!First.isKnown() || !Last.isKnown() ||
      (Table.EntryBytes && Table.EntryBytes != Bytes) ||
      !(Apart.dividedBy(Bytes) * Bytes == Apart))
    return false;
  Table.EntryBytes = Bytes;
  N.Required.addSmall(First);
  N.Required.addSmall(Last);
  widen(N, Table.FirstEntries, First, -1);
  widen(N, Table.LastEntries, Last, 1);
  return true;
}

std::optional<unsigned> CheckPlanner::extentFor(Node &Access) {
  if (auto Found = Checks.ExtentOf.find(Access.Origin);
      Found != Checks.ExtentOf.end())
    return Found->second;
  Polynomial Begin = N.least(Access.Form, N.Required);
  Polynomial End = N.greatest(Access.Form + Access.Size, N.Required);
  if (!Begin.isKnown() || !End.isKnown())
    return std::nullopt;
  Node &Base = *Access.base();
  auto *Own = find_if(Checks.Extents, [&](const Extent &E) {
    return E.Base == &Base || (E.isTable() && Base.Kind == Node::Load &&
                               E.Base->base() == Base.base());
  });
  if (Own == Checks.Extents.end())
    Own = &Checks.Extents.emplace_back(Extent{&Base});
  if (Own->isTable() && !addEntries(*Own, Base))
    return std::nullopt;
  N.Required.addSmall(Begin);
  N.Required.addSmall(End);
  widen(N, Own->Begins, Begin, -1);
  widen(N, Own->Ends, End, 1);
  return Checks.ExtentOf[Access.Origin] = Own - Checks.Extents.begin();
}

Error CheckPlanner::keepApart(Node &Store, Node &Other) {
  if (!N.mayAlias(*Store.Origin, *Other.Origin))
    return Error::success();
  bool HaveOneType = N.mayFlow(*Store.Origin, *Other.Origin);
  // An early load only moves ahead of stores.
  if (!HaveOneType && is_contained(N.EarlyLoads, &Other))
    return Error::success();
  // Even through one pointer, this shows that the offsets do not wrap.
  std::optional<unsigned> First;
  std::optional<unsigned> Second;
  if (hasExtent(Store) && hasExtent(Other) && !isRowOf(Other, Store)) {
    First = extentFor(Store);
    Second = extentFor(Other);
  }
  if (!First || !Second) {
    if (HaveOneType)
      return refuse(Reason::UnknownAddress);
    N.MayRetype.insert({Store.Origin, Other.Origin});
    N.MayRetype.insert({Other.Origin, Store.Origin});
    return Error::success();
  }
  if (!Checks.Extents[*Second].isTable())
    std::swap(First, Second);
  if ((First != Second || Checks.Extents[*First].isTable()) &&
      !is_contained(Checks.Pairs, std::pair(*First, *Second)) &&
      !is_contained(Checks.Pairs, std::pair(*Second, *First)))
    Checks.Pairs.emplace_back(*First, *Second);
  return Checks.Pairs.size() > MaxOverlapChecks ? refuse(Reason::TooManyChecks)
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
      if (entryBytesOf(*Other->base()))
        ReadBefore.insert(Other->base());
    }
    for (Node *Load : ReadBefore)
      if (N.mayFlow(*Store->Origin, *Load->Origin) &&
          Deps.mayMeet(*Store, *Load, {}))
        return refuse(Reason::ValueOverwritten);
  }
  N.Required.add(Deps.Required);
  return std::move(Planner.Checks);
}

} // namespace bisheng::nests
