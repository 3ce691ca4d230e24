//===- ASTScanner.cpp - Reads the facts off the AST -----------------------===//

#include "iclang/Frontend/ASTScanner.h"
#include "iclang/Frontend/Initializers.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;
using namespace bisheng::iclang;
namespace iclang = bisheng::iclang;

ASTScanner::ASTScanner(ASTContext &Context, const Locator &Where, Facts &Found)
    : Context(Context), Where(Where), Found(Found),
      Mangler(Context.createMangleContext()) {}

SmallVector<std::pair<GlobalDecl, Hash>, 3>
ASTScanner::symbolsOf(const NamedDecl &D) {
  SmallVector<std::pair<GlobalDecl, Hash>, 3> All;
  auto Add = [&](GlobalDecl Variant) {
    SmallString<256> Name;
    llvm::raw_svector_ostream OS(Name);
    if (Mangler->shouldMangleDeclName(&D))
      Mangler->mangleName(Variant, OS);
    else
      Name = D.getName();
    All.emplace_back(Variant, symbolKey(Name));
  };
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&D)) {
    for (CXXCtorType Variant : {Ctor_Base, Ctor_Complete})
      Add({Constructor, Variant});
  } else if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(&D)) {
    for (CXXDtorType Variant : {Dtor_Base, Dtor_Complete, Dtor_Deleting})
      Add({Destructor, Variant});
  } else if (const auto *Function = dyn_cast<FunctionDecl>(&D)) {
    Add(Function);
  } else if (const auto *Variable = dyn_cast<VarDecl>(&D)) {
    Add(Variable);
  }
  return All;
}

Hash ASTScanner::vtableOf(const CXXRecordDecl &Class) {
  SmallString<256> Name;
  llvm::raw_svector_ostream OS(Name);
  Mangler->mangleCXXVTable(&Class, OS);
  return symbolKey(Name);
}

//===----------------------------------------------------------------------===//
// What a symbol is made from
//===----------------------------------------------------------------------===//

void ASTScanner::Sources::add(const Sources &Other) {
  auto Unite = [](auto &To, const auto &From) {
    for (auto At : From)
      if (!llvm::is_contained(To, At))
        To.push_back(At);
  };
  Unite(Origins, Other.Origins);
  Unite(UnnamedTypes, Other.UnnamedTypes);
  Unite(HeaderOrigins, Other.HeaderOrigins);
  HasGlobalNumber |= Other.HasGlobalNumber;
}

void ASTScanner::addType(QualType Type, Sources &To) {
  const clang::Type *T = Type.getCanonicalType().getTypePtr();
  if (const TagDecl *Tag = T->getAsTagDecl()) {
    To.add(sourcesOf(*Tag));
  } else if (const auto *Function = dyn_cast<FunctionType>(T)) {
    addType(Function->getReturnType(), To);
    if (const auto *Prototype = dyn_cast<FunctionProtoType>(T))
      for (QualType Parameter : Prototype->param_types())
        addType(Parameter, To);
  } else if (const auto *Array = dyn_cast<ArrayType>(T)) {
    addType(Array->getElementType(), To);
  } else if (const auto *Atomic = dyn_cast<AtomicType>(T)) {
    addType(Atomic->getValueType(), To);
  } else if (!T->getPointeeType().isNull()) {
    addType(T->getPointeeType(), To);
    if (const auto *Member = dyn_cast<MemberPointerType>(T))
      To.add(sourcesOf(*Member->getMostRecentCXXRecordDecl()));
  }
}

void ASTScanner::addValue(const APValue &Value, Sources &To) {
  if (Value.isLValue()) {
    APValue::LValueBase Base = Value.getLValueBase();
    if (const auto *D = Base.dyn_cast<const ValueDecl *>())
      To.add(sourcesOf(*D));
  } else if (Value.isMemberPointer() && Value.getMemberPointerDecl()) {
    To.add(sourcesOf(*Value.getMemberPointerDecl()));
  } else if (Value.isUnion()) {
    addValue(Value.getUnionValue(), To);
  } else if (Value.isArray()) {
    for (unsigned Index : llvm::seq(Value.getArrayInitializedElts()))
      addValue(Value.getArrayInitializedElt(Index), To);
    if (Value.hasArrayFiller())
      addValue(Value.getArrayFiller(), To);
  } else if (Value.isStruct()) {
    for (unsigned Index : llvm::seq(Value.getStructNumBases()))
      addValue(Value.getStructBase(Index), To);
    for (unsigned Index : llvm::seq(Value.getStructNumFields()))
      addValue(Value.getStructField(Index), To);
  }
}

