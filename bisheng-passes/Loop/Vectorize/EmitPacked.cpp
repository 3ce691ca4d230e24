//===- EmitPacked.cpp - Filters and expansions ----------------------------===//
//
// Each group of up to eight lanes looks its mask up in a table of shuffles. A
// filter must write nothing past its last element: it uses a masked store, or
// else fills a buffer on the stack that is copied out when the segment ends.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Chunk.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Target/VectorBuilder.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng;

/// For each mask, where each part of the result comes from. A lane has
/// \p PartsPerLane parts, which are what the instruction moves. \p InMemory is
/// added to as many leading parts as are read or written.
static SmallVector<uint8_t> shuffleRows(bool Expands, unsigned GroupLanes,
                                        unsigned PartsPerLane,
                                        uint8_t InMemory) {
  SmallVector<uint8_t> Rows(GroupLanes * PartsPerLane << GroupLanes);
  for (unsigned Mask = 0; Mask < 1U << GroupLanes; ++Mask)
    for (unsigned Lane = 0, Packed = 0; Lane < GroupLanes; ++Lane) {
      if (!(Mask >> Lane & 1))
        continue;
      auto [To, From] =
          Expands ? std::pair(Lane, Packed) : std::pair(Packed, Lane);
      uint8_t *Row = &Rows[Mask * GroupLanes * PartsPerLane];
      for (unsigned Part = 0; Part < PartsPerLane; ++Part) {
        Row[To * PartsPerLane + Part] |= From * PartsPerLane + Part;
        Row[Packed * PartsPerLane + Part] |= InMemory;
      }
      ++Packed;
    }
  return Rows;
}

/// A permute of words ignores the sign of its indices, so there the row also
/// serves as the mask of the access.
Value *ChunkEmitter::shuffleRow(const Node &N, Value *Bits) {
  bool ByWords = permuteFor(P.Cx, N) == Permute::Words8;
  bool Expands = N.Kind == Node::Load;
  unsigned GroupLanes = lanesPerPermute(P.Cx, N);
  unsigned PartsPerLane = bytesOf(N) / (ByWords ? 4 : 1);
  Value *Table =
      tableNamed((Expands ? "expand." : "filter.") + Twine(GroupLanes) + "x" +
                     Twine(PartsPerLane) + (ByWords ? ".words" : ".bytes"),
                 [&] {
                   return shuffleRows(Expands, GroupLanes, PartsPerLane,
                                      ByWords ? 0x80 : 0);
                 });
  auto *RowTy = FixedVectorType::get(B.getInt8Ty(), GroupLanes * PartsPerLane);
  Value *Row =
      B.CreateAlignedLoad(RowTy, B.CreateGEP(RowTy, Table, Bits), Align(8));
  return ByWords ? B.CreateSExt(Row, RowTy->getWithNewBitWidth(32)) : Row;
}

/// \p V, a vector, with the same bits in another type.
static Value *reinterpret(VectorBuilder &B, Value *V, Type *To) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  if (V->getType()->isPtrOrPtrVectorTy())
    V = B.CreatePtrToInt(V, DL.getIntPtrType(V->getType()));
  return To->isPtrOrPtrVectorTy()
             ? B.CreateIntToPtr(B.CreateBitCast(V, DL.getIntPtrType(To)), To)
             : B.CreateBitCast(V, To);
}

/// Takes and returns a vector with the type of \p Row.
Value *ChunkEmitter::permute(const Node &N, Value *Group, Value *Row) {
  if (permuteFor(P.Cx, N) == Permute::Words8)
    return B.shuffleWords(Group, Row);
  return B.shuffleBytes(B.withLength(Group, 16), Row);
}

/// The bits of \p N's mask for \p Count lanes from \p Lane, as an index.
Value *ChunkEmitter::groupBits(const Node &N, unsigned Lane, unsigned Count) {
  Type *Ty = B.getIntNTy(Count);
  // With a register for each group, joining the masks would be wasted.
  Value *Bits =
      permuteFor(P.Cx, N) == Permute::Words8
          ? B.CreateBitCast(B.slice(vectorOf(N.Mask), Lane, Count), Ty)
          : B.CreateTrunc(B.CreateLShr(bitsOf(N.Mask), Lane), Ty);
  return B.CreateZExt(Bits, P.Cx.IndexTy);
}

