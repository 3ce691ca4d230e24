//===- Plan.h - Chooses a layout for a flow ---------------------*- C++ -*-===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_PLAN_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_PLAN_H

#include "llvm/bisheng/Propeller/Layout.h"
#include "llvm/tools/bisheng/Propeller/Flow.h"

namespace bisheng::propeller {

/// With fewer in a binary, chance decides which of its blocks seem cold.
constexpr uint64_t FewestSamples = 500;

/// What an order of the code costs, by the flow's account.
struct Costs {
  /// Those within functions.
  double TakenBranches = 0;
  /// Those that hold live code.
  size_t CacheLines = 0, Pages = 0;
};

struct Plan {
  Layout Chosen;
  Costs Before, After;
};

Plan planLayout(const Binary &Labelled, const ProgramFlow &Program);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_PLAN_H
