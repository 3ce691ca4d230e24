//===- DataPrefetch.cpp - Prefetches in a copy of a loop ------------------===//
//
//   for (I = 0; I < N; I++)        I = 0;
//     use(Table[Keys[I]]);   =>    if (N is large)
//                                    for (Stop = 15; I <= Stop; I++) {
//                                      Key = Keys[I];
//                                      if (I == 15 && the next keys lie apart)
//                                        Stop = N - 34;
//                                      if (I > 15)
//                                        prefetch(&Table[Keys[I + 32]]);
//                                      use(Table[Key]);
//                                    }
//                                  for (; I < N; I++)
//                                    use(Table[Keys[I]]);
//
// A table that fits the cache is thus walked by the source's own loop, which
// the vectorizers then have as usual.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Loop/Prefetch/Streams.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace bisheng;

/// The iteration after which the copy looks at the addresses to come. Most
/// searches that will end early have ended by then.
static constexpr unsigned DecidingIteration = 15;
static constexpr unsigned Samples = 4;
/// The instructions that a loop must execute to hide the cost of deciding.
static constexpr unsigned LeastWork = 8192;
/// So many objects cannot all be in the cache, however small they are.
static constexpr unsigned LeastObjects = 32768;
/// While a strided walk's lines fit the last cache, the processor's own
/// prefetcher does better than we do.
static constexpr unsigned LeastStrides = 1 << 18;

static bool hasOnly(const PrefetchPlan &Plan, Stream::KindType Kind) {
  return all_of(Plan.Streams,
                [&](const Stream &Each) { return Each.Kind == Kind; });
}

static uint64_t leastBackedges(const PrefetchPlan &Plan) {
  unsigned Least = Plan.Distance + DecidingIteration + Samples;
  if (ignoresCosts())
    return Least + 1;
  if (hasOnly(Plan, Stream::Strided))
    return LeastStrides;
  return hasOnly(Plan, Stream::Pointed)
             ? LeastObjects
             : std::max(4 * Least, LeastWork / Plan.Size);
}

namespace {

/// Values that were computed before any loop was changed.
struct Invariants {
  Value *Backedges;
  /// The start and the step of each counter.
  MapVector<Value *, std::pair<Value *, Value *>> Counters;
};

class Rewriter {
public:
  Rewriter(const PrefetchPlan &Plan, ScalarEvolution &SE);
  void run();

private:
  Value *isWorthEntering();

  Value *counterAt(Value *Counter, Value *Iteration);
  Value *readIndex(LoadInst &Load, Value *Now, Value *Ahead);
  SmallVector<Value *> addressesAt(Value *Now, Value *Ahead);
  Value *areAddressesFarApart();
  Junction branchAround(Value *Enters);
  Value *prefetchAt(Instruction &Place, Value *Iteration, Value *Stop,
                    Value *LastIteration);

  Value *number(uint64_t N) { return B.getInt64(N); }

  const PrefetchPlan &Plan;
  Loop &L;
  VectorBuilder B;
  Invariants Known;
  /// From the source's loop to the copy.
  ValueToValueMapTy Copies;
};

} // namespace

Rewriter::Rewriter(const PrefetchPlan &Plan, ScalarEvolution &SE)
    : Plan(Plan), L(*Plan.L), B(L.getLoopPreheader()->getTerminator()) {
  SCEVExpander Expander(SE, "prefetch");
  // An exit that is never reached may have poison for its count.
  auto Expand = [&](const SCEV *S) {
    Value *V = Expander.expandCodeFor(S, S->getType(), B.GetInsertPoint());
    return isGuaranteedNotToBeUndefOrPoison(V) ? V : B.CreateFreeze(V);
  };
  Known.Backedges = B.CreateZExt(Expand(Plan.Backedges), B.getInt64Ty());
  for (auto [Counter, Form] : Plan.Counters)
    Known.Counters[Counter] = {Expand(Form->getStart()),
                               Expand(Form->getOperand(1))};
}

Value *Rewriter::isWorthEntering() {
  Value *Worth = B.CreateICmpUGE(Known.Backedges, number(leastBackedges(Plan)));
  if (hasOnly(Plan, Stream::Strided) && !ignoresCosts()) {
    Value *Stride = number(0);
    for (const Stream &Each : Plan.Streams) {
      Value *Step =
          B.CreateSExt(Known.Counters[Each.Address].second, B.getInt64Ty());
      Stride = B.CreateBinaryIntrinsic(
          Intrinsic::umax, Stride,
          B.CreateBinaryIntrinsic(Intrinsic::abs, Step, B.getFalse()));
    }
    Worth = B.CreateAnd(
        Worth, B.CreateICmpUGE(Stride, number(costs::UnprefetchedStride)));
  }
  // Tagged memory faults in granules, and not only in pages.
  if (!Plan.RunsToEnd &&
      TargetModel(*L.getHeader()->getParent()).MayTagPointers) {
    for (auto *Load : make_filter_range(Plan.Slice, IsaPred<LoadInst>)) {
      Value *Start = Known.Counters[getLoadStorePointerOperand(Load)].first;
      Worth =
          B.CreateAnd(Worth, B.CreateIsNull(B.CreateLShr(
                                 B.CreatePtrToInt(Start, B.getInt64Ty()), 56)));
    }
  }
  return Worth;
}

