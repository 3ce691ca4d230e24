//===- PltBypass.h - Calls other libraries without a stub -------*- C++ -*-===//

#ifndef BISHENG_PASSES_IPO_PLTBYPASS_PLTBYPASS_H
#define BISHENG_PASSES_IPO_PLTBYPASS_PLTBYPASS_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

/// What a link knows of the functions that it takes from other libraries.
struct ImportedFunctions {
  /// Sorted. Empty where nothing is known, as in a compile.
  llvm::ArrayRef<std::string> Names;
  /// Whether the loader binds them before the output runs.
  bool BindsNow = false;
};

/// The library functions that a module may call without naming them.
inline constexpr llvm::StringLiteral MemoryFunctions[] = {"memcpy", "memmove",
                                                          "memset"};

/// Marks the imported functions that a module names before it is optimized. A
/// ThinLTO job thus depends on only those, and its cache key need hold no more.
struct MarkImportsPass : llvm::PassInfoMixin<MarkImportsPass> {
  ImportedFunctions Imports;

  static llvm::StringRef name() { return "bisheng-mark-imports"; }
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &) const;
};

struct InlinePltPass : llvm::PassInfoMixin<InlinePltPass> {
  ImportedFunctions Imports;

  static llvm::StringRef name() { return "bisheng-plt-inlining"; }
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM) const;
};

} // namespace bisheng

#endif // BISHENG_PASSES_IPO_PLTBYPASS_PLTBYPASS_H
