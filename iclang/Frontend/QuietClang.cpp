//===- QuietClang.cpp - A Clang that prints and writes nothing ------------===//

#include "iclang/Frontend/QuietClang.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTReader.h"

using namespace clang;
using namespace bisheng::iclang;

/// Turns a location of the compile that made the preamble into one of this.
static SourceLocation fromPreamble(uint32_t Location,
                                   const SourceManager &Sources) {
  constexpr uint32_t FirstOffset = 2;
  const SrcMgr::SLocEntry &First =
      Sources.getLoadedSLocEntry(Sources.loaded_sloc_entry_size() - 1);
  return SourceLocation::getFromRawEncoding(Location - FirstOffset +
                                            First.getOffset());
}

void bisheng::iclang::restorePreprocessor(const Preamble &Headers,
                                          Preprocessor &PP) {
  if (!Headers.Scratch.empty()) {
    clang::Token Filler;
    Filler.startToken();
    PP.CreateString(Headers.Scratch, Filler);
  }
  for (const MacroAnnotation &A : Headers.Annotations) {
    IdentifierInfo *Name = PP.getIdentifierInfo(A.Macro);
    SourceLocation At = fromPreamble(A.Location, PP.getSourceManager());
    if (A.Kind == MacroAnnotation::Deprecated) {
      Name->setIsDeprecatedMacro(true);
      PP.addMacroDeprecationMsg(Name, A.Message, At);
    } else if (A.Kind == MacroAnnotation::Restricted) {
      Name->setIsRestrictExpansion(true);
      PP.addRestrictExpansionMsg(Name, A.Message, At);
    } else {
      Name->setIsFinal(true);
      PP.addFinalLoc(Name, At);
    }
  }
}

class QuietClang::Printer : public TextDiagnosticPrinter {
public:
  Printer(QuietClang &Owner, const Preamble *Headers)
      : TextDiagnosticPrinter(Owner.Stream, Owner.Clang.getDiagnosticOpts()),
        Owner(Owner), Previous(Headers ? Headers->LastLocation : 0),
        HasPreamble(Headers) {
    NumWarnings = Headers ? Headers->Warnings : 0;
  }
  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    SourceLocation Location = Info.getLocation();
    Owner.CitesHeaders |=
        Location.isMacroID() ||
        (Location.isValid() &&
         Info.getSourceManager().isLoadedSourceLocation(Location));
    if (Owner.OnMessage)
      Owner.OnMessage(Level, Info);
    size_t Start = Owner.Messages.size();
    if (Location.isValid()) {
      Owner.LastLocation = Location;
      resume(Info);
      Owner.Messages.resize(Start);
    }
    TextDiagnosticPrinter::HandleDiagnostic(Level, Info);
    // Clang takes a preamble for a file that the main file's first line
    // includes.
    StringRef First = StringRef(Owner.Messages).substr(Start).split('\n').first;
    if (HasPreamble && First.starts_with("In file included from ") &&
        First.ends_with(":1:") && !First.ends_with(" <built-in>:1:"))
      Owner.Messages.erase(Start, First.size() + 1);
  }

private:
  /// Has the printer remember the preamble's last message, by giving another.
  void resume(const Diagnostic &Next) {
    if (!Previous)
      return;
    SourceLocation At =
        fromPreamble(std::exchange(Previous, 0), Next.getSourceManager());
    TextDiagnosticPrinter::HandleDiagnostic(
        DiagnosticsEngine::Note, Diagnostic(Next.getDiags(), At, Next.getID(),
                                            DiagnosticStorage(), "."));
  }

  QuietClang &Owner;
  uint32_t Previous;
  bool HasPreamble;
};

namespace {

/// Clang restores __COUNTER__ only from a precompiled header that it validates.
class CounterRestorer : public DependencyCollector {
  struct Listener : ASTReaderListener {
    explicit Listener(Preprocessor &PP) : PP(PP) {}
    void ReadCounter(const serialization::ModuleFile &,
                     uint32_t Value) override {
      PP.setCounterValue(Value);
    }
    Preprocessor &PP;
  };

public:
  void attachToPreprocessor(Preprocessor &) override {}
  void attachToASTReader(ASTReader &Reader) override {
    Reader.addListener(std::make_unique<Listener>(Reader.getPreprocessor()));
  }
};

} // namespace

static void usePreamble(const Job &J, PreprocessorOptions &Options) {
  Options.ImplicitPCHInclude = J.PrecompiledPath;
  Options.PrecompiledPreambleBytes = {J.Leading.Size, true};
  // The snapshot has compared the contents, where Clang would compare times.
  Options.DisablePCHOrModuleValidation = DisableValidationForModuleKind::PCH;
  // The preamble has obeyed these, and may have undone them since.
  Options.Macros.clear();
  Options.Includes.clear();
  Options.MacroIncludes.clear();
  for (const std::string &Path : J.Headers->Files)
    J.Files->keepSpelling(Path);
}

QuietClang::QuietClang(const Job &J)
    : Clang(*new CompilerInstance(
          std::make_shared<CompilerInvocation>(J.Invocation))) {
  Clang.getDependencyOutputOpts() = {};
  Clang.getFrontendOpts().DisableFree = true;
  // A .dwo file has room for one unit, and the merge makes several.
  Clang.getCodeGenOpts().SplitDwarfFile.clear();
  Clang.getCodeGenOpts().SplitDwarfOutput.clear();
  if (J.Headers) {
    usePreamble(J, Clang.getPreprocessorOpts());
    Clang.addDependencyCollector(std::make_shared<CounterRestorer>());
    Messages = J.Headers->Messages;
    CitesHeaders = !Messages.empty();
  }
  Stream.enable_colors(Clang.getDiagnosticOpts().ShowColors);
  Clang.setVerboseOutputStream(Stream);
  Clang.setVirtualFileSystem(J.Files);
  // Clang does not compare a remapped file with the preamble's version of it.
  // It keeps its time, for __TIMESTAMP__, only if it is looked up first.
  Clang.createFileManager();
  std::ignore = Clang.getFileManager().getOptionalFileRef(J.SourcePath);
  Clang.getPreprocessorOpts().addRemappedFile(
      J.SourcePath,
      llvm::MemoryBuffer::getMemBuffer(J.Source, J.SourcePath).release());
  Clang.createDiagnostics(new Printer(*this, J.Headers));
  J.SetUpDiagnostics(Clang.getDiagnostics());
}

QuietClang::~QuietClang() {
  Clang.getDiagnostics().setClient(new IgnoringDiagConsumer);
}

bool QuietClang::run(FrontendAction &Action) {
  return Clang.ExecuteAction(Action) &&
         !Clang.getDiagnostics().hasErrorOccurred();
}
