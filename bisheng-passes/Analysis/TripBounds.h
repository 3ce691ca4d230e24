//===- TripBounds.h - What its arrays say of a loop's length ----*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_TRIPBOUNDS_H
#define BISHENG_PASSES_ANALYSIS_TRIPBOUNDS_H

#include "llvm/Analysis/ScalarEvolution.h"

namespace bisheng {

/// The most iterations that \p L seems to have, by the width of its count and
/// the room for the arrays that it walks. This is for costs: it proves nothing.
uint64_t likelyTripBound(const llvm::Loop &L, llvm::ScalarEvolution &SE);

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_TRIPBOUNDS_H
