//===- Piecewise.cpp - Recognize a clamp by its graph ---------------------===//
//
//   v & ~255 ? ~v >> 31 : v            all three:      ____
//   v < 0 ? 0 : v > 255 ? 255 : v                 ____/
//   v &= ~(v >> 31), v | (255 - v) >> 31
//
// A term that depends on one other term alone, the pivot, is cut into pieces
// that are each a line or a constant over an interval of the pivot. We guess a
// clamp or an absolute value from the pieces, cut the guess up likewise, and
// take it if the two agree everywhere. So a wrong guess does no harm.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Terms.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace bisheng::idioms;

static constexpr unsigned MaxPivotDepth = 8;
static constexpr unsigned MaxStepsForPivot = 250;
static constexpr unsigned MaxWraps = 3;
static constexpr unsigned MaxShift = 64;

namespace {

/// (Slope * x + Offset) >> Shift, for x in Over.
struct Piece {
  Range Over;
  Wide Slope = 0;
  Wide Offset = 0;
  unsigned Shift = 0;

  bool isFlat() const { return !Slope; }
};

using Pieces = SmallVector<Piece, 6>;
/// Takes pieces in the pivot's order, and returns whether to go on.
using Consumer = function_ref<bool(Piece)>;

class Plotter {
public:
  Plotter(Algebra &A, const Term *Pivot) : A(A), Pivot(Pivot) {}

  const Term *recognize(const Term *T, unsigned Bits);

private:
  Wide at(const Piece &P, Wide X) {
    return (A.multiply(P.Slope, X) + P.Offset) >> P.Shift;
  }
  Range valuesOf(const Piece &P) {
    Wide First = at(P, P.Over.Lo), Last = at(P, P.Over.Hi);
    return {std::min(First, Last), std::max(First, Last)};
  }
  Piece raised(Piece P, Wide By) {
    P.Offset += A.multiply(By, powerOfTwo(P.Shift));
    return P;
  }
  static Piece negated(Piece P) {
    return {P.Over, -P.Slope, powerOfTwo(P.Shift) - 1 - P.Offset, P.Shift};
  }
  static Piece flat(const Piece &P, Wide Value) { return {P.Over, 0, Value}; }

  bool cut(Piece P, Wide Threshold, Consumer Below, Consumer From);
  bool shift(Piece P, unsigned Amount, Consumer Out);
  bool wrap(Piece P, unsigned Bits, bool Signed, Consumer Out);
  bool mask(Term::KindType Kind, const Term *T, const Piece &Mask,
            Consumer Out);
  bool maskHighBits(Term::KindType Kind, Piece P, Wide Mask, Consumer Out);
  bool plotSum(ArrayRef<Part> Parts, Piece Total, Consumer Out);
  std::optional<Wide> multipleOfPivot(const Term *T);
  bool plotOperation(const Term *T, Piece P, Consumer Out);
  bool plot(const Term *T, Range Over, Consumer Out);
  std::optional<Pieces> piecesOf(const Term *T, Range Over);
  bool agree(const Piece &P, const Piece &Q, unsigned Bits);
  SmallVector<const Term *, 2> guess(const Pieces &All, unsigned Bits);

  Algebra &A;
  const Term *Pivot;
  unsigned Steps = 0;
};

} // namespace

/// Cuts \p P where its values cross \p Threshold.
bool Plotter::cut(Piece P, Wide Threshold, Consumer Below, Consumer From) {
  auto IsBelow = [&](Wide X) { return at(P, X) < Threshold; };
  bool StartsBelow = IsBelow(P.Over.Lo);
  Consumer First = StartsBelow ? Below : From;
  if (IsBelow(P.Over.Hi) == StartsBelow)
    return First(P);
  auto [Before, After] = P.Over;
  while (After - Before > 1) {
    Wide Middle = Before + ((After - Before) >> 1);
    (IsBelow(Middle) == StartsBelow ? Before : After) = Middle;
  }
  Piece Rest = P;
  P.Over.Hi = Before;
  Rest.Over.Lo = After;
  return First(P) && (StartsBelow ? From : Below)(Rest);
}

