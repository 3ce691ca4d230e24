//===- Rows.h - Test once for all the rows of a loop ------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_ROWS_H
#define BISHENG_PASSES_LOOP_VECTORIZE_ROWS_H

#include "bisheng-passes/Loop/Vectorize/Planner.h"

namespace bisheng {

/// The loop around \p L and no other, if it has at most \p MostInstructions.
llvm::Loop *rowsAround(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM,
                       size_t MostInstructions);

/// Lets \p Rewrite change the inside of \p Rows, and runs a copy of what was
/// there unless \p Test, from the preheader, holds.
void rewriteRowsIf(llvm::Value *Test, llvm::Loop &Rows,
                   llvm::FunctionAnalysisManager &FAM,
                   llvm::function_ref<void()> Rewrite);

/// As rewriteLoop(). But if the loop goes through rows of one length, short
/// rows get a copy of both loops that tests nothing.
void rewriteSparingShortRows(const Plans &All,
                             llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_ROWS_H
