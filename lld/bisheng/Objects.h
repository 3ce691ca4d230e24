//===- Objects.h - The objects and symbols in a link's files ----*- C++ -*-===//
//
// What is missing or damaged is passed over, for lld to report.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_OBJECTS_H
#define BISHENG_LLD_OBJECTS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace bisheng {

using ObjectVisitor = llvm::function_ref<void(llvm::MemoryBufferRef)>;

/// Visits each shared library, object and bitcode file, in archives too.
void forEachObjectIn(llvm::MemoryBufferRef File, ObjectVisitor Visit);
void forEachObjectAt(llvm::StringRef Path, ObjectVisitor Visit);

struct GlobalSymbol {
  llvm::StringRef Name;
  bool IsUndefined;
  /// A native object seldom says this of what it leaves undefined.
  bool IsFunction;
  bool IsWeak;
  /// In a shared library, a symbol that the plain name does not match: one that
  /// is needed in a certain version, or defined in other than the default one.
  bool IsTiedToVersion = false;
};

/// Visits what \p Object offers to other files, or needs of them.
void forEachGlobalSymbol(llvm::MemoryBufferRef Object,
                         llvm::function_ref<void(GlobalSymbol)> Visit);

} // namespace bisheng

#endif // BISHENG_LLD_OBJECTS_H
