//===- Pipeline.cpp - Where the whole-program passes sit ------------------===//
//
// An -ipo object is a full LTO object with four additions, all of which other
// LLVMs pass over: records of its structures, marks on its inner arrays, a note
// on each virtual call, and the symbols that its assembly names. The first
// three are made before any optimization.
//
// Virtual calls are resolved before the inliner, in the link or under -ip in
// the compile. Alias facts and layouts come after it, and use up the marks.
//
//===----------------------------------------------------------------------===//

#include "llvm/bisheng/Ipo/Pipeline.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/WholeProgram/Assembly.h"
#include "bisheng-passes/Analysis/WholeProgram/Census.h"
#include "bisheng-passes/IPO/AliasFacts/AliasFacts.h"
#include "bisheng-passes/IPO/DataLayout/LayoutPass.h"
#include "bisheng-passes/IPO/DataLayout/Wrappers.h"
#include "bisheng-passes/IPO/Devirtualize/Devirtualize.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/FunctionAttrs.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/SCCP.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/bisheng/Ipo/Hooks.h"
#include "llvm/bisheng/Ipo/Parts.h"
#include "llvm/bisheng/Ipo/Report.h"
#include "llvm/bisheng/Pipeline.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

namespace {

/// The state of the pipeline that this thread is running.
struct Progress {
  std::optional<Census> Functions;
  bool HasMarks = false;
};
thread_local Progress Current;

/// Takes in the files of a full LTO link, before there is a pipeline.
Census Linked;

/// A module pass that is one of the functions in Steps.
struct StepPass : PassInfoMixin<StepPass> {
  using Step = PreservedAnalyses (*)(Module &, ModuleAnalysisManager &);
  Step Run;

  explicit StepPass(Step Run) : Run(Run) {}
  static StringRef name() { return Census::PassName; }
  static bool isRequired() { return true; }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) const;
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) const {
    return Run(M, AM);
  }
};

/// Inlining shows more arrays to be local variables, which SROA should have.
struct UnmarkLocalsPass : PassInfoMixin<UnmarkLocalsPass> {
  static StringRef name() { return "bisheng-unmark-locals"; }
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    return Current.HasMarks && removeMarks(F, /*OnlyHindering=*/true)
               ? PreservedAnalyses::allInSet<CFGAnalyses>()
               : PreservedAnalyses::all();
  }
};

} // namespace

Job &ipo::thisJob() {
  static Job Only;
  return Only;
}

