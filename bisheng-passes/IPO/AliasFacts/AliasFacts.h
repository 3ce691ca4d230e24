//===- AliasFacts.h - Tells loops which accesses are apart ------*- C++ -*-===//
//
//   void add(float *a, float *b, int n) { for (...) a[i] += b[i]; }
//
// If no call anywhere passes the same array for both, the accesses get alias
// scopes that say so, and the vectorizers need no run-time check.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IPO_ALIASFACTS_ALIASFACTS_H
#define BISHENG_PASSES_IPO_ALIASFACTS_ALIASFACTS_H

#include "bisheng-passes/Analysis/WholeProgram/PointsTo.h"

namespace bisheng::ipo {

/// Changes metadata alone, and returns whether it did.
bool recordAliasFacts(llvm::Function &F, const PointsTo &Pointers,
                      llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_ALIASFACTS_ALIASFACTS_H
