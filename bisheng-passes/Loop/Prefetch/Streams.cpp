//===- Streams.cpp - Finds what to prefetch -------------------------------===//

#include "bisheng-passes/Loop/Prefetch/Streams.h"
#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Analysis/Frequency.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/PublicValues.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/Analysis/MemoryBuiltins.h"

using namespace llvm;
using namespace bisheng;

// Refusals.def quotes this.
static constexpr unsigned MaxInstructions = 600;
static constexpr unsigned MaxSlice = 48;
static constexpr unsigned MaxStreams = 4;

/// Of the iterations, for an access to be worth a prefetch in every one.
static constexpr double LeastShare = 0.25;
static constexpr unsigned MinDistance = 8;
static constexpr unsigned MaxDistance = 64;

namespace {

class StreamFinder {
public:
  StreamFinder(PrefetchPlan &Plan, FunctionAnalysisManager &FAM)
      : Plan(Plan), L(*Plan.L), F(*L.getHeader()->getParent()), FAM(FAM),
        SE(FAM.getResult<ScalarEvolutionAnalysis>(F)) {}

  void consider(const Instruction &Access, Value *Address, bool IsWritten);

  /// Why the last stream that was left out was.
  std::optional<Reason> Refusal;
  SmallVector<Stream, 4> Strided;

  const SCEVAddRecExpr *asCounter(Value *V) const;

private:
  bool addToSlice(Value *V, PrefetchPlan &Into, unsigned Depth = 0) const;
  bool runsEachIteration(const Instruction &I) const;
  bool joinsOneOf(Value *Address, bool IsWritten,
                  MutableArrayRef<Stream> Others) const;
  bool isInSmallTable(Value *Address) const;
  bool mayRevealIndex(const Instruction &Access, const PrefetchPlan &Own) const;

  PrefetchPlan &Plan;
  Loop &L;
  Function &F;
  FunctionAnalysisManager &FAM;
  ScalarEvolution &SE;
};

} // namespace

const SCEVAddRecExpr *StreamFinder::asCounter(Value *V) const {
  auto *Form = SE.isSCEVable(V->getType())
                   ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(V))
                   : nullptr;
  bool IsCounter =
      Form && Form->getLoop() == &L && Form->isAffine() &&
      SCEVExpander(SE, "prefetch")
          .isSafeToExpandAt(Form->getStart(),
                            L.getLoopPreheader()->getTerminator()) &&
      SCEVExpander(SE, "prefetch")
          .isSafeToExpandAt(Form->getOperand(1),
                            L.getLoopPreheader()->getTerminator());
  return IsCounter ? Form : nullptr;
}

bool StreamFinder::runsEachIteration(const Instruction &I) const {
  return FAM.getResult<LoopAnalysis>(F).getLoopFor(I.getParent()) == &L &&
         FAM.getResult<DominatorTreeAnalysis>(F).dominates(I.getParent(),
                                                           L.getLoopLatch());
}

static bool isArithmetic(const Instruction &I) {
  if (isa<IntrinsicInst>(I))
    return cast<CallBase>(I).hasFnAttr(Attribute::Speculatable) &&
           !I.mayReadOrWriteMemory();
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
             GetElementPtrInst, FreezeInst>(I) &&
         I.getOpcode() != Instruction::FRem;
}

