//===- Plan.h - What is to become of a nest ---------------------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_NEST_PLAN_H
#define BISHENG_PASSES_LOOP_NEST_PLAN_H

#include "bisheng-passes/Loop/Nest/Shape.h"
#include "bisheng-passes/Support/Switches.h"

#include <variant>

namespace bisheng::nests {

/// The root runs in each shape for as long as that fits, widest first. The
/// source's loop does what is left.
struct Lockstep {
  llvm::SmallVector<Shape, 0> Shapes;
  /// The last chunk may instead move back to end with the root.
  bool MayOverlap = false;
};

/// Blocks of the outer loop's iterations go through the inner loop together.
///
///   for (i...)                   for (each block of rows)
///     for (j...)          ->       for (j += 8)
///       body(i, j);                  for (i += 4, within the block)
///                                      body(i:4, j:8);
struct Tiling {
  NestLoop *Outer, *Inner;
  /// The outer loop's items before the inner loop, by whether they can run
  /// twice.
  llvm::SmallVector<Node *> Repeatable;
  /// For whole groups of rows, and for what those leave of a row.
  llvm::SmallVector<Shape, 0> Tiles, Rows;
};
inline constexpr int64_t RowsInBlock = 64;

/// Loops that ran one after another advance together, each a little behind the
/// one before, so that it finds that one's data in the cache.
///
///   for (t...) {                      for (t += 8)
///     for (i...) first(t, i);           for (wave...)
///     for (i...) second(t, i);   ->       for (u = 0; u < 8; u++) {
///   }                                       first(t + u, wave - 2 * u);
///                                           second(t + u, wave - 2 * u - 1);
///                                         }
struct Wavefront {
  struct Stage {
    /// Run just before the loop's first iteration.
    llvm::SmallVector<Node *> Prelude;
    NestLoop *Loop;
    int64_t Lag = 0;
  };

  /// The root, or the top of a chain.
  NestLoop *Outer;
  llvm::SmallVector<Node *> Repeatable;
  llvm::SmallVector<Stage, 0> Stages;
  /// Run after the last wave.
  llvm::SmallVector<Node *> Postlude;
  /// How many iterations of the root advance together, and how far apart.
  unsigned Depth = 1;
  int64_t Skew = 0;
  /// The iterations that a stage runs in one wave.
  int64_t Stride = 1;
  /// Whether the root's iterations get a copy of the code each.
  bool IsUnrolled = false;
  /// Whether every stage runs one iteration in every wave, and has no prelude.
  bool IsInStep = false;
};

/// The tree as it stands, which differs from the source by an interchange.
struct InOrder {};

struct NestPlan {
  std::shared_ptr<Nest> Tree;
  OverlapChecks Checks;
  std::variant<InOrder, Lockstep, Tiling, Wavefront> Schedule;
  /// Beside the tree's own.
  Requirements Required;
  /// Where one of these is negative, the source's loops are as fast.
  Inequalities Thresholds;
  llvm::SmallVector<Transformation, 2> Used;

  /// Estimates, in cycles and in instructions.
  double Before = 0;
  double After = 0;
  double Size = 0;

  double gain() const { return Before / After; }
};

/// The fastest legal plan for \p Code, if any is faster than the source.
llvm::Expected<NestPlan> planNest(const Region &Code,
                                  llvm::FunctionAnalysisManager &FAM);

// Each fills in a plan that has only its tree and its checks, or refuses.
llvm::Error planLanes(NestPlan &P);
llvm::Error planJam(NestPlan &P);
llvm::Error planTiles(NestPlan &P);
llvm::Error planWavefront(NestPlan &P);

/// An upper bound of the iterations of \p Inner in one run of \p Outer.
Polynomial workOf(const Nest &N, const NestLoop &Inner, const NestLoop &Outer);

/// Puts the planned code in front of the region, which stays as the fallback.
void rewriteNest(NestPlan &P);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_PLAN_H
