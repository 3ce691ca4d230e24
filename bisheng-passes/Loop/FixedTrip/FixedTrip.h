//===- FixedTrip.h - The steps that both passes take ------------*- C++ -*-===//
//
// A *fixed-trip loop* is an innermost loop of 4 to 64 iterations, a number that
// is known when it is compiled. See docs/blocks.md.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_FIXEDTRIP_FIXEDTRIP_H
#define BISHENG_PASSES_LOOP_FIXEDTRIP_FIXEDTRIP_H

#include "bisheng-passes/Loop/Vectorize/Planner.h"

namespace bisheng {

inline constexpr unsigned MaxFixedTrips = 64;

bool isFixedTrip(const llvm::Loop &L, llvm::ScalarEvolution &SE);

/// Whether LLVM would leave \p P's loop scalar, or vectorize it badly.
bool needsUs(const Plan &P);

/// Whether one of its arrays is also used element by element.
bool usesScalarArray(const Plan &P);

/// The object that \p Access reads or writes.
const llvm::Value *objectOf(const Node &Access);

/// Consumes \p Refusal.
void remarkFixedTripRefused(const llvm::Loop &L, llvm::Error Refusal);

/// Cannot fail. Invalidates every analysis of the function.
void rewriteFixedTrip(const Plan &P, llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_FIXEDTRIP_FIXEDTRIP_H
