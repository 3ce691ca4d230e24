//===- MinCut.h - The cheapest way to split a graph in two ------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_MINCUT_H
#define BISHENG_PASSES_SUPPORT_MINCUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace bisheng {

/// A minimum cut by shortest augmenting paths (Edmonds and Karp, 1972).
class MinCut {
public:
  static constexpr int64_t Uncuttable = int64_t(1) << 40;

  unsigned addVertex();

  /// Adds \p Weight to any cut that has \p From on the source's side and \p To
  /// on the sink's.
  void addEdge(unsigned From, unsigned To, int64_t Weight);

  /// The smallest set of vertices, with \p Source and without \p Sink, whose
  /// cut weighs least.
  llvm::BitVector sourceSide(unsigned Source, unsigned Sink);

private:
  /// Edges come in pairs, each next to its reverse.
  struct Edge {
    unsigned To;
    int64_t Remaining;
  };

  void saturate(llvm::ArrayRef<unsigned> Path);

  std::vector<Edge> Edges;
  std::vector<llvm::SmallVector<unsigned, 6>> Outgoing;
};

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_MINCUT_H
