//===- Pipeline.cpp - Where our passes sit in each pipeline ---------------===//
//
// Our loop passes run once, after the last inlining, on each side of upstream's
// loop vectorizer. No extension point lies that close to it, so the vectorizer
// is wrapped, and the VectorizerStart and VectorizerEnd points, which know the
// level and the LTO phase, tell the wrapper what to do. Instructions are
// selected at VectorizerEnd, after the last InstCombine.
//
// Upstream's compile for full LTO vectorizes and unrolls, and its link does so
// again. That would leave us nothing to recognise, so the first round is
// skipped wherever a transformation of ours is on.
//
//===----------------------------------------------------------------------===//

#include "llvm/Pipeline.h"
#include "bisheng-passes/Branches/Branchless.h"
#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Loops/Kept.h"
#include "bisheng-passes/Loops/Leaves.h"
#include "bisheng-passes/Loops/MathCalls.h"
#include "bisheng-passes/Loops/PublicValues.h"
#include "bisheng-passes/Passes.h"
#include "bisheng-passes/Support/Phases.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Verifier.h"
#include "llvm/InlinerPipeline.h"
#include "llvm/Ipo/Pipeline.h"
#include "llvm/LinkPipeline.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/PassNames.h"
#include "llvm/PointerChecks.h"
#include "llvm/ProfileCounters.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/WarnMissedTransforms.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"
#include "llvm/Transforms/Vectorize/SLPVectorizer.h"

using namespace llvm;
using namespace bisheng;

static cl::opt<bool>
    VerifyOurPasses("bisheng-verify", cl::Hidden,
                    cl::desc("Verify the IR after each group of our passes"));

namespace {

/// What is to happen to the loops of the function that is being vectorized.
enum class LoopStage {
  AsUpstream,
  LeaveForLink,
  Transform,
  TransformAndPrefetch
};
constexpr StringLiteral LoopStageNames[] = {
    "as-upstream", "leave-for-link", "transform", "transform-and-prefetch"};

/// A thread takes one function from VectorizerStart to VectorizerEnd at a time.
thread_local LoopStage CurrentStage = LoopStage::AsUpstream;

bool isTransforming() { return CurrentStage >= LoopStage::Transform; }

struct SetLoopStagePass : PassInfoMixin<SetLoopStagePass> {
  LoopStage Stage;

  explicit SetLoopStagePass(LoopStage Stage) : Stage(Stage) {}
  static StringRef name() { return "bisheng-loop-stage"; }
  static bool isRequired() { return true; }

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    OS << name() << '<' << LoopStageNames[static_cast<int>(Stage)] << '>';
  }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) const;
};

