//===- TokenLog.cpp - Records the preprocessed tokens ---------------------===//
//
// Those of the main file are kept. Those of the project's leading headers go to
// the splitter, and those of system headers are only hashed.
//
//===----------------------------------------------------------------------===//

#include "iclang/Frontend/TokenLog.h"
#include "iclang/Frontend/Directives.h"
#include "iclang/Frontend/Locator.h"
#include "iclang/Headers/Splitter.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Serialization/ASTReader.h"

using namespace clang;
using namespace bisheng::iclang;
namespace iclang = bisheng::iclang;

namespace {

/// Finds lines faster than SourceManager, where offsets mostly rise.
class LineFinder {
public:
  explicit LineFinder(StringRef Text) : Text(Text) {}

  uint32_t lineOf(uint32_t Offset) {
    for (; Scanned < Offset; ++Scanned)
      if (Text[Scanned] == '\n' ||
          (Text[Scanned] == '\r' && Text.data()[Scanned + 1] != '\n'))
        Starts.push_back(Scanned + 1);
    return Offset >= Starts.back()
               ? Starts.size()
               : llvm::upper_bound(Starts, Offset) - Starts.begin();
  }
  /// What precedes \p Offset on its \p Line.
  StringRef before(uint32_t Offset, uint32_t Line) const {
    return Text.slice(Starts[Line - 1], Offset);
  }

  StringRef Text;

private:
  std::vector<uint32_t> Starts = {0};
  uint32_t Scanned = 0;
};

class TokenLog : public PPCallbacks {
public:
  TokenLog(const Job &J, CompilerInstance &Clang, Preprocessed &Result,
           bool KeepsSpelling)
      : J(J), Clang(Clang), PP(Clang.getPreprocessor()),
        Sources(PP.getSourceManager()), Where(Sources, J.Leading.Size),
        Result(Result), Spelling(KeepsSpelling ? &Result.Spelling : nullptr),
        Units(Result.Headers, Spelling), InHeaders(!J.Headers) {}

  void add(const clang::Token &Next);

private:
  /// A file that is being read.
  struct OpenFile {
    FileID ID;
    SourceLocation Start;
    LineFinder Lines;
    /// Of its path and its text.
    Hash Key = 0;
    /// Its index in the outline, or Unit::System.
    uint32_t Index = Unit::System;
    uint32_t LastLine = 0;
    uint32_t LastMacro = UINT32_MAX;
  };
  /// What the tokens of a macro's body share, or those of an argument's part.
  struct Expansion {
    FileID ID;
    SourceLocation Start, InFile, Name;
    /// They are written in the file, and follow InFile as they do Start.
    bool IsWritten = false, IsFromSystem = false;
  };
  /// Where a token is in the file that is being read.
  struct Layout {
    uint32_t Line, MacroLine, MacroOffset;
    Hash Key;
  };

  void FileChanged(SourceLocation Location, FileChangeReason Reason,
                   SrcMgr::CharacteristicKind Kind, FileID) override;
  void PragmaDirective(SourceLocation Location, PragmaIntroducerKind) override;
  void EmbedDirective(SourceLocation, StringRef, bool, OptionalFileEntryRef,
                      const LexEmbedParametersResult &) override {
    Result.Obstacle = "the file uses #embed";
  }
  void EndOfMainFile() override { leaveHeaders(); }

  void enter(FileID ID, bool IsSystem);
  void notePath(StringRef Path, bool IsMainFile);
  void notePrecompiled(ASTReader &Reader);
  void endSystemUnit();
  void leaveHeaders();
  bool isInMainFile() const {
    return Open.back().ID == Sources.getMainFileID();
  }
  Hash textOf(const clang::Token &Next);
  Hash withMacros(StringRef Pragma);
  const Expansion &expansionAt(SourceLocation Location);
  std::optional<Layout> layoutOf(SourceLocation Location);
  void addSystem(const clang::Token &Next);
  void addToHeader(uint16_t Kind, Hash Text, SourceLocation Location);
  void addToMainFile(uint16_t Kind, Hash Text, SourceLocation Location);

  const Job &J;
  CompilerInstance &Clang;
  Preprocessor &PP;
  const SourceManager &Sources;
  Locator Where;
  Preprocessed &Result;
  HeaderSpelling *Spelling;
  Splitter Units;
  bool InHeaders;
  std::vector<OpenFile> Open;
  llvm::StringMap<uint32_t> FileIndices;
  Expansion LastExpansion;
  llvm::DenseMap<FileID, Expansion> Expansions;
  /// Of the system header's tokens since the last change of file, or zero.
  Hash SystemKey = 0;
  int SystemBraces = 0;
  llvm::DenseSet<const IdentifierInfo *> SystemNames;
  SmallString<64> Buffer;
};

} // namespace

