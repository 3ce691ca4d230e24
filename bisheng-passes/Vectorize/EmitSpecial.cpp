//===- EmitSpecial.cpp - Operations that IR has no instruction for --------===//

#include "bisheng-passes/Vectorize/Chunk.h"
#include "bisheng-passes/Vectorize/Registers.h"
#include "bisheng-passes/Vectorize/Target.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;
using namespace bisheng;

Value *ChunkEmitter::emitHighProduct(ArrayRef<Value *> Operands) {
  Type *Ty = Operands[0]->getType();
  unsigned Bits = Ty->getScalarSizeInBits();
  auto Product = [&](function_ref<Value *(Value *)> Widen) {
    auto Wide = map_to_vector(Operands, Widen);
    return B.CreateAdd(B.CreateMul(Wide[0], Wide[1]), Wide[2]);
  };
  if (!Ty->isVectorTy() || isAArch64(P.Cx))
    return B.CreateTrunc(B.CreateLShr(Product([&](Value *V) {
                                        return B.CreateZExt(
                                            V, Ty->getExtendedType());
                                      }),
                                      Bits),
                         Ty);

  // x86 multiplies every other lane.
  unsigned Count = cast<FixedVectorType>(Ty)->getNumElements();
  Type *Pairs = FixedVectorType::get(B.getInt64Ty(), Count / 2);
  auto EvenLanes = [&](Value *V) {
    return B.CreateAnd(B.CreateBitCast(V, Pairs), UINT32_MAX);
  };
  Value *Even = Product(EvenLanes);
  Value *Odd = Product([&](Value *V) {
    return V == Operands[0] || !getSplatValue(V)
               ? B.CreateLShr(B.CreateBitCast(V, Pairs), Bits)
               : EvenLanes(V);
  });
  SmallVector<int> HighHalves;
  for (unsigned Lane = 0; Lane < Count; ++Lane)
    HighHalves.push_back(int(Lane % 2 * Count + (Lane | 1)));
  return B.CreateShuffleVector(B.CreateBitCast(Even, Ty),
                               B.CreateBitCast(Odd, Ty), HighHalves);
}

Value *ChunkEmitter::emitLookup(Value *Indices, Value *Entries) {
  constexpr unsigned Bytes = 16;
  static constexpr Intrinsic::ID ByRegisters[] = {
      Intrinsic::aarch64_neon_tbl1, Intrinsic::aarch64_neon_tbl2,
      Intrinsic::aarch64_neon_tbl3, Intrinsic::aarch64_neon_tbl4};
  unsigned Count = cast<FixedVectorType>(Indices->getType())->getNumElements();
  SmallVector<Value *> Tables = piecesOf(B, Entries, Bytes);
  SmallVector<Value *> Found;
  for (Value *Index : piecesOf(
           B, B.CreateFreeze(withLength(B, Indices, alignTo(Count, Bytes))),
           Bytes)) {
    Type *Ty = Index->getType();
    if (isAArch64(P.Cx)) {
      SmallVector<Value *> Arguments(Tables);
      Arguments.push_back(Index);
      Found.push_back(
          B.CreateIntrinsic(Ty, ByRegisters[Tables.size() - 1], Arguments));
      continue;
    }
    // A negative index yields zero, so each register holds how it differs from
    // the one before, and those up to the index's own add up to its entry.
    Value *Sum = Constant::getNullValue(Ty);
    for (auto [K, Table] : enumerate(Tables))
      Sum = B.CreateXor(
          B.CreateIntrinsic(
              Intrinsic::x86_ssse3_pshuf_b_128,
              {K ? B.CreateXor(Table, Tables[K - 1]) : Table,
               B.CreateSub(Index, ConstantInt::get(Ty, K * Bytes))}),
          Sum);
    Found.push_back(Sum);
  }
  return withLength(B, joined(B, Found), Count);
}

Value *ChunkEmitter::emitRepeatingLoad(const Node &N) {
  unsigned Count = N.Run ? Lanes / N.Run : N.Period;
  Value *Address =
      N.Run ? affineAfter(N.Form, B.CreateLShr(Index->Now, Log2_32(N.Run)))
            : inSetUp([&] { return First.expand(N.Table.Base); });
  SmallVector<int> Elements;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    Elements.push_back(int(N.Run ? Lane / N.Run : Lane % N.Period));
  return B.CreateShuffleVector(
      B.CreateAlignedLoad(FixedVectorType::get(N.Ty, Count), Address,
                          alignmentOf(N)),
      Elements);
}
