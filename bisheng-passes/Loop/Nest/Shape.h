//===- Shape.h - Iterations that run side by side ---------------*- C++ -*-===//
//
// Neighbouring iterations of one loop may share the lanes of vectors, and those
// of another may be copies of the code. Either way they go through their inner
// loops together, in lockstep:
//
//   for (c = 0; c < n; c++) {            for (c = 0; c < n; c += 8) {
//     s = 0;                               s[0:8] = 0;
//     for (r = 0; r < m; r++)     ->       for (r = 0; r < m; r++)
//       s += a[r][c];                        s[0:8] += a[r][c:8];
//     out[c] = s;                          out[c:8] = s[0:8];
//   }                                    }
//
// Each iteration does what it did, in the same order, so sums stay exact.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_SHAPE_H
#define BISHENG_PASSES_LOOP_NEST_SHAPE_H

#include "bisheng-passes/Loop/Nest/Dependences.h"

namespace bisheng::nests {

/// Where the lanes of an access lie in memory.
enum class Layout {
  /// All in one place.
  Uniform,
  Forward,
  Backward,
  /// A few elements apart, so that one wide load covers them.
  Strided,
  GatherScatter
};

class Shape {
public:
  /// That of the source.
  Shape() = default;
  Shape(Nest &N, NestLoop *LaneLoop, unsigned Lanes,
        NestLoop *CopyLoop = nullptr, unsigned Copies = 1);

  NestLoop *LaneLoop = nullptr;
  unsigned Lanes = 1;
  NestLoop *CopyLoop = nullptr;
  unsigned Copies = 1;

  /// From this item of the lane loop on, lanes finish one by one.
  size_t Serial = 0;
  /// The item before that, if it is a loop that lanes leave at different
  /// counts. They finish it one by one too.
  NestLoop *Tail = nullptr;

  /// GatherScatter accesses that are contiguous from one copy to the next, or
  /// from one iteration of their loop to the next. A square block of them is
  /// moved with vector accesses and shuffles.
  llvm::SmallPtrSet<const Node *, 4> Transposed;

  /// For each loop that only some lanes may be in: with fewer of them than
  /// this, they finish it one by one.
  llvm::SmallDenseMap<const NestLoop *, unsigned, 2> FewestActive;

  /// One of those that a guard alone makes divergent, if a chunk can be given
  /// up before it. The source's code then runs the chunk.
  const NestLoop *Screened = nullptr;

  /// Adds the lanes of \p Other, which is only good for an estimate.
  void takeLanesOf(const Shape &Other);

  bool variesByLane(const Node *N) const { return ByLane.contains(N); }
  bool variesByCopy(const Node *N) const { return ByCopy.contains(N); }
  unsigned copiesOf(const Node *N) const {
    return variesByCopy(N) ? Copies : 1;
  }
  bool isSerial(const Node &N) const;
  bool hasSerialPart() const;

  /// Whether lanes begin \p L at different counts, and catch up one by one.
  bool hasHead(const NestLoop &L) const;
  /// Whether only some lanes may enter \p L, or go on in it.
  bool diverges(const NestLoop &L) const {
    return !isSerial(L) && (variesByLane(L.Continues) || variesByLane(L.Guard));
  }
  /// Whether some lanes may be idle at \p N.
  bool isMasked(const Node &N) const;
  Layout layoutOf(const Node &Access) const;

  /// The iterations of \p L that its transposed accesses cover at once.
  unsigned unrollingOf(const NestLoop &L) const;

  /// Begins the serial part early enough that no lane overtakes another.
  void respectDependences(Dependences &Deps);

  /// Each refuses a shape that cannot be emitted or that changes the result.
  llvm::Error checkCopies() const;
  llvm::Error checkJam(Dependences &Deps) const;

  void transposeAlongLoops(Dependences &Deps);
  void transposeAlongCopies();

private:
  void findSerialPart(Nest &N);
  bool suitsLanes(const Node &Item, bool OrdersErrno) const;

  llvm::SmallPtrSet<const Node *, 32> ByLane, ByCopy;
  bool MayReadGaps = false;
};

/// The side of the block in which accesses like \p Access are transposed.
unsigned blockSideOf(const Node &Access);

/// Whether errno could tell in which order the nest makes its calls.
bool dependsOnCallOrder(const Nest &N);

/// The items of \p L, before \p End, that could be evaluated again at any time.
llvm::SmallVector<Node *> repeatableItems(const NestLoop &L, const Node *End,
                                          Dependences &Deps);

/// Whether every iteration of \p L could as well run twice.
bool isIdempotent(const NestLoop &L, Dependences &Deps);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_SHAPE_H
