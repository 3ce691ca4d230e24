//===- MathCalls.cpp - Library calls that only errno keeps calls ----------===//

#include "bisheng-passes/Loops/MathCalls.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng;

static bool isReal(const Value *V) {
  return V->getType()->isFloatTy() || V->getType()->isDoubleTy();
}

bool bisheng::onlySetsErrno(const CallInst &Call) {
  return Call.getCalledFunction() && Call.willReturn() && Call.doesNotThrow() &&
         Call.getMemoryEffects() ==
             MemoryEffects::errnoMemOnly(ModRefInfo::Mod) &&
         !Call.hasOperandBundles() && all_of(Call.args(), isReal);
}

Intrinsic::ID bisheng::quietFormOf(const CallInst &Call) {
  if (!Call.getCalledFunction() || !Call.getCalledFunction()->isDeclaration() ||
      Call.isNoBuiltin() || Call.arg_size() != 1 || Call.hasOperandBundles() ||
      !Call.doesNotThrow() || !isReal(Call.getArgOperand(0)))
    return Intrinsic::not_intrinsic;
  Type *Taken = Call.getArgOperand(0)->getType();
  StringRef Name = Call.getCalledFunction()->getName();
  if (Taken->isFloatTy() && !Name.consume_back("f"))
    return Intrinsic::not_intrinsic;
  if (Name == "sqrt" && Call.getType() == Taken)
    return Intrinsic::sqrt;
  // With another type, it is a function of the program's own.
  const Module &M = *Call.getModule();
  unsigned LongBits = M.getTargetTriple().isOSWindows()
                          ? 32
                          : M.getDataLayout().getPointerSizeInBits();
  if (!Call.getType()->isIntegerTy(Name.starts_with("ll") ? 64 : LongBits))
    return Intrinsic::not_intrinsic;
  return StringSwitch<Intrinsic::ID>(Name)
      .Cases({"lrint", "llrint"}, Intrinsic::lrint)
      .Cases({"lround", "llround"}, Intrinsic::lround)
      .Default(Intrinsic::not_intrinsic);
}
