//===- Hooks.cpp - What our patches to LLVM call --------------------------===//

#include "llvm/bisheng/Hooks.h"
#include "bisheng-passes/Scalar/BlockPlacement/BlockPlacement.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/bisheng/Ipo/Pipeline.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/ProfileUse.h"
#include "llvm/bisheng/Propeller/Propeller.h"

using namespace llvm;

Error bisheng::prepareToJoin(Module &Into, Module &From, bool IsImport) {
  if (Error E = agreeOnProfiles(Into, From, IsImport))
    return E;
  if (!IsImport) {
    propeller::recordSource(From);
    ipo::noteLinkedModule(From);
  }
  return Error::success();
}

bool bisheng::refusesJumpTable(const SwitchInst &Switch, size_t Ranges) {
  return prefersComparisons(Switch, Ranges);
}

void bisheng::startModule(AsmPrinter &Printer) {
  propeller::extendPrinter(Printer);
}

void bisheng::startFunction(AsmPrinter &Printer) {
  if (!pipelineSettings().Off[to_underlying(Transformation::BlockLayout)])
    alignDispatches(*Printer.MF);
}