struct RecordSwitchesPass : PassInfoMixin<RecordSwitchesPass> {
  TransformationSet Off;
  static StringRef name() { return "bisheng-record-switches"; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    for (Function &F : M)
      if (!F.isDeclaration()) {
        disableIn(F, Off);
        const PipelineSettings &Settings = pipelineSettings();
        Settings.Inlining.recordIn(F);
        if (Settings.AllowsValueGuards)
          F.addFnAttr(ValueGuardsAttribute);
        if (Settings.ReservesC99Names &&
            isEnabled(F, Transformation::QuietMath))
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
  auto Self = OrExit(object::ObjectFile::createObjectFile("/proc/self/exe"));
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

static void recordSwitches(ModulePassManager &MPM, OptimizationLevel Level) {
  const PipelineSettings &Settings = pipelineSettings();
  TransformationSet Off =
      runsOurPasses(Level) ? Settings.Off : ~TransformationSet();
  if (Level != OptimizationLevel::O0)
    MPM.addPass(RecordSwitchesPass{{}, Off});
}

static LoopStage stageFor(OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
  if (!runsOurPasses(Level))
    return LoopStage::AsUpstream;
  if (Phase == ThinOrFullLTOPhase::FullLTOPreLink)
    return LoopStage::LeaveForLink;
  return Phase == ThinOrFullLTOPhase::None ? LoopStage::Transform
                                           : LoopStage::TransformAndPrefetch;
}

static bool isLeftForLink(StringRef Pass) {
  return CurrentStage == LoopStage::LeaveForLink &&
         is_contained({LoopVectorizePass::name(), SLPVectorizerPass::name(),
                       LoopUnrollPass::name(),
                       WarnMissedTransformationsPass::name()},
                      Pass);
}

/// Lets the output of -print-pipeline-passes be read back.
static bool parseLoopStage(StringRef Text, FunctionPassManager &FPM,
                           ArrayRef<PassBuilder::PipelineElement>) {
  for (auto [Stage, Name] : enumerate(LoopStageNames)) {
    if (Text == (SetLoopStagePass::name() + "<" + Name + ">").str()) {
      FPM.addPass(SetLoopStagePass(static_cast<LoopStage>(Stage)));
      return true;
    }
  }
  return false;
}

/// Any later SimplifyCFG or InstCombine would take its work for its own.
static void addBranchless(ModulePassManager &MPM, OptimizationLevel Level) {
  if (!runsOurPasses(Level))
    return;
  MPM.addPass(Verified<ModuleToFunctionPassAdaptor>{
      createModuleToFunctionPassAdaptor(BranchlessPass())});
  MPM.addPass(Verified<OutlineLeavesPass>());
}

static void nameGroups(PassInstrumentationCallbacks &PIC);

void bisheng::extendPipelines(PassBuilder &PB) {
  registerPassNames(PB);
  registerByName<Function, BranchlessPass>(PB);
  registerByName<Module, OutlineLeavesPass, RecordSwitchesPass>(PB);
  PB.registerFullLinkTimeOptimizationLastEPCallback(addBranchless);
  PB.registerOptimizerLastEPCallback([](ModulePassManager &MPM,
                                        OptimizationLevel Level,
                                        ThinOrFullLTOPhase Phase) {
    if (Phase == ThinOrFullLTOPhase::None || isLink(Phase))
      addBranchless(MPM, Level);
  });
  addInlinerCallbacks(PB);
  addLinkCallbacks(PB);
  addCounterPasses(PB);
  ipo::addPasses(PB);
  PB.registerPipelineParsingCallback(parseLoopStage);

  // The phase of the pipeline that is being built. A fat object has two.
  auto Phase = std::make_shared<ThinOrFullLTOPhase>(ThinOrFullLTOPhase::None);

  PB.registerPipelineStartEPCallback([](ModulePassManager &MPM,
                                        OptimizationLevel) {
    if (pipelineSettings().KeepPointerOverflowChecks)
      MPM.addPass(createModuleToFunctionPassAdaptor(KeepPointerChecksPass()));
  });
  PB.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level, ThinOrFullLTOPhase) {
        recordSwitches(MPM, Level);
      });
  PB.registerOptimizerEarlyEPCallback(
      [Phase](ModulePassManager &, OptimizationLevel, ThinOrFullLTOPhase Now) {
        *Phase = Now;
      });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [Phase](ModulePassManager &MPM, OptimizationLevel Level) {
        *Phase = ThinOrFullLTOPhase::FullLTOPostLink;
        recordSwitches(MPM, Level);
      });
  PB.registerLateLoopOptimizationsEPCallback(
      [](LoopPassManager &LPM, OptimizationLevel Level) {
        if (runsOurPasses(Level))
          addPassesBeforeFullUnroller(LPM);
      });
  PB.registerVectorizerStartEPCallback(
      [Phase](FunctionPassManager &FPM, OptimizationLevel Level) {
        FPM.addPass(SetLoopStagePass(stageFor(Level, *Phase)));
      });
  PB.registerVectorizerEndEPCallback(
      [](FunctionPassManager &FPM, OptimizationLevel) {
        FPM.addPass(SetLoopStagePass(LoopStage::AsUpstream));
      });
  if (PassInstrumentationCallbacks *PIC =
          PB.getPassInstrumentationCallbacks()) {
    PIC->registerShouldRunOptionalPassCallback(
        [](StringRef Pass, const Any &) { return !isLeftForLink(Pass); });
    nameGroups(*PIC);
  }
}

namespace {

/// One group of our passes, under a name that -print-after, -ftime-report and
/// a crash's stack trace can show.
template <typename GroupT> struct GroupPass : PassInfoMixin<GroupT> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    PreservedAnalyses PA = GroupT::passes().run(F, AM);
    if (VerifyOurPasses && verifyFunction(F, &errs()))
      reportFatalInternalError("bad IR in '" + F.getName() + "' after " +
                               GroupT::name());
    return PA;
  }
};

