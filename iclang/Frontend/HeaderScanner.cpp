//===- HeaderScanner.cpp - Reads what the headers' units declare ----------===//

#include "iclang/Frontend/HeaderScanner.h"
#include "iclang/Frontend/ASTScanner.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;
using namespace bisheng::iclang;

/// A class without a name goes by that of its typedef.
static Hash nameOf(const NamedDecl &D) {
  const auto *Tag = dyn_cast<TagDecl>(&D);
  const NamedDecl *Named = Tag ? Tag->getTypedefNameForAnonDecl() : nullptr;
  const IdentifierInfo *Name = (Named ? Named : &D)->getIdentifier();
  return Name ? hashOf(Name->getName()) : 0;
}

/// The declaration at namespace scope that is, or holds, \p D.
static const Decl &outermost(const Decl &D) {
  const Decl *Next = &D;
  while (!Next->getDeclContext()->getRedeclContext()->isFileContext())
    Next = cast<Decl>(Next->getDeclContext());
  return *Next;
}

/// The name of the outermost namespace that hides \p D from global look-up.
static Hash namespaceOf(const Decl &D) {
  Hash Name = 0;
  for (const DeclContext *Scope = D.getDeclContext(); Scope;
       Scope = Scope->getParent())
    if (const auto *Namespace = dyn_cast<NamespaceDecl>(Scope);
        Namespace && !Namespace->isInline() && Namespace->getIdentifier())
      Name = nameOf(*Namespace);
  return Name;
}

void HeaderScanner::lookedUp(DeclarationName Name, SourceLocation Location) {
  const IdentifierInfo *Identifier = Name.getAsIdentifierInfo();
  if (!Identifier)
    return;
  LookedUp.insert(Identifier);
  if (!Identifier->getName().starts_with("__") && Where.headerLineOf(Location))
    Queries.insert({Location, hashOf(Identifier->getName())});
}

void HeaderScanner::queried(const NamedDecl &D, SourceLocation Location) {
  if (Where.headerLineOf(Location) && Where.headerLineOf(D.getLocation()))
    Queries.insert({Location, nameOf(D)});
}

void HeaderScanner::foundIncomplete(QualType Type, SourceLocation Location) {
  if (const TagDecl *Tag = Type->getBaseElementTypeUnsafe()->getAsTagDecl())
    queried(*Tag, Location);
}

void HeaderScanner::instantiated(const TagDecl &Tag, SourceLocation Location) {
  const auto *Made = dyn_cast<ClassTemplateSpecializationDecl>(&Tag);
  if (Made && !Made->isExplicitSpecialization())
    queried(*Made->getSpecializedTemplate(), Location);
}

void HeaderScanner::evaluated(SourceLocation Location) {
  if (std::optional<HeaderLine> At = Where.headerLineOf(Location))
    Observed.push_back(*At);
}

void HeaderScanner::spelled(StringRef Name) {
  constexpr llvm::StringLiteral Opening = " at ";
  for (size_t At = Name.find(Opening); At != StringRef::npos;
       At = Name.find(Opening, At + 1)) {
    // A path may hold any character, so every colon may be the one.
    StringRef Rest = Name.substr(At + Opening.size());
    for (size_t Colon = Rest.find(':'); Colon != StringRef::npos;
         Colon = Rest.find(':', Colon + 1))
      if (uint32_t Line = 0; llvm::to_integer(
              Rest.substr(Colon + 1).take_while(llvm::isDigit), Line, 10))
        Observed.push_back({HeaderLine::keyOf(Rest.take_front(Colon)), Line});
  }
}

SmallVector<uint32_t, 2> HeaderScanner::unitsIn(SourceRange Range) {
  const SourceManager &Sources = Where.Sources;
  SmallVector<uint32_t, 2> Found;
  auto [File, Begin] = Sources.getDecomposedExpansionLoc(Range.getBegin());
  auto [LastFile, End] = Sources.getDecomposedExpansionLoc(Range.getEnd());
  OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(File);
  auto Index = FileIndices.find(
      Entry ? llvm::sys::path::remove_leading_dotslash(Entry->getName()) : "");
  if (Index == FileIndices.end())
    return Found;
  if (LastFile != File && LastFile.isValid())
    Out.Obstacle = "a declaration spans two headers";
  uint32_t First = Sources.getLineNumber(File, Begin);
  uint32_t Last = LastFile == File ? Sources.getLineNumber(File, End) : First;
  ArrayRef<uint32_t> Units = UnitsByFile[Index->second];
  const uint32_t *Next = llvm::partition_point(Units, [&](uint32_t U) {
    return Out.Units[U].FirstLine + Longest[Index->second] < First;
  });
  for (; Next != Units.end() && Out.Units[*Next].FirstLine <= Last; ++Next)
    if (Out.Units[*Next].LastLine >= First)
      Found.push_back(*Next);
  // Its tokens may be a part of the unit that includes it.
  if (Out.Files[Index->second].IsEmbedded)
    llvm::append_range(Found, unitsIn(Sources.getIncludeLoc(File)));
  return Found;
}

