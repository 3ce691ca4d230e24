//===- EntryPoints.h - The driver and the tools that it runs ----*- C++ -*-===//
//
// Upstream keeps these out of its libraries. Each takes a whole command line,
// program name included, and returns an exit code.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CLANG_ENTRYPOINTS_H
#define BISHENG_CLANG_ENTRYPOINTS_H

#include "llvm/ADT/ArrayRef.h"

namespace bisheng {

/// clang
int runDriver(llvm::ArrayRef<const char *> Argv);

/// clang -cc1
int runCompiler(llvm::ArrayRef<const char *> Argv);

/// clang -cc1as
int runAssembler(llvm::ArrayRef<const char *> Argv);

} // namespace bisheng

#endif // BISHENG_CLANG_ENTRYPOINTS_H
