//===- ValueRanges.h - The values that a node may have ----------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_VALUERANGES_H
#define BISHENG_PASSES_LOOP_VECTORIZE_VALUERANGES_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"

#include "llvm/IR/ConstantRange.h"

namespace bisheng {

inline unsigned bitsOf(const Node *N) { return N->Ty->getIntegerBitWidth(); }

/// Ranges hold under the plan's guess, and do not rest on flags such as nsw.
class ValueRanges {
public:
  explicit ValueRanges(Plan &P) : P(P) {}

  llvm::ConstantRange of(Node *N);
  bool fit(llvm::ArrayRef<Node *> Values, unsigned Bits, bool Signed);

  /// Whether the low \p Bits of a shift to the right are those of an arithmetic
  /// shift in that width.
  bool shiftsLikeSigned(Node &Shift, unsigned Bits);

  /// For when the guess has changed.
  void forget() {
    Ranges.clear();
    LowRanges.clear();
  }

private:
  llvm::ConstantRange compute(Node &N);
  llvm::ConstantRange ofLocal(const Node &Load);
  llvm::ConstantRange ofLowBits(Node *N, unsigned Bits);
  Node *nodeOutside(llvm::Value *V, unsigned Depth);

  Plan &P;
  llvm::DenseMap<llvm::Value *, Node *> Outside;
  llvm::DenseMap<Node *, llvm::ConstantRange> Ranges;
  llvm::DenseMap<std::pair<Node *, unsigned>, llvm::ConstantRange> LowRanges;
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_VALUERANGES_H
