//===- Costs.h - How long a nest takes --------------------------*- C++ -*-===//
//
// An iteration takes as long as the slowest of its instructions, its
// recurrences and its traffic with the second-level cache. Innermost loops that
// LLVM will vectorize are priced as vectorized.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_NEST_COSTS_H
#define BISHENG_PASSES_LOOP_NEST_COSTS_H

#include "bisheng-passes/Loop/Nest/Shape.h"

namespace bisheng::nests {

class Estimate {
public:
  /// Without \p ExpectLLVM, innermost loops count as too short to vectorize.
  Estimate(Nest &N, const Shape &S, bool ExpectLLVM = true)
      : N(N), S(S), ExpectLLVM(ExpectLLVM) {}

  /// For data on which the source's branches skip all that they can.
  Estimate whenIdle() const {
    Estimate Idle = *this;
    Idle.IsIdle = true;
    return Idle;
  }

  /// How many lanes must be active for a step of \p L to beat scalar code.
  unsigned lanesToBreakEven(const NestLoop &L) const;

  /// The cycles for a whole run of \p L.
  double timeOf(const NestLoop &L) const;

  /// The instructions in one copy of \p L and all that is inside it.
  double sizeOf(const NestLoop &L) const;

  /// The cycles for one pass through \p L's own items, if nothing held them up.
  double throughputOf(const NestLoop &L) const;

private:
  double stepTime(const NestLoop &L) const;
  double trafficOf(const NestLoop &L) const;
  double instructionsFor(const Node &Item) const;
  double instructionsForAccess(const Node &Access) const;
  double instructionsForOperation(const Node &Op) const;
  double registersFor(const Node &Value) const;

  Nest &N;
  const Shape &S;
  bool ExpectLLVM;
  bool IsIdle = false;
};

double tripsOf(const Nest &N, const NestLoop &L);
std::optional<uint64_t> profiledTripsOf(const Nest &N, const NestLoop &L);

/// The cycles for each iteration that \p L's carried values impose.
double latencyOf(const NestLoop &L);

/// Whether LLVM can vectorize \p L as it stands.
bool isVectorizable(Nest &N, NestLoop &L);

/// The innermost loop in \p L that runs the most instructions.
NestLoop &hottestLoopIn(const Nest &N, NestLoop &L);

/// The child of \p L that is or holds that loop; \p L itself if it has none.
NestLoop &hottestChildOf(const Nest &N, NestLoop &L);

/// The lanes in a vector of the widest values that \p L loads, stores or
/// carries.
unsigned lanesPerVector(const Nest &N, const NestLoop &L, const Shape &S);

} // namespace bisheng::nests

#endif // BISHENG_PASSES_LOOP_NEST_COSTS_H
