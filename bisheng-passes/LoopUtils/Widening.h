//===- Widening.h - One operation in each lane of a vector ------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOPUTILS_WIDENING_H
#define BISHENG_PASSES_LOOPUTILS_WIDENING_H

#include "llvm/IR/IRBuilder.h"

namespace bisheng {

/// Whether \p I is arithmetic on numbers that cannot fault, or a phi of
/// numbers.
bool isElementwise(const llvm::Instruction &I);

/// Emits such arithmetic on \p Lanes lanes. \p VectorOf gives each operand's.
llvm::Value *widen(llvm::IRBuilderBase &B, llvm::Instruction &I, unsigned Lanes,
                   llvm::function_ref<llvm::Value *(llvm::Value *)> VectorOf);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_WIDENING_H
