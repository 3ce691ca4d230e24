//===- Preprocess.cpp - Precompiles the preamble and lexes the rest -------===//

#include "iclang/Frontend/QuietClang.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/Support/ConvertUTF.h"

using namespace clang;
using namespace bisheng::iclang;
namespace iclang = bisheng::iclang;

/// Whether the lexer surely has nothing to say about a comment.
static bool isQuietComment(StringRef Text, const LangOptions &Language) {
  const llvm::UTF8 *Begin = Text.bytes_begin();
  return Language.LineComment && !Text.drop_front().contains("/*") &&
         !Text.contains("??") && !Text.contains('\\') &&
         llvm::isLegalUTF8String(&Begin, Text.bytes_end());
}

/// The words of a pragma, with "GCC" or "clang" taken off.
static SmallVector<StringRef> pragmaWords(StringRef Text) {
  SmallVector<StringRef> Words;
  llvm::SplitString(Text, Words, " \t\r\n\\(");
  if (!Words.empty() && (Words[0] == "GCC" || Words[0] == "clang"))
    Words.erase(Words.begin());
  Words.resize(std::max<size_t>(Words.size(), 2));
  return Words;
}

static PragmaKind classifyPragma(StringRef Text) {
  SmallVector<StringRef> Words = pragmaWords(Text);
  if (Words[0] == "diagnostic")
    return Words[1] == "push"  ? PushDiagnostics
           : Words[1] == "pop" ? PopDiagnostics
                               : SetDiagnostic;
  return llvm::is_contained({"loop", "unroll", "nounroll"}, Words[0])
             ? LoopHint
             : OtherPragma;
}

/// How many more pragmas have to be popped after this one.
static int nestingOfPragma(StringRef Text) {
  PragmaKind Kind = classifyPragma(Text);
  StringRef Name = pragmaWords(Text)[0];
  return (Kind == PushDiagnostics || Name == "push_macro") -
         (Kind == PopDiagnostics || Name == "pop_macro");
}

PreambleText iclang::findPreamble(StringRef Source,
                                  const LangOptions &Language) {
  Lexer Raw(SourceLocation(), Language, Source.begin(), Source.begin(),
            Source.end());
  Raw.SetCommentRetentionState(true);
  clang::Token Next;
  auto Advance = [&] {
    Raw.LexFromRawLexer(Next);
    return StringRef(Raw.getBufferLocation() - Next.getLength(),
                     Next.getLength());
  };

  PreambleText Found;
  Hash Meaning = 0;
  int Depth = 0;
  bool HasInclude = false;
  for (StringRef Text = Advance(); Next.isOneOf(tok::hash, tok::comment);) {
    if (Next.is(tok::comment)) {
      if (!isQuietComment(Text, Language))
        Meaning = mix(Meaning, hashOf(Text));
      Text = Advance();
      continue;
    }
    const char *Begin = Text.begin(), *End = Text.end();
    StringRef Name = Text = Advance();
    for (; !Next.isAtStartOfLine() && Next.isNot(tok::eof); Text = Advance())
      End = Text.end();
    if (End < Name.end())
      break;
    StringRef Rest(Name.end(), End - Name.end());
    if (Name == "pragma" && pragmaWords(Rest)[0] != "once")
      Depth += nestingOfPragma(Rest);
    else if (llvm::is_contained({"if", "ifdef", "ifndef", "endif"}, Name))
      Depth += Name == "endif" ? -1 : 1;
    else if (Name == "include")
      HasInclude = true;
    else if (!llvm::is_contained({"define", "undef", "else", "elif", "elifdef",
                                  "elifndef", "error", "warning"},
                                 Name))
      break;
    Meaning = mix(Meaning, hashOf({Begin, size_t(End - Begin)}));
    if (!Depth && std::exchange(HasInclude, false)) {
      StringRef Before(Source.begin(), Text.begin() - Source.begin());
      size_t LastBreak = Before.find_last_of("\r\n");
      if (LastBreak == StringRef::npos || Source.begin() + LastBreak < End)
        break;
      Found.Size = LastBreak + 1;
      Found.Meaning = Meaning;
    }
  }
  StringRef Leading = Source.take_front(Found.Size);
  Found.Bytes = hashOf(Leading);
  if (Leading.contains("__LINE__"))
    Found.Meaning = Found.Bytes;
  return Found;
}

