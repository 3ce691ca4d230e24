//===- Lowering.cpp - What the target's vector unit can do ----------------===//

#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Loop/Vectorize/Accesses.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng;

bool bisheng::isScalarOperand(const Node &Operation, unsigned K) {
  if (Operation.isOperation(Node::Lookup))
    return K == 1;
  return Operation.intrinsic() &&
         isVectorIntrinsicWithScalarOpAtArg(Operation.intrinsic(), K, nullptr);
}

bool bisheng::hasVectorForm(const Node &Operation) {
  if (Operation.isOperation(Node::HighProduct))
    return Operation.Ty->isIntegerTy(32);
  if (Operation.opcode() != Instruction::Call)
    return Operation.opcode() != Instruction::GetElementPtr;
  return isTriviallyVectorizable(Operation.intrinsic()) &&
         all_of(enumerate(Operation.Operands), [&](const auto &Operand) {
           return !isScalarOperand(Operation, Operand.index()) ||
                  Operand.value()->asConstant();
         });
}

static bool hasMaskedInstruction(const LoopContext &Cx, const Node &Access) {
  auto *Ty = FixedVectorType::get(Access.Ty,
                                  Cx.Target.VectorBits / 8 / bytesOf(Access));
  Align Alignment = getLoadStoreAlignment(Access.Origin);
  return Access.Kind == Node::Load
             ? Cx.TTI.isLegalMaskedLoad(Ty, Alignment, 0)
             : Cx.TTI.isLegalMaskedStore(Ty, Alignment, 0);
}

bool bisheng::hasMaskedAccess(const LoopContext &Cx, const Node &Access) {
  return hasMaskedInstruction(Cx, Access) &&
         (Access.Kind == Node::Load || !Cx.Target.HasSlowMaskedStores);
}

bool bisheng::usesMaskedAccess(const Plan &P, const Node &Access) {
  return !Access.access().IsBuffered &&
         (hasMaskedAccess(P.Cx, Access) || llvmWouldMask(P, Access));
}

bool bisheng::readsPastMask(const LoopContext &Cx, const Node &Access) {
  return Access.Kind == Node::Load && Access.Mask &&
         !hasMaskedAccess(Cx, Access) && allowsReadAhead(Cx.F) &&
         isPowerOf2_64(bytesOf(Access));
}

int64_t bisheng::alignedBytesOf(const Plan &P, const Node &Load) {
  int64_t Bytes = P.Lanes * bytesOf(Load);
  return Load.Mask ? std::min<int64_t>(Bytes, GranuleBytes) : Bytes;
}

Permute bisheng::permuteFor(const LoopContext &Cx, const Node &Access) {

  if (bytesOf(Access) >= 4 && Cx.Target.HasWordShuffle)
    return Permute::Words8;
  return Cx.Target.HasByteShuffle ? Permute::Bytes16 : Permute::None;
}

unsigned bisheng::lanesPerPermute(const LoopContext &Cx, const Node &Access) {
  // A table has a row for each mask, so more than eight lanes are too many.
  int64_t Bytes = permuteFor(Cx, Access) == Permute::Words8 ? 32 : 16;
  return std::min<int64_t>(Bytes / bytesOf(Access), 8);
}

bool bisheng::canPack(const LoopContext &Cx, const Node &Access) {
  if (hasMaskedAccess(Cx, Access))
    return permuteFor(Cx, Access) != Permute::None;
  return Access.Kind == Node::Store
             ? allowsScratchBuffers(Cx.F)
             : allowsReadAhead(Cx.F) && permuteFor(Cx, Access) != Permute::None;
}

unsigned bisheng::scratchBytesFor(const Plan &P, const Node &Access) {
  if (Access.Kind != Node::Store)
    return 0;
  if (Access.access().PrivateCopies)
    return Access.access().PrivateCopies * tableBytes(Access);
  if (!Access.Mask || P.isScalar(&Access) || usesMaskedAccess(P, Access))
    return 0;
  // A whole group is written after the last element kept.
  if (Access.access().Packed)
    return PackingBufferBytes + 32;
  return !P.Cx.Target.HasLaneAccesses && allowsScratchBuffers(P.Cx.F)
             ? P.Lanes * bytesOf(Access)
             : 0;
}

bool bisheng::llvmWouldMask(const Plan &P, const Node &Store) {
  return P.LLVMMayVectorize && P.Cx.Target.LLVMMasksAccesses &&
         Store.Kind == Node::Store && Store.Mask && Store.form() &&
         !Store.access().Packed && hasMaskedInstruction(P.Cx, Store);
}

bool bisheng::areAlternatives(const Plan &P, const Node &A, const Node &B) {
  auto IsMaskedStore = [&](const Node &N) {
    return N.Kind == Node::Store && N.Mask && layoutOf(N) == Layout::Forward &&
           !usesMaskedAccess(P, N);
  };
  return IsMaskedStore(A) && IsMaskedStore(B) && A.Ty == B.Ty &&
         (matchNegation(A.Mask) == B.Mask || matchNegation(B.Mask) == A.Mask);
}
