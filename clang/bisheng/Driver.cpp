//===- Driver.cpp - The compiler driver's entry point ---------------------===//
//
// Upstream's Driver class plans and runs the jobs. We edit the command line
// before it, and the plan after it.
//
//===----------------------------------------------------------------------===//

#include "clang/Driver/Driver.h"
#include "clang/Basic/Stack.h"
#include "clang/Driver/Compilation.h"
#include "clang/Frontend/ChainedDiagnosticConsumer.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/SerializedDiagnosticPrinter.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Options/Options.h"
#include "clang/bisheng/CommandLine.h"
#include "clang/bisheng/DriverEdits.h"
#include "clang/bisheng/EntryPoints.h"
#include "clang/bisheng/Environment.h"
#include "clang/bisheng/Jobs.h"
#include "clang/bisheng/OHOS/Defaults.h"
#include "clang/bisheng/OHOS/ToolChain.h"
#include "clang/bisheng/Picolibc.h"
#include "clang/bisheng/Profiles.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/Timer.h"
#include "llvm/Support/WithColor.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace bisheng;
using namespace clang::driver;
using namespace clang::options;

static int fail(Error E) {
  errs() << toString(std::move(E)) << '\n';
  return 1;
}

/// Runs "clang -cc1" or "clang -cc1as" in this process.
static int runIntegratedTool(SmallVectorImpl<const char *> &Line) {
  // The driver, or an earlier job, may have parsed LLVM's options already.
  cl::ResetAllOptionOccurrences();
  BumpPtrAllocator Strings;
  if (Error E = cl::ExpansionContext(Strings, cl::TokenizeGNUCommandLine)
                    .expandResponseFiles(Line))
    return fail(std::move(E));
  StringRef Tool = Line[1];
  if (Tool == "-cc1")
    return runCompiler(Line);
  if (Tool == "-cc1as")
    return runAssembler(Line);
  return fail(createStringError("error: unknown integrated tool '" + Tool +
                                "'. Valid tools include '-cc1' and '-cc1as'."));
}

/// The path from which the driver finds its headers, runtimes and tools.
static std::string driverPath(const char *Invoked, const opt::ArgList &Args) {
  if (Args.hasFlag(OPT_canonical_prefixes, OPT_no_canonical_prefixes, true))
    return ownExecutable();
  if (!sys::fs::exists(Invoked))
    if (ErrorOr<std::string> OnPath = sys::findProgramByName(Invoked))
      return *OnPath;
  return Invoked;
}

/// A name such as aarch64-linux-gnu-clang++ stands for options, which come
/// first so that the user's own win.
static void addOptionsFromName(CommandLine &Line, const ParsedClangName &Name) {
  if (Name.DriverMode)
    Line.insert(Line.begin() + 1, Name.DriverMode);
  if (!Name.TargetIsValid)
    return;
  SmallVector<const char *> Options =
      ohos::optionsOfPrefixedName(Triple(Triple::normalize(Name.TargetPrefix)));
  Options.append({"-target", Name.TargetPrefix.c_str()});
  Line.insert(Line.begin() + 1, Options.begin(), Options.end());
}

static bool targetsOhos(const CommandLine &Line) {
  return Triple(Triple::normalize(parseQuietly(Line, Program::Driver)
                                      .getLastArgValue(OPT_target)))
      .isOHOSFamily();
}

/// Whether the user chose a linker by putting an "ld" in a -B folder.
static bool hasLinkerInPrefix(const opt::ArgList &Args) {
  return any_of(Args.getAllArgValues(OPT_B), [](const std::string &Prefix) {
    return sys::fs::can_execute(Prefix + "/ld") ||
           sys::fs::can_execute(Prefix + "ld");
  });
}

static void setUpDiagnostics(clang::DiagnosticsEngine &Diags,
                             StringRef Invoked) {
  clang::DiagnosticOptions &Opts = Diags.getDiagnosticOptions();
  // The file is the compiler's to read and to complain about.
  Opts.DiagnosticSuppressionMappingsFile.clear();
  auto Printer = std::make_unique<clang::TextDiagnosticPrinter>(errs(), Opts);
  Printer->setPrefix(sys::path::stem(Invoked).str());
  if (Opts.DiagnosticSerializationFile.empty())
    Diags.setClient(Printer.release());
  else
    Diags.setClient(new clang::ChainedDiagnosticConsumer(
        std::move(Printer),
        clang::serialized_diags::create(Opts.DiagnosticSerializationFile, Opts,
                                        /*MergeChildRecords=*/true)));
  clang::ProcessWarningOptions(Diags, Opts, *vfs::getRealFileSystem(),
                               /*ReportDiags=*/false);
}

