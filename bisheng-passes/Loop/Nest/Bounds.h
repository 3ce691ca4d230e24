//===- Bounds.h - How far a loop's counter goes -----------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_NEST_BOUNDS_H
#define BISHENG_PASSES_LOOP_NEST_BOUNDS_H

#include "bisheng-passes/Loop/Nest/Forms.h"

namespace bisheng::nests {

/// A compare that ends a loop once its counter is at its upper bound.
struct CountingTest {
  llvm::Value *Test = nullptr;
  bool StaysIf = true;
};

/// Gives \p L its bounds and its inductions their forms. If no test counts, the
/// upper bound is unknown.
CountingTest findBounds(Nest &N, Forms &Known, NestLoop &L,
                        llvm::SmallPtrSetImpl<llvm::PHINode *> &Inductions);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_BOUNDS_H
