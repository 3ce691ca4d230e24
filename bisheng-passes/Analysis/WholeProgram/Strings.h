//===- Strings.h - How far string functions go ------------------*- C++ -*-===//
//
// A string is proved to end at the first byte to which the program never gives
// any value but zero, if not before.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_STRINGS_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_STRINGS_H

#include "bisheng-passes/Analysis/WholeProgram/Bounds.h"

namespace bisheng::ipo {

/// As reachOf(), for an argument of the string function \p Known.
Reach reachOfString(const llvm::Use &Argument, const LibraryCall &Known,
                    const Place &P, const PointsTo &Pointers,
                    llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_STRINGS_H
