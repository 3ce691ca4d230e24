//===- Lowering.h - How the target does a plan's nodes ----------*- C++ -*-===//
//
// The answers that the cost model and the emitter must agree on.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_LOWERING_H
#define BISHENG_PASSES_LOOP_VECTORIZE_LOWERING_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"

namespace bisheng {

/// Where a filter gathers its output when there is no masked store.
inline constexpr unsigned PackingBufferBytes = 1024;

/// The most that one loop's buffers add to the stack. Refusals.def quotes this.
inline constexpr unsigned MaxScratchBytes = 4096;

/// The size of the buffer that \p Access keeps on the stack, or zero.
unsigned scratchBytesFor(const Plan &P, const Node &Access);

/// The instruction that reorders lanes by indices in a register.
enum class Permute { None, Bytes16, Words8 };

/// Whether an operation can be applied to vectors.
bool hasVectorForm(const Node &Operation);

/// Whether operand \p K of \p Operation stays scalar in its vector form.
bool isScalarOperand(const Node &Operation, unsigned K);

/// Whether an instruction does \p Access under a mask, and does it quickly.
bool hasMaskedAccess(const LoopContext &Cx, const Node &Access);

/// As above, but also where the instruction may be slow, if LLVM's vectorizer
/// would use it: on some processors nothing else would keep up.
bool usesMaskedAccess(const Plan &P, const Node &Access);

/// Whether \p Access is a masked load that reads whole aligned vectors, for
/// want of an instruction of its own.
bool readsPastMask(const LoopContext &Cx, const Node &Access);

/// The size of each aligned vector of \p Load.
int64_t alignedBytesOf(const Plan &P, const Node &Load);

Permute permuteFor(const LoopContext &Cx, const Node &Access);

/// How many lanes of \p Access one permute handles.
unsigned lanesPerPermute(const LoopContext &Cx, const Node &Access);

bool canPack(const LoopContext &Cx, const Node &Access);

/// Whether LLVM's vectorizer would give \p Store the target's masked store.
bool llvmWouldMask(const Plan &P, const Node &Store);

/// Whether each lane makes exactly one of two stores, so that a chunk whose
/// lanes disagree can choose its addresses without a branch.
bool areAlternatives(const Plan &P, const Node &A, const Node &B);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_LOWERING_H
