//===- LibraryNote.cpp - Says when libc++ 22 would mend an error ----------===//

#include "clang/bisheng/OHOS/LibraryNote.h"
#include "clang/AST/DeclBase.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/ChainedDiagnosticConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/bisheng/OHOS/Sdk.h"
#include "clang/bisheng/OHOS/ToolChain.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace bisheng;
using namespace clang;

static bool isInStd(const DeclContext *Context) {
  for (; Context; Context = Context->getParent())
    if (Context->isStdNamespace())
      return true;
  return false;
}

/// Whether \p Info is about a header, or about a name that a lookup in std or
/// in one of its classes did not find.
static bool mayBeAboutLibrary(const Diagnostic &Info) {
  if (Info.getID() == diag::err_pp_file_not_found)
    return true;
  for (unsigned I = 0; I < Info.getNumArgs(); ++I)
    if (Info.getArgKind(I) == DiagnosticsEngine::ak_declcontext &&
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        isInStd(reinterpret_cast<const DeclContext *>(Info.getRawArg(I))))
      return true;
  return false;
}

namespace {

class MissingParts : public DiagnosticConsumer {
public:
  explicit MissingParts(std::set<std::string> &Places) : Places(Places) {}

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    if (Level < DiagnosticsEngine::Error || Info.getLocation().isInvalid() ||
        !mayBeAboutLibrary(Info))
      return;
    // The library's own lines differ between its versions.
    const SourceManager &Sources = Info.getSourceManager();
    std::string Place =
        Sources.getExpansionLoc(Info.getLocation()).printToString(Sources);
    if (!StringRef(Place).contains(ohos::SdkCxxHeaders))
      Places.insert(Place);
  }

private:
  std::set<std::string> &Places;
};

} // namespace

static HeaderSearchOptions::Entry *sdkHeaders(HeaderSearchOptions &Search) {
  for (HeaderSearchOptions::Entry &Entry : Search.UserEntries)
    if (StringRef(Entry.Path).ends_with(ohos::SdkCxxHeaders))
      return &Entry;
  return nullptr;
}

ohos::LibraryNote::LibraryNote(CompilerInstance &Compiler)
    : Compiler(Compiler) {
  // -verify counts the errors in its own consumer.
  if (!sdkHeaders(Compiler.getHeaderSearchOpts()) ||
      Compiler.getDiagnosticOpts().VerifyDiagnostics)
    return;
  DiagnosticsEngine &Diags = Compiler.getDiagnostics();
  assert(Diags.ownsClient() && "createDiagnostics() made the printer");
  Diags.setClient(new ChainedDiagnosticConsumer(
      Diags.takeClient(), std::make_unique<MissingParts>(Missing)));
}

void ohos::LibraryNote::printIfUseful(
    function_ref<void(DiagnosticsEngine &)> SetUp) const {
  // A pipe cannot be read twice.
  if (Missing.empty() ||
      !all_of(Compiler.getFrontendOpts().Inputs, [](const auto &Input) {
        return Input.isFile() && Input.getFile() != "-" &&
               sys::fs::is_regular_file(Input.getFile());
      }))
    return;

  auto Again = std::make_shared<CompilerInvocation>(Compiler.getInvocation());
  HeaderSearchOptions &Search = Again->getHeaderSearchOpts();
  sdkHeaders(Search)->Path = Search.ResourceDir + LatestCxxHeaders;
  Again->getPreprocessorOpts().ImplicitPCHInclude.clear();
  // It writes and prints nothing.
  Search.Verbose = false;
  Again->getDependencyOutputOpts() = DependencyOutputOptions();
  FrontendOptions &Frontend = Again->getFrontendOpts();
  Frontend.ProgramAction = frontend::ParseSyntaxOnly;
  Frontend.ModuleOutputPath.clear();
  Frontend.StatsFile.clear();
  Frontend.ShowStats = false;
  DiagnosticOptions &Options = Again->getDiagnosticOpts();
  Options.DiagnosticLogFile.clear();
  Options.DiagnosticSerializationFile.clear();
  Options.ShowCarets = false;
  Options.ErrorLimit = 0;

  std::set<std::string> StillMissing;
  CompilerInstance Second(Again, Compiler.getPCHContainerOperations());
  Second.createVirtualFileSystem();
  Second.createDiagnostics(new MissingParts(StillMissing));
  SetUp(Second.getDiagnostics());
  SyntaxOnlyAction Parse;
  Second.ExecuteAction(Parse);
  // After a fatal error, the absence of later ones means nothing.
  if (!Second.getDiagnostics().hasFatalErrorOccurred() &&
      !llvm::includes(StillMissing, Missing))
    WithColor::note(errs(), "clang")
        << "the SDK's libc++ 15 lacks a header or name that libc++ 22 has; "
           "use -stdlib="
        << LatestLibrary
        << ", or -DOHOS_STL_LATEST=ON with our toolchain file\n";
}