void ASTScanner::addArguments(ArrayRef<TemplateArgument> Arguments,
                              Sources &To) {
  for (const TemplateArgument &Argument : Arguments) {
    if (QualType Type = Argument.getNonTypeTemplateArgumentType();
        !Type.isNull())
      addType(Type, To);
    if (Argument.getKind() == TemplateArgument::Type)
      addType(Argument.getAsType(), To);
    else if (Argument.getKind() == TemplateArgument::Declaration)
      To.add(sourcesOf(*Argument.getAsDecl()));
    else if (Argument.getKind() == TemplateArgument::StructuralValue)
      addValue(Argument.getAsStructuralValue(), To);
    else if (Argument.getKind() == TemplateArgument::Pack)
      addArguments(Argument.pack_elements(), To);
    else if (Argument.getKind() == TemplateArgument::Template)
      if (const TemplateDecl *D = Argument.getAsTemplate().getAsTemplateDecl())
        To.add(sourcesOf(*D));
  }
}

/// Whether its mangled name is a number such as "$_0".
static bool isNumbered(const TagDecl &Tag) {
  if (Tag.getIdentifier() || Tag.getTypedefNameForAnonDecl())
    return false;
  const auto *Class = dyn_cast<CXXRecordDecl>(&Tag);
  if (Class && Class->isLambda())
    return !Class->getLambdaManglingNumber();
  return !Tag.isExternallyVisible();
}

const ASTScanner::Sources &ASTScanner::sourcesOf(const Decl &D) {
  auto [Entry, IsNew] = Known.try_emplace(&D);
  Sources &S = Entry->second;
  if (!IsNew || isa<NamespaceDecl, TranslationUnitDecl, LinkageSpecDecl>(D))
    return S;
  auto AddLocation = [&](const Decl *Source) {
    if (!Source)
      return;
    if (Position At = at(Source->getLocation()))
      S.add({{At}, {}});
    else if (std::optional<HeaderLine> Line =
                 Where.headerLineOf(Source->getLocation()))
      S.add({{}, {}, false, {*Line}});
  };
  AddLocation(&D);
  S.add(sourcesOf(*cast<Decl>(D.getDeclContext())));

  if (const auto *Function = dyn_cast<FunctionDecl>(&D)) {
    AddLocation(Function->getDefinition());
    AddLocation(Function->getTemplateInstantiationPattern());
    if (const auto *Arguments = Function->getTemplateSpecializationArgs())
      addArguments(Arguments->asArray(), S);
    // A friend belongs to no class, but may be instantiated with one.
    if (Function->getFriendObjectKind())
      S.add(sourcesOf(*cast<Decl>(D.getLexicalDeclContext())));
  } else if (const auto *Variable = dyn_cast<VarDecl>(&D)) {
    AddLocation(Variable->getDefinition());
    AddLocation(Variable->getActingDefinition());
    AddLocation(Variable->getTemplateInstantiationPattern());
    if (const auto *Made = dyn_cast<VarTemplateSpecializationDecl>(&D))
      addArguments(Made->getTemplateArgs().asArray(), S);
  } else if (const auto *Tag = dyn_cast<TagDecl>(&D)) {
    AddLocation(Tag->getDefinition());
    if (const auto *Made = dyn_cast<ClassTemplateSpecializationDecl>(&D))
      addArguments(Made->getTemplateArgs().asArray(), S);
    if (isNumbered(*Tag))
      S.add({{},
             {at(D.getLocation())},
             !D.getDeclContext()->isFunctionOrMethod()});
  }
  return S;
}

static bool isOrdinary(const FunctionDecl &Function) {
  return Function.getTemplatedKind() == FunctionDecl::TK_NonTemplate &&
         !Function.isDependentContext() && !Function.isImplicit() &&
         !Function.isDefaulted() && !Function.getParentFunctionOrMethod(true) &&
         !isLambdaCallOperator(&Function);
}

