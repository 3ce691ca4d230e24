//===- Initializers.h - Initializers that need no analysis ------*- C++ -*-===//
//
// Each test of a framework registers itself in the initializer of a global:
//
//   TestInfo *const Case::Info = add("Case", new Factory<Case>);
//
// While its code is reused, such an initializer is skipped as a body is.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_FRONTEND_INITIALIZERS_H
#define BISHENG_ICLANG_FRONTEND_INITIALIZERS_H

namespace clang {
class Expr;
class Parser;
class VarDecl;
} // namespace clang

namespace bisheng::iclang {

/// Whether it is an ordinary global, of a scalar type that is spelled out.
bool isPlainScalar(const clang::VarDecl &D);

/// Whether the rest of the file would notice nothing if the initializer, which
/// has to be dynamic, were any other with a side effect.
bool hasOpaqueInitializer(const clang::VarDecl &D);

/// Skips to the semicolon, and returns some initializer with a side effect.
clang::Expr *passOverInitializer(const clang::VarDecl &D, clang::Parser &P);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_INITIALIZERS_H
