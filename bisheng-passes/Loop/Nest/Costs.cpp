//===- Costs.cpp - How long a nest takes ----------------------------------===//

#include "bisheng-passes/Loop/Nest/Costs.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/ADT/SmallSet.h"
#include "llvm/Analysis/VectorUtils.h"

#include <cmath>

using namespace llvm;

namespace bisheng::nests {

using costs::instructionsIn;

/// What the lines that hold a row of bytes add to it, on average.
static constexpr double LineSlack = 0.75 * costs::LineBytes;

static constexpr double UnknownTrips = 200;
static constexpr double LoopInstructions = 1.5;
static constexpr double LoopEntryCycles = 2;
/// For LLVM's checks, its remainder loop and its reductions.
static constexpr double VectorEntryCycles = 8;

// In instructions.
/// To keep and to count the lanes that are still in a loop.
static constexpr double ActiveMaskInstructions = 10;
static constexpr double HandOverInstructions = 30;

std::optional<uint64_t> profiledTripsOf(const Nest &N, const NestLoop &L) {
  return L.Source ? N.Cx.usualTripsOf(*L.Source) : std::nullopt;
}

double tripsOf(const Nest &N, const NestLoop &L) {
  Requirements Ignored;
  std::optional<int64_t> Most = N.greatest(L.count(), Ignored).asConstant();
  if (!Most)
    return std::clamp<double>(profiledTripsOf(N, L).value_or(UnknownTrips), 1,
                              UnknownTrips);
  return std::max(1.0, double(*Most) /
                           (L.count().asConstant() && !L.Continues ? 1 : 2));
}

static double latencyOf(const Node &Item) {
  if (Item.Kind == Node::Load)
    return costs::LoadLatency;
  if (Item.Kind == Node::Select)
    return 1;
  if (Item.Kind == Node::ErrnoCall)
    return costs::CallLatency;
  if (Item.Kind != Node::Operation || Item.Operands.empty())
    return 0;
  return costs::operationLatency(Item.Origin->getOpcode(), Item.Ty,
                                 Item.Operands[0]->Ty,
                                 Item.Operands.back()->Kind == Node::Invariant);
}

/// For each item that depends on \p Carry, how long after it the item is ready.
static DenseMap<const Node *, double> delaysFrom(const Node &Carry) {
  DenseMap<const Node *, double> Delays = {{&Carry, 0}};
  for (const Node *Item : Carry.Parent->Body)
    for (const Node *Operand : Item->Operands)
      if (auto Found = Delays.find(Operand); Found != Delays.end()) {
        double Ready = Found->second + latencyOf(*Item);
        Delays[Item] = std::max(Delays.lookup(Item), Ready);
      }
  return Delays;
}

double latencyOf(const NestLoop &L) {
  double Longest = 0;
  for (const Node *Carry : L.Carries)
    Longest = std::max(Longest, delaysFrom(*Carry).lookup(Carry->Operands[1]));
  return Longest;
}

static bool isReorderable(const Node &Carry) {
  DenseMap<const Node *, double> Delays = delaysFrom(Carry);
  if (!Delays.contains(Carry.Operands[1]))
    return true;
  SmallSet<unsigned, 2> Opcodes;
  for (const Node *Item : Carry.Parent->Body) {
    if (!Delays.contains(Item) || Item->Kind == Node::Select)
      continue;
    if (Item->Kind != Node::Operation)
      return false;
    unsigned Opcode = Item->Origin->getOpcode();
    if (!Item->Origin->isAssociative() && Opcode != Instruction::Sub)
      return false;
    Opcodes.insert(Opcode == Instruction::Sub ? Instruction::Add : Opcode);
  }
  return Opcodes.size() < 2;
}

bool isVectorizable(Nest &N, NestLoop &L) {
  if (L.Continues || !L.isInnermost() ||
      !all_of(L.Carries,
              [](const Node *Carry) { return isReorderable(*Carry); }) ||
      any_of(L.Body, [](const Node *Item) {
        return Item->Kind == Node::ErrnoCall || Item->Kind == Node::Fill;
      }))
    return false;
  Dependences Deps(N);
  Inequalities Soon = Deps.ahead(L, 1, 3);
  SmallVector<Node *> Accesses = L.accesses();
  return none_of(Accesses, [&](const Node *A) {
    return any_of(Accesses, [&](const Node *B) {
      return B->Position <= A->Position && Deps.mayMeet(*A, *B, Soon);
    });
  });
}

NestLoop &hottestLoopIn(const Nest &N, NestLoop &L) {
  NestLoop *Best = &L;
  double Most = -1;
  for (Node *Item : L.contents()) {
    NestLoop *Inner = Item->asLoop();
    if (!Inner || !Inner->isInnermost())
      continue;
    double Work = double(Inner->Body.size()) + latencyOf(*Inner);
    for (NestLoop *Outer = Inner; Outer != &L; Outer = Outer->Parent)
      Work *= tripsOf(N, *Outer);
    if (Work > Most)
      std::tie(Best, Most) = std::pair(Inner, Work);
  }
  return *Best;
}

NestLoop &hottestChildOf(const Nest &N, NestLoop &L) {
  NestLoop *Child = &hottestLoopIn(N, L);
  while (Child != &L && Child->Parent != &L)
    Child = Child->Parent;
  return *Child;
}

unsigned lanesPerVector(const Nest &N, const NestLoop &L, const Shape &S) {
  unsigned Widest = 0;
  for (const Node *Item : L.contents())
    if (S.variesByLane(Item) && !Item->Ty->isPointerTy() &&
        (Item->isAccess() || Item->Kind == Node::Carried ||
         Item->Ty->isFloatingPointTy()))
      Widest = std::max(Widest, Item->Ty->getScalarSizeInBits());
  return N.Cx.Target.VectorBits /
         PowerOf2Ceil(std::max(Widest ? Widest : 32, 8u));
}

double Estimate::registersFor(const Node &Value) const {
  if (!S.variesByLane(&Value))
    return 1;
  const Node &Typed = Value.Ty->isIntegerTy(1) && !Value.Operands.empty()
                          ? *Value.Operands[0]
                          : Value;
  uint64_t Bits =
      Typed.Ty->isIntegerTy(1) ? 32 : N.Cx.DL.getTypeSizeInBits(Typed.Ty);
  return double(divideCeil(Bits * S.Lanes, N.Cx.Target.VectorBits));
}

double Estimate::instructionsForAccess(const Node &Access) const {
  if (Access.Kind == Node::Fill)
    return instructionsIn(costs::LibraryCall);
  double Registers = registersFor(Access);
  Layout Where = S.layoutOf(Access);
  if (Where == Layout::Uniform)
    return 1;
  if (S.isMasked(Access)) {
    auto *Ty = FixedVectorType::get(Access.Ty, S.Lanes);
    bool IsNative = Where != Layout::GatherScatter &&
                    N.Cx.TTI.isLegalMaskedStore(Ty, Align(1), 0);
    return IsNative ? Registers * (Access.writes() ? 6 : 2)
                    : costs::EmulatedMaskTime * S.Lanes;
  }
  if (S.Transposed.contains(&Access)) {
    unsigned Side = blockSideOf(Access);
    return double(S.Lanes) / Side + Registers * Log2_32(Side);
  }
  if (Where == Layout::GatherScatter)
    return S.Lanes * (S.variesByLane(Access.base()) &&
                              Access.base()->Parent == Access.Parent
                          ? 3.5
                          : 2);
  if (Where == Layout::Strided)
    return Registers * 2 *
           double(
               *Access.Form.coefficientOf(S.LaneLoop->Counter).asConstant()) /
           double(*Access.Size.asConstant());
  return Where == Layout::Backward ? 2 * Registers : Registers;
}

double Estimate::instructionsForOperation(const Node &Op) const {
  const Instruction &I = *Op.Origin;
  bool IsVector = S.variesByLane(&Op);
  double Registers = registersFor(Op);
  if (const auto *Call = dyn_cast<CallInst>(&I)) {
    Intrinsic::ID ID = Call->getIntrinsicID();
    if (ID == Intrinsic::sqrt ||
        (Op.Kind == Node::ErrnoCall && isSquareRoot(N, I)))
      return instructionsIn(costs::RealDivision) * Registers;
    if (!isTriviallyVectorizable(ID))
      return instructionsIn(costs::LibraryCall) * (IsVector ? S.Lanes : 1);
  }
  if (I.getOpcode() == Instruction::FDiv)
    return instructionsIn(costs::RealDivision) * Registers;
  if (I.isIntDivRem() && !isa_and_nonnull<Constant>(Op.Operands[1]->Val))
    return IsVector ? (instructionsIn(costs::Division) + 3) * S.Lanes
                    : instructionsIn(costs::Division);
  if (isa<CastInst>(I))
    return IsVector || !cast<CastInst>(I).isIntegerCast()
               ? std::max(Registers, registersFor(*Op.Operands[0]))
               : 0;
  if (!IsVector || !isa<BinaryOperator, IntrinsicInst>(I))
    return isa<GetElementPtrInst>(I) && !IsVector ? 0 : Registers;

  auto Widen = [&](Type *Ty) { return FixedVectorType::get(Ty, S.Lanes); };
  constexpr auto Kind = TargetTransformInfo::TCK_RecipThroughput;
  InstructionCost Cost;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    SmallVector<Type *> Types;
    for (auto [K, Operand] : enumerate(Op.Operands))
      Types.push_back(
          isVectorIntrinsicWithScalarOpAtArg(Call->getIntrinsicID(), K, nullptr)
              ? Operand->Ty
              : Widen(Operand->Ty));
    Cost = N.Cx.TTI.getIntrinsicInstrCost(
        {Call->getIntrinsicID(), Widen(Op.Ty), Types}, Kind);
  } else if (Op.Ty->isFloatingPointTy() && I.getOpcode() != Instruction::FRem) {
    return Registers;
  } else {
    auto Second = TargetTransformInfo::getOperandInfo(I.getOperand(1));
    if (Second.isConstant())
      Second.Kind = TargetTransformInfo::OK_UniformConstantValue;
    else if (!S.variesByLane(Op.Operands[1]))
      Second.Kind = TargetTransformInfo::OK_UniformValue;
    Cost = N.Cx.TTI.getArithmeticInstrCost(I.getOpcode(), Widen(Op.Ty), Kind,
                                           {}, Second);
  }
  return Cost.isValid() ? double(Cost.getValue())
                        : instructionsIn(costs::LibraryCall) * S.Lanes;
}

