//===- Lifter.h - From instructions to terms --------------------*- C++ -*-===//

#ifndef BISHENG_PASSES_IDIOMS_LIFTER_H
#define BISHENG_PASSES_IDIOMS_LIFTER_H

#include "bisheng-passes/Idioms/Terms.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"

namespace bisheng::idioms {

using InstructionSet = llvm::SmallSetVector<llvm::Instruction *, 16>;

inline constexpr unsigned LaneWidths[] = {8, 16, 32, 64};

inline unsigned bitsOf(const llvm::Value *V) {
  return V->getType()->getScalarSizeInBits();
}

/// Whether \p Ty is an integer of one of LaneWidths, or a vector of a power of
/// two of them.
bool hasIntegerLanes(llvm::Type *Ty);

/// Whether \p V is integer arithmetic, lane by lane, that a term can stand for.
/// \p L is the innermost loop around its use, if any.
bool isLiftable(const llvm::Value *V, const llvm::Loop *L);

/// The liftable instructions of their own blocks that \p Roots are made from,
/// operands first. Returns false if they are more than \p Limit.
bool collectInputs(llvm::ArrayRef<llvm::Value *> Roots, const llvm::Loop *L,
                   const llvm::BasicBlock *Block, size_t Limit,
                   InstructionSet &Found);

class Lifter {
public:
  /// Looks into the instructions \p Inside, and into what is invariant in \p L.
  /// Other values become leaves.
  Lifter(Algebra &A, const InstructionSet &Inside, const llvm::Loop *L,
         const llvm::DataLayout &DL)
      : A(A), Inside(Inside), L(L), DL(DL) {}

  /// The value of \p V, read as signed or as unsigned.
  const Term *lift(llvm::Value *V);

private:
  const Term *lift(llvm::Value *V, bool Signed) {
    return A.wrap(lift(V), bitsOf(V), Signed);
  }
  const Term *liftValue(llvm::Value *V);
  const Term *liftLeaf(llvm::Value *V, bool IsInvariant);
  const Term *liftInstruction(llvm::Instruction &I);
  const Term *liftArithmetic(llvm::Instruction &I);
  const Term *liftIntrinsic(llvm::Instruction &I);
  const Term *liftCompare(llvm::Instruction &I);
  const Term *liftLogic(llvm::Instruction &I);
  const Term *amountOf(llvm::Instruction &Shift);

  Algebra &A;
  const InstructionSet &Inside;
  const llvm::Loop *L;
  const llvm::DataLayout &DL;
  llvm::DenseMap<llvm::Value *, const Term *> Lifted;
  unsigned InvariantsOpened = 0;
};

} // namespace bisheng::idioms

#endif // BISHENG_PASSES_IDIOMS_LIFTER_H
