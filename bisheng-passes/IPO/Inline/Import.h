//===- Import.h - What ThinLTO's modules import -----------------*- C++ -*-===//

#ifndef BISHENG_PASSES_IPO_INLINE_IMPORT_H
#define BISHENG_PASSES_IPO_INLINE_IMPORT_H

#include "bisheng-passes/Support/PassTypes.h"

namespace llvm {
class ModuleSummaryIndex;
} // namespace llvm

namespace bisheng {

class InlineLimits;

/// Marks each call in \p Index that has no profile as hot if the inliner might
/// afford its callee, and as cold if not. LLVM then imports exactly the former,
/// at any depth.
void chooseImports(llvm::ModuleSummaryIndex &Index, const InlineLimits &Limits);

/// Has the summaries that this process writes say how often each call runs.
void recordCallFrequencies();

} // namespace bisheng

#endif // BISHENG_PASSES_IPO_INLINE_IMPORT_H
