//===- Passes.h - What -fprofile-probes measures, and its use ---*- C++ -*-===//
//
// LLVM's profile says how often each edge is taken. Probes add whether a branch
// can be predicted, and which small value a loop's count or stride has. Their
// counts go under a name of their own, so the profile stays one that any Clang
// reads, and a profile without them fits too.
//
// The first two passes run just before LLVM counts or applies its edges, where
// both builds have the same IR, and change no control flow. The last runs
// after.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_PROFILE_PASSES_H
#define BISHENG_PASSES_PROFILE_PASSES_H

#include "llvm/IR/PassManager.h"

namespace bisheng {

/// Follows a function's name in the profile, to name its probes.
constexpr llvm::StringLiteral ProbesSuffix = ".probes";

struct AddProbesPass : llvm::PassInfoMixin<AddProbesPass> {
  static llvm::StringRef name() { return "bisheng-add-probes"; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &MAM);
};

/// Leaves what the probes found in metadata.
struct ReadProbesPass : llvm::PassInfoMixin<ReadProbesPass> {
  std::string ProfilePath;

  static llvm::StringRef name() { return "bisheng-read-probes"; }
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM) const;
};

/// Marks branches as predictable or not, and versions hot loops.
struct UseProbesPass : llvm::PassInfoMixin<UseProbesPass> {
  static llvm::StringRef name() { return "bisheng-use-probes"; }
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &MAM);
};

} // namespace bisheng

#endif // BISHENG_PASSES_PROFILE_PASSES_H
