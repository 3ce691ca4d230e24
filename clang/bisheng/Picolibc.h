//===- Picolibc.h - The driver under the name zcc ---------------*- C++ -*-===//
//
// zcc builds for bare metal, on RISC-V unless it is told otherwise, with an
// installed picolibc.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CLANG_PICOLIBC_H
#define BISHENG_CLANG_PICOLIBC_H

#include "clang/bisheng/CommandLine.h"

namespace clang::driver {
class Compilation;
} // namespace clang::driver

namespace bisheng {

bool isZcc(llvm::StringRef Program);

/// Adds options that the user's own override.
void addZccDefaults(CommandLine &Line);

/// Gives the jobs of \p C picolibc's headers, start-up code and libraries.
void usePicolibc(clang::driver::Compilation &C);

} // namespace bisheng

#endif // BISHENG_CLANG_PICOLIBC_H
