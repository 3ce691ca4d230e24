//===- DeclPaths.cpp - Finds an instantiated variable again ---------------===//

#include "iclang/Frontend/DeclPaths.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace {

/// Each is followed by the operands that its comment lists.
enum Step : uint64_t {
  Precompiled,    // Declaration ID.
  Specialization, // Template, arguments, End.
  Member,         // Class, index.
  Builtin,        // Qualifiers, kind.
  Tag,            // Qualifiers, declaration.
  Pointer,        // Qualifiers, type.
  TypeArgument,   // Type.
  Number,         // Value, type.
  End
};

/// Each function returns whether there is a path.
struct Writer {
  bool declaration(const Decl &Any);
  bool type(QualType Any);
  bool arguments(ArrayRef<TemplateArgument> All);
  template <typename... Operands> bool add(Operands... Values) {
    (Steps.push_back(Values), ...);
    return true;
  }

  std::vector<uint64_t> Steps;
};

struct Reader {
  Decl *declaration();
  QualType type();
  Decl *specialization(TemplateDecl *Template);
  uint64_t next() { return Steps.consume_front(); }

  Sema &S;
  ArrayRef<uint64_t> Steps;
  SourceLocation Here;
};

} // namespace

bool Writer::declaration(const Decl &Any) {
  const Decl *D = Any.getCanonicalDecl();
  if (D->isFromASTFile())
    return add(Precompiled, D->getGlobalID().getRawValue());
  auto Specialize = [&](const auto *Made) {
    return add(Specialization) &&
           declaration(*Made->getSpecializedTemplate()) &&
           arguments(Made->getTemplateArgs().asArray()) && add(End);
  };
  if (const auto *Made = dyn_cast<ClassTemplateSpecializationDecl>(D))
    return Specialize(Made);
  if (const auto *Made = dyn_cast<VarTemplateSpecializationDecl>(D))
    return Specialize(Made);
  const auto *Class = dyn_cast<CXXRecordDecl>(D->getDeclContext());
  return Class && add(Member) && declaration(*Class) &&
         add(std::distance(Class->decls_begin(),
                           llvm::find(Class->decls(), D)));
}

bool Writer::type(QualType Any) {
  QualType Type = Any.getCanonicalType();
  uint64_t Qualifiers = Type.getQualifiers().getAsOpaqueValue();
  if (const auto *Basic = dyn_cast<BuiltinType>(Type))
    return add(Builtin, Qualifiers, Basic->getKind());
  if (const TagDecl *Declared = Type->getAsTagDecl())
    return add(Tag, Qualifiers) && declaration(*Declared);
  return Type->isPointerType() && add(Pointer, Qualifiers) &&
         type(Type->getPointeeType());
}

bool Writer::arguments(ArrayRef<TemplateArgument> All) {
  return llvm::all_of(All, [&](const TemplateArgument &Each) {
    switch (Each.getKind()) {
    case TemplateArgument::Type:
      return add(TypeArgument) && type(Each.getAsType());
    case TemplateArgument::Integral:
      return Each.getAsIntegral().getBitWidth() <= 64 &&
             add(Number, Each.getAsIntegral().getZExtValue()) &&
             type(Each.getIntegralType());
    case TemplateArgument::Pack:
      return arguments(Each.pack_elements());
    default:
      return false;
    }
  });
}

Decl *Reader::specialization(TemplateDecl *Template) {
  TemplateArgumentListInfo Arguments(Here, Here);
  for (uint64_t Kind = next(); Kind != End; Kind = next()) {
    uint64_t Value = Kind == Number ? next() : 0;
    QualType Type = type();
    if (Type.isNull())
      return nullptr;
    Arguments.addArgument(S.getTrivialTemplateArgumentLoc(
        Kind == Number
            ? TemplateArgument(S.Context, S.Context.MakeIntValue(Value, Type),
                               Type)
            : TemplateArgument(Type),
        QualType(), Here));
  }
  if (auto *OfVariables = dyn_cast<VarTemplateDecl>(Template))
    return S
        .CheckVarTemplateId(OfVariables, {}, Here, Arguments,
                            /*SetWrittenArgs=*/false)
        .get();
  QualType Made = S.CheckTemplateIdType(
      ElaboratedTypeKeyword::None, TemplateName(Template), Here, Arguments,
      /*Scope=*/nullptr, /*ForNestedNameSpecifier=*/false);
  return Made.isNull() ? nullptr : Made->getAsTagDecl();
}

Decl *Reader::declaration() {
  uint64_t Kind = next();
  if (Kind == Precompiled)
    return S.Context.getExternalSource()->GetExternalDecl(GlobalDeclID(next()));
  Decl *Outer = declaration();
  if (auto *Template = dyn_cast_if_present<TemplateDecl>(Outer))
    return specialization(Template);
  auto *Class = dyn_cast_if_present<CXXRecordDecl>(Outer);
  if (!Class || !S.isCompleteType(Here, S.Context.getCanonicalTagType(Class)))
    return nullptr;
  uint64_t Index = next();
  for (Decl *Each : Class->getDefinition()->decls())
    if (!Index--)
      return Each;
  return nullptr;
}

QualType Reader::type() {
  uint64_t Kind = next();
  Qualifiers Added = Qualifiers::fromOpaqueValue(next());
  QualType Type;
  if (Kind == Builtin) {
    uint64_t Which = next();
    Type = {*llvm::find_if(S.Context.getTypes(),
                           [&](const clang::Type *Each) {
                             const auto *Basic = dyn_cast<BuiltinType>(Each);
                             return Basic && Basic->getKind() == Which;
                           }),
            0};
  } else if (Kind == Tag) {
    if (const auto *Declared = dyn_cast_if_present<TagDecl>(declaration()))
      Type = S.Context.getCanonicalTagType(Declared);
  } else if (QualType Pointee = type(); !Pointee.isNull()) {
    Type = S.Context.getPointerType(Pointee);
  }
  return Type.isNull() ? Type : S.Context.getQualifiedType(Type, Added);
}

std::optional<std::vector<uint64_t>>
bisheng::iclang::encodeDeclPath(const VarDecl &Variable) {
  Writer DeclPath;
  if (!DeclPath.declaration(Variable))
    return std::nullopt;
  return DeclPath.Steps;
}

VarDecl *bisheng::iclang::resolveDeclPath(Sema &S, ArrayRef<uint64_t> Steps) {
  SourceLocation End =
      S.SourceMgr.getLocForEndOfFile(S.SourceMgr.getMainFileID());
  return dyn_cast_if_present<VarDecl>(Reader{S, Steps, End}.declaration());
}