double Estimate::instructionsFor(const Node &Item) const {
  if (Item.isAccess())
    return instructionsForAccess(Item);
  if (Item.Kind == Node::Operation || Item.Kind == Node::ErrnoCall)
    return instructionsForOperation(Item);
  if (Item.Kind == Node::Select)
    return registersFor(Item) * (S.variesByLane(&Item) ? 1.5 : 1);
  // An index is most often folded into an address.
  return Item.Kind == Node::Index && S.variesByLane(&Item)
             ? registersFor(Item) / 2
             : 0;
}

double Estimate::throughputOf(const NestLoop &L) const {
  Shape Source;
  Estimate Scalar(N, Source);
  double Instructions = LoopInstructions;
  for (const Node *Item : L.Body) {
    // Lanes skip only what has a guard.
    if (IsIdle && Item->IsConditional && (S.Lanes == 1 || Item->Guard))
      continue;
    // Copies that update one element pass it on in a register.
    bool IsPassedOn = S.Copies > 1 && Item->isAccess() &&
                      !S.variesByCopy(Item->base()) &&
                      !Item->Form.uses(S.CopyLoop->Counter) && !Item->Guard;
    Instructions +=
        S.isSerial(*Item) && &L == S.LaneLoop && !L.isInnermost()
            ? (Scalar.instructionsFor(*Item) + 0.5) * S.Lanes
            : instructionsFor(*Item) * (IsPassedOn ? 1 : S.copiesOf(Item));
  }
  if (S.variesByLane(L.Continues)) {
    Instructions += ActiveMaskInstructions;
    for (const Node *Kept : L.Results)
      Instructions += 4 * registersFor(*Kept);
  }
  return Instructions / costs::InstructionsPerCycle;
}

