//===- PointerChecks.cpp - Keeps tests for pointer overflow ---------------===//

#include "llvm/bisheng/PointerChecks.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

PreservedAnalyses
bisheng::KeepPointerChecksPass::run(Function &F, FunctionAnalysisManager &) {
  for (Instruction &I : instructions(F))
    if (auto *GEP = dyn_cast<GetElementPtrInst>(&I))
      GEP->setNoWrapFlags(GEP->getNoWrapFlags().withoutNoUnsignedWrap());
  PreservedAnalyses PA;
  PA.preserveSet<CFGAnalyses>();
  return PA;
}
