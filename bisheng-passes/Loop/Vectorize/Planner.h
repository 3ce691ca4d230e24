//===- Planner.h - Decide whether and how to vectorize a loop ---*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_PLANNER_H
#define BISHENG_PASSES_LOOP_VECTORIZE_PLANNER_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"

namespace bisheng {

/// Where we run, relative to LLVM's loop vectorizer.
enum class Stage {
  /// Take only fixed-trip loops: see FixedTrip/Passes.h.
  OnFixedTrips,
  /// Take only the kinds of loop that it would vectorize badly.
  BeforeLLVM,
  /// Take whatever it left.
  AfterLLVM
};

/// A plan for each kind of segment that is worth a vector loop, in the order in
/// which they are tried at run time.
using Plans = llvm::SmallVector<std::unique_ptr<Plan>, 2>;

/// Whether a loop with these plans goes from one segment to another.
bool hasSeveralSegments(const Plans &All);

/// Whether LLVM's vectorizer will give the original loop masked stores, with
/// which it beats a scalar loop at what our chunks leave over.
bool leavesRestToLLVM(const Plans &All);

bool uses(const Plans &All, Transformation T);

/// Gives a remark for each transformation that they use.
void remarkVectorized(const Plans &All);

/// Changes no IR. The plans refer to the planner, which must outlive them.
class Planner {
public:
  Planner(LoopContext &Cx, Stage When);

  llvm::Expected<Plans> run();

private:
  std::unique_ptr<Plan> start(const Assumptions &Assumed);
  llvm::Expected<std::unique_ptr<Plan>> bestPlan(std::unique_ptr<Plan> Started);
  llvm::Expected<Plans> planFixedTrip(std::unique_ptr<Plan> Started);
  llvm::Expected<Plans> planVersions(std::unique_ptr<Plan> Started);
  llvm::Expected<Plans> planRanges(std::unique_ptr<Plan> Started,
                                   bool NeedsEveryRange);

  LoopContext &Cx;
  Stage When;
  Invariants Fixed;
  SegmentSymbols Symbols;
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_PLANNER_H
