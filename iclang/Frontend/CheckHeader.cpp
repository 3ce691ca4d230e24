//===- CheckHeader.cpp - Parses one header by itself ----------------------===//

#include "iclang/Frontend/HeaderScanner.h"
#include "iclang/Frontend/Hooks.h"
#include "iclang/Frontend/QuietClang.h"
#include "iclang/Frontend/TokenLog.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaConsumer.h"

using namespace clang;
using namespace bisheng::iclang;

namespace {

class Checker final : public SemaConsumer, public Hooks {
public:
  Checker(ASTContext &Context, uint32_t HeadersEnd, HeaderOutline &Out,
          bool &HasEffect)
      : Where(Context.getSourceManager(), HeadersEnd),
        Headers(Context, Where, Out), HasEffect(HasEffect) {}

  void InitializeSema(Sema &Analyser) override {
    S = &Analyser;
    Hooks::Active = this;
  }
  void HandleTranslationUnit(ASTContext &) override { Headers.read(); }
  void HandleTagDeclDefinition(TagDecl *Tag) override {
    Headers.instantiated(*Tag, cause());
  }
  void HandleCXXImplicitFunctionInstantiation(FunctionDecl *D) override {
    HasEffect |= D->hasAttr<UsedAttr>();
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *D) override {
    HasEffect |= !D->isInvalidDecl() && S->Context.DeclMustBeEmitted(D);
  }
  void lookedUpByArguments(DeclarationName Name) override {
    if (!S->CodeSynthesisContexts.empty())
      Headers.lookedUp(Name, cause());
  }
  void foundIncomplete(QualType Type) override {
    Headers.foundIncomplete(Type, cause());
  }
  void evaluatedLocation(SourceLocation Location) override {
    Headers.evaluated(Location);
  }
  /// The name may hold the line of a lambda.
  void spelledFunction(StringRef Name) override { Headers.spelled(Name); }

private:
  /// The code that asked for the instantiation under way.
  SourceLocation cause() const {
    return S->CodeSynthesisContexts.empty()
               ? SourceLocation()
               : S->CodeSynthesisContexts.front().PointOfInstantiation;
  }

  Locator Where;
  HeaderScanner Headers;
  bool &HasEffect;
  Sema *S = nullptr;
};

class CheckAction : public ASTFrontendAction {
public:
  explicit CheckAction(const Job &J) : J(J) {}

  Preprocessed Text;
  bool HasEffect = false;

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                 StringRef) override {
    recordTokens(J, Clang, Text, /*KeepsSpelling=*/false);
    return std::make_unique<Checker>(Clang.getASTContext(), J.Leading.Size,
                                     Text.Headers, HasEffect);
  }

  const Job &J;
};

} // namespace

HeaderCheck bisheng::iclang::checkHeader(const Job &J, StringRef Path) {
  // The file is not on the disk. In the current folder, it finds any path.
  constexpr llvm::StringLiteral Includer = "iclang-header-check";
  std::string Source = ("#include \"" + Path + "\"\n").str();
  CompilerInvocation Invocation(J.Invocation);
  FrontendInputFile &Input = Invocation.getFrontendOpts().Inputs[0];
  Input = FrontendInputFile(Includer, Input.getKind());
  Job Alone = {Invocation,
               J.SetUpDiagnostics,
               new Snapshot(J.PrecompiledPath),
               Includer,
               Source,
               "",
               {uint32_t(Source.size())},
               nullptr,
               ""};
  QuietClang Compiler(Alone);
  // A file that has the definition would instantiate it.
  for (unsigned ID :
       {diag::warn_func_template_missing, diag::warn_var_template_missing})
    Compiler.Clang.getDiagnostics().setSeverity(ID, diag::Severity::Error, {});
  CheckAction Action(Alone);
  bool Succeeded = Compiler.run(Action);
  Hooks::Active = nullptr;
  return {Alone.Files->inputs(),
          Succeeded && Compiler.Messages.empty() && !Action.HasEffect &&
              Action.Text.Obstacle.empty() &&
              Action.Text.Headers.Obstacle.empty(),
          std::move(Action.Text.Headers)};
}
