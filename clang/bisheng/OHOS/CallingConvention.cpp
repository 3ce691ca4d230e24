//===- CallingConvention.cpp - Passing classes as 15 does -----------------===//

#include "clang/bisheng/OHOS/CallingConvention.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"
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

unsigned bisheng::ohos::stackAlignment(const ASTContext &Context, QualType T,
                                       const Type *Element, unsigned Upstream) {
  if (!followsClang15(Context))
    return Upstream;
  if (Context.getTypeSizeInChars(Element).getQuantity() == 16)
    return 16;
  bool IsRaised =
      Context.getTypeUnadjustedAlign(T) > Context.getTypeAlign(Element);
  return IsRaised ? Upstream : 8;
}

unsigned bisheng::ohos::bitIntAlignment(const ASTContext &Context,
                                        unsigned Upstream) {
  return followsClang15(Context)
             ? std::min(Upstream, Context.getTargetInfo().getLongLongAlign())
             : Upstream;
}

bool bisheng::ohos::skipsSseCount(const ASTContext &Context, QualType T,
                                  unsigned Offset) {
  return (Offset || T->isFloat128Type()) && followsClang15(Context);
}

bool bisheng::ohos::putsStructInMemory(const ASTContext &Context,
                                       QualType Field, uint64_t Offset,
                                       bool Upstream) {
  if (!followsClang15(Context))
    return Upstream;
  return Offset % Context.getTypeAlign(Field) ||
         (Context.getBaseElementType(Field)->isFloat128Type() &&
          Context.getTypeSize(Field));
}

/// Whether a scalar of \p T has bits on each side of bit \p Border.
static bool isCrossed(const ASTContext &Context, QualType T, int64_t Border) {
  if (Border <= 0 || uint64_t(Border) >= Context.getTypeSize(T))
    return false;
  if (const ArrayType *Array = Context.getAsArrayType(T)) {
    QualType Element = Array->getElementType();
    return isCrossed(Context, Element, Border % Context.getTypeSize(Element));
  }
  const RecordDecl *Record = T->getAsRecordDecl();
  if (!Record)
    return true;
  const ASTRecordLayout &Layout = Context.getASTRecordLayout(Record);
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
    for (const CXXBaseSpecifier &Base : Class->bases()) {
      CharUnits Start =
          Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl());
      if (isCrossed(Context, Base.getType(), Border - Context.toBits(Start)))
        return true;
    }
  return llvm::any_of(Record->fields(), [&](const FieldDecl *Field) {
    return !Field->isBitField() &&
           isCrossed(Context, Field->getType(),
                     Border - Layout.getFieldOffset(Field->getFieldIndex()));
  });
}

bool bisheng::ohos::hasScalarAcrossWords(const ASTContext &Context,
                                         QualType T) {
  return T->isRecordType() && followsClang15(Context) &&
         isCrossed(Context, T, 64);
}