/// A shift that leaves only a sign gives two constants.
bool Plotter::shift(Piece P, unsigned Amount, Consumer Out) {
  P.Shift += Amount;
  if (P.Shift > MaxShift)
    return false;
  Range Values = valuesOf(P);
  if (Values.Hi - Values.Lo > 1)
    return Out(P);
  return cut(
      P, Values.Hi, [&](Piece Q) { return Out(flat(Q, Values.Lo)); },
      [&](Piece Q) { return Out(flat(Q, Values.Hi)); });
}

bool Plotter::wrap(Piece P, unsigned Bits, bool Signed, Consumer Out) {
  Range Values = valuesOf(P);
  if ((Values.Hi - Values.Lo) >> Bits >= MaxWraps)
    return false;
  Piece Lowered = raised(P, wrapped(Values.Lo, Bits, Signed) - Values.Lo);
  return cut(Lowered, Range::ofLane(Bits, Signed).Hi + 1, Out,
             [&](Piece Q) { return wrap(Q, Bits, Signed, Out); });
}

/// Cuts \p P so that the bits that \p Mask covers are constant in each piece.
bool Plotter::maskHighBits(Term::KindType Kind, Piece P, Wide Mask,
                           Consumer Out) {
  Range Values = valuesOf(P);
  unsigned Low = trailingZeros(Mask);
  if ((Values.Hi - Values.Lo) >> Low >= MaxWraps)
    return false;
  Wide High = Values.Lo - wrapped(Values.Lo, Low, false);
  Wide Masked = A.bitwise(Kind, A.constant(High), A.constant(Mask))->Number;
  return cut(
      P, High + powerOfTwo(Low),
      [&](Piece Q) {
        return Out(Kind == Term::And ? flat(Q, Masked)
                                     : raised(Q, Masked - High));
      },
      [&](Piece Q) { return maskHighBits(Kind, Q, Mask, Out); });
}

/// Plots \p T combined bit by bit with a constant.
bool Plotter::mask(Term::KindType Kind, const Term *T, const Piece &Mask,
                   Consumer Out) {
  if (!Mask.isFlat())
    return false;
  Wide Bits = Mask.Offset;
  if ((Kind == Term::And && !Bits) || (Kind == Term::Or && Bits == -1))
    return Out(Mask);
  return plot(T, Mask.Over, [&](Piece P) {
    if (P.isFlat())
      return Out(flat(
          P, A.bitwise(Kind, A.constant(P.Offset), A.constant(Bits))->Number));
    if (!Bits)
      return Out(P);
    bool IsLow = isPowerOfTwo(Bits + 1);
    if (Kind == Term::And && IsLow)
      return wrap(P, trailingZeros(Bits + 1), false, Out);
    if (Bits != -1 && !(IsLow && Range{0, Bits}.contains(valuesOf(P))))
      return maskHighBits(Kind, P, Bits, Out);
    return Out(Kind == Term::And  ? P
               : Kind == Term::Or ? flat(P, Bits)
                                  : raised(negated(P), Bits));
  });
}

bool Plotter::plotSum(ArrayRef<Part> Parts, Piece Total, Consumer Out) {
  if (Parts.empty())
    return Out(Total);
  Wide Factor = Parts[0].Factor;
  return plot(Parts[0].Of, Total.Over, [&](Piece P) {
    if (P.Shift && magnitude(Factor) != 1)
      return false;
    P = Factor == -1 ? negated(P)
                     : Piece{P.Over, A.multiply(P.Slope, Factor),
                             A.multiply(P.Offset, Factor), P.Shift};
    Piece Whole = Total;
    Whole.Over = P.Over;
    if (Whole.Shift)
      std::swap(P, Whole);
    if (Whole.Shift)
      return false;
    P.Slope += A.multiply(Whole.Slope, powerOfTwo(P.Shift));
    return shift(raised(P, Whole.Offset), 0, [&](Piece Next) {
      return plotSum(Parts.drop_front(), Next, Out);
    });
  });
}

/// The F for which the sum \p T is F times the pivot plus a constant.
std::optional<Wide> Plotter::multipleOfPivot(const Term *T) {
  if (Pivot->Kind != Term::Sum || T->Operands != Pivot->Operands)
    return std::nullopt;
  Wide Factor = T->Factors[0] / Pivot->Factors[0];
  if (!A.add(T, Pivot, -Factor)->isConstant())
    return std::nullopt;
  return Factor;
}