double Estimate::trafficOf(const NestLoop &L) const {
  // In a tile, the loop that goes round fastest is that of the copies.
  const NestLoop &Along = &L == S.LaneLoop && S.Copies > 1 &&
                                  L.Parent == S.CopyLoop &&
                                  !S.Transposed.empty()
                              ? *S.CopyLoop
                              : L;
  auto IsNear = [](const Polynomial &Step) {
    return std::abs(Step.asConstant().value_or(costs::LineBytes)) <
           costs::LineBytes;
  };
  double Bytes = 0;
  SmallVector<const Node *> Streams;
  for (const Node *Access : L.Body) {
    if (!Access->isAccess() || any_of(Streams, [&](const Node *Other) {
          return Other->base() == Access->base() &&
                 IsNear(Other->Form - Access->Form);
        }))
      continue;
    Streams.push_back(Access);
    auto StepAlong = [&](const NestLoop &Axis) {
      return Access->base()->isWithin(Axis) &&
                     Access->base()->Form.uses(Axis.Counter)
                 ? costs::LineBytes
                 : Access->Form.coefficientOf(Axis.Counter);
    };
    // The rows that the access covers, and the bytes in each.
    double Rows = 1;
    double Width = double(Access->Size.asConstant().value_or(costs::LineBytes));
    for (auto [Axis, Count] :
         {std::pair(S.LaneLoop, S.Lanes), {S.CopyLoop, S.Copies}}) {
      Polynomial Step = Count > 1 ? StepAlong(*Axis) : 0;
      if (IsNear(Step))
        Width += double(std::abs(*Step.asConstant())) * (Count - 1);
      else
        Rows *= Count;
    }
    Polynomial Step = StepAlong(Along);
    unsigned Advance = &Along == S.LaneLoop   ? S.Lanes
                       : &Along == S.CopyLoop ? S.Copies
                                              : 1;
    Bytes +=
        Rows * (IsNear(Step)
                    ? double(std::abs(*Step.asConstant())) * Advance
                    : std::max<double>(costs::LineBytes, Width + LineSlack));
  }
  return Bytes / costs::SecondLevelBytesPerCycle;
}

