//===- BlockPlacement.h - Has the back end take fewer jumps -----*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_BLOCKPLACEMENT_BLOCKPLACEMENT_H
#define BISHENG_PASSES_SCALAR_BLOCKPLACEMENT_BLOCKPLACEMENT_H

#include "bisheng-passes/Support/PassTypes.h"

namespace llvm {
class MachineFunction;
class SwitchInst;
} // namespace llvm

namespace bisheng {

/// On x86-64, starts a line of code with each switch that a loop is built
/// round. An interpreter runs a tenth slower if that straddles two lines.
void alignDispatches(llvm::MachineFunction &MF);

/// Lets this process lay out by ext-TSP the functions that have a profile.
void enableBlockLayout();

/// Whether \p Switch, which has \p Ranges of cases, should have no jump table.
bool prefersComparisons(const llvm::SwitchInst &Switch, size_t Ranges);

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_BLOCKPLACEMENT_BLOCKPLACEMENT_H
