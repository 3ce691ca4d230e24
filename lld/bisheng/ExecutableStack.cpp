//===- ExecutableStack.cpp - The stack's permissions, as GNU ld sets them -===//
//
// lld goes by the -z options alone. Without one, GNU ld goes by the section
// .note.GNU-stack of each object that it links:
//
//   One is executable     An executable stack. lld refuses such an object.
//   One is missing        An executable stack, on the older architectures.
//   All are missing       No PT_GNU_STACK, which leaves it to the loader.
//
//===----------------------------------------------------------------------===//

#include "ELF/Config.h"
#include "ELF/InputFiles.h"
#include "ELF/Target.h"
#include "lld/bisheng/GnuLd.h"
#include "lld/bisheng/SymbolHooks.h"

using namespace llvm;
using namespace bisheng;
using lld::elf::GnuStackKind;
using lld::elf::InputFile;

namespace {
struct Notes {
  bool HasAny = false, HasExecutable = false;
  const InputFile *MissingIn = nullptr;
};
} // namespace

template <typename ELFT>
static void readNote(const lld::elf::ELFFileBase &File, Notes &Found) {
  ArrayRef<typename ELFT::Shdr> Sections = File.getELFShdrs<ELFT>();
  auto Names =
      expectedToOptional(File.getObj<ELFT>().getSectionStringTable(Sections));
  if (!Names || File.justSymbols)
    return;
  bool HasContent = false;
  // Compilers put it near the end.
  for (const typename ELFT::Shdr &Section : reverse(Sections)) {
    if (Names->substr(Section.sh_name)
            .starts_with(StringLiteral::withInnerNUL(".note.GNU-stack\0"))) {
      Found.HasAny = true;
      Found.HasExecutable |= bool(Section.sh_flags & ELF::SHF_EXECINSTR);
      return;
    }
    HasContent |= Section.sh_type != ELF::SHT_NULL &&
                  Section.sh_type != ELF::SHT_STRTAB &&
                  Section.sh_type != ELF::SHT_SYMTAB;
  }
  if (HasContent)
    Found.MissingIn = &File;
}

// invokeELFT needs the context by this name.
// NOLINTNEXTLINE(readability-identifier-naming)
static Notes readNotes(lld::elf::Ctx &ctx) {
  Notes Found;
  for (const lld::elf::ELFFileBase *File : ctx.objectFiles)
    invokeELFT(readNote, *File, Found);
  if (!ctx.binaryFiles.empty())
    Found.MissingIn = ctx.binaryFiles.back();
  return Found;
}

/// Those of lld's targets for which binutils clears default_execstack.
static bool ignoresMissingNote(unsigned Machine) {
  return is_contained(
      {ELF::EM_AARCH64, ELF::EM_LOONGARCH, ELF::EM_PPC64, ELF::EM_RISCV},
      Machine);
}

void bisheng::afterLastObject(lld::elf::Ctx &Link) {
  const gnu::Request *Asked = gnu::requestOfLink();
  if (!Asked)
    return;
  Notes Found = Asked->SetsStack ? Notes() : readNotes(Link);
  if (ignoresMissingNote(Link.arg.emachine))
    Found.MissingIn = nullptr;

  if (Link.arg.relocatable) {
    if (Found.MissingIn || Found.HasExecutable ||
        Link.arg.zGnustack == GnuStackKind::Exec)
      gnu::warnOfDifference("drops the need for an executable stack under -r");
    return;
  }
  if (Asked->SetsStack)
    return;
  if (!Found.HasAny && !Link.arg.zStackSize) {
    Link.arg.zGnustack = GnuStackKind::None;
  } else if (Found.MissingIn) {
    Link.arg.zGnustack = GnuStackKind::Exec;
    if (Asked->WarnsOfStack)
      Warn(Link) << Found.MissingIn
                 << " has no .note.GNU-stack section, so the stack is "
                    "executable; link with -z noexecstack if no code runs on "
                    "it";
  }
}
