//===- ScanDeps.cpp - The entry point of clang-scan-deps ------------------===//
//
// Upstream's scanner has a driver of its own, which knows neither our options
// nor where the OHOS headers are. So our driver plans each command, and the
// scanner gets a database of the resulting -cc1 lines.
//
//===----------------------------------------------------------------------===//

#include "clang/Driver/Compilation.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "clang/bisheng/CommandLine.h"
#include "clang/bisheng/EntryPoints.h"
#include "clang/bisheng/Jobs.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LLVMDriver.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace bisheng;
using clang::tooling::CompileCommand;

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
int clang_scan_deps_main(int Argc, char **Argv, const ToolContext &);

/// Removes the arguments that say what to scan, and returns the commands.
static Expected<std::vector<CompileCommand>>
takeCommands(SmallVectorImpl<StringRef> &Args) {
  if (auto *Dashes = find(Args, "--"); Dashes != Args.end()) {
    CompileCommand Command;
    Command.CommandLine = {Dashes + 1, Args.end()};
    Args.erase(Dashes, Args.end());
    return std::vector{Command};
  }
  for (auto *Argument = Args.begin(); Argument != Args.end(); ++Argument) {
    auto [Name, Path] = Argument->split('=');
    if (Name.ltrim('-') != "compilation-database")
      continue;
    auto *End = Argument + 1;
    if (!Argument->contains('=') && End != Args.end())
      Path = *End++;
    std::string Problem;
    auto Database = clang::tooling::JSONCompilationDatabase::loadFromFile(
        Path, Problem, clang::tooling::JSONCommandLineSyntax::AutoDetect);
    if (!Database)
      return createStringError(Problem);
    Args.erase(Argument, End);
    return Database->getAllCompileCommands();
  }
  return std::vector<CompileCommand>();
}

static json::Object databaseEntry(const CompileCommand &Command,
                                  const clang::driver::Command &Job) {
  // For a name such as clang++, the scanner would put an option before -cc1.
  std::string Compiler = ownExecutable();
  CommandLine Line = {Compiler.c_str()};
  Line.append(Job.getArguments());
  takeOurOptions(Line, Program::Compiler);
  std::string Output = Command.Output;
  if (Output.empty() && !Job.getOutputFilenames().empty())
    Output = Job.getOutputFilenames().front();
  return json::Object{
      {"directory", Command.Directory},
      {"file", std::string(Job.getInputInfos().front().getFilename())},
      {"output", Output},
      {"arguments", std::vector<std::string>(Line.begin(), Line.end())}};
}

/// Adds the first compile of \p Command to \p Database, or reports why not.
/// Changes the working folder.
static bool addEntry(const CompileCommand &Command, json::Array &Database) {
  if (Command.CommandLine.empty() ||
      sys::fs::set_current_path(Command.Directory)) {
    errs() << "error: no command to scan in '" << Command.Directory << "'\n";
    return false;
  }
  CommandLine Line;
  for (const std::string &Argument : Command.CommandLine)
    Line.push_back(Argument.c_str());
  return 0 == planJobs(Line, [&](clang::driver::Driver &,
                                 clang::driver::Compilation &C) {
           auto Compile = find_if(C.getJobs(), isCompile);
           if (!C.containsError() && Compile != C.getJobs().end())
             Database.push_back(databaseEntry(Command, *Compile));
           return C.containsError() ? 1 : 0;
         });
}

int bisheng::runScanDeps(ArrayRef<const char *> Argv) {
  ExitOnError OrExit("clang-scan-deps: error: ");
  SmallVector<StringRef> Args(Argv);
  std::vector<CompileCommand> Commands = OrExit(takeCommands(Args));
  json::Array Database;
  bool AllPlanned = true;
  SmallString<128> Home;
  OrExit(errorCodeToError(sys::fs::current_path(Home)));
  for (CompileCommand &Command : Commands) {
    SmallString<128> Folder(Command.Directory);
    sys::path::make_absolute(Home, Folder);
    Command.Directory = Folder.str();
    AllPlanned &= addEntry(Command, Database);
  }
  OrExit(errorCodeToError(sys::fs::set_current_path(Home)));

  SmallString<128> Path;
  OrExit(errorCodeToError(sys::fs::createTemporaryFile("scan", "json", Path)));
  // The scanner may call exit().
  static FileRemover Remover(Path);
  OrExit(writeToOutput(Path, [&](raw_ostream &OS) {
    OS << json::Value(std::move(Database));
    return Error::success();
  }));
  if (Args.size() != Argv.size())
    Args.append({"-compilation-database", Path});

  BumpPtrAllocator Strings;
  SmallVector<char *> Words;
  for (StringRef Word : Args)
    Words.push_back(const_cast<char *>(StringSaver(Strings).save(Word).data()));
  Words.push_back(nullptr);
  int ExitCode = clang_scan_deps_main(Args.size(), Words.data(),
                                      {Argv[0], nullptr, false});
  return ExitCode == 0 && AllPlanned ? 0 : 1;
}
