//===- Plan.cpp - Decides what an edit leaves unaffected ------------------===//

#include "iclang/Plan/Plan.h"
#include "bisheng-passes/Support/Assert.h"
#include "iclang/Matching.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace bisheng::iclang;
namespace tok = clang::tok;

Plan::Plan(const Summary &Cached, ArrayRef<Token> Tokens)
    : Cached(Cached), Was(Cached.Found), Old(Cached.Tokens), New(Tokens),
      Items(Old.Items.size()), Blocks(Old.Blocks.size()),
      Symbols(Was.Symbols.size()) {
  readFacts();
  readEffects();
  matchItems();
  compareBlocks();
  compareNumbers();
}

static Hash keyOf(const Unused &Candidate, const Outline &File) {
  std::optional<uint32_t> Item = File.itemAt(Candidate.At);
  return mix(Candidate.Signature, Item ? File.Items[*Item].Key : 0);
}

/// What is said of a body may point at its parameters or initializers.
void Plan::reanalyze(Position At) {
  if (std::optional<uint32_t> Item = Old.itemAt(At))
    Items[*Item].IsReanalyzed = true;
  if (std::optional<uint32_t> First = Old.blockFrom(At))
    for (uint32_t Block :
         seq(*First, Old.Items[Old.Blocks[*First].Item].Blocks.End))
      if (Blocks[Block].Function)
        return set(Blocks[Block].IsRegenerated);
}

void Plan::readFacts() {
  DenseMap<Position, bool> IsInlined;
  for (auto [Index, S] : enumerate(Was.Symbols)) {
    SymbolIndices[S.Is.Key] = Index;
    if (S.Is.Defined)
      IsInlined[S.Is.Body] |= S.Is.Inlined;
    for (uint32_t Used : S.References)
      Symbols[Used].Users.push_back(Index);
  }
  for (const Symbol &S : Was.Symbols)
    for (Hash Key : S.Addressed)
      if (std::optional<uint32_t> Index = find(Key))
        Symbols[*Index].IsAddressed = true;
  for (const Body &B : Was.Bodies) {
    std::optional<uint32_t> Block = Old.blockAt(B.Begin);
    if (!Block || IsInlined.lookup(B.Begin))
      continue;
    ArrayRef<Token> Text = Old.tokens(Old.Blocks[*Block].Tokens);
    if (Text.front().At != B.Begin || Text.back().At != B.End ||
        hasLastingPragma(Text) || Old.itemAt(B.NameAt) != Old.itemAt(B.Begin))
      continue;
    Blocks[*Block].Function = &B;
    // The old object has no code for a function that nothing called.
    Blocks[*Block].IsRegenerated = !IsInlined.contains(B.Begin);
  }
  for (Position At : Was.Reanalyzed)
    reanalyze(At);
  for (Position At : Was.OrderSensitive) {
    reanalyze(At);
    if (std::optional<uint32_t> Block = Old.blockAt(At))
      Blocks[*Block].IsOrderSensitive = true;
    if (std::optional<uint32_t> Item = Old.itemAt(At))
      Items[*Item].IsOrderSensitive = true;
  }
  for (const Unused &Candidate : Was.StillUnused)
    UnusedBefore[keyOf(Candidate, Old)] = Candidate.IsReferenced;
}

void Plan::matchItems() {
  auto Keys = [](const Outline &File) {
    return map_to_vector(File.Items, [](auto &I) { return I.Key; });
  };
  ItemBefore = matchInOrder(Keys(Old), Keys(New));
  for (auto [Index, Before] : enumerate(ItemBefore))
    if (Before)
      Items[*Before].Now = Index;
  for (ItemState &I : Items)
    I.IsChanged = !I.Now;
}

uint32_t Plan::blockNow(uint32_t Block) const {
  uint32_t Item = Old.Blocks[Block].Item;
  BISHENG_ASSERT(Items[Item].Now, "the block's item is not in the new file");
  return New.Items[*Items[Item].Now].Blocks.Begin + Block -
         Old.Items[Item].Blocks.Begin;
}

void Plan::markEdited(uint32_t Block) {
  Blocks[Block].IsEdited = Blocks[Block].IsRegenerated = true;
  if (!Blocks[Block].Function ||
      hasLastingPragma(New.tokens(New.Blocks[blockNow(Block)].Tokens)))
    Items[Old.Blocks[Block].Item].IsChanged = true;
}

/// A block that is no body is compiled again only with its whole item.
void Plan::regenerate(uint32_t Block) {
  set(isBody(Block) ? Blocks[Block].IsRegenerated
                    : Items[Old.Blocks[Block].Item].IsChanged);
}

void Plan::compareBlocks() {
  for (auto [Index, B] : enumerate(Old.Blocks))
    if (Items[B.Item].Now && New.Blocks[blockNow(Index)].Key != B.Key)
      markEdited(Index);
}

