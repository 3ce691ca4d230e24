//===- ElfEdits.h - Changes to a linked ELF file for OHOS -------*- C++ -*-===//
//
// lld's ELF internals have no installed headers, so the two features that the
// SDK's linker adds are steps after the link.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_ELFEDITS_H
#define BISHENG_LLVM_ELFEDITS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <string>

namespace bisheng {

/// Makes the dependency of \p Image on \p Library one that the loader may fail
/// to find. Returns false if there is no such dependency.
llvm::Expected<bool> makeLibraryWeak(std::string &Image,
                                     llvm::StringRef Library);

/// Gives \p Image the self-signature without which a HarmonyOS PC will not load
/// it. Any later change to the file breaks the signature, until it is signed
/// again.
llvm::Error addSelfSignature(std::string &Image);

} // namespace bisheng

#endif // BISHENG_LLVM_ELFEDITS_H
