//===- Commands.cpp - What clangd and clang-tidy have of ours -------------===//
//
// Both are upstream's, linked with our patched front end. They differ from it
// in two steps, so that they see what the compiler sees: our driver plans their
// commands, and a parse for OHOS starts with clang 15's warnings.
//
//===----------------------------------------------------------------------===//

#include "clang/AST/ASTConsumer.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/bisheng/DriverEdits.h"
#include "clang/bisheng/EntryPoints.h"
#include "clang/bisheng/Hooks.h"
#include "clang/bisheng/Jobs.h"
#include "clang/bisheng/OHOS/Defaults.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace bisheng;
using namespace clang::driver;

namespace {

/// A plug-in is the one thing that both tools run before each parse.
class WarningDefaults : public clang::PluginASTAction {
protected:
  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &Compiler, StringRef) override {
    if (Triple(Compiler.getTargetOpts().Triple).isOHOSFamily())
      ohos::applyWarningDefaults(Compiler.getDiagnostics());
    return std::make_unique<clang::ASTConsumer>();
  }
  bool ParseArgs(const clang::CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

static bool IsTool;

Compilation *bisheng::planForTool(Driver &D, ArrayRef<const char *> Args) {
  static thread_local bool IsPlanning;
  if (!IsTool || IsPlanning)
    return nullptr;
  SaveAndRestore Planning(IsPlanning, true);

  // The jobs point at these. There are only as many as distinct arguments.
  static thread_local StringSet<> Strings;
  CommandLine Line(Args);
  ParsedClangName Name = ToolChain::getTargetAndModeFromProgramName(Line[0]);
  DriverEdits Edits = editForDriver(Line, Name, Strings);
  for (const char *&Argument : Line)
    if (Argument)
      Argument = Strings.insert(Argument).first->getKeyData();
  if (Edits.IsOhos)
    ohos::applyWarningDefaults(D.getDiags());

  Compilation *C = D.BuildCompilation(Line);
  // None of our options changes how a file parses.
  configuredOptions() = Options();
  editJobs(*C, Options());
  for (Command &Job : make_filter_range(C->getJobs(), isCompile)) {
    CommandLine JobLine = {Job.getExecutable()};
    JobLine.append(Job.getArguments());
    takeOurOptions(JobLine, Program::Compiler);
    Job.replaceArguments({JobLine.begin() + 1, JobLine.end()});
  }
  return C;
}

void bisheng::becomeTool() {
  IsTool = true;
  static clang::FrontendPluginRegistry::Add<WarningDefaults> Registered(
      "bisheng-warnings", "The warnings of the SDK's clang 15");
}
