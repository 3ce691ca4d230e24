//===- LayoutPass.h - Splits, reorders and pads data ------------*- C++ -*-===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_LAYOUTPASS_H
#define BISHENG_PASSES_IPO_DATALAYOUT_LAYOUTPASS_H

#include "bisheng-passes/Analysis/WholeProgram/PointsTo.h"
#include "bisheng-passes/Analysis/WholeProgram/Surroundings.h"

namespace bisheng::ipo {

/// Changes each layout that may change and gains by it, with a remark for every
/// structure and every array of rows. If it returns true, \p Pointers and the
/// analyses in \p FAM are out of date. \p Around is null in a compile.
bool changeLayouts(llvm::Module &M, const PointsTo &Pointers,
                   llvm::FunctionAnalysisManager &FAM, Surroundings *Around);

/// Says that no layout changes because there is no points-to analysis.
void remarkOnNoAnalysis(llvm::Module &M, Obstacle Why);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_LAYOUTPASS_H
