//===- VectorBuilder.cpp - Emits what IR has no word for ------------------===//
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

#include "bisheng-passes/Target/VectorBuilder.h"
#include "bisheng-passes/Support/Assert.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsARM.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;
using namespace bisheng;

static constexpr unsigned TileBits = 128;
static constexpr unsigned TileBytes = TileBits / 8;

static unsigned lengthOf(const Value *Vector) {
  return cast<FixedVectorType>(Vector->getType())->getNumElements();
}

Value *VectorBuilder::slice(Value *V, unsigned First, unsigned Count) {
  return CreateShuffleVector(V, createSequentialMask(First, Count, 0));
}

SmallVector<Value *> VectorBuilder::piecesOf(Value *Whole, unsigned Length) {
  if (Length == lengthOf(Whole))
    return {Whole};
  SmallVector<Value *> Pieces;
  for (unsigned First = 0; First < lengthOf(Whole); First += Length)
    Pieces.push_back(slice(Whole, First, Length));
  return Pieces;
}

Value *VectorBuilder::withLength(Value *V, unsigned Wanted) {
  unsigned Kept = std::min(Wanted, lengthOf(V));
  return CreateShuffleVector(V, createSequentialMask(0, Kept, Wanted - Kept));
}

Value *VectorBuilder::joined(ArrayRef<Value *> Pieces) {
  return Pieces.size() == 1 ? Pieces.front()
                            : concatenateVectors(*this, Pieces);
}

Value *VectorBuilder::deinterleave(Value *Whole, unsigned First,
                                   unsigned Stride) {
  constexpr unsigned MostStructuredFields = 4;
  constexpr unsigned WordBits = 32;
  unsigned Count = lengthOf(Whole) / Stride;
  Type *Ty = Whole->getType()->getScalarType();
  unsigned Bits = Ty->getPrimitiveSizeInBits();
  TargetModel Target = target();
  if (Target.HasStructuredAccesses && Stride > MostStructuredFields) {
    unsigned Fields = Stride % 4 == 0 ? 4 : 3;
    if (Stride % Fields == 0)
      return deinterleave(deinterleave(Whole, First % Fields, Fields),
                          First / Fields, Stride / Fields);
  }
  // A shift within words is one instruction, where a shuffle of bytes is many.
  bool InWords = !Target.HasStructuredAccesses && Ty->isIntegerTy() &&
                 Bits >= 8 && Bits < WordBits && Stride >= 4 &&
                 Stride * Bits % WordBits == 0;
  if (!InWords)
    return CreateShuffleVector(Whole, createStrideMask(First, Stride, Count));
  unsigned WordsApart = Stride * Bits / WordBits;
  Value *Words =
      CreateBitCast(CreateFreeze(Whole),
                    FixedVectorType::get(getInt32Ty(), Count * WordsApart));
  if (WordsApart > 1)
    Words = deinterleave(Words, First * Bits / WordBits, WordsApart);
  // Two bytes share the step to 16 bits.
  for (unsigned Half = WordBits / 2; Half >= Bits; Half /= 2)
    Words = CreateTrunc(CreateLShr(Words, First * Bits & Half),
                        FixedVectorType::get(getIntNTy(Half), Count));
  return Words;
}

Value *VectorBuilder::sumPairsOfProducts(Value *Left, Value *Right) {
  unsigned Halves = Left->getType()->getPrimitiveSizeInBits() / 16;
  bool IsWide = Halves % 16 == 0 && target().HasWordShuffle;
  auto Registers = [&](Value *V) {
    return piecesOf(
        CreateBitCast(V, FixedVectorType::get(getInt16Ty(), Halves)),
        IsWide ? 16 : 8);
  };
  SmallVector<Value *> Lefts = Registers(Left);
  SmallVector<Value *> Sums;
  for (auto [X, Y] : zip(Lefts, Registers(Right)))
    Sums.push_back(CreateIntrinsic(IsWide ? Intrinsic::x86_avx2_pmadd_wd
                                          : Intrinsic::x86_sse2_pmadd_wd,
                                   {X, Y}));
  return joined(Sums);
}

