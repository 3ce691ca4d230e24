//===- Schedules.h - The loops that carry out each kind of plan -*- C++ -*-===//
//
// Each runs the root from its first iteration, and returns the count at which
// the source's loop is to take over.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_SCHEDULES_H
#define BISHENG_PASSES_LOOP_NEST_SCHEDULES_H

#include "bisheng-passes/Loop/Nest/Emitter.h"

namespace bisheng::nests {

llvm::Value *emitSchedule(Scope &Sc, Emitter &Top, const InOrder &, State &Now);
llvm::Value *emitSchedule(Scope &Sc, Emitter &Top, const Lockstep &Schedule,
                          State &Now);
llvm::Value *emitSchedule(Scope &Sc, Emitter &Top, const Tiling &Schedule,
                          State &Now);
llvm::Value *emitSchedule(Scope &Sc, Emitter &Top, const Wavefront &Schedule,
                          State &Now);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_SCHEDULES_H
