//===- Restructure.h - Changes to the tree of a nest ------------*- C++ -*-===//
//
// Each keeps the nest's meaning, and adds what it rests on to its requirements.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_RESTRUCTURE_H
#define BISHENG_PASSES_LOOP_NEST_RESTRUCTURE_H

#include "bisheng-passes/Loop/Nest/Nest.h"

namespace bisheng::nests {

/// Keeps in registers what innermost loops keep in memory for fear of overlap.
///
///   for (k...) c[j] += a[k];    ->    t = c[j]; for (k...) t += a[k]; c[j] =
///   t;
void promoteToRegisters(Nest &N);

/// The one loop in \p Outer, if all else there could as well be inside it.
NestLoop *onlyLoopIn(NestLoop &Outer);

/// Swaps \p Outer with the only loop in it, which it returns, or else null.
///
///   for (c = 0; c < n; c++)              for (r = 0; r < n; r++)
///     for (r = c; r < n; r++)     ->       for (c = 0; c <= r; c++)
///       a[r][c] += 1;                        a[r][c] += 1;
NestLoop *interchange(Nest &N, NestLoop &Outer);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_RESTRUCTURE_H
