//===- EmitPacked.cpp - Filters and expansions ----------------------------===//
//
// Each group of up to eight lanes looks its mask up in a table of shuffles. A
// filter must write nothing past its last element: it uses a masked store, or
// else fills a buffer on the stack that is copied out when the segment ends.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Vectorize/Accesses.h"
#include "bisheng-passes/Vectorize/Chunk.h"
#include "bisheng-passes/Vectorize/Target.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng;

/// A table of bytes that all loops of the module share.
static Value *tableNamed(Module &M, const Twine &Name,
                         function_ref<SmallVector<uint8_t>()> Contents) {
  std::string FullName = ("bisheng." + Name).str();
  if (GlobalVariable *Known = M.getNamedGlobal(FullName))
    return Known;
  Constant *Bytes =
      ConstantDataArray::get(M.getContext(), ArrayRef(Contents()));
  auto *Table =
      new GlobalVariable(M, Bytes->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Bytes, FullName);
  Table->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Table->setAlignment(Align(16));
  return Table;
}

/// For each mask, where each part of the result comes from. A lane has
/// \p PartsPerLane parts, which are what the instruction moves.
static SmallVector<uint8_t> shuffleRows(bool Expands, unsigned GroupLanes,
                                        unsigned PartsPerLane) {
  SmallVector<uint8_t> Rows(GroupLanes * PartsPerLane << GroupLanes);
  for (unsigned Mask = 0; Mask < 1U << GroupLanes; ++Mask)
    for (unsigned Lane = 0, Packed = 0; Lane < GroupLanes; ++Lane) {
      if (!(Mask >> Lane & 1))
        continue;
      auto [To, From] =
          Expands ? std::pair(Lane, Packed) : std::pair(Packed, Lane);
      for (unsigned Part = 0; Part < PartsPerLane; ++Part)
        Rows[(Mask * GroupLanes + To) * PartsPerLane + Part] =
            From * PartsPerLane + Part;
      ++Packed;
    }
  return Rows;
}

Value *ChunkEmitter::permuteByMask(const Node &N, Value *Group, Value *Bits) {
  bool ByWords = permuteFor(P.Cx, N) == Permute::Words8;
  bool Expands = N.Kind == Node::Load;
  unsigned GroupLanes = lanesPerPermute(P.Cx, N);
  unsigned PartsPerLane = bytesOf(N) / (ByWords ? 4 : 1);
  unsigned Parts = GroupLanes * PartsPerLane;
  Value *Table = tableNamed(
      *P.Cx.F.getParent(),
      (Expands ? "expand." : "filter.") + Twine(GroupLanes) + "x" +
          Twine(PartsPerLane),
      [&] { return shuffleRows(Expands, GroupLanes, PartsPerLane); });
  auto *RowTy = FixedVectorType::get(B.getInt8Ty(), Parts);
  Value *Row =
      B.CreateAlignedLoad(RowTy, B.CreateGEP(RowTy, Table, Bits), Align(8));

  Type *GroupTy = Group->getType();
  Type *AsIntegers = P.Cx.DL.getIntPtrType(B.getContext());
  if (N.Ty->isPointerTy())
    Group =
        B.CreatePtrToInt(Group, FixedVectorType::get(AsIntegers, GroupLanes));
  Type *NumbersTy = Group->getType();
  Value *Moved = nullptr;
  if (ByWords) {
    auto *WordsTy = FixedVectorType::get(B.getInt32Ty(), Parts);
    Moved = B.CreateIntrinsic(
        Intrinsic::x86_avx2_permd,
        {B.CreateBitCast(Group, WordsTy), B.CreateZExt(Row, WordsTy)});
  } else {
    auto Resize = [&](Value *V, unsigned Count) {
      return B.CreateShuffleVector(
          V, createSequentialMask(0, Parts, Count - Parts));
    };
    Value *Bytes = Resize(B.CreateBitCast(Group, RowTy), 16);
    Moved = isAArch64(P.Cx)
                ? B.CreateIntrinsic(RowTy, Intrinsic::aarch64_neon_tbl1,
                                    {Bytes, Row})
                : Resize(B.CreateIntrinsic(Intrinsic::x86_ssse3_pshuf_b_128,
                                           {Bytes, Resize(Row, 16)}),
                         Parts);
  }
  return B.CreateBitOrPointerCast(B.CreateBitCast(Moved, NumbersTy), GroupTy);
}

/// The bits of \p Mask for \p Count lanes from \p Lane, as an index.
Value *ChunkEmitter::groupBits(const Node *Mask, unsigned Lane,
                               unsigned Count) {
  return B.CreateZExt(
      B.CreateTrunc(B.CreateLShr(bitsOf(Mask), Lane), B.getIntNTy(Count)),
      P.Cx.IndexTy);
}

