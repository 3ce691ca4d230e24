//===- Wrappers.cpp - Gives each use of xmalloc an object -----------------===//

#include "bisheng-passes/Layout/Wrappers.h"
#include "bisheng-passes/Inlining/Limits.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/WholeProgram/Arithmetic.h"
#include "bisheng-passes/WholeProgram/Library.h"
#include "llvm/Analysis/InlineCost.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr unsigned LargestWrapper = 40, MostCallers = 40;
static constexpr int64_t SmallestElement = 16;

static bool wrapsAllocator(Function &F, const TargetLibraryInfo &TLI) {
  if (!F.getReturnType()->isPointerTy() || F.arg_empty() ||
      F.getInstructionCount() > LargestWrapper ||
      F.hasNUsesOrMore(MostCallers) || F.hasFnAttribute(Attribute::NoInline) ||
      !isInlineViable(F).isSuccess())
    return false;
  SmallVector<const Value *> Returned;
  for (const BasicBlock &BB : F)
    if (const auto *Return = dyn_cast<ReturnInst>(BB.getTerminator()))
      getUnderlyingObjects(Return->getReturnValue(), Returned);
  return any_of(Returned, [&](const Value *V) {
    const auto *Call = dyn_cast<CallBase>(V);
    if (!Call)
      return false;
    LibraryCall Known = libraryCallOf(*Call, TLI);
    return !Known.SizeArguments.empty() && Known.What != LibraryCall::Text &&
           !constantSizeOf(*Call, Known);
  });
}

PreservedAnalyses ipo::inlineAllocationWrappers(Module &M,
                                                ModuleAnalysisManager &AM) {
  auto &FAM = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  auto MayBeElements = [&](const Value *Size) {
    return Size->getType()->isIntegerTy() &&
           divisorOf(*Size, M.getDataLayout(), [](auto &) { return 1; }) >=
               SmallestElement;
  };
  SmallVector<CallBase *> Chosen;
  for (Function &F : M) {
    if (!F.hasLocalLinkage() ||
        !wrapsAllocator(F, FAM.getResult<TargetLibraryAnalysis>(F)))
      continue;
    for (User *U : F.users()) {
      auto *Call = dyn_cast<CallBase>(U);
      if (!Call || Call->getCalledFunction() != &F || Call->isNoInline())
        continue;
      Function &Caller = *Call->getFunction();
      if (any_of(Call->args(), MayBeElements) && !Caller.hasOptNone() &&
          isEnabled(Caller, Transformation::StructSplit) &&
          !InlineLimits::of(Caller).anyGiven() &&
          FAM.getResult<TargetIRAnalysis>(F).areInlineCompatible(&Caller, &F))
        Chosen.push_back(Call);
    }
  }
  for (CallBase *Call : Chosen) {
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info, /*MergeAttributes=*/true);
  }
  return Chosen.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
