//===- Hooks.h - What our patches to Clang call -----------------*- C++ -*-===//
//
// This includes no header of ours, lest their changes recompile upstream's
// files.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CLANG_HOOKS_H
#define BISHENG_CLANG_HOOKS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace clang {
class NamedDecl;
class RecordDecl;
namespace driver {
class Compilation;
class Driver;
} // namespace driver
} // namespace clang

namespace llvm {
class GlobalValue;
class StructType;
} // namespace llvm

namespace bisheng {

/// Moves our options from \p Words, which a configuration file holds, to
/// configuredOptions().
void takeConfiguredOptions(llvm::SmallVectorImpl<const char *> &Words);

/// In clangd and clang-tidy, the jobs that our compiler would plan for \p Args.
/// Null where upstream is to plan them.
clang::driver::Compilation *planForTool(clang::driver::Driver &D,
                                        llvm::ArrayRef<const char *> Args);

/// Whether `p + n < p` can be true in this compile.
bool keepsPointerOverflowChecks();

namespace app {

/// Called as the front end gives \p Value the visibility of \p Declaration.
void noteVisibility(const llvm::GlobalValue &Value,
                    const clang::NamedDecl &Declaration);

} // namespace app

namespace ipo {

/// Called as the front end gives \p Record its \p Type.
void noteLoweredRecord(const clang::RecordDecl *Record, llvm::StructType *Type);

/// Called when all the code has been emitted, and the syntax tree is still
/// there.
void describeRecords();

} // namespace ipo
} // namespace bisheng

#endif // BISHENG_CLANG_HOOKS_H
