//===- Wraps.cpp - Every hook into upstream LLVM --------------------------===//
//
// The build passes --wrap for each mangled name in this file. The linker then
// sends upstream's calls to __wrap_<name>, and __real_<name> to upstream. Each
// wrap has a test in test/llvm/wraps that fails if it stops firing.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Branches/Placement.h"
#include "bisheng-passes/Inlining/Import.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/SwitchLoweringUtils.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/DTLTO/DTLTO.h"
#include "llvm/InlinerPipeline.h"
#include "llvm/Ipo/Pipeline.h"
#include "llvm/LTO/LTO.h"
#include "llvm/LinkPipeline.h"
#include "llvm/Linker/IRMover.h"
#include "llvm/Pipeline.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/ProfileCounters.h"
#include "llvm/ProfileUse.h"
#include "llvm/Propeller/Propeller.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/Wrap.h"

using namespace llvm;

namespace llvm {
struct LoopVectorizePass;
struct SLPVectorizerPass;
} // namespace llvm

// Polly is a static extension, so Clang, LTO and opt all ask it for callbacks.
BISHENG_WRAP(PassPluginLibraryInfo, pollyInfo, (), "_Z18getPollyPluginInfov") {
  PassPluginLibraryInfo Info = pollyInfoUpstream();
  Info.RegisterPassBuilderCallbacks = [](PassBuilder &PB) {
    pollyInfoUpstream().RegisterPassBuilderCallbacks(PB);
    bisheng::extendPipelines(PB);
  };
  return Info;
}

BISHENG_WRAP(PreservedAnalyses, vectorizeLoops,
             (LoopVectorizePass * This, Function &F,
              FunctionAnalysisManager &AM),
             "_ZN4llvm17LoopVectorizePass3runERNS_8FunctionERNS_"
             "15AnalysisManagerIS1_JEEE") {
  return bisheng::runAroundVectorizer(
      F, AM, [&] { return vectorizeLoopsUpstream(This, F, AM); });
}

BISHENG_WRAP(PreservedAnalyses, vectorizeBlocks,
             (SLPVectorizerPass * This, Function &F,
              FunctionAnalysisManager &AM),
             "_ZN4llvm17SLPVectorizerPass3runERNS_8FunctionERNS_"
             "15AnalysisManagerIS1_JEEE") {
  PreservedAnalyses PA = bisheng::runBeforeSlp(F, AM);
  PA.intersect(vectorizeBlocksUpstream(This, F, AM));
  return PA;
}

BISHENG_WRAP(void, mergeInlined, (Function & Caller, const Function &Callee),
             "_ZN4llvm14AttributeFuncs26mergeAttributesForInliningERNS_"
             "8FunctionERKS1_") {
  mergeInlinedUpstream(Caller, Callee);
  bisheng::inheritSwitches(Caller, Callee);
}

// No extension point lies between the inliner and the passes that tidy up.
BISHENG_WRAP(void, constructInliner,
             (ModuleInlinerWrapperPass * This, InlineParams Params,
              bool MandatoryFirst, InlineContext Context,
              InliningAdvisorMode Mode, unsigned Repeats),
             "_ZN4llvm24ModuleInlinerWrapperPassC1ENS_12InlineParamsEbNS_"
             "13InlineContextENS_19InliningAdvisorModeEj") {
  constructInlinerUpstream(This, Params, MandatoryFirst, Context, Mode,
                           Repeats);
  bisheng::extendInliner(*This, Params, Context);
}

using PrevailingTest =
    function_ref<bool(GlobalValue::GUID, const GlobalValueSummary *)>;
