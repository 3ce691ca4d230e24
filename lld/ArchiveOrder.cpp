//===- ArchiveOrder.cpp - Where GNU ld and lld take different libraries ---===//

#include "lld/ArchiveOrder.h"
#include "lld/Objects.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"

using namespace llvm;
using namespace bisheng;

namespace {

class Resolver {
public:
  void add(const LinkInputs::Place &Input);

  std::string TakenLater;

private:
  void addObject(MemoryBufferRef Object, StringRef Path);
  void addArchive(const object::Archive &Library, StringRef Path);

  struct State {
    bool IsNeeded = false, IsDefined = false;
    /// The first archive that was passed with its definition left in it.
    StringRef PassedIn;
  };
  StringMap<State> Symbols;
};

} // namespace

void Resolver::addObject(MemoryBufferRef Object, StringRef Path) {
  forEachGlobalSymbol(Object, [&](GlobalSymbol Symbol) {
    State &Known = Symbols[Symbol.Name];
    if (Symbol.IsUndefined)
      Known.IsNeeded |= !Symbol.IsWeak;
    else if (!std::exchange(Known.IsDefined, true) && Known.IsNeeded &&
             !Known.PassedIn.empty() && Known.PassedIn != Path)
      TakenLater = Symbol.Name;
  });
}

void Resolver::addArchive(const object::Archive &Library, StringRef Path) {
  std::vector<std::pair<object::Archive::Symbol, State *>> Offers;
  for (const object::Archive::Symbol &Offer : Library.symbols())
    Offers.emplace_back(Offer, &Symbols[Offer.getName()]);
  for (bool HasGrown = true; std::exchange(HasGrown, false);)
    for (auto [Offer, Known] : Offers) {
      if (!Known->IsNeeded || Known->IsDefined)
        continue;
      if (auto Member = expectedToOptional(Offer.getMember()))
        if (auto Object = expectedToOptional(Member->getMemoryBufferRef()))
          addObject(*Object, Path);
      HasGrown = Known->IsDefined = true;
    }
  for (State *Known : make_second_range(Offers))
    if (Known->PassedIn.empty())
      Known->PassedIn = Path;
}

void Resolver::add(const LinkInputs::Place &Input) {
  auto File = MemoryBuffer::getFile(Input.Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return;
  if (Input.IsWhole ||
      identify_magic((*File)->getBuffer()) != file_magic::archive)
    forEachObjectIn(
        **File, [&](MemoryBufferRef Object) { addObject(Object, Input.Path); });
  else if (auto Library = expectedToOptional(object::Archive::create(**File)))
    addArchive(**Library, Input.Path);
}

std::string bisheng::findSymbolTakenLater(const LinkInputs &Inputs) {
  auto Users = to_vector(
      make_filter_range(Inputs.Places, [](const LinkInputs::Place &Input) {
        return !isSystemFile(Input.Path);
      }));
  // It takes an archive, a file that needs the symbol, and one that has it.
  if (Users.size() < 3 ||
      none_of(ArrayRef(Users).drop_back(2), [](const LinkInputs::Place &Input) {
        return StringRef(Input.Path).ends_with(".a");
      }))
    return "";
  Resolver Pass;
  // The start-up file asks for main.
  for (const LinkInputs::Place &Input : Inputs.Places)
    if (!isSystemFile(Input.Path) || StringRef(Input.Path).ends_with(".o"))
      Pass.add(Input);
  return Pass.TakenLater;
}
