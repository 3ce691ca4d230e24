//===- StrictSums.cpp - Loops that wait for an addition -------------------===//

#include "bisheng-passes/Analysis/StrictSums.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace bisheng;

static bool isStrictAddition(const User *U) {
  const auto *I = cast<Instruction>(U);
  const auto *Call = dyn_cast<IntrinsicInst>(I);
  bool Adds = I->getOpcode() == Instruction::FAdd ||
              I->getOpcode() == Instruction::FSub ||
              (Call && is_contained({Intrinsic::fmuladd, Intrinsic::fma},
                                    Call->getIntrinsicID()));
  return Adds && !I->hasAllowReassoc();
}

bool bisheng::hasStrictSum(const Loop &L) {
  BasicBlock *BB = L.getHeader();
  return L.getNumBlocks() == 1 && any_of(*BB, IsaPred<LoadInst>) &&
         none_of(*BB, IsaPred<StoreInst>) &&
         any_of(BB->phis(), [&](const PHINode &Phi) {
           return !Phi.getType()->isVectorTy() &&
                  any_of(Phi.users(), [&](const User *U) {
                    return cast<Instruction>(U)->getParent() == BB &&
                           isStrictAddition(U);
                  });
         });
}
