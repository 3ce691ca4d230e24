//===- EmitAccesses.cpp - Vector loads and stores -------------------------===//
//
// Where the target has no masked access, a chunk whose lanes all agree takes
// one plain access or none, and only a mixed chunk goes lane by lane. No byte
// is ever stored that the source does not store.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loops/LoopCopies.h"
#include "bisheng-passes/Vectorize/Accesses.h"
#include "bisheng-passes/Vectorize/Chunk.h"
#include "bisheng-passes/Vectorize/Registers.h"
#include "bisheng-passes/Vectorize/Target.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace bisheng;

Align ChunkEmitter::alignmentOf(const Node &N) {
  // An alignment proved for one iteration's address may not hold for others.
  Align Least =
      commonAlignment(getLoadStoreAlignment(N.Origin), bytesOf(N) / N.Width);
  for (const Node *Part : N.Joined)
    Least = std::min(Least, alignmentOf(*Part));
  return Least;
}

/// A load beyond its object is undefined in IR even where the page is there. An
/// empty asm statement keeps later passes from knowing what the object is.
Value *ChunkEmitter::hiddenStartOf(const Node &N) {
  if (Value *Known = HiddenStarts.lookup(&N))
    return Known;
  return HiddenStarts[&N] = inSetUp([&] {
           Value *Start = First.expand(N.Form.Start);
           auto *Ty =
               FunctionType::get(Start->getType(), Start->getType(), false);
           CallInst *Hidden =
               B.CreateCall(InlineAsm::get(Ty, "", "=r,0", false), Start);
           Hidden->setDoesNotAccessMemory();
           Hidden->setDoesNotThrow();
           Hidden->addFnAttr(Attribute::WillReturn);
           return Hidden;
         });
}

Value *ChunkEmitter::addressOfLane(const Node &N, unsigned Lane) {
  bool MayReadAhead =
      N.ReadsAhead || (N.Kind == Node::Load && N.Mask && !P.isScalar(&N) &&
                       readsPastMask(P.Cx, N));
  if (!MayReadAhead)
    return affineLane(N.Form, Lane);
  Value *Iteration =
      B.CreateAdd(Index->Now, ConstantInt::get(P.Cx.IndexTy, Lane));
  return B.CreatePtrAdd(
      hiddenStartOf(N),
      B.CreateMul(Iteration, cast<SCEVConstant>(N.Form.Step)->getValue()));
}

Value *ChunkEmitter::addBuffer(unsigned Bytes) {
  BasicBlock &Entry = P.Cx.F.getEntryBlock();
  // Its lifetime lets the loops of a function share their stack space.
  auto *Buffer = new AllocaInst(ArrayType::get(B.getInt8Ty(), Bytes), 0,
                                nullptr, Align(16), "lanes", Entry.begin());
  inSetUp([&] { return B.CreateLifetimeStart(Buffer); });
  return Buffers.emplace_back(Buffer);
}

/// A masked load in as little code as possible.
Value *ChunkEmitter::emitLoadByLane(const Node &N, Type *Ty, Value *Address,
                                    Value *Mask) {
  unsigned Count = cast<FixedVectorType>(Ty)->getNumElements();
  Type *LaneTy = Ty->getScalarType();
  Value *Bits =
      B.CreateZExt(B.CreateBitCast(Mask, B.getIntNTy(Count)), B.getInt64Ty());
  PHINode *Loaded = nullptr;
  emitCountedLoop(Count, [&](PHINode &Lane) {
    PHINode *Before = B.CreatePHI(Ty, 2);
    BasicBlock *Skipped = B.GetInsertBlock();
    Instruction *With = nullptr;
    Value *Bit = B.CreateLShr(Bits, B.CreateZExt(&Lane, B.getInt64Ty()));
    emitIf(B.CreateTrunc(Bit, B.getInt1Ty()), [&] {
      Value *Read = B.CreateAlignedLoad(
          LaneTy, B.CreateGEP(LaneTy, Address, &Lane),
          commonAlignment(alignmentOf(N), P.Cx.DL.getTypeStoreSize(LaneTy)));
      With = cast<Instruction>(B.CreateInsertElement(Before, Read, &Lane));
    });
    Loaded = B.CreatePHI(Ty, 2);
    Loaded->addIncoming(Before, Skipped);
    Loaded->addIncoming(With, With->getParent());
    Before->addIncoming(Constant::getNullValue(Ty), Lane.getIncomingBlock(0));
    Before->addIncoming(Loaded, B.GetInsertBlock());
  });
  return Loaded;
}