static std::vector<MacroAnnotation> findAnnotations(const Preprocessor &PP) {
  std::vector<MacroAnnotation> All;
  for (const auto &[Spelling, Name] : PP.getIdentifierTable()) {
    if (!Name->isDeprecatedMacro() && !Name->isRestrictExpansion() &&
        !Name->isFinal())
      continue;
    auto Add = [&, Macro = Spelling](MacroAnnotation::Kinds Kind,
                                     SourceLocation At, StringRef Message) {
      All.push_back({Kind, Macro.str(), Message.str(), At.getRawEncoding()});
    };
    const auto &Known = PP.getMacroAnnotations(Name);
    if (const auto &Info = Known.DeprecationInfo)
      Add(MacroAnnotation::Deprecated, Info->Location, Info->Message);
    if (const auto &Info = Known.RestrictExpansionInfo)
      Add(MacroAnnotation::Restricted, Info->Location, Info->Message);
    if (Known.FinalAnnotationLoc)
      Add(MacroAnnotation::Final, *Known.FinalAnnotationLoc, "");
  }
  return All;
}

static bool isScratch(const SrcMgr::SLocEntry &Entry) {
  return Entry.isFile() && Entry.getFile().getName() == "<scratch space>";
}

/// Each piece in the current buffer lies between a line feed and a null.
static StringRef findScratchText(const SourceManager &Sources) {
  for (unsigned Index :
       llvm::reverse(llvm::seq(Sources.local_sloc_entry_size())))
    if (const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(Index);
        isScratch(Entry))
      return Entry.getFile()
          .getContentCache()
          .getBufferDataIfLoaded()
          ->rtrim('\0')
          .substr(1);
  return "";
}

namespace {

/// Gives the text of each pragma, and notes what rules out reuse.
class Directives : public PPCallbacks {
public:
  Directives(Preprocessor &PP, std::string &Obstacle)
      : PP(PP), Obstacle(Obstacle) {}

  void PragmaDirective(SourceLocation Location, PragmaIntroducerKind) override {
    if (PP.getSourceManager().isWrittenInBuiltinFile(Location))
      return;
    // The string of a _Pragma has a lexer of its own by now.
    auto *Current = static_cast<Lexer *>(PP.getCurrentLexer());
    StringRef Text = Current->getBuffer().substr(Current->getBufferLocation() -
                                                 Current->getBuffer().begin());
    size_t End = Text.find('\n');
    while (End != StringRef::npos &&
           Text.take_front(End).rtrim().ends_with("\\"))
      End = Text.find('\n', End + 1);
    OnPragma(Location, Text.take_front(End).trim());
  }
  void EmbedDirective(SourceLocation, StringRef, bool, OptionalFileEntryRef,
                      const LexEmbedParametersResult &) override {
    Obstacle = "the file uses #embed";
  }
  void MacroExpands(const clang::Token &Name, const MacroDefinition &Macro,
                    SourceRange, const MacroArgs *) override {
    if (Macro.getMacroInfo()->isBuiltinMacro() && OnBuiltinMacro)
      OnBuiltinMacro(Name.getIdentifierInfo()->getName());
  }
  void LexedFileChanged(FileID File, LexedFileChangeReason,
                        SrcMgr::CharacteristicKind, FileID,
                        SourceLocation) override {
    // The debug information tells the main file from the others by its name.
    const SourceManager &Sources = PP.getSourceManager();
    auto NameOf = [&](FileID ID) {
      return llvm::sys::path::filename(
          Sources.getNonBuiltinFilenameForID(ID).value_or(""));
    };
    if (File != Sources.getMainFileID() &&
        NameOf(File) == NameOf(Sources.getMainFileID()))
      Obstacle = "the file includes one of the same name";
  }

