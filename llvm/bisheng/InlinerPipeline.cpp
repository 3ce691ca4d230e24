//===- InlinerPipeline.cpp - Our passes around LLVM's inliner -------------===//
//
//                         predict  specialize  advisor     early paths
//   Compile for LTO       yes                  by benefit
//   LTO link                       yes         by benefit  yes
//   Compile with -ip      yes      yes         by benefit  yes
//   Other hosted compile                       hot calls   yes
//   Freestanding compile                       limits only
//
// The inliner that runs before a profile is applied stays as LLVM has it, so
// that one profile fits all these builds.
//
//===----------------------------------------------------------------------===//

#include "llvm/bisheng/InlinerPipeline.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/IPO/Inline/Passes.h"
#include "bisheng-passes/Profile/Passes.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Phases.h"
#include "bisheng-passes/Support/UpstreamOptions.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/bisheng/PassNames.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/ProfileMatch.h"

using namespace llvm;
using namespace bisheng;

namespace {

struct InstallAdvisorPass : PassInfoMixin<InstallAdvisorPass> {
  InlineParams Params = getInlineParams();
  InlineContext Context{};
  InliningPolicy Policy = InliningPolicy::ByBenefit;

  static StringRef name() { return "bisheng-inline-advisor"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) const {
    installInlineAdvisor(M, MAM, Params, Context, Policy);
    return PreservedAnalyses::all();
  }
};

/// LLVM inlines a static function into its only caller, however large.
struct KeepSharesPass : PassInfoMixin<KeepSharesPass> {
  static StringRef name() { return "bisheng-keep-shares"; }

  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    return F.hasLocalLinkage() && F.hasOneUse() && !F.hasAddressTaken() &&
                   !F.hasFnAttribute(Attribute::NoInline)
               ? RecordSharesPass::run(F, FAM)
               : PreservedAnalyses::all();
  }
};

} // namespace

static InliningPolicy policyIn(ThinOrFullLTOPhase Phase) {
  if (Phase != ThinOrFullLTOPhase::None || pipelineSettings().InlinesByBenefit)
    return InliningPolicy::ByBenefit;
  return pipelineSettings().InlinesHotCalls &&
                 !isOptionGiven("inline-threshold")
             ? InliningPolicy::HotCallsToo
             : InliningPolicy::Upstream;
}

/// LLVM counts, or applies its counts, between these two inliners.
static void addProfilePasses(ModuleInlinerWrapperPass &Inliner,
                             InlinePass Which) {
  const std::string &Profile = pipelineSettings().ProfilePath;
  if (Which == InlinePass::EarlyInliner && pipelineSettings().AddsProbes)
    Inliner.addLateModulePass(Verified<AddProbesPass>());
  if (Profile.empty())
    return;
  if (Which == InlinePass::EarlyInliner) {
    Inliner.addLateModulePass(ReadProbesPass{{}, Profile});
  } else if (Which == InlinePass::CGSCCInliner) {
    Inliner.addModulePass(RecordProfileMatchPass{{}, Profile});
    Inliner.addModulePass(Verified<UseProbesPass>());
  }
}

void bisheng::extendInliner(ModuleInlinerWrapperPass &Inliner,
                            const InlineParams &Params, InlineContext Context) {
  ThinOrFullLTOPhase Phase = Context.LTOPhase;
  if (!isLink(Phase))
    addProfilePasses(Inliner, Context.Pass);
  if (Context.Pass != InlinePass::CGSCCInliner)
    return;
  InliningPolicy Policy = policyIn(Phase);
  if (isLink(Phase) || Phase == ThinOrFullLTOPhase::None) {
    if (Policy == InliningPolicy::ByBenefit)
      Inliner.addModulePass(Verified<SpecializePass>());
    if (Policy != InliningPolicy::Upstream)
      Inliner.addLateModulePass(Verified<InlineEarlyPathsPass>());
  }
  Inliner.addModulePass(InstallAdvisorPass{{}, Params, Context, Policy});
}

void bisheng::addInlinerCallbacks(PassBuilder &PB) {
  auto Predicts = std::make_shared<bool>(false);
  PB.registerPipelineEarlySimplificationEPCallback(
      [Predicts](ModulePassManager &, OptimizationLevel,
                 ThinOrFullLTOPhase Phase) {
        *Predicts =
            policyIn(Phase) == InliningPolicy::ByBenefit && !isLink(Phase);
      });
  // Here a function has its small callees inlined, and still its own returns.
  PB.registerScalarOptimizerLateEPCallback(
      [Predicts](FunctionPassManager &FPM, OptimizationLevel Level) {
        if (runsOurPasses(Level))
          FPM.addPass(KeepSharesPass());
        if (*Predicts)
          FPM.addPass(PredictBranchesPass());
      });
  registerByName<Function, KeepSharesPass, PredictBranchesPass>(PB);
  registerByName<Module, SpecializePass, InstallAdvisorPass,
                 InlineEarlyPathsPass>(PB);
}
