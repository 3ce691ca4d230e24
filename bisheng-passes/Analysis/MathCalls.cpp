//===- MathCalls.cpp - Library calls that only errno keeps calls ----------===//

#include "bisheng-passes/Analysis/MathCalls.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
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

static constexpr StringLiteral ReservedAttribute = "bisheng-libm";

bool bisheng::isQuiet(const CallInst &Call) {
  return onlySetsErrno(Call) ||
         (Call.onlyReadsMemory() && Call.willReturn() && Call.doesNotThrow());
}

bool bisheng::mayBeBuiltin(const CallInst &Call) {
  const Function *Callee = Call.getCalledFunction();
  const Function &Caller = *Call.getFunction();
  return Callee && Callee->isDeclaration() && !Call.isNoBuiltin() &&
         !Call.hasOperandBundles() && !Caller.hasFnAttribute("no-builtins") &&
         !Caller.hasFnAttribute(("no-builtin-" + Callee->getName()).str());
}

/// Whether \p Call gives one real to such a function.
static bool mayCallLibrary(const CallInst &Call) {
  return Call.arg_size() == 1 && isReal(Call.getArgOperand(0)) &&
         Call.doesNotThrow() && mayBeBuiltin(Call);
}

/// The intrinsic for \p Call's name and type, if they are lrint's or lround's.
static Intrinsic::ID roundingByName(const CallInst &Call) {
  Type *Taken = Call.getArgOperand(0)->getType();
  StringRef Name = Call.getCalledFunction()->getName();
  if (Taken->isFloatTy() && !Name.consume_back("f"))
    return Intrinsic::not_intrinsic;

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

void bisheng::markRoundingCalls(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && mayCallLibrary(*Call) && roundingByName(*Call))
      Call->addFnAttr(Attribute::get(F.getContext(), ReservedAttribute));
}

Intrinsic::ID bisheng::quietFormOf(const CallInst &Call,
                                   const TargetLibraryInfo &TLI) {
  if (!mayCallLibrary(Call))
    return Intrinsic::not_intrinsic;
  if (Call.hasFnAttr(ReservedAttribute))
    return roundingByName(Call);
  LibFunc Known = NotLibFunc;
  return TLI.getLibFunc(Call, Known) && TLI.has(Known) &&
                 (Known == LibFunc_sqrt || Known == LibFunc_sqrtf)
             ? Intrinsic::sqrt
             : Intrinsic::not_intrinsic;
}
