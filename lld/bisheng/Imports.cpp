//===- Imports.cpp - What a link takes from other libraries ---------------===//
//
// lld keeps its symbol table private, so we read the inputs' own. A mistake
// here costs a load, and no more: any function can be called through the GOT.
//
//===----------------------------------------------------------------------===//

#include "lld/bisheng/Imports.h"
#include "bisheng-passes/IPO/PltBypass/PltBypass.h"
#include "lld/bisheng/Objects.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/BinaryFormat/Magic.h"
#include <set>

using namespace llvm;
using namespace bisheng;

static std::vector<MemoryBufferRef> Files;

void bisheng::noteFileOfLink(MemoryBufferRef File) { Files.push_back(File); }

std::vector<std::string> bisheng::findImportedFunctions() {
  std::set<std::string> Needed;
  StringSet<> Defined;
  for (StringRef Name : MemoryFunctions)
    Needed.emplace(Name);
  auto Add = [&](MemoryBufferRef Object) {
    file_magic Kind = identify_magic(Object.getBuffer());
    if (Kind == file_magic::elf_shared_object)
      return;
    forEachGlobalSymbol(Object, [&](GlobalSymbol Symbol) {
      if (!Symbol.IsUndefined)
        Defined.insert(Symbol.Name);
      else if (Symbol.IsFunction && Kind == file_magic::bitcode)
        Needed.emplace(Symbol.Name);
    });
  };
  DenseSet<StringRef> Visited;
  for (MemoryBufferRef File : Files)
    if (Visited.insert(File.getBufferIdentifier()).second)
      forEachObjectIn(File, Add);
  std::vector<std::string> Names;
  copy_if(Needed, std::back_inserter(Names),
          [&](StringRef Name) { return !Defined.contains(Name); });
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
