//===- Directives.cpp - Reads pragmas and lists included files ------------===//

#include "iclang/Frontend/Directives.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
using namespace bisheng::iclang;
namespace iclang = bisheng::iclang;

StringRef iclang::currentPragma(Preprocessor &PP) {
  // The string of a _Pragma has a lexer of its own by now.
  auto *Current = static_cast<Lexer *>(PP.getCurrentLexer());
  StringRef Text = Current->getBuffer().substr(Current->getBufferLocation() -
                                               Current->getBuffer().begin());
  // A comment may hide the end of a line, as a backslash does.
  size_t End = Text.find('\n');
  auto GoesOn = [](StringRef Line) {
    size_t Comment = Line.rfind("/*");
    return Line.rtrim().ends_with("\\") ||
           (Comment != StringRef::npos && !Line.substr(Comment).contains("*/"));
  };
  while (End != StringRef::npos && GoesOn(Text.take_front(End)))
    End = Text.find('\n', End + 1);
  return Text.take_front(End).trim();
}

SmallVector<StringRef> iclang::pragmaWords(StringRef Text) {
  SmallVector<StringRef> Words;
  llvm::SplitString(Text, Words, " \t\r\n\\(");
  if (!Words.empty() && (Words[0] == "GCC" || Words[0] == "clang"))
    Words.erase(Words.begin());
  Words.resize(std::max<size_t>(Words.size(), 2));
  return Words;
}

PragmaKind iclang::classifyPragma(StringRef Text) {
  SmallVector<StringRef> Words = pragmaWords(Text);
  if (Words[0] == "diagnostic")
    return Words[1] == "push"  ? PushDiagnostics
           : Words[1] == "pop" ? PopDiagnostics
                               : SetDiagnostic;
  return llvm::is_contained({"loop", "unroll", "nounroll"}, Words[0])
             ? LoopHint
             : OtherPragma;
}

int bisheng::iclang::nestingOfPragma(StringRef Text) {
  PragmaKind Kind = classifyPragma(Text);
  StringRef Name = pragmaWords(Text)[0];
  return (Kind == PushDiagnostics || Name == "push_macro") -
         (Kind == PopDiagnostics || Name == "pop_macro");
}

Dependencies::Dependencies(const Job &J)
    : DependencyFileGenerator(J.Invocation.getDependencyOutputOpts()) {
  if (J.Headers)
    for (const std::string &Path : J.Headers->Dependencies)
      addDependency(Path);
}

bool Dependencies::write(DiagnosticsEngine &Diags) {
  DiagnosticErrorTrap Trap(Diags);
  DependencyFileGenerator::finishedMainFile(Diags);
  return !Trap.hasErrorOccurred();
}