/// The number of ones in \p Bits, which are at most eight.
Value *ChunkEmitter::countBits(Value *Bits) {
  if (P.Cx.hasFeature("+popcnt"))
    return B.CreateUnaryIntrinsic(Intrinsic::ctpop, Bits);
  Value *Table = tableNamed(*P.Cx.F.getParent(), "ones", [] {
    return map_to_vector(seq(256U),
                         [](unsigned V) { return uint8_t(popcount(V)); });
  });
  return B.CreateZExt(B.CreateLoad(B.getInt8Ty(), B.CreatePtrAdd(Table, Bits)),
                      P.Cx.IndexTy);
}

/// Calls \p Emit for each group of \p N's lanes, with its first lane, its bits
/// of the mask, the elements that the segment used before it, and those that it
/// uses.
void ChunkEmitter::forEachGroup(
    const Node &N, unsigned GroupLanes,
    function_ref<void(unsigned, Value *, Value *, Value *)> Emit) {
  Variable &Used = *VariablesOf[N.Operands.back()].front();
  Value *Before = Used.Now;
  for (unsigned Lane = 0; Lane < Lanes; Lane += GroupLanes) {
    Value *Bits = groupBits(N.Mask, Lane, GroupLanes);
    Value *Count = GroupLanes == 1 ? Bits : countBits(Bits);
    Emit(Lane, Bits, Before, Count);
    Before = B.CreateAdd(Before, Count);
  }
  Used.Next = Before;
}

/// The counter's accesses advance it.
void ChunkEmitter::emitCounter(const Node &N) {
  addVariable(&N, Constant::getNullValue(P.Cx.IndexTy));
}

/// The first \p Count of \p Lanes lanes.
static Value *leadingLanes(Builder &B, const Node &N, unsigned Lanes,
                           Value *Count) {
  Type *Ty = B.getIntNTy(8 * bytesOf(N));
  return B.CreateICmpSLT(
      B.CreateStepVector(FixedVectorType::get(Ty, Lanes)),
      B.CreateVectorSplat(Lanes, B.CreateZExtOrTrunc(Count, Ty)));
}

Value *ChunkEmitter::emitPackedLoad(const Node &N) {
  unsigned GroupLanes = lanesPerPermute(P.Cx, N);
  Type *GroupTy = FixedVectorType::get(N.Ty, GroupLanes);
  bool PastMask = readsPastMask(P.Cx, N);
  Value *Start = PastMask ? hiddenStartOf(N)
                          : inSetUp([&] { return First.expand(N.Form.Start); });
  SmallVector<Value *> Groups;
  forEachGroup(
      N, GroupLanes, [&](unsigned, Value *Bits, Value *Before, Value *Count) {
        Value *Address = B.CreateGEP(N.Ty, Start, Before);
        Value *Mask = leadingLanes(B, N, GroupLanes, Count);
        Value *Packed = PastMask ? emitLoadPastMask(N, GroupTy, Address, Mask,
                                                    B.CreateIsNotNull(Bits))
                                 : B.CreateMaskedLoad(GroupTy, Address,
                                                      alignmentOf(N), Mask);
        Groups.push_back(permuteByMask(N, B.CreateFreeze(Packed), Bits));
      });
  return Groups.size() == 1 ? Groups.front() : concatenateVectors(B, Groups);
}

void ChunkEmitter::emitPackedStore(const Node &N) {
  // Lanes outside the mask may be poison, which a permute would spread.
  Value *Stored = B.CreateFreeze(vectorOf(N.Operands[0]));
  bool Direct = hasMaskedAccess(P.Cx, N);
  // A whole group is written after the last element kept.
  Value *Start = Direct
                     ? inSetUp([&] { return First.expand(N.Form.Start); })
                     : PackingBuffers[&N] = addBuffer(PackingBufferBytes + 32);
  unsigned GroupLanes =
      permuteFor(P.Cx, N) == Permute::None ? 1 : lanesPerPermute(P.Cx, N);
  forEachGroup(N, GroupLanes,
               [&](unsigned Lane, Value *Bits, Value *Before, Value *Count) {
                 Value *Address = B.CreateGEP(N.Ty, Start, Before);
                 Value *Packed =
                     GroupLanes == 1
                         ? B.CreateExtractElement(Stored, Lane)
                         : permuteByMask(N,
                                         B.CreateShuffleVector(
                                             Stored, createSequentialMask(
                                                         Lane, GroupLanes, 0)),
                                         Bits);
                 if (Direct)
                   B.CreateMaskedStore(Packed, Address, alignmentOf(N),
                                       leadingLanes(B, N, GroupLanes, Count));
                 else
                   B.CreateAlignedStore(Packed, Address, Align(bytesOf(N)));
               });
}

void ChunkEmitter::flushPackedStore(const Node &N) {
  Value *Buffer = PackingBuffers.lookup(&N);
  if (!Buffer)
    return;
  Value *Count = VariablesOf[N.Operands.back()].front()->Final;
  Value *Start = inSetUp([&] { return First.expand(N.Form.Start); });
  // With nothing kept, the destination need not be a valid pointer.
  emitIf(B.CreateIsNotNull(Count), [&] {
    B.CreateMemCpy(
        Start, alignmentOf(N), Buffer, Align(16),
        B.CreateMul(Count, ConstantInt::get(P.Cx.IndexTy, bytesOf(N))));
  });
}
