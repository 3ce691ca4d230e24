//===- CallingConvention.h - Passing classes as 15 does ---------*- C++ -*-===//
//
// Two fixes since Clang 15 that -fclang-abi-compat does not undo.
//
// On Arm, a class argument starts in an even register if its natural alignment
// is two words. 22 counts base classes in that alignment, and 15 did not:
//
//   struct Base { double D; };
//   struct Derived : Base { int I; };
//   void f(int, Derived);        // 32-bit Arm: from r1 in 15, from r2 in 22
//
// On AArch64, 15 passed an empty class in one register, however large its
// alignment made it.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CLANG_OHOS_CALLINGCONVENTION_H
#define BISHENG_CLANG_OHOS_CALLINGCONVENTION_H

#include "clang/AST/Type.h"

namespace bisheng::ohos {

/// The natural alignment of \p T in bits, of which \p Upstream is 22's idea.
unsigned naturalAlignment(const clang::ASTContext &Context,
                          const clang::Type *T, unsigned Upstream);

/// The type whose registers an argument takes on AArch64, where \p T is empty.
clang::QualType emptyTypePassedAs(clang::QualType T);

} // namespace bisheng::ohos

#endif // BISHENG_CLANG_OHOS_CALLINGCONVENTION_H
