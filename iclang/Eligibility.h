//===- Eligibility.h - The commands that IClang takes on --------*- C++ -*-===//

#ifndef BISHENG_ICLANG_ELIGIBILITY_H
#define BISHENG_ICLANG_ELIGIBILITY_H

#include "iclang/Basics.h"

namespace clang {
class CompilerInstance;
class CompilerInvocation;
} // namespace clang

namespace bisheng::iclang {

/// Says why the -cc1 command \p Line has to be compiled plainly, if so.
llvm::Error checkCommand(clang::CompilerInstance &Clang,
                         llvm::ArrayRef<const char *> Line);

/// Whether the command turns a source file into an object file.
bool writesObjectFile(const clang::CompilerInstance &Clang);

/// Whether a prefix map changes the name of a file, by which the merge knows
/// it.
bool isRenamed(const clang::CompilerInvocation &Invocation,
               llvm::StringRef Path);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_ELIGIBILITY_H