/// The tokens of a stretch of the old file, each with its like in the new one.
static auto pairTokens(const Outline &Old, Span From, const Outline &New,
                       Span To) {
  BISHENG_ASSERT(From.End - From.Begin == To.End - To.Begin,
                 "stretches with equal keys differ in length");
  return zip_equal(Old.tokens(From), New.tokens(To));
}

void Plan::compareNumbers() {
  DenseMap<std::pair<Position, uint32_t>, int> OtherUses;
  for (const Token &T : Old.Tokens)
    if (T.Kind == ComputedNumber)
      ++OtherUses[{T.At, T.Text}];
  if (OtherUses.empty())
    return;
  for (const LineArgument &Passed : Was.Arguments)
    --OtherUses[{Passed.At, Passed.Value}];

  auto Differs = [&](Span From, Span To) {
    bool Found = false;
    for (auto [Before, Now] : pairTokens(Old, From, New, To)) {
      if (Before.Kind != ComputedNumber)
        continue;
      std::pair<Position, uint32_t> Key = {Before.At, Before.Text};
      Found |= Numbers.try_emplace(Key, Now.Text).first->second != Now.Text ||
               (Before.Text != Now.Text && OtherUses.lookup(Key));
    }
    return Found;
  };
  for (auto [State, I] : zip_equal(Items, Old.Items)) {
    if (State.IsChanged)
      continue;
    for (auto [From, To] : zip_equal(Old.outsideBlocks(I),
                                     New.outsideBlocks(New.Items[*State.Now])))
      State.IsChanged |= Differs(From, To);
    for (uint32_t Block : I.Blocks.indices())
      if (!Blocks[Block].IsEdited &&
          Differs(Old.Blocks[Block].Tokens, New.Blocks[blockNow(Block)].Tokens))
        markEdited(Block);
  }
}

/// Whether new arguments in the old code make just what a fresh compile would.
bool Plan::canPatch(const Symbol &S) const {
  SmallDenseMap<uint32_t, uint32_t> Forward, Back;
  return all_of(S.Arguments, [&](const LineArgument &Before) {
    uint32_t Now = Numbers.lookup({Before.At, Before.Value});
    return Forward.try_emplace(Before.Value, Now).first->second == Now &&
           Back.try_emplace(Now, Before.Value).first->second == Before.Value &&
           (Now == Before.Value ||
            (Before.Offset && Now > 1 && Now <= Was.MaxArgument &&
             !binary_search(S.Constants, Now)));
  });
}

static bool hasExplicitInstantiation(ArrayRef<Token> Text) {
  for (auto [Index, T] : enumerate(Text.drop_back()))
    if (startsInstantiation(Index ? Text[Index - 1].Kind : 0, T.Kind,
                            Text[Index + 1].Kind))
      return true;
  return false;
}

/// Changes the names that the changed items of \p File declare.
Error Plan::takeNames(const Outline &File, const Facts &Found,
                      function_ref<bool(uint32_t)> IsChanged) {
  auto Refuse = [&](uint32_t Item) {
    const Token &First = File.Tokens[File.Items[Item].Tokens.Begin];
    return refuse("the change at line " + Twine(First.Line) +
                  (&File == &Old ? " of the old file" : "") +
                  " may affect code that does not name it");
  };
  DenseSet<uint32_t> Explained;
  for (const Declaration &D : Found.Declarations) {
    Span Covered = File.itemsIn(D.Begin, D.End);
    for (uint32_t Item : make_filter_range(Covered.indices(), IsChanged)) {
      if (D.ActsUnnamed || Covered.End - Covered.Begin > 1 ||
          binary_search(Was.LookedUp, D.Name))
        return Refuse(Item);
      Explained.insert(Item);
      if (D.Name)
        changeName(D.Name);
    }
  }
  for (auto [Item, I] : enumerate(File.Items)) {
    if (!IsChanged(Item))
      continue;
    ArrayRef<Token> Text = File.tokens(I.Tokens);
    bool IsPunctuation = all_of(Text, [](const Token &T) {
      return T.Kind == tok::semi || T.Kind == tok::r_brace;
    });
    if (hasLastingPragma(Text) || hasExplicitInstantiation(Text) ||
        !(IsPunctuation || Explained.contains(Item)))
      return Refuse(Item);
  }
  return Error::success();
}

void Plan::followNames() {
  if (Names.empty())
    return;
  auto Mentions = [&](Span S) {
    return any_of(Old.tokens(S), [&](const Token &T) {
      return T.Kind == tok::identifier && Names.contains(T.Text);
    });
  };
  for (auto [State, I] : zip_equal(Items, Old.Items)) {
    if (State.IsChanged)
      continue;
    if (any_of(Old.outsideBlocks(I), Mentions))
      set(State.IsChanged);
    for (uint32_t Block : I.Blocks.indices())
      if (!Blocks[Block].IsEdited && Mentions(Old.Blocks[Block].Tokens)) {
        regenerate(Block);
        Blocks[Block].IsEdited = true;
      }
  }
}

