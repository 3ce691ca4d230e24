//===- Acceptance.cpp - Checks a plan against the compile that it led to --===//

#include "bisheng-passes/Support/Assert.h"
#include "iclang/Plan/Plan.h"

using namespace llvm;
using namespace bisheng::iclang;

std::optional<uint32_t>
Plan::keptBlock(std::optional<uint32_t> NewBlock) const {
  if (!NewBlock)
    return std::nullopt;
  uint32_t NewItem = New.Blocks[*NewBlock].Item;
  std::optional<uint32_t> Item = keptItem(NewItem);
  if (!Item)
    return std::nullopt;
  return Old.Items[*Item].Blocks.Begin + *NewBlock -
         New.Items[NewItem].Blocks.Begin;
}

Error Plan::acceptSyntax(const Facts &Found) {
  if (Found.NumbersAcrossFunctions && !Was.NumbersAcrossFunctions)
    return refuse("an unnamed type is numbered after those in skipped code");
  for (Position At : Found.OrderSensitive) {
    std::optional<uint32_t> Item = New.itemAt(At);
    std::optional<uint32_t> Kept = Item ? keptItem(*Item) : std::nullopt;
    std::optional<uint32_t> Block = keptBlock(New.blockAt(At));
    if ((Item && !Kept) || (Block && Blocks[*Block].IsEdited))
      return refuse("later code depends on the code that changed");
  }
  if (Error E =
          takeNames(New, Found, [&](uint32_t Item) { return !keptItem(Item); }))
    return E;
  // A name that nothing else spells is no reason to compile again.
  Widened = false;
  followNames();

  DenseSet<uint32_t> Opaque;
  for (const Body &B : Found.Bodies)
    if (std::optional<uint32_t> Block = keptBlock(New.blockAt(B.Begin)))
      Opaque.insert(*Block);
  for (auto [Index, B] : enumerate(Blocks))
    if (B.IsEdited && !Opaque.contains(Index))
      set(Items[Old.Blocks[Index].Item].IsChanged);
  for (Position NameAt : Found.Missing)
    for (uint32_t Item : New.itemsIn(NameAt, NameAt).indices())
      for (uint32_t NewBlock : New.Items[Item].Blocks.indices())
        if (std::optional<uint32_t> Block = keptBlock(NewBlock))
          set(Blocks[*Block].IsRegenerated);
  if (!Found.Missing.empty() && !Widened)
    return refuse("a skipped function is needed");
  return Error::success();
}

/// Any caller may rely on a function not throwing. One that was generated later
/// has no landing pad for it. And whatever the order, the back end leaves the
/// call out of the caller's table of call sites, so an exception would end the
/// program there.
void Plan::acceptUnwinding(uint32_t Index, const Symbol &Now) {
  const Symbol &Before = Was.Symbols[Index];
  bool HasFlipped = Before.Is.NoUnwind != Now.Is.NoUnwind;
  if (Before.Is.Inlined &&
      (HasFlipped || Before.AssumedNoUnwind != Now.AssumedNoUnwind))
    markStale(Index);
  if (!HasFlipped)
    return;
  DenseSet<uint32_t> Seen;
  for (SmallVector<uint32_t> Pending = {Index}; !Pending.empty();)
    for (uint32_t User : Symbols[Pending.pop_back_val()].Users) {
      // The rest are tables, or thunks and wrappers, which clean nothing up.
      const Symbol::Traits &Caller = Was.Symbols[User].Is;
      if (!(Caller.HasCode || Caller.Serial || Caller.Inlined) ||
          !Seen.insert(User).second)
        continue;
      markStale(User);
      // It is likely to flip in turn, which would take another round.
      if (Caller.NoUnwind && Before.Is.NoUnwind)
        Pending.push_back(User);
    }
}

