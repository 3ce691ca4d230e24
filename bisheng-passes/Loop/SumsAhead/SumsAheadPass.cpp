//===- SumsAheadPass.cpp - Several strict sums at once --------------------===//
//
//   while (at < end) {                  while (8 more iterations will run) {
//     for (s = j = 0; j < n; j++)          s[0..7] = their sums, side by side;
//       s += h[j] * x[at + j];      ->     for (k = 0; k < 8; k++)
//     *out++ = s;                            *out++ = s[k], at += step();
//     at += step();                      }
//   }                                    the source's loop, for the rest
//
// Each addition of a strict sum waits for the one before, but different sums do
// not wait for each other. Unlike Loop/Nest, this needs no count for the outer
// loop and leaves all else in it in order.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Analysis/StrictSums.h"
#include "bisheng-passes/Loop/SumsAhead/Lookahead.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace bisheng;

static constexpr unsigned MaxOuterInstructions = 300;

/// Makes \p Copy, a copy of the sum's block, give the first lane of \p Results.
static void replaceSum(const SumLoop &Sum, ValueToValueMapTy &Copies,
                       ArrayRef<Value *> Results) {
  BasicBlock *Header = Sum.L->getHeader();
  auto *Copy = cast<BasicBlock>(Copies[Header]);
  auto *Exit = cast<BasicBlock>(Copies[Sum.L->getExitBlock()]);
  Copy->removePredecessor(Copy, /*KeepOneInputPHIs=*/true);
  Copy->getTerminator()->eraseFromParent();
  IRBuilder<> B(Copy);
  for (PHINode &Used : Sum.L->getExitBlock()->phis())
    for (auto [Phi, Vector] : zip(Sum.Carried, Results))
      if (Phi->getIncomingValueForBlock(Header) ==
          Used.getIncomingValueForBlock(Header))
        cast<PHINode>(Copies[&Used])
            ->setIncomingValueForBlock(
                Copy, B.CreateExtractElement(Vector, uint64_t(0)));
  B.CreateBr(Exit);
  SimplifyInstructionsInBlock(Copy);
}

/// Ends the block that \p B is in with one iteration of the loop for each lane
/// of
/// \p Sums, and then goes back to \p Batch.
static void emitIterations(LoopContext &Cx, VectorBuilder &B,
                           const SumLoop &Sum, ArrayRef<Value *> Sums,
                           const Junction &Batch) {
  BasicBlock *Header = Cx.L.getHeader();
  SmallVector<Value *> State(Batch.values());
  append_range(State, Sums);
  State.push_back(B.getInt32(Sum.Lanes));
  Junction Iteration(addBlockAfter(B, "sums.use"), State);
  Iteration.enter(B, State);
  ArrayRef<Value *> Results =
      Iteration.values().drop_front(Batch.values().size()).drop_back();

  ValueToValueMapTy Copies;
  BasicBlock *LastCopy = cloneLoop(Cx.Blocks, Iteration.block(), Copies).back();
  keepSecretsBranchless(Cx, Copies);
  auto *HeaderCopy = cast<BasicBlock>(Copies[Header]);
  auto *LatchCopy = cast<BasicBlock>(Copies[Cx.L.getLoopLatch()]);
  BranchInst::Create(HeaderCopy, Iteration.block());
  BasicBlock *Next = BasicBlock::Create(B.getContext(), "sums.next", &Cx.F,
                                        LastCopy->getNextNode());
  LatchCopy->getTerminator()->replaceSuccessorWith(HeaderCopy, Next);
  LatchCopy->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);

  B.SetInsertPoint(Next);
  SmallVector<Value *> Phis =
      map_to_vector(HeaderCopy->phis(), [&](PHINode &Phi) {
        return Phi.getIncomingValueForBlock(LatchCopy);
      });
  Value *Left = B.CreateSub(Iteration.values().back(), B.getInt32(1));
  Batch.enterIf(B, B.CreateIsNull(Left), Phis);
  markAsFinished(*Next->getTerminator(), Cx.L);
  for (Value *Vector : Results)
    Phis.push_back(B.CreateShuffleVector(
        Vector, createSequentialMask(1, Sum.Lanes - 1, 1)));
  Phis.push_back(Left);
  Iteration.enter(B, Phis);
  markAsFinished(B.GetInsertBlock()->back(), Cx.L);

  for (Value *Now : Iteration.values().take_front(Batch.values().size())) {
    HeaderCopy->front().replaceAllUsesWith(Now);
    HeaderCopy->front().eraseFromParent();
  }
  replaceSum(Sum, Copies, Results);
}

static void rewrite(LoopContext &Cx, const SumLoop &Sum,
                    const Lookahead &Ahead) {
  BasicBlock &Preheader = *Cx.L.getLoopPreheader();
  SmallVector<Value *> First = firstValuesOf(Cx.L);
  VectorBuilder B(Preheader.getTerminator());
  B.SetCurrentDebugLocation(Cx.L.getStartLoc());
  Junction Resumed(addBlockAfter(B, "sums.rest"), First);
  Junction Batch(addBlockAfter(B, "sums.batch"), First);
  BasicBlock *Entry = addBlockAfter(B, "sums.entry");
  B.SetInsertPoint(Entry);
  Batch.enter(B, First);
  B.SetInsertPoint(Batch.block());
  SumArguments Arguments = Ahead.emit(B, Batch.values(), Resumed);
  emitIterations(Cx, B, Sum, emitSums(B, Sum, Arguments), Batch);
  reenterFrom(Cx.L, Preheader, Entry, Resumed);
  addStringMetadataToLoop(Sum.L, RewrittenTag, 1);
}

