//===- EmitRecurrences.cpp - Scans, reductions and selections -------------===//

#include "bisheng-passes/Loop/Vectorize/Chunk.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

namespace {

/// One round of a scan: each lane takes in what another lane has so far.
struct ScanRound {
  /// A shuffle whose second vector is for the lanes that take in nothing.
  SmallVector<int, 16> Sources;
  SmallVector<int, 16> Distances;
};

} // namespace

/// Within 128 bits lanes shift, which is one instruction everywhere. Beyond
/// that each upper half takes the last lane of its lower half.
static SmallVector<ScanRound> scanRounds(int Lanes, uint64_t LaneBits) {
  int Block =
      std::min<int>(Lanes, 128 / PowerOf2Ceil(std::max<uint64_t>(LaneBits, 8)));
  SmallVector<ScanRound> Rounds;
  for (int Reach = 1; Reach < Lanes; Reach *= 2) {
    ScanRound &Round = Rounds.emplace_back();
    for (int Lane = 0; Lane < Lanes; ++Lane) {
      bool Takes = Reach < Block ? Lane % Block >= Reach : (Lane & Reach) != 0;
      int Source = Reach < Block ? Lane - Reach : Lane / Reach * Reach - 1;
      Round.Sources.push_back(Takes ? Source : Lanes + Lane);
      Round.Distances.push_back(Takes ? Lane - Source : 0);
    }
  }
  return Rounds;
}

static Value *broadcastLast(VectorBuilder &B, Value *V, unsigned Lanes) {
  return B.CreateShuffleVector(V, SmallVector<int, 16>(Lanes, Lanes - 1));
}

static bool prefersGreater(CmpInst::Predicate Pred) {
  return is_contained({CmpInst::ICMP_SGT, CmpInst::ICMP_UGT, CmpInst::FCMP_OGT},
                      CmpInst::getStrictPredicate(Pred));
}

/// Of two keys, the one that \p Pred prefers, and \p Old in a strict tie.
static Value *betterOf(VectorBuilder &B, CmpInst::Predicate Pred, Value *New,
                       Value *Old) {
  if (CmpInst::isFPPredicate(Pred))
    return B.CreateSelect(B.CreateFCmp(Pred, New, Old), New, Old);
  bool Greater = prefersGreater(Pred);
  return B.CreateBinaryIntrinsic(
      CmpInst::isSigned(Pred) ? (Greater ? Intrinsic::smax : Intrinsic::smin)
                              : (Greater ? Intrinsic::umax : Intrinsic::umin),
      New, Old);
}

Value *ChunkEmitter::powersOf(const Node &Scan, ArrayRef<int> Exponents) {
  return inSetUp([&] {
    SmallVector<Value *> Powers = {ConstantInt::get(Scan.Ty, 1),
                                   uniformOf(Scan.Operands[1])};
    for (unsigned K = 2; K <= Lanes; ++K)
      Powers.push_back(B.CreateMul(Powers[K / 2], Powers[K - K / 2]));
    Value *All = PoisonValue::get(vectorType(Scan.Ty));
    for (auto [Lane, Exponent] : enumerate(Exponents))
      All = B.CreateInsertElement(All, Powers[Exponent], Lane);
    return All;
  });
}

/// Combines \p Later with \p Earlier, which is \p Distances iterations older.
Value *ChunkEmitter::combine(const Node &Scan, Value *Earlier, Value *Later,
                             ArrayRef<int> Distances) {
  if (Scan.Operands.size() > 1)
    Earlier = B.CreateMul(Earlier, powersOf(Scan, Distances));
  if (Scan.keepsOrder())
    return betterOf(B,
                    Scan.scan().Combine == RecurKind::FMax ? CmpInst::FCMP_OGT
                                                           : CmpInst::FCMP_OLT,
                    Later, Earlier);
  if (RecurrenceDescriptor::isMinMaxRecurrenceKind(Scan.scan().Combine))
    return B.CreateBinaryIntrinsic(
        getMinMaxReductionIntrinsicOp(Scan.scan().Combine), Earlier, Later);
  return B.CreateBinOp(Instruction::BinaryOps(RecurrenceDescriptor::getOpcode(
                           Scan.scan().Combine)),
                       Earlier, Later);
}

/// Whether the value from before the loop is taken in after it. The next row of
/// a nest then need not wait for the total of this one.
static bool takesStartLast(const Node &Reduction) {
  return Reduction.Ty->isIntegerTy() && Reduction.Operands.size() == 1;
}

