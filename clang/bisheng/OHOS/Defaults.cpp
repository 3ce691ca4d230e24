//===- Defaults.cpp - Behaving as the SDK's clang 15 does -----------------===//

#include "clang/bisheng/OHOS/Defaults.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Options/Options.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace bisheng;
using namespace clang::options;
namespace diag = clang::diag;

namespace {

struct CompileDefault {
  /// An argument for -cc1.
  const char *Argument;
  bool OnlyForCxx;
  /// The driver options by which the user chooses for themselves.
  std::array<ID, 3> YieldsTo;
  /// If set, the default applies only in place of this argument.
  const char *Replaces = nullptr;
};

struct OldFlag {
  /// Ends in '=' if a value follows, which the replacement keeps.
  StringLiteral Spelling;
  /// Words separated by spaces. Empty if the flag no longer has an effect.
  StringLiteral Replacement = "";
  /// For a hardening flag, what the user gets instead.
  StringLiteral Loss = "";
};

} // namespace

static constexpr bool AnyLanguage = false;
static constexpr bool Cxx = true;

static constexpr CompileDefault CompileDefaults[] = {
    {"-fclang-abi-compat=15", AnyLanguage, {OPT_fclang_abi_compat_EQ}},
    {"-std=gnu++14", Cxx, {OPT_std_EQ, OPT_ansi}},
    {"-fno-sized-deallocation",
     Cxx,
     {OPT_fsized_deallocation, OPT_fno_sized_deallocation}},
    // Two libraries may each have a copy of a final class's vtable.
    {"-fno-assume-unique-vtables",
     Cxx,
     {OPT_fassume_unique_vtables, OPT_fno_assume_unique_vtables}},
    {"-no-pointer-tbaa",
     AnyLanguage,
     {OPT_fpointer_tbaa, OPT_fno_pointer_tbaa}},
    {"-fkeep-pointer-overflow-checks",
     AnyLanguage,
     {OPT_fno_wrapv_pointer, OPT_fstrict_overflow}},
    // A sanitizer unwinds from any instruction.
    {"-funwind-tables=1",
     AnyLanguage,
     {OPT_fasynchronous_unwind_tables, OPT_fsanitize_EQ},
     /*Replaces=*/"-funwind-tables=2"},
};

static constexpr OldFlag OldFlags[] = {
    {"--param=ssp-ret-cookie-size="},
    {"-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-"
     "clang"},
    {"-fcfi-trap-function=", "", "a failed check traps without calling it"},
    {"-fcoroutines-ts", "-fcoroutines"}, // editCompile() acts on it.
    {"-fno-coroutines-ts", "-fno-coroutines"},
    {"-fdouble-square-bracket-attributes"},
    {"-fno-double-square-bracket-attributes"},
    {"-fenable-merge-functions", "-Xclang -fmerge-functions"},
    {"-fexperimental-new-pass-manager"},
    {"-fno-experimental-new-pass-manager"},
    {"-flegacy-pass-manager"},
    {"-fno-legacy-pass-manager"},
    {"-fopenmp-implicit-rpath"},
    {"-fno-openmp-implicit-rpath"},
    {"-frelaxed-template-template-args"},
    {"-fno-relaxed-template-template-args"},
    {"-freroll-loops"},
    {"-fno-reroll-loops"},
    {"-fsanitize-coverage-blacklist=", "-fsanitize-coverage-ignorelist="},
    {"-fsanitize-coverage-whitelist=", "-fsanitize-coverage-allowlist="},
    {"-fstack-protector-ret-all", "-fstack-protector-all",
     "return addresses have only the canary of '-fstack-protector-all'"},
    {"-fstack-protector-ret-strong", "-fstack-protector-strong",
     "return addresses have only the canary of '-fstack-protector-strong'"},
    {"-mlse-tuned"},
};

/// Warning groups of clang 15 whose names 22 would warn about.
static constexpr StringLiteral RemovedGroups[] = {
    "binding-in-condition",
    "concepts-ts-compat",
    "deprecated-experimental-coroutine",
    "deprecated-static-analyzer-flag",
    "export-using-directive",
    "fixed-enum-extension",
    "interrupt-service-routine",
    "microsoft-static-assert",
    "overriding-t-option",
    "pre-c++2b-compat",
    "pre-c++2b-compat-pedantic",
};