/// Applies \p T's operation to a piece of its first operand.
bool Plotter::plotOperation(const Term *T, Piece P, Consumer Out) {
  auto Gives = [&](Wide Value) {
    return [=](Piece Q) { return Out(flat(Q, Value)); };
  };
  switch (T->Kind) {
  case Term::Fits:
    return Out(P);
  case Term::Wrap:
    return wrap(P, T->Number, T->Signed, Out);
  case Term::Shr:
    return shift(P, T->Number, Out);
  case Term::Quotient: {
    auto Divide = [&](Piece Q) {
      return shift(Q, trailingZeros(T->Number), Out);
    };
    return isPowerOfTwo(T->Number) &&
           cut(
               P, 0, [&](Piece Q) { return Divide(raised(Q, T->Number - 1)); },
               Divide);
  }
  case Term::Clamp:
    return cut(P, T->Bounds.Lo, Gives(T->Bounds.Lo), [&](Piece Q) {
      return cut(Q, T->Bounds.Hi + 1, Out, Gives(T->Bounds.Hi));
    });
  case Term::Abs:
    return cut(P, 0, [&](Piece Q) { return Out(negated(Q)); }, Out);
  case Term::Less:
    return cut(P, 0, Gives(1), Gives(0));
  case Term::Equal:
    return cut(P, 0, Gives(0),
               [&](Piece Q) { return cut(Q, 1, Gives(1), Gives(0)); });
  case Term::Select:
    return cut(
        P, 1, [&](Piece Q) { return plot((*T)[2], Q.Over, Out); },
        [&](Piece Q) { return plot((*T)[1], Q.Over, Out); });
  default:
    return false;
  }
}

/// What \p T's value is decided by first: of a compare, the difference.
static const Term *firstInput(Algebra &A, const Term *T) {
  if (T->Kind == Term::Less || T->Kind == Term::Equal)
    return A.subtract((*T)[0], (*T)[1]);
  return T->Operands.empty() ? nullptr : (*T)[0];
}

bool Plotter::plot(const Term *T, Range Over, Consumer Out) {
  if (++Steps > MaxStepsForPivot || A.hasOverflowed())
    return false;
  if (T == Pivot)
    return Out({Over, 1});
  switch (T->Kind) {
  case Term::Leaf:
  case Term::Product:
    return false;
  case Term::Sum:
    if (std::optional<Wide> Factor = multipleOfPivot(T))
      return Out(
          {Over, *Factor, T->Number - A.multiply(*Factor, Pivot->Number)});
    return plotSum(partsOf(T), {Over, 0, T->Number}, Out);
  case Term::And:
  case Term::Or:
  case Term::Xor:
    for (unsigned K : {1, 0}) {
      std::optional<Pieces> Masks = piecesOf((*T)[K], Over);
      if (Masks && all_of(*Masks, std::mem_fn(&Piece::isFlat)))
        return all_of(*Masks, [&](const Piece &Mask) {
          return mask(T->Kind, (*T)[1 - K], Mask, Out);
        });
    }
    return false;
  case Term::Wrap:
    if (Pivot->Kind == Term::Wrap && (*Pivot)[0] == (*T)[0] &&
        Pivot->Number >= T->Number)
      return plotOperation(T, {Over, 1}, Out);
    [[fallthrough]];
  default:
    return plot(firstInput(A, T), Over,
                [&](Piece P) { return plotOperation(T, P, Out); });
  }
}

std::optional<Pieces> Plotter::piecesOf(const Term *T, Range Over) {
  Pieces All;
  if (!plot(T, Over, [&](Piece P) {
        Range Values = valuesOf(P);
        All.push_back(Values.Lo == Values.Hi ? flat(P, Values.Lo) : P);
        return true;
      }))
    return std::nullopt;
  return All;
}

