//===- Spe.h - Arm's Statistical Profiling Extension ------------*- C++ -*-===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_SPE_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_SPE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/tools/bisheng/Propeller/Input.h"

namespace bisheng::propeller {

/// One sampled operation.
struct SpeRecord {
  uint64_t Address = 0;
  /// Only a privileged user gets this.
  std::optional<uint32_t> Thread;
};

/// Visits the records in the next \p Size bytes of \p File. Returns false if it
/// has fewer.
bool readSpe(Input &File, uint64_t Size,
             llvm::function_ref<void(const SpeRecord &)> Visit);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_SPE_H
