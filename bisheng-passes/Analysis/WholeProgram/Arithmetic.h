//===- Arithmetic.h - What is known of offsets and sizes --------*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_ARITHMETIC_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_ARITHMETIC_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <numeric>
#include <optional>

namespace llvm {
class DataLayout;
class GEPOperator;
class User;
class Value;
} // namespace llvm

namespace bisheng::ipo {

/// Whether \p V is a pointer, or an integer that can hold one unchanged.
bool canHoldAddress(const llvm::Value &V, const llvm::DataLayout &DL);

/// Left - Right + Constant, where both sides can hold addresses.
struct Difference {
  llvm::Value *Left, *Right;
  int64_t Constant;
};

std::optional<Difference> differenceOf(const llvm::Value &V,
                                       const llvm::DataLayout &DL);

/// Whether \p U adds a constant to a side of differences, and does no more.
bool isPartOfDifferences(const llvm::User &U, const llvm::DataLayout &DL);

using DivisorOfDifference = llvm::function_ref<int64_t(const Difference &)>;

/// The numbers Remainder + K * Modulus.
struct Congruence {
  int64_t Modulus, Remainder;

  /// A number of which they are all multiples; 0 if they are 0.
  int64_t divisor() const { return std::gcd(Modulus, Remainder); }
};

Congruence congruenceOf(const llvm::Value &V, const llvm::DataLayout &DL,
                        DivisorOfDifference OfDifference);

/// A GEP adds one of the distances and some multiple of the stride.
struct Movement {
  llvm::SmallVector<int64_t, 2> Distances;
  int64_t Stride = 0;
};

Movement movementOf(const llvm::GEPOperator &GEP, const llvm::DataLayout &DL,
                    DivisorOfDifference OfDifference);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_ARITHMETIC_H
