//===- Bounds.cpp - Which bytes an access can reach -----------------------===//

#include "bisheng-passes/Analysis/WholeProgram/Bounds.h"
#include "bisheng-passes/Analysis/WholeProgram/Strings.h"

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

/// If \p Walk goes along a string, no further than a byte at which its loop
/// tests for the end, returns the offset at which that test starts.
static std::optional<int64_t> firstByteTested(const SCEV *Walk,
                                              const Value *Origin,
                                              const BasicBlock &At,
                                              FunctionAnalysisManager &FAM) {
  using namespace PatternMatch;
  Function &F = const_cast<Function &>(*At.getParent());
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  const Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(&At);
  auto StartOf = [&](const SCEV *S) -> std::optional<int64_t> {
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(S);
    if (!Steps || Steps->getLoop() != L ||
        !Steps->getStepRecurrence(SE)->isOne() ||
        !isa<SCEVConstant>(Steps->getStart()))
      return std::nullopt;
    return cast<SCEVConstant>(Steps->getStart())->getAPInt().getSExtValue();
  };
  std::optional<int64_t> First = StartOf(Walk);
  if (!First || *First < 0)
    return std::nullopt;
  for (BasicBlock *BB : {L->getHeader(), L->getLoopLatch()}) {
    LoadInst *Byte = nullptr;
    Value *Tested = nullptr;
    BasicBlock *IfZero = nullptr;
    if (!BB ||
        !match(
            BB->getTerminator(),
            m_Br(m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(Tested), m_Zero()),
                 m_BasicBlock(IfZero), m_BasicBlock())) ||
        !(Byte = dyn_cast<LoadInst>(Tested)) || L->contains(IfZero) ||
        !Byte->getType()->isIntegerTy(8) ||
        originOf(Byte->getPointerOperand(), F, FAM) != Origin)
      continue;
    if (std::optional<int64_t> Start =
            StartOf(offsetFromOrigin(Byte->getPointerOperand(), SE));
        Start && *Start >= *First)
      return Start;
  }
  return std::nullopt;
}

static Instruction &userOf(const Use &U) {
  return *cast<Instruction>(U.getUser());
}

static Value *bytes(const Value &Beside, int64_t Count) {
  return ConstantInt::get(Type::getInt64Ty(Beside.getContext()), Count);
}

static int64_t clamped(int64_t Offset) {
  return std::clamp(Offset, -Unbounded, Unbounded);
}

Value *ipo::lengthOf(Instruction &Access) {
  if (isa<LoadInst, StoreInst>(Access))
    return bytes(Access, accessedSize(Access));
  if (auto *Block = dyn_cast<MemIntrinsic>(&Access))
    return Block->getLength();
  if (std::optional<Mark> Inner = markOf(Access))
    return bytes(Access, Inner->Extent);
  return nullptr;
}

/// As lengthOf(), and for calls too.
static Value *lengthAt(const Use &Pointer, const PointsTo &Pointers) {
  if (Value *Length = lengthOf(userOf(Pointer)))
    return Length;
  auto &Call = cast<CallBase>(userOf(Pointer));
  if (Type *Copied = Call.getParamByValType(Pointer.getOperandNo()))
    return bytes(Call, Call.getDataLayout().getTypeAllocSize(Copied));
  LibraryCall Known = Pointers.libraryCall(Call);
  return Known.What == LibraryCall::Bytes && !Known.SizeArguments.empty()
             ? Call.getArgOperand(Known.SizeArguments.front())
             : nullptr;
}

/// Counted from originOf().
static Reach reachFromOrigin(const Use &Pointer, Value *Length,
                             FunctionAnalysisManager &FAM) {
  Instruction &Access = userOf(Pointer);
  Function &F = *Access.getFunction();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  const Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(Access.getParent());
  auto RangeOf = [&](const SCEV *S) {
    ConstantRange Range = SE.getSignedRange(S);
    return L ? Range.intersectWith(SE.getSignedRange(SE.applyLoopGuards(S, L)),
                                   ConstantRange::Signed)
             : Range;
  };
  auto RangeOfValue = [&](Value *V) {
    return RangeOf(SE.getSCEV(V))
        .intersectWith(FAM.getResult<LazyValueAnalysis>(F).getConstantRange(
                           V, &Access, /*UndefAllowed=*/false),
                       ConstantRange::Signed);
  };
  const SCEV *First = offsetFromOrigin(Pointer, SE);
  ConstantRange Starts =
      rangeOfSubscripts(Pointer, originOf(Pointer, F, FAM), F.getDataLayout(),
                        RangeOfValue)
          .intersectWith(RangeOf(First), ConstantRange::Signed);
  // On a narrow target, the extremes stand for no bound.
  auto Bound = [](const APInt &Extreme) {
    return Extreme.isSignedIntN(Extreme.getBitWidth() - 1)
               ? clamped(Extreme.getSExtValue())
           : Extreme.isNegative() ? -Unbounded
                                  : Unbounded;
  };
  Reach Found = {Bound(Starts.getSignedMin()), Unbounded};
  if (!Length)
    return Found;
  ConstantRange Sizes = RangeOfValue(Length).zextOrTrunc(Starts.getBitWidth());
  if (!Sizes.isAllNonNegative())
    return Found;
  const SCEV *End = SE.getAddExpr(
      First, SE.getTruncateOrZeroExtend(SE.getSCEV(Length), First->getType()));
  // A sum that may wrap bounds nothing.
  if (int64_t Last = Bound(Starts.getSignedMax()); Last != Unbounded)
    Found.End = std::min(clamped(Last + Bound(Sizes.getSignedMax())),
                         std::max(Last, Bound(RangeOf(End).getSignedMax())));
  return Found;
}