void HeaderScanner::add(Declared D, SourceRange Range) {
  for (uint32_t Index : unitsIn(Range)) {
    D.Unit = Index;
    Out.Declarations.push_back(D);
  }
}

/// Nothing unless \p Body is a block whose braces a project header spells out.
std::optional<Hash> HeaderScanner::bracesOf(const Stmt *Body) const {
  if (!isa_and_present<CompoundStmt>(Body))
    return std::nullopt;
  Hash Sum = 0;
  for (SourceLocation Brace : {Body->getBeginLoc(), Body->getEndLoc()}) {
    std::optional<HeaderLine> At = Where.headerLineOf(Brace);
    if (!At || Brace.isMacroID())
      return std::nullopt;
    Sum += keyOfBrace(At->File, Where.Sources.getFileOffset(Brace));
  }
  return Sum;
}

void HeaderScanner::readFunction(const FunctionDecl &Function, Declared &D) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  D.IsFunction = true;
  D.Provides = !Method && Function.isFirstDecl();
  // In a template, a function may override one that only an instance can see.
  if (Method &&
      (Method->isVirtual() || (Method->getParent()->hasDefinition() &&
                               Method->getParent()->hasAnyDependentBases())))
    D.Name = 0;
  if (!Function.doesThisDeclarationHaveABody()) {
    // In C, a declaration can make an inline definition an external one.
    D.IsEmitted |= !Function.isTemplated() && Function.isDefined() &&
                   Context.DeclMustBeEmitted(&Function);
    return;
  }
  D.IsEmitted |=
      !Function.isTemplated() && Context.DeclMustBeEmitted(&Function);
  std::optional<Hash> Braces = bracesOf(Function.getBody());
  SmallVector<uint32_t, 2> Holders = unitsIn(Function.getSourceRange());
  bool IsOpaque = Braces && !Function.isDefaulted() &&
                  !isBodyVisible(Function) && !declaresExternal(Function);
  if (IsOpaque && Holders.size() == 1)
    OpaqueBraces[Holders[0]] += *Braces;
  else if (!Function.isDefaulted())
    Transparent.insert_range(Holders);
  if (declaresExternal(Function))
    for (uint32_t Index : Holders)
      Out.Units[Index].ActsUnnamed = true;
}

void HeaderScanner::readTag(const TagDecl &Tag, Declared D, SourceRange Range) {
  const auto *Enum = dyn_cast<EnumDecl>(&Tag);
  D.IsClass = D.FollowsClass = true;
  D.Provides = Tag.isThisDeclarationADefinition();
  // A variable of the type, or its enumerators, stand for an unnamed one.
  D.IsInert = !D.Name && !D.Owner && Enum && !Tag.isInStdNamespace();
  SourceRange Braces = Tag.getBraceRange();
  if (Enum || !Tag.isThisDeclarationADefinition() || Braces.isInvalid()) {
    add(D, Range);
  } else {
    add(D, {Range.getBegin(), Braces.getBegin()});
    add(D, Braces.getEnd());
  }
  if (!Tag.isThisDeclarationADefinition())
    return;
  if (Enum && !Enum->isScoped())
    for (const EnumConstantDecl *Constant : Enum->enumerators()) {
      // In C it is at file scope, even if its type is inside a struct.
      bool IsMember = &outermost(*Constant) != Constant;
      add({0, nameOf(*Constant), IsMember ? D.Owner : 0, D.Scope}, Range);
    }
  if (!Enum)
    for (const Decl *Member : Tag.decls())
      readDeclaration(*Member, D);
}

