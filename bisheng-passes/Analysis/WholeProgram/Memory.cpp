//===- Memory.cpp - The graph that the points-to analysis solves ----------===//

#include "bisheng-passes/Analysis/WholeProgram/Memory.h"

#include <numeric>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

// These keep the work linear in the size of the program. Past the first, the
// objects escape; past the next two, an object's fields fall together.
static constexpr unsigned MostPlaces = 48;
static constexpr unsigned MostOffsetsOfOneObject = 12;
static constexpr unsigned MostCells = 600;
static constexpr unsigned MostOffsetsInOneArray = 2;
/// A longer copy is taken to be one of whole elements.
static constexpr int64_t LongestCopyOfFields = 256;

static int64_t modulo(int64_t Value, int64_t Period) {
  return Period ? (Value % Period + Period) % Period : Value;
}

static bool isSame(const Place &A, const Place &B) {
  return A.isOutside() ? B.isOutside()
                       : A.isInSameArray(B) && A.Inner == B.Inner;
}

MemoryGraph::MemoryGraph(std::vector<MemoryObject> &Objects, uint64_t &Fuel)
    : Objects(Objects), Fuel(Fuel), Nodes(2) {
  add(OutsideNode, Place());
}

MemoryGraph::NodeId MemoryGraph::makeNode() {
  Nodes.emplace_back();
  return Nodes.size() - 1;
}

MemoryGraph::Cells &MemoryGraph::cellsOf(unsigned Object) {
  if (Object >= CellsByObject.size())
    CellsByObject.resize(Object + 1);
  return CellsByObject[Object];
}

Place MemoryGraph::reduced(Place P) const {
  if (P.isOutside())
    return P;
  if (Objects[P.Object].Escape)
    return {Place::Outside, P.Object};
  P.Offset = modulo(P.Offset, Objects[P.Object].Period);
  return P;
}

bool MemoryGraph::holds(NodeId N, Place P) const {
  P = reduced(P);
  return any_of(Nodes[N].Places, [&](Place Held) { return isSame(Held, P); });
}

void MemoryGraph::add(NodeId To, Place P) {
  Fuel -= Fuel != 0;
  P = reduced(P);
  Node &N = Nodes[To];
  unsigned OfObject = 0, InArray = 0, Twins = 0;
  int64_t Spacing = 0;
  for (const Place &Held : N.Places) {
    if (isSame(Held, P) && (Held.HasMoved || !P.HasMoved))
      return;
    Twins += Held.HasMoved;
    if (Held.Object != P.Object || Held.HasMoved != P.HasMoved)
      continue;
    InArray += Held.isInSameArray(P);
    OfObject += Held.Offset != P.Offset;
    Spacing = std::gcd(Spacing, Held.Offset - P.Offset);
  }
  if (InArray >= MostOffsetsInOneArray && P.Inner != Place::Varying) {
    P.Inner = Place::Varying;
    return add(To, P);
  }
  if (OfObject >= MostOffsetsOfOneObject) {
    shortenPeriod(P.Object, Spacing);
    if (MeaningChanged)
      return;
  }
  if ((P.HasMoved ? Twins : N.Places.size() - Twins) >= MostPlaces &&
      !P.isOutside()) {
    for (const Place &Held : N.Places)
      escape(Held.Object, {Obstacle::TooComplex, nullptr});
    escape(P.Object, {Obstacle::TooComplex, nullptr});
    return add(To, P);
  }
  if (N.Sent == N.Places.size())
    Unsent.push_back(To);
  N.Places.push_back(P);
}

void MemoryGraph::flow(NodeId From, NodeId To) {
  if (From == EmptyNode || From == To)
    return;
  if (From == OutsideNode)
    return add(To, Place());
  Node &N = Nodes[From];
  if (!N.Edges.empty() && N.Edges.back() == To)
    return;
  N.Edges.push_back(To);
  for (unsigned I = 0; I < N.Sent; ++I)
    add(To, N.Places[I]);
}

