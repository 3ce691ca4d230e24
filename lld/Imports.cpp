//===- Imports.cpp - What a link takes from other libraries ---------------===//
//
// lld keeps its symbol table private, so we read the inputs' own. A mistake
// here costs a load, and no more: any function can be called through the GOT.
//
//===----------------------------------------------------------------------===//

#include "lld/Imports.h"
#include "bisheng-passes/Calls/PltInlining.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/IRObjectFile.h"
#include "llvm/Object/ObjectFile.h"
#include <set>

using namespace llvm;
using namespace bisheng;

static std::vector<MemoryBufferRef> Files;

void bisheng::noteFileOfLink(MemoryBufferRef File) { Files.push_back(File); }

namespace {

struct Symbols {
  std::set<std::string> Needed;
  StringSet<> Defined;

  void addBitcode(MemoryBufferRef File) {
    auto Table = expectedToOptional(object::readIRSymtab(File));
    if (!Table)
      return;
    for (const irsymtab::Reader::SymbolRef &Symbol :
         Table->TheReader.symbols()) {
      if (!Symbol.isUndefined() && Symbol.isGlobal())
        Defined.insert(Symbol.getName());
      else if (Symbol.isUndefined() && Symbol.isExecutable())
        Needed.emplace(Symbol.getName());
    }
  }

  void addNative(MemoryBufferRef File) {
    auto Object =
        expectedToOptional(object::ObjectFile::createELFObjectFile(File));
    if (!Object)
      return;
    for (const object::SymbolRef &Symbol : (*Object)->symbols()) {
      uint32_t Flags = expectedToOptional(Symbol.getFlags()).value_or(0);
      if ((Flags & object::SymbolRef::SF_Global) &&
          !(Flags & object::SymbolRef::SF_Undefined))
        Defined.insert(expectedToOptional(Symbol.getName()).value_or(""));
    }
  }
};

} // namespace

std::vector<std::string> bisheng::findImportedFunctions() {
  Symbols Seen;
  for (StringRef Name : MemoryFunctions)
    Seen.Needed.emplace(Name);
  DenseSet<StringRef> Visited;
  for (MemoryBufferRef File : Files) {
    if (!Visited.insert(File.getBufferIdentifier()).second)
      continue;
    forEachObjectIn(File, [&](MemoryBufferRef Object) {
      file_magic Kind = identify_magic(Object.getBuffer());
      if (Kind == file_magic::bitcode)
        Seen.addBitcode(Object);
      else if (Kind == file_magic::elf_relocatable)
        Seen.addNative(Object);
    });
  }
  std::vector<std::string> Names;
  copy_if(Seen.Needed, std::back_inserter(Names),
          [&](StringRef Name) { return !Seen.Defined.contains(Name); });
  return Names;
}

bool bisheng::bindsNow(const LinkInputs &Inputs) {
  bool Now = false;
  for (StringRef Keyword : Inputs.Keywords) {
    // These put a defence into the stubs.
    if (Keyword == "pac-plt" || Keyword == "retpolineplt")
      return false;
    Now = Keyword == "now" || (Now && Keyword != "lazy");
  }
  return Now;
}