/// Clang emits a variable's dynamic initializer only with the variable.
static bool isInitializedAtStart(const VarDecl &Variable) {
  const VarDecl *Definition = Variable.getDefinition();
  return Definition && Definition->isFileVarDecl() && Definition->hasInit() &&
         Variable.getASTContext().getLangOpts().CPlusPlus &&
         !Definition->hasConstantInitialization() &&
         !Definition->getInit()->isConstantInitializer(
             Variable.getASTContext(),
             Definition->getType()->isReferenceType());
}

void ASTScanner::describe(const Decl &D, Symbol &S) {
  Sources From = sourcesOf(D);
  if (S.Is.Numbered) {
    if (const FunctionDecl *Function = D.getAsFunction())
      for (const ParmVarDecl *Parameter : Function->parameters())
        addType(Parameter->getType(), From);
    S.UnnamedTypes.assign(From.UnnamedTypes.begin(), From.UnnamedTypes.end());
    Found.NumbersAcrossFunctions |= From.HasGlobalNumber;
  }
  S.Origins.assign(From.Origins.begin(), From.Origins.end());
  S.HeaderOrigins.assign(From.HeaderOrigins.begin(), From.HeaderOrigins.end());
  if (!S.Is.Defined)
    return;

  if (const auto *Variable = dyn_cast<VarDecl>(&D)) {
    const VarDecl *Definition = Variable->getDefinition();
    bool MustBeEmitted = Definition && Context.DeclMustBeEmitted(Definition);
    S.Is.Required |= MustBeEmitted;
    S.Is.NeverReused |= !MustBeEmitted && isInitializedAtStart(*Variable);
    S.Is.IsOpaque = Definition && hasOpaqueInitializer(*Definition);
  } else if (const FunctionDecl *Function =
                 D.getAsFunction() ? D.getAsFunction()->getDefinition()
                                   : nullptr) {
    S.Is.Required |= Context.DeclMustBeEmitted(Function);
    // A thunk may be a copy of such a function.
    const auto *Method = dyn_cast<CXXMethodDecl>(Function);
    S.Is.Inlined |= Method && Method->isVirtual() && Method->isVariadic();
    if (isOrdinary(*Function) && at(Function->getLocation()) &&
        Function->getBody())
      if ((S.Is.Body = at(Function->getBody()->getBeginLoc())))
        S.Origins.push_back(S.Is.Body);
  }
}

//===----------------------------------------------------------------------===//
// What a definition shows to the rest of the file
//===----------------------------------------------------------------------===//

static bool hasOwnAttribute(const Decl &D) {
  return llvm::any_of(D.attrs(), [](const Attr *A) {
    return !A->isInherited() && !isa<OverrideAttr, FinalAttr, StrictFPAttr>(A);
  });
}

bool iclang::isBodyVisible(const FunctionDecl &Function) {
  // An enclosing class's destructor is simpler if this one is empty.
  if (isa<CXXDestructorDecl>(Function) && Function.hasTrivialBody())
    return true;
  // It warns of delegation that goes round, and of a delete that fits no new.
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
    if (Constructor->isDelegatingConstructor() ||
        llvm::any_of(Constructor->inits(), [](const CXXCtorInitializer *Init) {
          const Expr *Value = Init->getInit()->IgnoreParenImpCasts();
          const auto *List = dyn_cast<InitListExpr>(Value);
          if (List && List->getNumInits() == 1)
            Value = List->getInit(0)->IgnoreParenImpCasts();
          return isa<CXXNewExpr>(Value);
        }))
      return true;
  return Function.isConstexpr() || Function.hasAttr<InferredNoReturnAttr>() ||
         Function.getDeclaredReturnType()->getContainedDeducedType();
}

bool iclang::declaresExternal(const DeclContext &Scope) {
  return llvm::any_of(Scope.decls(), [](const Decl *D) {
    const auto *Inner = dyn_cast<DeclContext>(D);
    return D->isLocalExternDecl() || isa<FriendDecl>(D) ||
           (isa<FunctionDecl>(D) && !isa<CXXMethodDecl>(D)) ||
           (Inner && declaresExternal(*Inner));
  });
}

