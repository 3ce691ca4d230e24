//===- Library.h - What library calls do with their pointers ----*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_LIBRARY_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_LIBRARY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

#include <optional>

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

  /// What a string function writes through its first argument.
  enum Output {
    Nothing,
    /// Its second argument or its format, and then a zero.
    Terminated,
    /// Just as many bytes as its limit.
    Padded,
    /// A string at the end of the one that is there.
    Appended
  };

  Kind What = Other;
  /// The arguments whose product is the size of the block, or of the access.
  llvm::SmallVector<unsigned, 2> SizeArguments = {};
  /// Whether the result points into what the first argument does.
  bool ReturnsFirst = false;
  Output Writes = Nothing;
  /// The arguments that limit a string's length, and that hold a format.
  std::optional<unsigned> Limit = {}, Format = {};
  /// Whether it allocates a copy of a string.
  bool CopiesText = false;

  bool allocates() const { return What == Allocate || What == Reallocate; }
  bool takesStrings() const { return What == Text || CopiesText; }
  bool writesThrough(const llvm::Use &Argument) const;
};

/// Stands for posix_memalign during the analysis, with the signature of
/// aligned_alloc.
inline constexpr const char *AlignedAllocator = "bisheng.posix_memalign";

/// Whether \p Call is sure to reach the library's own \p Id.
bool isCallOf(const llvm::CallBase &Call, llvm::LibFunc Id,
              const llvm::TargetLibraryInfo &TLI);

LibraryCall libraryCallOf(const llvm::CallBase &Call,
                          const llvm::TargetLibraryInfo &TLI);

/// Whether the block that \p Allocation returns is filled with zeros.
bool returnsZeros(const llvm::CallBase &Allocation);

/// The product of the size arguments, if there are any and they are constants.
std::optional<int64_t> constantSizeOf(const llvm::CallBase &Call,
                                      const LibraryCall &Known);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_LIBRARY_H
