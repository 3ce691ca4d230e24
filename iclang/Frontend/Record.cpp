//===- Record.cpp - Notes what later compiles have to know ----------------===//

#include "bisheng-passes/Support/Assert.h"
#include "iclang/Frontend/DeclPaths.h"
#include "iclang/Frontend/Observer.h"
#include "iclang/Frontend/Sanitizers.h"
#include "iclang/Plan/Plan.h"
#include "clang/AST/DeclFriend.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace bisheng::iclang;

bool Observer::isParsingHeaders() const {
  if (J.Headers || Phase != Parsing)
    return false;
  auto *Current = static_cast<Lexer *>(S->PP.getCurrentFileLexer());
  return Current && !Where.at(Current->getSourceLocation());
}

/// The code that asked for the instantiation under way, if it may be a
/// header's.
SourceLocation Observer::causeInHeaders() const {
  return J.Headers || Phase != Parsing || S->CodeSynthesisContexts.empty()
             ? SourceLocation()
             : S->CodeSynthesisContexts.front().PointOfInstantiation;
}

/// What templates do at the end of the file sees every declaration.
void Observer::noteTemplateQuery(const void *What) {
  if (Phase != Parsing)
    return;
  for (const Sema::CodeSynthesisContext &Step : S->CodeSynthesisContexts)
    if (Position At = Syntax.at(Step.PointOfInstantiation))
      return Syntax.queried(What, At);
}

void Observer::lookedUpByArguments(DeclarationName Name) {
  if (S->CodeSynthesisContexts.empty())
    return;
  Library.noteTrace();
  LookedUp.insert(Name);
  Headers.lookedUp(Name, causeInHeaders());
  noteTemplateQuery(Name.getAsOpaquePtr());
}

void Observer::foundIncomplete(QualType Type) {
  const TagDecl *Tag = Type->getBaseElementTypeUnsafe()->getAsTagDecl();
  if (!Tag)
    return;
  Library.noteTrace();
  noteTemplateQuery(Tag->getCanonicalDecl());
  Headers.foundIncomplete(Type, causeInHeaders());
  if (const auto *Made = dyn_cast<ClassTemplateSpecializationDecl>(Tag))
    noteTemplateQuery(
        Made->getSpecializedTemplate()->getTemplatedDecl()->getCanonicalDecl());
}

void Observer::HandleTagDeclDefinition(TagDecl *Tag) {
  if (!S->CodeSynthesisContexts.empty())
    Library.noteTrace();
  auto *Made = dyn_cast<ClassTemplateSpecializationDecl>(Tag);
  if (!Made || Made->isExplicitSpecialization())
    return;
  Library.noteTrace(Made->getPointOfInstantiation());
  noteTemplateQuery(Made->getSpecializedTemplate()->getCanonicalDecl());
  Headers.instantiated(*Tag, causeInHeaders());
  // The leading headers are analysed in full, or not at all.
  if (isParsingHeaders())
    return;
  for (const FriendDecl *Friend : Made->friends()) {
    const NamedDecl *Named = Friend->getFriendDecl();
    const FunctionDecl *Function = Named ? Named->getAsFunction() : nullptr;
    if (Function && !Function->isFirstDecl() &&
        Function->isThisDeclarationInstantiatedFromAFriendDefinition())
      Found.Obstacle = "instantiating a class defines a function outside it";
  }
}

void Observer::HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) {
  Library.noteTrace(Variable->getPointOfInstantiation());
  Position At = Syntax.at(Variable->getPointOfInstantiation());
  if (auto *Made = dyn_cast<VarTemplateSpecializationDecl>(Variable)) {
    const Decl *Template = Made->getSpecializedTemplate()->getCanonicalDecl();
    noteTemplateQuery(Template);
    if (Phase == Parsing)
      Syntax.queried(Template, At);
  }
  if (Variable->getTemplateSpecializationKind() == TSK_ImplicitInstantiation &&
      !Variable->isInvalidDecl() && Context.DeclMustBeEmitted(Variable))
    noteEffect(*Variable->getCanonicalDecl());
}

