//===- Main.cpp - Upstream's opt, with our passes -------------------------===//

#include "llvm/ADT/ArrayRef.h"
#include "llvm/bisheng/Hooks.h"
#include <functional>

// Defined by libLLVMOptDriver, which has no header.
extern "C" int
optMain(int Argc, char **Argv,
        llvm::ArrayRef<std::function<void(llvm::PassBuilder &)>> Callbacks);

int main(int Argc, char **Argv) {
  return optMain(Argc, Argv, {bisheng::extendPipelines});
}