Value *ChunkEmitter::emitScan(const Node &N) {
  Value *Identity = splat(identityOf(N.scan().Combine, N.Ty));
  Value *Start = startOf(*N.members().front());
  Value *Terms = vectorOf(N.Operands[0]);
  SmallVector<int, 16> WholeChunk(Lanes, Lanes);
  if (N.isReduction()) {
    Variable &Partial = addVariable(&N, inSetUp([&] {
      return takesStartLast(N)
                 ? Identity
                 : B.CreateInsertElement(Identity, Start, Lanes - 1);
    }));
    return Partial.Next = combine(N, Partial.Now, Terms, WholeChunk);
  }

  for (const ScanRound &Round : scanRounds(Lanes, N.Ty->getScalarSizeInBits()))
    Terms = combine(N, B.CreateShuffleVector(Terms, Identity, Round.Sources),
                    Terms, Round.Distances);
  // The total goes round by one operation, and never waits for a shuffle.
  Variable &Total = addVariable(&N, splatStartOf(*N.members().front()));
  Total.Next =
      combine(N, Total.Now, broadcastLast(B, Terms, Lanes), WholeChunk);
  return combine(N, Total.Now, Terms, createSequentialMask(1, Lanes, 0));
}

Value *ChunkEmitter::finishReduction(const Node &N) {
  Value *Partial = VariablesOf[&N].front()->Final;
  if (N.isNarrowCount()) {
    const Node &Total = *N.members().front();
    Type *Enough = B.getIntNTy(2 * N.Ty->getIntegerBitWidth());
    Value *Sum = B.CreateAddReduce(B.CreateZExt(Partial, vectorType(Enough)));
    return B.CreateAdd(startOf(Total), B.CreateZExtOrTrunc(Sum, Total.Ty));
  }
  if (N.Operands.size() > 1)
    Partial = B.CreateMul(
        Partial,
        powersOf(N, to_vector(reverse(createSequentialMask(0, Lanes, 0)))));
  IRBuilderBase::FastMathFlagGuard Guard(B);
  FastMathFlags InAnyOrder;
  InAnyOrder.setAllowReassoc();
  B.setFastMathFlags(InAnyOrder);
  Value *Total = createSimpleReduction(B, Partial, N.scan().Combine);
  return takesStartLast(N)
             ? combine(N, startOf(*N.members().front()), Total, {})
             : Total;
}

Value *ChunkEmitter::emitLatest(const Node &N) {
  Value *Latest = vectorOf(N.Operands[0]);
  // Masks are shuffled as wide as the values, which is how targets hold them.
  uint64_t Bits = std::max<uint64_t>(P.Cx.DL.getTypeSizeInBits(N.Ty), 8);
  Value *Known = B.CreateSExt(vectorOf(N.Mask), vectorType(B.getIntNTy(Bits)));
  Value *Unknown = Constant::getNullValue(Known->getType());
  Value *Zero = Constant::getNullValue(Latest->getType());
  for (const ScanRound &Round : scanRounds(Lanes, Bits)) {
    Latest = B.CreateSelect(B.CreateIsNeg(Known), Latest,
                            B.CreateShuffleVector(Latest, Zero, Round.Sources));
    Known =
        B.CreateOr(Known, B.CreateShuffleVector(Known, Unknown, Round.Sources));
  }
  Variable &Before = addVariable(&N, splatStartOf(*N.members().front()));
  Latest = B.CreateSelect(B.CreateIsNeg(Known), Latest, Before.Now);
  Before.Next = broadcastLast(B, Latest, Lanes);
  return Latest;
}

static bool hasKey(const Node &Selection) {
  return Selection.predicate() != CmpInst::BAD_ICMP_PREDICATE;
}

/// Whether operand \p K of \p Selection can be worked out from the iteration
/// that won, so that the lanes need not keep it.
static bool followsFromIteration(const Node &Selection, unsigned K) {
  const Node &Kept = *Selection.Operands[K];
  return (K != 0 || !hasKey(Selection)) &&
         (Kept.Kind == Node::Affine || Kept.Uniform);
}