/// A static function's first instruction may depend on all of its users.
void Plan::acceptAddresses(const Facts &Found) {
  auto TakesAny = [](const Symbol &S) { return !S.Addressed.empty(); };
  if (none_of(Found.Symbols, TakesAny) && none_of(Was.Symbols, TakesAny))
    return;
  DenseSet<Hash> Live = liveSymbols(Found), Taken;
  for (const Symbol &S : Found.Symbols)
    if (Live.contains(S.Is.Key))
      Taken.insert_range(S.Addressed);
  for (auto [S, State] : zip_equal(Was.Symbols, Symbols))
    if (!State.IsStale && Live.contains(S.Is.Key))
      Taken.insert_range(S.Addressed);
  for (auto [Index, S] : enumerate(Was.Symbols))
    if (bool Now = Taken.contains(S.Is.Key);
        Live.contains(S.Is.Key) &&
        std::exchange(Symbols[Index].IsAddressed, Now) != Now) {
      markStale(Index);
      Widened = true;
    }
}

Error Plan::acceptSymbols(const Facts &Found) {
  std::vector<bool> IsProvided(Symbols.size());
  for (const Symbol &Now : Found.Symbols) {
    std::optional<uint32_t> Index = find(Now.Is.Key);
    if (!Index)
      continue;
    const Symbol::Traits &Before = Was.Symbols[*Index].Is;
    IsProvided[*Index] = Now.Is.Defined || Now.Is.Elided;
    if (Before.Defined && !IsProvided[*Index] && !Symbols[*Index].IsRemoved)
      return refuse("a symbol is no longer defined");
    // A reference depends on whether the file has the definition.
    if (Before.Defined != IsProvided[*Index] ||
        Before.ImportedAs != Now.Is.ImportedAs)
      markUsersStale(*Index);
    else if (Now.Is.Elided && Now.Is.Inlined)
      markStale(*Index);
    else if (Now.Is.Defined)
      acceptUnwinding(*Index, Now);
  }
  DenseSet<Hash> Live;
  for (auto [Index, S] : enumerate(Was.Symbols)) {
    if (!S.Is.Required || IsProvided[Index])
      continue;
    if (Symbols[Index].IsRemoved) {
      markUsersStale(Index);
      continue;
    }
    // Some, such as a thread-local variable's wrapper, come only with a use.
    if (Live.empty())
      Live = liveSymbols(Found);
    if (Symbols[Index].IsStale || !Live.contains(S.Is.Key))
      return refuse("a symbol may no longer be emitted");
  }
  return Error::success();
}

/// Some warnings come once, at the first use. If that use is gone, the next may
/// be in skipped code.
Error Plan::acceptMessages(const Facts &Found) {
  // Code is named by its place in the old file, where it has one.
  auto Code = [](std::optional<uint32_t> Item, std::optional<uint32_t> Block) {
    return mix(Item ? *Item + 1 : 0, Block ? *Block + 1 : 0);
  };
  DenseMap<Hash, int> Given;
  DenseSet<std::pair<Hash, Hash>> AskedBy;
  for (const Message &M : Found.Messages) {
    ++Given[M.Text];
    std::optional<uint32_t> Item = New.itemAt(M.At);
    AskedBy.insert({M.Text, Code(Item ? keptItem(*Item) : std::nullopt,
                                 keptBlock(New.blockFrom(M.At)))});
  }
  for (const Message &M : Was.Messages) {
    std::optional<uint32_t> Item = Old.itemAt(M.At);
    std::optional<uint32_t> Block = Old.blockFrom(M.At);
    bool IsChanged = Item && Items[*Item].IsChanged;
    bool IsEdited = IsChanged || (Block && Blocks[*Block].IsEdited);
    if (IsEdited && !M.IsFromInstantiation)
      continue;
    if (--Given[M.Text] < 0 ||
        (IsEdited &&
         !AskedBy.contains(
             {M.Text, IsChanged ? Code({}, {}) : Code(Item, Block)})))
      return refuse("a warning may have moved");
  }
  return Error::success();
}

