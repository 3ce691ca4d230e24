//===- Linker.h - The linker's entry point ----------------------*- C++ -*-===//

#ifndef BISHENG_LLD_LINKER_H
#define BISHENG_LLD_LINKER_H

#include "llvm/ADT/ArrayRef.h"

namespace bisheng {

/// Runs lld in the flavour that \p Argv[0] names, and ends the process.
[[noreturn]] void runLinker(llvm::ArrayRef<const char *> Argv);

} // namespace bisheng

#endif // BISHENG_LLD_LINKER_H