/// The first variable holds, for each lane, the iteration that it was last
/// updated in, plus Lanes. Lanes never updated hold their own number.
void ChunkEmitter::emitSelection(const Node &N) {
  ScalarEvolution &SE = P.Cx.SE;
  Type *NumberTy =
      B.getIntNTy(hasKey(N) ? std::max(N.Ty->getScalarSizeInBits(), 32U) : 32);
  Variable &Winner = addVariable(&N, B.CreateStepVector(vectorType(NumberTy)));
  Value *Wins = N.Mask ? vectorOf(N.Mask) : nullptr;
  for (auto [K, Member] : enumerate(N.members())) {
    if (followsFromIteration(N, K))
      continue;
    Variable &Kept = addVariable(Member, splatStartOf(*Member));
    Value *Candidate = vectorOf(N.Operands[K]);
    if (K == 0 && hasKey(N)) {
      Value *Better = B.CreateCmp(N.predicate(), Candidate, Kept.Now);
      // The source may test the guard only where the candidate is better.
      Wins = Wins ? B.CreateLogicalAnd(B.CreateFreeze(Wins), Better) : Better;
      if (!N.Mask)
        Kept.Next = betterOf(B, N.predicate(), Candidate, Kept.Now);
    }
    if (!Kept.Next)
      Kept.Next = B.CreateSelect(Wins, Candidate, Kept.Now);
  }
  Value *Iterations =
      affineVector({SE.getConstant(NumberTy, Lanes), SE.getOne(NumberTy)});
  Winner.Next = B.CreateSelect(Wins, Iterations, Winner.Now);
}

/// The back ends would take lane number \p Lane through memory, at an address
/// that depends on it.
static Value *pickLane(VectorBuilder &B, Value *Vector, Value *Lane) {
  auto *Ty = cast<FixedVectorType>(Vector->getType());
  unsigned Lanes = Ty->getNumElements();
  Value *Numbers = B.CreateVectorSplat(Lanes, Lane);
  Value *Picked = B.CreateSelect(
      B.CreateICmpEQ(B.CreateStepVector(Numbers->getType()), Numbers), Vector,
      Constant::getNullValue(Ty));
  Type *Bits =
      B.getIntNTy(B.GetInsertBlock()->getDataLayout().getTypeSizeInBits(
          Ty->getElementType()));
  return B.CreateBitOrPointerCast(
      B.CreateOrReduce(
          B.CreateBitOrPointerCast(Picked, FixedVectorType::get(Bits, Lanes))),
      Ty->getElementType());
}

void ChunkEmitter::finishSelection(const Node &N) {
  Value *Winners = VariablesOf[&N].front()->Final;
  bool EarliestWins = hasKey(N) && CmpInst::isStrictPredicate(N.predicate());
  if (hasKey(N)) {
    Value *Keys = VariablesOf[N.members().front()].front()->Final;
    Value *Best = Keys;
    for (unsigned Apart = Lanes / 2; Apart; Apart /= 2) {
      auto Partners = map_to_vector(
          seq<int>(Lanes), [&](int Lane) -> int { return Lane ^ Apart; });
      Best = betterOf(B, CmpInst::getStrictPredicate(N.predicate()),
                      B.CreateShuffleVector(Best, Partners), Best);
    }
    if (N.selection().KeyAlone) {
      Finals[N.members().front()] = B.CreateExtractElement(Best, uint64_t(0));
      return;
    }
    // If the key began as a NaN, every lane still holds it.
    Value *Ties = B.CreateCmp(
        N.Ty->isIntegerTy() ? CmpInst::ICMP_EQ : CmpInst::FCMP_UEQ, Keys, Best);
    Winners = B.CreateSelect(
        Ties, Winners,
        ConstantInt::get(Winners->getType(), EarliestWins ? INT32_MAX : 0));
  }
  Winners = B.CreateTrunc(Winners, vectorType(B.getInt32Ty()));
  Value *Winner = EarliestWins ? B.CreateIntMinReduce(Winners, true)
                               : B.CreateIntMaxReduce(Winners, true);
  Value *Iteration = B.CreateSub(Winner, B.getInt32(Lanes));
  Value *Updated = B.CreateIsNotNeg(Iteration);
  for (auto [K, Member] : enumerate(N.members())) {
    const Node *Kept = N.Operands[K];
    Finals[Member] =
        followsFromIteration(N, K)
            ? createBranchlessSelect(B, Updated,
                                     Kept->Uniform
                                         ? uniformOf(Kept)
                                         : affineAfter(Kept->form(), Iteration),
                                     startOf(*Member))
            : pickLane(B, VariablesOf[Member].front()->Final,
                       B.CreateAnd(Winner, Lanes - 1));
  }
}