struct BeforeVectorizer : GroupPass<BeforeVectorizer> {
  static StringRef name() { return "bisheng-before-vectorizer"; }
  static FunctionPassManager passes() {
    return passesBeforeLoopVectorizer(CurrentStage ==
                                      LoopStage::TransformAndPrefetch);
  }
};

struct AfterVectorizer : GroupPass<AfterVectorizer> {
  static StringRef name() { return "bisheng-after-vectorizer"; }
  static FunctionPassManager passes() { return passesAfterLoopVectorizer(); }
};

struct BeforeSlp : GroupPass<BeforeSlp> {
  static StringRef name() { return "bisheng-before-slp"; }
  static FunctionPassManager passes() { return passesBeforeSlpVectorizer(); }
};

struct OnVectors : GroupPass<OnVectors> {
  static StringRef name() { return "bisheng-on-vectors"; }
  static FunctionPassManager passes() { return passesOnVectorCode(); }
};

} // namespace

static void nameGroups(PassInstrumentationCallbacks &PIC) {
  for (StringRef Name : {BeforeVectorizer::name(), AfterVectorizer::name(),
                         BeforeSlp::name(), OnVectors::name()})
    PIC.addClassToPassName(Name, Name);
}

template <typename GroupT>
static PreservedAnalyses runGroup(Function &F, FunctionAnalysisManager &AM) {
  FunctionPassManager FPM;
  FPM.addPass(GroupT());
  return FPM.run(F, AM);
}

PreservedAnalyses SetLoopStagePass::run(Function &F,
                                        FunctionAnalysisManager &AM) const {
  bool EndsTransforming = isTransforming();
  bool Prefetches = Stage == LoopStage::TransformAndPrefetch &&
                    isEnabled(F, Transformation::Prefetch);
  CurrentStage = hasNoLoopTransformations(F) && !Prefetches
                     ? LoopStage::AsUpstream
                     : Stage;
  // The compile may have kept loops for a link that has our passes off.
  if (Stage >= LoopStage::Transform && !isTransforming())
    for (KeptAs Kind : {KeptAs::Nest, KeptAs::Block})
      releaseAll(AM.getResult<LoopAnalysis>(F), Kind);
  return EndsTransforming ? runGroup<OnVectors>(F, AM)
                          : PreservedAnalyses::all();
}

PreservedAnalyses
bisheng::runAroundVectorizer(Function &F, FunctionAnalysisManager &AM,
                             function_ref<PreservedAnalyses()> Vectorize) {
  if (!isTransforming() || AM.getResult<LoopAnalysis>(F).empty())
    return Vectorize();

  PreservedAnalyses PA = runGroup<BeforeVectorizer>(F, AM);
  PreservedAnalyses AfterUpstream = vectorizeWithIdioms(F, AM, Vectorize);
  AM.invalidate(F, AfterUpstream);
  PA.intersect(std::move(AfterUpstream));
  PA.intersect(runGroup<AfterVectorizer>(F, AM));
  // As after any nested pass manager, what is still cached for F is current.
  // That includes ShouldRunExtraVectorPasses, which only an explicit abandon()
  // removes.
  PA.preserveSet<AllAnalysesOn<Function>>();
  return PA;
}

PreservedAnalyses bisheng::runBeforeSlp(Function &F,
                                        FunctionAnalysisManager &AM) {
  return isTransforming() ? runGroup<BeforeSlp>(F, AM)
                          : PreservedAnalyses::all();
}

void bisheng::inheritSwitches(Function &Caller, const Function &Callee) {
  if (!Callee.hasFnAttribute(ValueGuardsAttribute))
    Caller.removeFnAttr(ValueGuardsAttribute);
  TransformationSet OffInCalleeOnly =
      disabledIn(Callee) & ~disabledIn(Caller) & loopTransformations();
  if (OffInCalleeOnly.none())
    return;
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Backedges;
  FindFunctionBackedges(Callee, Backedges);
  if (!Backedges.empty())
    disableIn(Caller, OffInCalleeOnly);
}
