//===- Linker.h - The linker's entry point ----------------------*- C++ -*-===//

#ifndef BISHENG_LLD_LINKER_H
#define BISHENG_LLD_LINKER_H

#include "llvm/ADT/ArrayRef.h"

namespace bisheng {

/// Runs lld in the flavour that \p Argv[0] names, and returns the exit code.
/// It may end the process instead, as that is quicker than cleaning up.
int runLinker(llvm::ArrayRef<const char *> Argv);

} // namespace bisheng

#endif // BISHENG_LLD_LINKER_H
