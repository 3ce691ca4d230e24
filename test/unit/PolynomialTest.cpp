//===- PolynomialTest.cpp - Tests of polynomials and their solver ---------===//

#include "bisheng-passes/Loop/Nest/Polynomial.h"
#include "gtest/gtest.h"

#include <random>

using namespace bisheng::nests;

static constexpr Symbol SymbolX = 0;
static constexpr Symbol SymbolY = 2;

namespace {

struct Polynomials : testing::Test {
  Polynomial X = Polynomial::of(SymbolX);
  Polynomial Y = Polynomial::of(SymbolY);
  Polynomial Unknown = Polynomial::unknown();
};

} // namespace

TEST_F(Polynomials, FollowTheRulesOfARing) {
  EXPECT_EQ((X + Y) * (X - Y), X * X - Y * Y);
  EXPECT_EQ(X * Y, Y * X);
  EXPECT_EQ((X + 3 - X).asConstant(), 3);
  EXPECT_EQ((X * 0).asConstant(), 0);
  EXPECT_FALSE((X + 3).asConstant());
  EXPECT_FALSE((X + Y - Y).uses(SymbolY));
}

TEST_F(Polynomials, AreTakenApartBySymbol) {
  Polynomial P = X * Y * 4 - X + Y + 7;
  EXPECT_EQ(P.coefficientOf(SymbolX), Y * 4 - 1);
  EXPECT_EQ(P.replacing(SymbolX, 0), Y + 7);
  EXPECT_EQ((X * X).replacing(SymbolX, Y + 1), Y * Y + Y * 2 + 1);
  EXPECT_EQ(P.magnitudes(), X * Y * 4 + X + Y + 7);
}

TEST_F(Polynomials, AreDividedTowardsMinusInfinity) {
  EXPECT_EQ((X * 8 + 7).dividedBy(4), X * 2 + 1);
  EXPECT_EQ((X * -8 - 1).dividedBy(4), X * -2 - 1);
  EXPECT_FALSE((X * 6).dividedBy(4).isKnown());
}

TEST_F(Polynomials, BecomeUnknownPastEachLimit) {
  Polynomial Steepest = X * (1 << 26);
  EXPECT_TRUE(Steepest.isKnown());
  EXPECT_FALSE((Steepest + X).isKnown());
  EXPECT_FALSE(Polynomial(INT64_MIN).isKnown());
  EXPECT_FALSE((Polynomial(1LL << 40) * (1LL << 40)).isKnown());
  EXPECT_FALSE((X * X * X * Y * Y * Y).isKnown());
  Polynomial Long;
  for (Symbol S = 0; S < 31; ++S)
    Long += Polynomial::of(S);
  EXPECT_FALSE(Long.isKnown());
}

TEST_F(Polynomials, HaveKnownCoefficientsEvenAtTheLimit) {
  Polynomial Pitch = Y * (1 << 26);
  EXPECT_EQ((X * Pitch + Pitch).coefficientOf(SymbolX), Pitch);
}

TEST_F(Polynomials, StayUnknown) {
  for (const Polynomial &P :
       {Unknown * 0, Unknown + X, X - Unknown, Unknown.dividedBy(1),
        Unknown.coefficientOf(SymbolX), X.replacing(SymbolX, Unknown),
        Unknown.magnitudes()}) {
    EXPECT_FALSE(P.asConstant());
    EXPECT_FALSE(P.isKnown());
    EXPECT_FALSE(P == Unknown);
  }
}

TEST_F(Polynomials, ProveNothingWhenUnknown) {
  EXPECT_TRUE(maySatisfy({Unknown, X}));
  EXPECT_FALSE(implies({Unknown}, X));
  EXPECT_FALSE(implies({X}, Unknown));
}

TEST_F(Polynomials, AreSolvedOverTheIntegers) {
  EXPECT_TRUE(maySatisfy({}));
  EXPECT_FALSE(maySatisfy({Polynomial(-1)}));
  EXPECT_TRUE(maySatisfy({X - Y, Y - X}));
  EXPECT_FALSE(maySatisfy({X - Y - 1, Y - X}));
  EXPECT_FALSE(maySatisfy({X * 8 - 1, 7 - X * 8}));
  EXPECT_TRUE(implies({X - Y, Y - 3}, X - 3));
  EXPECT_FALSE(implies({X - Y, Y - 3}, X - 4));
}

// Large coefficients make the elimination overflow.
TEST_F(Polynomials, NeverRefuteASystemThatHasASolution) {
  std::seed_seq Seed = {1};
  std::mt19937_64 Random(Seed);
  auto UpTo = [&](int64_t Most) {
    return int64_t(Random() % (2 * Most + 1)) - Most;
  };
  for (unsigned Round = 0; Round < 2000; ++Round) {
    int64_t Solution[] = {UpTo(50), UpTo(50), UpTo(50), UpTo(50)};
    Inequalities System(6);
    for (Polynomial &P : System) {
      P = std::abs(UpTo(2));
      for (Symbol S = 0; S < 4; ++S)
        P += (Polynomial::of(S) - Solution[S]) * UpTo(Round % 2 ? 6 : 1 << 25);
    }
    ASSERT_TRUE(maySatisfy(System)) << "in round " << Round;
  }
}
