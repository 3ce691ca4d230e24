//===- Dependences.cpp - Which accesses of a nest may meet ----------------===//

#include "bisheng-passes/Loop/Nest/Dependences.h"

#include <numeric>

using namespace llvm;

namespace bisheng::nests {

/// A constant pitch of fewer elements than this is believed only if it is seen
/// to hold the columns.
static constexpr int64_t LeastLikelyPitch = 8;

namespace {

struct Pitch {
  Monomial Product;
  int64_t Bytes;

  Polynomial value() const { return {Product, Bytes}; }
};

} // namespace

/// The terms of \p P that \p By divides, divided.
static Polynomial rowsOf(const Polynomial &P, const Pitch &By) {
  Polynomial Rows;
  for (const auto &[Product, Coefficient] : P.terms()) {
    if (!std::includes(Product.begin(), Product.end(), By.Product.begin(),
                       By.Product.end()))
      continue;
    Monomial Rest;
    std::set_difference(Product.begin(), Product.end(), By.Product.begin(),
                        By.Product.end(), std::back_inserter(Rest));
    Rows += {Rest, divideFloorSigned(Coefficient + By.Bytes / 2, By.Bytes)};
  }
  return Rows;
}

/// The greatest step that a counter or an index makes in \p A or in \p B.
static std::optional<Pitch> greatestPitch(const Nest &N, const Polynomial &A,
                                          const Polynomial &B, int64_t Below) {
  SmallVector<Pitch> Steps;
  for (const Polynomial *P : {&A, &B})
    for (const auto &[Product, Coefficient] : P->terms()) {
      Monomial Scale = Product;
      erase_if(Scale, [&](Symbol S) { return N.isCounter(S); });
      if (Scale.size() < Product.size() &&
          (!Scale.empty() || std::abs(Coefficient) < Below))
        Steps.push_back({Scale, std::abs(Coefficient)});
      else if (Product.size() == 1 && std::abs(Coefficient) < Below)
        Steps.push_back({{}, std::abs(Coefficient)});
    }
  if (Steps.empty())
    return std::nullopt;
  Pitch Best = *max_element(Steps, [](const Pitch &X, const Pitch &Y) {
    return std::pair(X.Product.size(), X.Bytes) <
           std::pair(Y.Product.size(), Y.Bytes);
  });
  // A diagonal steps by a little more or less than a row, and a loop that takes
  // every other row by a multiple.
  int64_t Greatest = Best.Bytes;
  for (const Pitch &Step : Steps) {
    if (Step.Product != Best.Product)
      continue;
    if (!Best.Product.empty())
      Best.Bytes = std::gcd(Best.Bytes, Step.Bytes);
    else if (Step.Bytes * 8 > Greatest * 7 &&
             countr_zero<uint64_t>(Step.Bytes) >
                 countr_zero<uint64_t>(Best.Bytes))
      Best = Step;
  }
  for (const Polynomial *P : {&A, &B})
    if (auto Row = P->terms().find(Best.Product);
        !Best.Product.empty() && Row != P->terms().end())
      Best.Bytes = std::gcd(Best.Bytes, Row->second);
  return Best;
}

/// Members of one struct may be arrays that the loops never run out of.
bool Dependences::areFarApart(const Node &A, const Node &B) {
  auto StartOf = [&](const Node &Access) {
    Polynomial Start = Access.Form;
    for (const NestLoop *L = Access.Parent; L; L = L->Parent)
      Start = Start.replacing(L->Counter, 0);
    return Start;
  };
  std::optional<int64_t> Distance = (StartOf(B) - StartOf(A)).asConstant();
  if (!Distance || *Distance <= 0)
    return Distance && *Distance < 0 && areFarApart(B, A);
  Requirements Own;
  Polynomial Gap = N.least(B.Form, Own) - N.greatest(A.Form + A.Size, Own);
  constexpr int64_t SmallSide = 8;
  Polynomial WhenSmall = Gap;
  for (const auto &Term : Gap.terms())
    for (Symbol S : Term.first)
      WhenSmall = WhenSmall.replacing(S, SmallSide);
  if (WhenSmall.asConstant().value_or(-1) < 0)
    return false;
  Required.add(Own);
  Required.add(Gap);
  return true;
}

bool Dependences::mayMeet(const Node &A, const Node &B,
                          const Inequalities &When) {
  if (N.MayRetype.contains({A.Origin, B.Origin}))
    return true;
  if (!A.sharesArrayWith(B) || !(A.writes() || B.writes()) ||
      !N.mayAlias(*A.Origin, *B.Origin))
    return false;
  if (N.isExhausted())
    return true;
  Inequalities System = When;
  append_range(System, N.Facts);
  append_range(System, N.domainOf(A.Parent));
  for (const Polynomial &Bound : N.domainOf(B.Parent))
    System.push_back(N.primed(Bound));

  if (A.base()->Kind == Node::Load) {
    Polynomial RowsApart = A.base()->Form - N.primed(B.base()->Form);
    System.append({RowsApart, 0 - RowsApart});
  }

  Requirements Own;
  Polynomial ColumnA = A.Form;
  Polynomial ColumnB = B.Form;
  int64_t Element = std::min(A.Size.asConstant().value_or(1),
                             B.Size.asConstant().value_or(1));
  int64_t Below = INT64_MAX;
  while (true) {
    Polynomial Distance = ColumnA - N.primed(ColumnB);
    Inequalities Overlap = System;
    Overlap.append({Distance + A.Size - 1, N.primed(B.Size) - 1 - Distance});
    N.Effort += Overlap.size();
    if (!maySatisfy(Overlap)) {
      Required.add(Own);
      return false;
    }

    std::optional<Pitch> By = greatestPitch(N, ColumnA, ColumnB, Below);
    if (!By || (By->Product.empty() && By->Bytes <= Element))
      break;
    Below = By->Product.empty() ? By->Bytes : Below;
    Polynomial RowA = rowsOf(ColumnA, *By);
    Polynomial RowB = rowsOf(ColumnB, *By);
    Polynomial RestA = ColumnA - RowA * By->value();
    Polynomial RestB = ColumnB - RowB * By->value();
    Requirements Fit;
    Polynomial Rooms[] = {
        By->value() - N.greatest(RestA + A.Size, Fit) + N.least(RestB, Fit),
        By->value() - N.greatest(RestB + B.Size, Fit) + N.least(RestA, Fit)};
    bool IsLikely =
        !By->Product.empty() || By->Bytes >= LeastLikelyPitch * Element;
    if (any_of(Rooms, [&](const Polynomial &Room) {
          return !Room.isKnown() || N.proves(nullptr, -1 - Room) ||
                 (!IsLikely && N.typical(Room) < 0);
        })) {
      if (By->Product.empty())
        continue;
      break;
    }
    Own.add(Fit);
    for (const Polynomial &Room : Rooms)
      Own.add(Room);
    System.append({RowA - N.primed(RowB), N.primed(RowB) - RowA});
    ColumnA = RestA;
    ColumnB = RestB;
  }
  return !areFarApart(A, B);
}

static Polynomial leadOf(const NestLoop &L) {
  return Polynomial::of(L.Counter + 1) - Polynomial::of(L.Counter);
}

Inequalities Dependences::sameIteration(const NestLoop *L) const {
  Inequalities Same;
  for (; L && L != &N.Top; L = L->Parent)
    Same.append({leadOf(*L), 0 - leadOf(*L)});
  return Same;
}

Inequalities Dependences::ahead(const NestLoop &L, int64_t Least,
                                std::optional<int64_t> Most) const {
  Inequalities When = sameIteration(L.Parent);
  When.push_back(leadOf(L) - Least);
  if (Most)
    When.push_back(*Most - leadOf(L));
  return When;
}

bool Dependences::mayMeetEarlier(const Node &A, const Node &B,
                                 const NestLoop &Outer, Inequalities When,
                                 bool BComesFirst) {
  // A load may overtake a store of another type.
  if (!B.writes() && N.MayRetype.contains({A.Origin, B.Origin}))
    return false;
  SmallVector<const NestLoop *> Shared;
  for (const NestLoop *L = A.Parent; L != &Outer; L = L->Parent)
    if (B.isWithin(*L))
      Shared.push_back(L);
  for (const NestLoop *L : reverse(Shared)) {
    When.push_back(-1 - leadOf(*L));
    if (mayMeet(A, B, When))
      return true;
    When.back() = leadOf(*L);
    When.push_back(0 - leadOf(*L));
  }
  return BComesFirst && mayMeet(A, B, When);
}

} // namespace bisheng::nests
