//===- EmitHistograms.cpp - Private copies of a table ---------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Chunk.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

using namespace llvm;
using namespace bisheng;

/// Processors cope well with a short run of one key, and badly with a common
/// key, so the keys of a pair are some way apart.
static constexpr unsigned SampledPairs = 32;
static constexpr unsigned SampleDistance = 8;
static constexpr unsigned MinEqualPairs = 4;
static_assert(FewestSampledIterations / SampledPairs > SampleDistance);

/// What \p N would be in \p Iteration, were memory left as it is.
Value *ChunkEmitter::sample(const Node &N, Value *Iteration) {
  if (N.Kind == Node::Invariant)
    return First.firstValueOf(N.value());
  if (N.Kind == Node::Carried)
    return startOf(N);
  if (N.Kind == Node::Affine)
    return First.valueAfter(N.form(), Iteration);
  if (N.Kind == Node::Operation)
    return emitOperation(
        N,
        map_to_vector(N.Operands,
                      [&](Node *Op) { return sample(*Op, Iteration); }),
        N.Ty);
  const Node &Load = N.Kind == Node::Field ? *N.Operands[0] : N;
  return B.CreateAlignedLoad(
      N.Ty,
      B.CreateConstGEP1_64(N.Ty, First.valueAfter(Load.form(), Iteration),
                           N.shuffle().FieldIndex),
      alignmentOf(Load));
}

Value *ChunkEmitter::emitKeysRepeat(Value *Length) {
  Type *Ty = P.Cx.IndexTy;
  const Node &Count = **find_if(
      P.G.Effects, [](const Node *N) { return N->access().PrivateCopies; });
  const Node &Key = *Count.table().Index;
  Value *Spacing = B.CreateUDiv(Length, ConstantInt::get(Ty, SampledPairs));
  Value *Equal = nullptr;
  emitCountedLoop(SampledPairs, [&](PHINode &Pair) {
    PHINode *Before = B.CreatePHI(Ty, 2);
    Value *Earlier = B.CreateMul(&Pair, Spacing);
    Value *Later = B.CreateAdd(Earlier, ConstantInt::get(Ty, SampleDistance));
    Value *EarlierKey = sample(Key, Earlier);
    Value *Repeats =
        B.CreateFreeze(B.CreateICmpEQ(EarlierKey, sample(Key, Later)));
    // A key that is not counted may be a secret, or may never have been set.
    if (Count.Mask)
      for (Value *Iteration : {Earlier, Later})
        Repeats = B.CreateAnd(Repeats,
                              B.CreateFreeze(sample(*Count.Mask, Iteration)));
    Equal = B.CreateAdd(Before, B.CreateZExt(Repeats, Ty));
    Before->addIncoming(ConstantInt::get(Ty, 0), Pair.getIncomingBlock(0));
    Before->addIncoming(Equal, B.GetInsertBlock());
  });
  return B.CreateICmpUGE(
      Equal, ConstantInt::get(Ty, ignoresCosts() ? 0 : MinEqualPairs));
}

Value *ChunkEmitter::firstBinOf(const Node &N) {
  return inSetUp([&] {
    return B.CreatePtrAdd(
        First.expand(N.table().Base),
        ConstantInt::getSigned(P.Cx.IndexTy, N.table().Offsets->first));
  });
}

Value *ChunkEmitter::privateAddress(const Node &N, Value *Address,
                                    unsigned Lane) {
  // The load and the store of one count share their address, and so a buffer.
  Value *&Buffer = BufferOf[N.Operands.back()];
  if (!Buffer) {
    unsigned Bytes = N.access().PrivateCopies * tableBytes(N);
    Buffer = addBuffer(Bytes);
    inSetUp(
        [&] { return B.CreateMemSet(Buffer, B.getInt8(0), Bytes, Align(16)); });
  }
  unsigned Copy = Lane % (N.access().PrivateCopies + 1);
  if (Copy == 0)
    return Address;
  return B.CreatePtrAdd(
      B.CreateConstGEP1_64(B.getInt8Ty(), Buffer, (Copy - 1) * tableBytes(N)),
      B.CreatePtrDiff(B.getInt8Ty(), Address, firstBinOf(N)));
}

void ChunkEmitter::mergePrivateCopies(const Node &Store) {
  Value *Buffer = BufferOf.lookup(Store.Operands.back());
  Value *Table = firstBinOf(Store);
  uint64_t Bins = tableBytes(Store) / bytesOf(Store);
  emitCountedLoop(Bins, [&](PHINode &Bin) {
    Value *Count = Constant::getNullValue(Store.Ty);
    for (unsigned Copy = 0; Copy < Store.access().PrivateCopies; ++Copy) {
      Value *Row = B.CreateConstGEP1_64(Store.Ty, Buffer, Copy * Bins);
      Count = B.CreateAdd(
          B.CreateLoad(Store.Ty, B.CreateGEP(Store.Ty, Row, &Bin)), Count);
    }
    emitIf(B.CreateIsNotNull(Count), [&] {
      Value *Address = B.CreateGEP(Store.Ty, Table, &Bin);
      Value *Before =
          B.CreateAlignedLoad(Store.Ty, Address, alignmentOf(Store));
      B.CreateAlignedStore(B.CreateAdd(Before, Count), Address,
                           alignmentOf(Store));
    });
  });
}
