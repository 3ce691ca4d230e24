//===- DependenceGraph.cpp - The order that a chunk has to keep -----------===//

#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"

#include "llvm/ADT/SCCIterator.h"

using namespace llvm;
using namespace bisheng;

namespace {

/// What scc_iterator walks.
struct Vertex {
  SmallVector<const Vertex *, 4> Edges;
};

} // namespace

template <> struct llvm::GraphTraits<const Vertex *> {
  using NodeRef = const Vertex *;
  using ChildIteratorType = const NodeRef *;
  static NodeRef getEntryNode(NodeRef V) { return V; }
  // NOLINTBEGIN(readability-identifier-naming): GraphTraits names these.
  static ChildIteratorType child_begin(NodeRef V) { return V->Edges.begin(); }
  static ChildIteratorType child_end(NodeRef V) { return V->Edges.end(); }
  // NOLINTEND(readability-identifier-naming)
};

DependenceGraph::DependenceGraph(const Plan &P, unsigned Lanes)
    : Predecessors(P.G.nodes().size()) {
  for (const Node *N : P.G.nodes())
    for (const Node *Input : N->inputs())
      Predecessors[N->Position].push_back(Input->Position);
  for (const Dependence &D : P.Dependences)
    if (D.Distance < Lanes)
      Predecessors[D.To->Position].push_back(D.From->Position);
}

BitVector DependenceGraph::ancestorsOf(ArrayRef<Node *> Roots) const {
  BitVector Found(Predecessors.size());
  SmallVector<unsigned> Work;
  for (const Node *Root : Roots)
    Work.push_back(Root->Position);
  while (!Work.empty())
    if (unsigned N = Work.pop_back_val(); !Found[N]) {
      Found.set(N);
      Work.append(Predecessors[N]);
    }
  return Found;
}

std::vector<SmallVector<unsigned, 1>> DependenceGraph::components() const {
  std::vector<Vertex> Vertices(Predecessors.size());
  Vertex Root;
  for (auto [V, Edges] : zip(Vertices, Predecessors)) {
    Root.Edges.push_back(&V);
    for (unsigned N : Edges)
      V.Edges.push_back(&Vertices[N]);
  }
  std::vector<SmallVector<unsigned, 1>> Components;
  for (auto It = scc_begin<const Vertex *>(&Root); (*It).front() != &Root;
       ++It) {
    auto &Members = Components.emplace_back();
    for (const Vertex *V : *It)
      Members.push_back(V - Vertices.data());
    sort(Members);
  }
  return Components;
}

BitVector DependenceGraph::nodesInCycles() const {
  BitVector Cyclic(Predecessors.size());
  for (const auto &Members : components())
    for (unsigned N : Members)
      Cyclic[N] = Members.size() > 1 || is_contained(Predecessors[N], N);
  return Cyclic;
}

static bool reaches(SmallVector<Node *> Work, ArrayRef<Node *> Sources,
                    ArrayRef<Node *> Ignored) {
  SmallPtrSet<Node *, 32> Seen(from_range, Ignored);
  while (!Work.empty()) {
    Node *N = Work.pop_back_val();
    if (is_contained(Sources, N))
      return true;
    if (N && Seen.insert(N).second)
      append_range(Work, N->inputs());
  }
  return false;
}

bool bisheng::dependsOn(Node *N, ArrayRef<Node *> Sources) {
  return reaches({N}, Sources, {});
}

bool bisheng::isUsedOnlyByItself(const Graph &G, ArrayRef<Node *> Carried,
                                 ArrayRef<Node *> Ignored) {
  SmallVector<Node *> Others(G.Effects.begin(), G.Effects.end());
  copy_if(G.Results, std::back_inserter(Others),
          [&](Node *N) { return !is_contained(Carried, N); });
  return !reaches(std::move(Others), Carried, Ignored);
}
