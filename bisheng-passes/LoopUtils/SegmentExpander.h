//===- SegmentExpander.h - Code for a segment's first values ----*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOPUTILS_SEGMENTEXPANDER_H
#define BISHENG_PASSES_LOOPUTILS_SEGMENTEXPANDER_H

#include "bisheng-passes/Analysis/Segment.h"
#include "bisheng-passes/Target/VectorBuilder.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace bisheng {

/// Where a loop stands between two iterations.
struct LoopState {
  llvm::Value *IterationsBefore = nullptr;
  /// The value of each header phi, in their order.
  llvm::SmallVector<llvm::Value *> Phis;
};

/// Computes expressions over SegmentSymbols for the segment that begins in one
/// state. Results are reused, so each must be asked for where the earlier ones
/// dominate. Nothing that it emits can fault or overflow into poison.
///
/// SCEVExpander cannot do this, as it would place code by a dominator tree and
/// a loop nest that no longer describe the function.
class SegmentExpander {
public:
  /// \p Outer expands the induction variables of enclosing loops, at the end of
  /// \p Preheader.
  SegmentExpander(LoopContext &Cx, const SegmentSymbols &Symbols,
                  VectorBuilder &B, llvm::SCEVExpander &Outer,
                  llvm::BasicBlock &Preheader, const LoopState &State);

  void setLength(llvm::Value *Length) { Expanded[Symbols.length()] = Length; }

  llvm::Value *expand(const llvm::SCEV *S);

  /// The value of a header phi, of an invariant or of an instruction that
  /// computes from those alone.
  llvm::Value *firstValueOf(llvm::Value *V);

  /// The value of \p Form after \p Iterations more.
  llvm::Value *valueAfter(AffineForm Form, llvm::Value *Iterations);

  /// Whether \p C holds in the first iteration.
  llvm::Value *holds(const RuntimePredicate &C);

  /// A number of iterations, from the first, through which \p C holds. It is
  /// zero only if \p C is false at once.
  llvm::Value *iterationsWhile(const RuntimePredicate &C);

private:
  llvm::Value *expandOuter(const llvm::SCEVAddRecExpr &Rec);
  llvm::Value *expandUncached(const llvm::SCEV *S);

  LoopContext &Cx;
  const SegmentSymbols &Symbols;
  VectorBuilder &B;
  llvm::SCEVExpander &Outer;
  llvm::BasicBlock &Preheader;
  llvm::DenseMap<const llvm::SCEV *, llvm::Value *> Expanded;
  llvm::DenseMap<llvm::Value *, llvm::Value *> FirstValues;
};

/// \p Base plus \p Offset, for integers and pointers alike.
llvm::Value *createAdvance(VectorBuilder &B, llvm::Value *Base,
                           llvm::Value *Offset);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_SEGMENTEXPANDER_H
