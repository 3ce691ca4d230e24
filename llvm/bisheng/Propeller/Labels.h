//===- Labels.h - What -fpropeller-label adds to a binary -------*- C++ -*-===//
//
// LLVM's block address map has no room for a function's source file, its shape
// or its callees, and can only be decoded whole. So we add two sections, which
// are not loaded. Numbers are ULEB128 unless a size is given, and texts end in
// a zero.
//
// SourcesSection holds the path of each module. FunctionsSection holds a record
// for each function, which the linker drops with the function:
//
//   u8 LabelVersion, u32 size of the rest
//   u64 hash of the path, u64 shape, stable name, u8 whether PGO knew it
//   pieces; for each:  address as wide as a pointer, size
//   blocks; for each, in the compiler's own order:
//     piece, offset in it, size, instructions, u8 BlockFlags
//     successors; for each:  index, probability out of Certain
//     calls; for each:  u32 hash of the callee's stable name, or 0
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_PROPELLER_LABELS_H
#define BISHENG_LLVM_PROPELLER_LABELS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/xxhash.h"

namespace bisheng::propeller {

inline constexpr llvm::StringLiteral SourcesSection = ".propeller.sources";
inline constexpr llvm::StringLiteral FunctionsSection = ".propeller.functions";
inline constexpr uint8_t LabelVersion = 1;
inline constexpr uint32_t Certain = 1 << 13;

enum BlockFlags : uint8_t {
  Returns = 1,
  IsLandingPad = 2,
  JumpsIndirectly = 4
};

/// What the compiler knows of a block before any layout is applied.
struct BlockFacts {
  struct Successor {
    uint32_t Index, Probability;
  };
  uint32_t Instructions = 0;
  uint8_t Flags = 0;
  llvm::SmallVector<Successor, 2> Successors;
  llvm::SmallVector<uint32_t, 2> Callees;
};

inline uint64_t hashOfPath(llvm::StringRef Path) {
  return llvm::xxh3_64bits(Path);
}

inline uint32_t hashOfCallee(llvm::StringRef StableName) {
  return static_cast<uint32_t>(llvm::xxh3_64bits(StableName)) | 1;
}

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_PROPELLER_LABELS_H
