//===- Thresholds.h - How many iterations a plan needs to pay ---*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_THRESHOLDS_H
#define BISHENG_PASSES_LOOP_VECTORIZE_THRESHOLDS_H

#include "bisheng-passes/Loop/Vectorize/Planner.h"

namespace bisheng {

/// The iterations from which one segment of \p P repays its set-up, and from
/// which checks that fail cost too little to notice.
uint64_t iterationsToRepay(const Plan &P);

/// Likewise for a fixed-trip loop.
uint64_t iterationsToRepayFixedTrip(const Plan &P);

/// Refuses a fixed-trip loop that would lose too much if its input had just
/// been stored.
llvm::Error checkSurvivesStall(const Plan &P);

/// The checks and final predicates that all plans share, and that can be tried
/// before any segment is chosen.
llvm::SmallVector<RuntimePredicate> earlyChecks(const Plans &All);

/// Raises the plans' thresholds by the cost of going from range to range.
/// \p ByLLVM is a plan like the code that the loop would otherwise get from
/// LLVM.
void chargeForBoundaries(const Plans &Ranges, const Plan *ByLLVM);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_THRESHOLDS_H
