//===- Latency.h - How fast a loop's recurrences let it run -----*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_LATENCY_H
#define BISHENG_PASSES_LOOP_VECTORIZE_LATENCY_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"

namespace bisheng {

/// The cycles for each iteration that dependences between iterations impose.
/// \p Scalar says which nodes run lane by lane; null asks about the original
/// loop, in which branches are predicted and forwarded values are in memory.
double recurrenceLatency(const Plan &P, const llvm::BitVector *Scalar);

/// The cycles for each iteration that accesses far apart impose.
/// With few \p Lanes, the accesses to one line of a row count once.
double cacheLatency(const Plan &P, unsigned Lanes);

/// The cycles for each chunk that its vector recurrences impose.
double chunkLatency(const Plan &P);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_LATENCY_H
