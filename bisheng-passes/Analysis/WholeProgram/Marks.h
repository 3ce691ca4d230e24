//===- Marks.h - Keeps the bounds of inner arrays in the IR -----*- C++ -*-===//
//
//   p->counts[j]      becomes      mark(p + 16, "40 bytes")[j]
//   grid[i][j]        becomes      mark(grid + i, "a row of 4096 bytes")[j]
//
// Optimization turns both into sums of offsets, in which nothing tells
// counts[j - 1] from the field before it. A mark is a call of
// llvm.strip.invariant.group, which returns its argument and which every LLVM
// can compile, and no offset moves across it. A mark promises nothing: Bounds.h
// proves what stays within it. One that is lost costs only precision.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_MARKS_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_MARKS_H

#include <cstdint>
#include <optional>

namespace llvm {
class DataLayout;
class Function;
class Type;
class Value;
} // namespace llvm

namespace bisheng::ipo {

/// Rows of other sizes spread over enough of a cache's sets, and get no mark.
inline constexpr int64_t ConflictingRowMultiple = 256;

struct Mark {
  enum Kind : uint8_t {
    Member,
    /// The innermost dimension of an array of arrays.
    Row,
    /// A large member whose elements are structures or rows.
    Table,
    /// An array that is reached by a pointer to it, as in (*p)[j] or in
    /// std::array. It is a row if the program steps from one to the next.
    RowOrMember
  };
  enum Usage : uint8_t {
    /// The source subscripts the array and accesses that element at once.
    Subscript,
    /// The same in a row that is fixed, as in a[0][k], where k may run on.
    SubscriptOfFixedRow,
    /// The array decays to a pointer, which may go anywhere.
    Decay
  };

  int64_t Extent;
  Kind What;
  Usage How;

  bool mayBeRow() const { return What == Row || What == RowOrMember; }
  bool isTableOf(int64_t LeastBytes) const {
    return What == Table && Extent >= LeastBytes;
  }
};

/// Whether \p T is a large array of structures or of rows.
bool isTable(llvm::Type *T, const llvm::DataLayout &DL);

/// Marks the inner arrays of \p F, which is not yet optimized.
void markInnerArrays(llvm::Function &F);

std::optional<Mark> markOf(const llvm::Value &V);

/// Removes the marks, or just those on small locals and constants, where
/// they would hinder optimization. Returns whether there were any.
bool removeMarks(llvm::Function &F, bool OnlyHindering);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_MARKS_H
