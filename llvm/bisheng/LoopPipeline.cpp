//===- LoopPipeline.cpp - Our passes among LLVM's vectorizers -------------===//
//
// Our loop passes run once, after the last inlining, on each side of upstream's
// loop vectorizer. Instructions are selected at the end of that stretch, after
// the last InstCombine.
//
// Upstream's compile for full LTO vectorizes and unrolls, and its link does so
// again. That would leave us nothing to recognise, so the first round is
// skipped wherever a transformation of ours is on.
//
//===----------------------------------------------------------------------===//

#include "llvm/bisheng/LoopPipeline.h"
#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Loop/Dispatch/Dispatch.h"
#include "bisheng-passes/LoopUtils/Kept.h"
#include "bisheng-passes/Passes.h"
#include "bisheng-passes/Support/Phases.h"
#include "bisheng-passes/Target/Selects.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/bisheng/Pipeline.h"

using namespace llvm;
using namespace bisheng;
using Step = LoopPipeline::Step;

namespace {

/// What the pipeline's phase asks for a function's loops.
enum class Stage { LeaveForLink, Transform, TransformAndPrefetch };

constexpr StringLiteral StageNames[] = {"leave-for-link", "transform",
                                        "transform-and-prefetch"};
constexpr StringLiteral StepNames[] = {"start", "vectorize", "slp", "unroll",
                                       "end"};

/// One group of our passes, under a name that -print-after, -ftime-report and
/// a crash's stack trace can show.
template <typename GroupT> struct GroupPass : PassInfoMixin<GroupT> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    PreservedAnalyses PA = static_cast<GroupT *>(this)->passes().run(F, AM);
    verifyAfter(GroupT::name(), F);
    return PA;
  }
};

struct BeforeVectorizer : GroupPass<BeforeVectorizer> {
  static StringRef name() { return "bisheng-before-vectorizer"; }
  FunctionPassManager passes() const {
    return passesBeforeLoopVectorizer(Prefetches);
  }
  bool Prefetches;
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

/// Runs upstream's passes for one step, and ours in the functions that have
/// them on.
struct StepPass : PassInfoMixin<StepPass> {
  Step Which;
  Stage When;
  FunctionPassManager Upstream;

  static StringRef name() { return "bisheng-loops"; }

  std::string spelling() const {
    return (name() + "<" + StepNames[to_underlying(Which)] + ";" +
            StageNames[to_underlying(When)] + ">")
        .str();
  }

  void printPipeline(raw_ostream &OS,
                     function_ref<StringRef(StringRef)> NameOfClass) {
    OS << spelling();
    if (Upstream.isEmpty())
      return;
    OS << '(';
    Upstream.printPipeline(OS, NameOfClass);
    OS << ')';
  }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM);
  PreservedAnalyses vectorize(Function &F, FunctionAnalysisManager &AM);
};

/// Takes the place of upstream's adaptor around the passes that vectorize.
struct DispatchPass : PassInfoMixin<DispatchPass> {
  FunctionPassManager Passes;

  static StringRef name() { return "bisheng-dispatch"; }
  static bool isRequired() { return true; }

  void printPipeline(raw_ostream &OS,
                     function_ref<StringRef(StringRef)> NameOfClass) {
    OS << name() << '(';
    Passes.printPipeline(OS, NameOfClass);
    OS << ')';
  }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    auto &FAM =
        MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    vectorizeWithVersions(M, FAM, [&](Function &F) {
      verifyAfter(name(), F);
      Passes.run(F, FAM);
      FAM.invalidate(F, PreservedAnalyses::none());
    });
    verifyAfter(name(), M);
    return PreservedAnalyses::allInSet<AllAnalysesOn<Function>>()
        .preserve<FunctionAnalysisManagerModuleProxy>();
  }
};

} // namespace

template <typename GroupT>
static PreservedAnalyses runGroup(GroupT Group, Function &F,
                                  FunctionAnalysisManager &AM) {
  FunctionPassManager FPM;
  FPM.addPass(std::move(Group));
  return FPM.run(F, AM);
}

PreservedAnalyses StepPass::vectorize(Function &F,
                                      FunctionAnalysisManager &AM) {
  auto Vectorize = [&] {
    return vectorizeVersion(F, AM, [&] { return Upstream.run(F, AM); });
  };
  if (AM.getResult<LoopAnalysis>(F).empty())
    return Vectorize();
  PreservedAnalyses PA = runGroup(
      BeforeVectorizer{{}, When == Stage::TransformAndPrefetch}, F, AM);
  PA.intersect(vectorizeWithIdioms(F, AM, Vectorize));
  PA.intersect(runGroup(AfterVectorizer(), F, AM));
  return PA;
}

