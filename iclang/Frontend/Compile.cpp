//===- Compile.cpp - Compiles the file, or what a plan leaves of it -------===//
//
// A function that is skipped, or not instantiated, gets a stub for a body. So
// Clang still decides its linkage, aliases, vtable and thunks, and whether to
// emit it. Only when it comes to generate the code is that left out.
//
//===----------------------------------------------------------------------===//

#include "iclang/Frontend/Hooks.h"
#include "iclang/Frontend/ModuleLog.h"
#include "iclang/Frontend/QuietClang.h"
#include "iclang/Frontend/Survey.h"
#include "iclang/Plan.h"
#include "clang/AST/DeclFriend.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Sema/MultiplexExternalSemaSource.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTDeserializationListener.h"
#include "clang/Serialization/ASTReader.h"

using namespace clang;
using namespace bisheng::iclang;
namespace iclang = bisheng::iclang;

using Requests = SmallVectorImpl<std::pair<ValueDecl *, SourceLocation>>;

namespace {

class Observer final : public SemaConsumer,
                       public ASTDeserializationListener,
                       public Hooks {
public:
  Observer(const Job &J, const Plan *Reuse, CodeGenerator &Generator,
           ASTContext &Context, Facts &Found);

  void InitializeSema(Sema &Analyser) override;
  bool shouldSkipFunctionBody(Decl *D) override;
  bool HandleTopLevelDecl(DeclGroupRef) override;
  /// Unlike HandleTopLevelDecl(), this may come in the middle of a body.
  void HandleInterestingDecl(DeclGroupRef) override {}
  void HandleTagDeclDefinition(TagDecl *Tag) override;
  void HandleCXXImplicitFunctionInstantiation(FunctionDecl *Function) override;
  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override;
  ASTDeserializationListener *GetASTDeserializationListener() override {
    return this;
  }
  void ReaderInitialized(ASTReader *Initialized) override {
    Reader = Initialized;
  }
  void DeclRead(GlobalDeclID ID, const Decl *D) override;

  void generate(GlobalDecl Function, llvm::Function &Code,
                llvm::function_ref<void()> Upstream) override;
  void finishModule(llvm::function_ref<void()> Upstream) override;
  void lookedUpByArguments(DeclarationName Name) override;
  void foundIncomplete(QualType Type) override;
  void evaluatedLocation(SourceLocation Location) override;
  void spelledFunction(StringRef Name) override;

  void noteMessage(DiagnosticsEngine::Level Level, const Diagnostic &Info);
  /// The file has been parsed. \p ReadHeaders lists the preamble's requests.
  void startInstantiating(Requests &FromHeaders,
                          llvm::function_ref<void()> ReadHeaders);
  void settleUnused(ArrayRef<const DeclaratorDecl *> FromHeaders);

private:
  void stub(FunctionDecl &Function, bool IsEmpty = false);
  void stubSkipped();
  bool withhold(ValueDecl &Requested);
  void announceWithheld();
  void consult(const void *What);
  void watchInstantiations();
  bool settleUse(NamedDecl &D);
  void emitUnused();
  void describe(StringRef Name, Symbol &Described);

  const Job &J;
  const Plan *Reuse;
  CodeGenerator &Generator;
  ASTContext &Context;
  Facts &Found;
  Sema *S = nullptr;
  ASTReader *Reader = nullptr;
  Survey Syntax;
  ModuleLog Log;
  enum { Parsing, Instantiating, Done } Phase = Parsing;

  llvm::DenseMap<Position, uint32_t> FunctionsNamedAt;
  std::vector<std::pair<const FunctionDecl *, uint32_t>> Parsed;
  SmallVector<FunctionDecl *> JustSkipped, JustWithheld;
  llvm::DenseMap<const Stmt *, FunctionDecl *> Stubs;
  /// Instantiations on the way to a message or a side effect.
  llvm::DenseSet<const Decl *> Watched;
  llvm::DenseSet<DeclarationName> LookedUp;
  llvm::DenseSet<uint64_t> QuietInHeaders;
  SmallVector<std::pair<ValueDecl *, SourceLocation>, 0> HeaderRequests;
};

/// Sema asks its external source at the two moments that matter to us.
class Source : public MultiplexExternalSemaSource {
public:
  Source(IntrusiveRefCntPtr<ExternalSemaSource> Headers, Observer &Owner)
      : MultiplexExternalSemaSource(Headers ? std::move(Headers) : none(),
                                    none()),
        Owner(Owner) {}