Value *Rewriter::counterAt(Value *Counter, Value *Iteration) {
  auto [Start, Step] = Known.Counters[Counter];
  return createAdvance(
      B, Start,
      B.CreateMul(B.CreateZExtOrTrunc(Iteration, Step->getType()), Step));
}

Value *Rewriter::readIndex(LoadInst &Load, Value *Now, Value *Ahead) {
  Value *Address = counterAt(Load.getPointerOperand(), Ahead);
  if (!Plan.RunsToEnd) {
    Value *Read = counterAt(Load.getPointerOperand(), Now);
    auto Differences = [&](uint64_t Offset) {
      return B.CreateXor(B.CreatePtrToInt(Read, B.getInt64Ty()),
                         B.CreateAdd(B.CreatePtrToInt(Address, B.getInt64Ty()),
                                     number(Offset)));
    };
    uint64_t Bytes = Load.getDataLayout().getTypeStoreSize(Load.getType());
    Value *Both = Differences(0);
    if (Load.getAlign() < Bytes)
      Both = B.CreateOr(Both, Differences(Bytes - 1));
    Address =
        B.CreateSelect(B.CreateICmpULT(Both, number(PageBytes)), Address, Read);
  }
  return B.CreateFreeze(
      B.CreateAlignedLoad(Load.getType(), Address, Load.getAlign()));
}

/// The source has just read its indices for iteration \p Now.
SmallVector<Value *> Rewriter::addressesAt(Value *Now, Value *Ahead) {
  DenseMap<Value *, Value *> Later;
  auto ValueOf = [&](Value *V) {
    V = Plan.startOf(V);
    if (Value *Computed = Later.lookup(V))
      return Computed;
    if (Known.Counters.contains(V))
      return Later[V] = counterAt(V, Ahead);
    Value *Copy = Copies.lookup(V);
    return Copy ? Copy : V;
  };
  for (Instruction *I : Plan.Slice) {
    if (auto *Load = dyn_cast<LoadInst>(I)) {
      Later[I] = readIndex(*Load, Now, Ahead);
      continue;
    }
    Instruction *Copy = I->clone();
    for (Use &Operand : Copy->operands())
      Operand = ValueOf(Operand);
    if (Copy->isIntDivRem())
      Copy->setOperand(
          1, B.CreateBinaryIntrinsic(Intrinsic::smax,
                                     B.CreateFreeze(Copy->getOperand(1)),
                                     ConstantInt::get(Copy->getType(), 1)));
    Copy->dropPoisonGeneratingAnnotations();
    Copy->dropUBImplyingAttrsAndMetadata();
    Later[I] = B.Insert(Copy);
  }
  return map_to_vector(Plan.Streams, [&](const Stream &Each) -> Value * {
    return B.CreateFreeze(ValueOf(Each.Address));
  });
}

/// Emits a loop over the next few iterations' addresses.
Value *Rewriter::areAddressesFarApart() {
  if (hasOnly(Plan, Stream::Strided))
    return B.getTrue();
  SmallVector<Value *> Initial = {number(DecidingIteration + 1)};
  for (size_t Count = Plan.Streams.size(); Count; --Count)
    Initial.append({number(-1), number(0)});
  Junction Head(addBlockAfter(B, "sample"), Initial);
  Head.enter(B, Initial);
  B.SetInsertPoint(Head.block());

  ArrayRef<Value *> Bounds = Head.values().drop_front();
  SmallVector<Value *> Next = {B.CreateAdd(Head.values().front(), number(1))};
  Value *IsFar = B.getInt1(ignoresCosts());
  for (Value *Address :
       addressesAt(number(DecidingIteration), Head.values().front())) {
    Value *Place = B.CreatePtrToInt(Address, B.getInt64Ty());
    Value *Low =
        B.CreateBinaryIntrinsic(Intrinsic::umin, Bounds.consume_front(), Place);
    Value *High =
        B.CreateBinaryIntrinsic(Intrinsic::umax, Bounds.consume_front(), Place);
    Next.append({Low, High});
    IsFar = B.CreateOr(
        B.CreateICmpUGE(B.CreateSub(High, Low), number(costs::LastLevelBytes)),
        IsFar);
  }
  Head.enterIf(
      B, B.CreateICmpULE(Next.front(), number(DecidingIteration + Samples)),
      Next);
  markAsFinished(*Head.block()->getTerminator(), L);
  return IsFar;
}