// The next three lists come from comparing `diagtool show-enabled` of the two
// compilers, up to -Wall -Wextra -Wpedantic. They keep what can fire on code
// that clang 15 accepts.

/// Errors by default in 22, and warnings in 15.
static constexpr diag::kind OnlyWarnings[] = {
    diag::ext_implicit_function_decl_c99,
    diag::ext_implicit_lib_function_decl_c99,
    diag::ext_missing_type_specifier,
    diag::ext_param_not_declared,
    diag::ext_template_spec_extra_headers,
    diag::ext_typecheck_convert_incompatible_function_pointer,
    diag::ext_typecheck_convert_incompatible_pointer,
};

/// Groups that 15 lacks or leaves off. They stay off unless the user names
/// them.
static constexpr StringLiteral NewGroups[] = {
    "alias-template-in-declaration-name",
    "alloc-size",
    "array-compare",
    "attribute-preprocessor-tokens",
    "c++11-narrowing-const-reference",
    "c2y-extensions",
    "cast-function-type-mismatch",
    "cast-function-type-strict",
    "character-conversion",
    "dangling-assignment",
    "dangling-assignment-gsl",
    "default-const-init-field-unsafe",
    "default-const-init-var-unsafe",
    "deprecated-literal-operator",
    "deprecated-module-dot-map",
    "deprecated-ofast",
    "deprecated-this-capture",
    "enum-compare-typo",
    "format-overflow",
    "format-truncation",
    "ignored-gch",
    "invalid-unevaluated-string",
    "missing-designated-field-initializers",
    "missing-format-attribute",
    "missing-template-arg-list-after-template-kw",
    "nan-infinity-disabled",
    "nontrivial-memcall",
    "overriding-option",
    "packed-non-pod",
    "single-bit-bitfield-constant-conversion",
    "strict-primary-template-shadow",
    "sync-alignment",
    "tautological-negation-compare",
    "template-in-declaration-name",
    "undef-true",
    "underlying-atomic-qualifier-ignored",
    "underlying-cv-qualifier-ignored",
    "uninitialized-const-pointer",
    "unnecessary-virtual-specifier",
    "unterminated-string-initialization",
    "variadic-macro-arguments-omitted",
    "vla-cxx-extension",
};

/// New diagnostics in groups that 15 has, so that a -W option written for 15
/// does not mean them.
static constexpr diag::kind NewInOldGroups[] = {
    diag::ext_main_invalid_linkage_specification,
    diag::ext_main_no_return,
    diag::warn_comparison_in_fold_expression,
    diag::warn_consecutive_comparison,
};

SmallVector<const char *> ohos::optionsOfPrefixedName(const Triple &T) {
  if (!T.isOHOSFamily())
    return {};
  SmallVector<const char *> Options = {"--start-no-unused-arguments",
                                       "-D__MUSL__"};
  if (T.isARM())
    Options.append({"-mfloat-abi=softfp", "-mthumb"});
  Options.push_back("--end-no-unused-arguments");
  return Options;
}

/// The group that the text after "-W" is about.
static StringRef groupOf(StringRef Warning) {
  Warning.consume_front("no-");
  Warning.consume_front("error=");
  return Warning;
}

/// What to pass for \p Argument, if not itself.
static std::optional<OldFlag> translation(StringRef Argument) {
  if (Argument.starts_with("-W") &&
      is_contained(RemovedGroups, groupOf(Argument.drop_front(2))))
    return OldFlag{""};
  for (const OldFlag &Flag : OldFlags) {
    StringRef Value = Argument;
    if (Value.consume_front(Flag.Spelling) &&
        (Value.empty() || Flag.Spelling.ends_with("=")))
      return Flag;
  }
  return std::nullopt;
}

