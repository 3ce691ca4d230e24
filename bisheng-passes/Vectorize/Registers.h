//===- Registers.h - Work on vectors register by register -------*- C++ -*-===//

#ifndef BISHENG_PASSES_VECTORIZE_REGISTERS_H
#define BISHENG_PASSES_VECTORIZE_REGISTERS_H

#include "llvm/IR/IRBuilder.h"

namespace bisheng {

/// The columns of \p Rows. Both counts are powers of two.
llvm::SmallVector<llvm::Value *> transpose(llvm::IRBuilderBase &B,
                                           llvm::ArrayRef<llvm::Value *> Rows);

/// The shuffles that it takes for elements of \p Bits.
unsigned shufflesToTranspose(unsigned Rows, unsigned Columns, unsigned Bits);

/// \p Whole cut into vectors of \p Length elements.
llvm::SmallVector<llvm::Value *> piecesOf(llvm::IRBuilderBase &B,
                                          llvm::Value *Whole, unsigned Length);

/// The reverse.
llvm::Value *joined(llvm::IRBuilderBase &B,
                    llvm::ArrayRef<llvm::Value *> Pieces);

/// \p V cut short, or padded with poison.
llvm::Value *withLength(llvm::IRBuilderBase &B, llvm::Value *V,
                        unsigned Wanted);

/// x86's pmaddwd, on vectors of any whole number of 128 bits.
llvm::Value *sumPairsOfProducts(llvm::IRBuilderBase &B, llvm::Value *Left,
                                llvm::Value *Right);

} // namespace bisheng

#endif // BISHENG_PASSES_VECTORIZE_REGISTERS_H