void TokenLog::notePath(StringRef Path, bool IsMainFile) {
  StringRef Name = llvm::sys::path::filename(Path);
  if (Spelling && !llvm::is_contained(Spelling->Paths[Name], Path))
    Spelling->Paths[Name].push_back(Path.str());
  // The debug information tells the main file from the others by its name.
  if (!IsMainFile && Name == llvm::sys::path::filename(J.SourcePath))
    Result.Obstacle = "the file includes one of the same name";
}

/// All that the user has precompiled counts as a system header.
void TokenLog::notePrecompiled(ASTReader &Reader) {
  for (serialization::ModuleFile &File : Reader.getModuleManager())
    Reader.visitInputFileInfos(
        File, /*IncludeSystem=*/true,
        [&](const serialization::InputFileInfo &Input, bool) {
          notePath(Input.UnresolvedImportedFilename, /*IsMainFile=*/false);
        });
  if (!Spelling)
    return;
  std::unique_ptr<IdentifierIterator> Names(Reader.getIdentifiers());
  for (StringRef Name = Names->Next(); !Name.empty(); Name = Names->Next())
    Spelling->InSystemHeaders.insert(hashOf(Name));
}

void TokenLog::enter(FileID ID, bool IsSystem) {
  if (Where.at(Sources.getIncludeLoc(ID)))
    leaveHeaders();
  OpenFile &File = Open.emplace_back(
      OpenFile{ID, Sources.getLocForStartOfFile(ID),
               LineFinder(Sources.getBufferDataOrNone(ID).value_or(""))});
  OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(ID);
  if (!Entry)
    return;
  StringRef Path = llvm::sys::path::remove_leading_dotslash(Entry->getName());
  notePath(Path, isInMainFile());
  if (isInMainFile())
    return;
  Hash Content = J.Files->contentOf(Entry->getName(), File.Lines.Text);
  File.Key = mix(hashOf(Path), Content);
  if (!InHeaders)
    Result.LateFiles.push_back(
        {Entry->getName().str(), Input::ReadFile, Content});
  if (IsSystem || !InHeaders)
    return;
  std::vector<HeaderFile> &Files = Result.Headers.Files;
  File.Index = FileIndices.try_emplace(Path, Files.size()).first->second;
  if (File.Index == Files.size())
    Files.push_back({Path.str(), Content});
}

void TokenLog::FileChanged(SourceLocation Location, FileChangeReason Reason,
                           SrcMgr::CharacteristicKind Kind, FileID) {
  endSystemUnit();
  FileID ID = Sources.getFileID(Sources.getExpansionLoc(Location));
  // A line marker reports a change of file too.
  bool IsSameFile = !Open.empty() && ID == Open.back().ID;
  if (!IsSameFile && Reason == EnterFile) {
    enter(ID, SrcMgr::isSystem(Kind));
  } else if (!IsSameFile) {
    while (Open.size() > 1 && Open.back().ID != ID)
      Open.pop_back();
  } else if (!Sources.getSLocEntry(ID).getFile().hasLineDirectives()) {
    return;
  } else if (isInMainFile()) {
    Result.Obstacle = "the file has #line directives";
  } else if (uint32_t &Index = Open.back().Index; Index != Unit::System) {
    Result.Headers.Files[Index].IsEmbedded = true;
    if (Reason != SystemHeaderPragma)
      Result.Headers.Obstacle = "a header has #line directives";
    else
      Index = Unit::System;
  }
}

void TokenLog::endSystemUnit() {
  if (SystemKey)
    Units.addSystem(mix(std::exchange(SystemKey, 0), Open.back().Key));
}

void TokenLog::leaveHeaders() {
  if (!std::exchange(InHeaders, false))
    return;
  endSystemUnit();
  if (!Units.finish() || SystemBraces)
    Result.Obstacle = "the leading headers end inside a declaration";
  if (Clang.getASTReader())
    notePrecompiled(*Clang.getASTReader());
  for (const IdentifierInfo *Name : SystemNames)
    Spelling->InSystemHeaders.insert(hashOf(Name->getName()));
}

/// A name with a universal character has several spellings.
Hash TokenLog::textOf(const clang::Token &Next) {
  if (const IdentifierInfo *Name = Next.getIdentifierInfo())
    return hashOf(Name->getName());
  if (const char *Punctuator = tok::getPunctuatorSpelling(Next.getKind());
      Punctuator && Next.getLength() == strlen(Punctuator))
    return Next.getKind();
  return hashOf(PP.getSpelling(Next, Buffer));
}

