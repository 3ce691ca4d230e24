//===- Wraps.cpp - Every hook into upstream lld ---------------------------===//
//
// As llvm/Wraps.cpp. test/lld/scripts.test and test/propeller/stale.test fail
// if these stop firing.
//
//===----------------------------------------------------------------------===//

#include "lld/FunctionOrder.h"
#include "lld/Scripts.h"
#include "llvm/Wrap.h"

using namespace llvm;

BISHENG_WRAP(std::optional<MemoryBufferRef>, readFile,
             (void *Context, StringRef Path),
             "_ZN3lld3elf8readFileERNS0_3CtxEN4llvm9StringRefE") {
  if (std::optional<MemoryBufferRef> Script = bisheng::builtInScript(Path))
    return Script;
  std::optional<MemoryBufferRef> File = readFileUpstream(Context, Path);
  if (!File)
    return File;
  return bisheng::functionOrderOfLink().edited(
      bisheng::scriptsOfLink().edited(*File));
}

namespace lld::elf {
struct Ctx;
class Symbol;
std::string toStr(Ctx &, const Symbol &);
} // namespace lld::elf

// lld calls this with each symbol of an ordering file that it finds.
BISHENG_WRAP(void, checkOrdered,
             (lld::elf::Ctx & Context, const lld::elf::Symbol *Symbol),
             "_ZN3lld3elf26maybeWarnUnorderableSymbolERNS0_3CtxEPKNS0_"
             "6SymbolE") {
  if (bisheng::FunctionOrder &Order = bisheng::functionOrderOfLink();
      Order.isActive())
    Order.noteFound(lld::elf::toStr(Context, *Symbol));
  checkOrderedUpstream(Context, Symbol);
}