BISHENG_WRAP(
    void, computeImports,
    (ModuleSummaryIndex & Index,
     const bisheng::DefinitionsByModule &Definitions,
     PrevailingTest IsPrevailing, FunctionImporter::ImportListsTy &Imports,
     bisheng::ExportsByModule &Exports),
    "_ZN4llvm24ComputeCrossModuleImportERKNS_18ModuleSummaryIndexERKNS_"
    "8DenseMapINS_9StringRefENS3_ImPNS_18GlobalValueSummaryENS_"
    "12DenseMapInfoImvEENS_6detail12DenseMapPairImS6_EEEENS7_IS4_vEENSA_IS4_SC_"
    "EEEENS_12function_refIFbmPKS5_EEERNS_"
    "16FunctionImporter13ImportListsTyERNS3_IS4_NS_8DenseSetINS_9ValueInfoENS7_"
    "ISR_vEEEESD_NSA_IS4_ST_EEEE") {
  const bisheng::PipelineSettings &Settings = bisheng::pipelineSettings();
  if (!Settings.Off[to_underlying(bisheng::Transformation::Import)])
    bisheng::chooseImports(Index, Settings.Inlining);
  computeImportsUpstream(Index, Definitions, IsPrevailing, Imports, Exports);
  bisheng::keyByImportedFunctions(Index, Definitions, Imports, Exports);
}

BISHENG_WRAP(
    void, findJumpTables,
    (SwitchCG::SwitchLowering * This, SwitchCG::CaseClusterVector &Ranges,
     const SwitchInst *Switch, std::optional<SDLoc> Where,
     MachineBasicBlock *Default, ProfileSummaryInfo *Profile,
     BlockFrequencyInfo *Frequencies),
    "_ZN4llvm8SwitchCG14SwitchLowering14findJumpTablesERSt6vectorINS0_"
    "11CaseClusterESaIS3_EEPKNS_10SwitchInstESt8optionalINS_5SDLocEEPNS_"
    "17MachineBasicBlockEPNS_18ProfileSummaryInfoEPNS_18BlockFrequencyInfoE") {
  if (!bisheng::prefersComparisons(*Switch, Ranges.size()))
    findJumpTablesUpstream(This, Ranges, Switch, std::move(Where), Default,
                           Profile, Frequencies);
}

BISHENG_WRAP(void, emitFunctionBody, (AsmPrinter * This),
             "_ZN4llvm10AsmPrinter16emitFunctionBodyEv") {
  if (!bisheng::pipelineSettings()
           .Off[to_underlying(bisheng::Transformation::BlockLayout)])
    bisheng::alignDispatches(*This->MF);
  emitFunctionBodyUpstream(This);
}

// The OHOS SDK's compiler passes an __int128 on x86-64 as two unrelated words:
// the last register may take one, and the stack is not padded for them.
BISHENG_WRAP(bool, keepsArgumentTogether,
             (const TargetLowering *This, Type *Ty, CallingConv::ID Convention,
              bool IsVariadic, const DataLayout &Layout),
             "_ZNK4llvm17X86TargetLowering41functionArgumentNeedsConsecutive"
             "RegistersEPNS_4TypeEjbRKNS_10DataLayoutE") {
  return !This->getTargetMachine().getTargetTriple().isOHOSFamily() &&
         keepsArgumentTogetherUpstream(This, Ty, Convention, IsVariadic,
                                       Layout);
}

// No compiler's va_arg can read such a split, so what is passed for an ellipsis
// stays together.
BISHENG_WRAP(SDValue, lowerCall,
             (const TargetLowering *This,
              TargetLowering::CallLoweringInfo &Call,
              SmallVectorImpl<SDValue> &Results),
             "_ZNK4llvm17X86TargetLowering9LowerCallERNS_14TargetLowering"
             "16CallLoweringInfoERNS_15SmallVectorImplINS_7SDValueEEE") {
  if (This->getTargetMachine().getTargetTriple().isOHOSFamily()) {
    for (ISD::OutputArg &Word : Call.Outs) {
      if (Word.Flags.isVarArg() && Word.OrigTy->isIntegerTy(128)) {
        Word.Flags.setInConsecutiveRegs();
        Word.Flags.setInConsecutiveRegsLast(Word.PartOffset != 0);
      }
    }
  }
  return lowerCallUpstream(This, Call, Results);
}

BISHENG_WRAP(PreservedAnalyses, lowerCounters,
             (const bisheng::CounterLowering *This, Module &M,
              ModuleAnalysisManager &AM),
             "_ZN4llvm26InstrProfilingLoweringPass3runERNS_6ModuleERNS_"
             "15AnalysisManagerIS1_JEEE") {
  return bisheng::lowerCounters(M, *This, [&](const auto &Edited) {
    return lowerCountersUpstream(&Edited, M, AM);
  });
}

