//===- Gain.h - What a finished version saves -------------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_GAIN_H
#define BISHENG_PASSES_LOOP_DISPATCH_GAIN_H

#include "bisheng-passes/Loop/Dispatch/Version.h"

namespace bisheng {

/// Refuses \p V, which is optimized, unless it saves enough over the level of
/// \p Lower to pay for its code. Returns the fraction of its time saved.
llvm::Expected<double> checkGain(const Version &V, llvm::Function &Lower,
                                 double TimeShare,
                                 llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_GAIN_H
