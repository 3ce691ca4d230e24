//===- Costs.h - The table of what operations cost --------------*- C++ -*-===//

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
/// The instructions of a call about which nothing is known, without the
/// callee's work.
inline constexpr double TypicalCallTime = 12;

// In cycles of a large core.
inline constexpr double LoadLatency = 4;
/// A vector load waits for narrower stores to its bytes to retire.
inline constexpr double StallCycles = 15;

inline constexpr int64_t LineBytes = 64;

double cyclesOn(const Cost &Core, const Cost &Work);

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