  void ReadPendingInstantiations(Requests &Pending) override {
    Owner.startInstantiating(Pending, [&] {
      MultiplexExternalSemaSource::ReadPendingInstantiations(Pending);
    });
  }
  void ReadUnusedFileScopedDecls(
      SmallVectorImpl<const DeclaratorDecl *> &Decls) override {
    MultiplexExternalSemaSource::ReadUnusedFileScopedDecls(Decls);
    Owner.settleUnused(Decls);
  }

private:
  static IntrusiveRefCntPtr<ExternalSemaSource> none() {
    return llvm::makeIntrusiveRefCnt<ExternalSemaSource>();
  }
  Observer &Owner;
};

class CompileAction : public EmitObjAction {
public:
  CompileAction(const Job &J, const Plan *Reuse, QuietClang &Owner,
                Facts &Found)
      : J(J), Reuse(Reuse), Owner(Owner), Found(Found) {}

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                 StringRef File) override {
    std::vector<std::unique_ptr<ASTConsumer>> Consumers(2);
    Consumers[1] = EmitObjAction::CreateASTConsumer(Clang, File);
    if (!Consumers[1])
      return nullptr;
    auto First = std::make_unique<Observer>(J, Reuse, *getCodeGenerator(),
                                            Clang.getASTContext(), Found);
    Hooks::Active = First.get();
    Owner.OnMessage = [To = First.get()](auto Level, const Diagnostic &Info) {
      To->noteMessage(Level, Info);
    };
    Consumers[0] = std::move(First);
    return std::make_unique<MultiplexConsumer>(std::move(Consumers));
  }

  const Job &J;
  const Plan *Reuse;
  QuietClang &Owner;
  Facts &Found;
};

} // namespace

Observer::Observer(const Job &J, const Plan *Reuse, CodeGenerator &Generator,
                   ASTContext &Context, Facts &Found)
    : J(J), Reuse(Reuse), Generator(Generator), Context(Context), Found(Found),
      Syntax(Context, Found), Log(Reuse ? Side::New : Side::Old) {
  if (Reuse)
    for (const HeaderInstantiation &Request : Reuse->old().FromHeaders)
      if (Request.IsQuiet)
        QuietInHeaders.insert(Request.DeclID);
}

void Observer::InitializeSema(Sema &Analyser) {
  S = &Analyser;
  S->ExternalSource =
      llvm::makeIntrusiveRefCnt<Source>(S->ExternalSource, *this);
  if (!J.Headers)
    return;
  serialization::ModuleFile &File =
      Reader->getModuleManager().getPrimaryModule();
  for (uint64_t ID : J.Headers->UnusedFields)
    S->UnusedPrivateFields.insert(Reader->GetLocalDeclAs<NamedDecl>(
        File, LocalDeclID::get(*Reader, File, ID)));
}

//===----------------------------------------------------------------------===//
// Leaving out bodies and instantiations
//===----------------------------------------------------------------------===//

void Observer::stub(FunctionDecl &Function, bool IsEmpty) {
  SourceLocation End = Function.getEndLoc();
  Stmt *Nothing = new (Context) NullStmt(End);
  Stmt *Body = CompoundStmt::Create(Context, ArrayRef(&Nothing, !IsEmpty),
                                    FPOptionsOverride(), End, End);
  Function.setBody(Body);
  Stubs[Body] = &Function;
}

