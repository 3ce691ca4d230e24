//===- MathCalls.h - Library calls that only errno keeps calls --*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_MATHCALLS_H
#define BISHENG_PASSES_ANALYSIS_MATHCALLS_H

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Instructions.h"

namespace bisheng {

/// Whether \p Call takes reals and has no effect but to set errno.
bool onlySetsErrno(const llvm::CallInst &Call);

/// Whether \p Call is of a function that is defined elsewhere, and that no
/// option or attribute keeps from being the C library's of that name.
bool mayBeBuiltin(const llvm::CallInst &Call);

/// Whether \p Call neither writes memory, other than errno, nor fails to
/// return.
bool isQuiet(const llvm::CallInst &Call);

/// Marks the calls of lrint and lround in \p F, whose language reserves those
/// names. TargetLibraryInfo does not know them, and IR does not name the
/// language.
void markRoundingCalls(llvm::Function &F);

/// For a call of the library's sqrt, lrint or lround, the intrinsic that does
/// the same where nothing goes wrong. Otherwise not_intrinsic.
llvm::Intrinsic::ID quietFormOf(const llvm::CallInst &Call,
                                const llvm::TargetLibraryInfo &TLI);

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_MATHCALLS_H