/// Takes as many rounds as transpose \p Parts. Each result has \p Side lanes,
/// unless the rounds stay \p WithinSquares of that side.
SmallVector<Value *> VectorBuilder::interleaveHalves(Values Parts,
                                                     unsigned Side,
                                                     bool WithinSquares) {
  unsigned Rows = Parts.size();
  BISHENG_ASSERT(isPowerOf2_32(Rows), "rows are transposed in halves");
  for (unsigned Round = 1; Round < Rows; Round *= 2) {
    unsigned Length = lengthOf(Parts.front());
    size_t Half = Parts.size() / 2;
    Values Next;
    for (size_t K = 0; K < Half; ++K)
      for (unsigned First = 0; First < 2 * (WithinSquares ? Side : Length);
           First += Side) {
        SmallVector<int> Mask;
        for (unsigned Lane = 0;
             Lane <
             (WithinSquares ? Length : std::min(Side, 2 * Length - First));
             ++Lane)
          Mask.push_back(int(Lane / Side * Side + (First + Lane % Side) / 2 +
                             (First + Lane) % 2 * Length));
        Next.push_back(CreateShuffleVector(Parts[K], Parts[Half + K], Mask));
      }
    Parts = std::move(Next);
  }
  return Parts;
}

SmallVector<Value *> VectorBuilder::transposeSquares(ArrayRef<Value *> Rows) {
  return interleaveHalves(Values(Rows), Rows.size(), /*WithinSquares=*/true);
}

