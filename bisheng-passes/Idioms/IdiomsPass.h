//===- IdiomsPass.h - Select fewer, better vector instructions --*- C++ -*-===//

#ifndef BISHENG_PASSES_IDIOMS_IDIOMSPASS_H
#define BISHENG_PASSES_IDIOMS_IDIOMSPASS_H

#include "llvm/IR/PassManager.h"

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

/// Vectorizes straight-line code for which IdiomsPass will have an idiom.
struct IdiomBlocksPass : llvm::PassInfoMixin<IdiomBlocksPass> {
  static llvm::StringRef name() { return "bisheng-idiom-blocks"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

/// Copies vector loops for which IdiomsPass will have better idioms if their
/// gains and limits turn out to be small.
struct IdiomVersionsPass : llvm::PassInfoMixin<IdiomVersionsPass> {
  static llvm::StringRef name() { return "bisheng-idiom-versions"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

/// On x86-64, multiplies values of 16 bits by their weights two at a time.
struct IdiomProductsPass : llvm::PassInfoMixin<IdiomProductsPass> {
  static llvm::StringRef name() { return "bisheng-idiom-products"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

/// Calls \p Vectorize, which is LLVM's loop vectorizer, so that it prices each
/// idiom as one instruction.
llvm::PreservedAnalyses
vectorizeWithIdioms(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                    llvm::function_ref<llvm::PreservedAnalyses()> Vectorize);

} // namespace bisheng

#endif // BISHENG_PASSES_IDIOMS_IDIOMSPASS_H
