//===- Merge.h - Makes one object of the old code and the new ---*- C++ -*-===//

#ifndef BISHENG_ICLANG_MERGE_MERGE_H
#define BISHENG_ICLANG_MERGE_MERGE_H

#include "iclang/Basics.h"
#include "llvm/ADT/DenseSet.h"

namespace bisheng::iclang {

struct MergeRequest {
  /// Two objects with a section for each function and variable.
  llvm::StringRef Old, New;
  /// The symbols to keep, beside those that their relocations need.
  llvm::DenseSet<Hash> Live;
  /// Symbols whose old definitions are out of date.
  llvm::DenseSet<Hash> Stale;
  llvm::StringRef MainFileName, MainFileText;
  const LineMap *Lines = nullptr;
};

/// Says why \p Object cannot be one side of a merge, if so.
llvm::Error checkMergeable(llvm::StringRef Object);

/// Writes nothing if it returns an error.
llvm::Error merge(const MergeRequest &Request, llvm::raw_ostream &OS);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_MERGE_H
