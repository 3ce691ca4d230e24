//===- Hoisting.h - What can be computed before a nest ----------*- C++ -*-===//
//
//   for (r = 0; r < im->rows; r++)
//     for (c = 0; c < im->columns; c++)  im->bytes[r * im->pitch + c] = ...
//
// The store may change each member of *im, so the IR reads them again and again
// and passes them round in phis. We read each once, before the nest, and check
// there that no store reaches it.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_HOISTING_H
#define BISHENG_PASSES_LOOP_NEST_HOISTING_H

#include "bisheng-passes/Loop/Nest/Nest.h"

namespace bisheng::nests {

/// Must be told of the nest's instructions in order.
class Hoisting {
public:
  explicit Hoisting(Nest &N);

  /// A value that equals \p V throughout the nest and that can be computed
  /// before it, or null. A load that has not been visited is presumed to be
  /// one.
  llvm::Value *invariantOf(llvm::Value *V);

  /// Returns whether \p Load will be read early. \p Unguarded says that no
  /// guard lies between it and the start of the nest.
  bool visit(llvm::LoadInst &Load, bool Unguarded);
  void visitStore(llvm::Instruction &Store) { Stores.push_back(&Store); }
  /// \p Phi has no other way in than the one that brings \p Only.
  void visit(llvm::PHINode &Phi, llvm::Value *Only);

  /// Makes the nest depend on the invariant \p Test having \p Outcome.
  void assume(llvm::Value *Test, bool Outcome);

  /// From here on, the first iteration need not get to what is unguarded.
  void loseTrack() { OnTrack = false; }

  /// Call at the end. False if a presumption turned out wrong.
  bool finish();

private:
  using Place = std::tuple<llvm::Value *, int64_t, llvm::Type *>;

  bool isInside(const llvm::Value *V) const;
  std::optional<Place> placeOf(llvm::LoadInst &Load);
  void findSteadyPhis(llvm::PHINode &Header);
  bool mayBeStale(llvm::Value *V) const;
  bool runsInEveryIteration(const llvm::LoadInst &Load) const;

  Nest &N;
  bool OnTrack = true;
  bool Mistaken = false;
  llvm::SmallVector<llvm::Instruction *> Stores;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Known;
  /// What stands for every load from a place.
  llvm::DenseMap<Place, llvm::Value *> Contents;
  llvm::DenseSet<Place> Read;
  llvm::SmallVector<Place> Presumed;
  /// What the first iteration may find other than we do before the nest: early
  /// loads that a store may come before, and phis that it may reach another
  /// way.
  llvm::SmallPtrSet<llvm::Value *, 8> Stale;
  llvm::SmallVector<EntryStep> Comparisons;
};

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_HOISTING_H
