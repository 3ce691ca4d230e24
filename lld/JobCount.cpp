//===- JobCount.cpp - -flto-jobs when only the compiles had it ------------===//

#include "lld/JobCount.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/LinkPipeline.h"

using namespace llvm;
using namespace bisheng;

static std::string jobCountIn(MemoryBufferRef Bitcode) {
  LLVMContext Context;
  auto Modules = expectedToOptional(getBitcodeModuleList(Bitcode));
  if (!Modules || Modules->empty())
    return "";
  auto M = expectedToOptional(Modules->front().getLazyModule(
      Context, /*ShouldLazyLoadMetadata=*/true, /*IsImporting=*/true));
  return M && (*M)->getTargetTriple().isOSBinFormatELF() &&
                 !errorToBool((*M)->materializeMetadata())
             ? recordedJobCount(**M).str()
             : "";
}

void bisheng::inheritJobCount(LinkInputs &Inputs,
                              SmallVectorImpl<const char *> &Args) {
  if (Inputs.hasOption({"thinlto-jobs", "threads"}) ||
      any_of(Inputs.Args, [](StringRef Argument) {
        return Argument.contains("plugin-opt=jobs=");
      }))
    return;
  std::optional<std::string> Count;
  Inputs.forEachObject([&](MemoryBufferRef Object) {
    if (!Count && identify_magic(Object.getBuffer()) == file_magic::bitcode)
      Count = jobCountIn(Object);
  });
  if (!Count || Count->empty())
    return;
  const char *Option = Inputs.Saver.save("--thinlto-jobs=" + *Count).data();
  Args.push_back(Option);
}
