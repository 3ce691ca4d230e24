//===- Passes.h - What the pipelines see of our passes ----------*- C++ -*-===//

#ifndef BISHENG_PASSES_PASSES_H
#define BISHENG_PASSES_PASSES_H

#include "llvm/Transforms/Scalar/LoopPassManager.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace bisheng {

/// Adds the passes that keep LLVM's early unrolling from spoiling a nest.
void addPassesBeforeFullUnroller(llvm::LoopPassManager &LPM);

/// The passes that reshape loops, to run just before LLVM's loop vectorizer.
llvm::FunctionPassManager passesBeforeLoopVectorizer(bool Prefetches);

/// The passes that take the loops that LLVM's loop vectorizer left scalar, to
/// run just after it.
llvm::FunctionPassManager passesAfterLoopVectorizer();

/// The passes that vectorize straight-line code, to run just before LLVM's.
llvm::FunctionPassManager passesBeforeSlpVectorizer();

/// The passes that choose vector instructions, to run after the last
/// InstCombine.
llvm::FunctionPassManager passesOnVectorCode();

/// Lets a textual pipeline name each of our passes.
void registerPassNames(llvm::PassBuilder &PB);

} // namespace bisheng

#endif // BISHENG_PASSES_PASSES_H
