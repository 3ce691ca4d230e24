//===- Skip.cpp - Leaves out what a plan reuses ---------------------------===//
//
// A function that is skipped, or not instantiated, gets a stub for a body. So
// Clang still decides its linkage, aliases, vtable and thunks, and whether to
// emit it. Only when it comes to generate the code is that left out.
//
//===----------------------------------------------------------------------===//

#include "iclang/Frontend/DeclPaths.h"
#include "iclang/Frontend/Initializers.h"
#include "iclang/Frontend/Observer.h"
#include "iclang/Frontend/QuietClang.h"
#include "iclang/Plan/Plan.h"

#include "clang/Sema/MultiplexExternalSemaSource.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTReader.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace bisheng::iclang;

namespace {

/// Sema asks its external source at the moments that matter to us.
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
  void ReadUndefinedButUsed(Uses &Undefined) override {
    Owner.listUndefined(Undefined, [&](Uses &FromHeaders) {
      MultiplexExternalSemaSource::ReadUndefinedButUsed(FromHeaders);
    });
  }
  void ReadUnusedFileScopedDecls(
      SmallVectorImpl<const DeclaratorDecl *> &Decls) override {
    MultiplexExternalSemaSource::ReadUnusedFileScopedDecls(Decls);
    Owner.resolveUnused(Decls);
  }

private:
  static IntrusiveRefCntPtr<ExternalSemaSource> none() {
    return llvm::makeIntrusiveRefCnt<ExternalSemaSource>();
  }
  Observer &Owner;
};

} // namespace

static NoUnwindLog::Rule noUnwindRule(const Job &J, const Plan *Reuse) {
  if (!J.Audited)
    return [Reuse](Hash Caller, Hash Callee) {
      return Reuse ? Reuse->assumesNoUnwind(Caller, Callee) : std::nullopt;
    };
  llvm::DenseSet<std::pair<Hash, Hash>> Pairs;
  for (const Symbol &Caller : J.Audited->Symbols)
    for (Hash Callee : Caller.AssumedNoUnwind)
      Pairs.insert({Caller.Is.Key, Callee});
  return [Pairs](Hash Caller, Hash Callee) {
    return Pairs.contains({Caller, Callee});
  };
}

Observer::Observer(const Job &J, const Plan *Reuse, CodeGenerator &Generator,
                   ASTContext &Context, Facts &Found, HeaderOutline &Outline)
    : J(J), Reuse(Reuse), Generator(Generator), Context(Context), Found(Found),
      Where(Context.getSourceManager(), J.Leading.Size),
      Syntax(Context, Where, Found), Headers(Context, Where, Outline),
      Log(Reuse ? Reuse->layer() : 0), Mentions(Log), Arguments(Where),
      NoUnwindCalls(noUnwindRule(J, Reuse)), Library(J.UnusedBodies, Found) {
  if (!Reuse)
    return;
  for (const HeaderInstantiation &Request : Reuse->old().FromHeaders) {
    HeaderRanks.try_emplace(Request.DeclID, HeaderRanks.size());
    if (Request.IsQuiet)
      QuietInHeaders.insert(Request.DeclID);
  }
}

bool Observer::knowsPrecompiled() const {
  return Reuse && Reuse->old().KnowsPrecompiled;
}

void Observer::InitializeSema(Sema &Analyser) {
  S = &Analyser;
  Library.start(Analyser);
  S->ExternalSource =
      llvm::makeIntrusiveRefCnt<Source>(S->ExternalSource, *this);
  if (!J.Headers)
    return;
  restorePreprocessor(*J.Headers, S->PP);
  serialization::ModuleFile &File =
      Reader->getModuleManager().getPrimaryModule();
  for (uint64_t ID : J.Headers->UnusedFields)
    S->UnusedPrivateFields.insert(Reader->GetLocalDeclAs<NamedDecl>(
        File, LocalDeclID::get(*Reader, File, ID)));
  // A variable gets its turn to be initialized when it is loaded.
  for (uint64_t ID : J.Headers->Initialized)
    Reader->GetLocalDecl(File, LocalDeclID::get(*Reader, File, ID));
}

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
    return Function && Library.skips(*Function);
  Progress = std::max(Progress, At);
  uint32_t Ordinal = FunctionsNamedAt[At]++;
  if (Reuse && Reuse->skips(At, Ordinal)) {
    JustSkipped.push_back(Function);
    return true;
  }
  Parsed.emplace_back(Function, Ordinal);
  return false;
}

Expr *Observer::skipInitializer(const VarDecl &D, Parser &P) {
  return Reuse && isPlainScalar(D) &&
                 Reuse->skipsInitializer(Syntax.symbolsOf(D)[0].second,
                                         Syntax.at(D.getLocation()))
             ? passOverInitializer(D, P)
             : nullptr;
}

/// The parser clears the body of a function once it has skipped it.
void Observer::stubSkipped() {
  llvm::erase_if(JustSkipped, [&](FunctionDecl *Function) {
    if (Function->hasSkippedBody())
      stub(*Function);
    return Function->hasSkippedBody();
  });
}

