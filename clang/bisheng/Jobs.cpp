//===- Jobs.cpp - Our edits to the jobs that the driver plans -------------===//

#include "clang/bisheng/Jobs.h"
#include "iclang/IClang.h"
#include "clang/bisheng/AppLibrary.h"
#include "clang/bisheng/BlockOptions.h"
#include "clang/bisheng/CommandLine.h"

#include "host/Host.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Tool.h"
#include "clang/Options/Options.h"
#include "clang/bisheng/OHOS/ToolChain.h"
#include "llvm/BinaryFormat/Magic.h"

using namespace llvm;
using namespace bisheng;
using namespace clang::driver;
using namespace clang::options;

bool bisheng::isCompile(const Command &Job) {
  return !Job.getArguments().empty() &&
         Job.getArguments().front() == StringRef("-cc1");
}

/// Whether \p Job runs this program, or the copy beside it that a link turns
/// into when the toolchain is copied without its links.
static bool runsOurLinker(const Command &Job) {
  SmallString<128> Linker;
  if (sys::fs::real_path(Job.getExecutable(), Linker) &&
      sys::fs::real_path(host::programFile(Job.getExecutable()), Linker))
    return false;
  std::string Self = ownExecutable();
  return Linker == Self || (sys::fs::equivalent(sys::path::parent_path(Linker),
                                                sys::path::parent_path(Self)) &&
                            sys::path::filename(Linker).contains("lld"));
}

/// "on" is upstream's default. Whatever else it chose, the user asked for.
static void turnContractionOff(const opt::ArgList &UserArgs,
                               opt::ArgStringList &JobArgs) {
  if (UserArgs.hasArgNoClaim(OPT_ffp_contract, OPT_ffp_model_EQ))
    return;
  // The first is the driver's; a later one came through -Xclang.
  auto *Chosen = find_if(JobArgs, [](StringRef Argument) {
    return Argument.starts_with("-ffp-contract=");
  });
  if (Chosen != JobArgs.end() && *Chosen == StringRef("-ffp-contract=on"))
    *Chosen = "-ffp-contract=off";
}

/// Lists the profile in the dependency file, so that a new one rebuilds the
/// code.
static void dependOnProfile(const opt::ArgList &UserArgs,
                            opt::ArgStringList &JobArgs) {
  if (!is_contained(JobArgs, StringRef("-dependency-file")))
    return;
  for (StringRef Argument : opt::ArgStringList(JobArgs))
    if (Argument.consume_front("-fprofile-instrument-use-path=") ||
        Argument.consume_front("-fprofile-sample-use=") ||
        Argument.consume_front("-fprofile-remapping-file="))
      JobArgs.push_back(UserArgs.MakeArgString("-fdepfile-entry=" + Argument));
}

/// Another lld needs no -flto to take bitcode.
static bool usesLTO(const Driver &D, const Command &Link) {
  return D.isUsingLTO() ||
         any_of(Link.getInputInfos(), [](const InputInfo &Input) {
           file_magic Magic;
           return Input.isFilename() &&
                  !identify_magic(Input.getFilename(), Magic) &&
                  Magic == file_magic::bitcode;
         });
}

static void warnOfForeignLTO(const Driver &D, const Command &Link) {
  D.Diag(D.getDiags().getCustomDiagID(
      clang::DiagnosticsEngine::Warning,
      "'%0' cannot run Open BiSheng's optimizations at link time; use the "
      "default linker, or pass -fno-bisheng to do without them"))
      << Link.getExecutable();
}

/// Leaves -iclang to a compile only if that is all the command does. The
/// environment may ask for it in every configuration, and so gets no warning.
static void applyIClang(const Compilation &C, bool HasFlag,
                        opt::ArgStringList &JobArgs) {
  if (!HasFlag && !iclang::isSet("BISHENG_ICLANG"))
    return;
  llvm::erase(JobArgs, StringRef("-iclang"));
  const opt::ArgList &UserArgs = C.getArgs();
  if (!UserArgs.hasArgNoClaim(OPT_c) || C.getJobs().size() != 1 ||
      UserArgs.hasArgNoClaim(OPT_E, OPT_M, OPT_MM, OPT_S, OPT_fsyntax_only))
    return;
  const opt::Arg *Level = UserArgs.getLastArgNoClaim(OPT_O_Group);
  bool Optimizes = Level && !Level->getOption().matches(OPT_O0);
  if (!Optimizes && !C.getDriver().isUsingLTO())
    JobArgs.append({"-ffunction-sections", "-fdata-sections", "-iclang"});
  else if (HasFlag)
    errs() << "[IClang Warning] Please ensure that IClang is only enabled "
              "under -O0"
           << (Optimizes ? "\n" : " and without -flto\n");
}

/// Names the linker that stock Clang would run, if that is GNU ld.
static void nameGnuLd(const ToolChain &TC, const opt::ArgList &UserArgs,
                      opt::ArgStringList &JobArgs) {
  if (TC.getTriple().isOSLinux() && TC.getDefaultLinker() == StringRef("ld") &&
      !UserArgs.hasArgNoClaim(OPT_fuse_ld_EQ, OPT_ld_path_EQ))
    JobArgs.insert(JobArgs.begin(), UserArgs.MakeArgString(
                                        "--gnu-ld=" + TC.GetProgramPath("ld")));
}

void bisheng::editJobs(Compilation &C, const Options &Ours) {
  // The jobs of one command share the report's file.
  auto ShareReport = [&, IsStarted = false](opt::ArgStringList &Args) mutable {
    if (Ours.Ipo.Reports && std::exchange(IsStarted, true))
      Args.push_back("-opt-report-append");
  };
  for (Command &Job : C.getJobs()) {
    const ToolChain &TC = Job.getCreator().getToolChain();
    bool IsOhos = TC.getTriple().isOHOSFamily();
    opt::ArgStringList Args = Job.getArguments();
    if (isCompile(Job)) {
      turnContractionOff(C.getArgs(), Args);
      dependOnProfile(C.getArgs(), Args);

      if (IsOhos)
        ohos::editCompile(Job, C.getArgs(), Args);
      Args.append(Ours.forwardedTo(Program::Compiler));
      ShareReport(Args);
      applyIClang(C, Ours.IClang, Args);
    } else if (Job.getCreator().isLinkJob()) {
      if (IsOhos)
        ohos::editLink(TC, C.getArgs(), Args);
      if (Ours.Ipo.StopsAt && !C.getArgs().hasArgNoClaim(OPT_o))
        Args.append({"-o", Ours.Ipo.defaultOutput()});
      if (runsOurLinker(Job)) {
        // Upstream writes a long command in the code page that GNU ld reads.
        const_cast<ResponseFileSupport &>(Job.getResponseFileSupport())
            .ResponseEncoding = sys::WEM_UTF8;
        nameGnuLd(TC, C.getArgs(), Args);
        Args.append(Ours.forwardedTo(Program::Linker));
        ShareReport(Args);
      } else if (!Ours.Off.all() && usesLTO(C.getDriver(), Job)) {
        warnOfForeignLTO(C.getDriver(), Job);
      }
    }
    bool IsOurLinker = Job.getCreator().isLinkJob() && runsOurLinker(Job);
    applyBlockOptions(C, Job, IsOurLinker, Ours, Args);
    if (Ours.AppLibrary)
      app::editJob(C, Job, IsOurLinker, Args);
    Job.replaceArguments(std::move(Args));
  }
}
