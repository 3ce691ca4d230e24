//===- PointsTo.cpp - Where each pointer of a module can point ------------===//

#include "bisheng-passes/WholeProgram/PointsTo.h"
#include "bisheng-passes/WholeProgram/Constraints.h"
#include <numeric>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

// Real programs take up to six attempts, and a tenth of this fuel.
static constexpr unsigned MostAttempts = 16;
static constexpr uint64_t FuelPerInstruction = 400, LeastFuel = 4'000'000;

std::unique_ptr<PointsTo> PointsTo::solve(Module &M,
                                          FunctionAnalysisManager &FAM) {
  std::unique_ptr<PointsTo> Result(new PointsTo(M, FAM));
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

int64_t PointsTo::divisorOf(const Value &V) const {
  return ipo::divisorOf(V, M.getDataLayout(), [&](const Difference &D) {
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

bool ipo::isHint(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && is_contained({Intrinsic::lifetime_start,
                               Intrinsic::lifetime_end, Intrinsic::assume,
                               Intrinsic::prefetch, Intrinsic::type_test},
                              Call->getIntrinsicID());
}
