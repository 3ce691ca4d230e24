//===- Devirtualize.h - Class hierarchy analysis ----------------*- C++ -*-===//
//
//   s->area()    becomes    f = s->vtable[0];
//                           f == Square::area ? Square::area(s) : f(s)
//
// The test stays, because a plug-in or a native object may derive from any
// class that it can name. It goes only if the points-to analysis shows every
// vtable that can reach the call.
//
// LLVM's own pass trusts symbol visibility, which does not promise that.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IPO_DEVIRTUALIZE_DEVIRTUALIZE_H
#define BISHENG_PASSES_IPO_DEVIRTUALIZE_DEVIRTUALIZE_H

#include "llvm/IR/PassManager.h"

namespace bisheng::ipo {

/// Notes the class and the slot on each virtual call, from Clang's type tests.
/// Unless \p KeepsTests, takes out the tests and what serves them.
void noteVirtualCalls(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                      bool KeepsTests);

/// Returns whether it changed any of the calls that are so noted.
bool devirtualize(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DEVIRTUALIZE_DEVIRTUALIZE_H
