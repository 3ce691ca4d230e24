//===- EmitHistograms.cpp - Private copies of a table ---------------------===//

#include "bisheng-passes/Loops/LoopCopies.h"
#include "bisheng-passes/Vectorize/Accesses.h"
#include "bisheng-passes/Vectorize/Chunk.h"
#include "bisheng-passes/Vectorize/Target.h"

using namespace llvm;
using namespace bisheng;

Value *ChunkEmitter::firstBinOf(const Node &N) {
  return inSetUp([&] {
    return B.CreatePtrAdd(
        First.expand(N.Table.Base),
        ConstantInt::getSigned(P.Cx.IndexTy, N.Table.Offsets->first));
  });
}

Value *ChunkEmitter::privateAddress(const Node &N, Value *Address,
                                    unsigned Lane) {
  // The load and the store of one count share their address, and so a buffer.
  Value *&Buffer = BufferOf[N.Operands.back()];
  if (!Buffer) {
    unsigned Bytes = N.PrivateCopies * tableBytes(N);
    Buffer = addBuffer(Bytes);
    inSetUp(
        [&] { return B.CreateMemSet(Buffer, B.getInt8(0), Bytes, Align(16)); });
  }
  unsigned Copy = Lane % (N.PrivateCopies + 1);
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
  BasicBlock *Entry = B.GetInsertBlock();
  BasicBlock *Done = addBlock("merge.done");
  BasicBlock *Loop = addBlock("merge");
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *Bin = B.CreatePHI(P.Cx.IndexTy, 2);
  Value *Count = Constant::getNullValue(Store.Ty);
  for (unsigned Copy = 0; Copy < Store.PrivateCopies; ++Copy) {
    Value *Row = B.CreateConstGEP1_64(Store.Ty, Buffer, Copy * Bins);
    Count = B.CreateAdd(B.CreateLoad(Store.Ty, B.CreateGEP(Store.Ty, Row, Bin)),
                        Count);
  }
  emitIf(B.CreateIsNotNull(Count), [&] {
    Value *Address = B.CreateGEP(Store.Ty, Table, Bin);
    Value *Before = B.CreateAlignedLoad(Store.Ty, Address, alignmentOf(Store));
    B.CreateAlignedStore(B.CreateAdd(Before, Count), Address,
                         alignmentOf(Store));
  });
  Value *Next = B.CreateAdd(Bin, ConstantInt::get(P.Cx.IndexTy, 1));
  Bin->addIncoming(ConstantInt::get(P.Cx.IndexTy, 0), Entry);
  Bin->addIncoming(Next, B.GetInsertBlock());
  markAsFinished(*B.CreateCondBr(
                     B.CreateICmpEQ(Next, ConstantInt::get(P.Cx.IndexTy, Bins)),
                     Done, Loop),
                 P.Cx.L);
  B.SetInsertPoint(Done);
}
