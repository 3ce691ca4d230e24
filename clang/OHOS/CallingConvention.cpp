//===- CallingConvention.cpp - Passing classes as 15 does -----------------===//

#include "clang/OHOS/CallingConvention.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/Basic/TargetInfo.h"

using namespace clang;

static bool followsClang15(const ASTContext &Context) {
  return Context.getTargetInfo().getTriple().isOHOSFamily() &&
         Context.getLangOpts().getClangABICompat() <=
             LangOptions::ClangABI::Ver15;
}

static unsigned fieldAlignment(const ASTContext &Context,
                               const FieldDecl &Field) {
  const RecordDecl &Record = *Field.getParent();
  unsigned OfType = Context.getTypeAlign(Field.getType());
  // Packing does not apply to these.
  if (Field.isZeroLengthBitField())
    return OfType;

  bool Packed = Record.hasAttr<PackedAttr>() || Field.hasAttr<PackedAttr>();
  unsigned Alignment = std::max(Packed ? 0 : OfType, Field.getMaxAlignment());
  unsigned Limit = Context.getLangOpts().PackStruct * Context.getCharWidth();
  if (const auto *Pragma = Record.getAttr<MaxFieldAlignmentAttr>())
    Limit = Pragma->getAlignment();
  return Limit ? std::min(Alignment, Limit) : Alignment;
}

unsigned bisheng::ohos::naturalAlignment(const ASTContext &Context,
                                         const Type *T, unsigned Upstream) {
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->getNumBases() == 0 ||
      !followsClang15(Context))
    return Upstream;

  unsigned Alignment = Context.getCharWidth();
  for (const FieldDecl *Field : Class->fields())
    Alignment = std::max(Alignment, fieldAlignment(Context, *Field));
  return Alignment;
}

QualType bisheng::ohos::emptyTypePassedAs(QualType T) {
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || !Class->canPassInRegisters())
    return T;
  ASTContext &Context = Class->getASTContext();
  if (!followsClang15(Context) ||
      Context.getTypeSize(T) <= Context.getTypeSize(Context.VoidPtrTy))
    return T;
  // Any aggregate that fits in one register will do.
  return Context.getConstantArrayType(Context.CharTy, llvm::APInt(32, 1),
                                      nullptr, ArraySizeModifier::Normal, 0);
}
