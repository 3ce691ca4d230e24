//===- SymbolClashes.cpp - Declarations that share a symbol ---------------===//

#include "iclang/Frontend/SymbolClashes.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "llvm/ADT/StringMap.h"

using namespace clang;
using namespace bisheng::iclang;

static bool isDefined(const DeclaratorDecl &D) {
  if (const auto *Function = dyn_cast<FunctionDecl>(&D))
    return Function->isDefined();
  return cast<VarDecl>(D).hasDefinition() != VarDecl::DeclarationOnly;
}

/// The symbol of \p D, unless that is a mangled name or it has none.
static StringRef plainNameOf(const DeclaratorDecl &D) {
  if (const auto *Label = D.getAttr<AsmLabelAttr>())
    return Label->getLabel();
  const auto *Variable = dyn_cast<VarDecl>(&D);
  if (!D.getIdentifier() || isa<VarTemplateSpecializationDecl>(D) ||
      (Variable && !Variable->isFileVarDecl() &&
       !Variable->isLocalExternDecl()))
    return "";
  bool IsC =
      Variable ? Variable->isExternC() : cast<FunctionDecl>(D).isExternC();
  bool IsGlobal = D.getDeclContext()->getRedeclContext()->isTranslationUnit();
  return IsC || D.isLocalExternDecl() ||
                 (IsGlobal && (Variable || !D.getLangOpts().CPlusPlus ||
                               cast<FunctionDecl>(D).isInExternCContext() ||
                               cast<FunctionDecl>(D).isMain()))
             ? D.getName()
             : "";
}

static bool referAlike(const DeclaratorDecl &A, const DeclaratorDecl &B) {
  auto Manner = [](const DeclaratorDecl &D) {
    return std::tuple(isa<VarDecl>(D), D.isWeak(), D.getVisibility());
  };
  return !isDefined(A) && !isDefined(B) && Manner(A) == Manner(B);
}

std::string SymbolClashLog::findObstacle() const {
  llvm::StringMap<const DeclaratorDecl *> BySymbol;
  // Looking at a declaration may load more.
  for (size_t Next = 0; Next < Seen.size();
       ++Next) { // NOLINT(modernize-loop-convert)
    const auto &D = *cast<DeclaratorDecl>(Seen[Next]->getMostRecentDecl());
    if (D.hasAttr<WeakRefAttr>() && D.isUsed())
      return "the file uses a weak reference";
    StringRef Symbol = D.isTemplated() ? "" : plainNameOf(D);
    if (Symbol.empty() || !(D.isUsed() || isDefined(D)))
      continue;
    const DeclaratorDecl *Other =
        BySymbol.try_emplace(Symbol, &D).first->second;
    // Mangling every name, to find the other, would take too long.
    if (Symbol.starts_with("_Z") || (Other != &D && !referAlike(D, *Other)))
      return ("two declarations may name the symbol " + Symbol).str();
  }
  return "";
}