/// A use that may have gone with the edit is looked for in earnest, by treating
/// the declaration as changed.
Error Plan::acceptUses(const Facts &Found) {
  if (Found.AssumedUsed.empty())
    return Error::success();
  DenseSet<Hash> Live = liveSymbols(Found), SpelledInOldText;
  for (auto [State, I] : zip_equal(Items, Old.Items)) {
    SmallVector<Span> Parts;
    for (uint32_t Block : I.Blocks.indices())
      if (Blocks[Block].IsEdited)
        Parts.push_back(Old.Blocks[Block].Tokens);
    if (State.IsChanged)
      Parts = {I.Tokens};
    else if (!Parts.empty())
      Parts.append(Old.outsideBlocks(I));
    for (Span Part : Parts)
      for (const Token &T : Old.tokens(Part))
        SpelledInOldText.insert(T.Text);
  }
  auto MayBeSpelled = [&](Hash Name) {
    return Name ? SpelledInOldText.contains(Name) : !SpelledInOldText.empty();
  };
  // The old text of the headers is not kept.
  auto MayBeInHeaders = [&](const Unused &Candidate) {
    return Headers.affectsCode() &&
           (!Candidate.Class || Headers.Owners.contains(Candidate.Class));
  };

  for (const Unused &Candidate : Found.AssumedUsed) {
    // A template that refers to it uses it only as long as it is instantiated.
    bool IsSure =
        find(Candidate.SymbolKey)
            ? Live.contains(Candidate.SymbolKey)
            : !MayBeInHeaders(Candidate) &&
                  (!MayBeSpelled(Candidate.IsReferenced && Candidate.SymbolKey
                                     ? 0
                                     : Candidate.Name) ||
                   !MayBeSpelled(Candidate.Class));
    if (IsSure)
      continue;
    std::optional<uint32_t> Item = New.itemAt(Candidate.At);
    if (Item)
      set(Items[*ItemBefore[*Item]].IsChanged);
    else if (Candidate.Name && !Candidate.SymbolKey)
      changeName(Candidate.Name);
    else
      return refuse("a header's static may have lost its last use");
  }
  return Error::success();
}

Expected<bool> Plan::accept(const Facts &Found) {
  BISHENG_ASSERT(!Widened, "a plan is used only at its fixed point");
  if (!Found.Obstacle.empty())
    return refuse(Found.Obstacle);
  if (Error E = acceptSyntax(Found))
    return E;
  acceptEffects(Found.Effect);
  acceptStartup(Found);
  if (Widened)
    return false;
  if (Error E = acceptSymbols(Found))
    return E;
  if (!Widened)
    acceptAddresses(Found);
  acceptInlining(Found.Order);
  if (Widened)
    return false;
  if (Error E = acceptMessages(Found))
    return E;
  if (Error E = acceptUses(Found))
    return E;
  return !Widened;
}

DenseSet<Hash> Plan::liveSymbols(const Facts &Found) const {
  DenseMap<Hash, const Symbol *> Generated;
  std::vector<bool> HasUser(Found.Symbols.size());
  for (const Symbol &S : Found.Symbols) {
    if (S.Is.Defined)
      Generated[S.Is.Key] = &S;
    for (uint32_t Used : S.References)
      HasUser[Used] = true;
  }

  DenseSet<Hash> Live;
  auto Reach = [&](Hash Root) {
    for (SmallVector<Hash> Pending = {Root}; !Pending.empty();) {
      Hash Key = Pending.pop_back_val();
      if (!Live.insert(Key).second)
        continue;
      if (const Symbol *Now = Generated.lookup(Key))
        for (uint32_t Used : Now->References)
          Pending.push_back(Found.Symbols[Used].Is.Key);
      else if (std::optional<uint32_t> Index = find(Key);
               Index && !Symbols[*Index].IsStale)
        for (uint32_t Used : Was.Symbols[*Index].References)
          Pending.push_back(Was.Symbols[Used].Is.Key);
    }
  };
  // Clang also emits a few symbols that nothing ends up referring to. Others
  // lack a user only because the new compile was told to emit them.
  auto HadUser = [&](Hash Key) {
    std::optional<uint32_t> Index = find(Key);
    return Index && any_of(Symbols[*Index].Users, [&](uint32_t User) {
             return !Symbols[*Index].IsStale || !Symbols[User].IsStale;
           });
  };
  for (auto [S, IsUsed] : zip_equal(Found.Symbols, HasUser))
    if ((S.Is.Defined || S.Is.Elided) &&
        (S.Is.Strong || (!IsUsed && !HadUser(S.Is.Key))))
      Reach(S.Is.Key);
  for (auto [S, State] : zip_equal(Was.Symbols, Symbols))
    if (S.Is.Defined && !S.Is.Required && !State.IsStale && State.Users.empty())
      Reach(S.Is.Key);
  return Live;
}