/// Reads the bytes of \p Ty at \p Address, of which only those in \p Mask are
/// known to be there. \p Any says whether \p Mask has a lane.
Value *ChunkEmitter::emitLoadPastMask(const Node &N, Type *Ty, Value *Address,
                                      Value *Mask, Value *Any) {
  int64_t Bytes = P.Cx.DL.getTypeStoreSize(Ty);
  Value *Number = B.CreatePtrToInt(Address, P.Cx.IndexTy);
  Value *InOnePage =
      B.CreateICmpULE(B.CreateAnd(Number, PageBytes - 1),
                      ConstantInt::get(P.Cx.IndexTy, PageBytes - Bytes));
  if (mayTagPointers(P.Cx))
    InOnePage = B.CreateAnd(
        InOnePage, B.CreateICmpULT(Number, B.getInt64(LeastTaggedAddress)));

  BasicBlock *None = B.GetInsertBlock();
  BasicBlock *Join = addBlock("masked.done");
  BasicBlock *ByLane = addBlock("masked.lanes");
  BasicBlock *Whole = addBlock("masked.whole");
  BasicBlock *Some = addBlock("masked.some");
  B.CreateCondBr(Any, Some, Join);
  B.SetInsertPoint(Some);
  B.CreateCondBr(InOnePage, Whole, ByLane,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  B.SetInsertPoint(Whole);
  Value *All = B.CreateAlignedLoad(Ty, Address, alignmentOf(N));
  B.CreateBr(Join);
  B.SetInsertPoint(ByLane);
  Value *Each = emitLoadByLane(N, Ty, Address, Mask);
  ByLane = B.GetInsertBlock();
  B.CreateBr(Join);
  B.SetInsertPoint(Join);
  PHINode *Loaded = B.CreatePHI(Ty, 3);
  Loaded->addIncoming(Constant::getNullValue(Ty), None);
  Loaded->addIncoming(All, Whole);
  Loaded->addIncoming(Each, ByLane);
  return Loaded;
}

/// The integer that holds a row, if that is too short for a vector register.
static Type *wordFor(const Node &Row) {
  return bytesOf(Row) < 8
             ? Type::getIntNTy(Row.Ty->getContext(), 8 * bytesOf(Row))
             : nullptr;
}

Value *ChunkEmitter::emitRowLoads(const Node &N) {
  Type *Word = N.Users.front()->transposes() ? nullptr : wordFor(N);
  SmallVector<Value *> &Loaded = Rows[&N];
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    Loaded.push_back(
        B.CreateAlignedLoad(Word ? Word : FixedVectorType::get(N.Ty, N.Width),
                            addressOfLane(N, Lane), alignmentOf(N)));
  if (!Word)
    return joined(B, Loaded);
  Value *Words = PoisonValue::get(vectorType(Word));
  for (auto [Lane, Row] : enumerate(Loaded))
    Words = B.CreateInsertElement(Words, Row, Lane);
  return B.CreateBitCast(Words, vectorType(N.Ty, N.Width));
}

void ChunkEmitter::emitRowStores(const Node &N) {
  Value *Whole = vectorOf(N.Operands[0]);
  SmallVector<Value *> Stored;
  if (N.Operands[0]->transposes()) {
    Stored = Rows.lookup(N.Operands[0]);
  } else if (Type *Word = wordFor(N)) {
    Value *Words = B.CreateBitCast(B.CreateFreeze(Whole), vectorType(Word));
    for (unsigned Lane = 0; Lane < Lanes; ++Lane)
      Stored.push_back(B.CreateExtractElement(Words, Lane));
  } else {
    Stored = piecesOf(B, Whole, N.Width);
  }
  for (auto [Lane, Row] : enumerate(Stored))
    B.CreateAlignedStore(Row, addressOfLane(N, Lane), alignmentOf(N));
}

Value *ChunkEmitter::emitVectorLoad(const Node &N) {
  if (N.IsRow)
    return emitRowLoads(N);
  if (layoutOf(N) == Layout::Repeating)
    return emitRepeatingLoad(N);
  if (layoutOf(N) == Layout::OnePlace)
    return splat(
        B.CreateAlignedLoad(N.Ty, addressOfLane(N, 0), alignmentOf(N)));
  bool Backward = layoutOf(N) == Layout::Backward;
  auto InMemoryOrder = [&](Value *V) {
    return Backward ? B.CreateVectorReverse(V) : V;
  };
  Type *Ty = vectorType(N.Ty, N.Width);
  Value *Address = addressOfLane(N, Backward ? Lanes - 1 : 0);
  if (!N.Mask)
    return InMemoryOrder(B.CreateAlignedLoad(Ty, Address, alignmentOf(N)));
  Value *Mask = InMemoryOrder(vectorOf(N.Mask));
  if (N.ReadsAhead)
    Mask = B.CreateFreeze(Mask);
  return InMemoryOrder(
      readsPastMask(P.Cx, N)
          ? emitLoadPastMask(N, Ty, Address, Mask,
                             B.CreateIsNotNull(bitsOf(N.Mask)))
          : B.CreateMaskedLoad(Ty, Address, alignmentOf(N), Mask));
}

/// Stores the lanes of \p Stored that have a bit in \p Bits, which is not zero.
void ChunkEmitter::emitLoopOverMask(const Node &N, Value *Stored,
                                    Value *Address, Value *Bits) {
  Value *Buffer = addBuffer(scratchBytesFor(P, N));
  B.CreateAlignedStore(Stored, Buffer, Align(16));
  Bits = B.CreateZExt(
      Bits, B.getIntNTy(std::max(Lanes, P.Cx.IndexTy->getBitWidth())));
  BasicBlock *Entry = B.GetInsertBlock();
  BasicBlock *Done = addBlock("masked.stored");
  BasicBlock *Loop = addBlock("masked.lane");
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *Left = B.CreatePHI(Bits->getType(), 2);
  Value *Lane = B.CreateBinaryIntrinsic(Intrinsic::cttz, Left, B.getTrue());
  B.CreateAlignedStore(B.CreateLoad(N.Ty, B.CreateGEP(N.Ty, Buffer, Lane)),
                       B.CreateGEP(N.Ty, Address, Lane), alignmentOf(N));
  Value *Rest = B.CreateAnd(
      Left, B.CreateSub(Left, ConstantInt::get(Left->getType(), 1)));
  Left->addIncoming(Bits, Entry);
  Left->addIncoming(Rest, Loop);
  markAsFinished(*B.CreateCondBr(B.CreateIsNull(Rest), Done, Loop), P.Cx.L);
  B.SetInsertPoint(Done);
}

void ChunkEmitter::emitWholeStore(const Node &N, Value *Stored,
                                  Value *Address) {
  // The x86 back end would store the highest register first, which costs a
  // fifth of the bandwidth beyond the first-level cache.
  unsigned Count = Lanes * N.Width;
  unsigned Part = vectorBits(P.Cx) / P.Cx.DL.getTypeSizeInBits(N.Ty);
  if (isAArch64(P.Cx) || N.Operands[0]->Kind == Node::Interleave ||
      Count % Part != 0)
    Part = Count;
  for (unsigned Lane = 0; Lane < Count; Lane += Part)
    B.CreateAlignedStore(
        B.CreateShuffleVector(Stored, createSequentialMask(Lane, Part, 0)),
        B.CreateConstGEP1_64(N.Ty, Address, Lane), alignmentOf(N));
}

/// The first of two alternatives in adjacent steps, if \p Store is one of them.
static const Node *firstAlternative(const Plan &P, const Node &Store) {
  for (size_t K = 1; K < P.Steps.size(); ++K) {
    const Node *Earlier = P.Steps[K - 1].front();
    const Node *Later = P.Steps[K].front();
    if (!areAlternatives(P, *Earlier, *Later) || P.isScalar(Earlier) ||
        P.isScalar(Later))
      continue;
    if (Earlier == &Store || Later == &Store)
      return Earlier;
    // A store has one partner at most.
    ++K;
  }
  return nullptr;
}

/// Stores each lane at \p Address if it has a bit in \p Bits, and else at
/// \p Elsewhere. This has no branch to mispredict.
void ChunkEmitter::emitSelectedLanes(Value *Stored, Value *Bits, Value *Address,
                                     Value *Elsewhere, Align Least) {
  Type *Ty = Stored->getType()->getScalarType();
  for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
    Value *Base = B.CreateSelect(
        B.CreateIsNotNull(B.CreateAnd(Bits, APInt::getOneBitSet(Lanes, Lane))),
        Address, Elsewhere);
    B.CreateAlignedStore(B.CreateExtractElement(Stored, Lane),
                         B.CreateConstGEP1_64(Ty, Base, Lane), Least);
  }
}

