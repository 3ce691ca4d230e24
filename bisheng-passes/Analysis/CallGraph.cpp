//===- CallGraph.cpp - What a function calls ------------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace bisheng;

Function *bisheng::definedCallee(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

bool bisheng::isRealCall(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (auto *Memory = dyn_cast<MemIntrinsic>(&I))
    return !isa<Constant>(Memory->getLength());
  return Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm();
}

bool bisheng::mayRecurse(const Function &F) {
  if (F.doesNotRecurse())
    return false;
  // With more callees than this, we stop looking and assume the worst.
  constexpr size_t MaxCallees = 500;
  SmallSetVector<const Function *, 16> Reached;
  Reached.insert(&F);
  for (size_t K = 0; K < Reached.size(); ++K)
    for (const Instruction &I : instructions(Reached[K])) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->isInlineAsm() || isa<IntrinsicInst>(Call) ||
          Call->hasFnAttr(Attribute::NoCallback))
        continue;
      const Function *Callee = Call->getCalledFunction();
      if (!Callee || Callee == &F || Callee->isDeclaration() ||
          Callee->isInterposable() || Reached.size() > MaxCallees)
        return true;
      if (!Callee->doesNotRecurse())
        Reached.insert(Callee);
    }
  return false;
}

Error bisheng::checkInlinable(CallBase &Call, Function &Callee,
                              Transformation Pass,
                              FunctionAnalysisManager &FAM) {
  if (Call.isNoInline() || Callee.hasFnAttribute(Attribute::NoInline) ||
      Callee.hasOptNone())
    return refuse(Reason::NoInline);
  if (Callee.isInterposable())
    return refuse(Reason::Interposable);
  if (Call.getCaller()->hasOptSize() || Callee.hasOptSize())
    return refuse(Reason::BuiltForSize);
  std::optional<InlineResult> Verdict = getAttributeBasedInliningDecision(
      Call, &Callee, FAM.getResult<TargetIRAnalysis>(Callee),
      [&](Function &F) -> const TargetLibraryInfo & {
        return FAM.getResult<TargetLibraryAnalysis>(F);
      });
  if ((Verdict && !Verdict->isSuccess()) || !isEnabled(Callee, Pass) ||
      Call.getCaller()->hasOptNone())
    return refuse(Reason::DifferentOptions);
  if (Callee.isVarArg() || Callee.hasFnAttribute(Attribute::Naked) ||
      Callee.hasFnAttribute(Attribute::ReturnsTwice) ||
      Call.cannotDuplicate() || Call.isConvergent() || Call.isMustTailCall() ||
      Call.hasOperandBundles() ||
      Call.getCallingConv() != Callee.getCallingConv())
    return refuse(Reason::UnusualCall);
  return Error::success();
}
