//===- CostModel.h - What scalar and vector code cost -----------*- C++ -*-===//
//
// Code runs as fast as the scarcest of three resources allows, or as its
// longest recurrence does. One binary runs on large and small cores, so we
// estimate for both: a plan must be no slower on either.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_COSTMODEL_H
#define BISHENG_PASSES_LOOP_VECTORIZE_COSTMODEL_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"

namespace bisheng {

/// Which lanes of a chunk are in its masks.
enum class Occupancy { Usual, None, Mixed };

/// Prices nodes for a whole chunk.
class CostModel {
public:
  CostModel(const Plan &P, unsigned Lanes);

  Cost asScalar(const Node &N, Occupancy Masks = Occupancy::Usual) const;
  Cost asVector(const Node &N, Occupancy Masks = Occupancy::Usual) const;
  /// Making a vector node's lanes available to scalar users, and the reverse.
  Cost toLanes(const Node &N) const;
  Cost toVector(const Node &N) const;

  /// Whether \p Load, as a vector, would wait for a store to retire.
  bool isStalledByStore(const Node &Load) const;

  /// One iteration, if \p Scalar says which nodes run lane by lane.
  Timing timingOf(const llvm::BitVector &Scalar) const;

private:
  double registersFor(const Node &N) const;
  Cost operationCost(const Node &N, unsigned Count) const;
  Cost accessCost(const Node &N, Occupancy Masks) const;
  Cost scanCost(const Node &N) const;

  const Plan &P;
  unsigned Lanes;
  /// A mask takes as many registers as the values that it is computed from.
  unsigned MaskBits = 64;
};

/// One iteration of the scalar loop. Its recurrences must still be in the
/// graph.
Timing scalarTiming(Plan &P);

/// The mean iterations of the loop, if a profile or its arithmetic tells them.
std::optional<uint64_t> usualTripsOf(const Plan &P);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_COSTMODEL_H
