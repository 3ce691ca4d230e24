//===- Passes.h - The passes around LLVM's inliner --------------*- C++ -*-===//

#ifndef BISHENG_PASSES_IPO_INLINE_PASSES_H
#define BISHENG_PASSES_IPO_INLINE_PASSES_H

#include "bisheng-passes/Support/PassTypes.h"

namespace llvm {
struct InlineContext;
struct InlineParams;
} // namespace llvm

namespace bisheng {

enum class InliningPolicy {
  /// LLVM's thresholds, within the limits that the user gave.
  Upstream,
  /// Also the hot calls that their benefit pays for.
  HotCallsToo,
  /// Benefit alone decides.
  ByBenefit
};

/// Makes our advisor decide for the inliner that is about to run on \p M.
void installInlineAdvisor(llvm::Module &M, llvm::ModuleAnalysisManager &MAM,
                          const llvm::InlineParams &Params,
                          llvm::InlineContext Context, InliningPolicy Policy);

} // namespace bisheng

#endif // BISHENG_PASSES_IPO_INLINE_PASSES_H
