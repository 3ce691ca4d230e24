//===- Compile.cpp - Compiles the file, or what a plan leaves of it -------===//

#include "iclang/Frontend/Observer.h"
#include "iclang/Frontend/QuietClang.h"
#include "iclang/Frontend/Sanitizers.h"
#include "iclang/Frontend/TokenLog.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace bisheng::iclang;
namespace iclang = bisheng::iclang;

namespace {

/// A precompiled header gives its definitions scope by scope. This puts them
/// back in the order of the text, which is that of their initialization.
class InOrder : public MultiplexConsumer {
public:
  using MultiplexConsumer::MultiplexConsumer;

  void HandleInterestingDecl(DeclGroupRef Group) override {
    if (HasStarted)
      return MultiplexConsumer::HandleInterestingDecl(Group);
    llvm::append_range(Early, Group);
  }
  void InitializeSema(Sema &S) override {
    MultiplexConsumer::InitializeSema(S);
    HasStarted = true;
    llvm::sort(Early, [&](const Decl *A, const Decl *B) {
      SourceLocation First = A->getLocation(), Second = B->getLocation();
      if (First == Second)
        return A->getGlobalID() < B->getGlobalID();
      return First.isInvalid() ||
             (Second.isValid() &&
              S.SourceMgr.isBeforeInTranslationUnit(First, Second));
    });
    for (Decl *D : Early)
      HandleInterestingDecl(DeclGroupRef(D));
  }

private:
  std::vector<Decl *> Early;
  bool HasStarted = false;
};

class CompileAction : public EmitObjAction {
public:
  CompileAction(const Job &J, const Plan *Reuse, QuietClang &Owner,
                HeaderOutline &Outline, Compiled &Result)
      : J(J), Reuse(Reuse), Owner(Owner), Outline(Outline), Result(Result) {}

  /// Where to record the tokens, if anywhere.
  Preprocessed *Text = nullptr;

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                 StringRef File) override {
    std::vector<std::unique_ptr<ASTConsumer>> Consumers(2);
    Consumers[1] = EmitObjAction::CreateASTConsumer(Clang, File);
    if (!Consumers[1])
      return nullptr;
    if (Text)
      recordTokens(J, Clang, *Text, /*KeepsSpelling=*/false);
    auto First = std::make_unique<Observer>(J, Reuse, *getCodeGenerator(),
                                            Clang.getASTContext(), Result.Found,
                                            Outline);
    Hooks::Active = Watcher = First.get();
    Owner.OnMessage = [To = First.get()](auto Level, const Diagnostic &Info) {
      To->noteMessage(Level, Info);
    };
    Consumers[0] = std::move(First);
    if (!J.Headers)
      return std::make_unique<MultiplexConsumer>(std::move(Consumers));
    return std::make_unique<InOrder>(std::move(Consumers));
  }
  /// Clang frees the observer after this.
  void EndSourceFileAction() override {
    if (Watcher && !Owner.Clang.getDiagnostics().hasErrorOccurred())
      Watcher->finishObject(Result.Object);
    Hooks::Active = nullptr;
    Owner.OnMessage = nullptr;
    EmitObjAction::EndSourceFileAction();
  }

  const Job &J;
  const Plan *Reuse;
  QuietClang &Owner;
  HeaderOutline &Outline;
  Compiled &Result;
  Observer *Watcher = nullptr;
};

} // namespace

static Compiled run(const Job &J, const Plan *Reuse, HeaderOutline &Outline,
                    Preprocessed *Text) {
  Compiled Result;
  QuietClang Compiler(J);
  Compiler.Clang.getFrontendOpts().SkipFunctionBodies = true;
  checkEveryStackVariable();
  Compiler.Clang.setOutputStream(
      std::make_unique<llvm::raw_svector_ostream>(Result.Object));
  // Freeing the module would only take time.
  auto &Action = *new CompileAction(J, Reuse, Compiler, Outline, Result);
  Action.Text = Text;
  Result.Succeeded = Compiler.run(Action);
  Hooks::Active = nullptr;
  Result.Messages = Compiler.Messages;
  Result.CitesHeaders = Compiler.CitesHeaders;
  return Result;
}

Compiled iclang::compile(const Job &J, Preprocessed &Text) {
  return run(J, /*Reuse=*/nullptr, Text.Headers, &Text);
}

Compiled iclang::compile(const Job &J, const Plan &Reuse,
                         HeaderOutline &Headers) {
  return run(J, &Reuse, Headers, /*Text=*/nullptr);
}
