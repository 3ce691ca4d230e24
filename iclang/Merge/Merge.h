//===- Merge.h - Makes one object of the old code and the new ---*- C++ -*-===//

#ifndef BISHENG_ICLANG_MERGE_MERGE_H
#define BISHENG_ICLANG_MERGE_MERGE_H

#include "iclang/Facts.h"
#include "llvm/Support/Compression.h"

namespace bisheng::iclang {

struct MergeRequest {
  /// An object with a section for each function and variable.
  struct Part {
    llvm::StringRef Object;
    LayerId Id;
    /// Null for the new compile's.
    const Layer *Old = nullptr;
  };
  /// The newest comes first, and then ever older ones.
  llvm::SmallVector<Part> Inputs;
  /// The symbols to keep, beside those that their relocations need.
  llvm::ArrayRef<Symbol> Live;
  llvm::StringRef MainFileName, MainFileText;
  llvm::DebugCompressionType Compression = llvm::DebugCompressionType::None;
};

/// Says why \p Object cannot be merged, if so.
llvm::Error checkMergeable(llvm::StringRef Object);

/// Writes nothing if it returns an error.
llvm::Error merge(const MergeRequest &Request, llvm::raw_ostream &OS);

/// Writes one that holds nothing, for the same machine as \p Model.
llvm::Error writeEmptyObject(llvm::StringRef Model, llvm::raw_ostream &OS);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_MERGE_H