/// Whether \p P and \p Q are equal modulo 2^Bits all over \p Q.
bool Plotter::agree(const Piece &P, const Piece &Q, unsigned Bits) {
  auto AgreeAt = [&](Wide X) {
    return trailingZeros(at(P, X) - at(Q, X)) >= Bits;
  };
  if (!AgreeAt(Q.Over.Lo) || !AgreeAt(Q.Over.Hi))
    return false;
  if (Q.Over.Hi - Q.Over.Lo <= 1 || (at(P, Q.Over.Lo) == at(P, Q.Over.Hi) &&
                                     at(Q, Q.Over.Lo) == at(Q, Q.Over.Hi)))
    return true;
  return P.Slope == Q.Slope && P.Shift == Q.Shift &&
         trailingZeros(P.Offset - Q.Offset) >= P.Shift;
}

SmallVector<const Term *, 2> Plotter::guess(const Pieces &All, unsigned Bits) {
  Pieces Sloped(make_filter_range(All, [](Piece P) { return !P.isFlat(); }));
  if (Sloped.empty())
    return {};
  bool Turns = any_of(
      Sloped, [&](Piece P) { return (P.Slope < 0) != (Sloped[0].Slope < 0); });
  Piece Line = Sloped.back();
  Line.Over.Lo = Sloped.front().Over.Lo;
  // Only the value modulo 2^Bits is known. Of the signed and the unsigned
  // reading, the one with the lesser offset is the likelier.
  auto Unlikeliness = [&](const Piece &P) {
    Wide Offset = P.Offset + A.multiply(P.Slope, Pivot->offset());
    return std::pair(!Turns && !valuesOf(P).fits(Bits), magnitude(Offset));
  };
  Wide Least = valuesOf(Sloped.back()).Lo;
  Piece AsUnsigned = raised(Line, wrapped(Least, Bits, false) - Least);
  Line = raised(AsUnsigned, -powerOfTwo(Bits));
  if (Unlikeliness(AsUnsigned) < Unlikeliness(Line))
    Line = AsUnsigned;

  const Term *T =
      A.shr(A.plus(A.times(Pivot, Line.Slope), Line.Offset), Line.Shift);
  // Rounding half away from zero takes one off a negative value first.
  if (Sloped.size() == 2 && Line.Slope == 1 && Line.Shift && !Turns &&
      Sloped[1].Over.Lo == 0 && Sloped[0].Offset + 1 == Sloped[1].Offset) {
    const Term *Sign = A.shr(Pivot, Range{0, -Pivot->Bounds.Lo - 1}.bits());
    T = A.shr(A.plus(A.clamp(A.add(Pivot, Sign), Pivot->Bounds), Line.Offset),
              Line.Shift);
  }
  Range Values = valuesOf(Line);
  if (Turns) {
    T = A.abs(T);
    Values = {0, Values.reach()};
  }
  Range Limits = T->Bounds;
  for (auto [End, IsHigh] : {std::pair(All.front(), Turns || Line.Slope < 0),
                             std::pair(All.back(), Turns || Line.Slope > 0)}) {
    if (End.isFlat() && IsHigh)
      Limits.Hi = Values.Hi + wrapped(End.Offset - Values.Hi, Bits, true);
    else if (End.isFlat())
      Limits.Lo = Values.Lo + wrapped(End.Offset - Values.Lo, Bits, true);
  }
  if (Limits.Lo >= Limits.Hi)
    return {T};
  return {T, A.clamp(T, Limits)};
}

const Term *Plotter::recognize(const Term *T, unsigned Bits) {
  std::optional<Pieces> All = piecesOf(T, Pivot->Bounds);
  if (!All)
    return nullptr;
  for (const Term *Guess : guess(*All, Bits))
    if (all_of(*All, [&](const Piece &P) {
          return plot(Guess, P.Over,
                      [&](Piece Q) { return agree(P, Q, Bits); });
        }))
      return Guess;
  return nullptr;
}

const Term *bisheng::idioms::recognizePiecewise(Algebra &A, const Term *T,
                                                unsigned Bits) {
  // The nearest pivot keeps most of what is known about ranges. Each of these
  // is computed whichever arm of a select is taken, so none adds poison.
  const Term *Pivot = T;
  for (unsigned Depth = 0; Depth < MaxPivotDepth; ++Depth) {
    Pivot = firstInput(A, Pivot);
    if (!Pivot || Pivot->isConstant())
      break;
    if (const Term *Found = Plotter(A, Pivot).recognize(T, Bits))
      return Found;
  }
  return T;
}
