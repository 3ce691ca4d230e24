//===- EmptyMasks.cpp - Skips accesses with no lane set -------------------===//
//
// A mask comes from a branch of the source, so a branch on it tells no more.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Dispatch/EmptyMasks.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

/// Null if \p I is no masked access.
static Value *maskOf(Instruction &I) {
  Value *Mask = nullptr;
  match(&I, m_CombineOr(m_MaskedLoad(m_Value(), m_Value(Mask), m_Value()),
                        m_MaskedStore(m_Value(), m_Value(), m_Value(Mask))));
  return Mask;
}

static bool isEnteredByTestOf(const BasicBlock &BB, const Value *Mask) {
  const BasicBlock *Before = BB.getSinglePredecessor();
  return Before && match(Before->getTerminator(),
                         m_Br(m_ICmp(m_BitCast(m_Specific(Mask)), m_Zero()),
                              m_BasicBlock(), m_BasicBlock()));
}

static void skipIfEmpty(Instruction &Access) {
  IRBuilder<> B(&Access);
  Value *Mask = maskOf(Access);
  unsigned Lanes = cast<FixedVectorType>(Mask->getType())->getNumElements();
  BasicBlock *Skipped = Access.getParent();
  Instruction *Taken =
      SplitBlockAndInsertIfThen(B.CreateIsNotNull(B.CreateBitCast(
                                    B.CreateFreeze(Mask), B.getIntNTy(Lanes))),
                                Access.getIterator(), /*Unreachable=*/false);
  if (!Access.getType()->isVoidTy()) {
    B.SetInsertPoint(&Access);
    PHINode *Loaded = B.CreatePHI(Access.getType(), 2);
    Access.replaceAllUsesWith(Loaded);
    Loaded->addIncoming(&Access, Taken->getParent());
    // A free choice for the lanes that are off would keep a register alive.
    Value *Otherwise = Access.getOperand(2);
    Loaded->addIncoming(isa<UndefValue>(Otherwise)
                            ? Constant::getNullValue(Access.getType())
                            : Otherwise,
                        Skipped);
  }
  Access.moveBefore(Taken->getIterator());
}

void bisheng::skipEmptyMasks(Function &F) {
  if (!TargetModel(F).HasSlowEmptyMasks)
    return;
  SmallVector<Instruction *> Accesses;
  for (Instruction &I : instructions(F))
    if (Value *Mask = maskOf(I); isa_and_present<Instruction>(Mask) &&
                                 !isEnteredByTestOf(*I.getParent(), Mask))
      Accesses.push_back(&I);
  for (Instruction *Access : Accesses)
    skipIfEmpty(*Access);
}
