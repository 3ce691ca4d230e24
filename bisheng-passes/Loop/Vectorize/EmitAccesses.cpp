//===- EmitAccesses.cpp - Vector loads and stores -------------------------===//
//
// Where the target has no masked access, a chunk whose lanes all agree takes
// one plain access or none, and only a mixed chunk goes lane by lane. No byte
// is ever stored that the source does not store.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Chunk.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/Target/Selects.h"
#include "bisheng-passes/Target/VectorBuilder.h"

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
  for (const Node *Part : N.access().Joined)
    Least = std::min(Least, alignmentOf(*Part));
  return Least;
}

/// A load beyond its object is undefined in IR even where the page is there. An
/// empty asm statement keeps later passes from knowing what the object is.
Value *ChunkEmitter::hiddenStartOf(const Node &N) {
  if (Value *Known = HiddenStarts.lookup(&N))
    return Known;
  return HiddenStarts[&N] = inSetUp(
             [&] { return createOpaqueCopy(B, First.expand(N.form().Start)); });
}

Value *ChunkEmitter::addressOfLane(const Node &N, unsigned Lane) {
  if (!N.access().ReadsAhead && !N.access().IsAligned)
    return affineLane(N.form(), Lane);
  Value *Iteration =
      B.CreateAdd(Index->Now, ConstantInt::get(P.Cx.IndexTy, Lane));
  return B.CreatePtrAdd(
      hiddenStartOf(N),
      B.CreateMul(Iteration, cast<SCEVConstant>(N.form().Step)->getValue()));
}

Value *ChunkEmitter::addBuffer(unsigned Bytes) {
  return inSetUp([&] {
    return Buffers.add(B, ArrayType::get(B.getInt8Ty(), Bytes), Align(16));
  });
}

/// A table of bytes that all loops of the module share.
Value *ChunkEmitter::tableNamed(const Twine &Name,
                                function_ref<SmallVector<uint8_t>()> Contents) {
  Module &M = *P.Cx.F.getParent();
  std::string FullName = ("bisheng." + Name).str();
  if (GlobalVariable *Known = M.getNamedGlobal(FullName))
    return Known;
  Constant *Bytes =
      ConstantDataArray::get(M.getContext(), ArrayRef(Contents()));
  auto *Table =
      new GlobalVariable(M, Bytes->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Bytes, FullName);
  Table->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Table->setAlignment(Align(GranuleBytes));
  return Table;
}

/// Reads the aligned vector at \p Address, or zeros unless it \p IsWanted.
Value *ChunkEmitter::emitGranuleLoad(Type *Ty, Value *Address,
                                     Value *IsWanted) {
  Value *Zeros =
      tableNamed("zeros", [] { return SmallVector<uint8_t>(GranuleBytes); });
  return B.CreateAlignedLoad(
      Ty, createBranchlessSelect(B, IsWanted, Address, Zeros),
      Align(P.Cx.DL.getTypeStoreSize(Ty)));
}

/// Reads each aligned vector from \p Address on that has a lane in \p Mask.
Value *ChunkEmitter::emitLoadPastMask(const Node &N, Value *Address,
                                      Value *Mask) {
  unsigned Count = alignedBytesOf(P, N) / bytesOf(N);
  Value *Bits = B.CreateBitCast(B.CreateFreeze(Mask), B.getIntNTy(Lanes));
  SmallVector<Value *> Pieces;
  for (unsigned Lane = 0; Lane < Lanes; Lane += Count)
    Pieces.push_back(emitGranuleLoad(
        FixedVectorType::get(N.Ty, Count),
        B.CreateConstGEP1_64(N.Ty, Address, Lane),
        B.CreateIsNotNull(
            B.CreateAnd(Bits, APInt::getBitsSet(Lanes, Lane, Lane + Count)))));
  return B.joined(Pieces);
}

/// With no lane set, a masked access to a page that is absent or was never
/// written takes hundreds of cycles. Returns what \p Emit does, or zeros.
Value *ChunkEmitter::emitIfAnyLane(const Node &N,
                                   function_ref<Value *()> Emit) {
  // LLVM's code would pay that too, and would not mispredict.
  if ((P.LLVMMayVectorize || !P.Cx.Target.HasSlowEmptyMasks) &&
      !N.access().Packed)
    return Emit();
  Value *Any = B.CreateIsNotNull(bitsOf(N.Mask));
  BasicBlock *Skipped = B.GetInsertBlock();
  BasicBlock *Taken = nullptr;
  Value *Result = nullptr;
  emitIf(Any, [&] {
    Result = Emit();
    Taken = B.GetInsertBlock();
  });
  if (N.Kind == Node::Store)
    return nullptr;
  PHINode *Merged = B.CreatePHI(Result->getType(), 2);
  Merged->addIncoming(Constant::getNullValue(Result->getType()), Skipped);
  Merged->addIncoming(Result, Taken);
  return Merged;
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
    return B.joined(Loaded);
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
    Stored = B.piecesOf(Whole, N.Width);
  }
  for (auto [Lane, Row] : enumerate(Stored))
    B.CreateAlignedStore(Row, addressOfLane(N, Lane), alignmentOf(N));
}