void ASTScanner::readBody(const FunctionDecl &Function, uint32_t Ordinal) {
  const auto *Text = dyn_cast_if_present<CompoundStmt>(Function.getBody());
  if (!Text || Function.hasSkippedBody() || !isOrdinary(Function))
    return;
  if (declaresExternal(Function))
    Found.OrderSensitive.push_back(at(Text->getBeginLoc()));
  const SourceManager &Files = Context.getSourceManager();
  if (!isBodyVisible(Function) &&
      Files.isWrittenInMainFile(Text->getBeginLoc()) &&
      Files.isWrittenInMainFile(Text->getEndLoc()))
    Found.Bodies.push_back({at(Function.getLocation()), Ordinal,
                            at(Text->getBeginLoc()), at(Text->getEndLoc())});
}

/// Whether the spelling says more than the canonical type, as an alignment
/// does.
static bool hasTellingSugar(QualType Spelled) {
  for (const Type *T = Spelled.getTypePtr(); T;) {
    const auto *Alias = dyn_cast<TypedefType>(T);
    const auto *Array = dyn_cast<ArrayType>(T);
    if (isa<AttributedType>(T) || (Alias && Alias->getDecl()->hasAttrs()) ||
        (Array && Array->getSizeModifier() == ArraySizeModifier::Static))
      return true;
    const Type *Inner =
        T->getLocallyUnqualifiedSingleStepDesugaredType().getTypePtr();
    T = Inner != T ? Inner
        : Array    ? Array->getElementType().getTypePtr()
                   : T->getPointeeType().getTypePtrOrNull();
  }
  return false;
}

/// Later code sees the type of the last declaration, which may add "noreturn"
/// or, in C, the size of an array.
static bool repeatsType(const DeclaratorDecl &D) {
  const auto &First = *cast<DeclaratorDecl>(D.getPreviousDecl());
  auto IsAlike = [](QualType A, QualType B) {
    return A == B || (!hasTellingSugar(A) && !hasTellingSugar(B));
  };
  const ASTContext &Context = D.getASTContext();
  const auto *Now = dyn_cast<FunctionDecl>(&D);
  if (!Now)
    return Context.hasSameType(D.getType(), First.getType()) &&
           IsAlike(D.getTypeSourceInfo()->getType(), First.getType());
  const auto &Before = cast<FunctionDecl>(First);
  return Context.hasSameFunctionTypeIgnoringExceptionSpec(D.getType(),
                                                          First.getType()) &&
         IsAlike(Now->getDeclaredReturnType(),
                 Before.getDeclaredReturnType()) &&
         llvm::equal(Now->parameters(), Before.parameters(),
                     [&](const ParmVarDecl *A, const ParmVarDecl *B) {
                       return IsAlike(A->getOriginalType(),
                                      B->getOriginalType());
                     });
}

/// Whether \p D adds only code or data to an earlier declaration.
static bool isBareDefinition(const Decl &D) {
  if (D.isFirstDecl() || hasOwnAttribute(D) || D.isTemplated() ||
      D.getCanonicalDecl()->isImplicit() || D.hasAttr<AlwaysInlineAttr>())
    return false;
  // AddressSanitizer checks an access by how the variable is initialized.
  if (const auto *Variable = dyn_cast<VarDecl>(&D))
    return !D.getLangOpts().Sanitize.has(SanitizerKind::Address) &&
           Variable->isExternallyVisible() && !Variable->isInline() &&
           !Variable->getTemplateSpecializationKind() &&
           !Variable->getTLSKind() && !Variable->getType().isConstQualified() &&
           !Variable->getType()->isArrayType() &&
           !Variable->getType()->isReferenceType() && repeatsType(*Variable);
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return Function && isOrdinary(*Function) &&
         Function->doesThisDeclarationHaveABody() &&
         Function->isExternallyVisible() && !Function->isInlined() &&
         Function->getPreviousDecl()->hasPrototype() &&
         !isBodyVisible(*Function) && repeatsType(*Function) &&
         llvm::none_of(Function->parameters(), [](const ParmVarDecl *P) {
           return (P->hasDefaultArg() && !P->hasInheritedDefaultArg()) ||
                  hasOwnAttribute(*P);
         });
}