bool Observer::shouldSkipFunctionBody(Decl *D) {
  FunctionDecl *Function = D->getAsFunction();
  Position At = Syntax.at(D->getLocation());
  if (!Function || At == Outside)
    return false;
  uint32_t Ordinal = FunctionsNamedAt[At]++;
  if (Reuse && Reuse->skips(At, Ordinal)) {
    JustSkipped.push_back(Function);
    return true;
  }
  Parsed.emplace_back(Function, Ordinal);
  return false;
}

/// The parser clears the body of a function once it has skipped it.
void Observer::stubSkipped() {
  llvm::erase_if(JustSkipped, [&](FunctionDecl *Function) {
    if (Function->hasSkippedBody())
      stub(*Function);
    return Function->hasSkippedBody();
  });
}

bool Observer::HandleTopLevelDecl(DeclGroupRef) {
  stubSkipped();
  return true;
}

bool Observer::withhold(ValueDecl &Requested) {
  auto *Function = dyn_cast<FunctionDecl>(&Requested);
  if (!Reuse || !Function || Function->isDefined() ||
      Function->getTemplateSpecializationKind() != TSK_ImplicitInstantiation ||
      Function->isConstexpr() ||
      Function->getDeclaredReturnType()->getContainedDeducedType())
    return false;
  const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern();
  const Symbol *Old = Reuse->reusable(Syntax.symbolsOf(*Function)[0].second);
  if (!Pattern || !Old || Old->Is.Numbered)
    return false;
  if (Pattern->isInlined())
    Function->setImplicitlyInline();
  stub(*Function, isa<CXXDestructorDecl>(Pattern) && Pattern->hasTrivialBody());
  JustWithheld.push_back(Function);
  return true;
}

void Observer::announceWithheld() {
  while (!JustWithheld.empty())
    for (FunctionDecl *Function : std::exchange(JustWithheld, {}))
      Generator.HandleTopLevelDecl(DeclGroupRef(Function));
}

void Observer::HandleCXXImplicitFunctionInstantiation(FunctionDecl *Function) {
  if (Function->hasAttr<UsedAttr>()) {
    Watched.insert(Function);
    Found.Watched.push_back(Syntax.at(Function->getPointOfInstantiation()));
    watchInstantiations();
  }
  if (Phase != Parsing && !S->PendingInstantiations.empty() &&
      S->PendingInstantiations.back().first == Function && withhold(*Function))
    S->PendingInstantiations.pop_back();
}

/// Merely to load the thousands of functions that the headers ask for would
/// take longer than the rest. Those that are loaded anyway get a stub.
void Observer::DeclRead(GlobalDeclID ID, const Decl *D) {
  if (QuietInHeaders.contains(ID.getRawValue()))
    stub(*cast<FunctionDecl>(const_cast<Decl *>(D)));
}

void Observer::startInstantiating(Requests &FromHeaders,
                                  llvm::function_ref<void()> ReadHeaders) {
  stubSkipped();
  Phase = Instantiating;
  if (!Reuse) {
    ReadHeaders();
    for (auto [D, Location] : FromHeaders)
      if (!isa<FunctionDecl>(D) || !cast<FunctionDecl>(D)->isDefined())
        HeaderRequests.emplace_back(D, Location);
    return;
  }
  for (const HeaderInstantiation &Request : Reuse->old().FromHeaders)
    if (!Request.IsQuiet)
      FromHeaders.emplace_back(
          cast<ValueDecl>(Context.getExternalSource()->GetExternalDecl(
              GlobalDeclID(Request.DeclID))),
          SourceLocation::getFromRawEncoding(Request.Location));
  llvm::erase_if(S->PendingInstantiations,
                 [&](auto &Request) { return withhold(*Request.first); });
}