SmallVector<std::string> ohos::translateFlags(CommandLine &Line,
                                              StringSet<> &Strings) {
  SmallVector<std::string> Warnings;
  auto Keep = [&](const Twine &Text) {
    return Strings.insert(Text.str()).first->getKeyData();
  };
  opt::InputArgList Args = parseQuietly(Line, Program::Driver);
  // The SDK's runtime has no handler for the check that "undefined" has gained.
  bool ChecksFunctions =
      is_contained(Args.getAllArgValues(OPT_fsanitize_EQ), "function");
  const opt::Arg *LastSanitizer = Args.getLastArg(OPT_fsanitize_EQ);

  for (const opt::Arg *A : reverse(Args)) {
    auto *Place = Line.begin() + A->getIndex() + 1;
    StringRef Text = *Place;
    if (A == LastSanitizer && !ChecksFunctions) {
      Line.insert(Place + 1, "-fno-sanitize=function");
    } else if (Text == "-gcc-toolchain" && Place + 1 != Line.end()) {
      // CMake's spelling for an assembler whose version it does not know.
      *Place = Keep(Twine("--gcc-toolchain=") + Place[1]);
      Line.erase(Place + 1);
    } else if (std::optional<OldFlag> Flag = translation(Text)) {
      std::string Warning =
          ("'" + Text + "' is not supported; " + Flag->Loss).str();
      if (!Flag->Loss.empty() && !is_contained(Warnings, Warning))
        Warnings.insert(Warnings.begin(), Warning);
      CommandLine New = {"--start-no-unused-arguments"};
      for (StringRef Word : split(Flag->Replacement, ' '))
        New.push_back(
            Keep(Word + (Word.ends_with("=") ? Text.split('=').second : "")));
      New.push_back("--end-no-unused-arguments");
      Place = Line.erase(Place);
      if (!Flag->Replacement.empty())
        Line.insert(Place, New.begin(), New.end());
    }
  }
  return Warnings;
}

void ohos::applyCompileDefaults(const opt::ArgList &UserArgs,
                                clang::driver::types::ID Input,
                                opt::ArgStringList &JobArgs) {
  for (const CompileDefault &Default : CompileDefaults) {
    if ((Default.OnlyForCxx && !clang::driver::types::isCXX(Input)) ||
        any_of(Default.YieldsTo, [&](ID Option) {
          return Option != OPT_INVALID && UserArgs.hasArgNoClaim(Option);
        }))
      continue;
    if (!Default.Replaces) // Early, so that -Xclang can override it.
      JobArgs.insert(JobArgs.begin() + 1, Default.Argument);
    else if (auto *Old = find(JobArgs, StringRef(Default.Replaces));
             Old != JobArgs.end())
      *Old = Default.Argument;
  }
}

void ohos::applyWarningDefaults(clang::DiagnosticsEngine &Diags) {
  // Unlike -Wno-error=, this leaves the user's -Werror its effect. A mapping to
  // a warning never overrides an error, hence the two steps.
  const clang::DiagnosticOptions &Opts = Diags.getDiagnosticOptions();
  if (!Opts.PedanticErrors) {
    for (diag::kind Id : OnlyWarnings) {
      Diags.setSeverity(Id, diag::Severity::Ignored, {});
      Diags.setSeverity(Id, diag::Severity::Warning, {});
    }
  }
  clang::ProcessWarningOptions(Diags, Opts, *vfs::getRealFileSystem(),
                               /*ReportDiags=*/false);

  auto IsNamed = [&](StringRef Group) {
    return any_of(Opts.Warnings,
                  [&](StringRef Given) { return groupOf(Given) == Group; });
  };
  for (StringRef Group : NewGroups) {
    // In 15 this warning was all there was to the wider group.
    bool UnderOldName =
        Group == "cast-function-type-mismatch" && IsNamed("cast-function-type");
    if (!IsNamed(Group) && !UnderOldName)
      Diags.setSeverityForGroup(diag::Flavor::WarningOrError, Group,
                                diag::Severity::Ignored);
  }
  for (diag::kind Id : NewInOldGroups)
    Diags.setSeverity(Id, diag::Severity::Ignored, {});
}