void ChunkEmitter::emitVectorStore(const Node &N) {
  if (N.IsRow)
    return emitRowStores(N);
  bool Backward = layoutOf(N) == Layout::Backward;
  auto InMemoryOrder = [&](Value *V) {
    return Backward ? B.CreateVectorReverse(V) : V;
  };
  Value *Stored = InMemoryOrder(vectorOf(N.Operands[0]));
  Value *Address = addressOfLane(N, Backward ? Lanes - 1 : 0);
  if (!N.Mask)
    return emitWholeStore(N, Stored, Address);
  // The second of two alternatives stores for both.
  const Node *Other = firstAlternative(P, N);
  if (Other == &N)
    return;
  Value *Mask = InMemoryOrder(vectorOf(N.Mask));
  if (hasMaskedAccess(P.Cx, N)) {
    B.CreateMaskedStore(Stored, Address, alignmentOf(N), Mask);
    return;
  }
  Value *Otherwise = Other ? vectorOf(Other->Operands[0]) : nullptr;
  Value *Elsewhere = Other ? addressOfLane(*Other, 0) : nullptr;

  Value *Bits = B.CreateBitCast(Mask, B.getIntNTy(Lanes));
  BasicBlock *Join = addBlock("masked.done");
  BasicBlock *Mixed = addBlock("masked.mixed");
  BasicBlock *Whole = addBlock("masked.whole");
  BasicBlock *Some = addBlock("masked.some");
  BasicBlock *None = Other ? addBlock("masked.none") : Join;
  B.CreateCondBr(B.CreateIsNull(Bits), None, Some);
  if (Other) {
    B.SetInsertPoint(None);
    B.CreateAlignedStore(Otherwise, Elsewhere, alignmentOf(*Other));
    B.CreateBr(Join);
  }
  B.SetInsertPoint(Some);
  B.CreateCondBr(
      B.CreateICmpEQ(Bits, Constant::getAllOnesValue(Bits->getType())), Whole,
      Mixed);
  B.SetInsertPoint(Whole);
  B.CreateAlignedStore(Stored, Address, alignmentOf(N));
  B.CreateBr(Join);
  B.SetInsertPoint(Mixed);
  if (Other)
    emitSelectedLanes(B.CreateSelect(Mask, Stored, Otherwise), Bits, Address,
                      Elsewhere, std::min(alignmentOf(N), alignmentOf(*Other)));
  else if (loopsOverMask(P, N))
    emitLoopOverMask(N, Stored, Address, Bits);
  else
    B.CreateMaskedStore(Stored, Address, alignmentOf(N), Mask);
  B.CreateBr(Join);
  B.SetInsertPoint(Join);
}
