//===- TargetQueries.cpp - Lists of a target's CPUs and extensions --------===//

#include "clang/bisheng/TargetQueries.h"
#include "clang/Basic/TargetOptions.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/RISCVISAInfo.h"

using namespace llvm;

static StringMap<StringRef> describe(ArrayRef<SubtargetFeatureKV> Features) {
  StringMap<StringRef> Descriptions;
  for (const SubtargetFeatureKV &Feature : Features)
    Descriptions[Feature.Key] = Feature.Desc;
  return Descriptions;
}

// The driver has refused the architectures that these two leave out.
static void printSupported(const MCSubtargetInfo &Subtarget) {
  const Triple &T = Subtarget.getTargetTriple();
  StringMap<StringRef> All = describe(Subtarget.getAllProcessorFeatures());
  if (T.isAArch64())
    AArch64::PrintSupportedExtensions();
  else if (T.isARM())
    ARM::PrintSupportedExtensions(All);
  else if (T.isRISCV())
    RISCVISAInfo::printSupportedExtensions(All);
}

static void printEnabled(const MCSubtargetInfo &Subtarget) {
  const Triple &T = Subtarget.getTargetTriple();
  StringMap<StringRef> On = describe(Subtarget.getEnabledProcessorFeatures());
  std::set<StringRef> Names(On.keys().begin(), On.keys().end());
  if (T.isAArch64())
    AArch64::printEnabledExtensions(Names);
  else if (T.isRISCV())
    RISCVISAInfo::printEnabledExtensions(T.isArch64Bit(), Names, On);
}

std::optional<int>
bisheng::answerTargetQuery(const clang::CompilerInvocation &Asked) {
  const clang::FrontendOptions &Query = Asked.getFrontendOpts();
  if (!Query.PrintSupportedCPUs && !Query.PrintSupportedExtensions &&
      !Query.PrintEnabledExtensions)
    return std::nullopt;

  const clang::TargetOptions &Opts = Asked.getTargetOpts();
  Triple T(Opts.Triple);
  std::string Problem;
  const Target *Backend = TargetRegistry::lookupTarget(T, Problem);
  if (!Backend) {
    errs() << Problem;
    return 1;
  }
  auto MakeMachine = [&](StringRef CPU, StringRef Features) {
    return std::unique_ptr<TargetMachine>(Backend->createTargetMachine(
        T, CPU, Features, TargetOptions(), std::nullopt));
  };
  if (Query.PrintSupportedCPUs)
    MakeMachine("", "+cpuhelp"); // This feature prints the list.
  else if (Query.PrintSupportedExtensions)
    printSupported(*MakeMachine("", "")->getMCSubtargetInfo());
  else
    printEnabled(*MakeMachine(Opts.CPU, join(Opts.FeaturesAsWritten, ","))
                      ->getMCSubtargetInfo());
  return 0;
}
