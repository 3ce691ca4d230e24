//===- Builder.cpp - Builds a user's project with options of ours ---------===//

#include "llvm/tools/bisheng/Builds/Builder.h"
#include "bisheng-passes/Support/Variables.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace bisheng {

std::string quoteFlags(ArrayRef<std::string> Flags) {
  std::string Text;
  raw_string_ostream OS(Text);
  for (const std::string &Flag : Flags)
    sys::printArg(OS << ' ', Flag, /*Quote=*/true);
  return Text;
}

Variables buildEnvironment(const Path &Home, ArrayRef<std::string> FirstFlags,
                           ArrayRef<std::string> LastFlags) {
  auto Inherited = [](const char *Name) {
    return sys::Process::GetEnv(Name).value_or("");
  };
  Variables Set = {
      {"PATH",
       (Home / "bin").string() + sys::EnvPathSeparator + Inherited("PATH")},
      {FirstFlagsVariable,
       Inherited(FirstFlagsVariable) + quoteFlags(FirstFlags)},
      {LastFlagsVariable, Inherited(LastFlagsVariable) + quoteFlags(LastFlags)},
      // It would not see that the options differ.
      {"CCACHE_DISABLE", "1"},
      // A tool that the build makes and runs is no part of the training.
      {"LLVM_PROFILE_FILE", "/dev/null"}};
  // By name, as makefiles do not quote them.
  for (auto [Name, Tool] : {std::pair("CC", "clang"),
                            {"CXX", "clang++"},
                            {"AR", "llvm-ar"},
                            {"RANLIB", "llvm-ranlib"}})
    if (Inherited(Name).empty())
      Set[Name] = Tool;
  return Set;
}

} // namespace bisheng
