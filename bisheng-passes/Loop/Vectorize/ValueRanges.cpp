//===- ValueRanges.cpp - The values that a node may have ------------------===//

#include "bisheng-passes/Loop/Vectorize/ValueRanges.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace bisheng;

ConstantRange ValueRanges::of(Node *N) {
  if (auto Known = Ranges.find(N); Known != Ranges.end())
    return Known->second;
  ConstantRange Range = compute(*N);
  Ranges.try_emplace(N, Range);
  return Range;
}

/// A node for code outside the loop, of which only the range may be asked.
Node *ValueRanges::nodeOutside(Value *V, unsigned Depth) {
  constexpr unsigned MostDepth = 12;
  if (isa<ConstantInt>(V))
    return P.G.invariant(V);
  if (Node *Known = Outside.lookup(V))
    return Known;
  auto *I = dyn_cast<Instruction>(V);
  if (Depth == MostDepth ||
      !isa_and_present<BinaryOperator, SExtInst, ZExtInst, TruncInst>(I))
    return P.G.create(Node::Load, V->getType());
  Node *N = P.G.create(Node::Operation, V->getType(),
                       map_to_vector(I->operand_values(), [&](Value *Operand) {
                         return nodeOutside(Operand, Depth + 1);
                       }));
  N->edit<OperationData>().Opcode = I->getOpcode();
  return Outside[V] = N;
}

/// What a transform's first pass may have left in the array that \p Load reads.
ConstantRange ValueRanges::ofLocal(const Node &Load) {
  ConstantRange Anything = ConstantRange::getFull(bitsOf(&Load));
  ConstantRange Stored = Anything.inverse();
  Align Whole(bitsOf(&Load) / 8);
  SmallVector<Value *> Places = {
      getUnderlyingObject(getLoadStorePointerOperand(Load.Origin))};
  if (!isa<AllocaInst>(Places.front()) ||
      getLoadStoreAlignment(Load.Origin) < Whole)
    return Anything;
  while (!Places.empty())
    for (User *U : Places.pop_back_val()->users()) {
      auto *Store = dyn_cast<StoreInst>(U);
      if (isa<GetElementPtrInst>(U))
        Places.push_back(U);
      else if (Store && Store->getValueOperand()->getType() == Load.Ty &&
               Store->getAlign() >= Whole)
        Stored = Stored.unionWith(of(nodeOutside(Store->getValueOperand(), 0)),
                                  ConstantRange::Signed);
      else if (!isa<LoadInst, LifetimeIntrinsic>(U))
        return Anything;
    }
  return Stored.isEmptySet() ? Anything : Stored;
}

ConstantRange ValueRanges::compute(Node &N) {
  ScalarEvolution &SE = P.Cx.SE;
  if (N.Kind == Node::Invariant && P.Cx.L.isLoopInvariant(N.value()))
    return SE.getSignedRange(SE.getSCEV(N.value()));
  if (N.Kind == Node::Affine && N.Uniform)
    return SE.getSignedRange(N.form().Start);
  if (N.Origin && P.isGuessed(N))
    return ConstantRange::getFull(P.GuessedBits).signExtend(32);
  if (N.Kind == Node::Load && P.FixedTrips && N.Origin)
    return ofLocal(N);
  if (N.Kind != Node::Operation ||
      !all_of(N.Operands, [](Node *Op) { return Op->Ty->isIntegerTy(); }))
    return ConstantRange::getFull(bitsOf(&N));

  SmallVector<ConstantRange, 3> Of;
  for (Node *Operand : N.Operands)
    Of.push_back(of(Operand));
  // As a shift, a range with both signs would lose its bounds.
  if (N.opcode() == Instruction::Shl && Of[1].getUnsignedMax().ult(bitsOf(&N)))
    return Of[0].multiply(ConstantRange(APInt(bitsOf(&N), 1)).shl(Of[1]));
  if (Instruction::isBinaryOp(N.opcode()))
    return Of[0].binaryOp(Instruction::BinaryOps(N.opcode()), Of[1]);
  if (Instruction::isCast(N.opcode()))
    return Of[0].castOp(Instruction::CastOps(N.opcode()), bitsOf(&N));
  if (N.opcode() == Instruction::Select)
    return Of[1].unionWith(Of[2]);
  if (ConstantRange::isIntrinsicSupported(N.intrinsic()))
    return ConstantRange::intrinsic(N.intrinsic(), Of);
  return ConstantRange::getFull(bitsOf(&N));
}

/// LLVM clears the bits of a constant that nothing looks at, which makes a
/// negative factor a huge one in all but these.
ConstantRange ValueRanges::ofLowBits(Node *N, unsigned Bits) {
  if (auto Known = LowRanges.find({N, Bits}); Known != LowRanges.end())
    return Known->second;
  ConstantRange Range = of(N).sextOrTrunc(Bits);
  if (N->isOperation(Instruction::Add) || N->isOperation(Instruction::Sub) ||
      N->isOperation(Instruction::Mul))
    Range =
        Range.intersectWith(ofLowBits(N->Operands[0], Bits)
                                .binaryOp(Instruction::BinaryOps(N->opcode()),
                                          ofLowBits(N->Operands[1], Bits)),
                            ConstantRange::Signed);
  LowRanges.try_emplace({N, Bits}, Range);
  return Range;
}

bool ValueRanges::shiftsLikeSigned(Node &Shift, unsigned Bits) {
  uint64_t Most = of(Shift.Operands[1]).getUnsignedMax().getLimitedValue();
  return Most < Bits && Bits + Most <= bitsOf(&Shift) &&
         ofLowBits(Shift.Operands[0], Bits + Most).getMinSignedBits() <= Bits;
}

bool ValueRanges::fit(ArrayRef<Node *> Values, unsigned Bits, bool Signed) {
  return all_of(Values, [&](Node *N) {
    ConstantRange Range = of(N);
    return (Signed ? Range.getMinSignedBits() : Range.getActiveBits()) <= Bits;
  });
}