void Observer::noteEffect(VarDecl &Variable) {
  // The first request settles when it is initialized. Any may become the first,
  // unless that is the leading headers'.
  auto [Known, IsNew] =
      HeadersAskedFirst.try_emplace(&Variable, isForHeaders(&Variable));
  if (Known->second) {
    Found.HeadersHaveEffects = true;
    if (IsNew)
      reanalyzeInstantiations();
    return;
  }
  SideEffects &Effect = Found.Effect;
  Effect.IsIrregular |=
      Phase != Instantiating || isForHeaders(&Variable) ||
      (Reuse && Reuse->replays() && !Replayed.contains(outermost(&Variable)));
  RequestOrderMatters = true;
  WithEffect.insert(&Variable);
  Effect.Causes.push_back(Syntax.at(Variable.getPointOfInstantiation()));
  for (const Sema::CodeSynthesisContext &Step : S->CodeSynthesisContexts) {
    Effect.Causes.push_back(Syntax.at(Step.PointOfInstantiation));
    if (Step.Entity)
      WithEffect.insert(Step.Entity->getCanonicalDecl());
  }
  if (!IsNew)
    return;
  if (std::optional<std::vector<uint64_t>> Steps = encodeDeclPath(Variable))
    Effect.Variables.push_back({Syntax.symbolsOf(Variable)[0].second, *Steps});
  else
    Effect.IsIrregular = true;
}

void Observer::listRequests() {
  for (auto [D, Location] : S->PendingInstantiations)
    if (!D->isInvalidDecl() && !isa<CXXDeductionGuideDecl>(D)) {
      Requested.push_back(D->getCanonicalDecl());
      Found.Effect.Requests.push_back(
          {Syntax.at(Location), Syntax.symbolsOf(*D)[0].second, false});
      if (auto At = RequestedAt.find(D);
          At != RequestedAt.end() && !D->hasBody())
        Found.Order.Requests.push_back({At->second, uint32_t(Requested.size()),
                                        Found.Effect.Requests.back().Key});
    }
}

void Observer::mentioned(llvm::GlobalValue &Value) {
  Mentions.mention(Value);
  auto *Callee = dyn_cast<llvm::Function>(&Value);
  if (Callee && Context.getLangOpts().Exceptions)
    NoUnwindCalls.mention(*Callee);
}

void Observer::evaluatedLocation(SourceLocation Location) {
  const SourceManager &Sources = Context.getSourceManager();
  Headers.evaluated(Location);
  // In a macro, the line is that of the closing parenthesis.
  for (SourceLocation End :
       {Location, Sources.getExpansionRange(Location).getEnd()})
    if (Sources.isWrittenInMainFile(Sources.getExpansionLoc(End)))
      Found.ObservedLines.push_back(Sources.getExpansionLineNumber(End));
}

void Observer::spelledFunction(StringRef Name) {
  Headers.spelled(Name);
  forEachLineIn(
      Name, llvm::sys::path::filename(J.SourcePath), [&](StringRef Digits) {
        llvm::to_integer(Digits, Found.ObservedLines.emplace_back(), 10);
      });
}

/// The instantiation that the one under way serves in the end.
const Decl *Observer::outermost(const Decl *Innermost) const {
  const Decl *D = S->CodeSynthesisContexts.empty()
                      ? Innermost
                      : S->CodeSynthesisContexts.front().Entity;
  return D ? D->getCanonicalDecl() : nullptr;
}

bool Observer::isForHeaders(const Decl *Innermost) const {
  const Decl *Root = outermost(Innermost);
  return Root && llvm::any_of(Root->redecls(), [&](const Decl *D) {
           return HeaderRequests.contains(D);
         });
}

void Observer::reanalyzeInstantiations() {
  RequestOrderMatters |= !S->CodeSynthesisContexts.empty() && !isForHeaders();
  for (const Sema::CodeSynthesisContext &Step : S->CodeSynthesisContexts) {
    Found.Reanalyzed.push_back(Syntax.at(Step.PointOfInstantiation));
    if (Step.Entity)
      Reanalyzed.insert(Step.Entity->getCanonicalDecl());
  }
}

