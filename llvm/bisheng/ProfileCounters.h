//===- ProfileCounters.h - Counts that can be read at any time --*- C++ -*-===//

#ifndef BISHENG_LLVM_PROFILECOUNTERS_H
#define BISHENG_LLVM_PROFILECOUNTERS_H

#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/Instrumentation.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace bisheng {

/// The options with which upstream is to make the counters of \p M.
llvm::InstrProfOptions counterOptions(const llvm::Module &M,
                                      llvm::InstrProfOptions Asked);

/// Once it has, lets a signal or an interrupt find them up to date. Returns
/// whether \p M has any such.
bool keepCountsInMemory(llvm::Module &M);

/// Adds the passes that go with keepCountsInMemory(). They change only code
/// that is built with a profile option.
void addCounterPasses(llvm::PassBuilder &PB, bool HasProfile);

} // namespace bisheng

#endif // BISHENG_LLVM_PROFILECOUNTERS_H
