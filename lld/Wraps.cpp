//===- Wraps.cpp - Every hook into upstream lld ---------------------------===//
//
// As llvm/Wraps.cpp. test/lld/scripts.test fails if this stops firing.
//
//===----------------------------------------------------------------------===//

#include "lld/Scripts.h"
#include "llvm/Wrap.h"

using namespace llvm;

BISHENG_WRAP(std::optional<MemoryBufferRef>, readFile,
             (void *Context, StringRef Path),
             "_ZN3lld3elf8readFileERNS0_3CtxEN4llvm9StringRefE") {
  std::optional<MemoryBufferRef> File = readFileUpstream(Context, Path);
  return File ? bisheng::scriptsOfLink().edited(*File) : File;
}
