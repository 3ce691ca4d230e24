//===- Hooks.cpp - What our patches to lld call ---------------------------===//

#include "lld/bisheng/Hooks.h"
#include "lld/bisheng/FunctionOrder.h"
#include "lld/bisheng/Imports.h"
#include "lld/bisheng/Scripts.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/Propeller/Propeller.h"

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
