//===- Rewrite.cpp - Replace a fixed-trip loop ----------------------------===//
//
//   if (the arrays are apart)       if (the arrays are apart)
//     the chunks;                     for each row: the chunks;
//   else                            else
//     the loop as it was;             both loops as they were;
//
// The second form is for a fixed-trip loop that is all that a loop over rows
// does, with checks that can be made for all rows at once. Where nothing needs
// a check, the loop as it was is left unreachable.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/FixedTrip/FixedTrip.h"
#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Chunk.h"
#include "bisheng-passes/Loop/Vectorize/Rows.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Overlap.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

/// The most instructions of a loop over rows that we copy for one test.
static constexpr size_t MostBesideLoop = 40;

/// What must hold through the fixed-trip loop, but for its own count.
static SmallVector<RuntimePredicate> predicatesOf(const Plan &P) {
  SmallVector<RuntimePredicate> All(P.Checks);
  copy_if(P.Forms.predicates(), std::back_inserter(All),
          [](const RuntimePredicate &C) { return !C.CountsToExit; });
  return All;
}

/// Emits a test of whether all that the fixed-trip loop loads is as small as
/// was guessed.
static Value *testGuess(const Plan &P, VectorBuilder &B,
                        SegmentExpander &First) {
  // By the number of elements that are loaded at once.
  SmallMapVector<unsigned, Value *, 2> AnyBits;
  for (const Node *Load : P.G.Effects) {
    if (!P.isGuessed(*Load))
      continue;
    unsigned Trips = layoutOf(*Load) == Layout::Forward ? 4 : 1;
    auto *Ty = FixedVectorType::get(Load->Ty, Trips * Load->Width);
    for (unsigned Trip = 0; Trip < P.FixedTrips; Trip += Trips) {
      Value *Address =
          First.valueAfter(Load->form(), ConstantInt::get(P.Cx.IndexTy, Trip));
      Value *Bits = B.CreateAdd(
          B.CreateFreeze(B.CreateAlignedLoad(Ty, Address, Align(1))),
          ConstantInt::get(Ty, 1 << (P.GuessedBits - 1)));
      Value *&Any = AnyBits[Ty->getNumElements()];
      Any = Any ? B.CreateOr(Any, Bits) : Bits;
    }
  }
  Value *Small = B.getTrue();
  for (Value *Any : make_second_range(AnyBits))
    Small = B.CreateAnd(
        B.CreateAndReduce(B.CreateIsNull(B.CreateLShr(Any, P.GuessedBits))),
        Small);
  return Small;
}

static void emitFixedTrip(const Plan &P,
                          ArrayRef<RuntimePredicate> Predicates) {
  LoopContext &Cx = P.Cx;
  BasicBlock &Preheader = *Cx.L.getLoopPreheader();
  VectorBuilder B(Preheader.getTerminator());
  B.SetCurrentDebugLocation(Cx.L.getStartLoc());
  LoopState Initial = {ConstantInt::get(Cx.IndexTy, 0), firstValuesOf(Cx.L)};
  Junction Original(addBlockAfter(B, "scalar"), Initial.Phis);
  BasicBlock *Entry = addBlockAfter(B, "block");
  B.SetInsertPoint(Entry);

  SCEVExpander Outer(Cx.SE, "outer", /*PreserveLCSSA=*/false);
  SegmentExpander First(Cx, P.Symbols, B, Outer, Preheader, Initial);
  Value *Trips = ConstantInt::get(Cx.IndexTy, P.FixedTrips);

  auto DeclineUnless = [&](Value *Test) {
    BasicBlock *Testing = B.GetInsertBlock();
    Original.enterIf(B, B.CreateNot(Test), Initial.Phis);
    Testing->getTerminator()->setMetadata(
        LLVMContext::MD_prof,
        MDBuilder(B.getContext()).createBranchWeights(1, 31));
  };
  Value *Holds = B.getTrue();
  for (const RuntimePredicate &C : Predicates)
    Holds =
        B.CreateAnd(C.Step ? B.CreateICmpUGE(First.iterationsWhile(C), Trips)
                           : First.holds(C),
                    Holds);
  if (!Predicates.empty())
    DeclineUnless(Holds);
  // Only now are the addresses known to be the source's.
  if (P.GuessedBits)
    DeclineUnless(testGuess(P, B, First));

  SegmentEnd End = ChunkEmitter(P, B, First).run(Trips).front();
  B.SetInsertPoint(End.Block);
  B.CreateBr(passValuesToExit(P, First, End, End.Block));
  reenterFrom(Cx.L, Preheader, Entry, Original);
}

void bisheng::rewriteFixedTrip(const Plan &P, FunctionAnalysisManager &FAM) {
  Loop &L = P.Cx.L;
  SmallVector<RuntimePredicate> Predicates = predicatesOf(P);
  Loop *Rows = Predicates.empty()
                   ? nullptr
                   : rowsAround(L, FAM, MostBesideLoop + sizeOf(L));
  // Where arrays overlap no vector loop can run, but after a wrong guess LLVM's
  // can.
  addStringMetadataToLoop(&L, P.GuessedBits ? RewrittenTag : VectorizedTag, 1);
  Value *Apart =
      Rows ? emitTestForAllRows(P.Cx, P.Symbols, Predicates, *Rows) : nullptr;
  if (!Apart)
    return emitFixedTrip(P, Predicates);
  rewriteRowsIf(Apart, *Rows, FAM, [&] { emitFixedTrip(P, {}); });
}
