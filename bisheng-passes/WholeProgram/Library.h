//===- Library.h - What library calls do with their pointers ----*- C++ -*-===//

#ifndef BISHENG_PASSES_WHOLEPROGRAM_LIBRARY_H
#define BISHENG_PASSES_WHOLEPROGRAM_LIBRARY_H

#include "llvm/ADT/SmallVector.h"
#include <optional>

namespace llvm {
class CallBase;
class TargetLibraryInfo;
} // namespace llvm

namespace bisheng::ipo {

struct LibraryCall {
  enum Kind {
    /// Not a function that we know.
    Other,
    Allocate,
    Reallocate,
    Free,
    /// Takes each pointer for a string, and keeps none.
    Text,
    /// Keeps no pointer for which LLVM says so, and may use all their bytes.
    Bytes
  };

  Kind What = Other;
  /// The arguments whose product is the size of the block, or of the access.
  llvm::SmallVector<unsigned, 2> SizeArguments = {};
  /// Whether the result points into what the first argument does.
  bool ReturnsFirst = false;
  /// Whether it may write through its first argument, if it is Text.
  bool WritesFirst = false;
  /// Whether it allocates a copy of a string.
  bool CopiesText = false;
};

/// Stands for posix_memalign during the analysis, with the signature of
/// aligned_alloc.
inline constexpr const char *AlignedAllocator = "bisheng.posix_memalign";

LibraryCall libraryCallOf(const llvm::CallBase &Call,
                          const llvm::TargetLibraryInfo &TLI);

/// The product of the size arguments, if there are any and they are constants.
std::optional<int64_t> constantSizeOf(const llvm::CallBase &Call,
                                      const LibraryCall &Known);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_WHOLEPROGRAM_LIBRARY_H
