//===- Hooks.cpp - Events for which Clang has no callback -----------------===//

#include "iclang/Frontend/Hooks.h"
#include "clang/AST/Expr.h"
#include "llvm/IR/GlobalValue.h"

using namespace clang;
using namespace bisheng;

iclang::Hooks &iclang::hooks() {
  static Hooks None;
  return Hooks::Active ? *Hooks::Active : None;
}

llvm::Constant *iclang::mention(llvm::Constant *Address, bool IsForDefinition) {
  if (auto *Value = dyn_cast<llvm::GlobalValue>(Address);
      Value && !IsForDefinition)
    hooks().mentioned(*Value);
  return Address;
}

void iclang::noteScalar(const Expr &E) {
  if (Hooks::Active)
    if (const auto *Literal = dyn_cast<IntegerLiteral>(E.IgnoreParenImpCasts()))
      Hooks::Active->generatedLiteral(*Literal);
}