  std::function<void(SourceLocation, StringRef)> OnPragma;
  std::function<void(StringRef)> OnBuiltinMacro;

private:
  Preprocessor &PP;
  std::string &Obstacle;
};

/// Writes its file only when asked to.
class Dependencies : public DependencyFileGenerator {
public:
  Dependencies(const Job &J)
      : DependencyFileGenerator(J.Invocation.getDependencyOutputOpts()) {
    if (J.Headers)
      for (const std::string &Path : J.Headers->Dependencies)
        addDependency(Path);
  }
  void finishedMainFile(DiagnosticsEngine &) override {}
  bool write(DiagnosticsEngine &Diags) {
    DiagnosticErrorTrap Trap(Diags);
    DependencyFileGenerator::finishedMainFile(Diags);
    return !Trap.hasErrorOccurred();
  }
};

/// Also lists what Clang forgets in a precompiled header.
class Precompiler : public PCHGenerator {
public:
  Precompiler(CompilerInstance &Clang, std::shared_ptr<PCHBuffer> Image,
              Preamble &Result)
      : PCHGenerator(Clang.getPreprocessor(), Clang.getModuleCache(),
                     /*OutputFile=*/"",
                     /*isysroot=*/"", std::move(Image), Clang.getCodeGenOpts(),
                     /*Extensions=*/{},
                     /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false),
        Clang(Clang), Result(Result) {}

  void HandleTranslationUnit(ASTContext &Context) override {
    PCHGenerator::HandleTranslationUnit(Context);
    if (!hasEmittedPCH())
      return;
    for (const Decl *Field : unusedPrivateFields(Clang.getSema()))
      Result.UnusedFields.push_back(getWriter().getDeclID(Field).getRawValue());
    if (Context.getLangOpts().CPlusPlus)
      listInitialized(*Context.getTranslationUnitDecl());
  }

private:
  void listInitialized(const DeclContext &Scope) {
    for (const Decl *D : Scope.decls()) {
      const auto *Variable = dyn_cast<VarDecl>(D);
      if (isa<NamespaceDecl, LinkageSpecDecl>(D))
        listInitialized(*cast<DeclContext>(D));
      else if (Variable && Variable->hasInit() && !Variable->isTemplated() &&
               !Variable->getTemplateSpecializationKind() &&
               !Variable->hasConstantInitialization())
        Result.Initialized.push_back(getWriter().getDeclID(D).getRawValue());
    }
  }

  CompilerInstance &Clang;
  Preamble &Result;
};

class PrecompileAction : public GeneratePCHAction {
public:
  PrecompileAction(const Job &J, QuietClang &Owner, Preamble &Result)
      : Read(J), Owner(Owner), Result(Result) {}

