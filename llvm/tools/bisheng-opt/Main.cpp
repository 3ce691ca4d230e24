//===- Main.cpp - Upstream's opt, with our passes -------------------------===//

#include "llvm/ADT/ArrayRef.h"
#include <functional>

namespace llvm {
class PassBuilder;
} // namespace llvm

// Defined by libLLVMOptDriver, which has no header.
extern "C" int
optMain(int Argc, char **Argv,
        llvm::ArrayRef<std::function<void(llvm::PassBuilder &)>> Callbacks);

// Our passes arrive by the same hook as in Clang and lld: see llvm/Wraps.cpp.
int main(int Argc, char **Argv) { return optMain(Argc, Argv, {}); }
