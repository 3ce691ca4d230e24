//===- HeaderChanges.cpp - What an edit to the headers affects ------------===//

#include "iclang/Headers/HeaderChanges.h"
#include "bisheng-passes/Support/Assert.h"
#include "iclang/Matching.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace bisheng::iclang;

/// The language looks these up where the code does not spell them.
static constexpr StringLiteral ImplicitNames[] = {
    "await_ready",
    "await_resume",
    "await_suspend",
    "await_transform",
    "begin",
    "data",
    "end",
    "final_suspend",
    "get",
    "get_return_object",
    "get_return_object_on_allocation_failure",
    "initial_suspend",
    "promise_type",
    "return_value",
    "return_void",
    "size",
    "unhandled_exception",
    "yield_value"};

namespace {

class Comparison {
public:
  Comparison(const HeaderOutline &Old, const Summary &Cached,
             const CurrentText &Text)
      : Old(Old), New(Text.Headers), Cached(Cached), Text(Text),
        States(New.Units.size(), Same), After(Old.Units.size()) {
    for (StringRef Name : ImplicitNames)
      Implicit.insert(hashOf(Name));
    for (const Declared &D : Old.Declarations)
      if (D.Nominated)
        Nominated.insert(D.Nominated);
  }
  Expected<HeaderChanges> run();

private:
  enum State : uint8_t { Same, Edited, Changed };

  bool isOpaque(uint32_t Index) const;
  bool maySystemSpell(Hash Name) const {
    return Implicit.contains(Name) ||
           Text.Spelling.InSystemHeaders.contains(Name);
  }
  bool maySystemFind(const HeaderOutline &Side, const Declared &D) const;
  bool change(const HeaderOutline &Side, const Declared &D);
  Error change(const HeaderOutline &Side, uint32_t Index);
  Error changeBoth(uint32_t Index);
  Error checkQueries(const HeaderOutline &Side, uint32_t Index) const;
  bool mainFileProvides(Hash Name) const;
  Error compareUnits();
  Error followNames();
  Error followObservedLines();
  void noteAffected(const HeaderOutline &Side, uint32_t Index);
  Expected<LineMap *> startMoving(const HeaderFile &File);
  Error mapLines();

  const HeaderOutline &Old, &New;
  const Summary &Cached;
  const CurrentText &Text;
  DenseSet<Hash> Implicit;
  /// The namespaces whose names a using-directive or an alias may show to
  /// system headers.
  DenseSet<Hash> Nominated;
  /// Of the new units.
  std::vector<State> States;
  /// For each old unit, the new one.
  std::vector<std::optional<uint32_t>> After;
  HeaderChanges Result;
};

} // namespace

static Error refuseUnit(const HeaderOutline &Side, uint32_t Index,
                        StringRef Why) {
  const Unit &U = Side.Units[Index];
  if (U.File == Unit::System)
    return refuse("the system headers changed");
  return refuse(Side.Files[U.File].Path + ":" + Twine(U.FirstLine) + " " + Why);
}

/// Whether the bodies of a new unit that has an old one can change alone.
bool Comparison::isOpaque(uint32_t Index) const {
  auto IsOpaque = [](const Unit &U) {
    return U.HasOpaqueBodies && !U.ActsUnnamed;
  };
  const Unit &Now = New.Units[Index];
  return IsOpaque(Old.Units[*Result.Before[Index]]) &&
         (New.IsFromAST ? IsOpaque(Now) : !Now.ActsUnnamed);
}

/// Whether a system header may use what \p D declares at namespace scope,
/// other than through a template argument. The types of a function's parameters
/// are no guide to its callers, which may pass a braced list or convert.
bool Comparison::maySystemFind(const HeaderOutline &Side,
                               const Declared &D) const {
  Hash Name = D.Owner ? D.Owner : D.Name;
  if (D.IsFunction && !D.Owner && maySystemSpell(Name) &&
      (binary_search(Cached.Found.LookedUp, Name) ||
       binary_search(Old.LookedUp, Name)))
    return true;
  const DenseSet<Hash> &Spelled = Text.Spelling.InSystemHeaders;
  if (!Spelled.contains(Name))
    return false;
  if (!D.Scope || Spelled.contains(D.Scope) || Nominated.contains(D.Scope))
    return true;
  // Outside templates, a look-up by the arguments is not recorded.
  return D.IsFunction && !D.Owner &&
         any_of(drop_begin(Side.Units, D.Unit),
                [](const Unit &U) { return U.File == Unit::System; });
}