static FunctionAnalysisManager &functionsOf(Module &M,
                                            ModuleAnalysisManager &AM) {
  return AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

static PreservedAnalyses changedIf(bool Changed) {
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

static std::optional<Obstacle> reasonNotToAnalyze(const Module &M) {
  // Others have funclets, several address spaces, or narrow pointers.
  const Triple &Target = M.getTargetTriple();
  if (!(Target.isOSBinFormatELF() || Target.isOSBinFormatMachO()) ||
      !(Target.isX86() || Target.isAArch64() || Target.isARM() ||
        Target.isThumb() || Target.isRISCV()))
    return Obstacle::Target;
  // A sanitizer's checks are to see the program as it was written.
  if (thisJob().ChecksLeaks || any_of(M, isMemoryChecked))
    return Obstacle::Sanitized;
  return std::nullopt;
}

static PreservedAnalyses annotate(Module &M, ModuleAnalysisManager &AM) {
  noteVirtualCalls(M, functionsOf(M, AM), thisJob().KeepsTypeTests);
  writeRecords(M, std::exchange(thisJob().Records, {}));
  Current.HasMarks = !reasonNotToAnalyze(M);
  if (Current.HasMarks)
    for (Function &F : M)
      markInnerArrays(F);
  verifyAfter("annotating it", M);
  return PreservedAnalyses::none();
}

static PreservedAnalyses unmark(Module &M, ModuleAnalysisManager &) {
  if (!hasRecords(M))
    return PreservedAnalyses::all();
  for (Function &F : M)
    removeMarks(F, /*OnlyHindering=*/false);
  dropRecords(M);
  Current.HasMarks = false;
  return PreservedAnalyses::none();
}

static PreservedAnalyses resolveVirtualCalls(Module &M,
                                             ModuleAnalysisManager &AM) {
  bool Changed = hasRecords(M) && devirtualize(M, functionsOf(M, AM));
  if (Changed)
    verifyAfter("devirtualization", M);
  return changedIf(Changed);
}

/// Returns whether a layout changed.
static bool findFactsAndLayouts(Module &M, FunctionAnalysisManager &FAM) {
  if (std::optional<Obstacle> Why = reasonNotToAnalyze(M)) {
    remarkOnNoAnalysis(M, *Why);
    return false;
  }
  for (Function &F : M)
    if (!F.isDeclaration() && removeUnreachableBlocks(F))
      FAM.invalidate(F, PreservedAnalyses::none());
  PlainAllocations Meanwhile(M, FAM);
  std::unique_ptr<PointsTo> Pointers = PointsTo::solve(M, FAM);
  if (!Pointers) {
    remarkOnNoAnalysis(M, Obstacle::TooLarge);
    return false;
  }
  for (Function &F : M)
    recordAliasFacts(F, *Pointers, FAM);
  return changeLayouts(M, *Pointers, FAM, thisJob().Around.get());
}

static PreservedAnalyses usePointers(Module &M, ModuleAnalysisManager &AM) {
  if (!findFactsAndLayouts(M, functionsOf(M, AM)))
    return PreservedAnalyses::none();
  verifyAfter("changing layouts", M);
  AM.invalidate(M, PreservedAnalyses::none().abandon<GlobalsAA>());

  // Taking handles apart leaves much that is dead, or the same each time round.
  FunctionPassManager Tidy;
  Tidy.addPass(InstCombinePass());
  Tidy.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  Tidy.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                               /*UseMemorySSA=*/true));
  ModulePassManager After;
  After.addPass(StepPass(unmark));
  After.addPass(
      createModuleToPostOrderCGSCCPassAdaptor(PostOrderFunctionAttrsPass()));
  After.addPass(RequireAnalysisPass<GlobalsAA, Module>());
  After.addPass(createModuleToFunctionPassAdaptor(std::move(Tidy)));
  After.run(M, AM);
  return PreservedAnalyses::none();
}

static PreservedAnalyses afterLinkInlining(Module &M,
                                           ModuleAnalysisManager &AM) {
  if (!Current.HasMarks)
    return PreservedAnalyses::all();
  // What was inlined has to be simplified before it shows anything.
  FunctionPassManager Simplify;
  Simplify.addPass(UnmarkLocalsPass());
  Simplify.addPass(SROAPass(SROAOptions::ModifyCFG));
  Simplify.addPass(EarlyCSEPass());
  Simplify.addPass(InstCombinePass());
  ModulePassManager MPM;
  MPM.addPass(StepPass(inlineAllocationWrappers));
  MPM.addPass(GlobalDCEPass(/*InLTOPostLink=*/true));
  MPM.addPass(createModuleToFunctionPassAdaptor(std::move(Simplify)));
  MPM.addPass(StepPass(usePointers));
  MPM.addPass(StepPass(unmark));
  MPM.run(M, AM);
  // Upstream's pipeline computes this afresh, once it has more attributes.
  return PreservedAnalyses::none().abandon<GlobalsAA>();
}

void ipo::noteLinkedModule(Module &Source) {
  if (thisJob().Options.Reports || Census::isWanted(Source.getContext()))
    Linked.noteFile(Source);
  if (thisJob().Options.PartForEachFile)
    notePartOfFile(Source);
}

static void beginReport(Module &M, Census Known, Surroundings *Around) {
  startReport(M, thisJob().Options);
  bool IsIpo = thisJob().Options.optimizes() || hasRecords(M) ||
               thisJob().Options.Reports;
  if (IsIpo && Census::isWanted(M.getContext()))
    Current.Functions.emplace(std::move(Known)).begin(M, Around);
}

static PreservedAnalyses beginCompile(Module &M, ModuleAnalysisManager &) {
  beginReport(M, Census(), nullptr);
  return PreservedAnalyses::all();
}

static PreservedAnalyses noteAssembly(Module &M, ModuleAnalysisManager &) {
  noteSymbolsOfAssembly(M);
  return PreservedAnalyses::none();
}

static PreservedAnalyses beginLink(Module &M, ModuleAnalysisManager &) {
  resolveSymbolsOfAssembly(M);
  beginReport(M, std::exchange(Linked, {}), thisJob().Around.get());
  Current.HasMarks = hasRecords(M);
  return PreservedAnalyses::all();
}

