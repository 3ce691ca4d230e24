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

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_LAYOUT_BOUNDS_H
