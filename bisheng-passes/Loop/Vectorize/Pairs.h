//===- Pairs.h - Two floats that only travel together -----------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_PAIRS_H
#define BISHENG_PASSES_LOOP_VECTORIZE_PAIRS_H

namespace llvm {
class Loop;
} // namespace llvm

namespace bisheng {

/// Gives each half of the `<2 x float>` values in \p L a variable of its own,
/// unless the loop has none or computes with one as a vector. \p L must be in
/// simplified and LCSSA form, and stays so. Returns whether it changed.
bool splitPairs(llvm::Loop &L);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_PAIRS_H
