//===- PassTypes.h - The passes that have no parameters ---------*- C++ -*-===//
//
// A line here declares a pass, whose family defines its run().
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SUPPORT_PASSTYPES_H
#define BISHENG_PASSES_SUPPORT_PASSTYPES_H

#include "llvm/Analysis/LoopAnalysisManager.h"

namespace llvm {
class LPMUpdater;
} // namespace llvm

namespace bisheng {

#define BISHENG_PASS_TYPE(Id, Name, ...)                                       \
  struct Id : llvm::PassInfoMixin<Id> {                                        \
    static llvm::StringRef name() { return Name; }                             \
    static llvm::PreservedAnalyses run(__VA_ARGS__);                           \
  };
#define BISHENG_LOOP_PASS(Id, Name)                                            \
  BISHENG_PASS_TYPE(Id, Name, llvm::Loop &, llvm::LoopAnalysisManager &,       \
                    llvm::LoopStandardAnalysisResults &, llvm::LPMUpdater &)
#define BISHENG_FUNCTION_PASS(Id, Name)                                        \
  BISHENG_PASS_TYPE(Id, Name, llvm::Function &, llvm::FunctionAnalysisManager &)
#define BISHENG_MODULE_PASS(Id, Name)                                          \
  BISHENG_PASS_TYPE(Id, Name, llvm::Module &, llvm::ModuleAnalysisManager &)

BISHENG_LOOP_PASS(KeepNestsPass, "bisheng-keep-nests")
/// Keeps from LLVM's unroller the fixed-trip loops that FixedTripPass would
/// take.
BISHENG_LOOP_PASS(KeepFixedTripPass, "bisheng-keep-blocks")

BISHENG_FUNCTION_PASS(FixedTripPass, "bisheng-blocks")
BISHENG_FUNCTION_PASS(NestPass, "bisheng-nests")
BISHENG_FUNCTION_PASS(PackBitsPass, "bisheng-pack-bits")
BISHENG_FUNCTION_PASS(DataPrefetchPass, "bisheng-prefetch")
BISHENG_FUNCTION_PASS(RareCallsPass, "bisheng-rare-calls")
BISHENG_FUNCTION_PASS(SumsAheadPass, "bisheng-sums-ahead")
BISHENG_FUNCTION_PASS(UnitScalePass, "bisheng-unit-scale")
BISHENG_FUNCTION_PASS(UnswitchPass, "bisheng-unswitch")
BISHENG_FUNCTION_PASS(CommonStepPass, "bisheng-common-step")
BISHENG_FUNCTION_PASS(RemainderPass, "bisheng-remainder")
BISHENG_FUNCTION_PASS(IfConvertPass, "bisheng-branchless")
BISHENG_FUNCTION_PASS(StateThreadingPass, "bisheng-state-threading")
BISHENG_FUNCTION_PASS(CharClassPass, "bisheng-char-class")
/// Gives a likelihood to each branch that has none.
BISHENG_FUNCTION_PASS(PredictBranchesPass, "bisheng-predict")
/// Vectorizes straight-line code for which IdiomsPass will have an idiom.
BISHENG_FUNCTION_PASS(IdiomBlocksPass, "bisheng-idiom-blocks")
/// Copies vector loops for which IdiomsPass will have better idioms if their
/// gains and limits turn out to be small.
BISHENG_FUNCTION_PASS(IdiomVersionsPass, "bisheng-idiom-versions")
/// On x86-64, multiplies values of 16 bits by their weights two at a time.
BISHENG_FUNCTION_PASS(IdiomProductsPass, "bisheng-idiom-products")
/// Says what became of chooseImports(), once a module has its imports.
BISHENG_FUNCTION_PASS(RemarkImportsPass, "bisheng-remark-imports")

BISHENG_MODULE_PASS(CodePrefetchPass, "bisheng-code-prefetch")
BISHENG_MODULE_PASS(AddProbesPass, "bisheng-add-probes")
/// Inlines a function that holds a sum into the loop that calls it.
BISHENG_MODULE_PASS(ExposeSumsPass, "bisheng-expose-sums")
/// Copies functions for the constants that they are called with.
BISHENG_MODULE_PASS(SpecializePass, "bisheng-specialize")
/// Inlines the cheap early paths of functions that stayed out of line.
BISHENG_MODULE_PASS(InlineEarlyPathsPass, "bisheng-partial-inlining")
/// Marks branches as predictable or not, and versions hot loops.
BISHENG_MODULE_PASS(UseProbesPass, "bisheng-use-probes")
/// Marks the functions whose blocks and switches the back end treats our way.
BISHENG_MODULE_PASS(PrepareBranchesPass, "bisheng-prepare-branches")

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_PASSTYPES_H