bool Observer::HandleTopLevelDecl(DeclGroupRef Group) {
  for (const Decl *D : Group) {
    Clashes.note(D);
    if (const auto *Function = dyn_cast<FunctionDecl>(D))
      Library.noteUse(*Function);
  }
  stubSkipped();
  return true;
}

bool Observer::skipInstantiation(ValueDecl &Requested) {
  auto *Function = dyn_cast<FunctionDecl>(&Requested);
  if (!Reuse || !Function || Function->isDefined() ||
      Function->getTemplateSpecializationKind() != TSK_ImplicitInstantiation ||
      Function->isConstexpr() ||
      Function->getDeclaredReturnType()->getContainedDeducedType())
    return false;
  const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern();
  Hash Key = Syntax.symbolsOf(*Function)[0].second;
  // Only the main file's own requests are compared with the old ones.
  if (Reuse->replays() && Reuse->leadsToEffect(Key) && Phase != Parsing &&
      !Replayed.contains(outermost()))
    Found.Effect.IsIrregular = true;
  const Symbol *Old = Reuse->reusable(Key);
  if (!Pattern || (Old ? Old->Is.Numbered : !Reuse->isCodeless(Key)))
    return false;
  if (Pattern->isInlined())
    Function->setImplicitlyInline();
  stub(*Function, isa<CXXDestructorDecl>(Pattern) && Pattern->hasTrivialBody());
  JustStubbed.push_back(Function);
  return true;
}

void Observer::announceStubbed() {
  while (!JustStubbed.empty())
    for (FunctionDecl *Function : std::exchange(JustStubbed, {}))
      Generator.HandleTopLevelDecl(DeclGroupRef(Function));
}

void Observer::HandleCXXImplicitFunctionInstantiation(FunctionDecl *Function) {
  Library.noteUse(*Function);
  if (Function->hasAttr<UsedAttr>()) {
    Reanalyzed.insert(Function);
    RequestOrderMatters |= !isForHeaders();
    Found.Reanalyzed.push_back(Syntax.at(Function->getPointOfInstantiation()));
    reanalyzeInstantiations();
  }
  WithoutCode.insert(Function->getCanonicalDecl());
  if (Phase == Parsing) {
    Progress =
        std::max(Progress, Syntax.at(Function->getPointOfInstantiation()));
    RequestedAt[Function] = Progress;
  }
  if (Phase != Parsing && !S->PendingInstantiations.empty() &&
      S->PendingInstantiations.back().first == Function &&
      skipInstantiation(*Function))
    S->PendingInstantiations.pop_back();
}

/// Merely to load the thousands of functions that the headers ask for would
/// take longer than the rest. Those that are loaded anyway get a stub.
void Observer::DeclRead(GlobalDeclID ID, const Decl *D) {
  Clashes.note(D);
  if (QuietInHeaders.contains(ID.getRawValue()))
    stub(*cast<FunctionDecl>(const_cast<Decl *>(D)));
}

void Observer::startInstantiating(Requests &FromHeaders,
                                  llvm::function_ref<void()> ReadHeaders) {
  stubSkipped();
  if (knowsPrecompiled()) {
    for (const HeaderInstantiation &Request : Reuse->old().FromHeaders)
      if (!Request.IsQuiet)
        FromHeaders.emplace_back(
            cast<ValueDecl>(Context.getExternalSource()->GetExternalDecl(
                GlobalDeclID(Request.DeclID))),
            SourceLocation::getFromRawEncoding(Request.Location));
  } else {
    ReadHeaders();
  }
  for (auto [D, Location] : FromHeaders)
    if (!isa<FunctionDecl>(D) || !cast<FunctionDecl>(D)->isDefined()) {
      HeaderRequests.insert({D, Location});
      HeaderRanks.try_emplace(D->getGlobalID().getRawValue(),
                              HeaderRanks.size());
    }
  listRequests();
  llvm::erase_if(S->PendingInstantiations, [&](auto &Request) {
    return skipInstantiation(*Request.first);
  });
  llvm::erase_if(FromHeaders, [&](auto &Request) {
    return !knowsPrecompiled() && skipInstantiation(*Request.first);
  });
  Phase = Instantiating;
  if (Reuse && Reuse->replays())
    replayEffects();
}

void Observer::listUndefined(Uses &Undefined,
                             llvm::function_ref<void(Uses &)> ReadHeaders) {
  if (!knowsPrecompiled()) {
    Uses FromHeaders;
    ReadHeaders(FromHeaders);
    for (auto [D, Location] : FromHeaders) {
      Undefined.insert({D, Location});
      Found.UndefinedInHeaders.push_back(
          {D->getGlobalID().getRawValue(), Location.getRawEncoding()});
    }
    return;
  }
  // A quiet one would get a stub as it was loaded, and so be defined.
  for (auto [ID, Location] : Reuse->old().UndefinedInHeaders)
    if (!QuietInHeaders.contains(ID))
      Undefined.insert({cast<NamedDecl>(Reader->GetDecl(GlobalDeclID(ID))),
                        SourceLocation::getFromRawEncoding(Location)});
}

