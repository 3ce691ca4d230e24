//===- Wrappers.h - Gives each use of xmalloc an object ---------*- C++ -*-===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_WRAPPERS_H
#define BISHENG_PASSES_IPO_DATALAYOUT_WRAPPERS_H

#include "llvm/IR/PassManager.h"

namespace bisheng::ipo {

/// Inlines small wrappers of an allocator where they may be asked for
/// structures. All that one returns would otherwise be a single object.
llvm::PreservedAnalyses
inlineAllocationWrappers(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// While this lives, posix_memalign returns its block as other allocators do.
/// See AlignedAllocator.
class PlainAllocations {
public:
  PlainAllocations(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);
  PlainAllocations(const PlainAllocations &) = delete;
  ~PlainAllocations();

private:
  llvm::Function *Real, *StandIn = nullptr;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_WRAPPERS_H