/// Returns false if no name covers the code that \p D affects.
bool Comparison::change(const HeaderOutline &Side, const Declared &D) {
  if (D.IsInert || (D.Owner && Result.Names.contains(D.Owner)))
    return true;
  Hash Name = 0;
  if (D.Owner && D.Name && !maySystemSpell(D.Name))
    Name = D.Name;
  else if ((D.Owner || D.Name) && !maySystemFind(Side, D))
    Name = D.Owner ? D.Owner : D.Name;
  if (Name)
    Result.Names.insert(Name);
  return Name;
}

Error Comparison::change(const HeaderOutline &Side, uint32_t Index) {
  const Unit &U = Side.Units[Index];
  ArrayRef<Declared> All = Side.declaredBy(Index);
  if (U.ActsUnnamed || (Side.IsFromAST && All.empty() && !U.IsPunctuation) ||
      !all_of(All, [&](const Declared &D) { return change(Side, D); }))
    return refuseUnit(Side, Index, "may affect code that does not name it");
  return Error::success();
}

Error Comparison::changeBoth(uint32_t Index) {
  States[Index] = Changed;
  std::optional<uint32_t> Before = Result.Before[Index];
  if (Before)
    if (Error E = change(Old, *Before))
      return E;
  return New.IsFromAST || !Before ? change(New, Index) : Error::success();
}

bool Comparison::mainFileProvides(Hash Name) const {
  ArrayRef<Token> Tokens = Cached.Tokens;
  return any_of(Cached.Found.Declarations, [&](const Declaration &D) {
    if (!D.ActsUnnamed)
      return D.Name == Name;
    const Token *First =
        partition_point(Tokens, [&](const Token &T) { return T.At < D.Begin; });
    for (const Token &T : ArrayRef(First, Tokens.end()))
      if (T.At > D.End || T.Kind == clang::tok::l_brace || T.Text == Name)
        return T.Text == Name;
    return false;
  });
}

/// A class template keeps the meaning that it has where it is first needed, so
/// a unit that needs one can fix the meaning for later code.
Error Comparison::checkQueries(const HeaderOutline &Side,
                               uint32_t Index) const {
  for (const Query &Asked : Side.Queries) {
    auto IsLater = [&](const Declared &D) {
      return D.Provides && D.Unit > Index && D.Name == Asked.Name;
    };
    if (Asked.Unit == Index &&
        (any_of(Side.Declarations, IsLater) || mainFileProvides(Asked.Name)))
      return refuseUnit(Side, Index, "has an effect on later templates");
  }
  return Error::success();
}

Error Comparison::compareUnits() {
  auto Heads = [](const HeaderOutline &Side) {
    return map_to_vector(Side.Units, [](const Unit &U) { return U.Head; });
  };
  Result.Before = matchInOrder(Heads(Old), Heads(New));
  for (auto [Index, Before] : enumerate(Result.Before))
    if (Before)
      After[*Before] = Index;
  for (auto [Index, Now] : enumerate(After))
    if (!Now)
      if (Error E = joinErrors(change(Old, Index), checkQueries(Old, Index)))
        return E;
  for (auto [Index, Before] : enumerate(Result.Before)) {
    if (Before && Old.Units[*Before].Body == New.Units[Index].Body)
      continue;
    States[Index] = Edited;
    if (!Before || !isOpaque(Index))
      if (Error E = changeBoth(Index))
        return E;
  }
  return Error::success();
}

