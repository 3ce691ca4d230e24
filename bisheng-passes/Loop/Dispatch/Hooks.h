//===- Hooks.h - What LLVM's vectorizer asks about versions -----*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_HOOKS_H
#define BISHENG_PASSES_LOOP_DISPATCH_HOOKS_H

#include <cstdint>

namespace llvm {
class Loop;
} // namespace llvm

namespace bisheng {

/// Corrects LLVM's \p Estimate of the fewest iterations for which \p L should
/// run its overlap checks and then vectors of \p Lanes.
uint64_t iterationsToRepayChecks(const llvm::Loop &L, uint64_t Estimate,
                                 unsigned Lanes);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_HOOKS_H
