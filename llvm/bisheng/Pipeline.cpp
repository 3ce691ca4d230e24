//===- Pipeline.cpp - Where our passes sit in each pipeline ---------------===//

#include "llvm/bisheng/Pipeline.h"
#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/Analysis/PublicValues.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/LoopUtils/Leaves.h"
#include "bisheng-passes/Passes.h"
#include "bisheng-passes/Scalar/CharClass/CharClass.h"
#include "bisheng-passes/Support/ChangeLog.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Phases.h"
#include "bisheng-passes/Target/Selects.h"
#include "host/Host.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/COFF.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/bisheng/Hooks.h"
#include "llvm/bisheng/InlinerPipeline.h"
#include "llvm/bisheng/Ipo/Pipeline.h"
#include "llvm/bisheng/LinkPipeline.h"
#include "llvm/bisheng/LoopPipeline.h"
#include "llvm/bisheng/PassNames.h"
#include "llvm/bisheng/PointerChecks.h"
#include "llvm/bisheng/ProfileCounters.h"

using namespace llvm;
using namespace bisheng;

static cl::opt<bool>
    VerifyOurPasses("bisheng-verify", cl::Hidden,
                    cl::desc("Verify the IR after each group of our passes"));

namespace {

struct RecordSwitchesPass : PassInfoMixin<RecordSwitchesPass> {
  TransformationSet Off;
  CompileSettings Compile;
  static StringRef name() { return "bisheng-record-switches"; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    if (Compile.IncludesGlibc && !Off[to_underlying(Transformation::CharClass)])
      markGlibcFunctions(M);
    for (Function &F : M)
      if (!F.isDeclaration()) {
        disableIn(F, Compile.PlainFunctions.contains(F.getName())
                         ? ~TransformationSet()
                         : Off);
        if (!Off.all())
          logChange(AnyTransformation, F.getName());
        pipelineSettings().Inlining.recordIn(F);
        if (Compile.AllowsValueGuards)
          F.addFnAttr(ValueGuardsAttribute);
        if (Compile.ReservesC99Names && isEnabled(F, Transformation::QuietMath))
          markRoundingCalls(F);
      }
    return PreservedAnalyses::all();
  }
};

} // namespace

PipelineSettings &bisheng::pipelineSettings() {
  static PipelineSettings Settings;
  return Settings;
}

bool bisheng::runsOurPasses(const OptimizationLevel &Level) {
  return Level == OptimizationLevel::O2 || Level == OptimizationLevel::O3;
}

std::string bisheng::buildId() {
  ExitOnError OrExit("cannot read the toolchain's build ID: ");
  auto Self =
      OrExit(object::ObjectFile::createObjectFile(host::runningProgram()));
  // There the link puts a hash of the output in place of the time.
  if (const auto *Image = dyn_cast<object::COFFObjectFile>(Self.getBinary()))
    return utohexstr(Image->getTimeDateStamp());
  return toHex(object::getBuildID(Self.getBinary()));
}

std::string PipelineSettings::cacheKey() const {
  return "bisheng build=" + buildId() + (Link.BindsNow ? " now" : "") +
         (Link.PrefetchesCode ? " prefetch-code" : "") + " off=" + spell(Off) +
         Inlining.spell();
}

void bisheng::verifyAfter(StringRef Pass, const Module &M) {
  if (VerifyOurPasses && verifyModule(M, &errs()))
    reportFatalInternalError("bad IR after " + Pass);
}

void bisheng::verifyAfter(StringRef Pass, const Function &F) {
  if (VerifyOurPasses && verifyFunction(F, &errs()))
    reportFatalInternalError("bad IR in '" + F.getName() + "' after " + Pass);
}

static void recordSwitches(ModulePassManager &MPM, OptimizationLevel Level,
                           const CompileSettings &Compile) {
  const PipelineSettings &Settings = pipelineSettings();
  TransformationSet Off =
      runsOurPasses(Level) ? Settings.Off : ~TransformationSet();
  if (Level != OptimizationLevel::O0)
    MPM.addPass(RecordSwitchesPass{{}, Off, Compile});
}

/// Any later SimplifyCFG or InstCombine would take its work for its own.
static void addBranchless(ModulePassManager &MPM, OptimizationLevel Level) {
  if (!runsOurPasses(Level))
    return;
  MPM.addPass(Verified<ModuleToFunctionPassAdaptor>{
      createModuleToFunctionPassAdaptor(IfConvertPass())});
  MPM.addPass(Verified<OutlineLeavesPass>());
}

void bisheng::extendPipelines(PassBuilder &PB) { extendCompile(PB, {}); }

void bisheng::extendCompile(PassBuilder &PB, const CompileSettings &Compile) {
  registerPassNames(PB);
  registerByName<Function, IfConvertPass, RecordSharesPass>(PB);
  registerByName<Module, ExposeSumsPass, OutlineLeavesPass, RecordSwitchesPass>(
      PB);
  PB.registerOptimizerEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level, ThinOrFullLTOPhase) {
        if (runsOurPasses(Level))
          MPM.addPass(Verified<ExposeSumsPass>());
      });
  PB.registerFullLinkTimeOptimizationLastEPCallback(addBranchless);
  PB.registerOptimizerLastEPCallback([](ModulePassManager &MPM,
                                        OptimizationLevel Level,
                                        ThinOrFullLTOPhase Phase) {
    if (Phase == ThinOrFullLTOPhase::None || isLink(Phase))
      addBranchless(MPM, Level);
    else if (runsOurPasses(Level))
      MPM.addPass(createModuleToFunctionPassAdaptor(RecordSharesPass()));
  });
  addInlinerCallbacks(PB);
  addLinkCallbacks(PB, Compile.JobCount);
  addCounterPasses(PB, Compile.HasProfile);
  ipo::addPasses(PB);
  LoopPipeline::registerNames(PB);

  if (Compile.KeepPointerOverflowChecks)
    PB.registerPipelineStartEPCallback([](ModulePassManager &MPM,
                                          OptimizationLevel) {
      MPM.addPass(createModuleToFunctionPassAdaptor(KeepPointerChecksPass()));
    });
  PB.registerPipelineEarlySimplificationEPCallback(
      [Compile](ModulePassManager &MPM, OptimizationLevel Level,
                ThinOrFullLTOPhase) { recordSwitches(MPM, Level, Compile); });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level) {
        recordSwitches(MPM, Level, {});
      });
  PB.registerLateLoopOptimizationsEPCallback(
      [](LoopPassManager &LPM, OptimizationLevel Level) {
        if (runsOurPasses(Level))
          addPassesBeforeFullUnroller(LPM);
      });
}

void bisheng::inheritSwitches(Function &Caller, const Function &Callee) {
  if (!Callee.hasFnAttribute(ValueGuardsAttribute))
    Caller.removeFnAttr(ValueGuardsAttribute);
  if (keepsSelects(Callee))
    keepSelectsIn(Caller);
  TransformationSet OffInCalleeOnly =
      disabledIn(Callee) & ~disabledIn(Caller) & loopTransformations();
  if (OffInCalleeOnly.none())
    return;
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Backedges;
  FindFunctionBackedges(Callee, Backedges);
  if (!Backedges.empty())
    disableIn(Caller, OffInCalleeOnly);
}
