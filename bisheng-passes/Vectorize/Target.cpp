//===- Target.cpp - What the target's vector unit can do ------------------===//

#include "bisheng-passes/Vectorize/Target.h"
#include "bisheng-passes/Vectorize/Accesses.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng;

unsigned bisheng::vectorBits(const LoopContext &Cx) {
  return Cx.TTI.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector)
      .getFixedValue();
}

bool bisheng::isAArch64(const LoopContext &Cx) {
  return Cx.F.getParent()->getTargetTriple().isAArch64();
}

bool bisheng::isScalarOperand(const Node &Operation, unsigned K) {
  if (Operation.isOperation(Node::Lookup))
    return K == 1;
  return Operation.Intrinsic &&
         isVectorIntrinsicWithScalarOpAtArg(Operation.Intrinsic, K, nullptr);
}

bool bisheng::hasVectorForm(const Node &Operation) {
  if (Operation.isOperation(Node::HighProduct))
    return Operation.Ty->isIntegerTy(32);
  if (Operation.Opcode != Instruction::Call)
    return Operation.Opcode != Instruction::GetElementPtr;
  return isTriviallyVectorizable(Operation.Intrinsic) &&
         all_of(enumerate(Operation.Operands), [&](const auto &Operand) {
           return !isScalarOperand(Operation, Operand.index()) ||
                  Operand.value()->asConstant();
         });
}

static bool hasMaskedInstruction(const LoopContext &Cx, const Node &Access) {
  auto *Ty =
      FixedVectorType::get(Access.Ty, vectorBits(Cx) / 8 / bytesOf(Access));
  Align Alignment = getLoadStoreAlignment(Access.Origin);
  return Access.Kind == Node::Load
             ? Cx.TTI.isLegalMaskedLoad(Ty, Alignment, 0)
             : Cx.TTI.isLegalMaskedStore(Ty, Alignment, 0);
}

/// AMD's processors take some twenty cycles for a masked store of AVX, and code
/// for no processor in particular may well run on one.
static bool storesSlowlyUnderMask(const LoopContext &Cx) {
  StringRef CPU = Cx.F.getFnAttribute("target-cpu").getValueAsString();
  StringRef Tuning = Cx.F.getFnAttribute("tune-cpu").getValueAsString();
  if (!Tuning.empty() && Tuning != "generic")
    CPU = Tuning;
  return !isAArch64(Cx) && !Cx.hasFeature("+avx512vl") &&
         (CPU.starts_with("x86-64") || CPU.starts_with("znver") ||
          CPU.starts_with("bdver") || CPU.starts_with("btver"));
}

bool bisheng::hasMaskedAccess(const LoopContext &Cx, const Node &Access) {
  return hasMaskedInstruction(Cx, Access) &&
         (Access.Kind == Node::Load || !storesSlowlyUnderMask(Cx));
}

bool bisheng::usesMaskedAccess(const Plan &P, const Node &Access) {
  return !Access.IsBuffered &&
         (hasMaskedAccess(P.Cx, Access) || rivalMasks(P, Access));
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

bool bisheng::mayTagPointers(const LoopContext &Cx) {
  return isAArch64(Cx) && Cx.IndexTy->isIntegerTy(64);
}

Permute bisheng::permuteFor(const LoopContext &Cx, const Node &Access) {
  if (isAArch64(Cx))
    return Permute::Bytes16;
  if (bytesOf(Access) >= 4 && Cx.hasFeature("+avx2"))
    return Permute::Words8;
  return Cx.hasFeature("+ssse3") ? Permute::Bytes16 : Permute::None;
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
  if (Access.PrivateCopies)
    return Access.PrivateCopies * tableBytes(Access);
  if (!Access.Mask || P.isScalar(&Access) || usesMaskedAccess(P, Access))
    return 0;
  // A whole group is written after the last element kept.
  if (Access.Packed)
    return PackingBufferBytes + 32;
  return !isAArch64(P.Cx) && allowsScratchBuffers(P.Cx.F)
             ? P.Lanes * bytesOf(Access)
             : 0;
}

bool bisheng::rivalMasks(const Plan &P, const Node &Store) {
  return P.HasRival && Store.Kind == Node::Store && Store.Mask && Store.Form &&
         !Store.Packed && hasMaskedInstruction(P.Cx, Store);
}

bool bisheng::areAlternatives(const Plan &P, const Node &A, const Node &B) {
  auto IsMaskedStore = [&](const Node &N) {
    return N.Kind == Node::Store && N.Mask && layoutOf(N) == Layout::Forward &&
           !usesMaskedAccess(P, N);
  };
  return IsMaskedStore(A) && IsMaskedStore(B) && A.Ty == B.Ty &&
         (matchNegation(A.Mask) == B.Mask || matchNegation(B.Mask) == A.Mask);
}
