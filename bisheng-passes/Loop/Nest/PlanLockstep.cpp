//===- PlanLockstep.cpp - Choosing lanes, copies and tiles ----------------===//

#include "bisheng-passes/Loop/Nest/Costs.h"
#include "bisheng-passes/Loop/Nest/Plan.h"
#include "bisheng-passes/Support/Assert.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"

using namespace llvm;

namespace bisheng::nests {

static constexpr unsigned MaxLanes = 64;
static constexpr unsigned MaxVectors = 4;
/// Each scattered lane needs an address of its own.
static constexpr unsigned ScatteredLanes = 8;
static constexpr unsigned JamCopies = 4;
/// A body this long has enough to do without being repeated.
static constexpr size_t LongBody = 40;

/// A shorter inner loop already overlaps with the next one, out of order.
static constexpr int64_t LeastOverlappedTrips = 12;
/// Below this, the loop that LLVM vectorized runs mostly as scalar code.
static constexpr int64_t ShortTrips = 24;

/// The vector registers that carried values may fill.
static unsigned spareRegisters(const Nest &N) {
  const TargetTransformInfo &TTI = N.Cx.TTI;
  return TTI.getNumberOfRegisters(TTI.getRegisterClassForType(true)) * 5 / 8;
}

static bool scatters(const Shape &S, const NestLoop &L) {
  return any_of(L.Body, [&](const Node *Item) {
    return Item->isAccess() && S.layoutOf(*Item) == Layout::GatherScatter;
  });
}

static unsigned carriedVectors(const Shape &S, const NestLoop &L) {
  unsigned Count =
      count_if(L.Carries, [&](Node *Carry) { return S.variesByLane(Carry); });
  return std::max(1u, Count + (S.variesByLane(L.Continues)
                                   ? 1 + unsigned(L.Results.size())
                                   : 0));
}

/// The numbers of lanes to use for \p L, widest first.
static SmallVector<unsigned, 3> widthsFor(Nest &N, NestLoop &L,
                                          unsigned Copies) {
  Shape Probe(N, &L, 2);
  NestLoop &Hot = hottestLoopIn(N, L);
  unsigned Narrow = lanesPerVector(N, Hot, Probe);
  unsigned Vectors = bit_floor(
      std::clamp(spareRegisters(N) / (carriedVectors(Probe, Hot) * Copies), 1u,
                 Hot.Body.size() * Copies > LongBody ? 2 : MaxVectors));
  unsigned Wide = std::min(Narrow * Vectors, MaxLanes);
  if (scatters(Probe, Hot) || Probe.Tail)
    Wide = std::min(Wide, std::max(Narrow, ScatteredLanes));
  if (&Hot == &L)
    Wide = Narrow;

  Requirements Ignored;
  std::optional<int64_t> Most = N.greatest(L.count(), Ignored).asConstant();
  while (Most && Wide > 2 && Wide > *Most)
    Wide /= 2;
  std::optional<int64_t> Count = L.count().asConstant();
  if (Wide <= Narrow || (Count && *Count % Wide == 0) || scatters(Probe, Hot))
    return {Wide};
  return {Wide, Narrow};
}

static Polynomial mostTripsOf(const Nest &N, const NestLoop &L) {
  Requirements Ignored;
  return N.greatest(L.count(), Ignored);
}

static SmallVector<NestLoop *> divergentLoopsOf(const Shape &S) {
  SmallVector<NestLoop *> Loops;
  for (Node *Item : S.LaneLoop->contents())
    if (NestLoop *L = Item->asLoop(); L && S.diverges(*L))
      Loops.push_back(L);
  return Loops;
}

/// Whether a chunk has had no effect when the guard of \p L is known, and
/// leaves no value behind.
static bool canScreen(const Shape &S, const NestLoop &L) {
  const NestLoop &Lanes = *S.LaneLoop;
  return L.Parent == &Lanes && !S.variesByLane(L.Continues) &&
         !S.hasSerialPart() && Lanes.Carries.empty() && Lanes.Results.empty() &&
         none_of(Lanes.contents(), [&](const Node *Item) {
           return Item->Position < L.Position &&
                  (Item->writes() ||
                   (Item->Origin && Item->Origin->mayWriteToMemory()));
         });
}

/// Keeps the lanes of \p S from being slower than the source on any data.
static Error boundWorstCase(Nest &N, Shape &S, const NestLoop &Outer) {
  for (NestLoop *L : divergentLoopsOf(S)) {
    unsigned Fewest =
        ignoresCosts() ? S.Lanes / 2 + 1 : Estimate(N, S).lanesToBreakEven(*L);
    if (S.Copies > 1 || (2 * Fewest > S.Lanes && !ignoresCosts()))
      return refuse(Reason::UnevenLoops);
    S.FewestActive[L] = Fewest;
    if (!S.Screened && S.LaneLoop == &Outer && canScreen(S, *L))
      S.Screened = L;
  }
  Shape Source;
  bool Branches = any_of(Outer.contents(), std::mem_fn(&Node::IsConditional));
  if (Branches && !ignoresCosts() &&
      Estimate(N, S).whenIdle().timeOf(Outer) >
          Estimate(N, Source).whenIdle().timeOf(Outer))
    return refuse(Reason::SlowerIfPredicted);
  return Error::success();
}

Error planLanes(NestPlan &P) {
  Nest &N = *P.Tree;
  NestLoop &Root = *N.Root;
  Dependences Deps(N);
  Lockstep Schedule;
  for (unsigned Lanes : widthsFor(N, Root, 1)) {
    Shape S(N, &Root, Lanes);
    auto IsAllSerial = [&] { return S.isSerial(*Root.children().front()); };
    if (IsAllSerial() && Root.Carries.empty())
      return refuse(Reason::UnevenLoops);
    S.respectDependences(Deps);
    if (IsAllSerial())
      return refuse(Reason::OuterDependence);
    S.transposeAlongLoops(Deps);
    if (Error Refusal = boundWorstCase(N, S, Root)) {
      // The widest shape may do without the others.
      if (Schedule.Shapes.empty())
        return Refusal;
      consumeError(std::move(Refusal));
      break;
    }
    P.Size += Estimate(N, S).sizeOf(Root);
    Schedule.Shapes.push_back(std::move(S));
  }
  const Shape &Wide = Schedule.Shapes.front();
  Dependences Twice(N);
  // Lanes that finish one by one would do their work twice.
  Schedule.MayOverlap = !Wide.hasSerialPart() && Wide.FewestActive.empty() &&
                        isIdempotent(Root, Twice);
  if (Schedule.MayOverlap)
    P.Required.add(Twice.Required);
  P.Required.add(Deps.Required);
  P.After = Estimate(N, Wide).timeOf(Root);

  NestLoop &Hot = hottestLoopIn(N, Root);
  // A search of a table is short, so the processor overlaps several by itself.
  if (Hot.Continues && scatters(Wide, Hot) && !ignoresCosts())
    return refuse(Reason::NotProfitable);
  bool IsRagged = any_of(Root.children(), [&](NestLoop *L) {
    return L == Wide.Tail || (Wide.hasHead(*L) && !Wide.isSerial(*L));
  });
  int64_t Least = Schedule.Shapes.back().Lanes;
  P.Thresholds = {Root.count() -
                  (IsRagged && !ignoresCosts() ? 3 * Wide.Lanes : Least)};
  if (scatters(Wide, Hot) && !ignoresCosts())
    P.Thresholds.push_back(mostTripsOf(N, Hot) - LeastOverlappedTrips);

  // A filter of few taps gains even where LLVM does well on one of many.
  Shape Source;
  double WhenShort = Estimate(N, Source, /*ExpectLLVM=*/false).timeOf(Root);
  if (P.gain() < 1.5 && WhenShort > 2.5 * P.After && !ignoresCosts() &&
      !scatters(Wide, Hot) && !Hot.count().asConstant()) {
    P.Before = WhenShort;
    P.Thresholds.push_back(ShortTrips - mostTripsOf(N, Hot));
    // It helps only some of the time, so any other plan comes first.
    P.After = P.Before / 1.5;
  }
  P.Schedule = std::move(Schedule);
  P.Used.push_back(Transformation::OuterVectorize);
  return Error::success();
}

Error planJam(NestPlan &P) {
  Nest &N = *P.Tree;
  NestLoop &Root = *N.Root;
  if (!Root.mayBeUnrolled())
    return refuse(Reason::UnrollingDisabled);
  if (dependsOnCallOrder(N))
    return refuse(Reason::Call);
  NestLoop &Hot = hottestLoopIn(N, Root);
  bool IsCrowded = Hot.Body.size() > LongBody ||
                   Hot.Carries.size() * JamCopies > spareRegisters(N);
  Shape S(N, nullptr, 1, &Root, IsCrowded ? 2 : JamCopies);
  Dependences Deps(N);
  if (Error Refusal = S.checkJam(Deps))
    return Refusal;
  // LLVM would have to check each copy's stores against every other's.
  for (Node *Store : Root.accesses())
    if (Store->writes() && Store->Form.uses(Root.Counter) && !ignoresCosts() &&
        Store->Parent != &Root && isVectorizable(N, *Store->Parent))
      return refuse(Reason::NotProfitable);

  P.Required.add(Deps.Required);
  P.After = Estimate(N, S).timeOf(Root);
  bool LLVMVectorizes = isVectorizable(N, Hot);
  // A loop that waits for nothing is better left to our own vectorizer.
  if (!LLVMVectorizes && latencyOf(Hot) == 0 && !ignoresCosts())
    return refuse(Reason::NotProfitable);
  P.Size = Estimate(N, S).sizeOf(Root) * (LLVMVectorizes ? 4 : 1);
  P.Thresholds = {Root.count() - S.Copies};
  if (!ignoresCosts())
    P.Thresholds.push_back(mostTripsOf(N, Hot) - 2 * LeastOverlappedTrips);
  P.Schedule = Lockstep{{std::move(S)}};
  P.Used.push_back(Transformation::UnrollAndJam);
  return Error::success();
}

/// Whether no iteration of \p Inner needs another, in its own row or in the
/// rest of its block.
static bool areIndependent(NestLoop &Outer, NestLoop &Inner,
                           Dependences &Deps) {
  for (Node *A : Outer.accesses())
    for (Node *B : Outer.accesses())
      if (Deps.mayMeet(*A, *B, Deps.ahead(Outer, 1, RowsInBlock - 1)) ||
          (A->isWithin(Inner) && B->isWithin(Inner) &&
           Deps.mayMeet(*A, *B, Deps.ahead(Inner, 1, std::nullopt))))
        return false;
  return true;
}

static Error checkTiling(Nest &N, Tiling &T, Dependences &Deps) {
  NestLoop &Outer = *T.Outer;
  NestLoop &Inner = *T.Inner;
  if (!Outer.mayBeUnrolled())
    return refuse(Reason::UnrollingDisabled);
  if (dependsOnCallOrder(N))
    return refuse(Reason::Call);
  if (Inner.Continues || Inner.Guard || Inner.Lower.size() > 1 ||
      Inner.Upper.size() > 1 || Outer.Lower.size() > 1 ||
      Outer.Upper.size() > 1)
    return refuse(Reason::UnevenLoops);
  if (!Outer.Results.empty() || !Inner.Results.empty() ||
      !Outer.Carries.empty() || !Inner.Carries.empty() ||
      !areIndependent(Outer, Inner, Deps))
    return refuse(Reason::OuterDependence);

  // What comes before the inner loop is distributed into a loop of its own.
  T.Repeatable = repeatableItems(Outer, &Inner, Deps);
  for (Node *User : Outer.contents())
    for (Node *Input : User->inputs())
      if (User->Position >= Inner.Position && Input->Parent == &Outer &&
          Input->Position < Inner.Position &&
          !is_contained(T.Repeatable, Input))
        return refuse(Reason::OuterDependence);
  return Error::success();
}

Error planTiles(NestPlan &P) {
  Nest &N = *P.Tree;
  Tiling T = {N.Top.children().front(), nullptr, {}, {}, {}};
  T.Inner = &hottestChildOf(N, *T.Outer);
  Dependences Deps(N);
  if (Error Refusal = checkTiling(N, T, Deps))
    return Refusal;

  // A transposition moves square blocks.
  unsigned Copies = JamCopies;
  for (Node *Access : T.Inner->accesses())
    if (T.Inner->isInnermost() && Access->Kind != Node::Fill)
      Copies = std::max(Copies, blockSideOf(*Access));
  SmallVector<unsigned, 3> Widths = widthsFor(N, *T.Inner, Copies);
  if (!T.Inner->isInnermost())
    Widths.push_back(1);
  for (unsigned Lanes : Widths) {
    Shape S(N, T.Inner, Lanes, T.Outer, Copies);
    if (Error Refusal = S.checkCopies())
      return Refusal;
    if (S.hasSerialPart())
      return refuse(Reason::UnevenLoops);
    S.transposeAlongCopies();
    if (Error Refusal =
            Lanes > 1 ? boundWorstCase(N, S, *T.Outer) : Error::success())
      return Refusal;
    P.Size += Estimate(N, S).sizeOf(*T.Inner);
    T.Tiles.push_back(std::move(S));
  }
  if (T.Inner->isInnermost() && T.Tiles.front().Transposed.empty() &&
      !ignoresCosts())
    return refuse(Reason::NotProfitable);

  Widths = T.Inner->isInnermost() ? SmallVector<unsigned, 3>()
                                  : widthsFor(N, *T.Inner, 1);
  Widths.push_back(1);
  for (unsigned Lanes : Widths) {
    Shape &S = T.Rows.emplace_back(N, T.Inner, Lanes);
    BISHENG_ASSERT(divergentLoopsOf(S).empty(),
                   "the tiles would have been refused");
    P.Size += Estimate(N, S).sizeOf(*T.Inner);
  }

  P.Required.add(Deps.Required);
  P.After = Estimate(N, T.Tiles.front()).timeOf(*T.Outer);
  P.Size += 60;
  // Shuffles pay only where the source cannot be vectorized.
  if (T.Inner->isInnermost() && P.gain() < 1.6 && !ignoresCosts())
    return refuse(Reason::NotProfitable);
  if (T.Inner->isInnermost())
    P.Thresholds = {T.Outer->count() - Copies,
                    mostTripsOf(N, *T.Inner) - T.Tiles.front().Lanes};
  else if (!ignoresCosts())
    P.Thresholds = {workOf(N, *T.Inner, *T.Outer) - Copies * Copies};
  P.Schedule = std::move(T);
  P.Used.push_back(Transformation::Tile);
  return Error::success();
}

} // namespace bisheng::nests