/// Leaves \p B at the end of the preheader's way into the copy. Returns the
/// source's new preheader, which takes the values that its phis start from.
Junction Rewriter::branchAround(Value *Enters) {
  BasicBlock *Preheader = B.GetInsertBlock();
  SmallVector<Value *> Starts;
  for (PHINode &Phi : L.getHeader()->phis())
    Starts.push_back(Phi.getIncomingValueForBlock(Preheader));
  Junction Rest(addBlockAfter(B, "rest"), Starts);
  for (auto [Phi, Start] : zip_equal(L.getHeader()->phis(), Rest.values()))
    Phi.setIncomingValueForBlock(Preheader, Start);
  L.getHeader()->replacePhiUsesWith(Preheader, Rest.block());
  BranchInst::Create(L.getHeader(), Rest.block());
  Preheader->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Preheader);
  Rest.enterIf(B, B.CreateNot(Enters), Starts);
  // Most runs are short, so the source's loop keeps its share of the time.
  Preheader->getTerminator()->setMetadata(
      LLVMContext::MD_prof,
      MDBuilder(B.getContext()).createBranchWeights(7, 1));
  return Rest;
}

/// Inserts the decision and the prefetches before \p Place, and returns the
/// iteration after which the copy now stops.
Value *Rewriter::prefetchAt(Instruction &Place, Value *Iteration, Value *Stop,
                            Value *LastIteration) {
  BasicBlock *Before = Place.getParent();
  Junction After(Before->splitBasicBlock(&Place, "fetched"), {});
  Before->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Before);
  Junction Done(addBlockAfter(B, "next"), {Stop});
  Junction Fetch(addBlockAfter(B, "fetch"), {Stop});
  Fetch.enterIf(B, B.CreateICmpUGT(Iteration, number(DecidingIteration)),
                {Stop});
  Before->getTerminator()->setMetadata(
      LLVMContext::MD_prof,
      MDBuilder(B.getContext()).createLikelyBranchWeights());
  Done.enterIf(B, B.CreateICmpNE(Iteration, number(DecidingIteration)), {Stop});
  Value *IsFar = areAddressesFarApart();
  Done.enter(B, {B.CreateSelect(IsFar, LastIteration, Stop)});

  B.SetInsertPoint(Fetch.block());
  Value *Ahead = B.CreateAdd(Iteration, number(Plan.Distance));
  constexpr unsigned KeepInAllCaches = 3;
  constexpr unsigned DataCache = 1;
  for (auto [Each, Address] :
       zip_equal(Plan.Streams, addressesAt(Iteration, Ahead)))
    B.CreateIntrinsic(Intrinsic::prefetch, B.getPtrTy(),
                      {Address, B.getInt32(Each.IsWritten),
                       B.getInt32(KeepInAllCaches), B.getInt32(DataCache)});
  Done.enter(B, Fetch.values());
  B.SetInsertPoint(Done.block());
  After.enter(B, {});
  return Done.values().front();
}

void Rewriter::run() {
  Instruction *SourceLatch = L.getLoopLatch()->getTerminator();
  B.SetInsertPoint(L.getLoopPreheader()->getTerminator());
  B.SetCurrentDebugLocation(L.getStartLoc());
  Value *Enters = isWorthEntering();
  // The source's last iteration may leave before it reads its indices.
  Value *LastIteration =
      B.CreateSub(Known.Backedges, number(Plan.Distance + 1));
  BasicBlock *Entry = addBlockAfter(B, "prefetch");
  Copies[L.getLoopPreheader()] = Entry;
  cloneLoop(L.getBlocks(), Entry, Copies);
  auto *Header = cast<BasicBlock>(Copies[L.getHeader()]);
  auto *Latch = cast<Instruction>(Copies[SourceLatch]);
  BranchInst::Create(Header, Entry);
  Junction Rest = branchAround(Enters);
  B.CreateBr(Entry);

  SmallVector<Value *> Nexts;
  for (PHINode &Phi : Header->phis())
    Nexts.push_back(Phi.getIncomingValueForBlock(Latch->getParent()));
  VectorBuilder Phis(Header, Header->begin());
  PHINode *Iteration = Phis.CreatePHI(B.getInt64Ty(), 2, "iteration");
  PHINode *Stop = Phis.CreatePHI(B.getInt64Ty(), 2, "stop");
  Iteration->addIncoming(number(0), Entry);
  Stop->addIncoming(number(DecidingIteration), Entry);
  Instruction *Place =
      Plan.LastLoad ? cast<Instruction>(Copies[Plan.LastLoad])->getNextNode()
                    : Latch;
  Value *NextStop = prefetchAt(*Place, Iteration, Stop, LastIteration);

  B.SetInsertPoint(Latch->getParent());
  B.SetInsertPoint(addBlockAfter(B, "ahead"));
  Latch->replaceSuccessorWith(Header, B.GetInsertBlock());
  Latch->setMetadata(LLVMContext::MD_loop, nullptr);
  Rest.enterIf(B, B.CreateICmpEQ(Iteration, NextStop), Nexts);
  Header->replacePhiUsesWith(Latch->getParent(), B.GetInsertBlock());
  Iteration->addIncoming(B.CreateAdd(Iteration, number(1)), B.GetInsertBlock());
  Stop->addIncoming(NextStop, B.GetInsertBlock());
  markAsFinished(*B.CreateBr(Header), L);
}

