//===- CostModel.cpp - What scalar and vector code cost -------------------===//

#include "bisheng-passes/Loop/Vectorize/CostModel.h"
#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Latency.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Target/VectorBuilder.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::costs;

/// More than any plan can repay.
static constexpr double Prohibitive = 1e6;

/// How often we take conditional code to run.
static constexpr double Sometimes = 0.5;

static constexpr auto Throughput = TargetTransformInfo::TCK_RecipThroughput;

static Timing timingFor(Cost Usual, Cost Idle, double Latency) {
  return {std::max(cyclesOn(LargeCore, Usual), Latency),
          std::max(cyclesOn(SmallCore, Usual), Latency),
          std::max(cyclesOn(LargeCore, Idle), Latency), Latency, Usual.Slots};
}

static double toDouble(InstructionCost C) {
  return C.isValid() ? double(C.getValue()) : Prohibitive;
}

static Cost instructionCost(const Instruction &I,
                            const TargetLibraryInfo &TLI) {
  // The processor fuses a branch with its compare.
  if (I.isTerminator())
    return Plain * (I.getNumSuccessors() / 2.0 - 0.5);
  const auto *Call = dyn_cast<CallInst>(&I);
  // The back end calls sqrt only for a negative number.
  if (Call && quietFormOf(*Call, TLI) == Intrinsic::sqrt)
    return scalarCost(I.getOpcode(), I.getType(), I.getType(), Intrinsic::sqrt,
                      false) +
           Vector;
  if (Call && quietFormOf(*Call, TLI))
    return LibraryCall * 0.3;
  return scalarCost(I.getOpcode(), I.getType(), I.getOperand(0)->getType(),
                    Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic,
                    isa<Constant>(I.getOperand(I.getNumOperands() - 1)));
}

/// Whether unrolling the whole loop would leave nothing of \p I.
static bool onlyCounts(const Plan &P, Instruction &I) {
  ScalarEvolution &SE = P.Cx.SE;
  return &I == P.Cx.L.getLatchCmpInst() ||
         &I == P.Cx.L.getLoopLatch()->getTerminator() ||
         (SE.isSCEVable(I.getType()) && isa<SCEVAddRecExpr>(SE.getSCEV(&I)));
}

Timing bisheng::scalarTiming(Plan &P) {
  Loop &L = P.Cx.L;
  Cost Usual;
  // At its idlest, the loop takes the cheapest way to each block.
  SmallDenseMap<BasicBlock *, Cost, 8> Cheapest = {{L.getHeader(), Cost()}};
  for (BasicBlock *BB : P.Cx.Blocks) {
    if (!P.Forms.isReached(BB))
      continue;
    Cost Block;
    for (Instruction &I : *BB)
      if (!isOnlyAHint(I) && !(P.FixedTrips && onlyCounts(P, I)))
        Block += instructionCost(I, P.Cx.TLI);
    Usual += P.Unconditional.contains(BB) ? Block : Block * Sometimes;
    Cost Through = Cheapest[BB] += Block;
    for (BasicBlock *Next : successors(BB))
      if (Next != L.getHeader() && P.Forms.isTaken(BB, Next))
        if (Cost &Known = Cheapest.try_emplace(Next, Through).first->second;
            Through.Slots < Known.Slots)
          Known = Through;
  }
  Cost Idle = Cheapest[L.getLoopLatch()];
  // LLVM unrolls a small counted loop, which spreads its increment and its
  // test.
  if (!P.hasExits() && P.Cx.Target.UnrollsAtRunTime && !P.FixedTrips) {
    Usual.Slots -= 1.5;
    Idle.Slots -= 1.5;
  }
  // The fastest cores take two branches in a cycle, and a search takes one in
  // each of its few instructions.
  double Floor = P.hasExits() ? 1 : L.getNumBlocks() > 1 ? 0.5 : 0;
  Timing T = timingFor(
      Usual, Idle, std::max(recurrenceLatency(P, nullptr), cacheLatency(P, 1)));
  T.Large = std::max(T.Large, Floor);
  T.Idle = std::max(T.Idle, Floor);
  return T;
}

CostModel::CostModel(const Plan &P, unsigned Lanes) : P(P), Lanes(Lanes) {
  for (const Node *N : P.G.nodes())
    if (N->isOperation(Instruction::ICmp) || N->isOperation(Instruction::FCmp))
      MaskBits = std::min<unsigned>(
          MaskBits, P.Cx.DL.getTypeSizeInBits(N->Operands[0]->Ty));
}

double CostModel::registersFor(const Node &N) const {
  uint64_t Bits =
      N.Ty->isIntegerTy(1) ? MaskBits : P.Cx.DL.getTypeSizeInBits(N.Ty);
  return divideCeil(Bits * N.Width * Lanes, P.Cx.Target.VectorBits);
}