void Observer::generate(GlobalDecl Function, llvm::Function &Code,
                        llvm::function_ref<void()> Upstream) {
  if (const Symbol *Old = Reuse ? Reuse->reusable(Log.keyOf(Code)) : nullptr) {
    if (Old->Is.NoUnwind)
      Code.setDoesNotThrow();
    return Log.elide(Code);
  }
  if (FunctionDecl *Stubbed = Stubs.lookup(Function.getDecl()->getBody())) {
    if (Stubbed->hasSkippedBody()) {
      Found.Missing.push_back(Syntax.at(Stubbed->getLocation()));
      return Log.elide(Code);
    }
    Stubbed->setBody(nullptr);
    S->InstantiateFunctionDefinition(Stubbed->getPointOfInstantiation(),
                                     Stubbed,
                                     /*Recursive=*/true,
                                     /*DefinitionRequired=*/true,
                                     /*AtEndOfTU=*/true);
    announceWithheld();
    if (!Code.empty())
      return;
    if (!Stubbed->getBody() || Context.getDiagnostics().hasErrorOccurred()) {
      Found.Obstacle = "a late instantiation failed";
      return Log.elide(Code);
    }
  }
  Log.generate(Code, Upstream);
}

void Observer::emitUnused() {
  for (const FunctionDecl *Function : Syntax.Functions)
    if (!Function->hasSkippedBody())
      for (auto [Variant, Key] : Syntax.symbolsOf(*Function))
        if (Reuse->mustEmit(Key))
          Generator.GetAddrOfGlobal(Variant, /*isForDefinition=*/false);
  // Or a debugger that stops in new code might show another file's static.
  if (Generator.getCGDebugInfo())
    for (const VarDecl *Variable : Syntax.Statics)
      if (Reuse->reusable(Syntax.symbolsOf(*Variable)[0].second))
        Generator.GetAddrOfGlobal(Variable, /*isForDefinition=*/false);
}

//===----------------------------------------------------------------------===//
// Recording
//===----------------------------------------------------------------------===//

/// What templates do at the end of the file sees every declaration.
void Observer::consult(const void *What) {
  if (Phase != Parsing)
    return;
  for (const Sema::CodeSynthesisContext &Step : S->CodeSynthesisContexts)
    if (Position At = Syntax.at(Step.PointOfInstantiation))
      return Syntax.consulted(What, At);
}

void Observer::lookedUpByArguments(DeclarationName Name) {
  if (S->CodeSynthesisContexts.empty())
    return;
  LookedUp.insert(Name);
  consult(Name.getAsOpaquePtr());
}

void Observer::foundIncomplete(QualType Type) {
  const TagDecl *Tag = Type->getBaseElementTypeUnsafe()->getAsTagDecl();
  if (!Tag)
    return;
  consult(Tag->getCanonicalDecl());
  if (const auto *Made = dyn_cast<ClassTemplateSpecializationDecl>(Tag))
    consult(
        Made->getSpecializedTemplate()->getTemplatedDecl()->getCanonicalDecl());
}

void Observer::HandleTagDeclDefinition(TagDecl *Tag) {
  auto *Made = dyn_cast<ClassTemplateSpecializationDecl>(Tag);
  if (!Made || Made->isExplicitSpecialization())
    return;
  consult(Made->getSpecializedTemplate()->getCanonicalDecl());
  for (const FriendDecl *Friend : Made->friends()) {
    const NamedDecl *Named = Friend->getFriendDecl();
    const FunctionDecl *Function = Named ? Named->getAsFunction() : nullptr;
    if (Function && !Function->isFirstDecl() &&
        Function->isThisDeclarationInstantiatedFromAFriendDefinition())
      Found.Obstacle = "instantiating a class defines a function outside it";
  }
}

void Observer::HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) {
  Position At = Syntax.at(Variable->getPointOfInstantiation());
  if (auto *Made = dyn_cast<VarTemplateSpecializationDecl>(Variable)) {
    const Decl *Template = Made->getSpecializedTemplate()->getCanonicalDecl();
    consult(Template);
    if (Phase == Parsing)
      Syntax.consulted(Template, At);
  }
  if (Variable->getTemplateSpecializationKind() == TSK_ImplicitInstantiation &&
      !Variable->isInvalidDecl() && Context.DeclMustBeEmitted(Variable)) {
    Found.Watched.push_back(At);
    watchInstantiations();
  }
}