static Error checkWorthIt(const PrefetchPlan &Plan, ScalarEvolution &SE,
                          const TimeShares &Shares) {
  auto *Most =
      dyn_cast<SCEVConstant>(SE.getConstantMaxBackedgeTakenCount(Plan.L));
  if (Most && Most->getAPInt().ult(leastBackedges(Plan)))
    return refuse(Reason::TooShortToPrefetch);
  double Share = 0;
  for (Loop *Each : Plan.L->getLoopsInPreorder())
    Share += Shares.of(*Each);
  // What is saved when the data is far away, by the chance that it is.
  double Saving = hasOnly(Plan, Stream::Strided)   ? 0.1
                  : hasOnly(Plan, Stream::Pointed) ? 0.15
                                                   : 0.25;
  return CodeSize(double(Plan.Size + 2 * Plan.Slice.size()))
      .add(CodeSize::PrefetchTests)
      .spend(*Plan.L->getHeader()->getParent(), std::min(Share, 1.0), Saving);
}

/// Loops that lie outside each other, inner ones preferred.
static std::vector<PrefetchPlan> planLoops(Function &F,
                                           FunctionAnalysisManager &FAM) {
  std::optional<TimeShares> Shares;
  std::vector<PrefetchPlan> Plans;
  SmallPtrSet<Loop *, 8> Enclosing;
  auto Loops = FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder();
  for (Loop *L : reverse(Loops)) {
    if (Enclosing.contains(L) || !L->isLoopSimplifyForm() || isTransformed(*L))
      continue;
    Expected<PrefetchPlan> Plan = planPrefetch(*L, FAM);
    if (Plan && Plan->Streams.empty())
      continue;
    if (Plan && !Shares)
      Shares.emplace(F, FAM);
    if (Error Refusal =
            Plan
                ? checkWorthIt(*Plan, FAM.getResult<ScalarEvolutionAnalysis>(F),
                               *Shares)
                : Plan.takeError()) {
      Remark(Transformation::Prefetch, *L, std::move(Refusal))
          << "nothing prefetched";
      continue;
    }
    Remark(Transformation::Prefetch, *L, "Prefetched")
        << "prefetched " << ore::NV("Streams", Plan->Streams.size())
        << " of the loop's addresses, " << ore::NV("Distance", Plan->Distance)
        << " iterations ahead";
    for (Loop *Outer = L; Outer; Outer = Outer->getParentLoop())
      Enclosing.insert(Outer);
    Plans.push_back(std::move(*Plan));
  }
  return Plans;
}

PreservedAnalyses DataPrefetchPass::run(Function &F,
                                        FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::Prefetch) ||
      !isTunedFor(F.getParent()->getTargetTriple()) ||
      F.getDataLayout().getPointerSizeInBits() != 64)
    return PreservedAnalyses::all();
  PreservedAnalyses Simplified = simplifyLoops(F, FAM);
  std::vector<PrefetchPlan> Plans = planLoops(F, FAM);
  if (Plans.empty())
    return Simplified;

  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  SmallVector<std::unique_ptr<Rewriter>> Rewriters;
  Rewriters.reserve(Plans.size());
  for (const PrefetchPlan &Plan : Plans)
    Rewriters.push_back(std::make_unique<Rewriter>(Plan, SE));
  for (const PrefetchPlan &Plan : Plans)
    formLCSSARecursively(*Plan.L, FAM.getResult<DominatorTreeAnalysis>(F),
                         &FAM.getResult<LoopAnalysis>(F), &SE);
  for (const std::unique_ptr<Rewriter> &Each : Rewriters)
    Each->run();
  return PreservedAnalyses::none();
}
