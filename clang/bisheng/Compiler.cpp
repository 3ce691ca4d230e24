//===- Compiler.cpp - The entry point of clang -cc1 -----------------------===//

#include "bisheng-passes/IPO/Inline/Import.h"
#include "host/Host.h"
#include "iclang/IClang.h"
#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Basic/Stack.h"
#include "clang/CodeGen/ObjectFilePCHContainerWriter.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "clang/FrontendTool/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Options/OptionUtils.h"
#include "clang/Serialization/ObjectFilePCHContainerReader.h"
#include "clang/bisheng/AppLibrary.h"
#include "clang/bisheng/CommandLine.h"
#include "clang/bisheng/EntryPoints.h"
#include "clang/bisheng/Hooks.h"
#include "clang/bisheng/Ipo.h"
#include "clang/bisheng/OHOS/Defaults.h"
#include "clang/bisheng/OHOS/LibraryNote.h"
#include "clang/bisheng/Profiles.h"
#include "clang/bisheng/TargetQueries.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/Timer.h"
#include "llvm/Support/WithColor.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/Propeller/Propeller.h"

using namespace llvm;
using namespace bisheng;
using clang::CompilerInstance;

static void reportBackendError(void *Diags, const char *Message, bool IsBug) {
  static_cast<clang::DiagnosticsEngine *>(Diags)->Report(
      clang::diag::err_fe_error_backend)
      << Message;
  sys::RunInterruptHandlers(); // Removes half-written outputs.
  sys::Process::Exit(IsBug ? InternalErrorCode : 1);
}

static std::unique_ptr<CompilerInstance> createCompiler() {
  auto Containers = std::make_shared<clang::PCHContainerOperations>();
  Containers->registerReader(
      std::make_unique<clang::ObjectFilePCHContainerReader>());
  Containers->registerWriter(
      std::make_unique<clang::ObjectFilePCHContainerWriter>());
  return std::make_unique<CompilerInstance>(
      std::make_shared<clang::CompilerInvocation>(), std::move(Containers));
}

/// Configures \p Compiler from \p Line. How to print a diagnostic is among the
/// options, so those about the options wait in \p Held.
static bool parse(CompilerInstance &Compiler, const CommandLine &Line,
                  clang::TextDiagnosticBuffer &Held) {
  clang::DiagnosticOptions Defaults;
  clang::DiagnosticsEngine Diags(clang::DiagnosticIDs::create(), Defaults,
                                 &Held,
                                 /*ShouldOwnClient=*/false);
  if (is_contained(Line, StringRef("-Rround-trip-cc1-args")))
    Diags.setSeverity(clang::diag::remark_cc1_round_trip_generated,
                      clang::diag::Severity::Remark, {});
  bool Parsed = clang::CompilerInvocation::CreateFromArgs(
      Compiler.getInvocation(), ArrayRef(Line).drop_front(), Diags, Line[0]);

  clang::HeaderSearchOptions &Search = Compiler.getHeaderSearchOpts();
  if (Search.UseBuiltinIncludes && Search.ResourceDir.empty())
    Search.ResourceDir = clang::GetResourcesPath(ownExecutable());
  return Parsed;
}

static PipelineSettings settingsFor(const clang::CompilerInvocation &Invocation,
                                    const Options &Ours) {
  const clang::CodeGenOptions &CodeGen = Invocation.getCodeGenOpts();
  PipelineSettings Settings;
  Settings.Off = Ours.Off;
  Settings.Inlining = Ours.Inlining;
  Settings.InlinesByBenefit = Ours.Ipo.optimizes() && !CodeGen.PrepareForLTO;
  // Firmware and kernels have to fit their memory and their stacks.
  // RISC-V would branch on each select that inlining makes of a mask.
  Triple Target(Invocation.getTargetOpts().Triple);
  Settings.InlinesHotCalls =
      !Invocation.getLangOpts().Freestanding && !Target.isOSUnknown() &&
      (Target.isX86_64() || Target.isAArch64() || Target.isARM());
  if (CodeGen.OptimizationLevel < 2 || CodeGen.OptimizeSize)
    Settings.Off.set();
  else if (!CodeGen.VectorizeLoop)
    Settings.Off |= loopTransformations();
  return Settings;
}

/// Sema's options have no room for it.
static bool KeepsPointerChecks;

bool bisheng::keepsPointerOverflowChecks() { return KeepsPointerChecks; }

static void addOurPasses(clang::CompilerInstance &Compiler,
                         const Options &Ours) {
  clang::CompilerInvocation &Invocation = Compiler.getInvocation();
  clang::CodeGenOptions &CodeGen = Invocation.getCodeGenOpts();
  CompileSettings Settings;
  Settings.KeepPointerOverflowChecks = Ours.KeepPointerOverflowChecks;
  Settings.AllowsValueGuards = Ours.AllowsValueGuards;
  Settings.ReservesC99Names =
      Invocation.getLangOpts().C99 || Invocation.getLangOpts().CPlusPlus11;
  Settings.HasProfile = CodeGen.hasProfileInstr() ||
                        CodeGen.hasProfileIRUse() ||
                        CodeGen.hasProfileClangUse();
  Settings.JobCount = Ours.JobCount;
  Settings.PlainFunctions.insert_range(Ours.PlainFunctions);
  CodeGen.PassBuilderCallbacks.emplace_back(
      [Settings, &Compiler](PassBuilder &PB) mutable {
        Settings.IncludesGlibc =
            Compiler.hasPreprocessor() &&
            Compiler.getPreprocessor().isMacroDefined("__GLIBC__");
        extendCompile(PB, Settings);
      });
}