static Expected<Driver::ReproLevel> reproducerLevel(const opt::ArgList &Args) {
  const opt::Arg *Given = Args.getLastArg(OPT_gen_reproducer_eq);
  std::optional<Driver::ReproLevel> Level =
      StringSwitch<std::optional<Driver::ReproLevel>>(Given ? Given->getValue()
                                                            : "crash")
          .Case("off", Driver::ReproLevel::Off)
          .Case("crash", Driver::ReproLevel::OnCrash)
          .Case("error", Driver::ReproLevel::OnError)
          .Case("always", Driver::ReproLevel::Always)
          .Default(std::nullopt);
  if (Level)
    return *Level;
  return createStringError("Unknown value for " + Given->getSpelling() + ": '" +
                           Given->getValue() + "'");
}

/// A signal shows as a negative code from a child process, and as 128 plus its
/// number from a job in this one.
static bool isCrash(int ExitCode) {
  constexpr int SignalBase = 128;
  return ExitCode < 0 || ExitCode == InternalErrorCode || ExitCode > SignalBase;
}

/// Runs the jobs of \p C, and writes a reproducer if one is due.
static int execute(Driver &D, Compilation &C) {
  Expected<Driver::ReproLevel> Level = reproducerLevel(C.getArgs());
  if (!Level)
    return fail(Level.takeError());

  SmallVector<std::pair<int, const Command *>> Failures;
  int ExitCode = C.containsError() ? 1 : D.ExecuteCompilation(C, Failures);

  auto Status = Driver::CommandStatus::Ok;
  const Command *Culprit =
      C.getJobs().empty() ? nullptr : &*C.getJobs().begin();
  for (auto [Code, Job] : Failures) {
    ExitCode = ExitCode ? ExitCode : Code;
    Culprit = Job;
    Status = isCrash(Code) ? Driver::CommandStatus::Crash
                           : Driver::CommandStatus::Error;
    if (isCrash(Code))
      break;
  }
  if (Status == Driver::CommandStatus::Error)
    ohos::explainFailure(*Culprit, C.getArgs());
  if (std::getenv("FORCE_CLANG_DIAGNOSTICS_CRASH")) {
    *Level = Driver::ReproLevel::Always;
    errs() << getBugReportMsg();
  }
  if (Culprit &&
      D.maybeGenerateCompilationDiagnostics(Status, *Level, C, *Culprit))
    ExitCode = 1;
  D.getDiags().getClient()->finish();

  if (Status == Driver::CommandStatus::Crash) {
    // The list of timers may point into the stack that the crash unwound.
    BuryPointer(TimerGroup::acquireTimerGlobals());
  } else {
    TimerGroup::printAll(errs());
    TimerGroup::clearAll();
  }
  return ExitCode;
}

/// Plans the jobs. Where upstream answers --version or --help instead, our part
/// of the answer goes round it.
static std::unique_ptr<Compilation> plan(Driver &D, const CommandLine &Line,
                                         const opt::ArgList &Args) {
  bool AnswersFirst = Args.hasArg(OPT_dumpmachine, OPT_dumpversion,
                                  OPT__print_diagnostic_categories);
  bool Help = !AnswersFirst && Args.hasArg(OPT_help, OPT__help_hidden);
  bool Version = !AnswersFirst && !Help && Args.hasArg(OPT__version);
  // Build systems take the first number that they see for Clang's version.
  if (Version)
    outs() << "Open BiSheng, based on ";
  std::unique_ptr<Compilation> C(D.BuildCompilation(Line));
  if (Version)
    outs() << "Open BiSheng release: " BISHENG_VERSION "\n";
  if (Help)
    printOptionHelp(outs(), Program::Driver);
  return C;
}

