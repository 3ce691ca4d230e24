//===- Unaffected.cpp - Proves that an edit needs no compile --------------===//

#include "iclang/Headers/Unaffected.h"
#include "bisheng-passes/Support/Assert.h"
#include <deque>

using namespace llvm;
using namespace bisheng::iclang;
namespace tok = clang::tok;

namespace {

/// A clean check, and where its units are in the file.
struct AlignedCheck {
  HeaderOutline Outline;
  /// By the file's units, the check's. Those that follow a unit which the file
  /// lacks, or has further down, are left out.
  DenseMap<uint32_t, uint32_t> Units;
  DenseSet<uint32_t> Shared;
};

} // namespace

/// Says why the old code may be affected, if so.
static Error checkCode(const Summary &Cached, ArrayRef<Token> Tokens,
                       const HeaderChanges &Edit) {
  const Facts &Was = Cached.Found;
  if (!Edit.affectsCode())
    return Error::success();
  if (Edit.NeedsCompile)
    return refuse("a template or a definition is affected");
  if (!Was.Reanalyzed.empty() || !Was.Effect.Causes.empty())
    return refuse("an instantiation has a side effect");
  for (auto [Index, T] : enumerate(Tokens)) {
    if (T.Kind != tok::identifier)
      continue;
    if (Edit.Names.contains(T.Text))
      return refuse("the source spells a changed name");
    // Where all of its functions are defined, a field may be called unused.
    if (Edit.Owners.contains(T.Text) && Index + 1 < Tokens.size() &&
        Tokens[Index + 1].Kind == tok::coloncolon)
      return refuse("the source may define members of an affected class");
  }
  for (const Symbol &S : Was.Symbols)
    if (any_of(S.HeaderOrigins,
               [&](HeaderLine At) { return Edit.isStale(At); }))
      return refuse("the object has affected code");
  return Error::success();
}

static Hash identify(const Unit &U) {
  return mix(mix(U.Head, U.Body), U.FirstLine);
}

static AlignedCheck align(HeaderOutline Checked, const HeaderOutline &File) {
  DenseMap<Hash, uint32_t> Indices;
  for (auto [Index, U] : enumerate(File.Units))
    Indices.try_emplace(identify(U), Index);
  AlignedCheck Aligned;
  uint32_t Latest = 0;
  for (auto [Index, U] : enumerate(Checked.Units)) {
    if (U.File == Unit::System)
      continue;
    auto Found = Indices.find(identify(U));
    if (Found == Indices.end())
      break;
    Aligned.Shared.insert(Found->second);
    if (Found->second >= Latest)
      Aligned.Units[Latest = Found->second] = Index;
  }
  Aligned.Outline = std::move(Checked);
  return Aligned;
}

/// Whether the units that only the file has may change what \p Index means.
static bool hasOtherContext(uint32_t Index, const AlignedCheck &Check,
                            const HeaderOutline &File,
                            const HeaderSpelling::Identifiers &Spelled) {
  for (const Declared &D : File.Declarations) {
    if (D.Unit >= Index)
      break;
    if (Check.Shared.contains(D.Unit) || D.Owner || (D.IsClass && !D.Provides))
      continue;
    if (D.IsUsingDirective || is_contained(Spelled.Head, D.Name) ||
        is_contained(Spelled.Body, D.Name))
      return true;
  }
  // A pragma may turn a warning on.
  return any_of(seq(Index), [&](uint32_t Other) {
    const Unit &U = File.Units[Other];
    return U.File != Unit::System && U.ActsUnnamed &&
           !Check.Shared.contains(Other);
  });
}