PreservedAnalyses StepPass::run(Function &F, FunctionAnalysisManager &AM) {
  bool Prefetches = When == Stage::TransformAndPrefetch &&
                    isEnabled(F, Transformation::Prefetch);
  if (hasNoLoopTransformations(F) && !Prefetches) {
    // The compile may have kept loops for a link that has our passes off.
    if (Which == Step::Start)
      for (KeptAs Kind : {KeptAs::Nest, KeptAs::Block})
        releaseAll(AM.getResult<LoopAnalysis>(F), Kind);
    PreservedAnalyses PA =
        Which == Step::End && When != Stage::LeaveForLink && keepsSelects(F)
            ? runGroup(MaskSelectsPass(), F, AM)
            : PreservedAnalyses::all();
    PA.intersect(Upstream.run(F, AM));
    return PA;
  }
  if (When == Stage::LeaveForLink)
    return PreservedAnalyses::all();
  if (Which == Step::Vectorize)
    return vectorize(F, AM);
  PreservedAnalyses PA = Which == Step::Slp   ? runGroup(BeforeSlp(), F, AM)
                         : Which == Step::End ? runGroup(OnVectors(), F, AM)
                                              : PreservedAnalyses::all();
  PA.intersect(Upstream.run(F, AM));
  return PA;
}

void LoopPipeline::addAround(Step Which, FunctionPassManager Upstream) {
  Stage When = Phase == ThinOrFullLTOPhase::FullLTOPreLink ? Stage::LeaveForLink
               : Phase == ThinOrFullLTOPhase::None
                   ? Stage::Transform
                   : Stage::TransformAndPrefetch;
  bool IsIdle =
      When == Stage::LeaveForLink ? Upstream.isEmpty() : Which == Step::Unroll;
  if (IsIdle || !runsOurPasses(Level))
    Passes.addPass(std::move(Upstream));
  else
    Passes.addPass(StepPass{{}, Which, When, std::move(Upstream)});
}

void LoopPipeline::addWithVersions(ModulePassManager &MPM,
                                   FunctionPassManager Passes, bool IsEager,
                                   OptimizationLevel Level,
                                   ThinOrFullLTOPhase Phase) {
  if (runsOurPasses(Level) &&
      (Phase == ThinOrFullLTOPhase::None || isLink(Phase)))
    MPM.addPass(DispatchPass{{}, std::move(Passes)});
  else
    MPM.addPass(createModuleToFunctionPassAdaptor(std::move(Passes), IsEager));
}

static std::string spell(ArrayRef<PassBuilder::PipelineElement> Pipeline) {
  SmallVector<std::string> Parts;
  for (const auto &[Name, Inner] : Pipeline)
    Parts.push_back(Name.str() +
                    (Inner.empty() ? "" : "(" + spell(Inner) + ")"));
  return join(Parts, ",");
}

static bool parse(PassBuilder &PB, FunctionPassManager &Passes,
                  ArrayRef<PassBuilder::PipelineElement> Pipeline) {
  return Pipeline.empty() ||
         !errorToBool(PB.parsePassPipeline(Passes, spell(Pipeline)));
}

static std::optional<StepPass> parseStep(StringRef Text) {
  for (size_t Which : seq(std::size(StepNames)))
    for (size_t When : seq(std::size(StageNames)))
      if (StepPass Pass{{}, Step(Which), Stage(When), FunctionPassManager()};
          Pass.spelling() == Text)
        return Pass;
  return std::nullopt;
}

void LoopPipeline::registerNames(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [&PB](StringRef Text, FunctionPassManager &FPM,
            ArrayRef<PassBuilder::PipelineElement> Inner) {
        std::optional<StepPass> Pass = parseStep(Text);
        if (!Pass || !parse(PB, Pass->Upstream, Inner))
          return false;
        FPM.addPass(std::move(*Pass));
        return true;
      });
  PB.registerPipelineParsingCallback(
      [&PB](StringRef Text, ModulePassManager &MPM,
            ArrayRef<PassBuilder::PipelineElement> Inner) {
        DispatchPass Pass;
        if (Text != DispatchPass::name() || !parse(PB, Pass.Passes, Inner))
          return false;
        MPM.addPass(std::move(Pass));
        return true;
      });
  if (PassInstrumentationCallbacks *PIC = PB.getPassInstrumentationCallbacks())
    for (StringRef Name : {BeforeVectorizer::name(), AfterVectorizer::name(),
                           BeforeSlp::name(), OnVectors::name()})
      PIC->addClassToPassName(Name, Name);
}
