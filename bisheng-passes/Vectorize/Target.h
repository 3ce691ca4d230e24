//===- Target.h - What the target's vector unit can do ----------*- C++ -*-===//
//
// The answers that the cost model and the emitter must agree on.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_VECTORIZE_TARGET_H
#define BISHENG_PASSES_VECTORIZE_TARGET_H

#include "bisheng-passes/Vectorize/Plan.h"

namespace bisheng {

/// Where a filter gathers its output when there is no masked store.
inline constexpr unsigned PackingBufferBytes = 1024;

/// The most that one loop's buffers add to the stack, and the most in a
/// function that calls itself. Refusals.def quotes both.
inline constexpr unsigned MaxScratchBytes = 4096;
inline constexpr unsigned MaxRecursiveScratchBytes = 256;

/// The size of the buffer that \p Access keeps on the stack, or zero.
unsigned scratchBytesFor(const Plan &P, const Node &Access);

/// The instruction that reorders lanes by indices in a register.
enum class Permute { None, Bytes16, Words8 };

unsigned vectorBits(const LoopContext &Cx);
bool isAArch64(const LoopContext &Cx);

/// Whether an operation can be applied to vectors.
bool hasVectorForm(const Node &Operation);

/// Whether operand \p K of \p Operation stays scalar in its vector form.
bool isScalarOperand(const Node &Operation, unsigned K);

/// Whether an instruction does \p Access under a mask, and does it quickly.
bool hasMaskedAccess(const LoopContext &Cx, const Node &Access);

/// Whether a masked load reads whole vectors that lie within one page, for want
/// of an instruction of its own.
bool readsPastMask(const LoopContext &Cx, const Node &Load);

/// Whether a heap may be tagged, whatever the compiler was told. Its addresses
/// are then no less than LeastTaggedAddress.
bool mayTagPointers(const LoopContext &Cx);
inline constexpr uint64_t LeastTaggedAddress = uint64_t(1) << 56;

Permute permuteFor(const LoopContext &Cx, const Node &Access);

/// How many lanes of \p Access one permute handles.
unsigned lanesPerPermute(const LoopContext &Cx, const Node &Access);

bool canPack(const LoopContext &Cx, const Node &Access);

/// Whether LLVM's vectorizer would give \p Store the target's slow masked
/// store. A chunk whose lanes disagree then takes that too, and so is no slower
/// on any processor.
bool rivalMasks(const Plan &P, const Node &Store);

/// Whether each lane makes exactly one of two stores, so that such a chunk can
/// choose its addresses without a branch.
bool areAlternatives(const Plan &P, const Node &A, const Node &B);

/// Whether such a chunk loops over the lanes in its mask. The last alternative,
/// a branch for each lane, takes fewer instructions and more mispredictions.
bool loopsOverMask(const Plan &P, const Node &Store);

} // namespace bisheng

#endif // BISHENG_PASSES_VECTORIZE_TARGET_H
