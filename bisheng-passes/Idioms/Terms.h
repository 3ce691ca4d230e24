//===- Terms.h - What a lane computes, in exact integers --------*- C++ -*-===//
//
// A term has no type and never overflows. Where the program's arithmetic may
// wrap, a Wrap says so; where ranges show that it cannot, nothing is left of
// the type. So these are all one term, Clamp(Shr(a + 32, 6), 0, 255):
//
//   v = (a + 32) >> 6;              v < 0 ? 0 : v > 255 ? 255 : v
//   v = ((long)a + 32) >> 6;        v & ~255 ? ~v >> 63 : v
//   v = ((a >> 5) + 1) >> 1;        std::clamp(v, 0, 255)
//
// Equal terms are one object.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IDIOMS_TERMS_H
#define BISHENG_PASSES_IDIOMS_TERMS_H

#include "llvm/ADT/SmallVector.h"

#include <deque>
#include <map>
#include <optional>

namespace llvm {
class Value;
} // namespace llvm

namespace bisheng::idioms {

using Wide = __int128;

constexpr Wide powerOfTwo(unsigned Exponent) { return Wide(1) << Exponent; }
constexpr Wide magnitude(Wide X) { return X < 0 ? -X : X; }
/// 128 for zero.
unsigned trailingZeros(Wide X);
inline bool isPowerOfTwo(Wide X) { return X > 0 && (X & (X - 1)) == 0; }
/// What a lane of \p Bits makes of \p X.
Wide wrapped(Wide X, unsigned Bits, bool Signed);

/// Includes both ends.
struct Range {
  Wide Lo, Hi;

  static Range ofLane(unsigned Bits, bool Signed);
  bool contains(Range R) const { return Lo <= R.Lo && R.Hi <= Hi; }
  bool fits(unsigned Bits, bool Signed) const {
    return ofLane(Bits, Signed).contains(*this);
  }
  bool fits(unsigned Bits) const {
    return fits(Bits, true) || fits(Bits, false);
  }
  Wide nearest(Wide X) const { return std::clamp(X, Lo, Hi); }
  Wide reach() const { return std::max(magnitude(Lo), magnitude(Hi)); }
  /// The bits of the greatest magnitude.
  unsigned bits() const;
};

struct Term {
  enum KindType {
    Leaf,     ///< Val, a lane of Number bits, read as Signed says.
    Sum,      ///< Number plus each operand times its factor. Also a constant.
    Product,  ///< Of two operands.
    Quotient, ///< By Number, rounded towards zero.
    Shr,      ///< By Number, rounded down.
    ShrBy,    ///< By the second operand.
    ShlBy,    ///< Likewise.
    Clamp,    ///< To Bounds.
    Wrap,     ///< To a lane of Number bits.
    Fits,     ///< The operand, which is in Bounds or else poison.
    Abs,
    Min,
    Max,
    And, ///< In two's complement.
    Or,
    Xor,
    Less, ///< 0 or 1.
    Equal,
    Select ///< The second operand if the first is 1, else the third.
  };

  KindType Kind;
  llvm::SmallVector<const Term *, 3> Operands = {};
  Range Bounds = {0, 0};
  Wide Number = 0;
  bool Signed = false;
  llvm::SmallVector<Wide, 3> Factors = {};
  llvm::Value *Val = nullptr;
  /// The same in every lane and iteration, and so free.
  bool IsInvariant = false;
  unsigned Id = 0;

  const Term *operator[](unsigned K) const { return Operands[K]; }
  bool isConstant() const { return Kind == Sum && Operands.empty(); }
  bool is(Wide C) const { return isConstant() && Number == C; }
  Wide offset() const { return Kind == Sum ? Number : 0; }
};

struct Part {
  const Term *Of;
  Wide Factor;
};

/// The parts of a Sum, without its offset, or else \p T alone.
llvm::SmallVector<Part> partsOf(const Term *T);

/// Equals \p T unless that is poison, but may have a wider range.
const Term *withoutFits(const Term *T);

/// Makes terms, each in its normal form.
class Algebra {
public:
  const Term *leaf(llvm::Value *V, bool Signed, Range Bounds, bool IsInvariant);
  const Term *constant(Wide C) { return sum({}, C); }
  /// Keeps the sums among \p Parts whole, unless opening one adds no work.
  const Term *sum(llvm::ArrayRef<Part> Parts, Wide Offset);
  /// A + Factor * B, as one sum of the parts of both.
  const Term *add(const Term *A, const Term *B, Wide Factor = 1);
  const Term *subtract(const Term *A, const Term *B) { return add(A, B, -1); }
  const Term *plus(const Term *A, Wide C) { return add(A, constant(C)); }
  const Term *times(const Term *A, Wide C) { return add(constant(0), A, C); }
  const Term *product(const Term *A, const Term *B);
  const Term *quotient(const Term *A, Wide Divisor);
  const Term *shr(const Term *A, unsigned Amount);
  const Term *shrBy(const Term *A, const Term *Amount);
  const Term *shlBy(const Term *A, const Term *Amount);
  const Term *clamp(const Term *A, Range To);
  const Term *wrap(const Term *A, unsigned Bits, bool Signed);
  const Term *fits(const Term *A, Range In);
  const Term *abs(const Term *A);
  /// Min or Max.
  const Term *extreme(Term::KindType Kind, const Term *A, const Term *B);
  /// And, Or or Xor.
  const Term *bitwise(Term::KindType Kind, const Term *A, const Term *B);
  /// Less or Equal.
  const Term *compare(Term::KindType Kind, const Term *A, const Term *B);
  const Term *select(const Term *If, const Term *Then, const Term *Else);

  /// One sum of all that \p T adds or subtracts, at any depth.
  const Term *flatten(const Term *T);

  /// \p T without the wraps that leave its low \p Bits alone.
  const Term *lowBits(const Term *T, unsigned Bits);

  /// Whether \p Before is the shift amount \p Amount less one.
  bool isAmountBefore(const Term *Before, const Term *Amount);

  /// Multiplies, and notes a result that is too large to go on with.
  Wide multiply(Wide A, Wide B);
  /// If so, no term can be trusted.
  bool hasOverflowed() const { return Overflowed; }

private:
  const Term *intern(Term T);
  Range multiply(Range A, Range B);
  std::optional<Range> rangeOfBlend(const Term *A, const Term *B);
  const Term *lowByte(const Term *T);

  std::deque<Term> Terms;
  std::map<llvm::SmallVector<Wide, 8>, const Term *> Known;
  bool Overflowed = false;
};

/// A clamp, an absolute value or a shift that equals \p T modulo 2^Bits for
/// every input, or else \p T.
const Term *recognizePiecewise(Algebra &A, const Term *T, unsigned Bits);

/// Likewise, a saturating sum or difference.
const Term *recognizeOverflowTests(Algebra &A, const Term *T, unsigned Bits);

/// Likewise, what the well-known ways to round, average or divide mean.
const Term *recognizeIdentities(Algebra &A, const Term *T, unsigned Bits);

/// Of a Select that tests whether the shift amount \p Amount is zero, and is
/// zero if so, the other arm. Otherwise \p T.
const Term *unlessAmountIsZero(const Term *T, const Term *Amount);

} // namespace bisheng::idioms

#endif // BISHENG_PASSES_IDIOMS_TERMS_H
