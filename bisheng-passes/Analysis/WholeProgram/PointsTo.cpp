//===- PointsTo.cpp - Where each pointer of a module can point ------------===//

#include "bisheng-passes/Analysis/WholeProgram/PointsTo.h"
#include "bisheng-passes/Analysis/WholeProgram/Constraints.h"

#include <numeric>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

// Real programs take up to six attempts, and a tenth of this fuel.
static constexpr unsigned MostAttempts = 16;
static constexpr uint64_t FuelPerInstruction = 400, LeastFuel = 4'000'000;

std::unique_ptr<PointsTo> PointsTo::solve(Module &M,
                                          FunctionAnalysisManager &FAM,
                                          int64_t SmallestOpenTable) {
  std::unique_ptr<PointsTo> Result(new PointsTo(M, FAM));
  Result->SmallestOpenTable = SmallestOpenTable;
  Result->Fuel = LeastFuel + FuelPerInstruction * M.getInstructionCount();
  for (unsigned Attempt = 0; Attempt < MostAttempts; ++Attempt) {
    Result->Graph =
        std::make_unique<MemoryGraph>(Result->Objects, Result->Fuel);
    Result->NodeByValue.clear();
    Result->Returned.clear();
    Builder(*Result).solve();
    if (!Result->Fuel)
      break;
    if (!Result->Graph->meaningChanged())
      return Result;
  }
  return nullptr;
}

ArrayRef<Place> PointsTo::placesOf(const Value *V) const {
  return Graph->placesOf(NodeByValue.lookup(V));
}

SmallVector<Function *> PointsTo::calleesOf(const CallBase &Call) const {
  SmallVector<Function *> Callees;
  auto Consider = [&](Value *V) {
    if (auto *F = dyn_cast_or_null<Function>(V); F && runsBody(Call, *F))
      Callees.push_back(F);
  };
  if (isa<Function>(Call.getCalledOperand()))
    Consider(Call.getCalledOperand());
  else
    for (const Place &P : placesOf(Call.getCalledOperand()))
      Consider(Objects[P.Object].Site);
  return Callees;
}

LibraryCall PointsTo::libraryCall(const CallBase &Call) const {
  return libraryCallOf(Call, FAM.getResult<TargetLibraryAnalysis>(
                                 *const_cast<Function *>(Call.getFunction())));
}

int64_t PointsTo::divisorOfDifference(const Difference &D) const {
  int64_t Divisor = 0;
  for (const Place &Left : placesOf(D.Left)) {
    for (const Place &Right : placesOf(D.Right)) {
      if (Left.isOutside() || Right.isOutside() || Left.isInArray() ||
          Right.isInArray())
        return 1;
      if (Left.Object == Right.Object)
        Divisor = std::gcd(std::gcd(Divisor, Objects[Left.Object].Period),
                           Left.Offset - Right.Offset + D.Constant);
    }
  }
  // Both may be null, and plain numbers are Outside.
  bool IsOneNull = placesOf(D.Left).empty() != placesOf(D.Right).empty();
  return IsOneNull ? 1 : std::gcd(Divisor, D.Constant);
}

Congruence PointsTo::congruenceOfSize(const Value &Size) const {
  using namespace PatternMatch;
  // new[] asks for -1 bytes if its size overflows, and does not get them.
  if (Value *Fitting = nullptr;
      match(&Size, m_c_Select(m_AllOnes(), m_Value(Fitting))))
    return congruenceOfSize(*Fitting);
  return congruenceOf(Size, M.getDataLayout(), [&](const Difference &D) {
    return divisorOfDifference(D);
  });
}

Movement PointsTo::movementOf(const GEPOperator &GEP) const {
  return ipo::movementOf(GEP, M.getDataLayout(), [&](const Difference &D) {
    return divisorOfDifference(D);
  });
}

int64_t ipo::accessedSize(const Instruction &Access) {
  TypeSize Size =
      Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
  return Size.isScalable() ? Unbounded : int64_t(Size.getFixedValue());
}

int64_t ipo::blockSize(const MemIntrinsic &Block) {
  std::optional<APInt> Length = Block.getLengthInBytes();
  return Length ? int64_t(Length->getLimitedValue(Unbounded)) : Unbounded;
}

static void forEachPart(Constant &Whole, int64_t Offset, const DataLayout &DL,
                        function_ref<void(Constant &, int64_t)> Visit) {
  if (holdsNoAddress(&Whole))
    return;
  if (!isa<ConstantStruct, ConstantArray>(Whole))
    return Visit(Whole, Offset);
  auto *Struct = dyn_cast<StructType>(Whole.getType());
  for (auto [Index, Part] : enumerate(Whole.operands()))
    forEachPart(
        *cast<Constant>(Part),
        Offset + (Struct ? DL.getStructLayout(Struct)->getElementOffset(Index)
                         : Index * DL.getTypeAllocSize(Part->getType())),
        DL, Visit);
}

void ipo::forEachInitialPart(GlobalVariable &Global,
                             function_ref<void(Constant &, int64_t)> Visit) {
  forEachPart(*Global.getInitializer(), 0, Global.getDataLayout(), Visit);
}

bool ipo::isHint(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && is_contained({Intrinsic::lifetime_start,
                               Intrinsic::lifetime_end, Intrinsic::assume,
                               Intrinsic::prefetch, Intrinsic::type_test},
                              Call->getIntrinsicID());
}
