//===- Flow.h - How often each block and edge runs --------------*- C++ -*-===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_FLOW_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_FLOW_H

#include "llvm/tools/bisheng/Propeller/Samples.h"

namespace bisheng::propeller {

/// A count of 1 is as often as gives each instruction one sample.
struct Flow {
  const LabelledFunction *Function = nullptr;
  std::vector<Block> Blocks;
  std::vector<double> BlockCounts;
  /// For each block, those of its Successors.
  std::vector<llvm::SmallVector<double, 2>> EdgeCounts;
  /// Whether each block belongs with the code that runs.
  std::vector<bool> IsLive;
};

struct Call {
  /// Indices of ProgramFlow::Functions.
  unsigned Caller, Callee;
  double Count;
};

struct ProgramFlow {
  /// Those that have samples, in the binary's order.
  std::vector<Flow> Functions;
  std::vector<Call> Calls;
  /// The samples in these functions.
  uint64_t Samples = 0;
};

llvm::Expected<ProgramFlow> findFlow(const Binary &Labelled, const Counts &Sum);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_FLOW_H
