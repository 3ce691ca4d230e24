//===- UpstreamOptions.h - LLVM's -mllvm options ----------------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_UPSTREAMOPTIONS_H
#define BISHENG_PASSES_SUPPORT_UPSTREAMOPTIONS_H

#include "llvm/Support/CommandLine.h"

namespace bisheng {

inline bool isOptionGiven(llvm::StringRef Name) {
  llvm::cl::Option *Option = llvm::cl::getRegisteredOptions().lookup(Name);
  return Option && Option->getNumOccurrences();
}

/// \p T must be the type that LLVM declares the option with.
template <typename T> void setOptionUnlessGiven(llvm::StringRef Name, T Value) {
  if (!isOptionGiven(Name))
    static_cast<llvm::cl::opt<T> *>(
        llvm::cl::getRegisteredOptions().lookup(Name))
        ->setValue(Value);
}

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_UPSTREAMOPTIONS_H
