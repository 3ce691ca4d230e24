//===- Ipo.h - The front end's part in -ip and -ipo -------------*- C++ -*-===//

#ifndef BISHENG_CLANG_IPO_H
#define BISHENG_CLANG_IPO_H

#include "llvm/Support/Error.h"
#include "llvm/bisheng/Ipo/Settings.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace bisheng::ipo {

/// Has \p Compiler emit what the passes need, and describe its structures.
llvm::Error prepareCompile(clang::CompilerInstance &Compiler,
                           const IpoOptions &Options);

} // namespace bisheng::ipo

#endif // BISHENG_CLANG_IPO_H