static const NamespaceDecl *namespaceShownBy(const Decl &D) {
  if (const auto *Directive = dyn_cast<UsingDirectiveDecl>(&D))
    return Directive->getNominatedNamespace();
  const auto *Alias = dyn_cast<NamespaceAliasDecl>(&D);
  return Alias ? Alias->getNamespace() : nullptr;
}

static bool definesFriend(const Decl &D) {
  if (const auto *Friend = dyn_cast<FriendDecl>(&D)) {
    const NamedDecl *Named = Friend->getFriendDecl();
    const FunctionDecl *Function = Named ? Named->getAsFunction() : nullptr;
    return Function && Function->doesThisDeclarationHaveABody();
  }
  const auto *Template = dyn_cast<ClassTemplateDecl>(&D);
  const auto *Class =
      Template ? Template->getTemplatedDecl() : dyn_cast<CXXRecordDecl>(&D);
  return Class && llvm::any_of(Class->decls(), [](const Decl *Member) {
           return definesFriend(*Member);
         });
}

/// Whether only a look-up through its class can find a friend. One that a
/// template defines is not yet linked to its declarations elsewhere, whose
/// callers may see into the body.
static bool isHidden(const FunctionDecl &Friend) {
  return Friend.getMostRecentDecl()->isFirstDecl() &&
         !(Friend.getLexicalDeclContext()->isDependentContext() &&
           Friend.doesThisDeclarationHaveABody() && isBodyVisible(Friend));
}

static bool actsThroughItsName(const Decl &D) {
  const FunctionDecl *Function = D.getAsFunction();
  return isa<FunctionDecl, VarDecl, TypedefNameDecl, TagDecl, TemplateDecl,
             NamespaceAliasDecl, UsingDecl>(D) &&
         !isa<DecompositionDecl>(D) && !D.getCanonicalDecl()->isImplicit() &&
         !D.hasDefiningAttr() && !D.hasAttr<AsmLabelAttr>() &&
         !D.hasAttr<WeakRefAttr>() && !(Function && Function->getBuiltinID());
}

/// \p Around describes the class whose text holds \p Written, if any.
void HeaderScanner::readDeclaration(const Decl &Written,
                                    const Declared &Around) {
  SourceRange Range = Written.getSourceRange();
  if (Written.isImplicit() && !isa<VarDecl, FieldDecl>(Written))
    return;
  if (isa<StaticAssertDecl, EmptyDecl>(Written)) {
    Declared Nothing;
    Nothing.IsInert = true;
    Nothing.IsTemplate = Around.IsTemplate;
    return add(Nothing, Range);
  }

  const Decl *Inner = &Written;
  if (const auto *Friend = dyn_cast<FriendDecl>(Inner);
      Friend && Friend->getFriendDecl())
    Inner = Friend->getFriendDecl();
  if (const auto *Template = dyn_cast<TemplateDecl>(Inner);
      Template && Template->getTemplatedDecl())
    Inner = Template->getTemplatedDecl();
  // Instantiations of variables are listed among the written declarations.
  const auto *Variable = dyn_cast<VarDecl>(Inner);
  if (Variable &&
      Variable->getTemplateSpecializationKind() == TSK_ImplicitInstantiation)
    return;

  const Decl &Outer = outermost(*Inner);
  Declared D;
  D.Scope = namespaceOf(Outer);
  D.IsTemplate = Around.IsTemplate || Inner->isTemplated();
  D.IsUsingDirective = isa<UsingDirectiveDecl, UsingEnumDecl>(Inner);
  if (const NamespaceDecl *Named = namespaceShownBy(*Inner))
    D.Nominated = namespaceOf(*Named) ? namespaceOf(*Named) : nameOf(*Named);
  if (actsThroughItsName(*Inner) || isa<ConceptDecl>(Inner))
    D.Name = nameOf(*cast<NamedDecl>(Inner));
  if (&Outer != Inner) {
    D.Owner = isa<NamedDecl>(Outer) ? nameOf(cast<NamedDecl>(Outer)) : 0;
    // A debugger shows the static members of a class along with its fields.
    if (!D.Owner || isa<VarDecl, UsingDecl>(Inner))
      D.Name = 0;
    // Its friends see its members, and are reached without its name.
    if (isa<CXXRecordDecl>(Inner) && definesFriend(*Inner))
      D.Name = 0;
  } else if (isa<UsingDecl, NamespaceAliasDecl>(Inner)) {
    D.IsFunction = D.Provides = D.IsEmitted = true;
  }
  if (Outer.isInStdNamespace() || D.Scope == hashOf("std"))
    D.Name = D.Owner = 0;

  if (const auto *Function = dyn_cast<FunctionDecl>(Inner))
    readFunction(*Function, D);
  else if (!isa<TagDecl, AccessSpecDecl>(Inner))
    Transparent.insert_range(unitsIn(Range));
  if (Variable) {
    D.Provides = isa<VarTemplateSpecializationDecl>(Variable);
    D.IsEmitted = !Variable->isTemplated() &&
                  (Context.DeclMustBeEmitted(Variable) ||
                   (Variable->hasInit() && !Variable->isConstexpr() &&
                    !Variable->getType().isConstQualified()));
  }
  if (isa<FriendDecl>(Written)) {
    // It is also a part of the class that befriends it, through which
    // argument-dependent look-up finds it.
    Declared Part = Around;
    Part.Owner = Around.Owner ? Around.Owner : Around.Name;
    Part.Name = 0;
    Part.IsClass = Part.Provides = false;
    Part.FollowsClass = definesFriend(Written);
    Part.IsEmitted = D.IsEmitted;
    add(Part, Range);
    const auto *Function = dyn_cast<FunctionDecl>(Inner);
    if (!Function || isa<CXXMethodDecl>(Function) ||
        (!D.Name && isHidden(*Function)))
      return;
  }
  if (const auto *Tag = dyn_cast<TagDecl>(Inner))
    return readTag(*Tag, D, Range);
  add(D, Range);
}

