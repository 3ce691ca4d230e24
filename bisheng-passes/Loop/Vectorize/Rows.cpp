//===- Rows.cpp - Test once for all the rows of a loop --------------------===//

#include "bisheng-passes/Loop/Vectorize/Rows.h"
#include "bisheng-passes/Loop/Vectorize/Rewrite.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

Loop *bisheng::rowsAround(Loop &L, FunctionAnalysisManager &FAM,
                          size_t MostInstructions) {
  Loop *Rows = L.getParentLoop();
  if (!Rows || Rows->getSubLoops().size() != 1 || !Rows->isLoopSimplifyForm() ||
      errorToBool(checkEligibility(*Rows, FAM)))
    return nullptr;
  return sizeOf(*Rows) <= MostInstructions ? Rows : nullptr;
}

void bisheng::rewriteRowsIf(Value *Test, Loop &Rows,
                            FunctionAnalysisManager &FAM,
                            function_ref<void()> Rewrite) {
  LoopContext Cx(Rows, FAM);
  formLCSSA(Rows, Cx.DT, &Cx.LI, &Cx.SE);
  BasicBlock *Before = Rows.getLoopPreheader();
  BasicBlock *Copy = copyForLLVM(Cx);

  // The analyses know nothing of the copy, so it is entered only afterwards.
  Rewrite();
  enterCopyUnless(Test, *Before, *Copy);
}

/// The back edges that \p L takes, if that is the same in each of \p Rows.
static const SCEV *lengthOfRows(Loop &L, Loop &Rows, ScalarEvolution &SE) {
  const SCEV *Count = SE.getBackedgeTakenCount(&L);
  return !isa<SCEVCouldNotCompute, SCEVConstant>(Count) &&
                 SE.getTypeSizeInBits(Count->getType()) >= 32 &&
                 SE.isLoopInvariant(Count, &Rows) &&
                 SCEVExpander(SE, "rows")
                     .isSafeToExpandAt(Count,
                                       Rows.getLoopPreheader()->getTerminator())
             ? Count
             : nullptr;
}

void bisheng::rewriteSparingShortRows(const Plans &All,
                                      FunctionAnalysisManager &FAM) {
  // A vector loop that starts with rows this short leaves too few to matter.
  constexpr uint64_t ShortRow = 16;
  constexpr size_t MostInstructions = 60;
  LoopContext &Cx = All.front()->Cx;
  uint64_t Needed = shortestVectorRun(All);
  Loop *Rows = hasSeveralSegments(All) && (Needed > ShortRow || ignoresCosts())
                   ? rowsAround(Cx.L, FAM, MostInstructions)
                   : nullptr;
  const SCEV *Count = Rows ? lengthOfRows(Cx.L, *Rows, Cx.SE) : nullptr;
  if (!Count)
    return rewriteLoop(All);

  Instruction *Before = Rows->getLoopPreheader()->getTerminator();
  VectorBuilder B(Before);
  // With no row, or none that is entered, the source never looks at the length.
  Value *Length =
      B.CreateFreeze(SCEVExpander(Cx.SE, "rows", /*PreserveLCSSA=*/false)
                         .expandCodeFor(Count, Count->getType(), Before));
  Value *AreLong =
      B.CreateICmpUGE(Length, ConstantInt::get(Length->getType(), Needed - 1));
  rewriteRowsIf(AreLong, *Rows, FAM, [&] { rewriteLoop(All); });
}
