//===- Selects.h - Keeps selects from becoming branches ---------*- C++ -*-===//
//
// x86's back end makes a branch of an integer select where it expects a gain,
// and always of a select between vectors or floats on an integer test. Code
// that we reorder or vectorize could thus branch on a secret where stock code
// does not.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_TARGET_SELECTS_H
#define BISHENG_PASSES_TARGET_SELECTS_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

namespace bisheng {

/// Whether \p I is a select, or an intrinsic that x86 does with one.
bool choosesByTest(const llvm::Instruction &I);

/// Tells the back end to make no branch of such a \p Choice.
void keepBranchless(llvm::Instruction &Choice);

llvm::Value *createBranchlessSelect(llvm::IRBuilderBase &B, llvm::Value *Test,
                                    llvm::Value *IfTrue, llvm::Value *IfFalse);

/// Notes that \p F has code of ours, for MaskSelectsPass.
void markAsTransformed(llvm::Function &F);

/// Notes that we have inlined more into \p F than LLVM would. That may put a
/// select into a loop, or show a secret's mask to be one, so none of its
/// selects may become a branch or choose an address.
void keepSelectsIn(llvm::Function &F);
bool keepsSelects(const llvm::Function &F);

/// In a function of either kind, does with masks the selects that x86 has no
/// instruction for. It must follow the last InstCombine.
struct MaskSelectsPass : llvm::PassInfoMixin<MaskSelectsPass> {
  static llvm::StringRef name() { return "bisheng-mask-selects"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &);
};

/// \p V, by way of an empty asm statement that no later pass sees through.
llvm::Value *createOpaqueCopy(llvm::IRBuilderBase &B, llvm::Value *V);

} // namespace bisheng

#endif // BISHENG_PASSES_TARGET_SELECTS_H