/// Code that has its own line as a value is affected when it moves.
Error Comparison::followObservedLines() {
  DenseMap<uint64_t, SmallVector<uint32_t>> Lines;
  for (HeaderLine At :
       concat<const HeaderLine>(Old.Observed, Cached.Found.Observed))
    Lines[At.File].push_back(At.Line);
  for (auto [Index, U] : enumerate(Old.Units)) {
    if (Lines.empty() || U.File == Unit::System || !After[Index] ||
        States[*After[Index]] == Changed)
      continue;
    const HeaderFile &File = Old.Files[U.File];
    const Unit &Now = New.Units[*After[Index]];
    auto Observed = Lines.find(HeaderLine::keyOf(File.Path));
    if (Observed == Lines.end() || File.Content == New.Files[Now.File].Content)
      continue;
    // Even if its tokens stay, the parenthesis that closes a macro may move.
    if (any_of(Observed->second, [&, &U = U](uint32_t Line) {
          return U.FirstLine <= Line && Line <= U.LastLine;
        }))
      if (Error E = changeBoth(*After[Index]))
        return E;
  }
  return Error::success();
}

Error Comparison::followNames() {
  auto IsChanged = [&](Hash Name) { return Result.Names.contains(Name); };
  auto IsOfChangedClass = [&](const Declared &D) {
    return D.FollowsClass && IsChanged(D.Owner ? D.Owner : D.Name);
  };
  for (size_t Known = 0;
       std::exchange(Known, Result.Names.size()) != Result.Names.size();)
    for (auto [Index, Spelled] : enumerate(Text.Spelling.Units)) {
      if (States[Index] == Changed)
        continue;
      bool InBody = any_of(Spelled.Body, IsChanged);
      if (InBody)
        States[Index] = Edited;
      if ((InBody && !isOpaque(Index)) || any_of(Spelled.Head, IsChanged) ||
          any_of(Old.declaredBy(*Result.Before[Index]), IsOfChangedClass))
        if (Error E = changeBoth(Index))
          return E;
    }
  return Error::success();
}

void Comparison::noteAffected(const HeaderOutline &Side, uint32_t Index) {
  for (const Declared &D : Side.declaredBy(Index)) {
    if (D.Owner)
      Result.Owners.insert(D.Owner);
    Result.NeedsCompile |= D.IsEmitted || (D.IsTemplate && &Side == &Old);
  }
}

/// Debug information and places tell files apart by their names alone.
Expected<LineMap *> Comparison::startMoving(const HeaderFile &File) {
  auto [Known, IsNew] = Result.MovedIndices.try_emplace(
      HeaderLine::keyOf(File.Path), Result.Moved.size());
  StringRef Name = sys::path::filename(File.Path);
  SmallVector<std::string, 1> Paths = Text.Spelling.Paths.lookup(Name);
  if (any_of(Paths, [&](StringRef Path) { return Path != File.Path; }))
    return refuse("two files are named " + Name);
  if (IsNew) {
    MovedHeader &Header = Result.Moved.emplace_back();
    Header.Name = Name;
    if (!Paths.empty())
      Header.Checksum = MD5::hash(arrayRefFromStringRef(Text.Read(File.Path)));
  }
  if (Result.Moved[Known->second].Name != Name)
    return refuse("the name of " + File.Path + " has the hash of another");
  return &Result.Moved[Known->second].Lines;
}

