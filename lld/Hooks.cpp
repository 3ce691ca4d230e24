//===- Hooks.cpp - What our patches to lld call ---------------------------===//

#include "lld/Hooks.h"
#include "lld/FunctionOrder.h"
#include "lld/Imports.h"
#include "lld/Scripts.h"
#include "llvm/Pipeline.h"
#include "llvm/Propeller/Propeller.h"

using namespace llvm;

MemoryBufferRef bisheng::editInput(MemoryBufferRef File) {
  noteFileOfLink(File);
  return functionOrderOfLink().edited(scriptsOfLink().edited(File));
}

void bisheng::noteOrderedSymbol(StringRef Name) {
  if (FunctionOrder &Order = functionOrderOfLink(); Order.isActive())
    Order.noteFound(Name);
}

FileCache bisheng::prepareToRunLTO(const FileCache &Cache) {
  pipelineSettings().Link.ImportedFunctions = findImportedFunctions();
  return Cache.isValid() ? propeller::saltCache(Cache) : Cache;
}