void Observer::evaluatedLocation(SourceLocation Location) {
  const SourceManager &Sources = Context.getSourceManager();
  // In a macro, the line is that of the closing parenthesis.
  for (SourceLocation End :
       {Location, Sources.getExpansionRange(Location).getEnd()})
    if (Sources.isWrittenInMainFile(Sources.getExpansionLoc(End)))
      Found.ObservedLines.push_back(Sources.getExpansionLineNumber(End));
}

void Observer::spelledFunction(StringRef Name) {
  forEachLineIn(
      Name, llvm::sys::path::filename(J.SourcePath), [&](StringRef Digits) {
        llvm::to_integer(Digits, Found.ObservedLines.emplace_back(), 10);
      });
}

void Observer::watchInstantiations() {
  for (const Sema::CodeSynthesisContext &Step : S->CodeSynthesisContexts) {
    Found.Watched.push_back(Syntax.at(Step.PointOfInstantiation));
    if (Step.Entity)
      Watched.insert(Step.Entity->getCanonicalDecl());
  }
}

void Observer::noteMessage(DiagnosticsEngine::Level Level,
                           const Diagnostic &Info) {
  // The AST and its sources may be gone by the time of the back end.
  bool HasAST = S && Phase != Done;
  Position At = HasAST ? Syntax.at(Info.getLocation()) : Outside;
  Found.Watched.push_back(At);
  if (Level == DiagnosticsEngine::Note)
    return;
  if (!HasAST)
    Found.Obstacle = "the back end has a warning";
  else if (!S->CodeSynthesisContexts.empty())
    At = Outside;
  if (HasAST)
    watchInstantiations();
  SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  Found.Messages.push_back({hashOf(Text), At});
}

static SmallVector<unsigned, 3> warningsIfUnused(const NamedDecl &D) {
  if (D.isTemplated())
    return {diag::warn_unused_template};
  if (isa<FieldDecl>(D))
    return {diag::warn_unused_private_field};
  if (isa<CXXMethodDecl>(D))
    return {diag::warn_unused_member_function,
            diag::warn_unneeded_member_function};
  if (isa<FunctionDecl>(D))
    return {diag::warn_unused_function, diag::warn_unneeded_internal_decl};
  return {diag::warn_unused_variable, diag::warn_unused_const_variable,
          diag::warn_unneeded_internal_decl};
}

/// Returns whether skipped code uses \p D.
bool Observer::settleUse(NamedDecl &D) {
  // To initialize a field is not to use it.
  if ((D.isUsed() && !isa<FieldDecl>(D)) ||
      llvm::all_of(warningsIfUnused(D), [&](unsigned ID) {
        return S->Diags.isIgnored(ID, D.getLocation());
      }))
    return false;
  auto NameOf = [](const NamedDecl &Named) {
    return Named.getIdentifier() ? hashOf(Named.getName()) : 0;
  };
  Unused Candidate = {
      Syntax.at(D.getLocation()), NameOf(D), 0, 0, 0, D.isReferenced()};
  const auto *Class = dyn_cast<CXXRecordDecl>(D.getDeclContext());
  if (isa<FieldDecl>(D))
    Candidate.Class = Class->hasFriends() ? 0 : NameOf(*Class);
  else if (!D.isTemplated())
    Candidate.SymbolKey = Syntax.symbolsOf(D)[0].second;
  Candidate.Signature =
      mix(Candidate.SymbolKey, hashOf(D.getQualifiedNameAsString()));
  if (!Reuse) {
    Found.StillUnused.push_back(Candidate);
    return false;
  }
  Plan::Use Use = Reuse->useOf(Candidate);
  if (Use == Plan::Use::Unknown)
    return false;
  Found.AssumedUsed.push_back(Candidate);
  D.setReferenced();
  if (Use == Plan::Use::Used)
    D.setIsUsed();
  return Use == Plan::Use::Used;
}

