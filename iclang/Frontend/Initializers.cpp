//===- Initializers.cpp - Initializers that need no analysis --------------===//

#include "iclang/Frontend/Initializers.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Parse/Parser.h"

using namespace clang;
namespace iclang = bisheng::iclang;

bool iclang::isPlainScalar(const VarDecl &D) {
  return D.isFileVarDecl() && D.getIdentifier() && !D.isInvalidDecl() &&
         !D.isTemplated() && !D.getTemplateSpecializationKind() &&
         !D.isInline() && D.getType()->isScalarType() &&
         !D.getType()->getContainedDeducedType();
}

static bool hasLambda(const Stmt *Text) {
  return Text &&
         (isa<LambdaExpr>(Text) || llvm::any_of(Text->children(), hasLambda));
}

/// As "int a = f(), b;" and "void *p = (struct New *)f();" do.
static bool declaresMore(const VarDecl &D) {
  const Decl *Next = D.getNextDeclInContext();
  while (Next && (Next->isImplicit() || Next->getBeginLoc().isInvalid()))
    Next = Next->getNextDeclInContext();
  return Next &&
         !D.getASTContext().getSourceManager().isBeforeInTranslationUnit(
             D.getEndLoc(), Next->getBeginLoc());
}

bool iclang::hasOpaqueInitializer(const VarDecl &D) {
  // Clang looks into a constant's initializer, as for a format string.
  return isPlainScalar(D) && D.hasInit() && !D.isFromASTFile() &&
         !(D.getType().isConstQualified() && D.isReferenced()) &&
         D.getInit()->HasSideEffects(D.getASTContext()) &&
         !hasLambda(D.getInit()) && !declaresMore(D);
}

Expr *iclang::passOverInitializer(const VarDecl &D, Parser &P) {
  P.SkipUntil(tok::semi, Parser::StopBeforeMatch);
  // A read of something volatile.
  ASTContext &Context = D.getASTContext();
  QualType Type = D.getType().getUnqualifiedType();
  auto *HeaderLine = new (Context)
      OpaqueValueExpr(D.getLocation(), Type.withVolatile(), VK_LValue);
  return ImplicitCastExpr::Create(Context, Type, CK_LValueToRValue, HeaderLine,
                                  /*BasePath=*/nullptr, VK_PRValue,
                                  FPOptionsOverride());
}
