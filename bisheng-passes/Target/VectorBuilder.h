//===- VectorBuilder.h - Emits what IR has no word for ----------*- C++ -*-===//

#ifndef BISHENG_PASSES_TARGET_VECTORBUILDER_H
#define BISHENG_PASSES_TARGET_VECTORBUILDER_H

#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/IR/IRBuilder.h"

namespace bisheng {

/// An IRBuilder that also emits vector operations in the form that the target's
/// back end does best with.
class VectorBuilder : public llvm::IRBuilder<> {
  using Value = llvm::Value;
  using Values = llvm::SmallVector<Value *>;

public:
  using IRBuilder::IRBuilder;

  /// \p Count lanes of \p V, from \p First.
  Value *slice(Value *V, unsigned First, unsigned Count);
  /// \p Whole cut into vectors of \p Length elements, and the reverse.
  Values piecesOf(Value *Whole, unsigned Length);
  Value *joined(llvm::ArrayRef<Value *> Pieces);
  /// \p V cut short, or padded with poison.
  Value *withLength(Value *V, unsigned Wanted);

  /// Every \p Stride-th element of \p Whole, from \p First.
  Value *deinterleave(Value *Whole, unsigned First, unsigned Stride);

  /// The columns of \p Rows. Both counts are powers of two.
  Values transpose(llvm::ArrayRef<Value *> Rows);
  /// Likewise for each square that the vectors form side by side.
  Values transposeSquares(llvm::ArrayRef<Value *> Rows);

  /// The bytes at \p Indices of up to four \p Tables of 16. Both have any
  /// length that the target's shuffle takes.
  Value *shuffleBytes(llvm::ArrayRef<Value *> Tables, Value *Indices);
  /// The same for any number of indices, and a table of up to 64 bytes.
  Value *lookUp(Value *Entries, Value *Indices);
  /// Across a 256-bit register.
  Value *shuffleWords(Value *Words, Value *Indices);

  /// Accesses to the lanes in \p Mask, in vectors that the target can mask.
  /// The other lanes of a load are poison. \p Annotate sees each access.
  using Annotator = llvm::function_ref<void(llvm::Instruction &)>;
  Value *loadLanes(llvm::Type *Ty, Value *Address, llvm::Align Alignment,
                   Value *Mask, Annotator Annotate = nullptr);
  void storeLanes(Value *Stored, Value *Address, llvm::Align Alignment,
                  Value *Mask, Annotator Annotate = nullptr);

  /// An integer with the same number of equal bits for each lane of \p Mask.
  Value *maskToInteger(Value *Mask);
  /// The lanes in \p Mask, as an i32.
  Value *countLanes(Value *Mask);

  /// The upper half of `X * Y + Addend`, computed without signs in twice the
  /// width.
  Value *highProduct(Value *X, Value *Y, Value *Addend);
  /// x86's pmaddwd, on vectors of any whole number of 128 bits.
  Value *sumPairsOfProducts(Value *Left, Value *Right);

private:
  TargetModel target() const {
    return TargetModel(*GetInsertBlock()->getParent());
  }
  Value *shuffleHalves(llvm::ArrayRef<Value *> Tables, Value *Indices);
  /// Calls \p Access with the first lane, address, alignment and mask of each
  /// piece.
  void forEachMaskedPiece(
      llvm::Type *Ty, Value *Address, llvm::Align Alignment, Value *Mask,
      llvm::function_ref<void(unsigned, Value *, llvm::Align, Value *)> Access);
  Values interleaveHalves(Values Parts, unsigned Side, bool WithinSquares);
};

/// The shuffles that transpose() takes for elements of \p Bits.
unsigned shufflesToTranspose(unsigned Rows, unsigned Columns, unsigned Bits);

} // namespace bisheng

#endif // BISHENG_PASSES_TARGET_VECTORBUILDER_H
