//===- LLVMVectorizers.h - What LLVM's vectorizers would make of it -*- C++
//-*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_LLVMVECTORIZERS_H
#define BISHENG_PASSES_LOOP_VECTORIZE_LLVMVECTORIZERS_H

#include "bisheng-passes/Loop/Vectorize/Planner.h"

namespace bisheng {

/// The nodes that LLVM's vectorizer would mask or do lane by lane.
size_t awkwardNodes(const Plan &P);

/// Whether a store and another access walk one array at different speeds.
bool walksArrayTwice(Plan &P, Stage When);

/// Whether a load reads what was stored so few iterations before that LLVM's
/// vectorizer would settle for that many lanes.
bool hasShortRecurrence(Plan &P);

/// Whether LLVM's vectorizer might do \p P's accesses worse than we would.
bool mayBeatLLVM(Plan &P);

/// Whether the loop updates an array from itself at a distance that is not
/// known. LLVM would check that the two parts are disjoint, as they seldom are.
bool updatesFromItself(Plan &P);

/// Whether rows are transposed only to add up what is computed alike from each
/// element, as the SLP vectorizer does without that.
bool onlySumsRows(const Plan &P);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_LLVMVECTORIZERS_H
