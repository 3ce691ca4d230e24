//===- Bounds.h - Whether an access stays in its marked array ---*- C++ -*-===//

#ifndef BISHENG_PASSES_LAYOUT_BOUNDS_H
#define BISHENG_PASSES_LAYOUT_BOUNDS_H

#include "bisheng-passes/WholeProgram/PointsTo.h"

namespace bisheng::ipo {

enum class Containment {
  Proved,
  /// It is seen to leave the array.
  Disproved,
  /// It is a character of a string, in a loop that ends with the string.
  InString,
  Unknown
};

/// For an access through \p Pointer, which is in the array at \p Within.
/// \p Length is in bytes, and is a constant unless the access is to a block.
Containment containmentOf(const llvm::Use &Pointer, llvm::Value &Length,
                          const Place &Within, const PointsTo &Pointers,
                          llvm::FunctionAnalysisManager &FAM);

/// The pointer from which \p Pointer is reached by offsets alone, in \p F.
llvm::Value *originOf(llvm::Value *Pointer, llvm::Function &F,
                      llvm::FunctionAnalysisManager &FAM);

/// The bytes from that origin to \p Pointer.
const llvm::SCEV *offsetFromOrigin(llvm::Value *Pointer,
                                   llvm::ScalarEvolution &SE);

/// Whether that offset is such that \p Size bytes cannot lie in two rows.
bool isNaturallyPlaced(const llvm::Use &Pointer, uint64_t Size,
                       llvm::FunctionAnalysisManager &FAM);

/// Whether a loop takes the mark \p Row to one row after another, as no flat
/// walk does.
bool visitsRowByRow(llvm::Instruction &Row, llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_LAYOUT_BOUNDS_H
