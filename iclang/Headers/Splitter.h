//===- Splitter.h - Cuts the headers' tokens into units ---------*- C++ -*-===//

#ifndef BISHENG_ICLANG_HEADERS_SPLITTER_H
#define BISHENG_ICLANG_HEADERS_SPLITTER_H

#include "iclang/Headers/HeaderOutline.h"

namespace bisheng::iclang {

struct HeaderToken {
  Hash Text;
  uint16_t Kind;
  /// An index into HeaderOutline::Files, and a number for that inclusion of it.
  uint32_t File, Inclusion;
  /// Where it is written, and where the macro that it comes from is named.
  uint32_t Line, MacroLine;
  /// A hash of all else about its place that the output may depend on.
  Hash Layout;
  /// In the file, or UINT32_MAX if it comes from a macro.
  uint32_t Offset;
};

class Splitter {
public:
  /// With \p Spelling, it also guesses what each unit declares.
  Splitter(HeaderOutline &Out, HeaderSpelling *Spelling)
      : Out(Out), Spelling(Spelling) {}

  void add(const HeaderToken &T);
  /// Adds a stretch of a system header.
  void addSystem(Hash Key);
  /// Returns false if the headers end inside a declaration or a scope.
  bool finish();

private:
  struct Scope {
    Hash Key = 0;
    /// The outermost namespace and class, and the innermost class.
    Hash Namespace = 0, Owner = 0, Class = 0;
    bool IsClass = false, IsNamed = false;
  };
  /// What has been seen of the declaration under way.
  struct Statement {
    uint32_t Tokens = 0;
    Hash Key = 0, Name = 0, LastName = 0, ClassName = 0;
    int Parentheses = 0, Braces = 0;
    bool InAttribute = false, InBody = false;
    bool HasClassKey = false, HasBases = false, HasParameters = false;
    bool HasEquals = false, IsEnum = false, IsNamespace = false;
    bool IsOperator = false, IsPartOfClass = false;
    /// A body has ended, and so has the statement unless a constructor's
    /// initializers go on.
    bool MayHaveEnded = false;
  };

  void startUnit(const HeaderToken &T);
  void endUnit();
  void record(const HeaderToken &T, bool IsInBody);
  void noteBrace(const HeaderToken &T);
  bool continuesAfterBody(uint16_t Kind) const;
  void readBody(const HeaderToken &T);
  void readHead(const HeaderToken &T);
  void readWord(const HeaderToken &T);
  void openBrace();
  void guess(Hash Name, bool IsFunction);
  void endStatement();

  HeaderOutline &Out;
  HeaderSpelling *Spelling;
  llvm::SmallVector<Scope> Scopes{1};
  Statement Now;
  /// Whether the last of Out.Units is a project header's, and may grow.
  bool IsOpen = false;
  uint32_t Inclusion = 0, LastLine = 0;
  uint16_t LastKind = 0, KindBeforeLast = 0;
  llvm::SmallVector<uint32_t> HeadLines, BodyLines;
  /// How many diagnostic pragmas the body under way has pushed.
  int Pushed = 0;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_HEADERS_SPLITTER_H
