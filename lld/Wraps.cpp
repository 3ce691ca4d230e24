//===- Wraps.cpp - Every hook into upstream lld ---------------------------===//
//
// As llvm/Wraps.cpp. A test in test/lld, test/lto or test/propeller fails if
// one of these stops firing.
//
//===----------------------------------------------------------------------===//

#include "lld/FunctionOrder.h"
#include "lld/Imports.h"
#include "lld/NullAddresses.h"
#include "lld/Scripts.h"
#include "llvm/LinkPipeline.h"
#include "llvm/Pipeline.h"
#include "llvm/Support/Caching.h"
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
  bisheng::noteFileOfLink(*File);
  return bisheng::functionOrderOfLink().edited(bisheng::scriptsOfLink().edited(
      bisheng::nullAddressesOfLink().edited(*File)));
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

// By now lld has read all the inputs, and some of them are bitcode.
BISHENG_WRAP(Error, runLTO,
             (void *This, AddStreamFn AddStream, FileCache Cache),
             "_ZN4llvm3lto3LTO3runESt8functionIFNS_8ExpectedISt10unique_ptrINS_"
             "16CachedFileStreamESt14default_deleteIS5_EEEEjRKNS_5TwineEEENS_"
             "9FileCacheE") {
  bisheng::pipelineSettings().Link.ImportedFunctions =
      bisheng::findImportedFunctions();
  bisheng::setUpBackEnd();

  return runLTOUpstream(This, std::move(AddStream), std::move(Cache));
}