SmallVector<Value *> VectorBuilder::transpose(ArrayRef<Value *> Rows) {
  unsigned Side = TileBits / Rows.front()->getType()->getScalarSizeInBits();
  unsigned Length = lengthOf(Rows.front());
  unsigned Width = std::min(Length, Side);
  SmallVector<SmallVector<Value *>> Parts(Length);
  for (; !Rows.empty(); Rows = Rows.drop_front(Rows.take_front(Side).size())) {
    SmallVector<SmallVector<Value *>> Tiles(Length / Width);
    for (Value *Row : Rows.take_front(Side))
      for (auto [Tile, Piece] : zip_equal(Tiles, piecesOf(Row, Width)))
        Tile.push_back(Piece);
    unsigned Column = 0;
    for (const auto &Tile : Tiles)
      for (Value *Part : interleaveHalves(Tile, Side, /*WithinSquares=*/false))
        for (Value *Piece : piecesOf(Part, Tile.size()))
          Parts[Column++].push_back(Piece);
  }
  SmallVector<Value *> Columns;
  for (ArrayRef<Value *> Each : Parts)
    Columns.push_back(joined(Each));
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

/// 32-bit Arm looks eight bytes up in at most 32, and gives zero beyond them.
Value *VectorBuilder::shuffleHalves(ArrayRef<Value *> Tables, Value *Indices) {
  constexpr unsigned HalfBytes = TileBytes / 2;
  Values Found;
  for (Value *Half : piecesOf(Indices, HalfBytes)) {
    Value *Sum = nullptr;
    for (size_t First = 0; First < Tables.size(); First += 2) {
      Values Arguments;
      for (Value *Table : Tables.drop_front(First).take_front(2))
        append_range(Arguments, piecesOf(Table, HalfBytes));
      Intrinsic::ID LookUp = Arguments.size() == 2 ? Intrinsic::arm_neon_vtbl2
                                                   : Intrinsic::arm_neon_vtbl4;
      Arguments.push_back(CreateSub(
          Half, ConstantInt::get(Half->getType(), First * TileBytes)));
      Value *Own = CreateIntrinsic(LookUp, Arguments);
      Sum = Sum ? CreateOr(Sum, Own) : Own;
    }
    Found.push_back(Sum);
  }
  return joined(Found);
}

Value *VectorBuilder::shuffleBytes(ArrayRef<Value *> Tables, Value *Indices) {
  static constexpr Intrinsic::ID ByRegisters[] = {
      Intrinsic::aarch64_neon_tbl1, Intrinsic::aarch64_neon_tbl2,
      Intrinsic::aarch64_neon_tbl3, Intrinsic::aarch64_neon_tbl4};
  BISHENG_ASSERT(target().HasByteShuffle &&
                     Tables.size() <= std::size(ByRegisters),
                 "the plan asks for a shuffle that the target has");
  if (target().HasLongTables) {
    Values Arguments(Tables);
    Arguments.push_back(Indices);
    return CreateIntrinsic(Indices->getType(), ByRegisters[Tables.size() - 1],
                           Arguments);
  }
  Value *Whole = withLength(Indices, TileBytes);
  if (target().Instructions == ISA::Arm)
    return withLength(shuffleHalves(Tables, Whole), lengthOf(Indices));
  // A negative index yields zero.
  auto Shuffle = [&](Value *Table, int64_t Shift) {
    Value *Own =
        Shift
            ? CreateAdd(Whole, ConstantInt::getSigned(Whole->getType(), Shift))
            : Whole;
    return CreateIntrinsic(Intrinsic::x86_ssse3_pshuf_b_128, {Table, Own});
  };
  // Loaded registers stay apart, as Valgrind may hold some of their bytes to be
  // undefined.
  if (Tables.size() == 2 && !isa<Constant>(Tables[0])) {
    Value *Low = Shuffle(Tables[0], 128 - TileBytes);
    return withLength(CreateOr(Low, Shuffle(Tables[1], -int64_t(TileBytes))),
                      lengthOf(Indices));
  }
  // Each register holds how it differs from the one before, so that those up to
  // the index's own add up to its entry.
  Value *Sum = nullptr;
  for (auto [K, Table] : enumerate(Tables)) {
    Value *Step = K ? CreateXor(Table, Tables[K - 1]) : Table;
    Value *Found = Shuffle(Step, -int64_t(K * TileBytes));
    Sum = Sum ? CreateXor(Found, Sum) : Found;
  }
  return withLength(Sum, lengthOf(Indices));
}

Value *VectorBuilder::lookUp(Value *Entries, Value *Indices) {
  unsigned Count = lengthOf(Indices);
  Values Tables = piecesOf(Entries, TileBytes);
  Values Found;
  for (Value *Index :
       piecesOf(CreateFreeze(withLength(Indices, alignTo(Count, TileBytes))),
                TileBytes))
    Found.push_back(shuffleBytes(Tables, Index));
  return withLength(joined(Found), Count);
}

void VectorBuilder::forEachMaskedPiece(
    Type *Ty, Value *Address, Align Alignment, Value *Mask,
    function_ref<void(unsigned, Value *, Align, Value *)> Access) {
  unsigned Count = lengthOf(Mask);
  unsigned Bytes =
      GetInsertBlock()->getDataLayout().getTypeStoreSize(Ty->getScalarType());
  unsigned Length = target().MasksWholeRegisters ? TileBytes / Bytes : Count;
  for (unsigned First = 0; First < Count; First += Length) {
    SmallVector<int> Lanes;
    for (unsigned Lane : seq(First, First + Length))
      Lanes.push_back(int(std::min(Lane, Count)));
    Access(First,
           First ? CreateConstGEP1_64(Ty->getScalarType(), Address, First)
                 : Address,
           commonAlignment(Alignment, uint64_t(First) * Bytes),
           Length == Count
               ? Mask
               : CreateShuffleVector(
                     Mask, Constant::getNullValue(Mask->getType()), Lanes));
  }
}

Value *VectorBuilder::loadLanes(Type *Ty, Value *Address, Align Alignment,
                                Value *Mask, Annotator Annotate) {
  Values Pieces;
  forEachMaskedPiece(
      Ty, Address, Alignment, Mask,
      [&](unsigned, Value *At, Align Own, Value *Lanes) {
        CallInst *Load = CreateMaskedLoad(
            FixedVectorType::get(Ty->getScalarType(), lengthOf(Lanes)), At, Own,
            Lanes);
        if (Annotate)
          Annotate(*Load);
        Pieces.push_back(Load);
      });
  Value *Whole = joined(Pieces);
  return Whole->getType() == Ty ? Whole : withLength(Whole, lengthOf(Mask));
}

void VectorBuilder::storeLanes(Value *Stored, Value *Address, Align Alignment,
                               Value *Mask, Annotator Annotate) {
  forEachMaskedPiece(
      Stored->getType(), Address, Alignment, Mask,
      [&](unsigned First, Value *At, Align Own, Value *Lanes) {
        unsigned Length = lengthOf(Lanes), Left = lengthOf(Stored) - First;
        Value *Piece =
            Length == lengthOf(Stored)
                ? Stored
                : withLength(slice(Stored, First, std::min(Length, Left)),
                             Length);
        CallInst *Store = CreateMaskedStore(Piece, At, Own, Lanes);
        if (Annotate)
          Annotate(*Store);
      });
}

Value *VectorBuilder::shuffleWords(Value *Words, Value *Indices) {
  BISHENG_ASSERT(target().HasWordShuffle,
                 "the plan asks for a shuffle that the target has");
  return CreateIntrinsic(Intrinsic::x86_avx2_permd, {Words, Indices});
}

Value *VectorBuilder::maskToInteger(Value *Mask) {
  // Without such an instruction, one narrowing leaves four or more bits from
  // each lane in a 64-bit register.
  unsigned Count = lengthOf(Mask);
  if (!target().HasMoveMask && Count <= 16) {
    Mask = CreateSExt(
        Mask, FixedVectorType::get(getIntNTy(std::max(64 / Count, 8U)), Count));
    if (Count == 16)
      Mask = CreateTrunc(
          CreateLShr(CreateBitCast(Mask, FixedVectorType::get(getInt16Ty(), 8)),
                     4),
          FixedVectorType::get(getInt8Ty(), 8));
  }
  return CreateBitCast(Mask,
                       getIntNTy(Mask->getType()->getPrimitiveSizeInBits()));
}

Value *VectorBuilder::countLanes(Value *Mask) {
  unsigned Lanes = lengthOf(Mask);
  if (target().HasMoveMask)
    return CreateZExtOrTrunc(
        CreateUnaryIntrinsic(Intrinsic::ctpop,
                             CreateBitCast(Mask, getIntNTy(Lanes))),
        getInt32Ty());
  // LLVM would make the same of a plain sum, which NEON is slow at.
  unsigned Width = std::min(Lanes, 16U);
  Value *Sum = nullptr;
  for (Value *Piece : piecesOf(Mask, Width)) {
    Piece = CreateSExt(Piece, FixedVectorType::get(
                                  getIntNTy(std::max(64 / Width, 8U)), Width));
    Sum = Sum ? CreateAdd(Sum, Piece) : Piece;
  }
  return CreateNeg(
      target().Instructions == ISA::Arm
          ? CreateSExt(CreateAddReduce(Sum), getInt32Ty())
          : CreateIntrinsic(getInt32Ty(), Intrinsic::aarch64_neon_saddv, Sum));
}

Value *VectorBuilder::highProduct(Value *X, Value *Y, Value *Addend) {
  Value *Operands[] = {X, Y, Addend};
  Type *Ty = X->getType();
  unsigned Bits = Ty->getScalarSizeInBits();
  auto Product = [&](function_ref<Value *(Value *)> Widen) {
    auto Wide = map_to_vector(Operands, Widen);
    return CreateAdd(CreateMul(Wide[0], Wide[1]), Wide[2]);
  };
  if (!Ty->isVectorTy() || target().HasQuickMultiply)
    return CreateTrunc(CreateLShr(Product([&](Value *V) {
                                    return CreateZExt(V, Ty->getExtendedType());
                                  }),
                                  Bits),
                       Ty);

  // x86 multiplies every other lane.
  unsigned Count = cast<FixedVectorType>(Ty)->getNumElements();
  Type *Pairs = FixedVectorType::get(getInt64Ty(), Count / 2);
  auto EvenLanes = [&](Value *V) {
    return CreateAnd(CreateBitCast(V, Pairs), UINT32_MAX);
  };
  Value *Even = Product(EvenLanes);
  Value *Odd = Product([&](Value *V) {
    return V == X || !getSplatValue(V)
               ? CreateLShr(CreateBitCast(V, Pairs), Bits)
               : EvenLanes(V);
  });
  SmallVector<int> HighHalves;
  for (unsigned Lane = 0; Lane < Count; ++Lane)
    HighHalves.push_back(int(Lane % 2 * Count + (Lane | 1)));
  return CreateShuffleVector(CreateBitCast(Even, Ty), CreateBitCast(Odd, Ty),
                             HighHalves);
}
