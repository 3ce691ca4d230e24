//===- ArchiveOrder.cpp - Where GNU ld and lld take different libraries ---===//
//
// GNU ld is done with an archive once it has passed it, and lld is not. So in
//
//   ld liba.a main.o libb.so
//
// a symbol that main.o needs, and both libraries define, is libb's to GNU ld
// and liba's to lld. Without libb, GNU ld leaves it undefined, which a shared
// library allows. The same goes for a shared library that --as-needed drops.
//
// We follow GNU ld's pass over the files that lld has found, which include
// those that scripts such as libc.so name. Wherever lld would go back for a
// symbol, GNU ld has to arrive at the same definition.
//
//===----------------------------------------------------------------------===//

#include "ELF/Config.h"
#include "ELF/InputFiles.h"
#include "lld/bisheng/GnuLd.h"
#include "lld/bisheng/Objects.h"
#include "lld/bisheng/ProfileRuntime.h"
#include "lld/bisheng/SymbolHooks.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace bisheng;
using lld::elf::InputFile;
using lld::elf::SharedFile;

namespace {

struct State {
  bool IsNeeded = false;
  /// By an object, and not only by shared libraries.
  bool IsNeededByObject = false;
  /// GNU ld's choice.
  const InputFile *Definer = nullptr;
  /// lld's, among the files that were passed before the symbol was needed.
  const InputFile *Passed = nullptr;
};

struct Input {
  const InputFile *File;
  bool IsTaken = false;
  /// Of a file that is taken only if one of them is needed.
  SmallVector<State *, 0> Definitions = {};
};

class Resolver {
public:
  void need(StringRef Name, const InputFile *By = nullptr);
  /// The files of a group, or one file or archive outside any.
  void addGroup(MutableArrayRef<Input> Group);
  /// Returns a symbol on which the linkers disagree, or null.
  const StringMapEntry<State> *findDifference() const;

private:
  template <typename Visitor>
  void forEachSymbol(const InputFile &File, Visitor Visit);
  void take(Input &Which);
  bool takeIfNeeded(Input &Which);
  void pass(Input &Which);
  bool search(MutableArrayRef<Input> Archive);

  StringMap<State> Symbols;
  /// Those that were needed after a file that has them was passed.
  std::vector<const StringMapEntry<State> *> NeededLate;
};

} // namespace

static bool isOptional(const InputFile &File) {
  const auto *Library = dyn_cast<SharedFile>(&File);
  return Library ? !Library->isNeeded : File.lazy;
}

/// A library may be named twice, and by two paths.
static bool isSameFile(const InputFile &A, const InputFile &B) {
  return &A == &B || A.mb.getBuffer() == B.mb.getBuffer();
}

template <typename Visitor>
void Resolver::forEachSymbol(const InputFile &File, Visitor Visit) {
  forEachGlobalSymbol(File.mb, [&](GlobalSymbol Symbol) {
    Symbol.Name = Symbol.Name.split("@@").first;
    if (!Symbol.IsTiedToVersion)
      Visit(Symbol);
  });
}

void Resolver::need(StringRef Name, const InputFile *By) {
  StringMapEntry<State> &Entry = *Symbols.try_emplace(Name).first;
  State &Known = Entry.second;
  Known.IsNeededByObject |= !isa_and_nonnull<SharedFile>(By);
  if (!std::exchange(Known.IsNeeded, true) && Known.Passed && !Known.Definer)
    NeededLate.push_back(&Entry);
}

void Resolver::take(Input &Which) {
  Which.IsTaken = true;
  const StringSet<> &Wrapped = gnu::requestOfLink()->Wrapped;
  forEachSymbol(*Which.File, [&](GlobalSymbol Symbol) {
    StringRef Name = Symbol.Name, Real = Name;
    if (!Symbol.IsUndefined) {
      if (State &Known = Symbols[Name]; !Known.Definer)
        Known.Definer = Which.File;
    } else if (Symbol.IsWeak) {
      return;
    } else if (Wrapped.contains(Name)) {
      need(("__wrap_" + Name).str(), Which.File);
    } else {
      bool IsReal = Real.consume_front("__real_") && Wrapped.contains(Real);
      need(IsReal ? Real : Name, Which.File);
    }
  });
}

