//===- Counts.cpp - Count in narrow lanes ---------------------------------===//
//
//   lines += text[i] == '\n';
//
// A lane gains at most one in each chunk, so a byte lasts 255 chunks. Segments
// end by then, and each adds its lanes to the total in full width.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/ValueRanges.h"

using namespace llvm;
using namespace bisheng;

static unsigned widestLoadBits(const Plan &P) {
  unsigned Bits = 0;
  for (const Node *N : P.G.Effects)
    if (N->Kind == Node::Load)
      Bits = std::max<unsigned>(Bits, 8 * bytesOf(*N));
  return Bits;
}

void bisheng::narrowCounts(Plan &P) {
  unsigned Bits = widestLoadBits(P);
  if (P.FixedTrips || !is_contained({8U, 16U, 32U}, Bits))
    return;
  ValueRanges Ranges(P);
  for (Node *Count : to_vector(P.G.nodes())) {
    if (!Count->isReduction() || Count->scan().Combine != RecurKind::Add ||
        Count->Operands.size() > 1 || bitsOf(Count) <= Bits ||
        Ranges.of(Count->Operands[0]).getUnsignedMax().ugt(1) ||
        !P.use(Transformation::NarrowCount))
      continue;
    Count->Ty = IntegerType::get(P.Cx.F.getContext(), Bits);
    Count->Operands[0] =
        P.G.operation(Instruction::Trunc, Count->Ty, Count->Operands[0]);
  }
  P.G.tidy();
}

void bisheng::limitNarrowCounts(Plan &P) {
  BISHENG_ASSERT(P.Lanes, "the limit depends on the lanes");
  for (const Node *N : P.G.nodes())
    if (N->isNarrowCount() && bitsOf(N) < P.Cx.IndexTy->getBitWidth())
      limitSegmentLength(P, maxUIntN(bitsOf(N)) * P.Lanes,
                         RuntimePredicate::Passing);
}
