//===- Eligibility.cpp - The commands that IClang takes on ----------------===//

#include "iclang/Eligibility.h"
#include "clang/Basic/DiagnosticComment.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace bisheng::iclang;

/// Prefixes of the -cc1 options that rule out reuse.
static constexpr StringLiteral Excluded[] = {
    // They put line numbers, or tables for the whole file, into the code.
    "-fsanitize", "-fprofile", "-fcoverage-mapping", "-coverage-",
    "-fmemory-profile", "-fxray", "-fopenmp", "-fopenacc", "-fblocks",
    "-fpseudo-probe", "-fexperimental-sanitize", "-falloc-token",
    "-fpatchable-function-entry", "-funique-internal-linkage-names",
    "-fbasic-block", "-fsplit-machine-functions", "-fno-unique-section-names",
    "-fno-function-sections", "-fno-data-sections", "-fsplit-stack",
    "-fpropeller", "-fptrauth", "-mcmodel=", "-fembed-",
    // They write another file, or print what each function gives.
    "-stack-usage-file", "-opt-record", "-serialize-diagnostic",
    "-diagnostic-log-file", "-header-include", "-H", "--show-includes",
    "-dependency-dot", "-ftime-", "-stats-file", "-print-stats", "-R",
    "-verify", "-fdump-", "-save-temps", "-fdiagnostics-format",
    // They bring in files or code that IClang cannot watch.
    "-chain-include", "-fmodules", "-fmodule-file", "-fprebuilt-module-path",
    "-ivfsoverlay", "-vfsoverlay", "-working-directory", "-remap-file", "-load",
    "-plugin", "-add-plugin", "-fpass-plugin", "-mllvm", "-mlink-",
    "-fapinotes", "-frandomize-layout", "--warning-suppression",
    // They change what is parsed or emitted, and when.
    "-fms-", "-fdelayed-template-parsing", "-femit-all-decls",
    "-fkeep-static-consts", "-fkeep-persistent-storage-variables", "-fpch-",
    "-fforce-emit-vtables", "-fincremental-extensions",
    "-fexperimental-new-constant-interpreter",
    // They need debug information of a kind that the merge does not know.
    "-debug-info-macro", "-gdwarf64", "-gembed-source", "-gcodeview",
    "-debug-info-kind=line-directives-only", "-debug-info-kind=unused-types"};

/// Prefixes that make exceptions to those.
static constexpr StringLiteral Allowed[] = {
    "-fsanitize=",
    "-fsanitize-recover=",
    "-fsanitize-trap=",
    "-fsanitize-merge=",
    "-fsanitize-ignorelist=",
    "-fsanitize-system-ignorelist=",
    "-fsanitize-address-use-",
    "-fsanitize-address-globals-dead-stripping",
    "-fsanitize-address-poison-custom-array-cookie",
    "-fsanitize-minimal-runtime",
    "-fpch-instantiate-templates"};

static Error checkSanitizers(const clang::CompilerInvocation &Invocation) {
  using Kind = clang::SanitizerKind;
  const clang::SanitizerSet &Chosen = Invocation.getLangOpts().Sanitize;
  if (Chosen.hasOneOf(~(Kind::Address | Kind::HWAddress | Kind::Leak |
                        Kind::Undefined | Kind::Vptr | Kind::Integer |
                        Kind::ImplicitConversion | Kind::Nullability |
                        Kind::FloatDivideByZero)))
    return refuse(
        "the command has a sanitizer other than ASan, HWASan and UBSan");
  // All globals would share one table.
  if (Chosen.has(Kind::Address) &&
      !Invocation.getCodeGenOpts().SanitizeAddressGlobalsDeadStripping)
    return refuse(
        "the command has -fno-sanitize-address-globals-dead-stripping");
  return Error::success();
}

/// These look at comments, macros or the whole file at once.
static constexpr std::pair<unsigned, StringLiteral> ExcludedWarnings[] = {
    {clang::diag::pp_macro_not_used, "-Wunused-macros"},
    {clang::diag::warn_doc_param_not_found, "-Wdocumentation"},
    {clang::diag::warn_unsafe_buffer_operation, "-Wunsafe-buffer-usage"}};

