//===- Bounds.cpp - Whether an access stays in its marked array -----------===//

#include "bisheng-passes/Layout/Bounds.h"
#include "llvm/Analysis/LazyValueInfo.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

Value *ipo::originOf(Value *Pointer, Function &F,
                     FunctionAnalysisManager &FAM) {
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  if (auto *Cast = dyn_cast<PtrToIntOperator>(Pointer))
    Pointer = Cast->getPointerOperand();
  const auto *Base =
      dyn_cast<SCEVUnknown>(SE.getPointerBase(SE.getSCEV(Pointer)));
  return Base ? Base->getValue() : Pointer;
}

const SCEV *ipo::offsetFromOrigin(Value *Pointer, ScalarEvolution &SE) {
  return SE.removePointerBase(SE.getSCEV(Pointer));
}

bool ipo::isNaturallyPlaced(const Use &Pointer, uint64_t Size,
                            FunctionAnalysisManager &FAM) {
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(
      *cast<Instruction>(Pointer.getUser())->getFunction());
  return Size <= ConflictingRowMultiple &&
         SE.getMinTrailingZeros(offsetFromOrigin(Pointer, SE)) >=
             Log2_64_Ceil(Size);
}

bool ipo::visitsRowByRow(Instruction &Row, FunctionAnalysisManager &FAM) {
  const Loop *Around = FAM.getResult<LoopAnalysis>(*Row.getFunction())
                           .getLoopFor(Row.getParent());
  return Around &&
         !Around->getOutermostLoop()->isLoopInvariant(Row.getOperand(0));
}

/// Adds up the ranges of the subscripts from \p Origin to \p Pointer. Unlike
/// SCEV, this knows of remainders and of the tests around an access.
static ConstantRange
rangeOfSubscripts(Value *Pointer, const Value *Origin, const DataLayout &DL,
                  function_ref<ConstantRange(Value *)> RangeOf) {
  unsigned Width = DL.getIndexTypeSizeInBits(Pointer->getType());
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Constant(Width, 0);
  while (Pointer != Origin) {
    auto *GEP = dyn_cast<GetElementPtrInst>(Pointer);
    if (!GEP || !GEP->collectOffset(DL, Width, Terms, Constant))
      return ConstantRange::getFull(Width);
    Pointer = GEP->getPointerOperand();
  }
  ConstantRange Sum(Constant);
  for (auto &[Index, Scale] : Terms)
    Sum = Sum.add(RangeOf(Index).sextOrTrunc(Width).multiply(Scale));
  return Sum;
}

/// The least and the greatest value that \p Offset is sure to take at \p At.
static std::optional<std::pair<int64_t, int64_t>>
valuesTaken(const SCEV *Offset, const BasicBlock &At, ScalarEvolution &SE,
            const DominatorTree &DT) {
  if (const auto *Constant = dyn_cast<SCEVConstant>(Offset))
    return std::pair(Constant->getAPInt().getSExtValue(),
                     Constant->getAPInt().getSExtValue());
  const auto *Walk = dyn_cast<SCEVAddRecExpr>(Offset);
  if (!Walk)
    return std::nullopt;
  const auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE));
  const BasicBlock *Latch = Walk->getLoop()->getLoopLatch();
  int64_t Trips = SE.getSmallConstantTripCount(Walk->getLoop());
  auto Values = valuesTaken(Walk->getStart(), At, SE, DT);
  if (!Step || !Step->getAPInt().isSignedIntN(sizeof(int) * CHAR_BIT) ||
      !Trips || !Values || !Latch || !DT.dominates(&At, Latch))
    return std::nullopt;
  int64_t Travel = Step->getAPInt().getSExtValue() * (Trips - 1);
  (Travel < 0 ? Values->first : Values->second) += Travel;
  return Values;
}

/// Whether each time round, \p L leaves if a byte from \p Origin on is zero.
static bool endsWithString(const Loop &L, const Value *Origin,
                           FunctionAnalysisManager &FAM) {
  using namespace PatternMatch;
  Function &F = *L.getHeader()->getParent();
  return any_of(
      std::array{L.getHeader(), L.getLoopLatch()}, [&](BasicBlock *BB) {
        Value *Byte = nullptr;
        BasicBlock *IfZero = nullptr;
        return BB &&
               match(BB->getTerminator(),
                     m_Br(m_SpecificICmp(ICmpInst::ICMP_EQ,
                                         m_Load(m_Value(Byte)), m_Zero()),
                          m_BasicBlock(IfZero), m_BasicBlock())) &&
               !L.contains(IfZero) && originOf(Byte, F, FAM) == Origin;
      });
}

Containment ipo::containmentOf(const Use &Pointer, Value &Length,
                               const Place &Within, const PointsTo &Pointers,
                               FunctionAnalysisManager &FAM) {
  // The points-to analysis has checked this case.
  if (Within.Inner != Place::Varying && isa<ConstantInt>(Length))
    return Containment::Proved;
  auto *Access = cast<Instruction>(Pointer.getUser());
  BasicBlock &At = *Access->getParent();
  Function &F = *At.getParent();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  const SCEV *First = offsetFromOrigin(Pointer, SE);
  const SCEV *Size =
      SE.getTruncateOrZeroExtend(SE.getSCEV(&Length), First->getType());
  const SCEV *End = SE.getAddExpr(First, Size);
  auto RangeOf = [&, L = FAM.getResult<LoopAnalysis>(F).getLoopFor(&At)](
                     const SCEV *S) {
    ConstantRange Range = SE.getSignedRange(S);
    return L ? Range.intersectWith(SE.getSignedRange(SE.applyLoopGuards(S, L)),
                                   ConstantRange::Signed)
             : Range;
  };
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto Firsts = valuesTaken(First, At, SE, DT);
  auto Ends = valuesTaken(End, At, SE, DT);

  Value *Origin = originOf(Pointer, F, FAM);
  auto &Values = FAM.getResult<LazyValueAnalysis>(F);
  ConstantRange Starts =
      rangeOfSubscripts(Pointer, Origin, F.getDataLayout(), [&](Value *Index) {
        return RangeOf(SE.getSCEV(Index))
            .intersectWith(Values.getConstantRange(Index, Access, false),
                           ConstantRange::Signed);
      }).intersectWith(RangeOf(First), ConstantRange::Signed);
  ConstantRange Stops = RangeOf(End).intersectWith(Starts.add(RangeOf(Size)),
                                                   ConstantRange::Signed);

  bool IsProved = RangeOf(Size).isAllNonNegative(), HasStart = false;
  for (const Place &Start : Pointers.placesOf(Origin)) {
    if (Start.Object != Within.Object || Start.Offset != Within.Offset)
      continue;
    HasStart = true;
    if (!Start.isInArray() || Start.Inner == Place::Varying) {
      IsProved = false;
      continue;
    }
    int64_t Lowest = -Start.Inner, Highest = Within.Extent - Start.Inner;
    if ((Firsts && Firsts->first < Lowest) || (Ends && Ends->second > Highest))
      return Containment::Disproved;
    IsProved &= Starts.getSignedMin().sge(Lowest) &&
                Starts.getSignedMax().sle(Highest) &&
                Stops.getSignedMax().sle(Highest);
  }
  if (IsProved && HasStart)
    return Containment::Proved;
  const auto *Walk = dyn_cast<SCEVAddRecExpr>(First);
  return Walk && Size->isOne() && Walk->getStepRecurrence(SE)->isOne() &&
                 endsWithString(*Walk->getLoop(), Origin, FAM)
             ? Containment::InString
             : Containment::Unknown;
}
