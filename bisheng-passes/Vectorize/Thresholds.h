//===- Thresholds.h - How many iterations a plan needs to pay ---*- C++ -*-===//

#ifndef BISHENG_PASSES_VECTORIZE_THRESHOLDS_H
#define BISHENG_PASSES_VECTORIZE_THRESHOLDS_H

#include "bisheng-passes/Vectorize/Planner.h"

namespace bisheng {

/// The iterations from which one segment of \p P repays its set-up, and from
/// which checks that fail cost too little to notice.
uint64_t iterationsToRepay(const Plan &P);

/// Likewise for a block.
uint64_t iterationsToRepayBlock(const Plan &P);

/// Refuses a block that would lose too much if its input had just been stored.
llvm::Error checkBlockSurvivesStall(const Plan &P);

/// The checks and final conditions that all plans share, and that can be tried
/// before any segment is chosen.
llvm::SmallVector<Condition> earlyChecks(const Plans &All);

/// Raises the plans' thresholds by the cost of going from range to range.
/// \p Rival is a plan like the code that the loop would otherwise get from
/// LLVM.
void chargeForBoundaries(const Plans &Ranges, const Plan *Rival);

} // namespace bisheng

#endif // BISHENG_PASSES_VECTORIZE_THRESHOLDS_H
