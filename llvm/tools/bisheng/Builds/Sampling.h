//===- Sampling.h - Where a command spends its time, by perf --------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_BUILDS_SAMPLING_H
#define BISHENG_LLVM_TOOLS_BISHENG_BUILDS_SAMPLING_H

#include "llvm/tools/bisheng/Process.h"

namespace bisheng {

/// Whether perf is installed, and allowed to sample.
bool canSample(const Path &Log);

struct SampleCounts {
  /// A function's name is demangled, and its copies and parts count as one.
  std::map<std::string, uint64_t> OfFunction, OfBinary;
  uint64_t Total = 0;
  /// How often the command ran.
  unsigned Runs = 1;
};

/// Runs \p Command, several times if it is short, and leaves its samples in \p
/// Data.
llvm::Expected<SampleCounts> sample(const Process &Command, const Path &Data,
                                    const Path &Log);

/// A table of the functions whose time changed most.
std::string compareFunctions(const SampleCounts &Before,
                             const SampleCounts &After);

} // namespace bisheng

#endif