bool Resolver::takeIfNeeded(Input &Which) {
  if (Which.IsTaken || none_of(Which.Definitions, [](const State *Known) {
        return Known->IsNeeded && !Known->Definer;
      }))
    return false;
  take(Which);
  return true;
}

void Resolver::pass(Input &Which) {
  if (!isOptional(*Which.File))
    return take(Which);
  forEachSymbol(*Which.File, [&](GlobalSymbol Symbol) {
    if (!Symbol.IsUndefined)
      Which.Definitions.push_back(&Symbols[Symbol.Name]);
  });
  if (takeIfNeeded(Which))
    return;
  // lld keeps the first, but prefers a shared library to an archive.
  for (State *Known : Which.Definitions)
    if (!Known->IsNeeded &&
        (!Known->Passed || (Known->Passed->lazy && !Which.File->lazy)))
      Known->Passed = Which.File;
}

/// Returns whether it took anything.
bool Resolver::search(MutableArrayRef<Input> Archive) {
  bool HasTaken = false;
  for (bool HasGrown = true; std::exchange(HasGrown, false);)
    for (Input &Member : Archive)
      if (takeIfNeeded(Member))
        HasTaken = HasGrown = true;
  return HasTaken;
}

/// Removes the first files of \p Rest that have one key, and returns them.
template <typename Function>
static MutableArrayRef<Input> takeRun(MutableArrayRef<Input> &Rest,
                                      Function KeyOf) {
  MutableArrayRef<Input> Run = Rest.take_while([&](const Input &Each) {
    return KeyOf(*Each.File) == KeyOf(*Rest.front().File);
  });
  Rest = Rest.drop_front(Run.size());
  return Run;
}

void Resolver::addGroup(MutableArrayRef<Input> Group) {
  SmallVector<MutableArrayRef<Input>> Archives;
  while (!Group.empty()) {
    Archives.push_back(takeRun(
        Group, [](const InputFile &File) { return File.archiveName.str(); }));
    for (Input &Each : Archives.back())
      pass(Each);
    search(Archives.back());
  }
  for (bool HasGrown = Archives.size() > 1; std::exchange(HasGrown, false);)
    for (MutableArrayRef<Input> Archive : Archives)
      HasGrown |= search(Archive);
}

static bool differs(const State &Known) {
  if (Known.Definer && isSameFile(*Known.Definer, *Known.Passed))
    return false;
  if (Known.Passed->lazy)
    return true;
  // Any object overrides a shared library. What nothing else defines can come
  // only from this one at run time.
  return Known.IsNeededByObject && Known.Definer &&
         (Known.Definer->lazy || isa<SharedFile>(Known.Definer));
}

const StringMapEntry<State> *Resolver::findDifference() const {
  for (const StringMapEntry<State> *Entry : NeededLate)
    if (differs(Entry->second))
      return Entry;
  return nullptr;
}

void bisheng::beforeReadingInputs(lld::elf::Ctx &Link,
                                  ArrayRef<std::unique_ptr<InputFile>> Files) {
  if (!gnu::requestOfLink())
    return;
  // Each linker gets the profile runtime in a place that suits it.
  std::vector<Input> Inputs;
  for (const std::unique_ptr<InputFile> &File : Files)
    if (!isa<lld::elf::BinaryFile>(*File) &&
        !isProfileRuntime(File->archiveName))
      Inputs.push_back({File.get()});

  Resolver Pass;
  Pass.need(Link.arg.entry);
  for (StringRef Name : Link.arg.undefined)
    Pass.need(Name);
  for (MutableArrayRef<Input> Rest = Inputs; !Rest.empty();)
    Pass.addGroup(
        takeRun(Rest, [](const InputFile &File) { return File.groupId; }));
  if (const StringMapEntry<State> *Entry = Pass.findDifference())
    gnu::warnOfDifference("takes " + Entry->first() + " from " +
                          toStr(Link, Entry->second.Passed) +
                          ", which comes before its use");
}
