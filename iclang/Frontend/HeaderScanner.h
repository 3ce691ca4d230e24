//===- HeaderScanner.h - What the headers declare ---------------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_HEADERSCANNER_H
#define BISHENG_ICLANG_FRONTEND_HEADERSCANNER_H

#include "iclang/Frontend/Locator.h"
#include "iclang/Headers/HeaderOutline.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SetVector.h"

namespace bisheng::iclang {

class HeaderScanner {
public:
  HeaderScanner(clang::ASTContext &Context, const Locator &Where,
                HeaderOutline &Out)
      : Context(Context), Where(Where), Out(Out) {}

  /// An instantiation that the code at \p Location caused looked up \p Name by
  /// its arguments.
  void lookedUp(clang::DeclarationName Name, clang::SourceLocation Location);
  /// Or it found \p Type incomplete.
  void foundIncomplete(clang::QualType Type, clang::SourceLocation Location);
  /// Or it chose among the specializations of the template of \p Tag, if any.
  void instantiated(const clang::TagDecl &Tag, clang::SourceLocation Location);
  /// The line of \p Location has become a value.
  void evaluated(clang::SourceLocation Location);
  /// So have the lines in \p Name, as in "f<(lambda at file.h:12:5)>".
  void spelled(llvm::StringRef Name);
  /// Fills in the outline, whose units are complete by now. The compile must
  /// have parsed the leading headers itself.
  void read();

  /// The lines that those two have found.
  std::vector<HeaderLine> Observed;

private:
  void queried(const clang::NamedDecl &D, clang::SourceLocation Location);
  llvm::SmallVector<uint32_t, 2> unitsIn(clang::SourceRange Range);
  void add(Declared D, clang::SourceRange Range);
  std::optional<Hash> bracesOf(const clang::Stmt *Body) const;
  void readFunction(const clang::FunctionDecl &Function, Declared &D);
  void readTag(const clang::TagDecl &Tag, Declared D, clang::SourceRange Range);
  void readDeclaration(const clang::Decl &D, const Declared &Around);
  void readScope(const clang::DeclContext &Scope);

  clang::ASTContext &Context;
  const Locator &Where;
  HeaderOutline &Out;
  llvm::SetVector<std::pair<clang::SourceLocation, Hash>> Queries;
  llvm::DenseSet<const clang::IdentifierInfo *> LookedUp;
  llvm::StringMap<uint32_t> FileIndices;
  /// The units of each file, by their first lines.
  std::vector<std::vector<uint32_t>> UnitsByFile;
  /// The most lines that a unit of each file has.
  std::vector<uint32_t> Longest;
  /// By unit, as Unit::Braces, for the bodies of its opaque functions.
  llvm::DenseMap<uint32_t, Hash> OpaqueBraces;
  /// The units in which something is not an opaque function.
  llvm::DenseSet<uint32_t> Transparent;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_HEADERSCANNER_H
