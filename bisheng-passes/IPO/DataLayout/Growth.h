//===- Growth.h - Proves that realloc grows one array alone -----*- C++ -*-===//
//
//   table = realloc(table, size);
//
// Globals can describe the array only if there is never a second one. A second
// needs a fresh allocation, which realloc(NULL, size) is too.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_GROWTH_H
#define BISHENG_PASSES_IPO_DATALAYOUT_GROWTH_H

#include "bisheng-passes/IPO/DataLayout/Plan.h"

namespace bisheng::ipo {

/// Whether each of \p Allocations leaves its block in one and the same pointer
/// in memory, from which the next takes it.
bool growsOneArray(llvm::ArrayRef<const llvm::CallBase *> Allocations,
                   PlanningContext Context);

/// Whether \p Address may be stored, or be used after one of \p Allocations has
/// run since it was made.
bool mayOutliveAllocation(const llvm::Value &Address,
                          llvm::ArrayRef<const llvm::CallBase *> Allocations,
                          PlanningContext Context);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_GROWTH_H