void HeaderScanner::readScope(const DeclContext &Scope) {
  const SourceManager &Sources = Where.Sources;
  for (const Decl *D : Scope.noload_decls()) {
    bool IsOurs = Where.headerLineOf(D->getLocation()).has_value();
    if (!isa<NamespaceDecl, LinkageSpecDecl>(D)) {
      if (IsOurs)
        readDeclaration(*D, {});
      continue;
    }
    if (IsOurs) {
      const auto *Namespace = dyn_cast<NamespaceDecl>(D);
      Declared Opening;
      Opening.IsInert =
          !Namespace || !D->isFirstDecl() || Namespace->isAnonymousNamespace();
      if (!Opening.IsInert && !Namespace->isInline())
        Opening = {0, nameOf(*Namespace), 0, namespaceOf(*D)};
      add(Opening, {D->getBeginLoc(), D->getLocation()});
    }
    if (IsOurs ||
        Sources.getFileID(Sources.getExpansionLoc(D->getLocation())) !=
            Sources.getFileID(Sources.getExpansionLoc(D->getEndLoc())))
      readScope(*cast<DeclContext>(D));
  }
}

void HeaderScanner::read() {
  UnitsByFile.resize(Out.Files.size());
  Longest.resize(Out.Files.size());
  for (auto [Index, File] : llvm::enumerate(Out.Files))
    FileIndices[File.Path] = Index;
  for (auto [Index, U] : llvm::enumerate(Out.Units)) {
    if (U.File == Unit::System)
      continue;
    UnitsByFile[U.File].push_back(Index);
    Longest[U.File] = std::max(Longest[U.File], U.LastLine - U.FirstLine);
  }
  for (std::vector<uint32_t> &Units : UnitsByFile)
    llvm::sort(Units, [&](uint32_t A, uint32_t B) {
      return std::pair(Out.Units[A].FirstLine, A) <
             std::pair(Out.Units[B].FirstLine, B);
    });

  Out.Declarations.clear();
  readScope(*Context.getTranslationUnitDecl());
  llvm::sort(Out.Declarations, [](const Declared &A, const Declared &B) {
    return A.Unit < B.Unit;
  });
  // The splitter may have taken a class or an initializer for a body.
  for (auto [Index, U] : llvm::enumerate(Out.Units))
    U.HasOpaqueBodies =
        !Transparent.contains(Index) && U.Braces == OpaqueBraces.lookup(Index);
  Out.Queries.clear();
  for (auto [Location, Name] : Queries)
    for (uint32_t Index : unitsIn(Location))
      Out.Queries.push_back({Index, Name});
  Out.LookedUp.clear();
  for (const IdentifierInfo *Name : LookedUp)
    Out.LookedUp.push_back(hashOf(Name->getName()));
  llvm::sort(Out.LookedUp);
  Out.Observed.clear();
  unite(Out.Observed, Observed);
  Out.IsFromAST = true;
}
