//===- Observer.h - Steers and watches one compile --------------*- C++ -*-===//
//
// Skip.cpp has what it leaves out, and Record.cpp what it finds out.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_FRONTEND_OBSERVER_H
#define BISHENG_ICLANG_FRONTEND_OBSERVER_H

#include "iclang/Frontend/ASTScanner.h"
#include "iclang/Frontend/Arguments.h"
#include "iclang/Frontend/Frontend.h"
#include "iclang/Frontend/HeaderScanner.h"
#include "iclang/Frontend/Hooks.h"
#include "iclang/Frontend/Mentions.h"
#include "iclang/Frontend/ModuleLog.h"
#include "iclang/Frontend/NoUnwind.h"
#include "iclang/Frontend/SymbolClashes.h"
#include "iclang/Frontend/SystemBodies.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Sema/SemaConsumer.h"
#include "clang/Serialization/ASTDeserializationListener.h"

namespace bisheng::iclang {

using Requests =
    llvm::SmallVectorImpl<std::pair<clang::ValueDecl *, clang::SourceLocation>>;
using Uses = llvm::MapVector<clang::NamedDecl *, clang::SourceLocation>;

class Observer final : public clang::SemaConsumer,
                       public clang::ASTDeserializationListener,
                       public Hooks {
public:
  Observer(const Job &J, const Plan *Reuse, clang::CodeGenerator &Generator,
           clang::ASTContext &Context, Facts &Found, HeaderOutline &Outline);

  void InitializeSema(clang::Sema &Analyser) override;
  bool shouldSkipFunctionBody(clang::Decl *D) override;
  bool HandleTopLevelDecl(clang::DeclGroupRef Group) override;
  /// Unlike HandleTopLevelDecl(), this may come in the middle of a body.
  void HandleInterestingDecl(clang::DeclGroupRef) override {}
  void HandleTagDeclDefinition(clang::TagDecl *Tag) override;
  /// The debug information then has more to say of it.
  void HandleTagDeclRequiredDefinition(const clang::TagDecl *) override {
    Library.noteTrace();
  }
  void HandleCXXImplicitFunctionInstantiation(
      clang::FunctionDecl *Function) override;
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl *Variable) override;
  clang::ASTDeserializationListener *GetASTDeserializationListener() override {
    return this;
  }
  clang::ASTMutationListener *GetASTMutationListener() override {
    return &Clashes;
  }
  void ReaderInitialized(clang::ASTReader *Initialized) override {
    Reader = Initialized;
  }
  void DeclRead(clang::GlobalDeclID ID, const clang::Decl *D) override;

  clang::Expr *skipInitializer(const clang::VarDecl &D,
                               clang::Parser &P) override;
  void generate(clang::GlobalDecl Function, llvm::Function &Code,
                llvm::function_ref<void()> Upstream) override;
  void initialize(const clang::VarDecl &D, llvm::GlobalVariable &Variable,
                  llvm::function_ref<void()> Upstream) override;
  void mentioned(llvm::GlobalValue &Value) override;
  void finishModule(llvm::function_ref<void()> Upstream) override;
  void generatedLiteral(const clang::IntegerLiteral &Literal) override;
  bool describesVTable(const clang::CXXRecordDecl &Class) override;
  void lookedUpByArguments(clang::DeclarationName Name) override;
  void foundIncomplete(clang::QualType Type) override;
  void evaluatedLocation(clang::SourceLocation Location) override;
  void spelledFunction(llvm::StringRef Name) override;

