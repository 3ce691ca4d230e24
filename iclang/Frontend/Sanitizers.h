//===- Sanitizers.h - Readies sanitized code for a merge --------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_SANITIZERS_H
#define BISHENG_ICLANG_FRONTEND_SANITIZERS_H

#include "iclang/Facts.h"

namespace llvm {
class Module;
} // namespace llvm

namespace bisheng::iclang {

/// AddressSanitizer would leave out checks by what it sees in other functions'
/// bodies, so that an edit to one would affect its callers. This stops it.
void checkEveryStackVariable();

/// Names the data of UndefinedBehaviorSanitizer's checks, for the facts and the
/// merge to tell it apart. Reports the name of each type that they describe.
void nameCheckData(llvm::Module &M,
                   llvm::function_ref<void(llvm::StringRef)> NoteTypeName);

/// Precedes AddressSanitizer's pass, and the removal of the skipped functions.
void prepareForAddressSanitizer(llvm::Module &M, LayerId Layer, Facts &Found);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_SANITIZERS_H