bool StreamFinder::addToSlice(Value *V, PrefetchPlan &Into,
                              unsigned Depth) const {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !L.contains(I) || Into.Slice.contains(I) || Into.Starts.contains(I))
    return true;
  if (const SCEVAddRecExpr *Counter = asCounter(I)) {
    Into.Counters[I] = Counter;
    return true;
  }
  if (Depth == MaxSlice || Into.Slice.size() >= MaxSlice)
    return false;

  if (auto *Load = dyn_cast<LoadInst>(I)) {
    if (!Load->isSimple() || !runsEachIteration(*Load))
      return false;
    if (!Into.LastLoad ||
        FAM.getResult<DominatorTreeAnalysis>(F).dominates(Into.LastLoad, Load))
      Into.LastLoad = Load;
    // Its value in this iteration will do.
    if (L.isLoopInvariant(Load->getPointerOperand()))
      return true;
    const SCEVAddRecExpr *Walk = asCounter(Load->getPointerOperand());
    if (!Walk || !isa<SCEVConstant>(Walk->getOperand(1)) ||
        Load->getPointerAddressSpace() || Load->getType()->isScalableTy() ||
        Load->getType()->isAggregateType())
      return false;
    Into.Counters[Load->getPointerOperand()] = Walk;
  } else if (auto *Phi = dyn_cast<PHINode>(I)) {
    // The first probe of a hash table, or the first node of a list.
    Loop *Inner = FAM.getResult<LoopAnalysis>(F).getLoopFor(Phi->getParent());
    if (Inner == &L || Inner->getHeader() != Phi->getParent() ||
        !Inner->getLoopPreheader())
      return false;
    const Use &Start =
        Phi->getOperandUse(Phi->getBasicBlockIndex(Inner->getLoopPreheader()));
    if (!addToSlice(Start, Into, Depth + 1))
      return false;
    Into.Starts[Phi] = &Start;
    return true;
  } else if (!isArithmetic(*I) ||
             !all_of(I->operand_values(), [&](Value *Operand) {
               return addToSlice(Operand, Into, Depth + 1);
             })) {
    return false;
  }
  Into.Slice.insert(I);
  return true;
}

bool StreamFinder::joinsOneOf(Value *Address, bool IsWritten,
                              MutableArrayRef<Stream> Others) const {
  for (Stream &Other : Others) {
    std::optional<APInt> Gap = SE.computeConstantDifference(
        SE.getSCEV(Address), SE.getSCEV(Other.Address));
    if (Gap && Gap->abs().ult(costs::LineBytes)) {
      Other.IsWritten |= IsWritten;
      return true;
    }
  }
  return false;
}

bool StreamFinder::isInSmallTable(Value *Address) const {
  uint64_t Bytes = 0;
  if (getObjectSize(getUnderlyingObject(Address), Bytes, F.getDataLayout(),
                    &FAM.getResult<TargetLibraryAnalysis>(F)))
    return Bytes < costs::LastLevelBytes;
  return !SE.getSignedRange(SE.removePointerBase(SE.getSCEV(Address)))
              .isSizeLargerThan(costs::LastLevelBytes);
}

/// Whether we could take an address from an element that the source skips,
/// replaces first or never reaches. That may be a secret.
bool StreamFinder::mayRevealIndex(const Instruction &Access,
                                  const PrefetchPlan &Own) const {
  SmallPtrSet<const Value *, 2> Arrays;
  for (const Instruction *Load :
       make_filter_range(Own.Slice, IsaPred<LoadInst>))
    Arrays.insert(getUnderlyingObject(getLoadStorePointerOperand(Load)));
  if (Arrays.empty() || F.hasFnAttribute(ValueGuardsAttribute))
    return false;
  auto Replaces = [&](Instruction &I) {
    auto *Store = dyn_cast<StoreInst>(&I);
    return Store &&
           Arrays.contains(getUnderlyingObject(Store->getPointerOperand())) &&
           none_of(Own.Slice, [&](Instruction *Load) {
             const SCEVAddRecExpr *Walk = asCounter(Store->getPointerOperand());
             if (!Walk || !isa<LoadInst>(Load))
               return false;
             // The element that has just been read, or a neighbouring field.
             std::optional<APInt> Gap = SE.computeConstantDifference(
                 Walk, SE.getSCEV(getLoadStorePointerOperand(Load)));
             return Gap && Gap->abs().ult(SE.getSignedRange(Walk->getOperand(1))
                                              .abs()
                                              .getUnsignedMin());
           });
  };
  return !FAM.getResult<DominatorTreeAnalysis>(F).dominates(Access.getParent(),
                                                            L.getLoopLatch()) ||
         !SE.hasLoopInvariantBackedgeTakenCount(&L) ||
         any_of(L.blocks(),
                [&](BasicBlock *BB) { return any_of(*BB, Replaces); });
}

