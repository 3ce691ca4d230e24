//===- Bandwidth.cpp - Full vectors of the narrowest type -----------------===//

#include "bisheng-passes/Idioms/Bandwidth.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/TargetModel.h"

using namespace llvm;
using namespace bisheng;

bool bisheng::maximizesBandwidth(const Function &F) {
  // AArch64 does so by itself.
  return isEnabled(F, Transformation::Idioms) && !F.hasOptSize() &&
         TargetModel(F).Instructions == ISA::Arm;
}
