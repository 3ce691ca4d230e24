//===- Forms.h - Values of a nest as polynomials ----------------*- C++ -*-===//
//
// A value equals its polynomial modulo two to the power of its width. Where it
// is extended or compared, it has to equal it outright, which follows from the
// IR's flags or else becomes a need. So does the outcome of a test, such as a
// clamp at the border of an image, that goes one way in most iterations.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_FORMS_H
#define BISHENG_PASSES_LOOP_NEST_FORMS_H

#include "bisheng-passes/Loop/Nest/Hoisting.h"

#include "llvm/ADT/MapVector.h"

namespace bisheng::nests {

/// Says that Bound is not negative.
struct RuntimePredicate {
  enum KindType {
    /// The nest may leave out the first and last iterations to meet it.
    Interior,
    Everywhere,
    /// Says only that Bound is far from overflowing 64 bits.
    Small
  };
  KindType Kind;
  Polynomial Bound;
};
using RuntimePredicates = llvm::SmallVector<RuntimePredicate, 0>;

struct Form {
  Polynomial Offset = Polynomial::unknown();
  /// For a pointer.
  llvm::Value *Base = nullptr;
  /// Whether an integer, taken as signed, equals Offset outright; whether a
  /// pointer is in the same object as Base.
  bool Exact = false;
  RuntimePredicates Needed = {};

  explicit operator bool() const { return Offset.isKnown(); }
};

void addNeeds(RuntimePredicates &To, const RuntimePredicates &More);

/// \p Offset, which was made from \p A and \p B, with their needs and A's base.
Form combined(Polynomial Offset, const Form &A, const Form &B, bool StaysExact);

/// A compare holds if Margin is not negative, is zero, or is not zero.
struct Comparison {
  enum KindType { AtLeast, Equal, Unequal } Kind;
  Form Margin;
};

/// How far an inner loop takes a value in each iteration of the loop around it,
/// as with `*out++`. That is known only once the nest has been described, so
/// the first description guesses, and the second checks the guess.
struct StepGuess {
  struct Term {
    int64_t Coefficient;
    llvm::SmallVector<std::pair<llvm::Value *, Meaning::KindType>, 2> Atoms;
  };
  llvm::SmallVector<Term, 2> Terms;
};
using StepGuesses = llvm::DenseMap<llvm::PHINode *, StepGuess>;

class Forms {
public:
  Forms(Nest &N, Hoisting &Early, const StepGuesses &Guesses);

  /// Has \p Phi pass for a symbol, in a description that is only for guessing.
  void pretendFixed(llvm::PHINode &Phi);
  std::optional<StepGuess> guessStep(llvm::PHINode &Phi, llvm::Value *Next);
  /// Whether \p Next is what the form of the induction \p Phi predicts.
  bool confirmStep(llvm::PHINode &Phi, llvm::Value *Next, const NestLoop &L);
  /// \p Phi is what the last iteration of \p L leaves in \p Inner.
  void addFinalValue(llvm::PHINode &Phi, llvm::Value *Inner, const NestLoop &L);

  Form of(llvm::Value *V);
  /// With the needs for \p V to equal its polynomial outright.
  Form exact(llvm::Value *V, bool Signed);
  /// With the needs for two offsets to differ as their addresses do.
  Form withoutWrap(Form Bytes) const;

  /// Gives \p Phi its form if it steps evenly through \p L.
  bool addInduction(llvm::PHINode &Phi, const NestLoop &L);
  /// The same, if it is one step behind a phi that does.
  bool addFollower(llvm::PHINode &Phi, const NestLoop &L);
  /// \p Phi has no other way in than the one that brings \p Only.
  void addChoice(llvm::PHINode &Phi, llvm::Value *Only) {
    Choices[&Phi] = Only;
  }
  /// Forgets the forms of all but phis.
  void forget() { Cache.clear(); }

  Comparison compare(llvm::CmpInst::Predicate Pred, llvm::Value *Left,
                     llvm::Value *Right);

  /// The outcome that the i1 \p Test has all through a typical iteration of the
  /// root, if it has one. Adds to \p Needed what makes that certain.
  std::optional<bool> outcomeOf(llvm::Value *Test, RuntimePredicates &Needed);

  /// Makes the nest depend on \p Needed, for code in \p Within. Fails, and
  /// changes nothing, if they cannot be tested before the nest.
  bool require(const RuntimePredicates &Needed, const NestLoop &Within);

  /// Narrows the root's range to the iterations in which the needs are met.
  void narrowRoot();

  /// Has the symbols that make \p P large count as large from now on.
  void expectLarge(const Polynomial &P);
  /// Does so for those that keep \p Test at \p Outcome as the root goes on.
  void expect(llvm::Value *Test, bool Outcome);

private:
  /// Expressions deeper than this count as opaque.
  static constexpr unsigned MaxDepth = 24;

  /// The optimizer moves `i + 1` into each branch that needs it, and merges the
  /// copies. Returns one of them, or else \p V.
  llvm::Value *throughEqualCopies(llvm::Value *V) const;
  Form compute(llvm::Instruction &I);
  using ScaledIndices = llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4>;
  bool takeApart(llvm::GEPOperator &GEP, ScaledIndices &Scaled,
                 int64_t &Fixed) const;
  Form ofAddress(llvm::GEPOperator &GEP);
  Form ofBinary(llvm::BinaryOperator &Op);
  Form ofChoice(llvm::Instruction &I);
  Form ofOuterInduction(llvm::PHINode &Phi);
  Form asFactor(llvm::Value *V);
  Form atom(llvm::Value *V, Meaning::KindType Kind,
            llvm::Value *From = nullptr);
  Form stepOf(llvm::PHINode &Phi, llvm::Value *Next);
  Form distance(llvm::Value *To, llvm::Value *From, bool Ordered);
  std::optional<bool> outcomeOf(const Comparison &C, RuntimePredicates &Needed);
  bool isLikely(const RuntimePredicate &Wanted);
  int64_t typicalValueOf(llvm::Value *V) const;

  Nest &N;
  Hoisting &Early;
  const StepGuesses &Guesses;
  unsigned Depth = 0;
  llvm::DenseMap<llvm::Value *, Form> Cache, Inductions, FinalValues;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Choices;
  llvm::DenseMap<std::tuple<llvm::Value *, llvm::Value *, unsigned>, Symbol>
      Atoms;
  /// The bounds of the loops around the nest, and the addresses that hold them.
  llvm::SmallSetVector<llvm::Value *, 8> OuterBounds;
  Inequalities RootConditions;
};

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_FORMS_H
