//===- HeldRemarks.h - Holds back the remarks of a trial --------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_HELDREMARKS_H
#define BISHENG_PASSES_LOOP_DISPATCH_HELDREMARKS_H

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LLVMContext.h"

namespace bisheng {

using RemarkList =
    std::vector<std::unique_ptr<llvm::DiagnosticInfoOptimizationBase>>;

/// Runs \p Trial, and returns the remarks that it would have printed. Warnings
/// and errors go through.
RemarkList holdRemarks(llvm::LLVMContext &Cx, llvm::function_ref<void()> Trial);

void printRemarks(llvm::LLVMContext &Cx, const RemarkList &Remarks);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_HELDREMARKS_H
