//===- LoopPipeline.h - Our passes among LLVM's vectorizers -----*- C++ -*-===//

#ifndef BISHENG_LLVM_LOOPPIPELINE_H
#define BISHENG_LLVM_LOOPPIPELINE_H

#include "llvm/IR/PassManager.h"
#include "llvm/Pass.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace bisheng {

/// Adds to the stretch of a pipeline that vectorizes. Each pass that it is
/// given is upstream's, and is added with ours around it.
class LoopPipeline {
public:
  LoopPipeline(llvm::FunctionPassManager &Passes, llvm::OptimizationLevel Level,
               llvm::ThinOrFullLTOPhase Phase)
      : Passes(Passes), Level(Level), Phase(Phase) {}

  enum class Step { Start, Vectorize, Slp, Unroll, End };

  void add(Step Which) { addAround(Which, llvm::FunctionPassManager()); }

  template <typename PassT> void add(Step Which, PassT Pass) {
    llvm::FunctionPassManager Upstream;
    Upstream.addPass(std::move(Pass));
    addAround(Which, std::move(Upstream));
  }

  /// Adds \p Passes, which vectorize, for each function and for the versions of
  /// its loops.
  static void addWithVersions(llvm::ModulePassManager &MPM,
                              llvm::FunctionPassManager Passes, bool IsEager,
                              llvm::OptimizationLevel Level,
                              llvm::ThinOrFullLTOPhase Phase);

  /// Lets \p PB read back the steps that -print-pipeline-passes shows.
  static void registerNames(llvm::PassBuilder &PB);

private:
  void addAround(Step Which, llvm::FunctionPassManager Upstream);

  llvm::FunctionPassManager &Passes;
  llvm::OptimizationLevel Level;
  llvm::ThinOrFullLTOPhase Phase;
};

} // namespace bisheng

#endif // BISHENG_LLVM_LOOPPIPELINE_H
