//===- Overlap.h - Run-time tests that ranges are disjoint ------*- C++ -*-===//
//
// A pass decides which ranges must be disjoint, and gets the tests from here.
// Each says that a difference of two addresses lies outside an interval, modulo
// the size of the address space, so it holds wherever the ranges are.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOPUTILS_OVERLAP_H
#define BISHENG_PASSES_LOOPUTILS_OVERLAP_H

#include "bisheng-passes/Analysis/Segment.h"

#include "llvm/IR/IRBuilder.h"

namespace bisheng {

/// Refusals.def quotes this.
inline constexpr size_t MaxOverlapChecks = 48;

/// The bytes from Base + Begin up to Base + End. All three are integers.
template <typename T> struct ByteRange {
  T *Base, *Begin, *End;
};

/// Whether the sum of two ranges' lengths is known not to wrap. One comparison
/// then does in place of two.
enum class Lengths : bool { Any, Short };

/// Holds unless \p Gap is strictly between \p Low and \p High.
RuntimePredicate gapIsOutside(llvm::ScalarEvolution &SE, const llvm::SCEV *Gap,
                              const llvm::SCEV *Low, const llvm::SCEV *High);

/// These all hold only if \p X and \p Y share no byte.
llvm::SmallVector<RuntimePredicate, 2>
areDisjoint(llvm::ScalarEvolution &SE, ByteRange<const llvm::SCEV> X,
            ByteRange<const llvm::SCEV> Y, Lengths Known);

/// Emits a test that is true if they share one. Their type may be wider than
/// \p AddressTy.
llvm::Value *emitOverlapTest(llvm::IRBuilderBase &B, llvm::Type *AddressTy,
                             ByteRange<llvm::Value> X, ByteRange<llvm::Value> Y,
                             Lengths Known);

/// Emits, before the outer loop \p Rows, a test of whether \p Predicates hold
/// each time that it enters the loop of \p Cx. Returns null, and emits nothing,
/// if that cannot be known so early.
llvm::Value *emitTestForAllRows(const LoopContext &Cx,
                                const SegmentSymbols &Symbols,
                                llvm::ArrayRef<RuntimePredicate> Predicates,
                                llvm::Loop &Rows);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_OVERLAP_H
