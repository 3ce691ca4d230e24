//===- Objects.cpp - The objects and symbols in a link's files ------------===//

#include "lld/bisheng/Objects.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/IRObjectFile.h"
#include "llvm/Support/DataExtractor.h"

using namespace llvm;
using namespace llvm::object;
using namespace bisheng;

void bisheng::forEachObjectIn(MemoryBufferRef File, ObjectVisitor Visit) {
  file_magic Kind = identify_magic(File.getBuffer());
  if (Kind == file_magic::elf_relocatable || Kind == file_magic::bitcode ||
      Kind == file_magic::elf_shared_object)
    return Visit(File);
  if (Kind != file_magic::archive)
    return;
  auto Library = expectedToOptional(Archive::create(File));
  if (!Library)
    return;
  Error Damage = Error::success();
  for (const Archive::Child &Each : (*Library)->children(Damage))
    if (auto Member = expectedToOptional(Each.getMemoryBufferRef()))
      forEachObjectIn(*Member, Visit);
  consumeError(std::move(Damage));
}

void bisheng::forEachObjectAt(StringRef Path, ObjectVisitor Visit) {
  if (auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                        /*RequiresNullTerminator=*/false))
    forEachObjectIn(**File, Visit);
}

/// Has 16 bits for each dynamic symbol, or is empty.
static StringRef versionTable(const ELFObjectFileBase &Elf) {
  if (!Elf.isRelocatableObject())
    for (ELFSectionRef Section : Elf.sections())
      if (Section.getType() == ELF::SHT_GNU_versym)
        return expectedToOptional(Section.getContents()).value_or("");
  return "";
}

void bisheng::forEachGlobalSymbol(MemoryBufferRef Object,
                                  function_ref<void(GlobalSymbol)> Visit) {
  if (identify_magic(Object.getBuffer()) == file_magic::bitcode) {
    if (auto Table = expectedToOptional(readIRSymtab(Object)))
      for (const auto &Symbol : Table->TheReader.symbols())
        if (Symbol.isGlobal())
          Visit({Symbol.getName(), Symbol.isUndefined(), Symbol.isExecutable(),
                 Symbol.isWeak()});
    return;
  }
  auto Parsed = expectedToOptional(ObjectFile::createELFObjectFile(Object));
  if (!Parsed)
    return;
  const auto &Elf = cast<ELFObjectFileBase>(**Parsed);
  DataExtractor Versions(versionTable(Elf), Elf.isLittleEndian(),
                         Elf.getBytesInAddress());
  // The symbols start after the null one.
  uint64_t Offset = sizeof(uint16_t);
  for (ELFSymbolRef Symbol : Elf.isRelocatableObject()
                                 ? Elf.symbols()
                                 : Elf.getDynamicSymbolIterators()) {
    uint16_t Version = Versions.size() ? Versions.getU16(&Offset) : 0;
    if (Symbol.getBinding() == ELF::STB_LOCAL)
      continue;
    std::optional<StringRef> Name = expectedToOptional(Symbol.getName());
    std::optional<uint32_t> Flags = expectedToOptional(Symbol.getFlags());
    if (!Name || !Flags)
      continue;
    bool IsUndefined = *Flags & SymbolRef::SF_Undefined;
    Visit({*Name, IsUndefined, Symbol.getELFType() == ELF::STT_FUNC,
           Symbol.getBinding() == ELF::STB_WEAK,
           IsUndefined ? Version > ELF::VER_NDX_GLOBAL
                       : bool(Version & ELF::VERSYM_HIDDEN)});
  }
}
