//===- IdiomsPass.h - Select fewer, better vector instructions --*- C++ -*-===//

#ifndef BISHENG_PASSES_IDIOMS_IDIOMSPASS_H
#define BISHENG_PASSES_IDIOMS_IDIOMSPASS_H

#include "bisheng-passes/Support/PassTypes.h"

namespace bisheng {

class IdiomsPass : public llvm::PassInfoMixin<IdiomsPass> {
public:
  /// Selection comes last, as InstCombine would undo some of it. But arithmetic
  /// whose results are interleaved is also taken as soon as it is vectorized,
  /// before the shuffles are moved into the middle of it.
  enum Scope { Interleaved, Everything };

  explicit IdiomsPass(Scope Which) : Which(Which) {}
  static llvm::StringRef name() { return "bisheng-idioms"; }

  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM) const;

private:
  Scope Which;
};

/// Calls \p Vectorize, which is LLVM's loop vectorizer, so that it prices each
/// idiom as one instruction.
llvm::PreservedAnalyses
vectorizeWithIdioms(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                    llvm::function_ref<llvm::PreservedAnalyses()> Vectorize);

} // namespace bisheng

#endif // BISHENG_PASSES_IDIOMS_IDIOMSPASS_H
