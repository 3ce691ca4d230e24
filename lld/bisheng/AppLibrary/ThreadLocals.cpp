//===- ThreadLocals.cpp - Emulated TLS in an LTO link ---------------------===//
//
// Under emulation, the variable x of bitcode is the symbol __emutls_v.x of
// native code. lld does not know that the two are one.
//
//===----------------------------------------------------------------------===//

#include "lld/bisheng/AppLibrary/Steps.h"
#include "llvm/bisheng/AppLibrary.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::app;

static constexpr StringLiteral ControlPrefix = "__emutls_v.";
static constexpr StringLiteral TemplatePrefix = "__emutls_t.";

StringRef app::withoutEmulation(StringRef Name) {
  if (!Name.consume_front(ControlPrefix))
    Name.consume_front(TemplatePrefix);
  return Name;
}

/// Null unless LLVM's option is set.
static cl::opt<bool> *emulationOption() {
  auto *Option = static_cast<cl::opt<bool> *>(
      cl::getRegisteredOptions().lookup("emulated-tls"));
  return Option && Option->getValue() ? Option : nullptr;
}

/// The bitcode's symbol that \p Native stands for, if any.
static Symbol *variableOf(Ctx &Link, const Symbol &Native) {
  StringRef Name = withoutEmulation(Native.getName());
  return Name == Native.getName() ? nullptr : Link.symtab->find(Name);
}

void app::keepEmulatedVariables(Ctx &Link) {
  if (!emulationOption())
    return;
  // An extracted member adds symbols.
  for (size_t I = 0; I < Link.symtab->getSymbols().size(); ++I) {
    const Symbol &Native = *Link.symtab->getSymbols()[I];
    Symbol *Variable = Native.isLazy() ? nullptr : variableOf(Link, Native);
    if (!Variable || !isa_and_nonnull<lld::elf::BitcodeFile>(Variable->file))
      continue;
    if (Variable->isLazy() && Native.isUndefined() && !Native.isWeak())
      Variable->extract(Link);
    if (!Variable->isDefined())
      continue;
    // LTO would internalize it otherwise.
    Variable->referencedAfterWrap = true;
    Variable->isExported |= Native.isExported;
  }
}

void app::useNativeTlsIfPrivate(Ctx &Link) {
  cl::opt<bool> *Emulates = emulationOption();
  Symbol *Large = Link.symtab->find(LargeTlsMarker);
  if (!Emulates || (Large && Large->isDefined()))
    return;
  DenseSet<const InputFile *> WithMarkers = filesWithMarkers(Link);
  auto IsShared = [&](const Symbol *Each) {
    bool MayBeExported = Each->computeBinding(Link) != ELF::STB_LOCAL &&
                         (Link.arg.exportDynamic || Each->isExported);
    return Each->isTls() &&
           (!Each->isDefined() || MayBeExported ||
            Link.symtab->find((ControlPrefix + Each->getName()).str()));
  };
  for (const InputFile *File : Link.bitcodeFiles)
    if (!WithMarkers.contains(File) || any_of(File->getSymbols(), IsShared))
      return;
  Emulates->setValue(false);
  // For the cache's key, and for other hosts.
  Link.arg.mllvmOpts.emplace_back("-emulated-tls=false");
}

void app::hideEmulatedVariables(Ctx &Link) {
  for (Symbol *Each : Link.symtab->getSymbols())
    if (Symbol *Variable = variableOf(Link, *Each);
        Variable && Each->isDefined() &&
        (Variable->visibility() == ELF::STV_HIDDEN ||
         Variable->versionId == ELF::VER_NDX_LOCAL))
      hide(*Each);
}
