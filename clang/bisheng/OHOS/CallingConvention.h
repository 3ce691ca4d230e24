//===- CallingConvention.h - Passing classes as 15 does ---------*- C++ -*-===//
//
// Fixes since Clang 15 that -fclang-abi-compat does not undo.
//
// On Arm, a class argument starts in an even register if its natural alignment
// is two words. 22 counts base classes in that alignment, and 15 did not:
//
//   struct Base { double D; };
//   struct Derived : Base { int I; };
//   void f(int, Derived);        // 32-bit Arm: from r1 in 15, from r2 in 22
//
// On AArch64, 15 passed an empty class in one register, however large its
// alignment made it. On the stack, it aligned a struct of 16-byte vectors to 16
// even if that was packed. It aligned no _BitInt to more than 8.
//
// On x86-64, 15 passed a __float128, or a struct whose first half is empty, in
// an SSE register without counting that register as taken:
//
//   struct S { Empty E; double D; };     // 8 bytes of stack in 15, 16 in 22
//
// It also put a struct with a __float128 in memory, and let a typedef's
// alignment decide whether a field is misaligned. If such a field was all that
// reached the second half of its struct, 15 lost that half, and we do not
// follow.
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

/// The alignment in bytes, on AArch64's stack, of a homogeneous aggregate \p T
/// of \p Element.
unsigned stackAlignment(const clang::ASTContext &Context, clang::QualType T,
                        const clang::Type *Element, unsigned Upstream);

/// The alignment of a _BitInt in bits.
unsigned bitIntAlignment(const clang::ASTContext &Context, unsigned Upstream);

/// Whether a named argument on x86-64, which is passed directly from byte
/// \p Offset on, leaves the count of free SSE registers as it is.
bool skipsSseCount(const clang::ASTContext &Context, clang::QualType T,
                   unsigned Offset);

/// Whether a field at bit \p Offset puts its struct in memory on x86-64.
/// \p Upstream is 22's answer.
bool putsStructInMemory(const clang::ASTContext &Context, clang::QualType Field,
                        uint64_t Offset, bool Upstream);

/// Whether a scalar of \p T, which putsStructInMemory() has let pass, lies in
/// both of its first two words.
bool hasScalarAcrossWords(const clang::ASTContext &Context, clang::QualType T);

} // namespace bisheng::ohos

#endif // BISHENG_CLANG_OHOS_CALLINGCONVENTION_H
