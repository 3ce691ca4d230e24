//===- Imports.h - What a link takes from other libraries -------*- C++ -*-===//

#ifndef LLD_IMPORTS_H
#define LLD_IMPORTS_H

#include "lld/bisheng/LinkInputs.h"

namespace bisheng {

/// Notes a file that lld has read, and keeps until it exits.
void noteFileOfLink(llvm::MemoryBufferRef File);

/// The sorted names that the bitcode among those files needs, and that none of
/// them defines unless it is a shared library.
std::vector<std::string> findImportedFunctions();

/// Whether a call through the GOT behaves as one through the PLT does.
bool bindsNow(const LinkInputs &Inputs);

} // namespace bisheng

#endif // LLD_IMPORTS_H
