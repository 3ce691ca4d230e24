//===- Environment.cpp - The environment variables that Clang reads -------===//

#include "clang/bisheng/Environment.h"
#include "bisheng-passes/Support/Variables.h"
#include "clang/Driver/Driver.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace bisheng;
using clang::driver::Driver;

/// The arguments in one of clang-cl's variables, where '#' stands for '='.
static CommandLine argumentsIn(StringRef Variable, StringSet<> &Strings) {
  BumpPtrAllocator Scratch;
  StringSaver Saver(Scratch);
  CommandLine Words;
  cl::TokenizeWindowsCommandLine(sys::Process::GetEnv(Variable).value_or(""),
                                 Saver, Words);
  for (const char *&Word : Words) {
    std::string Text = Word;
    if (size_t Hash = Text.find('#'); Hash != std::string::npos)
      Text[Hash] = '=';
    Word = Strings.insert(Text).first->getKeyData();
  }
  return Words;
}

void bisheng::editFromEnvironment(CommandLine &Line, bool IsCL,
                                  StringSet<> &Strings) {
  if (IsCL) {
    CommandLine First = argumentsIn("CL", Strings);
    Line.insert(Line.begin() + 1, First.begin(), First.end());
    Line.append(argumentsIn("_CL_", Strings));
  }
  constexpr const char *Override = "CCC_OVERRIDE_OPTIONS";
  if (std::optional<std::string> Edits = sys::Process::GetEnv(Override))
    clang::driver::applyOverrideOptions(Line, Edits->c_str(), Strings, Override,
                                        &errs());
}

Error bisheng::addFlagsFromEnvironment(CommandLine &Line,
                                       BumpPtrAllocator &Strings) {
  StringSaver Saver(Strings);
  for (const char *Variable : {FirstFlagsVariable, LastFlagsVariable}) {
    CommandLine Words;
    cl::TokenizeGNUCommandLine(sys::Process::GetEnv(Variable).value_or(""),
                               Saver, Words);
    if (Words.empty())
      continue;
    if (Error E = cl::ExpansionContext(Strings, cl::TokenizeGNUCommandLine)
                      .expandResponseFiles(Words))
      return E;
    Words.insert(Words.begin(), "--start-no-unused-arguments");
    Words.push_back("--end-no-unused-arguments");
    Line.insert(Variable == FirstFlagsVariable ? Line.begin() + 1
                                               : find(Line, StringRef("--")),
                Words.begin(), Words.end());
  }
  return Error::success();
}

/// Whether \p Variable is set. If so, <Variable>_FILE names the log's \p File.
static bool wantsLog(const std::string &Variable, std::string &File) {
  if (!sys::Process::GetEnv(Variable))
    return false;
  File = sys::Process::GetEnv(Variable + "_FILE").value_or("");
  return true;
}

static bool enableHeaderLog(Driver &D) {
  using namespace clang;
  if (wantsLog("CC_PRINT_HEADERS", D.CCPrintHeadersFilename)) {
    D.CCPrintHeadersFormat = HIFMT_Textual;
    return true;
  }
  const char *Format = std::getenv("CC_PRINT_HEADERS_FORMAT");
  if (StringRef(Format).empty())
    return true;
  const char *Filter = std::getenv("CC_PRINT_HEADERS_FILTERING");
  D.CCPrintHeadersFilename =
      sys::Process::GetEnv("CC_PRINT_HEADERS_FILE").value_or("");
  D.CCPrintHeadersFormat = stringToHeaderIncludeFormatKind(Format);

  if (D.CCPrintHeadersFormat == HIFMT_None)
    D.Diag(diag::err_drv_print_header_env_var) << 0 << Format;
  else if (!Filter)
    D.Diag(diag::err_drv_print_header_env_var_invalid_format) << Format;
  else if (!stringToHeaderIncludeFiltering(Filter, D.CCPrintHeadersFiltering))
    D.Diag(diag::err_drv_print_header_env_var) << 1 << Filter;
  else if ((D.CCPrintHeadersFormat == HIFMT_Textual) !=
           (D.CCPrintHeadersFiltering == HIFIL_None))
    D.Diag(diag::err_drv_print_header_env_var_combination) << Format << Filter;
  else
    return true;
  return false;
}

bool bisheng::enableLogsFromEnvironment(Driver &D) {
  D.CCPrintOptions = wantsLog("CC_PRINT_OPTIONS", D.CCPrintOptionsFilename);
  D.CCLogDiagnostics =
      wantsLog("CC_LOG_DIAGNOSTICS", D.CCLogDiagnosticsFilename);
  D.CCPrintProcessStats =
      wantsLog("CC_PRINT_PROC_STAT", D.CCPrintStatReportFilename);
  D.CCPrintInternalStats =
      wantsLog("CC_PRINT_INTERNAL_STAT", D.CCPrintInternalStatReportFilename);
  return enableHeaderLog(D);
}
