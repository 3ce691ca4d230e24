//===- VectorizePass.h - Vectorize what LLVM cannot -------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_VECTORIZEPASS_H
#define BISHENG_PASSES_LOOP_VECTORIZE_VECTORIZEPASS_H

#include "bisheng-passes/Loop/Vectorize/Planner.h"

namespace bisheng {

/// Distributes, splits and vectorizes innermost loops: see docs/loops.md.
class VectorizePass : public llvm::PassInfoMixin<VectorizePass> {
public:
  explicit VectorizePass(Stage When) : When(When) {}

  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM) const;

private:
  Stage When;
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_VECTORIZEPASS_H
