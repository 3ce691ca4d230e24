//===- Assertions.h - Upstream's inline checks, when sanitizing -*- C++ -*-===//
//
// A sanitizer cannot see a wrong cast<>, an index past a SmallVector's size or
// two APInts of different widths. The headers between the two marks assert
// such things, and no class in them changes its layout with NDEBUG.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CMAKE_ASSERTIONS_H
#define BISHENG_CMAKE_ASSERTIONS_H

// Their macros would make later headers call what the libraries lack.
#include "llvm/Support/Compiler.h"
#include "llvm/Support/Debug.h"

#undef NDEBUG
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#define NDEBUG
#include <cassert>

inline void llvm::BasicBlock::validateInstrOrdering() const {}

#endif // BISHENG_CMAKE_ASSERTIONS_H