Cost CostModel::asScalar(const Node &N, Occupancy Masks) const {
  Cost Lane;
  if (N.isOperation(Node::HighProduct))
    Lane = Plain * 3;
  else if (N.Kind == Node::Operation)
    Lane = scalarCost(N.opcode(), N.Ty, N.Operands[0]->Ty, N.intrinsic(),
                      N.Operands.back()->asConstant());
  else if (N.isAccess())
    Lane = (N.Kind == Node::Load ? Plain : StoreCost) +
           Plain * (N.form() && !N.form().constantStep());
  if (N.Mask)
    Lane = Lane * (Masks == Occupancy::None ? 0 : Sometimes) + Plain * 0.5;
  return Lane * Lanes;
}

/// Whether \p N multiplies 16-bit values into 32 bits, which every vector unit
/// does without widening them first.
static bool isWideningProduct(const Node *N) {
  return N->isOperation(Instruction::Mul) && N->Ty->isIntegerTy(32) &&
         all_of(N->Operands, [](const Node *Factor) {
           return Factor->isOperation(Instruction::SExt) &&
                  Factor->Operands[0]->Ty->isIntegerTy(16);
         });
}

Cost CostModel::operationCost(const Node &N, unsigned Count) const {
  const TargetTransformInfo &TTI = P.Cx.TTI;
  auto Widen = [&](Type *Ty) { return FixedVectorType::get(Ty, Count); };
  Type *OperandTy = N.Operands[0]->Ty;
  if (N.opcode() == Instruction::Freeze)
    return {};
  if (N.opcode() == Node::HighProduct)
    return Vector * registersFor(N) * 6;
  if (N.opcode() == Node::Lookup) {
    double Tables = double(P.Cx.DL.getTypeSizeInBits(N.Operands[1]->Ty)) / 128;
    return Vector * divideCeil(Count, 16) *
           (P.Cx.Target.HasLongTables ? Tables : 3 * Tables - 2);
  }
  if (N.operation().OfHalves || isWideningProduct(&N))
    return Vector * registersFor(N);
  if (!N.Users.empty() && all_of(N.Users, isWideningProduct))
    return {};
  if (N.Ty->isIntegerTy(1) && OperandTy->isIntegerTy(1))
    return Vector * registersFor(N);
  // A mask is as wide as what was compared, and must be resized for other
  // lanes.
  if (OperandTy->isIntegerTy(1))
    return Vector * registersFor(N) *
           (P.Cx.DL.getTypeSizeInBits(N.Ty) == MaskBits ? 1 : 2);

  InstructionCost Price;
  if (N.opcode() == Instruction::Call) {
    SmallVector<Type *, 3> Types;
    for (auto [K, Operand] : enumerate(N.Operands))
      Types.push_back(isScalarOperand(N, K) ? Operand->Ty : Widen(Operand->Ty));
    Price = TTI.getIntrinsicInstrCost({N.intrinsic(), Widen(N.Ty), Types},
                                      Throughput);
  } else if (Instruction::isCast(N.opcode())) {
    bool ExtendsLoad = N.Operands[0]->Kind == Node::Load;
    Price = TTI.getCastInstrCost(
        N.opcode(), Widen(N.Ty), Widen(OperandTy),
        ExtendsLoad ? TargetTransformInfo::CastContextHint::Normal
                    : TargetTransformInfo::CastContextHint::None,
        Throughput);
  } else if (N.opcode() == Instruction::ICmp ||
             N.opcode() == Instruction::FCmp) {
    Price = TTI.getCmpSelInstrCost(N.opcode(), Widen(OperandTy), Widen(N.Ty),
                                   N.predicate(), Throughput);
  } else {
    const Node &Last = *N.Operands.back();
    bool IsRepeated = Last.Kind == Node::Interleave && all_equal(Last.Operands);
    const Node &Right = IsRepeated ? *Last.Operands.front() : Last;
    TargetTransformInfo::OperandValueInfo Info;
    if (Right.asConstant())
      Info = TargetTransformInfo::getOperandInfo(Right.value());
    else if (Right.Uniform)
      Info.Kind = TargetTransformInfo::OK_UniformValue;
    Price = TTI.getArithmeticInstrCost(N.opcode(), Widen(N.Ty), Throughput, {},
                                       Info);
  }
  if (N.opcode() == Instruction::FDiv || N.intrinsic() == Intrinsic::sqrt)
    return RealDivision * registersFor(N);
  // The tables describe the oldest processors with these instructions, whose
  // 32-bit multiply and wide casts were several times slower.
  double Registers = std::max(registersFor(N), registersFor(*N.Operands[0]));
  double Operations = toDouble(Price);
  if (Operations <=
      2 * Registers + (Instruction::isCast(N.opcode()) && N.Width > 1))
    Operations = std::min(Operations, 1.25 * Registers);
  return Vector * Operations;
}

