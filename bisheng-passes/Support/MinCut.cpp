//===- MinCut.cpp - The cheapest way to split a graph in two --------------===//

#include "bisheng-passes/Support/MinCut.h"

using namespace llvm;
using namespace bisheng;

unsigned MinCut::addVertex() {
  Outgoing.emplace_back();
  return Outgoing.size() - 1;
}

void MinCut::addEdge(unsigned From, unsigned To, int64_t Weight) {
  Outgoing[From].push_back(Edges.size());
  Edges.push_back({To, Weight});
  Outgoing[To].push_back(Edges.size());
  Edges.push_back({From, 0});
}

void MinCut::saturate(ArrayRef<unsigned> Path) {
  int64_t Flow = INT64_MAX;
  for (unsigned E : Path)
    Flow = std::min(Flow, Edges[E].Remaining);
  for (unsigned E : Path) {
    Edges[E].Remaining -= Flow;
    Edges[E ^ 1].Remaining += Flow;
  }
}

BitVector MinCut::sourceSide(unsigned Source, unsigned Sink) {
  // Most paths have two edges, and need no search.
  for (unsigned First : Outgoing[Source])
    for (unsigned Second : Outgoing[Edges[First].To])
      if (Edges[Second].To == Sink)
        saturate({First, Second});

  std::vector<unsigned> ArrivedBy(Outgoing.size());
  while (true) {
    BitVector Reached(Outgoing.size());
    Reached.set(Source);
    SmallVector<unsigned, 64> Queue = {Source};
    for (size_t K = 0; K < Queue.size() && !Reached[Sink]; ++K)
      for (unsigned E : Outgoing[Queue[K]])
        if (auto [To, Remaining] = Edges[E]; Remaining > 0 && !Reached[To]) {
          Reached.set(To);
          ArrivedBy[To] = E;
          Queue.push_back(To);
        }
    if (!Reached[Sink])
      return Reached;

    SmallVector<unsigned> Path;
    for (unsigned V = Sink; V != Source; V = Edges[ArrivedBy[V] ^ 1].To)
      Path.push_back(ArrivedBy[V]);
    saturate(Path);
  }
}
