//===- EmitOperations.cpp - Arithmetic in lockstep ------------------------===//

#include "bisheng-passes/Loop/Nest/Emitter.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace bisheng::nests {

Value *Emitter::emitIndex(const Node &Index, unsigned Copy) {
  bool IsPointer = Index.Ty->isPointerTy();
  Type *Ty = IsPointer ? B.getInt64Ty() : Index.Ty;
  Value *V = B.CreateTrunc(evaluate(Index.Form, Copy), Ty);
  if (S.variesByLane(&Index)) {
    Value *Step = B.CreateTrunc(
        Sc.evaluate(Index.Form.coefficientOf(S.LaneLoop->Counter)), Ty);
    SmallVector<Constant *> Numbers;
    for (unsigned K = 0; K < S.Lanes; ++K)
      Numbers.push_back(ConstantInt::get(Ty, K, false, /*ImplicitTrunc=*/true));
    Value *Offsets = B.CreateMul(B.CreateVectorSplat(S.Lanes, Step),
                                 ConstantVector::get(Numbers));
    V = B.CreateAdd(B.CreateVectorSplat(S.Lanes, V), Offsets);
  }
  return IsPointer ? B.CreatePtrAdd(valueOf(Index.base(), Copy), V) : V;
}

static Instruction *cloneWith(VectorBuilder &B, const Instruction &Origin,
                              ArrayRef<Value *> Operands, Type *Ty) {
  Instruction *Copy = Origin.clone();
  for (auto [K, Operand] : enumerate(Operands))
    Copy->setOperand(K, Operand);
  Copy->mutateType(Ty);
  // It may now run where the source's did not.
  Copy->dropUBImplyingAttrsAndMetadata();
  return B.Insert(Copy);
}

/// The library reports a negative argument, and chooses the NaN.
Value *Emitter::emitSquareRoot(const Node &Call, unsigned Copy) {
  Value *X = vectorOf(Call.Operands[0], Copy);
  State Roots = {B.CreateUnaryIntrinsic(Intrinsic::sqrt, X, Call.Origin)};
  Value *Negative =
      within(B.CreateFCmpOLT(X, Constant::getNullValue(X->getType())));
  Sc.emitIf(anyOf(Negative), Roots, [&] {
    forEachLane(Roots, [&](Emitter &, Value *Which, State &Own) {
      Sc.emitIf(B.CreateExtractElement(Negative, Which), Own, [&] {
        Value *Root = cloneWith(B, *Call.Origin,
                                B.CreateExtractElement(X, Which), Call.Ty);
        Own[0] = B.CreateInsertElement(Own[0], Root, Which);
      });
    });
  });
  return Roots[0];
}

Value *Emitter::emitVectorCall(const Node &Call, unsigned Copy) {
  if (Call.Kind == Node::ErrnoCall)
    return emitSquareRoot(Call, Copy);
  Intrinsic::ID ID = cast<CallInst>(Call.Origin)->getIntrinsicID();
  bool HasVectorForm = isTriviallyVectorizable(ID);
  SmallVector<Value *> Arguments;
  for (auto [K, Operand] : enumerate(Call.Operands)) {
    bool StaysScalar =
        HasVectorForm && isVectorIntrinsicWithScalarOpAtArg(ID, K, nullptr);
    Arguments.push_back(StaysScalar ? valueOf(Operand, Copy)
                                    : vectorOf(Operand, Copy));
    HasVectorForm &= !StaysScalar || !S.variesByLane(Operand);
  }
  if (HasVectorForm)
    return B.CreateIntrinsic(typeOf(&Call), ID, Arguments,
                             isa<FPMathOperator>(Call.Origin) ? Call.Origin
                                                              : nullptr);
  Value *All = PoisonValue::get(typeOf(&Call));
  for (unsigned K = 0; K < S.Lanes; ++K) {
    State Own = map_to_vector(Arguments, [&](Value *V) {
      return V->getType()->isVectorTy() ? B.CreateExtractElement(V, K) : V;
    });
    All =
        B.CreateInsertElement(All, cloneWith(B, *Call.Origin, Own, Call.Ty), K);
  }
  return All;
}

Value *Emitter::emitOperation(const Node &Op, unsigned Copy) {
  const Instruction &Origin = *Op.Origin;
  B.SetCurrentDebugLocation(Origin.getDebugLoc());
  bool IsVector = S.variesByLane(&Op);
  if (IsVector && isa<CallInst>(Origin))
    return emitVectorCall(Op, Copy);
  SmallVector<Value *> Operands;
  for (const Node *Operand : Op.Operands)
    Operands.push_back(isa<GetElementPtrInst>(Origin)
                           ? valueOf(Operand, Copy)
                           : valueAs(&Op, Operand, Copy));
  if (IsVector && Mask && Origin.isIntDivRem() &&
      !PatternMatch::match(Operands[1], PatternMatch::m_StrictlyPositive()))
    Operands[1] =
        B.CreateSelect(Mask, Operands[1], ConstantInt::get(typeOf(&Op), 1));
  Value *Result = cloneWith(B, Origin, Operands, typeOf(&Op));
  if (auto *I = dyn_cast<Instruction>(Result);
      I && choosesByTest(*I) && !Sc.N.Public.contains(&Origin))
    keepBranchless(*I);
  return Result;
}

} // namespace bisheng::nests
