//===- Wraps.cpp - The hooks into LLVM that -ipo needs --------------------===//
//
// As llvm/Wraps.cpp.
//
//===----------------------------------------------------------------------===//

#include "llvm/Ipo/Parts.h"
#include "llvm/Ipo/Pipeline.h"
#include "llvm/Support/Threading.h"
#include "llvm/Wrap.h"

using namespace llvm;
using namespace bisheng;

namespace llvm {
class OpenMPOptPass;
} // namespace llvm

BISHENG_WRAP(PreservedAnalyses, optimizeOpenMP,
             (OpenMPOptPass * This, Module &M, ModuleAnalysisManager &AM),
             "_ZN4llvm13OpenMPOptPass3runERNS_6ModuleERNS_15AnalysisManagerIS1_"
             "JEEE") {
  PreservedAnalyses PA = optimizeOpenMPUpstream(This, M, AM);
  AM.invalidate(M, PA);
  PA.intersect(ipo::runAfterLinkInlining(M, AM));
  return PA;
}

static bool generatesInParts() {
  const IpoOptions &Options = ipo::thisJob().Options;
  return Options.Parts || Options.PartForEachFile;
}

BISHENG_WRAP(
    void, splitModule,
    (Module & M, unsigned Count,
     function_ref<void(std::unique_ptr<Module>)> Take, bool KeepsLocals,
     bool TakesTurns),
    "_ZN4llvm11SplitModuleERNS_6ModuleEjNS_12function_refIFvSt10unique_"
    "ptrIS0_St14default_deleteIS0_EEEEEbb") {
  if (generatesInParts())
    ipo::splitIntoParts(M, Count, Take);
  else
    splitModuleUpstream(M, Count, Take, KeepsLocals, TakesTurns);
}

// Upstream starts a thread for each part, which would hold them all in memory.
BISHENG_WRAP(unsigned, countThreads, (const ThreadPoolStrategy *This),
             "_ZNK4llvm18ThreadPoolStrategy20compute_thread_countEv") {
  ThreadPoolStrategy Strategy = *This;
  Strategy.Limit |= generatesInParts();
  Strategy.UseHyperThreads |= generatesInParts() && Strategy.ThreadsRequested;
  unsigned Count = countThreadsUpstream(&Strategy);
  unsigned Jobs = ipo::thisJob().Options.Jobs;
  return Jobs ? std::min(Count, Jobs) : Count;
}