/// Gives the unit \p To what \p Source says of its unit \p From.
static void adopt(HeaderOutline &Headers, uint32_t To,
                  const HeaderOutline &Source, uint32_t From) {
  Headers.Units[To].HasOpaqueBodies = Source.Units[From].HasOpaqueBodies;
  Headers.Units[To].ActsUnnamed |= Source.Units[From].ActsUnnamed;
  for (Declared D : Source.declaredBy(From)) {
    D.Unit = To;
    Headers.Declarations.push_back(D);
  }
  for (const Query &Asked : Source.Queries)
    if (Asked.Unit == From)
      Headers.Queries.push_back({To, Asked.Name});
}

Expected<Unaffected> bisheng::iclang::proveUnaffected(
    const HeaderOutline &Old, const Summary &Cached, const CurrentText &New,
    const HeaderChanges &Guess, function_ref<HeaderCheck(StringRef)> Check) {
  if (Error E = checkCode(Cached, New.Tokens, Guess))
    return E;

  // The affected files, the last first, since it may include the others. Each
  // check costs about as much as the compile that it may spare.
  constexpr size_t MaxChecks = 2;
  DenseSet<uint64_t> ToCheck(from_range, make_first_range(Guess.StaleLines));
  for (uint32_t Index : Guess.Affected)
    ToCheck.insert(HeaderLine::keyOf(
        New.Headers.Files[New.Headers.Units[Index].File].Path));
  std::deque<AlignedCheck> Checks;
  for (const Unit &U : reverse(New.Headers.Units)) {
    if (U.File == Unit::System || ToCheck.empty())
      continue;
    const HeaderFile &File = New.Headers.Files[U.File];
    if (!ToCheck.contains(HeaderLine::keyOf(File.Path)))
      continue;
    if (Checks.size() == MaxChecks)
      return refuse("the edit affects several headers");
    HeaderCheck Alone = Check(File.Path);
    if (!Alone.IsClean)
      return refuse(File.Path + " does not compile quietly by itself");
    for (const HeaderFile &Included : Alone.Outline.Files)
      ToCheck.erase(HeaderLine::keyOf(Included.Path));
    Checks.push_back(align(std::move(Alone.Outline), New.Headers));
  }
  if (!ToCheck.empty())
    return refuse("a header is no longer included");
  auto CheckOf = [&](uint32_t Index) -> const AlignedCheck * {
    auto Found =
        find_if(Checks, [&](auto &Each) { return Each.Units.contains(Index); });
    return Found == Checks.end() ? nullptr : &*Found;
  };

  BISHENG_ASSERT(Guess.Before.size() == New.Headers.Units.size(),
                 "the comparison is of other headers");
  HeaderOutline Headers = New.Headers;
  Headers.Declarations.clear();
  for (auto [Index, Before] : enumerate(Guess.Before)) {
    if (Before && !binary_search(Guess.Affected, Index))
      adopt(Headers, Index, Old, *Before);
    else if (const AlignedCheck *Checked = CheckOf(Index))
      adopt(Headers, Index, Checked->Outline, Checked->Units.lookup(Index));
    else
      return refuse("a header means something else by itself");
  }
  Headers.IsFromAST = true;
  Expected<HeaderChanges> Edit = compareHeaders(
      Old, Cached, {Headers, New.Spelling, New.Tokens, New.Read});
  if (!Edit)
    return Edit.takeError();
  if (Error E = checkCode(Cached, New.Tokens, *Edit))
    return E;
  for (uint32_t Index : Edit->Affected)
    if (const AlignedCheck *Checked = CheckOf(Index);
        !Checked ||
        hasOtherContext(Index, *Checked, Headers, New.Spelling.Units[Index]))
      return refuse("a header may mean something else by itself");

  Headers.Obstacle = Old.Obstacle;
  Headers.Observed = Edit->moved(Old.Observed);
  Headers.LookedUp = Old.LookedUp;
  for (const AlignedCheck &Checked : Checks) {
    unite(Headers.Observed, Checked.Outline.Observed);
    unite(Headers.LookedUp, Checked.Outline.LookedUp);
  }
  return Unaffected{std::move(*Edit), std::move(Headers)};
}