Error Comparison::mapLines() {
  StringMap<const HeaderFile *> Current;
  for (const HeaderFile &File : New.Files)
    Current[File.Path] = &File;
  std::vector<bool> Moves(Old.Files.size());
  for (auto [Index, U] : enumerate(Old.Units)) {
    if (After[Index] && States[*After[Index]] == Same)
      continue;
    if (U.File == Unit::System)
      return refuseUnit(Old, Index, "");
    Moves[U.File] = Result.AffectsOldCode = true;
    Result.StaleLines[HeaderLine::keyOf(Old.Files[U.File].Path)].push_back(
        {U.FirstLine, U.LastLine});
    noteAffected(Old, Index);
  }
  for (auto [Index, File] : enumerate(Old.Files)) {
    const HeaderFile *Now = Current.lookup(File.Path);
    if (!Moves[Index] && Now && Now->Content == File.Content)
      continue;
    if (File.IsEmbedded || (Now && Now->IsEmbedded))
      return refuse(File.Path + " is included in the middle of other code");
    Moves[Index] = true;
    if (Error E = startMoving(File).takeError())
      return E;
  }

  for (auto [U, Index] : zip_equal(Old.Units, After)) {
    if (!Index || U.File == Unit::System || !Moves[U.File] ||
        States[*Index] == Changed)
      continue;
    uint32_t Key = HeaderLine::keyOf(Old.Files[U.File].Path);
    LineMap &Lines = Result.Moved[Result.MovedIndices.lookup(Key)].Lines;
    auto Map = [&](Span From, Span To) {
      return Old.lines(From).size() == New.lines(To).size() &&
             all_of(zip_equal(Old.lines(From), New.lines(To)), [&](auto Pair) {
               return Lines.add(std::get<0>(Pair), std::get<1>(Pair));
             });
    };
    const Unit &Now = New.Units[*Index];
    if (!Map(U.HeadLines, Now.HeadLines) ||
        (States[*Index] == Same && !Map(U.BodyLines, Now.BodyLines)))
      return refuseUnit(New, *Index, "was a part of another line");
  }
  return Error::success();
}

Expected<HeaderChanges> Comparison::run() {
  BISHENG_ASSERT(Text.Spelling.Units.size() == New.Units.size(),
                 "the spelling is of other headers");
  for (auto Step : {&Comparison::compareUnits, &Comparison::followObservedLines,
                    &Comparison::followNames, &Comparison::mapLines})
    if (Error E = (this->*Step)())
      return E;
  for (auto [Index, Is] : enumerate(States))
    if (Is != Same) {
      std::optional<uint32_t> Before = Result.Before[Index];
      if (Error E = Before ? checkQueries(Old, *Before) : Error::success())
        return E;
      if (Error E = checkQueries(New, Index))
        return E;
      Result.Affected.push_back(Index);
      noteAffected(New, Index);
    }
  if (Result.affectsCode() || !Result.Moved.empty())
    for (const HeaderOutline *Side : {&Old, &New})
      if (!Side->Obstacle.empty())
        return refuse(Side->Obstacle);
  if (Result.affectsCode() && Cached.Found.HeadersHaveEffects)
    return refuse("the headers instantiate a variable with a side effect");
  return std::move(Result);
}

Expected<HeaderChanges>
bisheng::iclang::compareHeaders(const HeaderOutline &Old, const Summary &Cached,
                                const CurrentText &New) {
  return Comparison(Old, Cached, New).run();
}

bool HeaderChanges::isStale(HeaderLine Old) const {
  auto Found = StaleLines.find(Old.File);
  return !Old.Line ||
         (Found != StaleLines.end() && any_of(Found->second, [&](Span Lines) {
            return Lines.Begin <= Old.Line && Old.Line <= Lines.End;
          }));
}

HeaderLine HeaderChanges::moved(HeaderLine Old) const {
  auto Found = MovedIndices.find(Old.File);
  if (Found == MovedIndices.end())
    return Old;
  return {Old.File, Moved[Found->second].Lines[Old.Line]};
}

std::vector<HeaderLine> HeaderChanges::moved(ArrayRef<HeaderLine> Old) const {
  std::vector<HeaderLine> Kept;
  for (HeaderLine At : Old)
    if (HeaderLine Now = moved(At); Now.Line)
      Kept.push_back(Now);
  return Kept;
}

void HeaderChanges::move(Symbol &S) const {
  for (HeaderLine &At : S.HeaderOrigins)
    At = moved(At);
}

void HeaderChanges::move(Layer &L) const {
  for (const MovedHeader &Header : Moved) {
    auto Earlier = find_if(L.Headers, [&](const MovedHeader &Other) {
      return Other.Name == Header.Name;
    });
    if (Earlier == L.Headers.end())
      L.Headers.push_back(Header);
    else
      *Earlier = {Header.Name, Earlier->Lines.then(Header.Lines),
                  Header.Checksum};
  }
  unite(L.ChangedNames, Names);
}