bool CostModel::isStalledByStore(const Node &Load) const {
  int64_t PerRegister = std::max<int64_t>(Lanes / registersFor(Load), 1);
  return any_of(P.Dependences, [&](const Dependence &D) {
    return D.To == &Load && D.From->Kind == Node::Store &&
           D.Distance < 4 * int64_t(Lanes) &&
           (D.Distance % PerRegister != 0 || D.From->Mask ||
            D.From->Ty != Load.Ty);
  });
}

Cost CostModel::accessCost(const Node &N, Occupancy Masks) const {
  bool IsLoad = N.Kind == Node::Load;
  bool Idle = Masks == Occupancy::None;
  double Registers = registersFor(N);
  if (N.isRow())
    Registers = double(Lanes * divideCeil(bytesOf(N), 16));
  Cost Total = (IsLoad ? Plain : StoreCost) * Registers;
  // Short rows are put together or taken apart, if nothing transposes them.
  if (N.isRow() && !(IsLoad ? N.Users.front() : N.Operands[0])->transposes())
    Total += Vector * std::max(Registers - registersFor(N), 0.0);
  if (layoutOf(N) == Layout::Backward || layoutOf(N) == Layout::Repeating)
    Total += Vector * Registers * (N.Mask ? 2 : 1);
  if (IsLoad && isStalledByStore(N))
    Total += Plain * StallCycles * LargeCore.Slots;
  if (N.access().Packed) {
    if (permuteFor(P.Cx, N) == Permute::None)
      return MaskToBits + (Transfer + StoreCost + Plain * 2) * Lanes;
    Cost Realigning;
    if (readsPastMask(P.Cx, N))
      Realigning = Plain * 6 + Transfer + Vector;
    else if (IsLoad)
      // A masked load is tested for an empty mask, which is from the table.
      Realigning = MaskToBits + Plain * 2 + Vector * 3;
    return MaskToBits + (Plain * 5 + Vector * 2 + StoreCost + Realigning) *
                            divideCeil(Lanes, lanesPerPermute(P.Cx, N));
  }
  if (!N.Mask)
    return Total;
  Cost Test = MaskToBits + Plain * 2;
  if (usesMaskedAccess(P, N))
    return Total + Vector * Registers + (P.LLVMMayVectorize ? Cost() : Test);
  if (readsPastMask(P.Cx, N))
    return MaskToBits +
           Plain * 4 * divideCeil(Lanes * bytesOf(N), GranuleBytes);
  // Two alternatives share their test and their lanes.
  if (any_of(P.G.Effects,
             [&](const Node *Other) { return areAlternatives(P, N, *Other); }))
    return (Test + (Idle ? Total : (Plain * 5 * Lanes + Total) * 0.5)) * 0.5;
  if (Idle)
    return Test;
  // Half of the chunks are taken to be mixed, with half of their lanes on.
  Cost Mixed =
      (Plain * 1.5 +
       (P.Cx.Target.HasLaneAccesses ? Transfer + Plain : Plain + StoreCost) *
           Sometimes) *
      Lanes;
  return Test +
         (Masks == Occupancy::Mixed ? Mixed + Total : (Mixed + Total) * 0.5);
}

Cost CostModel::scanCost(const Node &N) const {
  double Registers = registersFor(N);
  Node Multiply(Node::Operation, N.Ty, N.Operands);
  Multiply.edit<OperationData>().Opcode = Instruction::Mul;
  Cost Combine = N.scan().Combine == RecurKind::Mul
                     ? operationCost(Multiply, Lanes)
                     : Vector * Registers;
  if (N.Kind == Node::Scan && N.Operands.size() > 1)
    Combine += operationCost(Multiply, Lanes);
  if (N.isReduction())
    return Combine;
  Cost Step = Combine + Vector * Registers;
  return Step * (Log2_32(Lanes) + 1) * (N.Kind == Node::Latest ? 2 : 1);
}

