//===- HiddenNames.cpp - Says how to export a symbol that was hidden ------===//
//
// A hidden symbol may be gone from its library, inlined or collected. So the
// library lists them in a section that is not loaded, and that llvm-strip
// removes: the low 32 bits of each name's XXH3 hash, little-endian and sorted.
//
//===----------------------------------------------------------------------===//

#include "ELF/InputSection.h"
#include "lld/Common/Memory.h"
#include "lld/bisheng/AppLibrary/Steps.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::app;

using Hash = support::ulittle32_t;

static constexpr StringLiteral SectionName = ".bisheng.hidden";

static uint32_t hashOf(StringRef Name) { return xxh3_64bits(Name); }

void app::recordHiddenNames(Ctx &Link, ArrayRef<StringRef> Names) {
  if (Names.empty() || Link.arg.strip == lld::elf::StripPolicy::All)
    return;
  MutableArrayRef<Hash> Hashes(Link.bAlloc.Allocate<Hash>(Names.size()),
                               Names.size());
  transform(Names, Hashes.begin(), hashOf);
  std::sort(Hashes.begin(), Hashes.end());
  Link.inputSections.push_back(lld::make<lld::elf::InputSection>(
      Link.internalFile, SectionName, ELF::SHT_PROGBITS, /*flags=*/0,
      /*addralign=*/1, /*entsize=*/0,
      ArrayRef(reinterpret_cast<const uint8_t *>(Hashes.data()),
               Hashes.size() * sizeof(Hash))));
}

static ArrayRef<Hash> hiddenBy(MemoryBufferRef Library) {
  auto Parsed =
      expectedToOptional(object::ObjectFile::createELFObjectFile(Library));
  if (!Parsed)
    return {};
  for (const object::SectionRef &Section : (*Parsed)->sections())
    if (expectedToOptional(Section.getName()) == SectionName)
      if (auto Bytes = expectedToOptional(Section.getContents()))
        return {reinterpret_cast<const Hash *>(Bytes->data()),
                Bytes->size() / sizeof(Hash)};
  return {};
}

/// This precedes lld's errors, as lld exits at the twentieth, and as there is
/// no error where a library may leave symbols undefined.
void app::explainUndefinedSymbols(Ctx &Link) {
  constexpr size_t MostNames = 20;
  for (const lld::elf::SharedFile *Library : Link.sharedFiles) {
    ArrayRef<Hash> Hidden = hiddenBy(Library->mb);
    if (Hidden.empty())
      continue;
    SmallVector<StringRef> Wanted;
    for (const Symbol *Each : Link.symtab->getSymbols()) {
      bool IsInBitcodeOnly = isa_and_nonnull<lld::elf::BitcodeFile>(Each->file);
      if (!Each->isUndefined() || Each->isWeak() ||
          (IsInBitcodeOnly && !Each->isUsedInRegularObj))
        continue;
      StringRef Name = withoutEmulation(Each->getName());
      if (std::binary_search(Hidden.begin(), Hidden.end(), hashOf(Name)))
        Wanted.push_back(Name);
    }
    if (Wanted.empty())
      continue;
    raw_ostream &OS = WithColor::note(errs(), "ld.lld");
    OS << Library->getName()
       << " was linked with -fapp-library, and defines but does not export:\n";
    for (StringRef Name : ArrayRef(Wanted).take_front(MostNames))
      OS << ">>> " << demangle(Name) << '\n';
    if (Wanted.size() > MostNames)
      OS << ">>> and " << Wanted.size() - MostNames << " more\n";
    OS << ">>> to export a symbol, mark it or its class with "
          "__attribute__((visibility(\"default\"))), or name it in that "
          "library's version script or in the EXPORTS of "
          "bisheng_app_library()\n";
  }
}