static bool isSpecialization(const Decl &D) {
  if (const auto *Function = dyn_cast<FunctionDecl>(&D))
    return Function->getTemplateSpecializationKind();
  if (const auto *Variable = dyn_cast<VarDecl>(&D))
    return Variable->getTemplateSpecializationKind();
  const auto *Class = dyn_cast<CXXRecordDecl>(&D);
  return Class && Class->getTemplateSpecializationKind();
}

/// Whether \p D defines a friend that is declared elsewhere too.
static bool definesKnownFriend(const Decl &D) {
  const auto *Friend = dyn_cast<FriendDecl>(&D);
  const NamedDecl *Named = Friend ? Friend->getFriendDecl() : nullptr;
  const FunctionDecl *Function = Named ? Named->getAsFunction() : nullptr;
  return Function && Function->isThisDeclarationADefinition() &&
         !Function->isFirstDecl();
}

/// The declaration at namespace scope whose name leads to \p D, if that is the
/// only way there.
const NamedDecl *ASTScanner::gateTo(const Decl &D) const {
  for (const Decl *Next = &D;; Next = cast<Decl>(Next->getDeclContext())) {
    const Decl *First = Next->getCanonicalDecl();
    if (!isa<FunctionDecl, VarDecl, TypedefNameDecl, TagDecl, TemplateDecl>(
            Next) ||
        isa<DecompositionDecl>(Next) || isSpecialization(*Next) ||
        First->isImplicit() || !at(First->getLocation()) ||
        Next->isInStdNamespace() || Next->hasDefiningAttr() ||
        Next->hasAttr<AsmLabelAttr>() || Next->hasAttr<WeakRefAttr>())
      return nullptr;
    if (Next->getDeclContext()->getRedeclContext()->isFileContext()) {
      const auto *Named = cast<NamedDecl>(Next);
      return Named->getIdentifier() || isa<TagDecl>(Named) ? Named : nullptr;
    }
  }
}

void ASTScanner::declare(const Decl &D, SourceRange Range) {
  auto Add = [&](const NamedDecl *Named, bool ActsUnnamed = false) {
    Hash Name = Named && Named->getIdentifier() ? hashOf(Named->getName()) : 0;
    Found.Declarations.push_back(
        {at(Range.getBegin()), at(Range.getEnd()), Name, ActsUnnamed});
  };
  if (isa<StaticAssertDecl, EmptyDecl, LinkageSpecDecl>(D) ||
      isBareDefinition(D))
    return Add(nullptr);
  if (const auto *Namespace = dyn_cast<NamespaceDecl>(&D))
    return Add(D.isFirstDecl() ? Namespace : nullptr,
               D.isFirstDecl() && Namespace->isInline());
  const NamedDecl *Gate = gateTo(D);
  Add(Gate, !Gate);

  // Enumerators are outside their type, as in C are nested types.
  const auto *Template = dyn_cast<TemplateDecl>(&D);
  SmallVector<const Decl *> Pending = {Template ? Template->getTemplatedDecl()
                                                : &D};
  while (!Pending.empty())
    if (const auto *Tag = dyn_cast_if_present<TagDecl>(Pending.pop_back_val()))
      for (const Decl *Member : Tag->decls()) {
        Pending.push_back(Member);
        if (definesKnownFriend(*Member))
          Add(nullptr, /*ActsUnnamed=*/true);
        else if (isa<TagDecl, EnumConstantDecl>(Member) &&
                 Member->getDeclContext()->getRedeclContext()->isFileContext())
          Add(cast<NamedDecl>(Member),
              !at(Member->getCanonicalDecl()->getLocation()));
      }
}

//===----------------------------------------------------------------------===//
// Instantiations that a later declaration would have changed
//===----------------------------------------------------------------------===//

void ASTScanner::queried(const void *What, Position At) {
  SmallVector<Position, 2> &Places = Queried[What];
  if (Places.empty() || Places.back() != At)
    Places.push_back(At);
}

void ASTScanner::provide(const void *What, Position From, Position At) {
  if (auto Places = Queried.find(What); Places != Queried.end())
    for (Position HeaderLine : Places->second)
      if (From < HeaderLine && HeaderLine < At)
        Found.OrderSensitive.push_back(HeaderLine);
}

