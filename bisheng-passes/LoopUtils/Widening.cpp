//===- Widening.cpp - One operation in each lane of a vector --------------===//

#include "bisheng-passes/LoopUtils/Widening.h"
#include "bisheng-passes/Support/Assert.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace bisheng;

bool bisheng::isElementwise(const Instruction &I) {
  if (I.getType()->isPointerTy() || I.isIntDivRem())
    return false;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return isTriviallyVectorizable(Call->getIntrinsicID()) &&
           all_of(
               Call->args(),
               [&](const Value *V) { return V->getType() == I.getType(); }) &&
           none_of(seq(Call->arg_size()), [&](unsigned K) {
             return isVectorIntrinsicWithScalarOpAtArg(Call->getIntrinsicID(),
                                                       K, nullptr);
           });
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
             FreezeInst, PHINode>(I) &&
         none_of(I.operand_values(),
                 [](const Value *V) { return V->getType()->isPointerTy(); });
}

Value *bisheng::widen(IRBuilderBase &B, Instruction &I, unsigned Lanes,
                      function_ref<Value *(Value *)> VectorOf) {
  BISHENG_ASSERT(isElementwise(I) && !isa<PHINode>(I),
                 "only arithmetic is widened");
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  SmallVector<Value *, 3> Vectors;
  for (Value *Operand : Call ? Call->args() : I.operands())
    Vectors.push_back(VectorOf(Operand));
  Type *Ty = FixedVectorType::get(I.getType(), Lanes);
  if (Call)
    return B.CreateIntrinsic(Ty, Call->getIntrinsicID(), Vectors,
                             isa<FPMathOperator>(I) ? &I : nullptr);
  Instruction *Wide = I.clone();
  Wide->dropUnknownNonDebugMetadata();
  Wide->mutateType(Ty);
  for (auto [K, Vector] : enumerate(Vectors))
    Wide->setOperand(K, Vector);
  return B.Insert(Wide);
}