/// Whether the macros in a pragma are expanded is up to its handler, so this
/// hashes their definitions.
Hash TokenLog::withMacros(StringRef Pragma) {
  Hash Key = hashOf(Pragma);
  llvm::SmallSetVector<const IdentifierInfo *, 8> Names;
  auto IsWord = [](char C) { return llvm::isAlnum(C) || C == '_' || C < 0; };
  while (!(Pragma = Pragma.drop_until(IsWord)).empty()) {
    Names.insert(PP.getIdentifierInfo(Pragma.take_while(IsWord)));
    Pragma = Pragma.drop_while(IsWord);
  }
  for (size_t Next = 0; Next < Names.size(); ++Next) {
    const MacroInfo *Macro = PP.getMacroInfo(Names[Next]);
    if (!Macro)
      continue;
    Key = mix(Key + Next, Macro->getNumParams());
    for (const IdentifierInfo *Parameter : Macro->params())
      Key = mix(Key, hashOf(Parameter->getName()));
    for (const clang::Token &Part : Macro->tokens()) {
      Key = mix(Key, textOf(Part));
      if (const IdentifierInfo *Name = Part.getIdentifierInfo())
        Names.insert(Name);
    }
    if (Macro->isBuiltinMacro() ||
        llvm::any_of(Macro->tokens(),
                     [](auto &Part) { return Part.is(tok::hashhash); }))
      Result.Obstacle = "a pragma has a computed operand";
  }
  return Key;
}

void TokenLog::PragmaDirective(SourceLocation Location, PragmaIntroducerKind) {
  if (Sources.isWrittenInBuiltinFile(Location))
    return;
  StringRef Pragma = currentPragma(PP);
  if (InHeaders && Pragma == "once")
    return;
  if (InHeaders && Where.at(Location))
    leaveHeaders();
  if (!InHeaders) {
    addToMainFile(classifyPragma(Pragma), withMacros(Pragma), Location);
  } else if (Open.back().Index != Unit::System) {
    addToHeader(classifyPragma(Pragma), withMacros(Pragma), Location);
  } else {
    std::string Before = Result.Obstacle;
    SystemKey = mix(SystemKey, withMacros(Pragma)) | 1;
    // Only an edit to the headers can change that operand.
    if (Result.Obstacle != Before)
      Result.Headers.Obstacle = std::exchange(Result.Obstacle, Before);
  }
}

/// As SourceManager's, which finds the line of each token and so is slow.
static bool isInSystemMacro(SourceLocation Location,
                            const SourceManager &Sources) {
  SourceLocation Spelling = Sources.getSpellingLoc(Location);
  if (isScratch(Sources.getSLocEntry(Sources.getFileID(Spelling))))
    Spelling =
        Sources.getSpellingLoc(Sources.getImmediateMacroCallerLoc(Location));
  return Sources.isInSystemHeader(Spelling);
}

const TokenLog::Expansion &TokenLog::expansionAt(SourceLocation Location) {
  FileID ID = Sources.getFileID(Location);
  if (ID == LastExpansion.ID)
    return LastExpansion;
  auto [Known, IsNew] = Expansions.try_emplace(ID);
  if (IsNew) {
    SourceLocation InFile = Sources.getFileLoc(Location);
    Known->second = {ID,
                     Location,
                     InFile,
                     Sources.getExpansionLoc(Location),
                     InFile == Sources.getSpellingLoc(Location),
                     isInSystemMacro(Location, Sources)};
  }
  return LastExpansion = Known->second;
}

/// Nothing if the token is from another file than the one being read.
std::optional<TokenLog::Layout> TokenLog::layoutOf(SourceLocation Location) {
  OpenFile &File = Open.back();
  auto OffsetOf = [&](SourceLocation At) {
    return At.getRawEncoding() - File.Start.getRawEncoding();
  };
  // The code of a macro is at its name, and that of an argument where written.
  uint32_t Offset = OffsetOf(Location), MacroOffset = Offset;
  const Expansion *From =
      Location.isMacroID() ? &expansionAt(Location) : nullptr;
  if (From) {
    MacroOffset = OffsetOf(From->Name);
    Offset = OffsetOf(From->InFile);
    if (From->IsWritten)
      Offset += Location.getRawEncoding() - From->Start.getRawEncoding();
  }
  LineFinder &Lines = File.Lines;
  if (std::max(Offset, MacroOffset) > Lines.Text.size())
    return std::nullopt;

  uint32_t Line = Lines.lineOf(Offset), MacroLine = Lines.lineOf(MacroOffset);
  // Misleading indentation depends on which blanks are tabs.
  StringRef Before = Lines.before(Offset, Line);
  Hash Key = mix(Before.size(), Line == std::exchange(File.LastLine, Line) ? 0
                                : Before.contains('\t') ? hashOf(Before)
                                                        : 1);
  // Warnings depend on whether code is from a macro, and whose.
  if (From)
    for (Hash Part : {uint32_t(Lines.before(MacroOffset, MacroLine).size()),
                      Line - MacroLine, uint32_t(From->IsFromSystem)})
      Key = mix(Key, Part);
  // In a macro, __builtin_LINE() is the line of the closing parenthesis.
  if (From && std::exchange(File.LastMacro, MacroOffset) != MacroOffset) {
    uint32_t End = OffsetOf(Sources.getExpansionRange(Location).getEnd());
    Key = mix(Key, Lines.Text.slice(MacroOffset, End).count('\n'));
  }
  return Layout{Line, MacroLine, MacroOffset, Key};
}