void Observer::noteMessage(DiagnosticsEngine::Level Level,
                           const Diagnostic &Info) {
  if (S && Phase != Done)
    Library.noteTrace(Info.getLocation());
  // Every compile parses the headers, or repeats what they gave.
  if (S && isParsingHeaders())
    return;
  // The AST and its sources may be gone by the time of the back end.
  bool HasAST = S && Phase != Done;
  Position At = HasAST ? Syntax.at(Info.getLocation()) : Outside;
  Found.Reanalyzed.push_back(At);
  if (Level == DiagnosticsEngine::Note)
    return;
  if (!HasAST)
    Found.Obstacle = "the back end has a warning";
  bool IsFromInstantiation = HasAST && !S->CodeSynthesisContexts.empty();
  if (IsFromInstantiation)
    At = Syntax.at(S->CodeSynthesisContexts.front().PointOfInstantiation);
  if (HasAST)
    reanalyzeInstantiations();
  SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  Found.Messages.push_back(
      {mix(hashOf(Text), IsFromInstantiation), At, IsFromInstantiation});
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
bool Observer::resolveUse(NamedDecl &D) {
  // To initialize a field is not to use it.
  if ((D.isUsed() && !isa<FieldDecl>(D)) ||
      llvm::all_of(warningsIfUnused(D), [&](unsigned ID) {
        return S->Diags.isIgnored(ID, D.getLocation());
      }))
    return false;
  const auto *Variable = dyn_cast<VarDecl>(&D);
  if (Variable && D.isReferenced() &&
      Variable->mightBeUsableInConstantExpressions(Context))
    return false;
  auto NameOf = [](const NamedDecl &Named) {
    return Named.getIdentifier() ? hashOf(Named.getName()) : 0;
  };
  Unused Candidate = {
      Syntax.at(D.getLocation()), NameOf(D), 0, 0, 0, D.isReferenced()};
  const auto *Class = dyn_cast<CXXRecordDecl>(D.getDeclContext());
  if (isa<FieldDecl>(D))
    Candidate.Class =
        Class->hasFriends() || (!Candidate.At && Class->getParent()->isRecord())
            ? 0
            : NameOf(*Class);
  else if (!D.isTemplated())
    Candidate.SymbolKey = Syntax.symbolsOf(D)[0].second;
  Candidate.Signature =
      mix(Candidate.SymbolKey, hashOf(D.getQualifiedNameAsString()));
  Plan::Use Use = Reuse ? Reuse->useOf(Candidate) : Plan::Use::Unknown;
  if (Use != Plan::Use::Used) {
    Found.StillUnused.push_back(Candidate);
    Found.StillUnused.back().IsReferenced |= Use == Plan::Use::Referenced;
  }
  if (Use == Plan::Use::Unknown)
    return false;
  Found.AssumedUsed.push_back(Candidate);
  D.setReferenced();
  if (Use == Plan::Use::Used)
    D.setIsUsed();
  return Use == Plan::Use::Used;
}

void Observer::resolveUnused(ArrayRef<const DeclaratorDecl *> FromHeaders) {
  SmallVector<const DeclaratorDecl *> All(FromHeaders);
  All.append(S->UnusedFileScopedDecls.begin(nullptr, /*LocalOnly=*/true),
             S->UnusedFileScopedDecls.end());
  for (const DeclaratorDecl *D : All)
    resolveUse(const_cast<DeclaratorDecl &>(*D));
  S->UnusedPrivateFields.remove_if([&](const NamedDecl *Field) {
    return resolveUse(const_cast<NamedDecl &>(*Field));
  });
}

void Observer::describe(StringRef Name, Symbol &Described) {
  Described.AssumedNoUnwind = NoUnwindCalls.assumedBy(Described.Is.Key);
  if (const CXXRecordDecl *Class = ClassesByVTable.lookup(Described.Is.Key)) {
    Symbol OfClass;
    Syntax.describe(*Class, OfClass);
    Described.Origins = OfClass.Origins;
    Described.HeaderOrigins = OfClass.HeaderOrigins;
  }
  if (const Decl *D = Generator.GetDeclForMangledName(Name)) {
    Syntax.describe(*D, Described);
    Described.Is.NeverReused |=
        Reanalyzed.contains(D->getCanonicalDecl()) &&
        !HeadersAskedFirst.lookup(D->getCanonicalDecl());
    Described.Is.HasEffect = WithEffect.contains(D->getCanonicalDecl());
    if (auto Rank = HeaderRanks.find(D->getGlobalID().getRawValue());
        Rank != HeaderRanks.end())
      Found.Order.Requests.push_back({Outside, Rank->second, Described.Is.Key});
    if (Described.Is.Defined || Described.Is.Elided)
      WithoutCode.erase(dyn_cast<FunctionDecl>(D->getCanonicalDecl()));
  } else if (Described.Is.Numbered && !Name.drop_front(2).contains('Z')) {
    // Type information, say, for a type that is in no function.
    Found.NumbersAcrossFunctions = true;
  }
}

void Observer::listArguments() {
  // The instruction on AArch64 has 16 bits for a number. On 32-bit Arm the
  // number decides the instruction, so nothing is patched.
  const llvm::Triple &Target = Generator.GetModule()->getTargetTriple();
  Found.MaxArgument = Target.isX86()       ? INT32_MAX
                      : Target.isAArch64() ? UINT16_MAX
                                           : 0;
  // A template shares its literals with its instantiations, and a call that it
  // has resolved already goes to the same function in all of them.
  for (const FunctionDecl *Function :
       llvm::concat<const FunctionDecl *>(Syntax.Functions, Syntax.Patterns))
    if (!Function->isConstexpr())
      Arguments.read(Function->getBody(), /*IsInitializer=*/false, Found);
  for (const VarDecl *Variable : Syntax.Variables)
    if (Variable->hasInit() && !Variable->getTLSKind() &&
        Context.DeclMustBeEmitted(Variable))
      Arguments.read(Variable->getInit(), /*IsInitializer=*/true, Found);
  Arguments.describe(Log, Found);
}

void Observer::listInstantiations() {
  auto IsQuiet = [&](const FunctionDecl *Function) {
    return Function && Function->isDefined() && !Function->isConstexpr() &&
           !Function->getDeclaredReturnType()->getContainedDeducedType() &&
           !Context.DeclMustBeEmitted(Function) &&
           !Reanalyzed.contains(Function->getCanonicalDecl()) &&
           !WithEffect.contains(Function->getCanonicalDecl());
  };
  BISHENG_ASSERT(Found.Effect.Requests.size() == Requested.size(),
                 "each request has its declaration");
  for (auto [Request, D] : llvm::zip_equal(Found.Effect.Requests, Requested))
    Request.HasEffect = WithEffect.contains(D);
  for (auto [D, Location] : HeaderRequests) {
    const auto *Function = dyn_cast<FunctionDecl>(D);
    Found.FromHeaders.push_back({D->getGlobalID().getRawValue(),
                                 Location.getRawEncoding(), IsQuiet(Function)});
    WithoutCode.erase(Function);
  }
  // With no code to show what they ask for, any might ask for a reanalyzed one.
  if (RequestOrderMatters)
    return;
  for (const FunctionDecl *Function : WithoutCode)
    if (IsQuiet(Function) && !Stubs.contains(Function->getBody()) &&
        !Syntax.dependsOnMainFile(*Function))
      (Syntax.dependsOnHeaders(*Function) ? Found.CodelessWithHeaders
                                          : Found.Codeless)
          .push_back(Syntax.symbolsOf(*Function)[0].second);
  llvm::sort(Found.Codeless);
  llvm::sort(Found.CodelessWithHeaders);
}

void Observer::finishModule(llvm::function_ref<void()> Upstream) {
  Mentions.stopSteps();
  announceStubbed();
  Syntax.readDeclarations();
  if (Reuse)
    emitUnused();
  Upstream();
  Phase = Done;
  Library.finish();
  if (Context.getDiagnostics().hasErrorOccurred())
    return;

  if (Reuse && Reuse->reusesStartup())
    Log.elideGlobalInit(*Generator.GetModule(), Reuse->old().GlobalInit);
  for (auto [Function, Ordinal] : Parsed)
    Syntax.readBody(*Function, Ordinal);
  for (const FunctionDecl *Function : Syntax.Functions)
    Clashes.note(Function);
  for (const VarDecl *Variable : Syntax.Variables)
    Clashes.note(Variable);
  if (std::string Clash = Clashes.findObstacle(); !Clash.empty())
    Found.Obstacle = Clash;
  const SanitizerSet &Sanitizers = Context.getLangOpts().Sanitize;
  if (!Sanitizers.empty())
    nameCheckData(*Generator.GetModule(),
                  [&](StringRef Name) { spelledFunction(Name); });

  Log.read(*Generator.GetModule(), Found,
           [&](StringRef Name, Symbol &Next) { describe(Name, Next); });
  Mentions.read(*Generator.GetModule(), Found);
  if (Sanitizers.has(SanitizerKind::Address))
    prepareForAddressSanitizer(*Generator.GetModule(),
                               Reuse ? Reuse->layer() : 0, Found);
  listArguments();
  listInstantiations();
  Found.KnowsPrecompiled = J.Headers;
  if (Reuse) {
    Reuse->completeOrder(Found);
    Mentions.reorder(*Generator.GetModule(), Found.Order.Inlined);
    Log.keepAddressed(*Generator.GetModule(),
                      [&](Hash Key) { return Reuse->isAddressed(Key); });
  }
  if (Reuse && Reuse->reusesThrowingCode())
    ModuleLog::keepUnwindTables(*Generator.GetModule());
  Log.removeStandIns(*Generator.GetModule());
  // Range-based for and structured bindings look these up unspelled.
  Found.LookedUp = {hashOf("begin"), hashOf("end"), hashOf("get")};
  for (DeclarationName Name : LookedUp)
    if (const IdentifierInfo *Identifier = Name.getAsIdentifierInfo())
      Found.LookedUp.push_back(hashOf(Identifier->getName()));
  llvm::sort(Found.LookedUp);
  llvm::sort(Found.ObservedLines);
  unite(Found.Observed, Headers.Observed);
  if (!J.Headers)
    Headers.read();
}