void Observer::settleUnused(ArrayRef<const DeclaratorDecl *> FromHeaders) {
  SmallVector<const DeclaratorDecl *> All(FromHeaders);
  All.append(S->UnusedFileScopedDecls.begin(nullptr, /*LocalOnly=*/true),
             S->UnusedFileScopedDecls.end());
  for (const DeclaratorDecl *D : All)
    settleUse(const_cast<DeclaratorDecl &>(*D));
  S->UnusedPrivateFields.remove_if([&](const NamedDecl *Field) {
    return settleUse(const_cast<NamedDecl &>(*Field));
  });
}

void Observer::describe(StringRef Name, Symbol &Described) {
  if (const Decl *D = Generator.GetDeclForMangledName(Name)) {
    Syntax.describe(*D, Described);
    Described.Is.Fresh |= Watched.contains(D->getCanonicalDecl());
  } else if (Described.Is.Numbered && !Name.drop_front(2).contains('Z')) {
    // Type information, say, for a type that is in no function.
    Found.NumbersAcrossFunctions = true;
  }
}

void Observer::finishModule(llvm::function_ref<void()> Upstream) {
  announceWithheld();
  Syntax.readDeclarations();
  if (Reuse)
    emitUnused();
  Upstream();
  Phase = Done;
  if (Context.getDiagnostics().hasErrorOccurred())
    return;

  for (auto [Function, Ordinal] : Parsed)
    Syntax.readBody(*Function, Ordinal);
  Log.read(*Generator.GetModule(), Found,
           [&](StringRef Name, Symbol &Next) { describe(Name, Next); });
  Log.removeStandIns(*Generator.GetModule());
  for (auto [D, Location] : HeaderRequests) {
    const auto *Function = dyn_cast<FunctionDecl>(D);
    Found.FromHeaders.push_back(
        {D->getGlobalID().getRawValue(), Location.getRawEncoding(),
         Function && Function->isDefined() && !Function->isConstexpr() &&
             !Function->getDeclaredReturnType()->getContainedDeducedType() &&
             !Context.DeclMustBeEmitted(Function) &&
             !Watched.contains(D->getCanonicalDecl())});
  }
  // Range-based for and structured bindings look these up unspelled.
  Found.LookedUp = {hashOf("begin"), hashOf("end"), hashOf("get")};
  for (DeclarationName Name : LookedUp)
    if (const IdentifierInfo *Identifier = Name.getAsIdentifierInfo())
      Found.LookedUp.push_back(hashOf(Identifier->getName()));
  llvm::sort(Found.LookedUp);
  llvm::sort(Found.ObservedLines);
}

bool iclang::hasOpenPragma(Sema &S) {
  return S.VisContext || !S.PragmaAttributeStack.empty() ||
         !S.ExtnameUndeclaredIdentifiers.empty() ||
         S.PragmaClangBSSSection.Valid || S.PragmaClangDataSection.Valid ||
         S.PragmaClangRodataSection.Valid || S.PragmaClangRelroSection.Valid ||
         S.PragmaClangTextSection.Valid;
}

std::vector<const Decl *> iclang::unusedPrivateFields(Sema &S) {
  return {S.UnusedPrivateFields.begin(), S.UnusedPrivateFields.end()};
}

Compiled iclang::compile(const Job &J, const Plan *Reuse) {
  Compiled Result;
  QuietClang Compiler(J);
  Compiler.Clang.getFrontendOpts().SkipFunctionBodies = true;
  Compiler.Clang.setOutputStream(
      std::make_unique<llvm::raw_svector_ostream>(Result.Object));
  // Freeing the module would only take time.
  Result.Succeeded =
      Compiler.run(*new CompileAction(J, Reuse, Compiler, Result.Found));
  Hooks::Active = nullptr;
  Result.Messages = Compiler.Messages;
  Result.CitesHeaders = Compiler.CitesHeaders;
  return Result;
}
