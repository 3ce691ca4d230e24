//===- Polynomial.cpp - Integer polynomials over symbols ------------------===//

#include "bisheng-passes/Loop/Nest/Polynomial.h"

#include "llvm/Analysis/ConstraintSystem.h"

#include <numeric>

using namespace llvm;

namespace bisheng::nests {

static constexpr int64_t MaxCoefficient = int64_t(1) << 26;
static constexpr int64_t MaxConstant = int64_t(1) << 48;
static constexpr size_t MaxTerms = 30;
static constexpr size_t MaxDegree = 5;

Polynomial Polynomial::unknown() {
  Polynomial P;
  P.Known = false;
  return P;
}

void Polynomial::add(const Monomial &Product, int64_t Coefficient) {
  if (!Known)
    return;
  int64_t Limit = Product.empty() ? MaxConstant : MaxCoefficient;
  int64_t &Sum = Terms[Product];
  if (AddOverflow(Sum, Coefficient, Sum) || Sum > Limit || Sum < -Limit ||
      Terms.size() > MaxTerms || Product.size() > MaxDegree)
    *this = unknown();
  else if (Sum == 0)
    Terms.erase(Product);
}

std::optional<int64_t> Polynomial::asConstant() const {
  if (!Known || (!Terms.empty() && !Terms.rbegin()->first.empty()))
    return std::nullopt;
  return Terms.empty() ? 0 : Terms.begin()->second;
}

bool Polynomial::uses(Symbol S) const {
  return any_of(Terms,
                [&](const auto &Term) { return is_contained(Term.first, S); });
}

Polynomial Polynomial::coefficientOf(Symbol S) const {
  Polynomial Result = Known ? 0 : unknown();
  for (const auto &[Product, Coefficient] : Terms)
    if (Monomial Others = Product; is_contained(Product, S)) {
      erase(Others, S);
      Result.add(Others, Coefficient);
    }
  return Result;
}

Polynomial Polynomial::replacing(Symbol S, const Polynomial &By) const {
  if (!uses(S))
    return *this;
  Polynomial Result;
  for (const auto &[Product, Coefficient] : Terms) {
    Monomial Others = Product;
    erase(Others, S);
    Polynomial Term(Others, Coefficient);
    for (size_t Power = Others.size(); Power < Product.size(); ++Power)
      Term = Term * By;
    Result += Term;
  }
  return Result;
}

Polynomial Polynomial::magnitudes() const {
  Polynomial Result = *this;
  for (int64_t &Coefficient : make_second_range(Result.Terms))
    Coefficient = std::abs(Coefficient);
  return Result;
}

Polynomial Polynomial::dividedBy(int64_t Divisor) const {
  Polynomial Result = Known ? 0 : unknown();
  for (const auto &[Product, Coefficient] : Terms) {
    if (!Product.empty() && Coefficient % Divisor != 0)
      return unknown();
    Result.add(Product, divideFloorSigned(Coefficient, Divisor));
  }
  return Result;
}

Polynomial &Polynomial::operator+=(const Polynomial &Other) {
  if (!Other.Known)
    *this = unknown();
  for (const auto &[Product, Coefficient] : Other.Terms)
    add(Product, Coefficient);
  return *this;
}

Polynomial operator*(const Polynomial &A, const Polynomial &B) {
  Polynomial Result = A.Known && B.Known ? 0 : Polynomial::unknown();
  for (const auto &[ProductA, CoefficientA] : A.Terms)
    for (const auto &[ProductB, CoefficientB] : B.Terms) {
      Monomial Product = ProductA;
      append_range(Product, ProductB);
      sort(Product);
      int64_t Coefficient = 0;
      if (MulOverflow(CoefficientA, CoefficientB, Coefficient))
        return Polynomial::unknown();
      Result.add(Product, Coefficient);
    }
  return Result;
}

/// Elimination works over the rationals, so 8x + 7 >= 0 has to become x >= 0.
static Polynomial tightened(const Polynomial &P) {
  int64_t Divisor = 0;
  for (const auto &[Product, Coefficient] : P.terms())
    if (!Product.empty())
      Divisor = std::gcd(Divisor, Coefficient);
  return Divisor > 1 ? P.dividedBy(Divisor) : P;
}

bool maySatisfy(ArrayRef<Polynomial> System) {
  // Each monomial counts as a variable of its own.
  std::map<Monomial, unsigned> Columns = {{{}, 0}};
  for (const Polynomial &P : System) {
    if (P.asConstant().value_or(0) < 0)
      return false;
    for (const auto &Term : P.terms())
      Columns.try_emplace(Term.first, Columns.size());
  }
  ConstraintSystem Solver;
  for (const Polynomial &P : System) {
    SmallVector<int64_t, 16> Row(Columns.size());
    Polynomial Tight = tightened(P);
    for (const auto &[Product, Coefficient] : Tight.terms())
      Row[Columns[Product]] = Product.empty() ? Coefficient : -Coefficient;
    Solver.addVariableRow(Row);
  }
  return Solver.mayHaveSolution();
}

bool implies(Inequalities System, const Polynomial &P) {
  if (std::optional<int64_t> Constant = P.asConstant())
    return *Constant >= 0;
  System.push_back(-1 - P);
  return P.isKnown() && !maySatisfy(System);
}

} // namespace bisheng::nests
