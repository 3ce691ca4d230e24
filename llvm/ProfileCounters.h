//===- ProfileCounters.h - Counts that can be read at any time --*- C++ -*-===//

#ifndef BISHENG_LLVM_PROFILECOUNTERS_H
#define BISHENG_LLVM_PROFILECOUNTERS_H

#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/Instrumentation.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace bisheng {

/// The members of upstream's InstrProfilingLoweringPass.
struct CounterLowering {
  llvm::InstrProfOptions Options;
  bool IsContextSensitive;
};

/// Has \p Lower, which is upstream's pass, make the counters of \p M, so that a
/// signal or an interrupt finds them up to date.
llvm::PreservedAnalyses lowerCounters(
    llvm::Module &M, const CounterLowering &Asked,
    llvm::function_ref<llvm::PreservedAnalyses(const CounterLowering &)> Lower);

/// Adds the passes that go with lowerCounters(). They change only code that is
/// built with a profile option.
void addCounterPasses(llvm::PassBuilder &PB);

} // namespace bisheng

#endif // BISHENG_LLVM_PROFILECOUNTERS_H