static bool isOrdinaryOutput(StringRef Path) {
  sys::fs::file_status Status;
  return !Path.empty() && Path != "-" &&
         (sys::fs::status(Path, Status) || sys::fs::is_regular_file(Status));
}

bool bisheng::iclang::writesObjectFile(const clang::CompilerInstance &Clang) {
  const clang::FrontendOptions &Frontend = Clang.getFrontendOpts();
  return Frontend.ProgramAction == clang::frontend::EmitObj &&
         Frontend.Inputs.size() == 1 &&
         sys::fs::is_regular_file(Frontend.Inputs[0].getFile()) &&
         isOrdinaryOutput(Frontend.OutputFile);
}

bool bisheng::iclang::isRenamed(const clang::CompilerInvocation &Invocation,
                                StringRef Path) {
  auto Renames = [&](const auto &Rule) {
    SmallString<128> Mapped = Path;
    sys::path::replace_path_prefix(Mapped, Rule.first, Rule.second);
    return sys::path::filename(Mapped) != sys::path::filename(Path);
  };
  return any_of(Invocation.getCodeGenOpts().DebugPrefixMap, Renames) ||
         any_of(Invocation.getLangOpts().MacroPrefixMap, Renames);
}

Error bisheng::iclang::checkCommand(clang::CompilerInstance &Clang,
                                    ArrayRef<const char *> Line) {
  const clang::CompilerInvocation &Invocation = Clang.getInvocation();
  const clang::FrontendOptions &Frontend = Invocation.getFrontendOpts();
  const clang::CodeGenOptions &CodeGen = Invocation.getCodeGenOpts();
  if (!writesObjectFile(Clang))
    return refuse("the command does not turn one file into an object file");
  if (CodeGen.OptimizationLevel || !CodeGen.FunctionSections ||
      !CodeGen.DataSections)
    return refuse("the command does not make one unoptimized object");
  clang::InputKind Kind = Frontend.Inputs[0].getKind();
  if (!is_contained({clang::Language::C, clang::Language::CXX},
                    Kind.getLanguage()) ||
      Kind.isPreprocessed() || Kind.getFormat() != clang::InputKind::Source)
    return refuse("the input is not C or C++ source");
  if (isRenamed(Invocation, Frontend.Inputs[0].getFile()))
    return refuse("a prefix map changes the name of the source");

  Triple Target(Invocation.getTargetOpts().Triple);
  if (!is_contained(
          {Triple::x86_64, Triple::aarch64, Triple::arm, Triple::thumb},
          Target.getArch()) ||
      !Target.isOSBinFormatELF() || Target.isX32() ||
      Target.getEnvironment() == Triple::GNUILP32)
    return refuse("the target is not x86-64, AArch64 or 32-bit Arm with ELF");

  // Code then calls a function by a local alias, which no declaration has.
  const clang::LangOptions &Language = Clang.getLangOpts();
  if (Language.PICLevel && !Language.PIE && !Language.SemanticInterposition &&
      !Language.HalfNoSemanticInterposition)
    return refuse("the command has -fPIC with -fno-semantic-interposition");

  if (Error E = checkSanitizers(Invocation))
    return E;
  StringRef Precompiled = Invocation.getPreprocessorOpts().ImplicitPCHInclude;
  if (!Precompiled.empty() && !sys::fs::is_regular_file(Precompiled))
    return refuse("the precompiled header is not one file");
  // The reason holds no operand, so that it is the same for a whole build.
  for (StringRef Argument : Line.drop_front()) {
    auto Starts = [&](StringRef Prefix) {
      return Argument.starts_with(Prefix);
    };
    if (Argument == "-v" ||
        (any_of(Excluded, Starts) && none_of(Allowed, Starts)))
      return refuse("the command has " + Argument.split('=').first);
  }
  for (auto [ID, Option] : ExcludedWarnings)
    if (!Clang.getDiagnostics().isIgnored(ID, {}))
      return refuse("the command has " + Option);
  if (Clang.getDiagnostics().getClient()->getNumWarnings() ||
      Clang.getDiagnostics().hasErrorOccurred())
    return refuse("Clang has something to say about the command");
  return Error::success();
}
