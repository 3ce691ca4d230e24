//===- AppLibrary.cpp - The compiler's part in -fapp-library --------------===//

#include "clang/bisheng/AppLibrary.h"
#include "clang/AST/Decl.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Tool.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Options/Options.h"
#include "clang/bisheng/CommandLine.h"
#include "clang/bisheng/Hooks.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/bisheng/AppLibrary.h"

using namespace llvm;
using namespace bisheng;
using namespace clang::driver;
using namespace clang::options;

/// OpenHarmony 3.2, whose loader is the first to apply RELR relocations and to
/// survive the closing of a library with native TLS.
static constexpr unsigned FirstLevelWithCurrentLoader = 9;

/// Null unless the compile under way has -fapp-library.
static std::unique_ptr<StringSet<>> Marked;

static bool asksForO0(const opt::ArgList &Args) {
  const opt::Arg *Level = Args.getLastArgNoClaim(OPT_O_Group);
  return Level && Level->getOption().matches(OPT_O0);
}

CommandLine app::impliedOptions(const CommandLine &Line) {
  CommandLine Implied = {"-fPIC", "-ffunction-sections", "-fdata-sections"};
  opt::InputArgList Args = parseQuietly(Line, Program::Driver);
  // A link needs no -O to optimize, and assembly is no place for bitcode.
  bool Optimizes =
      !asksForO0(Args) && (Args.hasArg(OPT_O_Group) || !Args.hasArg(OPT_c));
  if (Optimizes && !Args.hasArg(OPT_S))
    Implied.push_back("-flto=thin");
  return Implied;
}

/// The SDKs that name no level in their triples are all newer than that loader.
static bool hasCurrentLoader(const Triple &Target) {
  unsigned Level = Target.getEnvironmentVersion().getMajor();
  return Target.isOHOSFamily() && !Target.isOSLiteOS() &&
         (!Level || Level >= FirstLevelWithCurrentLoader);
}

static void fail(Compilation &C, const Twine &Message) {
  if (!C.containsError())
    reportError(C.getDriver(), Message);
  C.setContainsError();
}

void app::editJob(Compilation &C, const Command &Job, bool IsOurLinker,
                  opt::ArgStringList &JobArgs) {
  const Triple &Target = Job.getCreator().getToolChain().getTriple();
  if (!Target.isOSLinux() && !Target.isOHOSFamily())
    return fail(C, "-fapp-library is for Linux and OHOS, not for '" +
                       Target.str() + "'");
  if (!Job.getCreator().isLinkJob() || C.getArgs().hasArgNoClaim(OPT_r))
    return;
  if (!IsOurLinker)
    return fail(C, Twine("-fapp-library needs the default linker, not '") +
                       Job.getExecutable() + "'");
  // These go first, so that the user's own choices win.
  auto Add = [&](const char *Option) {
    JobArgs.insert(JobArgs.begin(), Option);
  };
  // A debugger would show one folded function in place of another.
  if (asksForO0(C.getArgs()))
    Add("--icf=none");
  if (!hasCurrentLoader(Target))
    return;
  Add("--pack-dyn-relocs=relr");
  if (!C.getArgs().hasArgNoClaim(OPT_femulated_tls))
    Add("--native-tls");
}

void app::noteVisibility(const GlobalValue &Value,
                         const clang::NamedDecl &Declaration) {
  if (Marked && Declaration.getLinkageAndVisibility().isVisibilityExplicit())
    Marked->insert(Value.getName());
}

void app::prepareCompile(clang::CompilerInvocation &Invocation,
                         const CommandLine &Line, const Options &Ours) {
  Marked = Ours.AppLibrary ? std::make_unique<StringSet<>>() : nullptr;
  if (!Marked)
    return;
  // With any -fvisibility, the user has said what is exported.
  bool TakesAll =
      parseQuietly(Line, Program::Compiler).hasArg(OPT_fvisibility_EQ);
  clang::CodeGenOptions &CodeGen = Invocation.getCodeGenOpts();
  RecordExportsPass Pass{
      {}, TakesAll ? nullptr : Marked.get(), bool(CodeGen.EmulatedTLS)};
  CodeGen.PassBuilderCallbacks.emplace_back([Pass](PassBuilder &PB) {
    PB.registerPipelineStartEPCallback(
        [Pass](ModulePassManager &MPM, OptimizationLevel) {
          MPM.addPass(RecordExportsPass(Pass));
        });
  });
}
