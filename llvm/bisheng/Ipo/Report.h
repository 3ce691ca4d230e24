//===- Report.h - Prints a module's remarks for -opt-report -----*- C++ -*-===//

#ifndef BISHENG_LLVM_IPO_REPORT_H
#define BISHENG_LLVM_IPO_REPORT_H

#include "llvm/IR/Module.h"
#include "llvm/bisheng/Ipo/Settings.h"

namespace bisheng::ipo {

/// Collects the remarks on \p M from now on, if \p Options ask for a report.
/// Whoever had asked for remarks before still gets them.
void startReport(llvm::Module &M, const IpoOptions &Options);

/// Writes what was collected, if anything was to be.
void finishReport(llvm::Module &M);

/// Empties the report's file unless an earlier job has started it, so that a
/// job with nothing to optimize leaves no stale report.
llvm::Error openReport(const IpoOptions &Options);

} // namespace bisheng::ipo

#endif // BISHENG_LLVM_IPO_REPORT_H