static Error checkOuterLoop(Loop &Outer, FunctionAnalysisManager &FAM) {
  Function &F = *Outer.getHeader()->getParent();
  if (Error Refusal = checkFunction(F, FAM.getResult<TargetIRAnalysis>(F)))
    return Refusal;
  if (Error Refusal = checkScalarLoop(Outer, FAM))
    return Refusal;
  if (!Outer.isLoopSimplifyForm() || !canCopyBlocks(Outer))
    return refuse(Reason::ControlFlow);
  return sizeOf(Outer) > MaxOuterInstructions ? refuse(Reason::TooMuchToCopy)
                                              : Error::success();
}

static bool runsFewerThan(uint64_t Trips, const Loop &L,
                          const LoopContext &Cx) {
  unsigned Most = Cx.SE.getSmallConstantMaxTripCount(&L);
  return (Most && Most < Trips) || Cx.usualTripsOf(L).value_or(Trips) < Trips;
}

static Error sumAhead(Loop &L, const TimeShares &Shares,
                      FunctionAnalysisManager &FAM) {
  constexpr double Saving = 0.7;
  Loop &Outer = *L.getParentLoop();
  if (Error Refusal = checkOuterLoop(Outer, FAM))
    return Refusal;
  LoopContext Cx(Outer, FAM);
  Expected<SumLoop> Sum = analyzeSum(L, Cx.SE);
  if (!Sum)
    return Sum.takeError();
  if (runsFewerThan(leastSumTrips(), L, Cx) ||
      runsFewerThan(Sum->Lanes, Outer, Cx))
    return refuse(Reason::FewIterations);

  SCEVExpander Expander(Cx.SE, "sums");
  // After a refusal, this takes the expansions out again.
  SCEVExpanderCleaner Cleaner(Expander);
  Instruction *Place = L.getLoopPreheader()->getTerminator();
  if (!Expander.isSafeToExpandAt(Sum->Last, Place) ||
      any_of(Sum->Streams, [&](const SumStream &Stream) {
        return !Expander.isSafeToExpandAt(Stream.Start, Place);
      }))
    return refuse(Reason::UnknownAddress);
  SumEntry Entry = {Expander.expandCodeFor(Sum->Last, nullptr, Place), {}};
  for (const SumStream &Stream : Sum->Streams)
    Entry.Starts.push_back(
        Expander.expandCodeFor(Stream.Start, nullptr, Place));
  Expected<Lookahead> Ahead = Lookahead::analyze(Cx, *Sum, std::move(Entry));
  if (!Ahead)
    return Ahead.takeError();
  if (Error Refusal =
          CodeSize(double(sizeOf(Outer)))
              .add(CodeSize::SumLoops)
              .add(CodeSize::ScalarCopy, double(Sum->Lanes * Ahead->size()))
              .spend(Cx.F, Shares.ofNests(&Outer), Saving))
    return Refusal;
  Cleaner.markResultUsed();
  Remark(Transformation::SumsAhead, L, "SummedAhead")
      << "computed this sum for " << ore::NV("Lanes", Sum->Lanes)
      << " iterations of the outer loop at once";
  rewrite(Cx, *Sum, *Ahead);
  return Error::success();
}

static SmallVector<BasicBlock *> headersOfSums(const LoopInfo &LI) {
  SmallVector<BasicBlock *> Headers;
  for (Loop *L : LI.getLoopsInPreorder())
    if (L->getParentLoop() && hasStrictSum(*L) && !isTransformed(*L))
      Headers.push_back(L->getHeader());
  return Headers;
}

PreservedAnalyses SumsAheadPass::run(Function &F,
                                     FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::SumsAhead) ||
      headersOfSums(FAM.getResult<LoopAnalysis>(F)).empty())
    return PreservedAnalyses::all();
  canonicalizeLoops(F, FAM);
  TimeShares Shares(F, FAM);
  SmallPtrSet<BasicBlock *, 4> Rewritten;
  for (BasicBlock *Header : headersOfSums(FAM.getResult<LoopAnalysis>(F))) {
    Loop &L = *FAM.getResult<LoopAnalysis>(F).getLoopFor(Header);
    BasicBlock *Outer = L.getParentLoop()->getHeader();
    if (Rewritten.contains(Outer))
      continue;
    if (Error Refusal = Rewritten.size() == MaxRewritesInFunction
                            ? refuse(Reason::TooManyLoops)
                            : sumAhead(L, Shares, FAM)) {
      Remark(Transformation::SumsAhead, L, std::move(Refusal))
          << "sums left one at a time";
      continue;
    }
    Rewritten.insert(Outer);
    FAM.invalidate(F, PreservedAnalyses::none());
    canonicalizeLoops(F, FAM);
  }
  return PreservedAnalyses::none();
}
