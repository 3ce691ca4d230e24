//===- Eligibility.h - The rules for every loop transformation --*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOPUTILS_ELIGIBILITY_H
#define BISHENG_PASSES_LOOPUTILS_ELIGIBILITY_H

#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

namespace llvm {
class CallInst;
class Loop;
class LoopInfo;
class TargetTransformInfo;
} // namespace llvm

namespace bisheng {

using CallTest = llvm::function_ref<bool(const llvm::CallInst &)>;

/// Refuses a loop whose instructions may not be reordered, or that the user's
/// options, pragmas or profile say to leave alone. In a loop that passes,
/// simple loads and stores are the only effects, and divisions and loads the
/// only other instructions that can fault.
/// Calls that \p AlsoAllowed accepts are the caller's concern.
llvm::Error checkEligibility(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM,
                             CallTest AlsoAllowed = nullptr);

/// All of that but what a profile says.
llvm::Error checkWithoutProfile(llvm::Loop &L, llvm::LoopInfo &LI,
                                const llvm::TargetTransformInfo &TTI,
                                CallTest AlsoAllowed = nullptr);

/// The part of that which holds for every loop of \p F.
llvm::Error checkFunction(const llvm::Function &F,
                          const llvm::TargetTransformInfo &TTI);

/// What remains of it for a transformation that makes no vectors.
llvm::Error checkScalarLoop(const llvm::Loop &L,
                            llvm::FunctionAnalysisManager &FAM);

/// Puts every loop of \p F in simplified form, as far as it can be. Returns the
/// analyses that have stayed valid.
llvm::PreservedAnalyses simplifyLoops(llvm::Function &F,
                                      llvm::FunctionAnalysisManager &FAM);

/// Likewise in LCSSA form too.
void canonicalizeLoops(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Whether a pragma says how \p L, or a loop in it, is to be optimized.
bool hasPragma(const llvm::Loop &L);

/// Keeps our vector transformations from \p L, for which a version stands in.
void markAsBaseline(llvm::Loop &L);

/// Whether a profile shows that \p L should rather be small.
bool isColdLoop(const llvm::Loop &L, llvm::FunctionAnalysisManager &FAM);

/// The part that holds for each instruction.
llvm::Error checkInstruction(const llvm::Instruction &I, CallTest AlsoAllowed);

/// Whether \p I only informs the optimizer, so that a copy of the loop may
/// leave it out.
bool isOnlyAHint(const llvm::Instruction &I);

/// Whether \p I is a call that may write memory other than errno, throw or not
/// return.
bool isOpaqueCall(const llvm::Instruction &I);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_ELIGIBILITY_H
