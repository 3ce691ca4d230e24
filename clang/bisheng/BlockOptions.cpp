//===- BlockOptions.cpp - The driver's options for code layout ------------===//

#include "clang/bisheng/BlockOptions.h"
#include "bisheng-passes/Support/Files.h"
#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Tool.h"
#include "clang/Options/Options.h"
#include "clang/bisheng/Jobs.h"
#include "llvm/bisheng/Propeller/Layout.h"
using namespace llvm;
using namespace bisheng;
using namespace clang::driver;
using namespace clang::options;

void bisheng::translateBlockLabels(CommandLine &Line) {
  if (!is_contained(Line, StringRef("-fbasic-block-sections=labels")))
    return;
  opt::InputArgList Args = parseQuietly(Line, Program::Driver);
  const opt::Arg *Last = Args.getLastArg(OPT_fbasic_block_sections_EQ);
  if (!Last || Last->getValue() != StringRef("labels"))
    return;
  for (const opt::Arg *A : Args.filtered(OPT_fbasic_block_sections_EQ))
    Line[A->getIndex() + 1] = "-fpropeller-label";
}

static void rejectOption(Compilation &C, StringRef Option,
                         const Triple &Target) {
  if (!C.containsError())
    C.getDriver().Diag(clang::diag::err_drv_unsupported_opt_for_target)
        << Option << Target.str();
  C.setContainsError();
}

static void forwardToLTO(Compilation &C, const Triple &Target,
                         opt::ArgStringList &JobArgs) {
  const opt::ArgList &Args = C.getArgs();
  opt::ArgStringList Added;
  if (const opt::Arg *A = Args.getLastArg(OPT_fbasic_block_sections_EQ)) {
    StringRef Value = A->getValue();
    bool IsList = Value.consume_front("list=");
    if (!IsList && Value != "all" && Value != "none") {
      if (!C.containsError())
        C.getDriver().Diag(clang::diag::err_drv_invalid_value)
            << A->getAsString(Args) << Value;
      C.setContainsError();
    } else if (IsList ? !Target.isX86() && !Target.isAArch64()
                      : !Target.isX86() && Value == "all") {
      rejectOption(C, A->getAsString(Args), Target);
    }
    // The linker would take a file named "all" for the keyword.
    bool IsBareName = IsList && !Value.contains('/');
    Added.push_back(Args.MakeArgString(Twine("--lto-basic-block-sections=") +
                                       (IsBareName ? "./" : "") + Value));
  }
  if (Args.hasFlag(OPT_funique_basic_block_section_names,
                   OPT_fno_unique_basic_block_section_names, false))
    Added.push_back("--lto-unique-basic-block-section-names");
  if (Args.hasFlag(OPT_fbasic_block_address_map,
                   OPT_fno_basic_block_address_map, false))
    Added.push_back("--lto-basic-block-address-map");
  // What the user tells the linker directly comes later, and wins.
  JobArgs.insert(JobArgs.begin(), Added.begin(), Added.end());
}

/// Bitcode does not depend on a layout, but most builds know no other way to
/// learn that the link does.
static void dependOnLayouts(const opt::ArgList &Args, StringRef Given,
                            opt::ArgStringList &JobArgs) {
  std::vector<std::string> Files = pathsIn(Given, propeller::LayoutExtension);
  if (!sys::fs::is_directory(Given))
    Files.push_back(Given.str());
  for (const std::string &File : Files)
    JobArgs.push_back(Args.MakeArgString("-fdepfile-entry=" + File));
}

void bisheng::applyBlockOptions(Compilation &C, const Command &Job,
                                bool IsOurLinker, const Options &Ours,
                                opt::ArgStringList &JobArgs) {
  const Triple &Target = Job.getCreator().getToolChain().getTriple();
  bool IsElf = Target.isOSBinFormatELF();
  bool HasLayout = !Ours.PropellerLayout.empty();
  if (Ours.PropellerLabels && !IsElf)
    rejectOption(C, "-fpropeller-label", Target);
  if (HasLayout && !(IsElf && (Target.isX86_64() || Target.isAArch64())))
    rejectOption(C, "-fpropeller-optimize=", Target);

  const Driver &D = C.getDriver();
  if (IsOurLinker && IsElf)
    forwardToLTO(C, Target, JobArgs);
  else if (HasLayout && Job.getCreator().isLinkJob())
    D.Diag(D.getDiags().getCustomDiagID(
        clang::DiagnosticsEngine::Warning,
        "'%0' cannot order functions as -fpropeller-optimize asks; use the "
        "default linker"))
        << Job.getExecutable();
  else if (HasLayout && isCompile(Job) &&
           is_contained(JobArgs, StringRef("-dependency-file")))
    dependOnLayouts(C.getArgs(), Ours.PropellerLayout, JobArgs);
}