static PreservedAnalyses finish(Module &M, ModuleAnalysisManager &) {
  if (Current.Functions)
    Current.Functions->end(M);
  Current = {};
  finishReport(M);
  return PreservedAnalyses::all();
}

static constexpr std::pair<StepPass::Step, StringLiteral> Steps[] = {
    {annotate, "bisheng-ipo<annotate>"},
    {beginCompile, "bisheng-ipo<begin-compile>"},
    {noteAssembly, "bisheng-ipo<note-assembly>"},
    {beginLink, "bisheng-ipo<begin-link>"},
    {resolveVirtualCalls, "bisheng-ipo<devirtualize>"},
    {afterLinkInlining, "bisheng-ipo<after-inlining>"},
    {inlineAllocationWrappers, "bisheng-ipo<inline-wrappers>"},
    {usePointers, "bisheng-ipo<use-pointers>"},
    {unmark, "bisheng-ipo<unmark>"},
    {finish, "bisheng-ipo<finish>"}};

void StepPass::printPipeline(raw_ostream &OS,
                             function_ref<StringRef(StringRef)>) const {
  OS << find_if(Steps, [&](auto &Row) { return Row.first == Run; })->second;
}

static bool parseStep(StringRef Text, ModulePassManager &MPM,
                      ArrayRef<PassBuilder::PipelineElement>) {
  const auto *Found =
      find_if(Steps, [&](auto &Row) { return Row.second == Text; });
  if (Found != std::end(Steps))
    MPM.addPass(StepPass(Found->first));
  return Found != std::end(Steps);
}

static void addCompilePasses(PassBuilder &PB) {
  const IpoOptions &Options = thisJob().Options;
  bool Optimizes = Options.optimizes() && !thisJob().Around;
  PB.registerPipelineEarlySimplificationEPCallback(
      [=](ModulePassManager &MPM, OptimizationLevel Level,
          ThinOrFullLTOPhase Phase) {
        MPM.addPass(StepPass(beginCompile));
        if (Optimizes && runsOurPasses(Level) &&
            Phase != ThinOrFullLTOPhase::FullLTOPreLink)
          MPM.addPass(StepPass(resolveVirtualCalls));
      });
  PB.registerOptimizerLastEPCallback(
      [=](ModulePassManager &MPM, OptimizationLevel, ThinOrFullLTOPhase Phase) {
        if (Optimizes && Phase == ThinOrFullLTOPhase::FullLTOPreLink)
          MPM.addPass(StepPass(noteAssembly));
        MPM.addPass(StepPass(finish));
      });
  if (!Optimizes)
    return;
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level) {
        if (runsOurPasses(Level))
          MPM.addPass(StepPass(annotate));
      });
  PB.registerOptimizerEarlyEPCallback([](ModulePassManager &MPM,
                                         OptimizationLevel Level,
                                         ThinOrFullLTOPhase Phase) {
    if (!runsOurPasses(Level) || Phase == ThinOrFullLTOPhase::FullLTOPreLink)
      return;
    MPM.addPass(StepPass(usePointers));
    MPM.addPass(StepPass(unmark));
  });
  PB.registerPeepholeEPCallback(
      [](FunctionPassManager &FPM, OptimizationLevel) {
        FPM.addPass(UnmarkLocalsPass());
      });
}

void ipo::addPassesAfterLinkInlining(ModulePassManager &MPM) {
  MPM.addPass(StepPass(afterLinkInlining));
}

void ipo::addPasses(PassBuilder &PB) {
  const IpoOptions &Options = thisJob().Options;
  PB.registerPipelineParsingCallback(parseStep);
  if (Options.optimizes() || Options.Reports)
    addCompilePasses(PB);
  // Only its objects tell a link that it is one of -ipo.
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level) {
        MPM.addPass(StepPass(beginLink));
        MPM.addPass(
            StepPass(runsOurPasses(Level) ? resolveVirtualCalls : unmark));
      });
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) {
        MPM.addPass(StepPass(finish));
      });
  if (PassInstrumentationCallbacks *PIC = PB.getPassInstrumentationCallbacks())
    PIC->registerAfterPassCallback(
        [](StringRef Pass, const Any &IR, const PreservedAnalyses &) {
          if (Current.Functions && Pass == IPSCCPPass::name())
            Current.Functions->afterConstantPropagation(
                *any_cast<const Module *>(IR));
        });
}