  void noteMessage(clang::DiagnosticsEngine::Level Level,
                   const clang::Diagnostic &Info);
  /// The file has been parsed. \p ReadHeaders lists the preamble's requests.
  void startInstantiating(Requests &FromHeaders,
                          llvm::function_ref<void()> ReadHeaders);
  /// \p ReadHeaders lists what the preamble uses and does not define.
  void listUndefined(Uses &Undefined,
                     llvm::function_ref<void(Uses &)> ReadHeaders);
  void resolveUnused(llvm::ArrayRef<const clang::DeclaratorDecl *> FromHeaders);
  /// The back end has written \p Object.
  void finishObject(llvm::StringRef Object) { Arguments.locate(Object, Found); }

private:
  void stub(clang::FunctionDecl &Function, bool IsEmpty = false);
  void stubSkipped();
  bool skipInstantiation(clang::ValueDecl &Requested);
  void announceStubbed();
  bool isParsingHeaders() const;
  clang::SourceLocation causeInHeaders() const;
  /// Whether the old facts list the requests of this precompiled header.
  bool knowsPrecompiled() const;
  void noteTemplateQuery(const void *What);
  void replayEffects();
  const clang::Decl *outermost(const clang::Decl *Innermost = nullptr) const;
  bool isForHeaders(const clang::Decl *Innermost = nullptr) const;
  void noteEffect(clang::VarDecl &Variable);
  void listRequests();
  void reanalyzeInstantiations();
  bool resolveUse(clang::NamedDecl &D);
  void emitUnused();
  void generateCode(llvm::GlobalValue &Owner,
                    llvm::function_ref<void()> Upstream);
  void describe(llvm::StringRef Name, Symbol &Described);
  void listArguments();
  void listInstantiations();

  const Job &J;
  const Plan *Reuse;
  clang::CodeGenerator &Generator;
  clang::ASTContext &Context;
  Facts &Found;
  clang::Sema *S = nullptr;
  clang::ASTReader *Reader = nullptr;
  Locator Where;
  ASTScanner Syntax;
  HeaderScanner Headers;
  ModuleLog Log;
  MentionLog Mentions;
  ArgumentLog Arguments;
  NoUnwindLog NoUnwindCalls;
  SymbolClashLog Clashes;
  SystemBodies Library;
  llvm::Function *Generating = nullptr;
  /// Those of the initializer under way, whose function is not known yet.
  std::vector<const clang::IntegerLiteral *> *InitializerLiterals = nullptr;
  enum { Parsing, Instantiating, Done } Phase = Parsing;
  /// How far the parser has come.
  Position Progress = Outside;
  llvm::DenseMap<const clang::Decl *, Position> RequestedAt;
  /// By the IDs of the leading headers' requests.
  llvm::DenseMap<uint64_t, uint32_t> HeaderRanks;

  llvm::DenseMap<Position, uint32_t> FunctionsNamedAt;
  std::vector<std::pair<const clang::FunctionDecl *, uint32_t>> Parsed;
  llvm::SmallVector<clang::FunctionDecl *> JustSkipped, JustStubbed;
  llvm::DenseMap<const clang::Stmt *, clang::FunctionDecl *> Stubs;
  /// Instantiations that every compile has to repeat, for a message, say.
  llvm::DenseSet<const clang::Decl *> Reanalyzed;
  /// Those on the way from the main file to a variable with a side effect.
  llvm::DenseSet<const clang::Decl *> WithEffect;
  /// One for each of Found.Effect.Requests.
  std::vector<const clang::Decl *> Requested;
  llvm::DenseSet<const clang::Decl *> Replayed;
  /// The order of the main file's requests matters to one of them.
  bool RequestOrderMatters = false;
  /// Of each instantiated variable that has a side effect, whether the leading
  /// headers were the first to ask for it.
  llvm::DenseMap<const clang::Decl *, bool> HeadersAskedFirst;
  /// Instantiations that were asked for, and have no symbol.
  llvm::DenseSet<const clang::FunctionDecl *> WithoutCode;
  llvm::DenseSet<clang::DeclarationName> LookedUp;
  llvm::DenseSet<uint64_t> QuietInHeaders;
  llvm::DenseMap<Hash, const clang::CXXRecordDecl *> ClassesByVTable;
  llvm::MapVector<const clang::Decl *, clang::SourceLocation> HeaderRequests;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_OBSERVER_H
