//===- Preamble.cpp - Finds the directives that open a file ---------------===//

#include "iclang/Frontend/Directives.h"

#include "clang/Lex/Lexer.h"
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
