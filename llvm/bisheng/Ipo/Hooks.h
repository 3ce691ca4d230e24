//===- Hooks.h - What our patches call for -ipo -----------------*- C++ -*-===//

#ifndef BISHENG_LLVM_IPO_HOOKS_H
#define BISHENG_LLVM_IPO_HOOKS_H

#include "llvm/IR/PassManager.h"
#include "llvm/Support/Threading.h"

namespace bisheng::ipo {

/// Adds what a full LTO link does between its inliner and its loop passes.
void addPassesAfterLinkInlining(llvm::ModulePassManager &MPM);

/// If -ipoN or -ipo-separate is given, moves the code of \p M into at most
/// \p Count modules, gives each to \p Take, and returns true. Unlike upstream's
/// SplitModule, it keeps the functions in order, lets no static's name clash
/// with another object's, and frees code as it goes.
bool splitIntoParts(
    llvm::Module &M, unsigned Count,
    llvm::function_ref<void(std::unique_ptr<llvm::Module>)> Take);

/// How many threads are to generate code, where upstream would use \p Usual.
llvm::ThreadPoolStrategy limitThreads(llvm::ThreadPoolStrategy Usual);

} // namespace bisheng::ipo

#endif // BISHENG_LLVM_IPO_HOOKS_H
