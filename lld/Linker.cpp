//===- Linker.cpp - The linker's entry point ------------------------------===//

#include "lld/Linker.h"
#include "lld/Common/Driver.h"
#include "llvm/Options.h"
#include "llvm/Pipeline.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace bisheng;

LLD_HAS_DRIVER(coff)
LLD_HAS_DRIVER(elf)
LLD_HAS_DRIVER(macho)
LLD_HAS_DRIVER(mingw)
LLD_HAS_DRIVER(wasm)

namespace lld {
// What upstream's own main calls. Unlike lldMain, it can skip the clean-up.
int unsafeLldMain(ArrayRef<const char *> Args, raw_ostream &Out,
                  raw_ostream &Err, ArrayRef<DriverDef> Drivers,
                  bool ExitEarly);
} // namespace lld

/// Takes our options out of \p Argv and of the response files that it names.
static SmallVector<const char *> takeOurOptions(ArrayRef<const char *> Argv,
                                                BumpPtrAllocator &Strings,
                                                Options &Ours) {
  SmallVector<const char *> Rest(Argv);
  // lld reports a bad response file itself, and knows other ways of quoting, so
  // it gets the files unopened unless they hold something of ours.
  if (errorToBool(cl::ExpansionContext(Strings, cl::TokenizeGNUCommandLine)
                      .expandResponseFiles(Rest)))
    return SmallVector<const char *>(Argv);
  size_t Before = Rest.size();
  erase_if(Rest, [&](const char *Argument) {
    return Ours.take(Argument, Program::Linker);
  });
  return Rest.size() == Before ? SmallVector<const char *>(Argv) : Rest;
}

int bisheng::runLinker(ArrayRef<const char *> Argv) {
  BumpPtrAllocator Strings;
  Options Ours;
  SmallVector<const char *> Args = takeOurOptions(Argv, Strings, Ours);
  pipelineSettings().Off = Ours.Off;

  bool WantsHelp = is_contained(Args, StringRef("--help"));
  int ExitCode = lld::unsafeLldMain(Args, outs(), errs(), LLD_ALL_DRIVERS,
                                    /*ExitEarly=*/!WantsHelp);
  if (WantsHelp)
    printOptionHelp(outs(), Program::Linker);
  return ExitCode;
}
