//===- Profiles.cpp - Profiles and layouts on a command line --------------===//

#include "clang/bisheng/Profiles.h"
#include "bisheng-passes/Support/Files.h"
#include "bisheng-passes/Support/UpstreamOptions.h"
#include "clang/Driver/CommonArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Options/Options.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/ProfileData/InstrProfReader.h"
#include "llvm/bisheng/Pipeline.h"
#include <filesystem>

using namespace llvm;
using namespace bisheng;
using namespace clang::options;

using Path = std::filesystem::path;

static constexpr StringLiteral FileOptions[] = {
    "-fprofile-use=", "-fprofile-instr-use=", "-fprofile-sample-use=",
    "-fprofile-remapping-file=", "-fpropeller-optimize="};

static Path absolute(StringRef Name) {
  std::error_code Ignored;
  return std::filesystem::absolute(Name.str(), Ignored).lexically_normal();
}

/// The source folder of the CMake build in \p Folder, if there is one.
static std::optional<Path> sourceOfBuild(const Path &Folder) {
  auto Cache =
      MemoryBuffer::getFile((Folder / "CMakeCache.txt").generic_string());
  if (Cache)
    for (StringRef Line : split((*Cache)->getBuffer(), '\n'))
      if (Line.consume_front("CMAKE_HOME_DIRECTORY:INTERNAL="))
        return Path(Line.rtrim('\r').str());
  return std::nullopt;
}

/// Looks in the build folder of \p Output and those above it, and in the source
/// folder of each.
static std::optional<Path> findInProject(StringRef Name, StringRef Output) {
  SmallVector<Path> Folders;
  std::optional<Path> Source;
  for (Path Folder = absolute(Output); !Source && Folder.has_relative_path();) {
    Folder = Folder.parent_path();
    Source = sourceOfBuild(Folders.emplace_back(Folder));
  }
  if (!Source)
    return std::nullopt;
  for (const Path &Folder : Folders)
    for (const Path &Place :
         {*Source / Folder.lexically_relative(Folders.back()), Folder})
      if (Path File = Place / Name.str();
          sys::fs::exists(File.generic_string()))
        return File.lexically_normal();
  return std::nullopt;
}

/// CMake tries the compiler before it has written down where the source is.
static bool isCMakeProbe() {
  std::string Here = absolute("probe").generic_string();
  return StringRef(Here).contains("/CMakeFiles/CMakeScratch/") ||
         StringRef(Here).contains("/CMakeFiles/CMakeTmp/") ||
         (StringRef(Here).contains("/CMakeFiles/") &&
          StringRef(Here).contains("/CompilerId"));
}

void bisheng::findProfilesUnderCMake(CommandLine &Line, StringSet<> &Strings) {
  for (size_t I = Line.size(); I-- > 1;) {
    StringRef Word = Line[I];
    const auto *Option = find_if(
        FileOptions, [&](StringRef Name) { return Word.starts_with(Name); });
    if (Option == std::end(FileOptions))
      continue;
    StringRef Name = Word.drop_front(Option->size());
    if (Name.empty() || sys::path::is_absolute(Name) || sys::fs::exists(Name))
      continue;
    if (isCMakeProbe())
      Line.erase(Line.begin() + I);
    else if (std::optional<Path> File =
                 findInProject(Name, parseQuietly(Line, Program::Driver)
                                         .getLastArgValue(OPT_o, "a.out")))
      Line[I] = Strings.insert(Option->str() + File->generic_string())
                    .first->getKeyData();
  }
}

static bool isRaw(const Twine &File) {
  auto Start = MemoryBuffer::getFileSlice(File, sizeof(uint64_t), 0);
  return Start && (RawInstrProfReader64::hasFormat(**Start) ||
                   RawInstrProfReader32::hasFormat(**Start));
}

static bool holdsOnlyRaw(StringRef Folder) {
  return !sys::fs::exists(Folder + "/default.profdata") &&
         !pathsIn(Folder, ".profraw").empty();
}

Error bisheng::checkProfileIsMerged(const opt::ArgList &Args) {
  const opt::Arg *Use = clang::driver::tools::getLastProfileUseArg(Args);
  if (!Use)
    return Error::success();
  StringRef Name = Use->getNumValues() ? Use->getValue() : ".";
  if (sys::fs::is_regular_file(Name) && isRaw(Name))
    return createStringError(
        "'" + Name +
        "' is a raw profile; merge it first: llvm-profdata merge " +
        "-o default.profdata '" + Name + "'");
  if (sys::fs::is_directory(Name) && holdsOnlyRaw(Name))
    return createStringError("'" + Name +
                             "' has only raw profiles; merge them first: " +
                             "llvm-profdata merge -o '" + Name +
                             "/default.profdata' '" + Name + "'/*.profraw");
  return Error::success();
}

namespace {

/// A profile knows a static function by its module's name.
struct RenameModulePass : PassInfoMixin<RenameModulePass> {
  Path Root;
  static StringRef name() { return "bisheng-profile-root"; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    SmallString<128> Name(absolute(M.getSourceFileName()).generic_string());
    // Unlike the standard library, LLVM ignores case where the host does.
    if (sys::path::replace_path_prefix(Name, (Root / "").generic_string(), ""))
      M.setSourceFileName(Name);
    return PreservedAnalyses::all();
  }
};

} // namespace

/// Unless the user names them, which asks for upstream's behaviour.
static void silenceMismatches(clang::CompilerInstance &Compiler) {
  clang::DiagnosticsEngine &Diags = Compiler.getDiagnostics();
  auto IsNamed = [&](StringRef Group) {
    return any_of(Compiler.getDiagnosticOpts().Warnings, [&](StringRef Given) {
      Given.consume_front("error=");
      return Given == Group;
    });
  };
  for (StringRef Group : {"profile-instr-out-of-date", "profile-instr-missing",
                          "profile-instr-unprofiled"})
    if (!IsNamed(Group))
      Diags.setSeverityForGroup(clang::diag::Flavor::WarningOrError, Group,
                                clang::diag::Severity::Ignored);
  bool IsLoud = IsNamed("backend-plugin");
  setOptionUnlessGiven("no-pgo-warn-mismatch", !IsLoud);
  if (!IsLoud)
    Diags.setDiagnosticGroupWarningAsError("backend-plugin", false);
}

void bisheng::prepareForProfile(clang::CompilerInstance &Compiler,
                                const Options &Ours) {
  clang::CodeGenOptions &CodeGen = Compiler.getCodeGenOpts();
  if (!Ours.ProfileRoot.empty())
    CodeGen.PassBuilderCallbacks.emplace_back(
        [Pass = RenameModulePass{{}, absolute(Ours.ProfileRoot)}](
            PassBuilder &PB) {
          PB.registerPipelineStartEPCallback(
              [Pass](ModulePassManager &MPM, OptimizationLevel) {
                MPM.addPass(RenameModulePass(Pass));
              });
        });
  bool IsElf = Triple(Compiler.getTargetOpts().Triple).isOSBinFormatELF();
  pipelineSettings().AddsProbes =
      Ours.ProfileProbes && CodeGen.hasProfileIRInstr() && IsElf;
  bool HasCounts = CodeGen.hasProfileIRUse() || CodeGen.hasProfileClangUse();
  if ((!HasCounts && CodeGen.SampleProfileFile.empty()) || !IsElf)
    return;
  silenceMismatches(Compiler);
  if (HasCounts)
    pipelineSettings().ProfilePath = CodeGen.ProfileInstrumentUsePath;
}
