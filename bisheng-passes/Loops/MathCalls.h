//===- MathCalls.h - Library calls that only errno keeps calls --*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOPS_MATHCALLS_H
#define BISHENG_PASSES_LOOPS_MATHCALLS_H

#include "llvm/IR/Instructions.h"

namespace bisheng {

/// Whether \p Call takes reals and has no effect but to set errno.
bool onlySetsErrno(const llvm::CallInst &Call);

/// For a call of the library's sqrt, lrint or lround, the intrinsic that does
/// the same where nothing goes wrong. Otherwise not_intrinsic.
llvm::Intrinsic::ID quietFormOf(const llvm::CallInst &Call);

inline bool hasQuietForm(const llvm::CallInst &Call) {
  return quietFormOf(Call) != llvm::Intrinsic::not_intrinsic;
}

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPS_MATHCALLS_H