static bool compile(CompilerInstance &Compiler) {
  TimeTraceScope Trace("ExecuteCompiler");
  Timer *Total = nullptr;
  if (Compiler.getCodeGenOpts().TimePasses) {
    Compiler.createFrontendTimer();
    Total = &Compiler.getFrontendTimer();
  }
  TimeRegion Timed(Total);
  return clang::ExecuteCompilerInvocation(&Compiler);
}

static void reportTimers(const clang::CodeGenOptions &CodeGen) {
  std::unique_ptr<raw_ostream> Report = CreateInfoOutputFile();
  if (CodeGen.TimePassesJson) {
    *Report << "{\n";
    TimerGroup::printAllJSONValues(*Report, "");
    *Report << "\n}\n";
  } else if (!CodeGen.TimePassesStatsFile) {
    TimerGroup::printAll(*Report);
  }
  TimerGroup::clearAll();
}

static void writeTimeTrace(CompilerInstance &Compiler) {
  if (std::unique_ptr<raw_pwrite_stream> File = Compiler.createOutputFile(
          Compiler.getFrontendOpts().TimeTracePath, /*Binary=*/false,
          /*RemoveFileOnSignal=*/false, /*UseTemporary=*/false))
    timeTraceProfilerWrite(*File);
  timeTraceProfilerCleanup();
  Compiler.clearOutputFiles(/*EraseFiles=*/false);
}

int bisheng::runCompiler(ArrayRef<const char *> Argv) {
  // Clang's guards against deep recursion assume a stack of this size.
  host::raiseStackLimit(clang::DesiredStackSize);
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();

  CommandLine Line(Argv);
  Options Ours = takeOurOptions(Line, Program::Compiler);
  if (!Ours.check("clang"))
    return 1;
  std::unique_ptr<CompilerInstance> Compiler = createCompiler();
  clang::TextDiagnosticBuffer Held;
  bool Parsed = parse(*Compiler, Line, Held);
  if (std::optional<int> Code = answerTargetQuery(Compiler->getInvocation()))
    return *Code;

  const clang::FrontendOptions &Frontend = Compiler->getFrontendOpts();
  if (!Frontend.TimeTracePath.empty())
    timeTraceProfilerInitialize(Frontend.TimeTraceGranularity, Argv[0],
                                Frontend.TimeTraceVerbose);
  Compiler->createVirtualFileSystem(vfs::getRealFileSystem(), &Held);
  Compiler->createDiagnostics();
  auto SetUpDiagnostics = [&](clang::DiagnosticsEngine &Diags) {
    if (Triple(Compiler->getTargetOpts().Triple).isOHOSFamily())
      ohos::applyWarningDefaults(Diags);
  };
  SetUpDiagnostics(Compiler->getDiagnostics());
  ScopedFatalErrorHandler Handler(reportBackendError,
                                  &Compiler->getDiagnostics());
  Held.FlushDiagnostics(Compiler->getDiagnostics());
  if (!Parsed) {
    Compiler->getDiagnosticClient().finish();
    return 1;
  }

  pipelineSettings() = settingsFor(Compiler->getInvocation(), Ours);
  KeepsPointerChecks = Ours.KeepPointerOverflowChecks;
  addOurPasses(*Compiler, Ours);
  prepareForProfile(*Compiler, Ours);
  app::prepareCompile(Compiler->getInvocation(), Line, Ours);
  // Bitcode is labelled and laid out by the link.
  const clang::CodeGenOptions &CodeGen = Compiler->getCodeGenOpts();
  if (!CodeGen.PrepareForLTO || CodeGen.FatLTO) {
    if (Error E = propeller::configure(Ours)) {
      WithColor::error(errs(), "clang") << toString(std::move(E)) << '\n';
      return 1;
    }
  }
  if (!pipelineSettings().Off[to_underlying(Transformation::Import)])
    recordCallFrequencies();
  if (Error E = ipo::prepareCompile(*Compiler, Ours.Ipo)) {
    WithColor::error(errs(), "clang") << toString(std::move(E)) << '\n';
    return 1;
  }
  ohos::LibraryNote Note(*Compiler);
  auto Compile = [&] { return compile(*Compiler); };
  bool Succeeded = Ours.IClang
                       ? iclang::compile({*Compiler, Argv, ownExecutable(),
                                          SetUpDiagnostics, Compile})
                       : Compile();
  if (!Succeeded)
    Note.printIfUseful(SetUpDiagnostics);
  reportTimers(Compiler->getCodeGenOpts());
  if (timeTraceProfilerEnabled())
    writeTimeTrace(*Compiler);
  if (Frontend.DisableFree)
    BuryPointer(std::move(Compiler));
  return Succeeded ? 0 : 1;
}
