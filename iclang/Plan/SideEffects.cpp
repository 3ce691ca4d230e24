//===- SideEffects.cpp - Decides how globals are initialized --------------===//
//
// Instantiated variables with side effects may be replayed, as Facts.h
// explains. The initializers of the other globals share a section, which is
// reused or generated as a whole.
//
//===----------------------------------------------------------------------===//

#include "iclang/Plan/Plan.h"

using namespace llvm;
using namespace bisheng::iclang;

using RequestList = std::vector<SideEffects::Request>;

static bool isEarlier(const SideEffects::Request &A,
                      const SideEffects::Request &B) {
  return A.At < B.At;
}

/// The first request for each of \p Keys.
static RequestList firstRequests(RequestList All, DenseSet<Hash> Keys) {
  erase_if(All,
           [&](const SideEffects::Request &R) { return !Keys.erase(R.Key); });
  return All;
}

/// Bodies are analysed in the order of the text, but expressions are not.
static RequestList byBody(RequestList All, const Outline &File) {
  for (SideEffects::Request &R : All)
    if (std::optional<uint32_t> Block = File.blockAt(R.At))
      R.At = File.tokens(File.Blocks[*Block].Tokens).front().At;
  return All;
}

void Plan::readEffects() {
  SmallVector<uint32_t> Pending;
  for (auto [Index, S] : enumerate(Was.Symbols))
    if (S.Is.HasEffect && LeadToEffects.insert(S.Is.Key).second)
      Pending.push_back(Index);
  // Only a function's first user asks for it, but any may become the first.
  while (!Pending.empty())
    for (uint32_t User : Symbols[Pending.pop_back_val()].Users)
      if (const Symbol::Traits &Is = Was.Symbols[User].Is;
          !Is.Body && !Is.Serial && !Is.Strong &&
          LeadToEffects.insert(Is.Key).second)
        Pending.push_back(User);
  for (const SideEffects::Request &R : Was.Effect.Requests)
    if (R.HasEffect)
      LeadToEffects.insert(R.Key);

  // A request from anywhere but a body may be made on another body's behalf.
  RequestList Requests =
      byBody(firstRequests(Was.Effect.Requests, LeadToEffects), Old);
  Replays = !Requests.empty() && !Was.Effect.IsIrregular &&
            is_sorted(Requests, isEarlier) &&
            all_of(Requests, [&](const SideEffects::Request &R) {
              return isBody(Old.blockAt(R.At));
            });
  if (!Replays)
    stopReplaying();
}

void Plan::stopReplaying() {
  Replays = false;
  Widened = true;
  for (Position At : Was.Effect.Causes)
    reanalyze(At);
}

void Plan::followEffects() {
  if (!Replays)
    return;
  for (auto [S, State] : zip_equal(Was.Symbols, Symbols))
    if (State.IsStale && leadsToEffect(S.Is.Key))
      return stopReplaying();
}

/// Those of the new compile, and those of the bodies that it skipped.
RequestList Plan::requestsNow(const SideEffects &Found) const {
  RequestList Skipped, All;
  for (SideEffects::Request R : Was.Effect.Requests)
    if (std::optional<uint32_t> Block = Old.blockAt(R.At);
        isBody(Block) && !Blocks[*Block].IsRegenerated && (R.At = moved(R.At)))
      Skipped.push_back(R);
  Skipped = byBody(firstRequests(Skipped, LeadToEffects), New);
  RequestList Made = byBody(firstRequests(Found.Requests, LeadToEffects), New);
  std::merge(Skipped.begin(), Skipped.end(), Made.begin(), Made.end(),
             std::back_inserter(All), isEarlier);
  All = firstRequests(All, LeadToEffects);
  for (SideEffects::Request &R : All)
    R.HasEffect = true;
  return All;
}

void Plan::acceptEffects(const SideEffects &Found) {
  if (!Replays)
    return;
  auto IsSame = [](const auto &A, const auto &B) { return A.Key == B.Key; };
  // If a request has gone further down, a skipped body may now make it first.
  auto IsInPlace = [&](const auto &Now, const auto &Before) {
    return IsSame(Now, Before) &&
           keptBlock(New.blockAt(Now.At)) == Old.blockAt(Before.At);
  };
  RequestList Made = byBody(firstRequests(Found.Requests, LeadToEffects), New);
  if (Found.IsIrregular || !is_sorted(Made, isEarlier) ||
      !llvm::equal(Found.Variables, Was.Effect.Variables, IsSame) ||
      !llvm::equal(requestsNow(Found),
                   firstRequests(Was.Effect.Requests, LeadToEffects),
                   IsInPlace))
    stopReplaying();
}

void Plan::redoStartup() {
  ReusesStartup = false;
  for (auto [Index, S] : enumerate(Was.Symbols))
    if (S.Is.InStartup)
      markStale(Index);
}

void Plan::followStartup() {
  if (!ReusesStartup)
    return;
  if (!reusable(symbolKey(Was.GlobalInit)))
    return redoStartup();
  for (auto [S, State] : zip_equal(Was.Symbols, Symbols))
    if (State.IsStale && (S.Is.InStartup || S.Is.DynamicInit))
      return redoStartup();
  // A guess, which spares a round: anything new but a function may be a global.
  auto IsSemicolon = [](const Token &T) { return T.Kind == clang::tok::semi; };
  for (auto [Index, I] : enumerate(New.Items))
    if (!keptItem(Index))
      for (Span Part : New.outsideBlocks(I))
        if (any_of(New.tokens(Part), IsSemicolon))
          return redoStartup();
}

bool Plan::skipsInitializer(Hash Key, Position NameAt) const {
  const Symbol *Before = ReusesStartup ? reusable(Key) : nullptr;
  std::optional<uint32_t> Item = New.itemAt(NameAt);
  Item = Item ? keptItem(*Item) : std::nullopt;
  return Before && Before->Is.DynamicInit && Before->Is.IsOpaque && Item &&
         !Items[*Item].IsReanalyzed;
}

/// The variables are unchanged, so if they are the same, so is their order.
void Plan::acceptStartup(const Facts &Found) {
  if (!ReusesStartup)
    return;
  for (const Symbol &S : Found.Symbols)
    if (const Symbol *Before = S.Is.DynamicInit ? reusable(S.Is.Key) : nullptr;
        Before && Before->Is.IsOpaque && !S.Is.IsOpaque)
      markStale(*find(S.Is.Key));
  auto HasDynamicInit = [](const Symbol &S) { return S.Is.DynamicInit; };
  auto IsNew = [&](const Symbol &S) {
    const Symbol *Before = reusable(S.Is.Key);
    return S.Is.InStartup ||
           (S.Is.DynamicInit && !(Before && Before->Is.DynamicInit));
  };
  if (any_of(Found.Symbols, IsNew) ||
      count_if(Found.Symbols, HasDynamicInit) !=
          count_if(Was.Symbols, HasDynamicInit)) {
    redoStartup();
    Widened = true;
  }
}
