//===- Nest.h - The inputs of a loop nest -------------------------*- C -*-===//

#ifndef BISHENG_TEST_DIFFERENTIAL_CHECKER_NEST_H
#define BISHENG_TEST_DIFFERENTIAL_CHECKER_NEST_H

#include "Trace.h"

/// Chooses an input whose arrays are disjoint. Or, given the trace of such an
/// input in \p Last, may keep that input and make two of its arrays overlap.
void chooseNestInput(Input *In, const Loop *L, const Trace *Last);

#endif // BISHENG_TEST_DIFFERENTIAL_CHECKER_NEST_H