/// The number of ones in \p Bits, which are at most eight.
Value *ChunkEmitter::countBits(Value *Bits) {
  if (P.Cx.Target.HasPopCount)
    return B.CreateUnaryIntrinsic(Intrinsic::ctpop, Bits);
  Value *Table = tableNamed("ones", [] {
    return map_to_vector(seq(256U),
                         [](unsigned V) { return uint8_t(popcount(V)); });
  });
  return B.CreateZExt(B.CreateLoad(B.getInt8Ty(), B.CreatePtrAdd(Table, Bits)),
                      P.Cx.IndexTy);
}

/// Splits \p N's lanes, and advances its counter past them.
SmallVector<ChunkEmitter::Group> ChunkEmitter::groupsOf(const Node &N,
                                                        unsigned GroupLanes) {
  Variable &Used = *VariablesOf[N.Operands.back()].front();
  SmallVector<Group> Groups;
  Used.Next = Used.Now;
  for (unsigned Lane = 0; Lane < Lanes; Lane += GroupLanes) {
    Value *Bits = groupBits(N, Lane, GroupLanes);
    Groups.push_back(
        {Lane, Bits, Used.Next, GroupLanes == 1 ? Bits : countBits(Bits)});
    Used.Next = B.CreateAdd(Used.Next, Groups.back().Count);
  }
  return Groups;
}

/// The counter's accesses advance it, if any are left.
void ChunkEmitter::emitCounter(const Node &N) {
  Variable &Used = addVariable(&N, Constant::getNullValue(P.Cx.IndexTy));
  if (ArrayRef(N.Users) == N.members())
    Used.Next = B.CreateAdd(
        Used.Now, B.CreateZExtOrTrunc(
                      B.CreateUnaryIntrinsic(Intrinsic::ctpop, bitsOf(N.Mask)),
                      P.Cx.IndexTy));
}

/// Which parts of a group that uses \p Count lanes are in memory.
static Value *partsInMemory(VectorBuilder &B, Value *Row, Value *Count,
                            int64_t LaneBytes) {
  auto *Ty = cast<FixedVectorType>(Row->getType());
  if (Ty->getScalarSizeInBits() == 32)
    return B.CreateIsNeg(Row);
  Value *Bytes =
      B.CreateMul(B.CreateTrunc(Count, B.getInt8Ty()), B.getInt8(LaneBytes));
  return B.CreateICmpSLT(B.CreateStepVector(Ty),
                         B.CreateVectorSplat(Ty->getNumElements(), Bytes));
}

/// The bytes at \p Row from \p Address, where the source reads only the first
/// \p Bytes. Those lie in two aligned vectors at most.
Value *ChunkEmitter::emitUnalignedLookup(Value *Address, Value *Bytes,
                                         Value *Row) {
  Type *Ty = FixedVectorType::get(B.getInt8Ty(), GranuleBytes);
  auto GranuleOf = [&](Value *Byte) {
    return emitGranuleLoad(
        Ty,
        B.CreateIntrinsic(Byte->getType(), Intrinsic::ptrmask,
                          {Byte, ConstantInt::getSigned(
                                     P.Cx.IndexTy, -int64_t(GranuleBytes))}),
        B.CreateIsNotNull(Bytes));
  };
  Value *Low = B.CreateFreeze(GranuleOf(Address));
  Value *High = B.CreateFreeze(GranuleOf(B.CreatePtrAdd(
      Address, B.CreateSub(Bytes, ConstantInt::get(P.Cx.IndexTy, 1)))));
  Value *Offset =
      B.CreateAnd(B.CreatePtrToInt(Address, B.getInt8Ty()), GranuleBytes - 1);
  Value *Indices = B.CreateAdd(B.withLength(Row, GranuleBytes),
                               B.CreateVectorSplat(GranuleBytes, Offset));
  return B.withLength(B.shuffleBytes({Low, High}, B.CreateFreeze(Indices)),
                      cast<FixedVectorType>(Row->getType())->getNumElements());
}

