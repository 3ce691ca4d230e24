//===- Block.h - The steps that both passes on blocks take ------*- C++ -*-===//

#ifndef BISHENG_PASSES_BLOCKS_BLOCK_H
#define BISHENG_PASSES_BLOCKS_BLOCK_H

#include "bisheng-passes/Vectorize/Planner.h"

namespace llvm {
class OptimizationRemarkEmitter;
} // namespace llvm

namespace bisheng {

inline constexpr unsigned MostBlockTrips = 64;

bool isBlock(const llvm::Loop &L, llvm::ScalarEvolution &SE);

/// Whether LLVM would leave \p P's loop scalar, or vectorize it badly.
bool needsUs(const Plan &P);

/// Whether one of its arrays is also used element by element.
bool usesScalarArray(const Plan &P);

/// The object that \p Access reads or writes.
const llvm::Value *objectOf(const Node &Access);

/// Consumes \p Refusal.
void remarkBlockRefused(llvm::OptimizationRemarkEmitter &Remarks,
                        const llvm::Loop &L, llvm::Error Refusal);

/// Cannot fail. Invalidates every analysis of the function.
void rewriteBlock(const Plan &P, llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng

#endif // BISHENG_PASSES_BLOCKS_BLOCK_H
