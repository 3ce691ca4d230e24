//===- Polynomial.h - Integer polynomials over symbols ----------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_NEST_POLYNOMIAL_H
#define BISHENG_PASSES_LOOP_NEST_POLYNOMIAL_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>

namespace bisheng::nests {

using Symbol = unsigned;

/// A product of symbols, in ascending order.
using Monomial = llvm::SmallVector<Symbol, 3>;

/// At run time every monomial is checked to fit in this many bits, as a signed
/// number. With the limits on coefficients, no polynomial then overflows 64.
inline constexpr unsigned MonomialBits = 32;

/// A result past the limits is unknown, and so is all that is made from it.
class Polynomial {
public:
  Polynomial(int64_t Constant = 0) { add({}, Constant); }
  Polynomial(const Monomial &Product, int64_t Coefficient) {
    add(Product, Coefficient);
  }
  static Polynomial of(Symbol S) { return {{S}, 1}; }
  static Polynomial unknown();

  bool isKnown() const { return Known; }
  const std::map<Monomial, int64_t> &terms() const { return Terms; }
  std::optional<int64_t> asConstant() const;
  bool uses(Symbol S) const;

  /// What multiplies \p S, which must occur to no higher power.
  Polynomial coefficientOf(Symbol S) const;
  Polynomial replacing(Symbol S, const Polynomial &By) const;

  /// The same terms, with no coefficient negative.
  Polynomial magnitudes() const;

  /// The quotient, rounded down, if \p Divisor divides all but the constant.
  Polynomial dividedBy(int64_t Divisor) const;

  Polynomial &operator+=(const Polynomial &Other);
  friend Polynomial operator+(Polynomial A, const Polynomial &B) {
    return A += B;
  }
  friend Polynomial operator*(const Polynomial &A, const Polynomial &B);
  friend Polynomial operator-(const Polynomial &A, const Polynomial &B) {
    return A + B * -1;
  }
  /// An unknown polynomial equals none.
  friend bool operator==(const Polynomial &A, const Polynomial &B) {
    return A.Known && B.Known && A.Terms == B.Terms;
  }

private:
  void add(const Monomial &Product, int64_t Coefficient);

  std::map<Monomial, int64_t> Terms;
  bool Known = true;
};

Polynomial operator*(const Polynomial &A, const Polynomial &B);

/// Each says that its polynomial is not negative.
using Inequalities = llvm::SmallVector<Polynomial, 0>;

/// False only if no integers satisfy all of \p System.
bool maySatisfy(llvm::ArrayRef<Polynomial> System);

/// Whether \p P is provably not negative where \p System holds.
bool implies(Inequalities System, const Polynomial &P);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_POLYNOMIAL_H
