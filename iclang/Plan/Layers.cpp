//===- Layers.cpp - Makes a compile the base of the next one --------------===//
//
// The cache holds the warm-up's object and those of a few later compiles, as
// layers. What a compile found out is completed with the old facts about the
// code that it skipped, so the next edit is compared with this one and earlier
// edits cost nothing. Layers are folded by compiling their functions again.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Support/Assert.h"
#include "iclang/Plan/Plan.h"

using namespace llvm;
using namespace bisheng::iclang;

/// Each one adds a DWARF unit to the object. With fewer, more is folded.
static constexpr size_t MaxLayers = 5;

/// Whether \p S is a reason to keep its layer. One with a serial name serves
/// only the others of its compile.
static bool holdsLayer(const Symbol &S) { return S.Is.Defined && !S.Is.Serial; }

void Plan::foldLayers() {
  BISHENG_ASSERT(!Widened && !Folded,
                 "layers are folded once, at a fixed point");
  SmallDenseMap<LayerId, uint32_t> Sizes = {{0, 0}};
  for (auto [S, State] : zip_equal(Was.Symbols, Symbols))
    if ((holdsLayer(S) || S.Is.InStartup) && !State.IsStale)
      ++Sizes[S.Is.Layer];
  if (Sizes.size() < MaxLayers)
    return;

  // The youngest has to go. Another goes too once folding above it has cost as
  // much as folding it would.
  LayerId First = 0;
  for (const Layer &L : reverse(drop_begin(Cached.Layers))) {
    uint32_t Size = Sizes.lookup(L.Id);
    if (Folded && L.Rework + Folded < Size)
      break;
    Folded += Size;
    First = L.Id;
  }
  for (auto [Index, S] : enumerate(Was.Symbols))
    if (holdsLayer(S) && S.Is.Layer >= First)
      markStale(Index);
}

/// Outside if the text there has changed.
Position Plan::moved(Position At) const {
  std::optional<uint32_t> Item = Old.itemAt(At);
  if (!Item || Items[*Item].IsChanged)
    return Outside;
  uint32_t Index =
      partition_point(Old.Tokens, [&](const Token &T) { return T.At <= At; }) -
      Old.Tokens.begin() - 1;
  const Outline::Item &Before = Old.Items[*Item];
  std::optional<uint32_t> Block = Old.blockFrom(At);
  // Tokens correspond from a point to the end of its stretch or block.
  uint32_t OldEnd = Before.Tokens.End;
  uint32_t NewEnd = New.Items[*Items[*Item].Now].Tokens.End;
  while (Block && Old.Blocks[*Block].Tokens.End <= Index)
    Block = *Block + 1 < Before.Blocks.End ? std::optional(*Block + 1)
                                           : std::nullopt;
  if (Block) {
    OldEnd = Old.Blocks[*Block].Tokens.Begin;
    NewEnd = New.Blocks[blockNow(*Block)].Tokens.Begin;
    if (Index >= OldEnd && Blocks[*Block].IsEdited)
      return Outside;
  }
  return New.Tokens[NewEnd + Index - OldEnd].At;
}

LineArgument Plan::moved(LineArgument Before) const {
  return {moved(Before.At), Numbers.lookup({Before.At, Before.Value}),
          Before.Offset};
}

Symbol Plan::moved(Symbol S) const {
  S.Is.Body = moved(S.Is.Body);
  for (std::vector<Position> *Places : {&S.Origins, &S.UnnamedTypes})
    for (Position &At : *Places)
      At = moved(At);
  for (LineArgument &Passed : S.Arguments)
    Passed = moved(Passed);
  Headers.move(S);
  return S;
}

