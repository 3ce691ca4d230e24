//===- Alignment.cpp - Segments that begin at aligned addresses -----------===//
//
//   while (*p) p++;             scalar steps, until p is a multiple of 16;
//                               while (no byte of p[0:16] is zero) p += 16;
//
// A vector may hold bytes that the source does not read, and that lie outside
// the array. If it is aligned and the source reads one of its bytes, it is in a
// mapped page and under the array's memory tag, and Valgrind accepts it.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Support/Assert.h"

using namespace llvm;
using namespace bisheng;

/// How far \p Load is past a multiple of any power of two, in the direction of
/// its walk.
static const SCEV *progressOf(const Plan &P, const Node &Load) {
  ScalarEvolution &SE = P.Cx.SE;
  const SCEV *Address = asInteger(SE, Load.form().Start);
  if (layoutOf(Load) == Layout::Forward)
    return Address;
  BISHENG_ASSERT(layoutOf(Load) == Layout::Backward,
                 "only a walk can be aligned");
  return SE.getMinusSCEV(Load.form().Step, Address);
}

void bisheng::alignLoads(Plan &P) {
  SmallVector<Node *> Loads;
  for (Node *N : P.G.Effects) {
    if (!P.isScalar(N) && !N->access().Packed && readsPastMask(P.Cx, *N))
      N->edit<AccessData>().IsAligned = true;
    if (N->access().IsAligned)
      Loads.push_back(N);
  }
  if (Loads.empty())
    return;

  ScalarEvolution &SE = P.Cx.SE;
  auto Number = [&](int64_t N) { return SE.getConstant(P.Cx.IndexTy, N); };
  auto Period = [&](const Node *Load) {
    return alignedBytesOf(P, *Load) / bytesOf(*Load);
  };
  const Node *Lead = *max_element(Loads, [&](const Node *A, const Node *B) {
    return Period(A) < Period(B);
  });
  const SCEV *Past = SE.getUDivExpr(
      SE.getURemExpr(progressOf(P, *Lead), Number(alignedBytesOf(P, *Lead))),
      Number(bytesOf(*Lead)));

  // Elements must be aligned themselves, and all arrays must get there at once.
  for (const Node *Load : Loads) {
    const SCEV *Excess =
        Load == Lead
            ? SE.getURemExpr(progressOf(P, *Load), Number(bytesOf(*Load)))
            : SE.getURemExpr(
                  SE.getMinusSCEV(progressOf(P, *Load),
                                  SE.getMulExpr(Past, Number(bytesOf(*Load)))),
                  Number(alignedBytesOf(P, *Load)));
    if (!Excess->isZero())
      P.Forms.require(
          {RuntimePredicate::Final, CmpInst::ICMP_EQ, Excess, 0, Number(0)});
  }
  if (P.MayOverrun) {
    P.Misalignment = Past;
    return;
  }
  RuntimePredicate Aligned = {RuntimePredicate::Settling, CmpInst::ICMP_EQ,
                              Past, 0, Number(0)};
  Aligned.Wait = SE.getMinusSCEV(Number(Period(Lead)), Past);
  P.Forms.require(Aligned);
}