void TokenLog::addToMainFile(uint16_t Kind, Hash Text,
                             SourceLocation Location) {
  iclang::Token T = {Text, Outside, 0, 0, 0, Kind};
  std::optional<Layout> At = layoutOf(Location);
  if (At && isInMainFile()) {
    T.At = At->MacroOffset + 1;
    T.Line = At->Line;
    T.LinesIntoMacro = At->Line - At->MacroLine;
    T.Layout = At->Key;
  } else {
    T.At = Where.at(Location);
    T.Layout = mix(mix(Open.back().Key, At ? At->Line : 0), At ? At->Key : 0);
  }
  // The parser puts the operands of some pragmas back.
  if (Result.Tokens.empty() || T.At >= Result.Tokens.back().At)
    Result.Tokens.push_back(T);
}

void TokenLog::addToHeader(uint16_t Kind, Hash Text, SourceLocation Location) {
  uint32_t Offset =
      Location.isMacroID()
          ? UINT32_MAX
          : Location.getRawEncoding() - Open.back().Start.getRawEncoding();
  if (std::optional<Layout> At = layoutOf(Location))
    Units.add({Text, Kind, Open.back().Index, Open.back().ID.getHashValue(),
               At->Line, At->MacroLine, At->Key, Offset});
  else
    Result.Headers.Obstacle = "the arguments of a macro span two files";
}

void TokenLog::addSystem(const clang::Token &Next) {
  // The file's text is in the key, so an offset stands for a written token.
  SourceLocation Location = Next.getLocation();
  Hash Text = Location.isMacroID() ? textOf(Next)
                                   : Location.getRawEncoding() -
                                         Open.back().Start.getRawEncoding();
  SystemKey = mix(SystemKey, Text) | 1;
  SystemBraces += Next.is(tok::l_brace) - Next.is(tok::r_brace);
  if (Spelling && Next.is(tok::identifier))
    SystemNames.insert(Next.getIdentifierInfo());
}

void TokenLog::add(const clang::Token &Next) {
  if (Next.isAnnotation())
    return;
  if (InHeaders && isInMainFile() &&
      (Next.is(tok::eof) || Where.at(Next.getLocation())))
    leaveHeaders();
  if (Next.isOneOf(tok::eof, tok::eod))
    return;
  if (InHeaders && Open.back().Index == Unit::System)
    return addSystem(Next);
  SourceLocation Location = Next.getLocation();
  if (InHeaders)
    return addToHeader(Next.getKind(), textOf(Next), Location);
  if (Next.is(tok::numeric_constant) && Location.isMacroID())
    if (uint32_t Value = computedValue(Sources.getCharacterData(Location)))
      return addToMainFile(ComputedNumber, Value, Location);
  addToMainFile(Next.getKind(), textOf(Next), Location);
}

void iclang::recordTokens(const Job &J, CompilerInstance &Clang,
                          Preprocessed &Result, bool KeepsSpelling) {
  Preprocessor &PP = Clang.getPreprocessor();
  auto Log = std::make_unique<TokenLog>(J, Clang, Result, KeepsSpelling);
  PP.setTokenWatcher(
      [To = Log.get()](const clang::Token &Next) { To->add(Next); });
  PP.addPPCallbacks(std::move(Log));

  auto Read = std::make_shared<Dependencies>(J);
  Read->attachToPreprocessor(PP);
  if (!J.Headers)
    Clang.addDependencyCollector(Read);
  bool IsWanted = !J.Invocation.getDependencyOutputOpts().OutputFile.empty();
  Result.WriteDependencies = [=, &Diags = PP.getDiagnostics()] {
    return !IsWanted || Read->write(Diags);
  };
}
