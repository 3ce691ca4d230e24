//===- Registers.cpp - Work on vectors register by register ---------------===//
//
//   a0 a1 a2 a3      a0 c0 a1 c1      a0 b0 c0 d0
//   b0 b1 b2 b3  ->  a2 c2 a3 c3  ->  a1 b1 c1 d1
//   c0 c1 c2 c3      b0 d0 b1 d1      a2 b2 c2 d2
//   d0 d1 d2 d3      b2 d2 b3 d3      a3 b3 c3 d3
//
// Interleaving the first half of a matrix with the second rotates the bits of
// each element's index by one, so log2(rows) rounds transpose it. Every target
// interleaves halves of 128 bits in one instruction, where the back ends would
// make many of one large shuffle. A larger matrix is taken in tiles.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Vectorize/Registers.h"
#include "bisheng-passes/Loops/LoopContext.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;
using namespace bisheng;

static constexpr unsigned TileBits = 128;

static unsigned lengthOf(const Value *Vector) {
  return cast<FixedVectorType>(Vector->getType())->getNumElements();
}

SmallVector<Value *> bisheng::piecesOf(IRBuilderBase &B, Value *Whole,
                                       unsigned Length) {
  if (Length == lengthOf(Whole))
    return {Whole};
  SmallVector<Value *> Pieces;
  for (unsigned First = 0; First < lengthOf(Whole); First += Length)
    Pieces.push_back(
        B.CreateShuffleVector(Whole, createSequentialMask(First, Length, 0)));
  return Pieces;
}

Value *bisheng::withLength(IRBuilderBase &B, Value *V, unsigned Wanted) {
  unsigned Kept = std::min(Wanted, lengthOf(V));
  return B.CreateShuffleVector(V, createSequentialMask(0, Kept, Wanted - Kept));
}

Value *bisheng::joined(IRBuilderBase &B, ArrayRef<Value *> Pieces) {
  return Pieces.size() == 1 ? Pieces.front() : concatenateVectors(B, Pieces);
}

Value *bisheng::sumPairsOfProducts(IRBuilderBase &B, Value *Left,
                                   Value *Right) {
  unsigned Halves = Left->getType()->getPrimitiveSizeInBits() / 16;
  bool IsWide = Halves % 16 == 0 &&
                hasTargetFeature(*B.GetInsertBlock()->getParent(), "+avx2");
  auto Registers = [&](Value *V) {
    return piecesOf(
        B, B.CreateBitCast(V, FixedVectorType::get(B.getInt16Ty(), Halves)),
        IsWide ? 16 : 8);
  };
  SmallVector<Value *> Lefts = Registers(Left);
  SmallVector<Value *> Sums;
  for (auto [X, Y] : zip(Lefts, Registers(Right)))
    Sums.push_back(B.CreateIntrinsic(IsWide ? Intrinsic::x86_avx2_pmadd_wd
                                            : Intrinsic::x86_sse2_pmadd_wd,
                                     {X, Y}));
  return joined(B, Sums);
}

static SmallVector<Value *>
transposeTile(IRBuilderBase &B, SmallVector<Value *> Parts, unsigned Side) {
  unsigned Rows = Parts.size();
  for (unsigned Round = 1; Round < Rows; Round *= 2) {
    unsigned Length = lengthOf(Parts.front());
    SmallVector<int> Mask = createInterleaveMask(Length, 2);
    size_t Half = Parts.size() / 2;
    SmallVector<Value *> Next;
    for (size_t K = 0; K < Half; ++K)
      for (unsigned First = 0; First < 2 * Length; First += Side)
        Next.push_back(B.CreateShuffleVector(
            Parts[K], Parts[Half + K],
            ArrayRef(Mask).drop_front(First).take_front(Side)));
    Parts = std::move(Next);
  }
  SmallVector<Value *> Columns;
  for (Value *Part : Parts)
    Columns.append(piecesOf(B, Part, Rows));
  return Columns;
}

SmallVector<Value *> bisheng::transpose(IRBuilderBase &B,
                                        ArrayRef<Value *> Rows) {
  unsigned Side = TileBits / Rows.front()->getType()->getScalarSizeInBits();
  unsigned Length = lengthOf(Rows.front());
  unsigned Width = std::min(Length, Side);
  SmallVector<SmallVector<Value *>> Parts(Length);
  for (; !Rows.empty(); Rows = Rows.drop_front(Rows.take_front(Side).size())) {
    SmallVector<SmallVector<Value *>> Tiles(Length / Width);
    for (Value *Row : Rows.take_front(Side))
      for (auto [Tile, Piece] : zip_equal(Tiles, piecesOf(B, Row, Width)))
        Tile.push_back(Piece);
    unsigned Column = 0;
    for (const auto &Tile : Tiles)
      for (Value *Part : transposeTile(B, Tile, Side))
        Parts[Column++].push_back(Part);
  }
  SmallVector<Value *> Columns;
  for (ArrayRef<Value *> Each : Parts)
    Columns.push_back(joined(B, Each));
  return Columns;
}

unsigned bisheng::shufflesToTranspose(unsigned Rows, unsigned Columns,
                                      unsigned Bits) {
  unsigned Side = TileBits / Bits;
  unsigned Height = std::min(Rows, Side), Width = std::min(Columns, Side);
  unsigned Registers = divideCeil(Height * Width, Side);
  unsigned Shuffles = Width - Registers;
  for (unsigned Parts = Height / 2; Parts; Parts /= 2)
    Shuffles += std::max(Parts, Registers);
  return Shuffles * (Rows / Height) * (Columns / Width);
}