void StreamFinder::consider(const Instruction &Access, Value *Address,
                            bool IsWritten) {
  if (Address->getType() != PointerType::get(F.getContext(), 0) ||
      L.isLoopInvariant(Address))
    return;
  if (const SCEVAddRecExpr *Walk = asCounter(Address)) {
    ConstantRange Stride = SE.getSignedRange(Walk->getOperand(1)).abs();
    if (Stride.getUnsignedMax().uge(costs::UnprefetchedStride) &&
        !joinsOneOf(Address, IsWritten, Strided) && !isInSmallTable(Address) &&
        Strided.size() < MaxStreams)
      Strided.push_back({Stream::Strided, Address, IsWritten});
    return;
  }

  PrefetchPlan Own;
  if (joinsOneOf(Address, IsWritten, Plan.Streams) ||
      Plan.Streams.size() == MaxStreams || !addToSlice(Address, Own))
    return;
  // Without an index or a product, addresses are too orderly to need us.
  bool IsScattered =
      any_of(Own.Slice,
             [](Instruction *I) {
               return isa<LoadInst>(I) || I->getOpcode() == Instruction::Xor ||
                      I->getOpcode() == Instruction::Mul;
             }) ||
      any_of(make_second_range(Own.Counters),
             [](const SCEVAddRecExpr *Counter) {
               auto *Step = dyn_cast<SCEVConstant>(Counter->getOperand(1));
               return Step &&
                      Step->getAPInt().abs().uge(costs::UnprefetchedStride);
             });
  if (!IsScattered)
    return;
  Value *Base = getUnderlyingObject(Address);
  while (Own.Starts.contains(Base))
    Base = getUnderlyingObject(Own.startOf(Base));
  bool IsPointed =
      isa<Instruction>(Base) && Own.Slice.contains(cast<Instruction>(Base));
  if (!IsPointed && isInSmallTable(Address)) {
    Refusal = Reason::FitsTheCache;
    return;
  }
  if (mayRevealIndex(Access, Own)) {
    Refusal = Reason::MayBeSecret;
    return;
  }
  PrefetchPlan Joint = Plan;
  if (addToSlice(Address, Joint)) {
    Plan = std::move(Joint);
    Plan.Streams.push_back(
        {IsPointed ? Stream::Pointed : Stream::Indexed, Address, IsWritten});
  }
}

static void findStreams(StreamFinder &Finder, Loop &L,
                        FunctionAnalysisManager &FAM) {
  for (BasicBlock *Block : L.blocks()) {
    if (frequencyOf(*Block, FAM) <
        LeastShare * frequencyOf(*L.getHeader(), FAM))
      continue;
    for (Instruction &I : *Block) {
      if (I.isVolatile())
        continue;
      if (Value *Address = getLoadStorePointerOperand(&I))
        Finder.consider(I, Address, isa<StoreInst>(I));
      else if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
        Finder.consider(I, Update->getPointerOperand(), /*IsWritten=*/true);
      else if (isa<MemIntrinsic>(I) || (isRealCall(I) && I.mayReadFromMemory()))
        for (Value *Given : cast<CallBase>(I).args())
          Finder.consider(I, Given, /*IsWritten=*/false);
    }
  }
}

/// Whether \p I could end the loop, or change which memory can be read.
static bool mayInterfere(const Instruction &I) {
  return !isGuaranteedToTransferExecutionToSuccessor(&I) || I.isVolatile() ||
         I.isAtomic() ||
         (isa<CallBase>(I) && !isa<IntrinsicInst>(I) && I.mayWriteToMemory());
}

/// Whether \p I can run between the load of an index and the prefetches.
static bool followsAnIndex(const Instruction &I, const PrefetchPlan &Plan,
                           DominatorTree &Dominators) {
  return any_of(Plan.Slice, [&](Instruction *Part) {
    return isa<LoadInst>(Part) && Dominators.dominates(Part, &I) &&
           !Dominators.dominates(Plan.LastLoad, &I);
  });
}