void MemoryGraph::watch(NodeId Of, unique_function<void(Place)> Watcher) {
  if (Of == EmptyNode)
    return;
  if (Of == OutsideNode)
    return Watcher(Place());
  Node &N = Nodes[Of];
  N.Watchers.push_back(Watchers.size());
  auto &Kept = Watchers.emplace_back(std::move(Watcher));
  for (unsigned I = 0; I < N.Sent; ++I)
    Kept(reduced(N.Places[I]));
}

void MemoryGraph::settle() {
  while (Fuel) {
    if (!JustEscaped.empty()) {
      unsigned Object = JustEscaped.back();
      JustEscaped.pop_back();
      spreadEscape(Object);
    } else if (!Unreflected.empty()) {
      auto [Object, Written, M] = Unreflected.back();
      Unreflected.pop_back();
      reflect(Object, Written, M);
    } else if (!Unsent.empty()) {
      Node &N = Nodes[Unsent.front()];
      Unsent.pop_front();
      // What a watcher adds meanwhile has had this place already.
      while (N.Sent < N.Places.size()) {
        Place P = N.Places[N.Sent++];
        size_t Edges = N.Edges.size(), Watching = N.Watchers.size();
        for (size_t I = 0; I < Edges; ++I)
          add(N.Edges[I], P);
        for (size_t I = 0; I < Watching; ++I)
          Watchers[N.Watchers[I]](reduced(P));
      }
    } else {
      return;
    }
  }
}

void MemoryGraph::tidy() {
  for (Node &N : Nodes) {
    std::optional<Place> Outside;
    erase_if(N.Places, [&](Place P) {
      P = reduced(P);
      if (P.isOutside() && (!Outside || !Outside->Offset))
        Outside = P;
      return P.isOutside();
    });
    for (size_t I = N.Places.size(); I-- > 0;) {
      Place *First = find_if(
          N.Places, [&](Place Held) { return isSame(Held, N.Places[I]); });
      if (First == &N.Places[I])
        continue;
      First->HasMoved = true;
      N.Places.erase(N.Places.begin() + I);
    }
    if (Outside)
      N.Places.push_back(*Outside);
  }
}

void MemoryGraph::escape(unsigned Object, Cause Why) {
  if (Object == Place::Outside || Objects[Object].Escape)
    return;
  Objects[Object].Escape = Why;
  JustEscaped.push_back(Object);
}

/// Pointers to the object that were sent before it escaped still name it.
void MemoryGraph::spreadEscape(unsigned Object) {
  Cause Why = *Objects[Object].Escape;
  Range Whole = {-Unbounded, Unbounded};
  escapeAll(readCell(Object, Whole), Why);
  add(writtenCell(Object, Whole), Place());
  for (unsigned Action : std::exchange(cellsOf(Object).OnEscape, {}))
    EscapeActions[Action](Why);
}

void MemoryGraph::escapeAll(NodeId Of, Cause Why) {
  watch(Of, [this, Why](Place P) { escape(P.Object, Why); });
}

void MemoryGraph::onEscape(unsigned Object,
                           unique_function<void(Cause)> Action) {
  if (std::optional<Cause> Why = Objects[Object].Escape)
    return Action(*Why);
  cellsOf(Object).OnEscape.push_back(EscapeActions.size());
  EscapeActions.push_back(std::move(Action));
}

void MemoryGraph::shortenPeriod(unsigned Object, int64_t Stride) {
  MemoryObject &O = Objects[Object];
  int64_t Period = std::gcd(O.Period, Stride);
  if (Object == Place::Outside || Period == O.Period)
    return;
  O.Period = Period;
  MeaningChanged = true;
}

void MemoryGraph::ignoreMarks(unsigned Object) {
  MeaningChanged |= !std::exchange(Objects[Object].IgnoresMarks, true);
}

Place MemoryGraph::moved(Place P, int64_t Distance, int64_t Stride) {
  if (P.isOutside())
    return P;
  if (!P.isInArray()) {
    shortenPeriod(P.Object, Stride);
    P.Offset += Distance;
    const MemoryObject &O = Objects[P.Object];
    P.HasMoved |= O.Period && isa<CallBase>(O.Site) &&
                  (Stride || P.Offset < 0 || P.Offset >= O.Period);
    return P;
  }
  if (Stride > P.Extent)
    ignoreMarks(P.Object);
  P.Inner =
      Stride || P.Inner == Place::Varying ? Place::Varying : P.Inner + Distance;
  return P;
}

