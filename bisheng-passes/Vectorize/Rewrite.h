//===- Rewrite.h - Put vector loops in front of a loop ----------*- C++ -*-===//

#ifndef BISHENG_PASSES_VECTORIZE_REWRITE_H
#define BISHENG_PASSES_VECTORIZE_REWRITE_H

#include "bisheng-passes/Vectorize/Planner.h"

namespace bisheng {

/// Whether a loop with these plans goes from one segment to another.
bool hasSeveralSegments(const Plans &All);

/// Cannot fail. Invalidates every analysis of the function.
void rewriteLoop(const Plans &All);

} // namespace bisheng

#endif // BISHENG_PASSES_VECTORIZE_REWRITE_H