/// Upstream knows how to tell any linker of -flto-jobs, but warns of it where
/// there is no LTO link.
static void returnJobCountToLink(CommandLine &Line, const Options &Ours,
                                 StringSet<> &Strings) {
  if (!Ours.JobCount.empty())
    Line.insert(Line.begin() + 1,
                {"--start-no-unused-arguments",
                 Strings.insert(("-flto-jobs=" + Ours.JobCount).str())
                     .first->getKeyData(),
                 "--end-no-unused-arguments"});
}

DriverEdits bisheng::editForDriver(CommandLine &Line,
                                   const ParsedClangName &Name,
                                   StringSet<> &Strings) {
  DriverEdits Edits;
  addOptionsFromName(Line, Name);
  if (isZcc(Line[0]))
    addZccDefaults(Line);
  findProfilesUnderCMake(Line, Strings);
  Edits.Ours = takeOurOptions(Line, Program::Driver);
  returnJobCountToLink(Line, Edits.Ours, Strings);
  addImpliedOptions(Line, Edits.Ours);
  Edits.IsOhos = targetsOhos(Line);
  if (Edits.IsOhos)
    Edits.Warnings = ohos::translateFlags(Line, Strings);
  return Edits;
}

int bisheng::runDriver(ArrayRef<const char *> Argv) {
  return planJobs(Argv, execute);
}

int bisheng::planJobs(ArrayRef<const char *> Argv,
                      function_ref<int(Driver &, Compilation &)> Use) {
  clang::noteBottomOfStack();
  if (sys::Process::FixupStandardFileDescriptors())
    return 1;
  InitializeAllTargets();

  const char *Invoked = Argv[0];
  CommandLine Line(Argv);
  BumpPtrAllocator FileStrings;
  bool IsCL = IsClangCL(getDriverMode(Invoked, Argv.drop_front()));
  if (Error E = expandResponseFiles(Line, IsCL, FileStrings))
    return fail(std::move(E));
  if (Line.size() > 1 && StringRef(Line[1]).starts_with("-cc1"))
    return runIntegratedTool(Line);

  StringSet<> Strings;
  editFromEnvironment(Line, IsCL, Strings);
  if (Error E =
          IsCL ? Error::success() : addFlagsFromEnvironment(Line, FileStrings))
    return fail(std::move(E));
  ParsedClangName Name = ToolChain::getTargetAndModeFromProgramName(Invoked);
  auto [Ours, IsOhos, Warnings] = editForDriver(Line, Name, Strings);
  if (Ours.PrintReference) {
    printOptionReference(outs());
    return 0;
  }
  // No -W option hides these, or makes errors of them.
  for (const std::string &Warning : Warnings)
    WithColor::warning(errs(), sys::path::stem(Invoked)) << Warning << '\n';
  opt::InputArgList Args = parseQuietly(Line, Program::Driver);
  if (Error E = checkProfileIsMerged(Args)) {
    WithColor::error(errs(), sys::path::stem(Invoked))
        << toString(std::move(E)) << '\n';
    return 1;
  }

  std::unique_ptr<clang::DiagnosticOptions> DiagOpts =
      clang::CreateAndPopulateDiagOpts(Line);
  clang::DiagnosticsEngine Diags(clang::DiagnosticIDs::create(), *DiagOpts);
  setUpDiagnostics(Diags, Invoked);
  if (IsOhos)
    ohos::applyWarningDefaults(Diags);

  Driver D(driverPath(Invoked, Args), sys::getDefaultTargetTriple(), Diags);
  D.setTargetAndMode(Name);
  if (!hasLinkerInPrefix(Args))
    D.setPreferredLinker("lld");
  if (!enableLogsFromEnvironment(D))
    return 1;
  if (Args.hasFlag(OPT_fintegrated_cc1, OPT_fno_integrated_cc1, true)) {
    D.CC1Main = runIntegratedTool;
    CrashRecoveryContext::Enable();
  }

  std::unique_ptr<Compilation> C = plan(D, Line, Args);
  Options Chosen = std::exchange(configuredOptions(), Options());
  Chosen.append(Ours);
  if (!Chosen.check(sys::path::stem(Invoked)))
    return 1;
  if (isZcc(Invoked))
    usePicolibc(*C);
  editJobs(*C, Chosen);
  return Use(D, *C);
}
