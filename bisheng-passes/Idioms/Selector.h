//===- Selector.h - The cheapest instructions for a term --------*- C++ -*-===//
//
// For a term and a lane width, each rule offers instructions whose result
// equals the term modulo that width, and the cheapest offer wins. A rule asks
// for its operands in the same way, and asks that they fit a lane wherever its
// instruction reads their sign. So lanes come out as narrow as is exact.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IDIOMS_SELECTOR_H
#define BISHENG_PASSES_IDIOMS_SELECTOR_H

#include "bisheng-passes/Idioms/Operations.h"

namespace bisheng::idioms {

struct Addend {
  Op Value;
  bool Subtracts;
};

/// Vectors of any lengths, whose lanes are to be added up.
using Addends = llvm::SmallVector<Addend, 2>;

class Selector {
public:
  Selector(Algebra &A, Machine &M, unsigned Lanes) : A(A), M(M), Lanes(Lanes) {}

  /// \p T modulo 2^Bits, or null.
  Op select(const Term *T, unsigned Bits);
  /// A truth value as a mask of \p Bits, or null.
  Op selectMask(const Term *T, unsigned Bits);
  /// The sum of all lanes of \p T, modulo 2^Bits. Empty if there is no way.
  Addends selectTotal(const Term *T, unsigned Bits);
  unsigned price(const Addends &All);
  /// Lets the scalar \p V stand for the invariant \p T.
  void reuse(const Term *T, llvm::Value *V);

private:
  /// The cheapest of the operations that it is shown.
  class Choice {
  public:
    explicit Choice(Machine &M) : M(M) {}
    void offer(Op O) { Best = M.cheaper(Best, O); }
    operator Op() const { return Best; }

  private:
    Machine &M;
    Op Best = nullptr;
  };

  /// (Of + 2^Amount / 2) >> Amount if it rounds, else Of >> Amount.
  struct Shift {
    const Term *Of;
    unsigned Amount;
    bool Rounds;
  };
  /// X + Y or X - Y.
  struct Pair {
    const Term *X, *Y;
    bool Subtracts;
  };
  /// X * Y * 2^Exponent.
  struct Factors {
    const Term *X, *Y;
    unsigned Exponent;
  };

  /// Applies \p Id to \p In, if each fits a lane as \p Id reads it.
  Op apply(Idiom Id, unsigned Bits, bool Signed,
           llvm::ArrayRef<const Term *> In, Wide Immediate = 0);
  /// The cheaper of the signed row \p Id and its unsigned neighbour.
  Op applyEither(Idiom Id, unsigned Bits, llvm::ArrayRef<const Term *> In);
  /// Applies \p Id, whose result needs only the low bits of \p In.
  Op applyModular(Idiom Id, unsigned Bits, llvm::ArrayRef<const Term *> In,
                  Wide Immediate = 0);
  Op exactly(const Term *T, unsigned Bits, bool Signed);
  Op extended(const Term *T, unsigned Bits);
  Op constant(Wide C, unsigned Bits) { return M.constant(C, Bits, Lanes); }
  Selector &scalars();

  /// With \p T's own operation done at this width.
  Op atWidth(const Term *T, unsigned Bits);
  Op applyRules(const Term *T, unsigned Bits);
  Op selectSum(const Term *T, unsigned Bits);
  Op selectScaled(const Term *T, Wide Factor, unsigned Bits,
                  bool IsAdded = true);
  void addNeighbours(llvm::SmallVectorImpl<Part> &Parts, unsigned Bits,
                     Addends &Found);
  Op selectProduct(const Term *X, const Term *Y, unsigned Bits);
  Op selectQuotient(const Term *T, unsigned Bits);
  Op selectExtreme(const Term *T, Range To, unsigned Bits);
  Op selectAbs(const Term *T, unsigned Bits);
  Op selectChoice(const Term *T, unsigned Bits);
  Op maskOf(const Term *T, unsigned Bits);
  llvm::SmallVector<const Term *, 2> viewsOf(const Term *T);
  llvm::SmallVector<Pair> pairsOf(const Term *T);
  Factors factorsOf(const Term *T);

  // In Shifts.cpp.
  llvm::SmallVector<Shift> spellingsOf(const Term *Shr, unsigned Bits);
  Op selectShr(const Term *T, unsigned Bits);
  Op selectHalving(Shift S, unsigned Bits);
  Op highProduct(Idiom Id, Shift S, unsigned Bits, unsigned Dropped,
                 bool Signed);
  Op selectShiftBy(const Term *T, unsigned Bits);
  Op selectClamp(const Term *T, unsigned Bits);
  Op saturate(const Term *T, unsigned Bits, bool Signed);
  Op saturateShift(Shift S, unsigned Bits, bool Signed);
  Op saturateScaled(const Term *T, unsigned Bits, bool Signed);

  // In Totals.cpp.
  Op totalOfPart(const Term *T, unsigned Bits);
  Op totalOfProducts(const Term *X, const Term *Y, unsigned Bits);
  Op widenTotal(Op X, Range Bounds, bool Signed, unsigned Bits);

  Algebra &A;
  Machine &M;
  unsigned Lanes;
  using Memo = llvm::DenseMap<std::pair<const Term *, unsigned>, Op>;
  Memo Selected, AtWidth, Masks;
  std::unique_ptr<Selector> ForInvariants;
};

} // namespace bisheng::idioms

#endif // BISHENG_PASSES_IDIOMS_SELECTOR_H
