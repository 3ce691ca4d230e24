//===- PassNames.h - Lets -passes= name our passes --------------*- C++ -*-===//

#ifndef LLVM_PASSNAMES_H
#define LLVM_PASSNAMES_H

#include "llvm/Passes/PassBuilder.h"

namespace bisheng {

/// Has \p PB parse the name() of each of \p PassTs, which run on a \p UnitT.
template <typename UnitT, typename... PassTs>
void registerByName(llvm::PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](llvm::StringRef Name, llvm::PassManager<UnitT> &Passes,
         llvm::ArrayRef<llvm::PassBuilder::PipelineElement>) {
        return ((Name == PassTs::name() && (Passes.addPass(PassTs()), true)) ||
                ...);
      });
}

} // namespace bisheng

#endif // LLVM_PASSNAMES_H