bool iclang::convertsImplicitly(const TagDecl &Tag) {
  const auto *Class = dyn_cast_if_present<CXXRecordDecl>(Tag.getDefinition());
  return Class && llvm::any_of(Class->decls(), [](const Decl *Member) {
           const auto *Constructor =
               dyn_cast_if_present<CXXConstructorDecl>(Member->getAsFunction());
           return isa<UsingDecl>(Member) ||
                  (Constructor && !Constructor->isCopyOrMoveConstructor() &&
                   Constructor->isConvertingConstructor(false) &&
                   Constructor->getNumParams());
         });
}

void ASTScanner::provideOverload(const FunctionDecl &Function) {
  // No call can have had an argument of a type that was not declared yet.
  Position From = Outside;
  for (const ParmVarDecl *Parameter : Function.parameters())
    if (const TagDecl *Tag =
            Parameter->getType().getNonReferenceType()->getAsTagDecl();
        Tag && !Parameter->hasDefaultArg() && !isSpecialization(*Tag) &&
        !convertsImplicitly(*Tag))
      From = std::max(From, at(Tag->getCanonicalDecl()->getLocation()));
  provide(Function.getDeclName().getAsOpaquePtr(), From,
          at(Function.getLocation()));
}

void ASTScanner::readMembers(const Decl &D) {
  Position At = at(D.getEndLoc());
  const auto *Friend = dyn_cast<FriendDecl>(&D);
  if (Friend && Friend->getFriendDecl())
    return readMembers(*Friend->getFriendDecl());
  if (const FunctionDecl *Function = D.getAsFunction()) {
    if (Function->isFirstDecl() && !isa<CXXMethodDecl>(Function) &&
        !Function->getFriendObjectKind())
      provideOverload(*Function);
    if (isOrdinary(*Function) && Function->doesThisDeclarationHaveABody())
      Functions.push_back(Function);
  } else if (const auto *Class =
                 dyn_cast<ClassTemplatePartialSpecializationDecl>(&D)) {
    provide(Class->getSpecializedTemplate()->getCanonicalDecl(), Outside, At);
  } else if (const auto *Variable =
                 dyn_cast<VarTemplatePartialSpecializationDecl>(&D)) {
    provide(Variable->getSpecializedTemplate()->getCanonicalDecl(), Outside,
            At);
  } else if (const auto *Template = dyn_cast<ClassTemplateDecl>(&D)) {
    if (Template->isThisDeclarationADefinition())
      provide(Template->getTemplatedDecl()->getCanonicalDecl(), Outside, At);
  } else if (const auto *Tag = dyn_cast<TagDecl>(&D)) {
    if (Tag->isThisDeclarationADefinition())
      provide(Tag->getCanonicalDecl(), Outside, At);
    for (const Decl *Member : Tag->decls())
      if (!Member->isImplicit())
        readMembers(*Member);
  }
}

void ASTScanner::listPatterns(const Decl &D) {
  if (const FunctionDecl *Function = D.getAsFunction()) {
    if (Function->isTemplated() && Function->doesThisDeclarationHaveABody())
      Patterns.push_back(Function);
  } else if (const auto *Template = dyn_cast<ClassTemplateDecl>(&D)) {
    listPatterns(*Template->getTemplatedDecl());
  } else if (const auto *Class = dyn_cast<CXXRecordDecl>(&D)) {
    for (const Decl *Member : Class->decls())
      listPatterns(*Member);
  }
}

void ASTScanner::readScope(const DeclContext &Scope) {
  for (const Decl *D : Scope.noload_decls()) {
    const auto *Variable = dyn_cast<VarDecl>(D);
    if (!at(D->getLocation()) || (D->isImplicit() && !Variable) ||
        (Variable && Variable->getTemplateSpecializationKind() ==
                         TSK_ImplicitInstantiation))
      continue;
    if (isa<NamespaceDecl, LinkageSpecDecl>(D)) {
      declare(*D, D->getBeginLoc());
      readScope(*cast<DeclContext>(D));
    } else {
      declare(*D, D->getSourceRange());
      readMembers(*D);
      listPatterns(*D);
      if (Variable && Variable->getIdentifier() && !Variable->isTemplated())
        Variables.push_back(Variable);
    }
  }
}

void ASTScanner::readDeclarations() {
  if (Context.getCurrentNamedModule())
    Found.Obstacle = "the file is part of a module";
  readScope(*Context.getTranslationUnitDecl());
}