Place MemoryGraph::marked(Place P, Mark M) {
  if (P.isOutside())
    return P;
  if (P.isInArray()) {
    rangeOf(P, M.Extent);
    return P;
  }
  if (M.What == Mark::Row)
    shortenPeriod(P.Object, M.Extent);
  const MemoryObject &O = Objects[P.Object];
  if (O.IgnoresMarks || (O.Period && M.Extent > O.Period))
    return P;
  P.Extent = M.Extent;
  P.HasMoved = false;
  return P;
}

MemoryGraph::Range MemoryGraph::rangeOf(Place P, int64_t Size) {
  if (!P.isInArray())
    return {P.Offset, P.Offset + Size};
  bool IsExact = P.Inner != Place::Varying;
  int64_t Inner = IsExact ? P.Inner : 0;
  if (Size != Unbounded && (Inner < 0 || Inner + Size > P.Extent))
    ignoreMarks(P.Object);
  if (IsExact && Size != Unbounded)
    return {P.Offset + Inner, P.Offset + Inner + Size};
  return {P.Offset, P.Offset + P.Extent};
}

MemoryGraph::Range MemoryGraph::reduced(unsigned Object, Range R) const {
  int64_t Period = Objects[Object].Period;
  if (!Period)
    return {std::max(R.Begin, -Unbounded), std::min(R.End, Unbounded)};
  if (R.End - R.Begin >= Period)
    return {0, Period};
  int64_t Begin = modulo(R.Begin, Period);
  return {Begin, Begin + R.End - R.Begin};
}

/// Gives the parts of \p B that \p A covers. Either may run into the next
/// period.
void MemoryGraph::forEachOverlap(unsigned Object, Range A, Range B,
                                 function_ref<void(Range)> Visit) const {
  int64_t Period = Objects[Object].Period;
  for (int64_t Shift : {int64_t(0), -Period, Period}) {
    Range Common = {std::max(A.Begin + Shift, B.Begin),
                    std::min(A.End + Shift, B.End)};
    if (Common.Begin < Common.End)
      Visit(Common);
    if (!Period)
      return;
  }
}

/// Reduces \p R, and also returns whether its cell is new.
std::pair<MemoryGraph::NodeId, bool>
MemoryGraph::cellFor(unsigned Object, std::vector<Cell> &Among, Range &R) {
  Fuel -= std::min<uint64_t>(Fuel, 1 + Among.size() / MostPlaces);
  if (Among.size() > MostCells)
    shortenPeriod(Object, 1);
  R = reduced(Object, R);
  for (const Cell &Known : reverse(Among))
    if (Known.Begin == R.Begin && Known.End == R.End)
      return {Known.Contents, false};
  Among.push_back({R, makeNode()});
  return {Among.back().Contents, true};
}

MemoryGraph::NodeId MemoryGraph::writtenCell(unsigned Object, Range R) {
  Cells &All = cellsOf(Object);
  std::pair<NodeId, bool> New = cellFor(Object, All.Written, R);
  if (New.second) {
    for (const Cell &Read : All.Read)
      forEachOverlap(Object, R, Read,
                     [&](Range) { flow(New.first, Read.Contents); });
    for (const Mirror &M : All.Mirrors)
      Unreflected.emplace_back(Object, Cell{R, New.first}, M);
  }
  return New.first;
}

MemoryGraph::NodeId MemoryGraph::readCell(unsigned Object, Range R) {
  Cells &All = cellsOf(Object);
  std::pair<NodeId, bool> New = cellFor(Object, All.Read, R);
  if (New.second)
    for (const Cell &Written : All.Written)
      forEachOverlap(Object, Written, R,
                     [&](Range) { flow(Written.Contents, New.first); });
  return New.first;
}

