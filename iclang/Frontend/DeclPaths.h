//===- DeclPaths.h - Finds an instantiated variable -------------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_DECLPATHS_H
#define BISHENG_ICLANG_FRONTEND_DECLPATHS_H

#include "llvm/ADT/ArrayRef.h"
#include <optional>
#include <vector>

namespace clang {
class Sema;
class VarDecl;
} // namespace clang

namespace bisheng::iclang {

/// Returns nothing unless \p Variable is made from the precompiled headers
/// alone.
std::optional<std::vector<uint64_t>>
encodeDeclPath(const clang::VarDecl &Variable);

/// Declares the variable, and all that it is made from. Null if that fails.
clang::VarDecl *resolveDeclPath(clang::Sema &S, llvm::ArrayRef<uint64_t> Steps);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_DECLPATHS_H
