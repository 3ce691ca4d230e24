//===- Preprocess.cpp - Lexes the file without parsing it -----------------===//

#include "iclang/Frontend/QuietClang.h"
#include "iclang/Frontend/TokenLog.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
using namespace bisheng::iclang;

namespace {

/// An action that has no AST would not load the precompiled header.
class LexAction : public SyntaxOnlyAction {
public:
  LexAction(const Job &J, Preprocessed &Result) : J(J), Result(Result) {}

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                 StringRef File) override {
    recordTokens(J, Clang, Result, /*KeepsSpelling=*/!J.Headers);
    return SyntaxOnlyAction::CreateASTConsumer(Clang, File);
  }
  void ExecuteAction() override {
    Preprocessor &PP = getCompilerInstance().getPreprocessor();
    // Those that the parser handles would count as unknown.
    for (StringRef Family : {"", "GCC", "clang", "STDC"})
      PP.AddPragmaHandler(Family, new EmptyPragmaHandler);

    PP.EnterMainSourceFile();
    PP.LexTokensUntilEOF();
  }

  const Job &J;
  Preprocessed &Result;
};

} // namespace

Preprocessed bisheng::iclang::preprocess(const Job &J) {
  Preprocessed Result;
  QuietClang Compiler(J);
  LexAction Action(J, Result);
  // A compile meets any error again.
  Result.HasMessages = !Compiler.run(Action) || !Compiler.Messages.empty();
  return Result;
}