// Full LTO and ThinLTO's importing both join modules here.
BISHENG_WRAP(Error, moveModule,
             (IRMover * This, std::unique_ptr<Module> Source,
              ArrayRef<GlobalValue *> Values, IRMover::LazyCallback AddLazy,
              bool IsImport),
             "_ZN4llvm7IRMover4moveESt10unique_ptrINS_6ModuleESt14default_"
             "deleteIS2_EENS_8ArrayRefIPNS_11GlobalValueEEENS_15unique_"
             "functionIFvRS7_St8functionIFvSB_EEEEEb") {
  if (Error E = bisheng::agreeOnProfiles(This->getModule(), *Source, IsImport))
    return E;
  if (!IsImport) {
    bisheng::propeller::recordSource(*Source);
    bisheng::ipo::noteLinkedModule(*Source);
  }
  return moveModuleUpstream(This, std::move(Source), Values, std::move(AddLazy),
                            IsImport);
}

// ThinLTO hashes MllvmArgs into its cache key, and does nothing else with them.
// A link uses the second constructor (C2) when it is distributed.
static lto::Config withOurCacheKey(lto::Config Config) {
  Config.MllvmArgs.push_back(bisheng::pipelineSettings().cacheKey());
  Config.MllvmArgs.push_back(
      bisheng::propeller::describeBlockSections(Config.Options));
  bisheng::allowForNewProfiles(Config);
  return Config;
}

BISHENG_WRAP(void, constructLTO,
             (lto::LTO * This, lto::Config Config, lto::ThinBackend Backend,
              unsigned Threads, lto::LTO::LTOKind Kind),
             "_ZN4llvm3lto3LTOC1ENS0_6ConfigENS0_11ThinBackendEjNS1_"
             "7LTOKindE") {
  constructLTOUpstream(This, withOurCacheKey(std::move(Config)),
                       std::move(Backend), Threads, Kind);
}

BISHENG_WRAP(void, constructLTOBase,
             (lto::LTO * This, lto::Config Config, lto::ThinBackend Backend,
              unsigned Threads, lto::LTO::LTOKind Kind),
             "_ZN4llvm3lto3LTOC2ENS0_6ConfigENS0_11ThinBackendEjNS1_"
             "7LTOKindE") {
  if (auto *Review = bisheng::pipelineSettings().ReviewLTO)
    Review(Config, Backend);
  constructLTOBaseUpstream(This, withOurCacheKey(std::move(Config)),
                           std::move(Backend), Threads, Kind);
}

BISHENG_WRAP(Error, addInput,
             (lto::LTO * This, std::unique_ptr<lto::InputFile> Input,
              ArrayRef<lto::SymbolResolution> Resolutions),
             "_ZN4llvm3lto3LTO3addESt10unique_ptrINS0_9InputFileESt14default_"
             "deleteIS3_EENS_8ArrayRefINS0_16SymbolResolutionEEE") {
  const lto::InputFile *File = Input.get();
  std::string Name = File->getName().str();
  std::string Source = File->getSourceFileName().str();
  if (Error E = addInputUpstream(This, std::move(Input), Resolutions))
    return E;
  // Only a distributed link keeps the file, and it renames an archive's member.
  bisheng::propeller::noteModule(
      dynamic_cast<lto::DTLTO *>(This) ? File->getName() : Name, Source);
  return Error::success();
}

BISHENG_WRAP(Expected<FileCache>, openCache,
             (const Twine &Name, const Twine &Prefix, const Twine &Folder,
              AddBufferFn AddBuffer),
             "_ZN4llvm10localCacheERKNS_5TwineES2_S2_St8functionIFvjS2_St10"
             "unique_ptrINS_12MemoryBufferESt14default_deleteIS5_EEEE") {
  Expected<FileCache> Cache =
      openCacheUpstream(Name, Prefix, Folder, std::move(AddBuffer));
  if (!Cache)
    return Cache;
  return bisheng::propeller::saltCache(std::move(*Cache));
}

BISHENG_WRAP(bool, startPrinter, (AsmPrinter * This, Module &M),
             "_ZN4llvm10AsmPrinter16doInitializationERNS_6ModuleE") {
  bisheng::propeller::extendPrinter(*This);
  return startPrinterUpstream(This, M);
}
