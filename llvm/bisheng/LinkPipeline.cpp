//===- LinkPipeline.cpp - Passes that need a link's facts -----------------===//

#include "llvm/bisheng/LinkPipeline.h"
#include "bisheng-passes/IPO/Inline/Import.h"
#include "bisheng-passes/IPO/PltBypass/PltBypass.h"
#include "bisheng-passes/Scalar/BlockPlacement/BlockPlacement.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "llvm/bisheng/PassNames.h"
#include "llvm/bisheng/Pipeline.h"

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral JobCountName = "bisheng.lto.jobs";

namespace {

struct RecordJobCountPass : PassInfoMixin<RecordJobCountPass> {
  std::string JobCount;
  static StringRef name() { return "bisheng-record-job-count"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    M.getOrInsertNamedMetadata(JobCountName)
        ->addOperand(MDNode::get(M.getContext(),
                                 MDString::get(M.getContext(), JobCount)));
    return PreservedAnalyses::all();
  }
};

} // namespace

StringRef bisheng::recordedJobCount(const Module &M) {
  if (const NamedMDNode *Counts = M.getNamedMetadata(JobCountName))
    for (const MDNode *Count : Counts->operands())
      for (const MDOperand &Value : Count->operands())
        if (auto *Text = dyn_cast_or_null<MDString>(Value))
          return Text->getString();
  return "";
}

static ImportedFunctions importedFunctions() {
  const LinkPlan &Plan = pipelineSettings().Link;
  return {Plan.ImportedFunctions, Plan.BindsNow};
}

static void addFirstPasses(ModulePassManager &MPM, OptimizationLevel Level) {
  if (runsOurPasses(Level))
    MPM.addPass(MarkImportsPass{{}, importedFunctions()});
}

static void addImportRemarks(ModulePassManager &MPM, OptimizationLevel Level) {
  if (runsOurPasses(Level))
    MPM.addPass(createModuleToFunctionPassAdaptor(RemarkImportsPass()));
}

static void addLastPasses(ModulePassManager &MPM, OptimizationLevel Level) {
  if (!runsOurPasses(Level))
    return;
  MPM.addPass(PrepareBranchesPass());
  if (pipelineSettings().Link.PrefetchesCode)
    MPM.addPass(Verified<CodePrefetchPass>());
  MPM.addPass(Verified<InlinePltPass>{{{}, importedFunctions()}});
}

static auto onlyInThinLink(void (*Add)(ModulePassManager &,
                                       OptimizationLevel)) {
  return [Add](ModulePassManager &MPM, OptimizationLevel Level,
               ThinOrFullLTOPhase Phase) {
    if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
      Add(MPM, Level);
  };
}

void bisheng::addLinkCallbacks(PassBuilder &PB, const std::string &JobCount) {
  PB.registerPipelineStartEPCallback(
      [JobCount](ModulePassManager &MPM, OptimizationLevel) {
        if (!JobCount.empty())
          MPM.addPass(RecordJobCountPass{{}, JobCount});
      });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(addFirstPasses);
  PB.registerFullLinkTimeOptimizationLastEPCallback(addLastPasses);
  PB.registerPipelineEarlySimplificationEPCallback(
      onlyInThinLink(addFirstPasses));
  PB.registerPipelineEarlySimplificationEPCallback(
      onlyInThinLink(addImportRemarks));
  PB.registerOptimizerLastEPCallback(onlyInThinLink(addLastPasses));
  registerByName<Function, DataPrefetchPass, RemarkImportsPass>(PB);
  registerByName<Module, CodePrefetchPass, PrepareBranchesPass, MarkImportsPass,
                 InlinePltPass, RecordJobCountPass>(PB);
}
