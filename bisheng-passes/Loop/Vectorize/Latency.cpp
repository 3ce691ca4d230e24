//===- Latency.cpp - How fast a loop's recurrences let it run -------------===//
//
// We run a few iterations on a machine with no limit but latency, and see how
// much later each finishes than the one before.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Latency.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::costs;

/// Dependences over more iterations than this leave enough to overlap.
static constexpr int64_t MaxDistance = 12;
static constexpr unsigned Iterations = 4 * MaxDistance;

/// A walk down a column brings in a cache line for each element.
static constexpr int64_t FarStride = 4 * LineBytes;

static double latencyOf(const Node &N) {
  const Node &Last = N.Operands.empty() ? N : *N.Operands.back();
  return operationLatency(N.isOperation(Node::HighProduct)
                              ? unsigned(Instruction::Mul)
                              : N.opcode(),
                          N.Ty, N.Operands.empty() ? N.Ty : N.Operands[0]->Ty,
                          Last.asConstant() != nullptr);
}

static double forwardingLatency(const Node &N, bool IsVector) {
  return IsVector || N.Ty->isFloatingPointTy() ? VectorForwarding
                                               : IntegerForwarding;
}

double bisheng::recurrenceLatency(const Plan &P, const BitVector *Scalar) {
  ArrayRef<Node *> Nodes = P.G.nodes();
  auto Flows = to_vector(make_filter_range(P.Dependences, [](Dependence D) {
    return D.From->Kind == Node::Store && D.To->Kind == Node::Load &&
           D.Kind == Dependence::Certain && !D.From->Mask &&
           D.Distance <= MaxDistance;
  }));
  if (Flows.empty() &&
      none_of(Nodes, [](const Node *N) { return N->Kind == Node::Carried; }))
    return 0;

  std::vector<double> Times(Iterations * Nodes.size());
  auto Ready = [&](int64_t Iteration, const Node *N) -> double {
    return Iteration < 0 ? 0 : Times[Iteration * Nodes.size() + N->Position];
  };
  SmallVector<double, Iterations> Finished;
  for (int64_t Now = 0; Now < Iterations; ++Now) {
    double Last = 0;
    for (const Node *N : Nodes) {
      double Time = 0;
      for (const Node *Operand : N->Operands)
        Time = std::max(Time, Ready(Now, Operand));
      if (N->Kind == Node::Carried) {
        Time = Ready(Now - 1, N->next());
        if (!Scalar && N->form())
          Time += forwardingLatency(*N, false);
      } else if (!Scalar && N->operation().WasBranch) {
        Time = (Ready(Now, N->Operands[1]) + Ready(Now, N->Operands[2])) / 2;
        for (const Node *Arm : drop_begin(N->Operands))
          if (Arm->Kind == Node::Carried)
            Time = Ready(Now, Arm);
      } else if (N->Kind == Node::Operation) {
        Time += latencyOf(*N);
      } else if (N->Kind == Node::Load) {
        Time += LoadLatency;
        for (const Dependence &D : Flows)
          if (D.To == N)
            Time = std::max(
                Time,
                Ready(Now - D.Distance, D.From) +
                    forwardingLatency(*N, Scalar && !(*Scalar)[N->Position]));
      }
      Times[Now * Nodes.size() + N->Position] = Time;
      if (N->Kind == Node::Carried || N->Kind == Node::Load)
        Last = std::max(Last, Time);
    }
    Finished.push_back(Last);
  }
  constexpr unsigned Half = Iterations / 2;
  return (Finished.back() - Finished[Half - 1]) / Half;
}

double bisheng::cacheLatency(const Plan &P, unsigned Lanes) {
  // A fixed-trip loop's few lines are in the cache, or were fetched for its
  // neighbour.
  if (P.FixedTrips)
    return 0;
  SmallVector<const Node *> Walks;
  for (const Node *N : P.G.Effects) {
    auto SharesLine = [&](const Node *Other) {
      return Lanes <= CacheWays && N->Kind == Other->Kind &&
             N->form().Step == Other->form().Step &&
             std::abs(
                 constantDistance(P.Cx.SE, N->form().Start, Other->form().Start)
                     .value_or(LineBytes)) < LineBytes;
    };
    if (N->isAccess() && N->form() &&
        std::abs(N->form().constantStep().value_or(FarStride)) >= FarStride &&
        none_of(Walks, SharesLine))
      Walks.push_back(N);
  }
  return LineLatency * double(Walks.size());
}

double bisheng::chunkLatency(const Plan &P) {
  double Longest = 0;
  for (const Node *N : P.G.nodes()) {
    double Own = 0;
    if (N->Kind == Node::Selection)
      Own = !P.Cx.Target.HasBlend && !N->Ty->isFloatingPointTy() ? 7 : 4;
    else if (N->Kind == Node::Latest)
      Own = 6;
    else if (N->Kind == Node::Scan)
      Own = N->Operands.size() > 1 ? 6
            : N->scan().Combine == RecurKind::Mul || N->Ty->isFloatingPointTy()
                ? 4
                : 2;
    Longest = std::max(Longest, Own);
  }
  return Longest;
}