/// The least and the greatest offset that \p Origin can have in the array.
static Reach positionOf(Value &Origin, const Place &Within,
                        const PointsTo &Pointers,
                        FunctionAnalysisManager &FAM) {
  auto IsNested = [&](const Value &Inner) {
    return all_of(Pointers.placesOf(cast<User>(Inner).getOperand(0)),
                  [&](const Place &P) {
                    return P.Object != Within.Object || P.isInArray();
                  });
  };
  std::optional<Reach> Found;
  for (const Place &Start : Pointers.placesOf(&Origin)) {
    if (Start.Object != Within.Object || Start.Offset != Within.Offset)
      continue;
    Reach One;
    if (Start.isInArray() && Start.Inner != Place::Varying)
      One = {Start.Inner, Start.Inner};
    else if (Start.isInArray() && markOf(Origin) && IsNested(Origin))
      One = reachOfBytes(cast<Instruction>(Origin).getOperandUse(0),
                         bytes(Origin, 0), Start, Pointers, FAM);
    Found = {std::min(One.Begin, Found.value_or(One).Begin),
             std::max(One.End, Found.value_or(One).End)};
  }
  return Found.value_or(Reach());
}

Reach ipo::reachOfBytes(const Use &Pointer, Value *Length, const Place &Within,
                        const PointsTo &Pointers,
                        FunctionAnalysisManager &FAM) {
  auto *Fixed = dyn_cast_or_null<ConstantInt>(Length);
  if (Within.Inner != Place::Varying && Fixed)
    return {Within.Inner,
            clamped(Within.Inner + int64_t(Fixed->getLimitedValue(Unbounded)))};
  BasicBlock &At = *userOf(Pointer).getParent();
  Function &F = *At.getParent();
  if (!FAM.getResult<DominatorTreeAnalysis>(F).isReachableFromEntry(&At))
    return {0, 0};
  Value *Origin = originOf(Pointer, F, FAM);
  Reach Start = positionOf(*Origin, Within, Pointers, FAM);
  Reach Own = reachFromOrigin(Pointer, Length, FAM);
  Reach Found = {clamped(Start.Begin + Own.Begin),
                 clamped(Start.End + Own.End)};
  if (Found.fits(Within.Extent) || !Fixed || !Fixed->isOne() || Start.Begin < 0)
    return Found;
  std::optional<int64_t> Tested = firstByteTested(
      offsetFromOrigin(Pointer, FAM.getResult<ScalarEvolutionAnalysis>(F)),
      Origin, At, FAM);
  if (!Tested || *Tested >= Within.Extent - Start.End)
    return Found;
  int64_t Last = Start.End + *Tested;
  Last += Pointers.distanceToZero(Within.Object, Within.Offset + Last);
  return Last < Within.Extent ? Reach{0, Last + 1} : Found;
}

Reach ipo::reachOf(const Use &Pointer, const Place &P, const PointsTo &Pointers,
                   FunctionAnalysisManager &FAM) {
  if (auto *Call = dyn_cast<CallBase>(Pointer.getUser()))
    if (LibraryCall Known = Pointers.libraryCall(*Call); Known.takesStrings())
      return reachOfString(Pointer, Known, P, Pointers, FAM);
  return reachOfBytes(Pointer, lengthAt(Pointer, Pointers), P, Pointers, FAM);
}

bool ipo::staysInNearestMark(const Use &Pointer, const PointsTo &Pointers,
                             FunctionAnalysisManager &FAM) {
  Instruction &Access = userOf(Pointer);
  std::optional<Mark> Nearest =
      markOf(*originOf(Pointer, *Access.getFunction(), FAM));
  return Nearest && reachFromOrigin(Pointer, lengthAt(Pointer, Pointers), FAM)
                        .fits(Nearest->Extent);
}

bool ipo::leavesArray(const Use &Pointer, const Place &Within,
                      const PointsTo &Pointers, FunctionAnalysisManager &FAM) {
  BasicBlock &At = *userOf(Pointer).getParent();
  Function &F = *At.getParent();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  Reach Start = positionOf(*originOf(Pointer, F, FAM), Within, Pointers, FAM);
  const SCEV *First = offsetFromOrigin(Pointer, SE), *End = First;
  if (Value *Length = lengthAt(Pointer, Pointers))
    End = SE.getAddExpr(First, SE.getTruncateOrZeroExtend(SE.getSCEV(Length),
                                                          First->getType()));
  auto Firsts = valuesTaken(First, At, SE, DT);
  auto Ends = valuesTaken(End, At, SE, DT);
  return (Firsts && Firsts->first < -Start.End) ||
         (Ends && Ends->second > Within.Extent - Start.Begin);
}
