//===- Regions.h - The code that a nest is made from ------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_NEST_REGIONS_H
#define BISHENG_PASSES_LOOP_NEST_REGIONS_H

#include "bisheng-passes/Loop/Nest/Nest.h"

namespace bisheng::nests {

Region regionOf(llvm::Loop &L, llvm::LoopInfo &LI);

/// Adds the loop that follows those of \p Code, if little lies between them.
bool addNextLoop(Region &Code, llvm::LoopInfo &LI);

/// Refuses code that may not be reordered, or that is past our limits.
llvm::Error checkRegion(const Region &Code, llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_REGIONS_H
