//===- CallGraph.cpp - What a function calls ------------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"

#include "llvm/ADT/SetVector.h"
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