Value *ChunkEmitter::emitPackedLoad(const Node &N) {
  unsigned GroupLanes = lanesPerPermute(P.Cx, N);
  bool PastMask = readsPastMask(P.Cx, N);
  Value *Start = PastMask
                     ? hiddenStartOf(N)
                     : inSetUp([&] { return First.expand(N.form().Start); });
  SmallVector<Group> Groups = groupsOf(N, GroupLanes);
  auto LoadGroup = [&](const Group &Each) {
    Value *Address = B.CreateGEP(N.Ty, Start, Each.Before);
    Value *Row = shuffleRow(N, Each.Bits);
    if (PastMask)
      return emitUnalignedLookup(
          Address,
          B.CreateMul(Each.Count, ConstantInt::get(P.Cx.IndexTy, bytesOf(N))),
          Row);
    Value *Packed =
        B.CreateMaskedLoad(Row->getType(), Address, alignmentOf(N),
                           partsInMemory(B, Row, Each.Count, bytesOf(N)),
                           Constant::getNullValue(Row->getType()));
    return permute(N, B.CreateFreeze(Packed), Row);
  };
  auto LoadAll = [&] {
    return B.joined(map_to_vector(Groups, [&](const Group &Each) {
      return reinterpret(B, LoadGroup(Each),
                         FixedVectorType::get(N.Ty, GroupLanes));
    }));
  };
  return PastMask ? LoadAll() : emitIfAnyLane(N, LoadAll);
}

void ChunkEmitter::emitPackedStore(const Node &N) {
  // Lanes outside the mask may be poison, which a permute would spread.
  Value *Stored = B.CreateFreeze(vectorOf(N.Operands[0]));
  Value *Start = N.access().IsBuffered
                     ? BufferOf[&N] = addBuffer(scratchBytesFor(P, N))
                     : inSetUp([&] { return First.expand(N.form().Start); });
  unsigned GroupLanes =
      permuteFor(P.Cx, N) == Permute::None ? 1 : lanesPerPermute(P.Cx, N);
  SmallVector<Group> Groups = groupsOf(N, GroupLanes);
  auto StoreGroup = [&](const Group &Each) {
    Value *Address = B.CreateGEP(N.Ty, Start, Each.Before);
    if (GroupLanes == 1) {
      B.CreateStore(B.CreateExtractElement(Stored, Each.Lane), Address);
      return;
    }
    Value *Row = shuffleRow(N, Each.Bits);
    Value *Packed = permute(
        N,
        reinterpret(B, B.slice(Stored, Each.Lane, GroupLanes), Row->getType()),
        Row);
    if (N.access().IsBuffered)
      B.CreateAlignedStore(Packed, Address, Align(bytesOf(N)));
    else
      B.CreateMaskedStore(Packed, Address, alignmentOf(N),
                          partsInMemory(B, Row, Each.Count, bytesOf(N)));
  };
  auto StoreAll = [&]() -> Value * {
    for_each(Groups, StoreGroup);
    return nullptr;
  };
  N.access().IsBuffered ? StoreAll() : emitIfAnyLane(N, StoreAll);
}

void ChunkEmitter::flushPackedStore(const Node &N) {
  Value *Buffer = BufferOf.lookup(&N);
  if (!Buffer)
    return;
  Value *Count = VariablesOf[N.Operands.back()].front()->Final;
  Value *Start = inSetUp([&] { return First.expand(N.form().Start); });
  // With nothing kept, the destination need not be a valid pointer.
  emitIf(B.CreateIsNotNull(Count), [&] {
    B.CreateMemCpy(
        Start, alignmentOf(N), Buffer, Align(16),
        B.CreateMul(Count, ConstantInt::get(P.Cx.IndexTy, bytesOf(N))));
  });
}