Value *ChunkEmitter::emitVectorLoad(const Node &N) {
  if (N.isRow())
    return emitRowLoads(N);
  if (layoutOf(N) == Layout::Repeating)
    return emitRepeatingLoad(N);
  if (layoutOf(N) == Layout::Uniform)
    return splat(
        B.CreateAlignedLoad(N.Ty, addressOfLane(N, 0), alignmentOf(N)));
  bool Backward = layoutOf(N) == Layout::Backward;
  auto InMemoryOrder = [&](Value *V) {
    return Backward ? B.CreateVectorReverse(V) : V;
  };
  Type *Ty = vectorType(N.Ty, N.Width);
  Value *Address = addressOfLane(N, Backward ? Lanes - 1 : 0);
  if (!N.Mask)
    return InMemoryOrder(B.CreateAlignedLoad(
        Ty, Address,
        N.access().IsAligned ? Align(alignedBytesOf(P, N)) : alignmentOf(N)));
  Value *Mask = InMemoryOrder(vectorOf(N.Mask));
  if (N.access().ReadsAhead)
    Mask = B.CreateFreeze(Mask);
  if (readsPastMask(P.Cx, N))
    return InMemoryOrder(emitLoadPastMask(N, Address, Mask));
  return InMemoryOrder(emitIfAnyLane(
      N, [&] { return B.loadLanes(Ty, Address, alignmentOf(N), Mask); }));
}

/// With a branch for each lane, which is as predictable as the source's. Any
/// way without one takes twice as long where that is predicted.
void ChunkEmitter::emitStoresByLane(const Node &N, Value *Stored,
                                    Value *Address, Value *Bits) {
  // x86 takes a lane from memory faster than from a register.
  Value *Buffer =
      scratchBytesFor(P, N) ? addBuffer(scratchBytesFor(P, N)) : nullptr;
  if (Buffer)
    B.CreateAlignedStore(
        Stored, Buffer = inSetUp([&] { return createOpaqueCopy(B, Buffer); }),
        Align(16));
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    emitIf(
        B.CreateIsNotNull(B.CreateAnd(Bits, APInt::getOneBitSet(Lanes, Lane))),
        [&] {
          Value *Element =
              Buffer
                  ? B.CreateLoad(N.Ty, B.CreateConstGEP1_64(N.Ty, Buffer, Lane))
                  : B.CreateExtractElement(Stored, Lane);
          B.CreateAlignedStore(Element,
                               B.CreateConstGEP1_64(N.Ty, Address, Lane),
                               alignmentOf(N));
        });
}

void ChunkEmitter::emitWholeStore(const Node &N, Value *Stored,
                                  Value *Address) {
  // The x86 back end would store the highest register first, which costs a
  // fifth of the bandwidth beyond the first-level cache.
  unsigned Count = Lanes * N.Width;
  unsigned Part = P.Cx.Target.VectorBits / P.Cx.DL.getTypeSizeInBits(N.Ty);
  if (P.Cx.Target.HasStructuredAccesses ||
      N.Operands[0]->Kind == Node::Interleave || Count % Part != 0)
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
    Value *Base = createBranchlessSelect(
        B,
        B.CreateIsNotNull(B.CreateAnd(Bits, APInt::getOneBitSet(Lanes, Lane))),
        Address, Elsewhere);
    B.CreateAlignedStore(B.CreateExtractElement(Stored, Lane),
                         B.CreateConstGEP1_64(Ty, Base, Lane), Least);
  }
}

void ChunkEmitter::emitVectorStore(const Node &N) {
  if (N.isRow())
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
  if (usesMaskedAccess(P, N)) {
    emitIfAnyLane(N, [&] {
      B.storeLanes(Stored, Address, alignmentOf(N), Mask);
      return nullptr;
    });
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
  else
    emitStoresByLane(N, Stored, Address, Bits);
  B.CreateBr(Join);
  B.SetInsertPoint(Join);
}

Value *ChunkEmitter::emitRepeatingLoad(const Node &N) {
  unsigned Count = N.access().Run ? Lanes / N.access().Run : N.access().Period;
  Value *Address =
      N.access().Run
          ? affineAfter(N.form(),
                        B.CreateLShr(Index->Now, Log2_32(N.access().Run)))
          : inSetUp([&] { return First.expand(N.table().Base); });
  SmallVector<int> Elements;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    Elements.push_back(
        int(N.access().Run ? Lane / N.access().Run : Lane % N.access().Period));
  return B.CreateShuffleVector(
      B.CreateAlignedLoad(FixedVectorType::get(N.Ty, Count), Address,
                          alignmentOf(N)),
      Elements);
}