std::vector<Symbol> Plan::completeSymbols(const Facts &Found,
                                          const DenseSet<Hash> &Live) const {
  std::vector<Symbol> All;
  All.reserve(Live.size());
  /// The facts in which each one's references are indices.
  std::vector<const Facts *> Sources;
  DenseMap<Hash, uint32_t> Indices(Live.size());
  auto Wants = [&](const Symbol &S) {
    return Live.contains(S.Is.Key) &&
           Indices.try_emplace(S.Is.Key, All.size()).second;
  };
  for (const Symbol &S : Found.Symbols) {
    if (S.Is.Elided || !Wants(S))
      continue;
    // This compile saw only some of its users, so the old description is the
    // better one while it holds.
    std::optional<uint32_t> Index = find(S.Is.Key);
    bool Holds = S.Is.Defined && Index && !Symbols[*Index].IsStale &&
                 Was.Symbols[*Index].Is.Defined;
    All.push_back(Holds ? moved(Was.Symbols[*Index]) : S);
    All.back().References = S.References;
    if (!ReusesStartup || !S.Is.DynamicInit) {
      All.back().AssumedNoUnwind = S.AssumedNoUnwind;
      All.back().Mentions = S.Mentions;
    }
    All.back().Addressed = S.Addressed;
    All.back().Is.Inlined |= S.Is.Inlined;
    Sources.push_back(&Found);
  }
  for (const Symbol &S : Was.Symbols)
    if (Wants(S)) {
      All.push_back(moved(S));
      Sources.push_back(&Was);
    }
  for (auto [S, Source] : zip_equal(All, Sources))
    for (uint32_t Used : std::exchange(S.References, {}))
      if (auto Kept = Indices.find(Source->Symbols[Used].Is.Key);
          Kept != Indices.end())
        S.References.push_back(Kept->second);
  return All;
}

Facts Plan::complete(Facts Found, const DenseSet<Hash> &Live) const {
  BISHENG_ASSERT(!Widened, "only an accepted plan completes the facts");
  Found.Symbols = completeSymbols(Found, Live);

  DenseSet<Position> Parsed;
  for (const Body &B : Found.Bodies)
    Parsed.insert(B.Begin);
  for (auto [State, Block] : zip_equal(Blocks, Old.Blocks))
    if (const Body *B = State.Function; B && !State.IsRegenerated &&
                                        !Items[Block.Item].IsChanged &&
                                        !Parsed.contains(moved(B->Begin)))
      Found.Bodies.push_back(
          {moved(B->NameAt), B->Ordinal, moved(B->Begin), moved(B->End)});

  DenseSet<Position> Seen = {Outside};
  for (const LineArgument &Passed : Found.Arguments)
    Seen.insert(Passed.At);
  for (const LineArgument &Passed : Was.Arguments)
    if (LineArgument Now = moved(Passed); !Seen.contains(Now.At))
      Found.Arguments.push_back(Now);

  std::vector<uint32_t> Observed;
  for (uint32_t Line : Was.ObservedLines)
    if (Lines[Line])
      Observed.push_back(Lines[Line]);
  unite(Found.ObservedLines, Observed);
  unite(Found.LookedUp, Was.LookedUp);
  unite(Found.Codeless, Was.Codeless);
  // The skipped code may use what this compile did not.
  if (Found.KnowsPrecompiled)
    Found.UnusedBodies = Was.UnusedBodies;
  else
    erase_if(Found.UnusedBodies,
             [&](Hash Key) { return !binary_search(Was.UnusedBodies, Key); });
  if (!Headers.affectsCode())
    unite(Found.CodelessWithHeaders, Was.CodelessWithHeaders);
  unite(Found.Observed, Headers.moved(Was.Observed));
  Found.HeadersHaveEffects |= Was.HeadersHaveEffects;
  if (Was.KnowsPrecompiled) {
    Found.FromHeaders = Was.FromHeaders;
    Found.UndefinedInHeaders = Was.UndefinedInHeaders;
  }
  if (Replays) {
    Found.Effect = {requestsNow(Found.Effect), Was.Effect.Variables, {}};
    for (const SideEffects::Request &Request : Found.Effect.Requests)
      Found.Effect.Causes.push_back(Request.At);
  }
  Found.NumbersAcrossFunctions |= Was.NumbersAcrossFunctions;
  return Found;
}

std::vector<Layer> Plan::layersUnder(const Facts &Whole) const {
  SmallDenseSet<LayerId> Needed = {0};
  DenseSet<Hash> Kept(Whole.Symbols.size());
  for (const Symbol &S : Whole.Symbols) {
    Kept.insert(S.Is.Key);
    if (holdsLayer(S))
      Needed.insert(S.Is.Layer);
  }
  std::vector<Layer> Under;
  for (const Layer &Before : Cached.Layers) {
    if (!Needed.contains(Before.Id))
      continue;
    Layer &L = Under.emplace_back(Before);
    L.Lines = std::exchange(L.HasMoved, true) ? L.Lines.then(Lines) : Lines;
    Headers.move(L);
    L.Rework += Folded;
    for (auto [S, State] : zip_equal(Was.Symbols, Symbols))
      if (S.Is.Defined && S.Is.Layer <= L.Id &&
          (State.IsStale || (!S.Is.Serial && !Kept.contains(S.Is.Key))))
        L.Outdated.push_back(S.Is.Key);
  }
  return Under;
}
