//===- Objects.cpp - The objects and symbols in a link's files ------------===//

#include "lld/Objects.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/IRObjectFile.h"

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
  for (ELFSymbolRef Symbol : Elf.isRelocatableObject()
                                 ? Elf.symbols()
                                 : Elf.getDynamicSymbolIterators()) {
    std::optional<StringRef> Name = expectedToOptional(Symbol.getName());
    std::optional<uint32_t> Flags = expectedToOptional(Symbol.getFlags());
    if (Name && Flags && Symbol.getBinding() != ELF::STB_LOCAL)
      Visit({*Name, bool(*Flags & SymbolRef::SF_Undefined),
             Symbol.getELFType() == ELF::STT_FUNC,
             Symbol.getBinding() == ELF::STB_WEAK});
  }
}