Error Plan::mapLines() {
  Lines = {};
  bool IsFunction = true;
  auto Map = [&](Span From, Span To) {
    for (auto [Before, Now] : pairTokens(Old, From, New, To))
      if (Before.Kind != tok::semi && Before.Line)
        IsFunction &= Lines.add(Before.Line, Now.Line) &&
                      Lines.add(Before.Line - Before.LinesIntoMacro,
                                Now.Line - Now.LinesIntoMacro);
  };
  for (auto [State, I] : zip_equal(Items, Old.Items)) {
    if (State.IsChanged)
      continue;
    for (auto [From, To] : zip_equal(Old.outsideBlocks(I),
                                     New.outsideBlocks(New.Items[*State.Now])))
      Map(From, To);
    for (uint32_t Block : I.Blocks.indices())
      if (!Blocks[Block].Function || !Blocks[Block].IsRegenerated)
        Map(Old.Blocks[Block].Tokens, New.Blocks[blockNow(Block)].Tokens);
  }
  return IsFunction ? Error::success()
                    : refuse("a line with several declarations was split");
}

/// Code that has its own line as a value is affected when it moves.
void Plan::followLines() {
  if (Was.ObservedLines.empty())
    return;
  auto Observes = [&](const Token &T) {
    return (binary_search(Was.ObservedLines, T.Line) ||
            binary_search(Was.ObservedLines, T.Line - T.LinesIntoMacro)) &&
           Lines[T.Line] != T.Line;
  };
  auto HasMoved = [&](Span S) { return any_of(Old.tokens(S), Observes); };
  for (auto [State, I] : zip_equal(Items, Old.Items)) {
    if (any_of(Old.outsideBlocks(I), HasMoved))
      set(State.IsChanged);
    for (uint32_t Block : I.Blocks.indices())
      if (HasMoved(Old.Blocks[Block].Tokens))
        regenerate(Block);
  }
}

/// Whether the new compile can define the symbol without meeting a use of it.
bool Plan::isForcible(uint32_t Index) const {
  const Symbol::Traits &Is = Was.Symbols[Index].Is;
  return !Is.Inlined &&
         (Is.Strong || (Is.Body && !Is.NeverReused && !Is.HasEffect &&
                        !Is.Numbered && !Symbols[Index].IsRemoved));
}

void Plan::markStale(uint32_t Index) {
  set(Symbols[Index].IsStale);
  std::optional<uint32_t> Block = Old.blockAt(Was.Symbols[Index].Is.Body);
  if (isBody(Block))
    set(Blocks[*Block].IsRegenerated);
}

void Plan::markUsersStale(uint32_t Index) {
  for (SmallVector<uint32_t> Pending = {Index}; !Pending.empty();) {
    SymbolState &Next = Symbols[Pending.pop_back_val()];
    if (std::exchange(Next.AreUsersStale, true))
      continue;
    for (uint32_t User : Next.Users) {
      markStale(User);
      if (!isForcible(User))
        Pending.push_back(User);
    }
  }
}

void Plan::followSymbols() {
  // The numbers within a function are safe while its body is skipped.
  auto IsInBody = [&](Position At) { return isBody(Old.blockAt(At)); };
  for (auto [Index, S] : enumerate(Was.Symbols)) {
    SymbolState &State = Symbols[Index];
    bool IsStale = State.IsStale || S.Is.NeverReused ||
                   (S.Is.HasEffect && !Replays) || !canPatch(S) ||
                   (S.Is.Numbered && (Was.NumbersAcrossFunctions ||
                                      !all_of(S.UnnamedTypes, IsInBody)));
    for (Position At : S.Origins) {
      std::optional<uint32_t> Item = Old.itemAt(At), Block = Old.blockAt(At);
      State.IsRemoved |= Item && Items[*Item].IsChanged;
      if (isBody(Block)) {
        IsStale |= Blocks[*Block].IsRegenerated;
        State.IsRemoved |= Blocks[*Block].IsEdited && At != S.Is.Body;
      }
    }
    State.IsRemoved |= any_of(
        S.HeaderOrigins, [&](HeaderLine At) { return Headers.isStale(At); });
    if (S.Is.Defined ? !IsStale && !State.IsRemoved : !State.IsRemoved)
      continue;
    markStale(Index);
    // An undefined function's users spell its name, if its declaration changed.
    if (S.Is.Defined && !isForcible(Index))
      markUsersStale(Index);
  }
}

