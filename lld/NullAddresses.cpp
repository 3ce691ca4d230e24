//===- NullAddresses.cpp - Undefined weak symbols on RV64 -----------------===//

#include "lld/NullAddresses.h"
#include "lld/Objects.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;
using namespace llvm::object;
using namespace bisheng;

namespace {

/// The relocations of one section of an RV64 object.
struct Relocated {
  ArrayRef<uint8_t> Code;
  ELF64LE::RelaRange Relocations;
  ELF64LE::SymRange Symbols;
  StringRef Names;

  const ELF64LE::Sym *symbolOf(const ELF64LE::Rela &R) const {
    uint32_t Number = R.getSymbol(/*isMips64EL=*/false);
    return Number < Symbols.size() ? &Symbols[Number] : nullptr;
  }

  /// The undefined weak symbol whose auipc \p R fills in, or "".
  StringRef weakTargetOf(const ELF64LE::Rela &R) const {
    const ELF64LE::Sym *Symbol = symbolOf(R);
    if (R.getType(/*isMips64EL=*/false) != ELF::R_RISCV_PCREL_HI20 || !Symbol ||
        !Symbol->isUndefined() || Symbol->getBinding() != ELF::STB_WEAK ||
        R.r_offset >= Code.size())
      return "";
    return expectedToOptional(Symbol->getName(Names)).value_or("");
  }
};

} // namespace

NullAddresses &bisheng::nullAddressesOfLink() {
  static NullAddresses Known;
  return Known;
}

static void forEachCodeSection(MemoryBufferRef Object,
                               function_ref<void(const Relocated &)> Visit) {
  if (!Object.getBuffer().starts_with("\177ELF\2\1"))
    return;
  auto File = expectedToOptional(ELF64LEFile::create(Object.getBuffer()));
  if (!File || File->getHeader().e_machine != ELF::EM_RISCV)
    return;
  auto Sections =
      expectedToOptional(File->sections()).value_or(ELF64LE::ShdrRange());
  for (const ELF64LE::Shdr &Each : Sections) {
    if (Each.sh_type != ELF::SHT_RELA || Each.sh_info >= Sections.size() ||
        Each.sh_link >= Sections.size() ||
        !(Sections[Each.sh_info].sh_flags & ELF::SHF_EXECINSTR))
      continue;
    const ELF64LE::Shdr &Table = Sections[Each.sh_link];
    auto Code =
        expectedToOptional(File->getSectionContents(Sections[Each.sh_info]));
    auto Relocations = expectedToOptional(File->relas(Each));
    auto Symbols = expectedToOptional(File->symbols(&Table));
    auto Names = expectedToOptional(File->getStringTableForSymtab(Table));
    if (Code && Relocations && Symbols && Names)
      Visit({*Code, *Relocations, *Symbols, *Names});
  }
}

static bool hasWeakTarget(MemoryBufferRef Object,
                          function_ref<bool(StringRef)> Matches) {
  bool Found = false;
  forEachCodeSection(Object, [&](const Relocated &Section) {
    for (const ELF64LE::Rela &R : Section.Relocations)
      Found |= Matches(Section.weakTargetOf(R));
  });
  return Found;
}

bool NullAddresses::mayOccurIn(const LinkInputs &Inputs) {
  if (Inputs.isRelocatable() ||
      Inputs.hasOption({"shared", "Bshareable", "pie", "dynamic-linker"}))
    return false;
  bool Found = false;
  for (const std::string &Path : Inputs.Files)
    forEachObjectAt(Path, [&](MemoryBufferRef Object) {
      Found = Found || hasWeakTarget(Object, [](StringRef Name) {
                return !Name.empty();
              });
    });
  return Found;
}

void NullAddresses::learnFrom(StringRef Path) {
  auto Linked = expectedToOptional(ObjectFile::createObjectFile(Path));
  if (!Linked)
    return;
  for (SymbolRef Symbol : Linked->getBinary()->symbols()) {
    StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
    if (!Name.empty() && (expectedToOptional(Symbol.getFlags()).value_or(0) &
                          SymbolRef::SF_Undefined))
      Undefined.insert(Name);
  }
}

/// \p Section lies in memory that may be written.
static void makeAbsolute(const Relocated &Section, const StringSet<> &Targets) {
  constexpr uint8_t LuiButNotAuipc = 0x20;
  MutableArrayRef Relocations(
      const_cast<ELF64LE::Rela *>(Section.Relocations.data()),
      Section.Relocations.size());
  DenseMap<uint64_t, const ELF64LE::Rela *> UpperParts;
  for (ELF64LE::Rela &R : Relocations) {
    if (!Targets.contains(Section.weakTargetOf(R)))
      continue;
    const_cast<uint8_t &>(Section.Code[R.r_offset]) |= LuiButNotAuipc;
    R.setType(ELF::R_RISCV_HI20, /*IsMips64EL=*/false);
    UpperParts[R.r_offset] = &R;
  }
  // A lower part names the label of its upper part.
  for (ELF64LE::Rela &R : Relocations) {
    uint32_t Type = R.getType(/*isMips64EL=*/false);
    bool IsStore = Type == ELF::R_RISCV_PCREL_LO12_S;
    const ELF64LE::Sym *Label = Section.symbolOf(R);
    if ((!IsStore && Type != ELF::R_RISCV_PCREL_LO12_I) || !Label ||
        Label->st_value >= Section.Code.size())
      continue;
    if (const ELF64LE::Rela *Upper = UpperParts.lookup(Label->st_value)) {
      R.setSymbolAndType(Upper->getSymbol(/*isMips64EL=*/false),
                         IsStore ? ELF::R_RISCV_LO12_S : ELF::R_RISCV_LO12_I,
                         /*IsMips64EL=*/false);
      R.r_addend = Upper->r_addend;
    }
  }
}

MemoryBufferRef NullAddresses::edited(MemoryBufferRef File) {
  if (Undefined.empty())
    return File;
  StringRef Bytes = File.getBuffer();
  std::unique_ptr<MemoryBuffer> Copy;
  forEachObjectIn(File, [&](MemoryBufferRef Object) {
    // A thin archive's members lie elsewhere.
    size_t Offset =
        uintptr_t(Object.getBufferStart()) - uintptr_t(Bytes.data());
    if (Offset >= Bytes.size() || !hasWeakTarget(Object, [&](StringRef Name) {
          return Undefined.contains(Name);
        }))
      return;
    if (!Copy)
      Copy = MemoryBuffer::getMemBufferCopy(Bytes, File.getBufferIdentifier());
    forEachCodeSection(
        {Copy->getBuffer().substr(Offset, Object.getBufferSize()), ""},
        [&](const Relocated &Section) { makeAbsolute(Section, Undefined); });
  });
  return Copy ? MemoryBufferRef(*Copies.emplace_back(std::move(Copy))) : File;
}
