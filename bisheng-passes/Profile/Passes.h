//===- Passes.h - What -fprofile-probes measures, and its use ---*- C++ -*-===//
//
// LLVM's profile says how often each edge is taken. Probes add whether a branch
// can be predicted, and which small value a loop's count or stride has. Their
// counts go under a name of their own, so the profile stays one that any Clang
// reads, and a profile without them fits too.
//
// Probes are added and read just before LLVM counts or applies its edges, where
// both builds have the same IR, with no change to control flow. They are used
// after.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_PROFILE_PASSES_H
#define BISHENG_PASSES_PROFILE_PASSES_H

#include "bisheng-passes/Support/PassTypes.h"

namespace bisheng {

/// Follows a function's name in the profile, to name its probes.
constexpr llvm::StringLiteral ProbesSuffix = ".probes";

/// Leaves what the probes found in metadata.
struct ReadProbesPass : llvm::PassInfoMixin<ReadProbesPass> {
  std::string ProfilePath;

  static llvm::StringRef name() { return "bisheng-read-probes"; }
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM) const;
};

} // namespace bisheng

#endif // BISHENG_PASSES_PROFILE_PASSES_H
