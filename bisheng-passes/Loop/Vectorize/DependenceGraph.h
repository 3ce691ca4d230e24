//===- DependenceGraph.h - The order that a chunk has to keep ---*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_DEPENDENCEGRAPH_H
#define BISHENG_PASSES_LOOP_VECTORIZE_DEPENDENCEGRAPH_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"

namespace bisheng {

/// The most iterations in a chunk.
inline constexpr unsigned MaxLanes = 64;

/// All dependences between the nodes of a plan that fall within one chunk.
/// Nodes are known by their positions.
class DependenceGraph {
public:
  DependenceGraph(const Plan &P, unsigned Lanes);

  llvm::ArrayRef<unsigned> predecessorsOf(unsigned N) const {
    return Predecessors[N];
  }

  /// \p Roots and all that they depend on.
  llvm::BitVector ancestorsOf(llvm::ArrayRef<Node *> Roots) const;

  /// The strongly connected components, each after those it depends on.
  std::vector<llvm::SmallVector<unsigned, 1>> components() const;

  /// The nodes that depend on themselves. These must run lane by lane.
  llvm::BitVector nodesInCycles() const;

private:
  std::vector<llvm::SmallVector<unsigned, 4>> Predecessors;
};

/// Whether \p N is one of \p Sources or is computed from one, in this iteration
/// or an earlier one.
bool dependsOn(Node *N, llvm::ArrayRef<Node *> Sources);

/// Whether \p Carried, but for the nodes in \p Ignored, is used only to compute
/// its own next values.
bool isUsedOnlyByItself(const Graph &G, llvm::ArrayRef<Node *> Carried,
                        llvm::ArrayRef<Node *> Ignored = {});

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_DEPENDENCEGRAPH_H
