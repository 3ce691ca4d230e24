//===- ChangeLog.h - The file of BISHENG_CHANGE_LOG -------------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_CHANGELOG_H
#define BISHENG_PASSES_SUPPORT_CHANGELOG_H

#include "llvm/ADT/StringRef.h"

namespace bisheng {

/// Stands for a transformation where a function is only open to them.
constexpr llvm::StringLiteral AnyTransformation = "-";

/// Makes one write, as other threads and processes append too.
void appendToFile(llvm::StringRef Path, llvm::StringRef Lines);

/// Does nothing unless the variable is set.
void logChange(llvm::StringRef Transformation, llvm::StringRef Symbol);

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_CHANGELOG_H