static Error checkLoop(PrefetchPlan &Plan, FunctionAnalysisManager &FAM) {
  Loop &L = *Plan.L;
  Function &F = *L.getHeader()->getParent();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  if (F.hasOptSize())
    return refuse(Reason::BuiltForSize);
  if (F.hasFnAttribute(Attribute::StrictFP))
    return refuse(Reason::StrictFloatingPoint);
  if (isMemoryChecked(F))
    return refuse(Reason::MemoryIsChecked);
  if (hasPragma(L))
    return refuse(Reason::LoopPragma);
  if (isColdLoop(L, FAM))
    return refuse(Reason::ColdLoop);
  if (!L.isSafeToClone() || !isa<BranchInst>(L.getLoopLatch()->getTerminator()))
    return refuse(Reason::ControlFlow);

  Plan.Backedges = SE.getSymbolicMaxBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Plan.Backedges) ||
      SE.getTypeSizeInBits(Plan.Backedges->getType()) > 64 ||
      !SCEVExpander(SE, "prefetch")
           .isSafeToExpandAt(Plan.Backedges,
                             L.getLoopPreheader()->getTerminator()))
    return refuse(Reason::UnknownLength);
  Plan.RunsToEnd = Plan.Backedges == SE.getBackedgeTakenCount(&L) &&
                   all_of(L.getLoopsInPreorder(), [&](Loop *Each) {
                     return Each == &L || isMustProgress(Each) ||
                            SE.hasLoopInvariantBackedgeTakenCount(Each);
                   });
  for (BasicBlock *Block : L.blocks()) {
    if (Block->hasAddressTaken())
      return refuse(Reason::ControlFlow);
    for (Instruction &I : *Block) {
      if (auto *Call = dyn_cast<CallBase>(&I)) {
        if (Call->getIntrinsicID() == Intrinsic::prefetch)
          return refuse(Reason::AlreadyPrefetches);
        if (Call->isInlineAsm() || Call->isConvergent() ||
            Call->hasFnAttr(Attribute::ReturnsTwice) ||
            Call->getType()->isTokenTy())
          return refuse(Reason::CannotBeCopied);
      }
      if (mayInterfere(I) &&
          followsAnIndex(I, Plan, FAM.getResult<DominatorTreeAnalysis>(F)))
        return refuse(Reason::IndexMayVanish);
      Plan.RunsToEnd &= !mayInterfere(I);
    }
  }
  if (!Plan.RunsToEnd && any_of(Plan.Slice, IsaPred<LoadInst>) &&
      !allowsReadAhead(F))
    return refuse(Reason::ReadAheadForbidden);
  return Error::success();
}

Expected<PrefetchPlan> bisheng::planPrefetch(Loop &L,
                                             FunctionAnalysisManager &FAM) {
  PrefetchPlan Plan;
  Plan.L = &L;
  double Time = 0;
  for (BasicBlock *Block : L.blocks()) {
    Plan.Size += Block->size();
    if (Plan.Size > MaxInstructions)
      return refuse(Reason::TooLarge);
    double Share =
        std::min(frequencyOf(*Block, FAM) /
                     std::max(frequencyOf(*L.getHeader(), FAM), 1e-9),
                 2.0);
    Time += Share * (Block->size() +
                     costs::TypicalCallTime * count_if(*Block, isRealCall));
  }
  Plan.Distance =
      std::clamp(unsigned(costs::MemoryWaitTime / std::max(Time, 1.0)),
                 MinDistance, MaxDistance);

  StreamFinder Finder(Plan, FAM);
  findStreams(Finder, L, FAM);
  if (Plan.Streams.empty()) {
    Plan.Streams = Finder.Strided;

    for (const Stream &Each : Plan.Streams)
      Plan.Counters[Each.Address] = Finder.asCounter(Each.Address);
  }
  if (Plan.Streams.empty() && Finder.Refusal)
    return refuse(*Finder.Refusal);
  if (!Plan.Streams.empty())
    if (Error Refusal = checkLoop(Plan, FAM))
      return std::move(Refusal);
  return Plan;
}
