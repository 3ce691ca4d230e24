//===- AppLibrary.h - What -fapp-library tells the link ---------*- C++ -*-===//
//
// ELF does not tell a symbol that the source marks as exported from one that is
// only visible by default. Nor can a compile hide the second kind, as a version
// script may name it. So a compile records the difference in hidden weak
// symbols, which pass through bitcode, archives and -r, and which the link
// drops.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_APPLIBRARY_H
#define BISHENG_LLVM_APPLIBRARY_H

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/PassManager.h"

namespace bisheng::app {

/// Each file that was compiled with -fapp-library defines this.
constexpr llvm::StringLiteral FileMarker = "__bisheng_app_library";
/// The name of an exported symbol follows this.
constexpr llvm::StringLiteral ExportMarker = "__bisheng_export.";
/// A file defines this if its thread-local variables are too large for a
/// loader that gives every thread a copy at once.
constexpr llvm::StringLiteral LargeTlsMarker = "__bisheng_large_tls";

struct RecordExportsPass : llvm::PassInfoMixin<RecordExportsPass> {
  /// The names whose visibility the source sets. Null stands for all.
  const llvm::StringSet<> *Marked;
  bool EmulatesTls;

  static llvm::StringRef name() { return "bisheng-record-exports"; }
  static bool isRequired() { return true; }
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &) const;
};

} // namespace bisheng::app

#endif // BISHENG_LLVM_APPLIBRARY_H
