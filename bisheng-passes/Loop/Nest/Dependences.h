//===- Dependences.h - Which accesses of a nest may meet --------*- C++ -*-===//
//
// Accesses through different pointers are kept apart by a test of their extents
// before the nest. Those through one pointer are split into rows and columns,
//
//   a[r * pitch + c]     r and c, if the columns in use span at most a pitch
//
// and then they meet only where their rows and their columns both do. Whether
// that happens in some order of iterations is a question of linear
// inequalities.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_DEPENDENCES_H
#define BISHENG_PASSES_LOOP_NEST_DEPENDENCES_H

#include "bisheng-passes/Loop/Nest/Nest.h"

namespace bisheng::nests {

/// The bytes that some accesses through one pointer may touch.
struct Extent {
  /// An invariant, or else one of the loads from a table of rows.
  Node *Base;
  /// From the least of Begins to the greatest of Ends, past Base or past each
  /// row.
  Inequalities Begins = {}, Ends = {};
  /// For a table, the offsets of the entries in use, in the same way.
  Inequalities FirstEntries = {}, LastEntries = {};
  int64_t EntryBytes = 0;

  bool isTable() const { return Base->Kind == Node::Load; }
};

struct OverlapChecks {
  llvm::SmallVector<Extent, 0> Extents;
  /// Extents that must be disjoint. If only one is a table, it is the second.
  /// A table that is paired with itself must have disjoint rows.
  llvm::SmallVector<std::pair<unsigned, unsigned>> Pairs;

  /// Which extent holds \p Access, if any does.
  llvm::DenseMap<const llvm::Instruction *, unsigned> ExtentOf;
};

/// The checks that let accesses through different pointers pass for
/// independent. Adds what they rest on to the nest's requirements.
llvm::Expected<OverlapChecks> planOverlapChecks(Nest &N, llvm::AAResults &AA);

/// Answers questions about pairs of accesses, given the overlap checks. In the
/// inequalities that describe a pair, the second access has primed counters.
class Dependences {
public:
  explicit Dependences(Nest &N) : N(N) {}

  /// Whether one of them writes what the other touches, where \p When holds.
  bool mayMeet(const Node &A, const Node &B, const Inequalities &When);

  /// Whether they may meet with \p B in an earlier iteration than \p A of the
  /// loops inside \p Outer, or else, if \p BComesFirst, in the same one.
  bool mayMeetEarlier(const Node &A, const Node &B, const NestLoop &Outer,
                      Inequalities When, bool BComesFirst);

  /// That both are in one iteration of \p L and of each loop around it.
  Inequalities sameIteration(const NestLoop *L) const;

  /// That both are in one run of \p L, with the second from \p Least to \p Most
  /// iterations after the first.
  Inequalities ahead(const NestLoop &L, int64_t Least,
                     std::optional<int64_t> Most) const;

  /// What the negative answers so far rest on.
  Requirements Required;

private:
  bool areFarApart(const Node &A, const Node &B);

  Nest &N;
};

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_DEPENDENCES_H
