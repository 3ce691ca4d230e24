//===- ASTScanner.h - Reads the facts off the AST ---------------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_ASTSCANNER_H
#define BISHENG_ICLANG_FRONTEND_ASTSCANNER_H

#include "iclang/Facts.h"
#include "iclang/Frontend/Locator.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Mangle.h"
#include <unordered_map>

namespace bisheng::iclang {

/// Whether Clang reads the body, or the initializers, for other functions'
/// sake.
bool isBodyVisible(const clang::FunctionDecl &Function);
/// Whether a function declares something that lies outside it.
bool declaresExternal(const clang::DeclContext &Scope);
/// Whether a value of another type may convert to \p Tag by a constructor.
bool convertsImplicitly(const clang::TagDecl &Tag);

class ASTScanner {
public:
  ASTScanner(clang::ASTContext &Context, const Locator &Where, Facts &Found);

  /// Notes that a template used at \p At relied on the overloads of a name, the
  /// specializations of a template, or a class being incomplete.
  void queried(const void *What, Position At);
  /// Finds the main file's declarations. Follows the last queried().
  void readDeclarations();
  /// Lists the body of \p Function, if nothing else can see into it.
  void readBody(const clang::FunctionDecl &Function, uint32_t Ordinal);
  /// Fills in what the AST says of the symbol that \p D defines or declares.
  void describe(const clang::Decl &D, Symbol &S);

  bool dependsOnMainFile(const clang::Decl &D) {
    return !sourcesOf(D).Origins.empty() || !sourcesOf(D).UnnamedTypes.empty();
  }

  bool dependsOnHeaders(const clang::Decl &D) {
    return !sourcesOf(D).HeaderOrigins.empty();
  }

  /// The keys of the symbols for \p D: several for a constructor or destructor,
  /// of which the first is the one that always has code.
  llvm::SmallVector<std::pair<clang::GlobalDecl, Hash>, 3>
  symbolsOf(const clang::NamedDecl &D);

  Hash vtableOf(const clang::CXXRecordDecl &Class);

  Position at(clang::SourceLocation Location) const {
    return Where.at(Location);
  }

  /// The ordinary functions that the main file defines, and its variables.
  std::vector<const clang::FunctionDecl *> Functions;
  /// Its function templates, and the member functions of its class templates.
  std::vector<const clang::FunctionDecl *> Patterns;
  std::vector<const clang::VarDecl *> Variables;

private:
  struct Sources {
    llvm::SmallVector<Position, 2> Origins, UnnamedTypes;
    bool HasGlobalNumber = false;
    llvm::SmallVector<HeaderLine, 2> HeaderOrigins = {};

    void add(const Sources &Other);
  };
  const Sources &sourcesOf(const clang::Decl &D);
  void addType(clang::QualType Type, Sources &To);
  void addValue(const clang::APValue &Value, Sources &To);
  void addArguments(llvm::ArrayRef<clang::TemplateArgument> Arguments,
                    Sources &To);

  void readScope(const clang::DeclContext &Scope);
  void listPatterns(const clang::Decl &D);
  void readMembers(const clang::Decl &D);
  const clang::NamedDecl *gateTo(const clang::Decl &D) const;
  void declare(const clang::Decl &D, clang::SourceRange Range);
  void provide(const void *What, Position From, Position At);
  void provideOverload(const clang::FunctionDecl &Function);

  clang::ASTContext &Context;
  const Locator &Where;
  Facts &Found;
  /// Not the code generator's, which numbers unnamed types as it meets them.
  std::unique_ptr<clang::MangleContext> Mangler;
  std::unordered_map<const clang::Decl *, Sources> Known;
  llvm::DenseMap<const void *, llvm::SmallVector<Position, 2>> Queried;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_ASTSCANNER_H
