//===- Accesses.h - Where loads and stores go, and if they meet -*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_ACCESSES_H
#define BISHENG_PASSES_LOOP_VECTORIZE_ACCESSES_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"

namespace bisheng {

/// How the lanes of an access lie in memory.
enum class Layout {
  Forward,
  Backward,
  Uniform,
  Packed,
  Repeating,
  Rows,
  GatherScatter
};

Layout layoutOf(const Node &Access);

/// The bytes that an access covers in one lane.
int64_t bytesOf(const Node &Access);

/// The bytes that an access to a table of known size may touch.
int64_t tableBytes(const Node &Access);

/// Whether \p N is a load that is as cheap in vector as in scalar form.
bool canDuplicate(const Node &N);

/// Whether two accesses have the same address and type in every iteration.
bool isSamePlace(const Node &A, const Node &B);

/// When two accesses touch a common byte.
struct Relation {
  enum KindTy {
    Never,
    /// When B's iteration minus A's is from Least to Most.
    AtDistances,
    /// A load and a store of different types. The store may overwrite what the
    /// load has read, but the load never reads what the store wrote.
    AntiOnly,
    /// A run-time check can tell.
    Checkable,
    Unknown
  };

  KindTy Kind;
  int64_t Least = 0;
  int64_t Most = 0;

  /// Whether it is beyond a check's help that they may meet at a distance from
  /// \p From to \p To.
  bool mayMeetWithin(int64_t From, int64_t To) const {
    return Kind == Unknown ||
           (Kind == AtDistances && Least <= To && From <= Most);
  }
};

Relation relate(Plan &P, const Node &A, const Node &B);

/// Lets a load move up, or a store down, past \p Others within an iteration, if
/// none of them can be what it depends on there. Records the checks that this
/// takes.
bool allowMovingPast(Plan &P, Node &Access, llvm::ArrayRef<Node *> Others);

/// Whether every address of an affine load lies in an object of known size.
bool staysInsideObject(Plan &P, const Node &Load);

/// A bound on the iterations of a segment, from the exits that it counts.
uint64_t maxSegmentLength(const Plan &P);

/// Ends segments after \p Length iterations.
void limitSegmentLength(Plan &P, uint64_t Length,
                        RuntimePredicate::RoleKind Role);

/// The effects strictly between two of them, in either order.
llvm::ArrayRef<Node *> effectsBetween(const Graph &G, const Node *A,
                                      const Node *B);

/// Whether an exit of the source comes before \p Effect in the iteration.
bool followsAnExit(const Graph &G, const Node *Effect);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_ACCESSES_H
