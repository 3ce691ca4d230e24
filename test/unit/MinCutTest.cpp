//===- MinCutTest.cpp - The cheapest way to split a graph in two ----------===//

#include "bisheng-passes/Support/MinCut.h"

#include "gtest/gtest.h"

#include <random>

using namespace bisheng;

namespace {

struct Edge {
  unsigned From;
  unsigned To;
  int64_t Weight;
};

} // namespace

/// The source's side as bits. The source is vertex 0 and the sink vertex 1.
static unsigned sourceSide(unsigned Vertices, const std::vector<Edge> &Edges) {
  MinCut Cut;
  for (unsigned V = 0; V < Vertices; ++V)
    Cut.addVertex();
  for (const Edge &E : Edges)
    Cut.addEdge(E.From, E.To, E.Weight);
  llvm::BitVector Reached = Cut.sourceSide(0, 1);
  unsigned Side = 0;
  for (unsigned V : Reached.set_bits())
    Side |= 1U << V;
  return Side;
}

static int64_t weightOf(unsigned Side, const std::vector<Edge> &Edges) {
  int64_t Total = 0;
  for (const Edge &E : Edges)
    if (((Side >> E.From) & 1) && !((Side >> E.To) & 1))
      Total += E.Weight;
  return Total;
}

TEST(MinCutTest, CutsTheLightestLink) {
  EXPECT_EQ(sourceSide(4, {{0, 2, 5}, {2, 3, 1}, {3, 1, 5}}), 0b0101U);
}

TEST(MinCutTest, GoesRoundUncuttableEdges) {
  EXPECT_EQ(sourceSide(3, {{0, 2, MinCut::Uncuttable}, {2, 1, 1000000}}),
            0b101U);
}

TEST(MinCutTest, IgnoresEdgesThatLeadBack) {
  EXPECT_EQ(sourceSide(3, {{0, 2, 1}, {2, 0, 100}, {2, 1, 2}}), 0b001U);
}

TEST(MinCutTest, FindsTheSmallestOfTheLightestSides) {
  constexpr unsigned Vertices = 8;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937 Random(1);
  auto Below = [&](unsigned N) { return unsigned(Random() % N); };
  for (int Round = 0; Round < 500; ++Round) {
    std::vector<Edge> Edges(Below(30));
    for (Edge &E : Edges)
      E = {Below(Vertices), Below(Vertices), Below(6)};
    unsigned Found = sourceSide(Vertices, Edges);
    ASSERT_EQ(Found & 3, 1U);
    for (unsigned Side = 1; Side < 1U << Vertices; Side += 4) {
      int64_t Excess = weightOf(Side, Edges) - weightOf(Found, Edges);
      ASSERT_TRUE(Excess > 0 || (Excess == 0 && (Found & ~Side) == 0));
    }
  }
}
