//===- Costs.h - The table of what operations cost --------------*- C++ -*-===//
//
// Every price of an operation and every figure of the memory system is here. A
// pass keeps only its thresholds, and the counts of the code that it emits.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_TARGET_COSTS_H
#define BISHENG_PASSES_TARGET_COSTS_H

#include "llvm/IR/Intrinsics.h"

namespace bisheng {

struct Cost {
  /// Operations issued.
  double Slots = 0;
  /// Those of them that need a vector or floating-point pipe.
  double Simd = 0;
  /// Those that move a value between integer and vector registers.
  double Transfers = 0;

  Cost &operator+=(const Cost &Other);
  Cost operator+(Cost Other) const { return Other += *this; }
  Cost operator*(double Times) const {
    return {Slots * Times, Simd * Times, Transfers * Times};
  }
  /// One number, by which to choose between two ways of doing one thing.
  double weight() const { return Slots + Simd + 3 * Transfers; }
};

/// How much slower than the source our code may be on its worst data.
inline constexpr double MostSlowdown = 1.2;

namespace costs {

/// Operations in a cycle, as a large core sustains them and as a small one
/// does.
inline constexpr Cost LargeCore = {6, 3, 1};
inline constexpr Cost SmallCore = {2, 1.5, 1};

inline constexpr Cost Plain = {1, 0, 0};
inline constexpr Cost Vector = {1, 1, 0};
inline constexpr Cost Transfer = {1.5, 0.5, 1};
/// A store takes an address and a data operation.
inline constexpr Cost StoreCost = {2, 0, 0};
/// Turning a vector mask into bits.
inline constexpr Cost MaskToBits = {2, 1, 1};
inline constexpr Cost Division = {24, 0, 0};
/// Or a square root, of one register.
inline constexpr Cost RealDivision = {1, 15, 0};
inline constexpr Cost LibraryCall = {60, 20, 0};

// In instructions, for the estimates that do not tell the pipes apart.
inline constexpr double InstructionsPerCycle = 3.5;
/// A call about which nothing is known, without the callee's work.
inline constexpr double TypicalCallTime = 12;
/// The part of that which is left with no arguments and no saved registers.
inline constexpr double CallAndReturn = 5;
/// What a call costs more if its callee is not known.
inline constexpr double IndirectCallTime = 20;
/// With its compare.
inline constexpr double BranchTime = 2;
inline constexpr double SwitchTime = 8;
/// A masked access that goes lane by lane, for each lane.
inline constexpr double EmulatedMaskTime = 6;
/// What runs while main memory answers.
inline constexpr double MemoryWaitTime = 1000;

// In cycles of a large core.
inline constexpr double LoadLatency = 4;
inline constexpr double CallLatency = 15;
/// From a store to a load of it. Large cores rename integers in memory.
inline constexpr double IntegerForwarding = 1;
inline constexpr double VectorForwarding = 9;
/// A vector load waits for narrower stores to its bytes to retire.
inline constexpr double StallCycles = 20;
/// The iterations of a short loop that pass before its stores retire.
inline constexpr int64_t StallingDistance = 32;

// The caches.
inline constexpr int64_t LineBytes = 64;
inline constexpr unsigned CacheWays = 8;
inline constexpr int64_t FirstLevelBytes = 32 << 10;
inline constexpr int64_t SecondLevelBytes = 1 << 20;
inline constexpr uint64_t LastLevelBytes = 4 << 20;
inline constexpr uint64_t InstructionCacheBytes = 64 << 10;
/// The second level's sets repeat after about this many bytes.
inline constexpr int64_t SetSpanBytes = 64 << 10;
/// The cycles for each line, in a walk that takes one element from it.
inline constexpr double LineLatency = 1.5;
inline constexpr double SecondLevelBytesPerCycle = 24;
inline constexpr double MemoryBytesPerCycle = 10;
/// A line that is read at random costs as much as these bytes in sequence.
inline constexpr double RandomLineBytes = 32;
/// The processor's prefetcher follows this many streams, of a shorter stride
/// than this.
inline constexpr unsigned PrefetchedStreams = 8;
inline constexpr uint64_t UnprefetchedStride = 512;

double cyclesOn(const Cost &Core, const Cost &Work);

/// The ordinary instructions that take as long as \p Work.
double instructionsIn(const Cost &Work);

/// One scalar operation. The target's own tables price a division like an
/// addition.
Cost scalarCost(unsigned Opcode, llvm::Type *Ty, llvm::Type *OperandTy,
                llvm::Intrinsic::ID ID, bool ByConstant);

/// The cycles until its result is ready.
double operationLatency(unsigned Opcode, llvm::Type *Ty, llvm::Type *OperandTy,
                        bool ByConstant);

} // namespace costs
} // namespace bisheng

#endif // BISHENG_PASSES_TARGET_COSTS_H
