//===- Schedule.cpp - The order of a chunk's work -------------------------===//
//
//   for (i...) {                      for each chunk {
//     y[i] = x[i] * x[i] + 3;           v = x[i:] * x[i:] + 3;
//     s[i] = s[i - 1] * x[i];           for each lane l, written out:
//   }                                     s[i + l] = t = t * x[i + l];
//                                       y[i:] = v;
//                                     }
//
// This is loop distribution with a strip of one chunk. A scalar that crosses
// from one part to the other is expanded into a vector register, each array is
// walked once, and the processor overlaps the vector work with the latency of
// the recurrence.
//
// Any order that respects the dependences is right. We put exits first and
// vector stores last, which keeps loads ahead of stores, so that the overlap
// checks can accept arrays that are updated in place.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/CostModel.h"
#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"

using namespace llvm;
using namespace bisheng;

/// Gives the scalar users of a vector load a load of their own, and the
/// reverse, as reading twice costs less than moving lanes.
static void duplicateSharedLoads(Plan &P) {
  SmallPtrSet<const Node *, 16> Scalar;
  for (const Node *N : P.G.nodes())
    if (P.isScalar(N))
      Scalar.insert(N);

  CostModel Costs(P, P.Lanes);
  BitVector Cyclic = DependenceGraph(P, P.Lanes).nodesInCycles();
  for (Node *Load : to_vector(P.G.Effects)) {
    auto IsOnOtherSide = [&](const Node *User) {
      return P.isScalar(User) != P.isScalar(Load);
    };
    if (!canDuplicate(*Load) || Cyclic[Load->Position] ||
        none_of(Load->Users, IsOnOtherSide) ||
        (P.isScalar(Load) && Costs.isStalledByStore(*Load)))
      continue;
    Node *Twin = P.G.copy(*Load);
    if (!P.isScalar(Load))
      Scalar.insert(Twin);
    for (Node *User : make_filter_range(Load->Users, IsOnOtherSide)) {
      replace(User->Operands, Load, Twin);
      if (User->next() == Load)
        User->edit<CarriedData>().Next = Twin;
    }
    P.G.Effects.insert(find(P.G.Effects, Load), Twin);
    auto Swap = [&](Node *N) { return N == Load ? Twin : N; };
    for (Dependence D : SmallVector<Dependence>(P.Dependences))
      if (D.From == Load || D.To == Load)
        P.Dependences.push_back({Swap(D.From), Swap(D.To), D.Distance, D.Kind});
    for (auto [A, B] : to_vector(P.Unchecked))
      if (A == Load || B == Load)
        P.Unchecked.emplace_back(Swap(A), Swap(B));
  }

  P.G.tidy();
  auto IsGone = [&](const Node *N) { return !is_contained(P.G.nodes(), N); };
  erase_if(P.Dependences,
           [&](const Dependence &D) { return IsGone(D.From) || IsGone(D.To); });
  erase_if(P.Unchecked, [&](const auto &Pair) {
    return IsGone(Pair.first) || IsGone(Pair.second);
  });
  P.Scalar = BitVector(P.G.nodes().size());
  for (const Node *N : P.G.nodes())
    P.Scalar[N->Position] = Scalar.contains(N);
}

namespace {

/// Of the components that are ready, the most urgent goes next.
enum class Urgency { FeedsExit, Exit, Vector, Scalar, VectorStore };

} // namespace

void bisheng::scheduleChunk(Plan &P) {
  duplicateSharedLoads(P);
  ArrayRef<Node *> Nodes = P.G.nodes();
  DependenceGraph Order(P, P.Lanes);
  BitVector FeedsExit = Order.ancestorsOf(to_vector(make_filter_range(
      Nodes, [](const Node *N) { return N->Kind == Node::Exit; })));
  auto Rank = [&](ArrayRef<unsigned> Component) {
    const Node *N = Nodes[Component.front()];
    Urgency U = N->Kind == Node::Exit    ? Urgency::Exit
                : FeedsExit[N->Position] ? Urgency::FeedsExit
                : P.isScalar(N)          ? Urgency::Scalar
                : N->Kind == Node::Store ? Urgency::VectorStore
                                         : Urgency::Vector;
    return std::tuple(U, P.isScalar(N), N->Position);
  };

  auto Pending = Order.components();
  sort(Pending,
       [&](const auto &A, const auto &B) { return Rank(A) < Rank(B); });
  BitVector Done(Nodes.size());
  while (!Pending.empty()) {
    auto Next = find_if(Pending, [&](ArrayRef<unsigned> Component) {
      return all_of(Component, [&](unsigned N) {
        return all_of(Order.predecessorsOf(N), [&](unsigned Before) {
          return Done[Before] || binary_search(Component, Before);
        });
      });
    });
    // Scalar nodes that run lane by lane, each lane in the order of the source,
    // keep every dependence among them.
    if (P.Steps.empty() || !P.Scalar[Next->front()] ||
        !P.isScalar(P.Steps.back().front()))
      P.Steps.emplace_back();
    for (unsigned N : *Next) {
      Done.set(N);
      P.Steps.back().push_back(Nodes[N]);
    }
    Pending.erase(Next);
  }
  for (auto &Step : P.Steps)
    sort(Step, [](const Node *A, const Node *B) {
      return A->Position < B->Position;
    });
}