  std::shared_ptr<PCHBuffer> Image = std::make_shared<PCHBuffer>();

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                 StringRef) override {
    return std::make_unique<Precompiler>(Clang, Image, Result);
  }
  bool BeginSourceFileAction(CompilerInstance &Clang) override {
    Preprocessor &PP = Clang.getPreprocessor();
    auto Watcher = std::make_unique<Directives>(PP, Obstacle);
    Watcher->OnPragma = [this](SourceLocation, StringRef Text) {
      OpenPragmas += nestingOfPragma(Text);
    };
    Watcher->OnBuiltinMacro = [this](StringRef Name) {
      if (llvm::is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__"}, Name))
        Obstacle = Name;
    };
    PP.addPPCallbacks(std::move(Watcher));
    // These take the end of the preamble for that of the file.
    Owner.OnMessage = [this](auto, const Diagnostic &Info) {
      if (Info.getID() == diag::ext_empty_translation_unit ||
          Info.getID() == diag::warn_pragma_pack_no_pop_eof)
        Obstacle = "a warning about its end";
    };
    Read.attachToPreprocessor(PP);
    return GeneratePCHAction::BeginSourceFileAction(Clang);
  }
  void EndSourceFileAction() override {
    CompilerInstance &Clang = getCompilerInstance();
    Result.IsUsable = Obstacle.empty() && !OpenPragmas && Clang.hasSema() &&
                      !hasOpenPragma(Clang.getSema());
    Result.Messages = Owner.Messages;
    Result.Warnings = Clang.getDiagnosticClient().getNumWarnings();
    Result.LastLocation = Owner.LastLocation.getRawEncoding();
    Result.Annotations = findAnnotations(Clang.getPreprocessor());
    Result.Scratch = findScratchText(Clang.getSourceManager());
    Result.Dependencies = Read.getDependencies();
    const SourceManager &Sources = Clang.getSourceManager();
    for (const auto &[File, Content] :
         llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
      Result.Files.push_back(Content->OrigEntry->getName().str());
  }

  Dependencies Read;
  QuietClang &Owner;
  Preamble &Result;
  std::string Obstacle;
  int OpenPragmas = 0;
};

/// The parser would expand the macros in the pragmas that it handles.
class PragmaReader : public PragmaHandler {
public:
  explicit PragmaReader(std::vector<iclang::Token> &Tokens) : Tokens(Tokens) {}
  void HandlePragma(Preprocessor &PP, PragmaIntroducer,
                    clang::Token &Word) override {
    for (; !Word.isOneOf(tok::eod, tok::eof); PP.Lex(Word))
      if (!Word.isAnnotation())
        Tokens.back().Text =
            mix(Tokens.back().Text, hashOf(PP.getSpelling(Word)));
  }

private:
  std::vector<iclang::Token> &Tokens;
};

/// An action that has no AST would read the headers again.
class LexAction : public SyntaxOnlyAction {
public:
  LexAction(Preprocessed &Result, Dependencies &Read)
      : Result(Result), Read(Read) {}

private:
  void ExecuteAction() override;
  void add(uint16_t Kind, StringRef Text, SourceLocation Location);

  /// What the tokens of a macro's body share, or those of an argument's part.
  struct Expansion {
    Position At;
    SourceLocation Start, InFile;
    /// They are written in the file, and follow InFile as they do Start.
    bool IsWritten, IsFromSystem;
  };
  const Expansion &expansionAt(SourceLocation Location);

  Preprocessed &Result;
  Dependencies &Read;
  SourceManager *Sources = nullptr;
  StringRef Source;
  /// Where each line starts, as far as the file has been read.
  std::vector<uint32_t> LineStarts = {0};
  uint32_t Scanned = 0, LastLine = 0;
  Position LastMacro = Outside;
  llvm::DenseMap<FileID, Expansion> Expansions;
};

} // namespace

/// As SourceManager's, which finds the line of each token and so is slow.
static bool isInSystemMacro(SourceLocation Location,
                            const SourceManager &Sources) {
  SourceLocation Spelling = Sources.getSpellingLoc(Location);
  if (isScratch(Sources.getSLocEntry(Sources.getFileID(Spelling))))
    Spelling =
        Sources.getSpellingLoc(Sources.getImmediateMacroCallerLoc(Location));
  return Sources.isInSystemHeader(Spelling);
}

const LexAction::Expansion &LexAction::expansionAt(SourceLocation Location) {
  auto [Known, IsNew] = Expansions.try_emplace(Sources->getFileID(Location));
  if (IsNew) {
    SourceLocation InFile = Sources->getFileLoc(Location);
    Known->second = {positionOf(Location, *Sources), Location, InFile,
                     InFile == Sources->getSpellingLoc(Location),
                     isInSystemMacro(Location, *Sources)};
  }
  return Known->second;
}

void LexAction::add(uint16_t Kind, StringRef Text, SourceLocation Location) {
  const Expansion &From = expansionAt(Location);
  iclang::Token T = {hashOf(Text),
                     Location.isMacroID() ? From.At
                                          : positionOf(Location, *Sources),
                     0,
                     0,
                     0,
                     Kind};
  // The code of a macro is at its name, and that of an argument where written.
  auto [File, Offset] = Sources->getDecomposedLoc(From.InFile);
  if (From.IsWritten)
    Offset += Location.getRawEncoding() - From.Start.getRawEncoding();
  if (File != Sources->getMainFileID()) {
    T.Layout = mix(
        Offset, hashOf(Sources->getNonBuiltinFilenameForID(File).value_or("")));
    Result.Tokens.push_back(T);
    return;
  }
  for (; Scanned < Offset; ++Scanned)
    if (Source[Scanned] == '\n' ||
        (Source[Scanned] == '\r' && Source[Scanned + 1] != '\n'))
      LineStarts.push_back(Scanned + 1);
  auto LineOf = [&](uint32_t At) -> uint32_t {
    return At >= LineStarts.back()
               ? LineStarts.size()
               : llvm::upper_bound(LineStarts, At) - LineStarts.begin();
  };
  T.Line = LineOf(Offset);
  uint32_t MacroLine = LineOf(T.At - 1);
  T.LinesIntoMacro = T.Line - MacroLine;
  // Misleading indentation depends on which blanks are tabs.
  StringRef Before = Source.slice(LineStarts[T.Line - 1], Offset);
  Hash Layout = mix(Before.size(), T.Line == std::exchange(LastLine, T.Line) ? 0
                                   : Before.contains('\t') ? hashOf(Before)
                                                           : 1);
  // Warnings depend on whether code is from a macro, and whose.
  if (Location.isMacroID())
    for (Hash Part : {T.At - LineStarts[MacroLine - 1], T.Line - MacroLine,
                      uint32_t(From.IsFromSystem)})
      Layout = mix(Layout, Part);
  // In a macro, __builtin_LINE() is the line of the closing parenthesis.
  if (Location.isMacroID() && std::exchange(LastMacro, T.At) != T.At) {
    SourceLocation End = Sources->getExpansionRange(Location).getEnd();
    Layout = mix(Layout,
                 Source.slice(T.At, Sources->getFileOffset(End)).count('\n'));
  }
  T.Layout = Layout;
  Result.Tokens.push_back(T);
}

void LexAction::ExecuteAction() {
  Preprocessor &PP = getCompilerInstance().getPreprocessor();
  Sources = &PP.getSourceManager();
  Source = Sources->getBufferData(Sources->getMainFileID());
  auto Watcher = std::make_unique<Directives>(PP, Result.Obstacle);
  Watcher->OnPragma = [this](SourceLocation Location, StringRef Text) {
    add(classifyPragma(Text), Text, Location);
  };
  PP.addPPCallbacks(std::move(Watcher));
  for (StringRef Family : {"", "GCC", "clang", "STDC"})
    PP.AddPragmaHandler(Family, new PragmaReader(Result.Tokens));
  Read.attachToPreprocessor(PP);

  PP.EnterMainSourceFile();
  SmallString<64> Buffer;
  clang::Token Next;
  for (PP.Lex(Next); Next.isNot(tok::eof); PP.Lex(Next)) {
    // A name with a universal character has several spellings.
    StringRef Text = Next.is(tok::identifier)
                         ? Next.getIdentifierInfo()->getName()
                     : Next.isAnnotation() ? ""
                                           : PP.getSpelling(Next, Buffer);
    add(Next.getKind(), Text, Next.getLocation());
    if (Next.is(tok::numeric_constant) && Next.getLocation().isMacroID())
      if (uint32_t Value =
              computedValue(Sources->getCharacterData(Next.getLocation()))) {
        Result.Tokens.back().Kind = ComputedNumber;
        Result.Tokens.back().Text = Value;
      }
  }
  if (Sources->getSLocEntry(Sources->getMainFileID())
          .getFile()
          .hasLineDirectives())
    Result.Obstacle = "the file has #line directives";
}

Preamble iclang::precompile(const Job &J, SmallVectorImpl<char> &Image) {
  Preamble Result;
  Result.Text = J.Leading;
  std::string Leading = J.Source.take_front(J.Leading.Size).str();
  Job Shortened = J;
  Shortened.Source = Leading;
  QuietClang Compiler(Shortened);

  Compiler.Clang.getFrontendOpts().ProgramAction = frontend::GeneratePCH;
  Compiler.Clang.getPreprocessorOpts().GeneratePreamble = true;

  PrecompileAction Action(J, Compiler, Result);
  if (!Compiler.run(Action))
    Result.IsUsable = false;
  Image = std::move(Action.Image->Data);
  return Result;
}

Preprocessed iclang::preprocess(const Job &J) {
  Preprocessed Result;
  QuietClang Compiler(J);
  auto Read = std::make_shared<Dependencies>(J);
  LexAction Action(Result, *Read);
  Compiler.run(Action); // The compile that follows meets any error again.
  bool IsWanted = !J.Invocation.getDependencyOutputOpts().OutputFile.empty();
  Result.WriteDependencies = [=, &Diags = Compiler.Clang.getDiagnostics()] {
    return !IsWanted || Read->write(Diags);
  };
  return Result;
}
