//===- CodeSize.h - Whether a plan's gain is worth its code -----*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_CODESIZE_H
#define BISHENG_PASSES_LOOP_VECTORIZE_CODESIZE_H

#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Loop/Vectorize/Planner.h"

namespace bisheng {

llvm::Error checkWorthItsSize(const Plans &All, double TimeShare,
                              double KernelWeight);

/// A fixed-trip loop adds code only if it must stay as it was too.
llvm::Error checkFixedTripWorthItsSize(const Plan &P, double TimeShare);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_CODESIZE_H
