//===- EmptyMasks.h - Skips accesses with no lane set -----------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_EMPTYMASKS_H
#define BISHENG_PASSES_LOOP_DISPATCH_EMPTYMASKS_H

namespace llvm {
class Function;
} // namespace llvm

namespace bisheng {

/// Puts each masked access of \p F under a test of its mask, where an empty one
/// can be far slower than the baseline's scalar code.
void skipEmptyMasks(llvm::Function &F);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_EMPTYMASKS_H
