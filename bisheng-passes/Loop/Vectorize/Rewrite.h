//===- Rewrite.h - Put vector loops in front of a loop ----------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_REWRITE_H
#define BISHENG_PASSES_LOOP_VECTORIZE_REWRITE_H

#include "bisheng-passes/Loop/Vectorize/Planner.h"

namespace bisheng {

/// Cannot fail. Invalidates every analysis of the function.
void rewriteLoop(const Plans &All);

/// A run of fewer iterations reaches none of those vector loops.
uint64_t shortestVectorRun(const Plans &All);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_REWRITE_H