double Estimate::stepTime(const NestLoop &L) const {
  double Time = throughputOf(L);
  // Branches may skip a recurrence, and the data may fit the first-level cache.
  if (L.isInnermost() && IsIdle &&
      any_of(L.Body, std::mem_fn(&Node::IsConditional)))
    return S.Lanes == 1 ? Time : std::max(Time, latencyOf(L));
  if (L.isInnermost())
    return std::max({Time, trafficOf(L), &L == S.LaneLoop ? 0 : latencyOf(L)});
  Shape Source;
  for (const NestLoop *Inner : L.children())
    Time += S.isSerial(*Inner) ? S.Lanes * Estimate(N, Source).timeOf(*Inner)
                               : timeOf(*Inner);
  return Time;
}

unsigned Estimate::lanesToBreakEven(const NestLoop &L) const {
  // Scalar code runs this much wider than vector code, when it is predicted.
  constexpr double ScalarWidth = 2;
  Shape Source;
  Estimate Scalar = Estimate(N, Source).whenIdle();
  // The processor overlaps the end of one run with the start of the next.
  double OneLane =
      L.isInnermost() && L.Continues
          ? std::max(Scalar.throughputOf(L) / ScalarWidth, latencyOf(L) / 2)
          : Scalar.timeOf(L) / tripsOf(N, L) / ScalarWidth;
  return unsigned(
      std::min<double>(std::ceil(stepTime(L) / OneLane), S.Lanes + 1));
}

double Estimate::timeOf(const NestLoop &L) const {
  double Steps = tripsOf(N, L);
  if (&L == S.LaneLoop || &L == S.CopyLoop) {
    // What is left over counts as a step.
    double Each = &L == S.LaneLoop ? S.Lanes : S.Copies;
    Steps = L.count().asConstant() ? std::ceil(Steps / Each) : Steps / Each;
  }
  // The slowest lane decides.
  if (S.variesByLane(L.Continues) || S.variesByLane(L.Guard))
    Steps *= 1.5;
  double Time = LoopEntryCycles + Steps * stepTime(L);

  auto &Own = const_cast<NestLoop &>(L);
  if (!ExpectLLVM || S.LaneLoop || !isVectorizable(N, Own))
    return Time;
  Shape Vectorized(N, &Own, lanesPerVector(N, L, Shape(N, &Own, 2)));
  Shape Both = S;
  Both.takeLanesOf(Vectorized);
  return std::min(Time, VectorEntryCycles + Estimate(N, Both).timeOf(L));
}

double Estimate::sizeOf(const NestLoop &L) const {
  // Costs stand in for sizes, but a division or a call is still short.
  double Size = 4 + double(L.Carries.size());
  for (const Node *Item : L.Body) {
    double Own = std::min(instructionsFor(*Item),
                          2.0 * (S.variesByLane(Item) ? S.Lanes : 1));
    if (const NestLoop *Inner = Item->asLoop(); Inner && S.diverges(*Inner))
      Size += HandOverInstructions + Estimate(N, Shape()).sizeOf(*Inner);
    if (const NestLoop *Inner = Item->asLoop())
      Size += sizeOf(*Inner) *
              (S.unrollingOf(*Inner) > 1 ? S.unrollingOf(*Inner) + 2 : 1);
    else
      Size += S.isSerial(*Item) ? 2 : Own * S.copiesOf(Item);
  }
  return Size;
}

} // namespace bisheng::nests