Cost CostModel::asVector(const Node &N, Occupancy Masks) const {
  if (N.Uniform)
    return {};
  double Registers = registersFor(N);
  switch (N.Kind) {
  case Node::Invariant:
    return {};
  case Node::Affine:
    return Vector * Registers;
  case Node::Operation:
    return operationCost(N, Lanes * N.Width);
  case Node::Load:
  case Node::Store:
    return accessCost(N, Masks);
  case Node::Field:
  case Node::Interleave: {
    if (all_of(N.Operands, [](const Node *Part) { return Part->Uniform; }))
      return {};
    if (N.transposes()) {
      unsigned Bits = N.Ty->getScalarSizeInBits();
      if (N.Kind == Node::Interleave)
        return Vector * shufflesToTranspose(N.Width, Lanes, Bits);
      const Node &Row = *N.Operands[0];
      return Vector * (double(shufflesToTranspose(Lanes, Row.Width, Bits)) /
                       Row.Users.size());
    }
    if (N.Kind == Node::Interleave && all_equal(N.Operands))
      return Vector * Registers;
    double Fields = N.Kind == Node::Field ? N.Operands[0]->Width / N.Width
                                          : N.Operands.size();
    if (P.Cx.Target.HasStructuredAccesses)
      return Vector * Registers * (Fields > 4 ? 1.5 : 0.5);
    return Vector * Registers * Fields;
  }
  case Node::Carried:
    return Vector * (N.Users.empty() ? 0 : Registers + 1);
  case Node::Scan:
  case Node::Latest:
    return scanCost(N);
  case Node::Selection: {
    if (N.selection().KeyAlone)
      return Vector * Registers *
             (N.Mask || !P.Cx.Target.HasSelectingMinimum ? 2 : 1);

    double Blend = P.Cx.Target.HasBlend ? 1 : 2.5;
    Cost Total = Vector * (1 + Blend) *
                 (Registers + divideCeil(32 * Lanes, P.Cx.Target.VectorBits));
    if (N.Mask)
      Total += Vector * 2 * Registers;
    for (const Node *Kept : drop_begin(N.Operands))
      if (Kept->Kind != Node::Affine && !Kept->Uniform)
        Total += Vector * Blend * registersFor(*Kept);
    return Total;
  }
  case Node::Counter:
    return Plain * 2;
  case Node::Exit:
    return Vector * (Registers - 1) + MaskToBits + Plain;
  }
  llvm_unreachable("every kind is priced");
}

Cost CostModel::toLanes(const Node &N) const {
  if (canDuplicate(N))
    return asScalar(N);
  if (N.Ty->isIntegerTy(1))
    return MaskToBits + Plain * 0.5 * Lanes;
  return (N.Ty->isFloatingPointTy() ? Vector : Transfer) * Lanes;
}

Cost CostModel::toVector(const Node &N) const {
  if (canDuplicate(N) && !isStalledByStore(N))
    return asVector(N);

  bool Direct = N.Ty->isFloatingPointTy() ||
                (N.Kind == Node::Load && P.Cx.Target.HasLaneAccesses);
  return (Direct ? Vector : Transfer + Vector * 0.5) * Lanes *
         (N.Ty->isIntegerTy(1) ? 2 : 1);
}

/// Whether \p User takes \p N as a vector, or needs none of its lanes.
static bool takesVector(const Node &User, const Node &N,
                        const BitVector &Scalar) {
  return !Scalar[User.Position] &&
         (N.Kind != Node::Affine || User.Kind != Node::Selection);
}

Timing CostModel::timingOf(const BitVector &Scalar) const {
  Cost Usual = Plain * (P.FixedTrips == Lanes ? 0 : 2);
  Cost Idle = Usual;
  Cost IfMixed;
  for (const Node *N : P.G.nodes()) {
    bool VectorUse = any_of(
        N->Users, [&](const Node *U) { return takesVector(*U, *N, Scalar); });
    // Of a value that is only carried out of the loop, one lane is enough.
    bool ScalarUse = any_of(N->Users, [&](const Node *U) {
      return Scalar[U->Position] && !(U->next() && U->Users.empty());
    });
    Cost Crossing;
    if (N->Kind == Node::Affine || N->Uniform) {
      Crossing =
          asVector(*N) * VectorUse + Plain * Lanes * (ScalarUse && !N->Uniform);
    } else if (Scalar[N->Position]) {
      Crossing = toVector(*N) * VectorUse;
      Usual += asScalar(*N);
      Idle += asScalar(*N, Occupancy::None);
    } else {
      Crossing = toLanes(*N) * ScalarUse;
      Usual += asVector(*N);
      Idle += asVector(*N, Occupancy::None);
      IfMixed += asVector(*N, Occupancy::Mixed) + asVector(*N) * -1;
    }
    Usual += Crossing;
    Idle += Crossing;
  }
  double Latency = std::max({recurrenceLatency(P, &Scalar),
                             cacheLatency(P, Lanes), chunkLatency(P) / Lanes});
  Timing T = timingFor(Usual * (1.0 / Lanes), Idle * (1.0 / Lanes), Latency);
  T.Mixed = std::max(cyclesOn(LargeCore, Usual + IfMixed) / Lanes, Latency);
  return T;
}
