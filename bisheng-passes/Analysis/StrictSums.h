//===- StrictSums.h - Loops that wait for an addition -----------*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_STRICTSUMS_H
#define BISHENG_PASSES_ANALYSIS_STRICTSUMS_H

#include "llvm/Analysis/LoopInfo.h"

namespace bisheng {

/// Whether \p L is one block in which a floating-point addition, which may not
/// be reordered, waits for that of the iteration before.
bool hasStrictSum(const llvm::Loop &L);

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_STRICTSUMS_H