MemoryGraph::NodeId MemoryGraph::written(Place P, int64_t Size,
                                         Cause IfOutside) {
  P = reduced(P);
  if (!P.isOutside())
    return writtenCell(P.Object, rangeOf(P, Size));
  // What is stored in an escaped object escapes for the same reason.
  NodeId Lost = makeNode();
  escapeAll(Lost, P.Offset ? *Objects[P.Offset].Escape : IfOutside);
  return Lost;
}

MemoryGraph::NodeId MemoryGraph::read(Place P, int64_t Size) {
  P = reduced(P);
  return P.isOutside() ? OutsideNode : readCell(P.Object, rangeOf(P, Size));
}

void MemoryGraph::readAsData(Place P, int64_t Size, const Value *At) {
  P = reduced(P);
  if (P.isOutside())
    return;
  Range R = rangeOf(P, Size);
  if (cellFor(P.Object, cellsOf(P.Object).ReadAsData, R).second)
    escapeAll(readCell(P.Object, R), {Obstacle::AddressAsData, At});
}

int64_t MemoryGraph::distanceToZero(unsigned Object, int64_t Offset) const {
  const MemoryObject &O = Objects[Object];
  if (Object == Place::Outside || O.Escape)
    return Unbounded;
  if (Object >= CellsByObject.size())
    return 0;
  int64_t Distance = 0, Longest = O.Period ? O.Period : Unbounded / 2;
  for (int64_t Before = -1; Distance != Before && Distance < Longest;) {
    Before = Distance;
    for (const Cell &Written : CellsByObject[Object].Written) {
      int64_t Into = modulo(Offset + Distance - Written.Begin, O.Period);
      if (Into >= 0 && Into < Written.End - Written.Begin &&
          Distance < Longest && !Nodes[Written.Contents].Places.empty())
        Distance += Written.End - Written.Begin - Into;
    }
  }
  return Distance < Longest ? Distance : Unbounded;
}

void MemoryGraph::reflect(unsigned Object, Cell Written, Mirror M) {
  Fuel -= Fuel != 0;
  forEachOverlap(Object, Written, M, [&](Range R) {
    flow(Written.Contents,
         writtenCell(M.Target, {R.Begin + M.Shift, R.End + M.Shift}));
  });
}

void MemoryGraph::copy(Place To, Place From, int64_t Size, const Value *At) {
  To = reduced(To);
  From = reduced(From);
  auto IsExact = [](Place P) { return !P.isOutside() && !P.isInArray(); };
  auto Wraps = [&](Place P) {
    return Objects[P.Object].Period && Size > Objects[P.Object].Period;
  };
  // The same part of a marked array is no less exact.
  if (!To.isOutside() && !From.isOutside() && Size != Unbounded && !Wraps(To) &&
      !Wraps(From))
    for (Place *P : {&To, &From})
      if (P->isInArray() && P->Inner != Place::Varying)
        *P = reduced(Place{P->Object, rangeOf(*P, Size).Begin});
  bool KeepsFields = IsExact(To) && IsExact(From);
  if (KeepsFields && (Wraps(To) || Wraps(From))) {
    int64_t ToPeriod = Objects[To.Object].Period;
    int64_t FromPeriod = Objects[From.Object].Period;
    KeepsFields = ToPeriod == FromPeriod || Size > LongestCopyOfFields;
    if (KeepsFields) {
      shortenPeriod(To.Object, FromPeriod);
      shortenPeriod(From.Object, ToPeriod);
      Size = Objects[To.Object].Period;
    }
  }
  if (!KeepsFields)
    return flow(read(From, Size),
                written(To, Size, {Obstacle::UnknownMemory, At}));

  Mirror New = {
      {From.Offset, From.Offset + Size}, To.Object, To.Offset - From.Offset};
  Cells &Source = cellsOf(From.Object);
  Fuel -= std::min<uint64_t>(Fuel, 1 + Source.Mirrors.size() / MostPlaces);
  if (any_of(Source.Mirrors, [&](const Mirror &M) {
        return std::tie(M.Begin, M.End, M.Target, M.Shift) ==
               std::tie(New.Begin, New.End, New.Target, New.Shift);
      }))
    return;
  Source.Mirrors.push_back(New);
  for (const Cell &Written : Source.Written)
    Unreflected.emplace_back(From.Object, Written, New);
}
