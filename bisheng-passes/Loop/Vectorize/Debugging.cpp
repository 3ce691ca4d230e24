//===- Debugging.cpp - Options for tests and for tuning -------------------===//

#include "bisheng-passes/Loop/Vectorize/Plan.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace bisheng;

static cl::opt<bool>
    TracePlans("bisheng-trace-plans", cl::Hidden,
               cl::desc("Print the graph and the cost of each vector plan"));

static constexpr StringLiteral KindNames[] = {
    "invariant", "affine",     "",        "load", "store",
    "field",     "interleave", "carried", "scan", "latest",
    "selection", "counter",    "exit"};
static_assert(std::size(KindNames) == Node::Exit + 1);

static void print(raw_ostream &OS, const Plan &P, const Node &N) {
  bool IsScalar = N.Position < P.Scalar.size() && P.isScalar(&N);
  OS << formatv("  {0} n{1} = ", IsScalar ? "scalar" : "      ", N.Position)
     << *N.Ty << ' '
     << (N.intrinsic() ? Intrinsic::getBaseName(N.intrinsic())
         : N.opcode()  ? Instruction::getOpcodeName(N.opcode())
                       : StringRef(KindNames[N.Kind]));
  for (const Node *Input : N.inputs())
    OS << (Input == N.Mask ? " where n" : " n") << Input->Position;
  if (N.value())
    N.value()->printAsOperand(OS << ' ', /*PrintType=*/false);
  if (N.form())
    OS << " step " << *N.form().Step;
  OS << '\n';
}

static void print(raw_ostream &OS, StringRef Label, const Timing &T) {
  OS << formatv(
      "  {0}: large {1:f2}, small {2:f2}, idle {3:f2}, latency {4:f2}\n", Label,
      T.Large, T.Small, T.Idle, T.Latency);
}

void bisheng::tracePlan(const Plan &P) {
  if (!TracePlans)
    return;
  raw_ostream &OS = errs();
  OS << formatv("plan in {0}: {1} lanes from {2} iterations, {3} conditions, "
                "{4} checks\n",
                P.Cx.F.getName(), P.Lanes, P.MinIterations,
                P.Forms.predicates().size(), P.Checks.size());
  for (const Node *N : P.G.nodes())
    print(OS, P, *N);
  for (const Dependence &D : P.Dependences)
    OS << formatv("  n{0} before n{1}, at distance {2}\n", D.From->Position,
                  D.To->Position, D.Distance);
  print(OS, "before", P.Before);
  print(OS, "after", P.After);
}