Error Plan::checkOrder() const {
  if (any_of(Items,
             [](auto &I) { return I.IsOrderSensitive && I.IsChanged; }) ||
      any_of(Blocks, [](auto &B) { return B.IsOrderSensitive && B.IsEdited; }))
    return refuse("later code depends on the code that changed");
  return Error::success();
}

void Plan::listSkipped() {
  Skipped.clear();
  for (auto [Index, B] : enumerate(Old.Blocks)) {
    const Body *Function = Blocks[Index].Function;
    if (!Function || Blocks[Index].IsRegenerated || Items[B.Item].IsChanged)
      continue;
    // Up to a body, the tokens of the two files correspond.
    uint32_t Back = 0;
    while (Old.Tokens[B.Tokens.Begin - Back].At > Function->NameAt)
      ++Back;
    uint32_t Name = New.Blocks[blockNow(Index)].Tokens.Begin - Back;
    Skipped.insert({New.Tokens[Name].At, Function->Ordinal});
  }
}

bool Plan::followHeaders(HeaderChanges Edit) {
  Headers = std::move(Edit);
  Names.insert_range(Headers.Names);
  Widened = false;
  followNames();
  followSymbols();
  return Widened;
}

Error Plan::propagate() {
  do {
    Widened = false;
    if (Error E = takeNames(
            Old, Was, [&](uint32_t Item) { return Items[Item].IsChanged; }))
      return E;
    followNames();
    if (Widened)
      continue;
    if (Error E = mapLines())
      return E;
    followLines();
    followSymbols();
    followEffects();
    followStartup();
  } while (Widened);
  listSkipped();
  return checkOrder();
}

std::optional<uint32_t> Plan::find(Hash Key) const {
  auto Found = SymbolIndices.find(Key);
  if (Found == SymbolIndices.end())
    return std::nullopt;
  return Found->second;
}

const Symbol *Plan::reusable(Hash Key) const {
  std::optional<uint32_t> Index = find(Key);
  if (!Index || Symbols[*Index].IsStale)
    return nullptr;
  const Symbol &S = Was.Symbols[*Index];
  return S.Is.Defined && !S.Is.Inlined ? &S : nullptr;
}

bool Plan::isCodeless(Hash Key) const {
  return binary_search(Was.Codeless, Key) ||
         (!Headers.affectsCode() &&
          binary_search(Was.CodelessWithHeaders, Key));
}

bool Plan::mustEmit(Hash Key) const {
  std::optional<uint32_t> Index = find(Key);
  return Index && Was.Symbols[*Index].Is.Defined && Symbols[*Index].IsStale &&
         any_of(Symbols[*Index].Users,
                [&](uint32_t User) { return !Symbols[User].IsStale; });
}

bool Plan::wasImported(Hash Key) const {
  std::optional<uint32_t> Index = find(Key);
  return Index && !Was.Symbols[*Index].Is.Defined &&
         any_of(Symbols[*Index].Users,
                [&](uint32_t User) { return !Symbols[User].IsStale; });
}

std::optional<bool> Plan::assumesNoUnwind(Hash Caller, Hash Callee) const {
  std::optional<uint32_t> From = find(Caller), To = find(Callee);
  if (!From || !To || Symbols[*From].IsRemoved || Symbols[*To].IsStale)
    return std::nullopt;
  const Symbol &Before = Was.Symbols[*From];
  if (is_contained(Before.AssumedNoUnwind, Callee))
    return Was.Symbols[*To].Is.NoUnwind;
  return is_contained(Before.References, *To) ? std::optional(false)
                                              : std::nullopt;
}

bool Plan::isAddressed(Hash Key) const {
  std::optional<uint32_t> Index = find(Key);
  return Index && Symbols[*Index].IsAddressed;
}

bool Plan::reusesThrowingCode() const {
  return any_of(Was.Symbols, [&](const Symbol &S) {
    return S.Is.HasCode && !S.Is.NoUnwind && reusable(S.Is.Key);
  });
}

std::optional<uint32_t> Plan::keptItem(uint32_t NewItem) const {
  std::optional<uint32_t> Item = ItemBefore[NewItem];
  return Item && !Items[*Item].IsChanged ? Item : std::nullopt;
}

Plan::Use Plan::useOf(const Unused &Candidate) const {
  // Whatever can use a new or a local declaration has been analysed.
  std::optional<uint32_t> Item = New.itemAt(Candidate.At);
  std::optional<uint32_t> Block = keptBlock(New.blockAt(Candidate.At));
  if ((Item ? !keptItem(*Item)
            : (!Candidate.SymbolKey || Headers.affectsCode()) &&
                  Names.contains(Candidate.Name)) ||
      isBody(Block))
    return Use::Unknown;
  auto Before = UnusedBefore.find(keyOf(Candidate, New));
  if (Before == UnusedBefore.end())
    return Use::Used;
  return Before->second && !Candidate.IsReferenced ? Use::Referenced
                                                   : Use::Unknown;
}
