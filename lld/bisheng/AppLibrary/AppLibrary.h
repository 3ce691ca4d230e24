//===- AppLibrary.h - The linker's part in -fapp-library --------*- C++ -*-===//

#ifndef BISHENG_LLD_APPLIBRARY_APPLIBRARY_H
#define BISHENG_LLD_APPLIBRARY_APPLIBRARY_H

#include "lld/bisheng/LinkInputs.h"

namespace bisheng {
class Options;

namespace app {

/// Adds lld's options for -fapp-library to \p Args, and keeps what the hooks of
/// SymbolHooks.h need of the command line.
void prepareLink(LinkInputs &Inputs, const Options &Ours,
                 llvm::SmallVectorImpl<const char *> &Args);

} // namespace app
} // namespace bisheng

#endif // BISHENG_LLD_APPLIBRARY_APPLIBRARY_H