void Observer::replayEffects() {
  RequestOrderMatters = true;
  SmallVector<VarDecl *> Variables;
  for (const SideEffects::DeclPath &Path : Reuse->old().Effect.Variables) {
    VarDecl *Variable = resolveDeclPath(*S, Path.Steps);
    if (!Variable || Syntax.symbolsOf(*Variable)[0].second != Path.Key) {
      Found.Effect.IsIrregular = true;
      return;
    }
    Variables.push_back(Variable);
    Replayed.insert(Variable->getCanonicalDecl());
  }
  llvm::erase_if(S->PendingInstantiations, [&](auto &Request) {
    return Replayed.contains(Request.first->getCanonicalDecl());
  });
  for (VarDecl *Variable : Variables) {
    if (!Variable->getTemplateSpecializationKind())
      Variable->setTemplateSpecializationKind(TSK_ImplicitInstantiation);
    S->MarkVariableReferenced(Variable->getLocation(), Variable);
  }
}

/// The unit that has a vtable describes its class, and an old one will do.
bool Observer::describesVTable(const CXXRecordDecl &Class) {
  Hash Key = Syntax.vtableOf(Class);
  ClassesByVTable[Key] = &Class;
  return !Reuse || !Reuse->reusable(Key);
}

void Observer::generateCode(llvm::GlobalValue &Owner,
                            llvm::function_ref<void()> Upstream) {
  Mentions.generate(Owner, [&] { NoUnwindCalls.generate(Owner, Upstream); });
}

void Observer::generate(GlobalDecl Function, llvm::Function &Code,
                        llvm::function_ref<void()> Upstream) {
  Mentions.step(Code, Syntax.at(Function.getDecl()->getLocation()));
  if (const Symbol *Old = Reuse ? Reuse->reusable(Log.keyOf(Code)) : nullptr) {
    if (Old->Is.NoUnwind)
      NoUnwindCalls.generate(Code, [&] { Code.setDoesNotThrow(); });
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
    announceStubbed();
    if (!Code.empty())
      return;
    if (!Stubbed->getBody() || Context.getDiagnostics().hasErrorOccurred()) {
      Found.Obstacle = "a late instantiation failed";
      return Log.elide(Code);
    }
  }
  llvm::SaveAndRestore Enter(Generating, &Code);
  Log.generate(Code, [&] { generateCode(Code, Upstream); });
}

void Observer::initialize(const VarDecl &D, llvm::GlobalVariable &Variable,
                          llvm::function_ref<void()> Upstream) {
  Mentions.step(Variable, Syntax.at(D.getLocation()));
  auto Generate = [&] { generateCode(Variable, Upstream); };
  // These run at another time, or only if something uses them.
  if (D.getTLSKind() || D.hasAttr<InitPriorityAttr>() ||
      isTemplateInstantiation(D.getTemplateSpecializationKind()) ||
      Variable.isWeakForLinker() || !Context.DeclMustBeEmitted(&D))
    return Generate();
  if (Reuse && Reuse->reusesStartup()) {
    Log.start(Variable, [] {});
    return;
  }
  std::vector<const IntegerLiteral *> Literals;
  llvm::SaveAndRestore Enter(InitializerLiterals, &Literals);
  llvm::Function *Initializer = Log.start(Variable, Generate);
  if (Initializer)
    Mentions.share(Variable, *Initializer);
  for (const IntegerLiteral *Literal : Literals)
    Arguments.generated(*Literal, Initializer);
}

void Observer::generatedLiteral(const IntegerLiteral &Literal) {
  if (InitializerLiterals && !Generating)
    InitializerLiterals->push_back(&Literal);
  else
    Arguments.generated(Literal, Generating);
}

void Observer::emitUnused() {
  for (const FunctionDecl *Function : Syntax.Functions)
    if (!Function->hasSkippedBody())
      for (auto [Variant, Key] : Syntax.symbolsOf(*Function))
        if (Reuse->mustEmit(Key) || Reuse->wasImported(Key))
          Generator.GetAddrOfGlobal(Variant, /*isForDefinition=*/false);
  for (const VarDecl *Variable : Syntax.Variables)
    if (Variable->hasDefinition() &&
        Reuse->wasImported(Syntax.symbolsOf(*Variable)[0].second))
      Generator.GetAddrOfGlobal(Variable, /*isForDefinition=*/false);
  // Or a debugger that stops in new code might show another file's static.
  if (Generator.getCGDebugInfo())
    for (const VarDecl *Variable : Syntax.Variables)
      if (!Variable->isExternallyVisible() &&
          Reuse->reusable(Syntax.symbolsOf(*Variable)[0].second))
        Generator.GetAddrOfGlobal(Variable, /*isForDefinition=*/false);
}
