//===- Package.h - A library that is loaded from a package ------*- C++ -*-===//
//
// A .hap or .hsp is a ZIP file. The loader maps a library straight out of it,
// so the library is stored uncompressed, at the start of a page.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_PACKAGE_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_PACKAGE_H

#include "llvm/tools/bisheng/Propeller/Binary.h"

namespace bisheng::propeller {

/// Whether \p Path names a HarmonyOS package.
bool isPackage(llvm::StringRef Path);

/// The offset of \p Labelled in the package at \p Path, by its build ID.
llvm::Expected<uint64_t> findInPackage(llvm::StringRef Path,
                                       const Binary &Labelled);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_PACKAGE_H
