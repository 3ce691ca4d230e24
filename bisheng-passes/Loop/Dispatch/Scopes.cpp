//===- Scopes.cpp - The code that may get a version -----------------------===//
//
// A function that is little more than its loops is copied whole, and is entered
// by a jump. In a larger one, each nest that may gain is called.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Dispatch/Scopes.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Analysis/StrictSums.h"
#include "bisheng-passes/Analysis/TripBounds.h"
#include "bisheng-passes/Loop/Dispatch/Legality.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ScalarEvolutionPatternMatch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace llvm::SCEVPatternMatch;
using namespace bisheng;

/// A scope may have this many instructions besides its candidates, or as many
/// as they have.
static constexpr size_t SmallRemainder = 60;

/// The instructions that a loop must run to pay for a call.
static constexpr uint64_t LeastWork = 100;

static bool walksArray(Instruction &I, ScalarEvolution &SE) {
  Value *Address = getLoadStorePointerOperand(&I);
  return Address &&
         SCEVExprContains(SE.getSCEV(Address), IsaPred<SCEVAddRecExpr>);
}

static bool needsCall(const Instruction &I) {
  return isOpaqueCall(I) &&
         !(isa<CallInst>(I) && onlySetsErrno(cast<CallInst>(I)));
}

/// Whether \p L, an innermost loop, looks like work for vectors.
static bool looksVectorizable(const Loop &L, ScalarEvolution &SE) {
  bool WalksArray = false, UsesMemory = false;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      if (needsCall(I) || I.isVolatile() || I.isAtomic())
        return false;
      WalksArray = WalksArray || walksArray(I, SE);
      UsesMemory |= I.mayReadOrWriteMemory();
    }
  // Pure arithmetic may run for several iterations of the loop around it.
  const Loop *Outer = UsesMemory ? nullptr : L.getParentLoop();
  return (WalksArray || SE.hasLoopInvariantBackedgeTakenCount(&L) ||
          (Outer && SE.hasLoopInvariantBackedgeTakenCount(Outer))) &&
         !isVectorizedByHand(L);
}

/// Whether \p L reads what it stored some unknown number of iterations before,
/// as a delay line does. A wider load would more often straddle two stores that
/// are still on their way, and wait for them.
static bool readsDelayed(const Loop &L, ScalarEvolution &SE) {
  SmallVector<const SCEV *> Loads, Stores;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (Value *Address = getLoadStorePointerOperand(&I))
        (isa<LoadInst>(I) ? Loads : Stores).push_back(SE.getSCEV(Address));
  // What is updated in place is another part of the array.
  erase_if(Loads, [&](const SCEV *Load) { return is_contained(Stores, Load); });
  const SCEV *Last = SE.getBackedgeTakenCount(&L);
  auto IsDelay = [&](const SCEV *Elements) {
    return SE.isLoopInvariant(Elements, &L) && !isa<SCEVAddRecExpr>(Elements) &&
           (isa<SCEVCouldNotCompute>(Last) ||
            !SE.computeConstantDifference(
                Elements,
                SE.getTruncateOrZeroExtend(Last, Elements->getType())));
  };
  return any_of(Stores, [&](const SCEV *Store) {
    const SCEV *Step = nullptr, *Elements = nullptr;
    return match(Store, m_scev_AffineAddRec(m_SCEV(), m_SCEV(Step),
                                            m_SpecificLoop(&L))) &&
           isa<SCEVConstant>(Step) && any_of(Loads, [&](const SCEV *Load) {
             return match(
                        SE.getMinusSCEV(Store, Load),
                        m_scev_Mul(m_scev_Specific(Step), m_SCEV(Elements))) &&
                    IsDelay(Elements);
           });
  });
}

static bool mayGain(const CpuLevel &Level, const Loop &L) {
  return any_of(L.blocks(), [&](const BasicBlock *BB) {
    return any_of(*BB,
                  [&](const Instruction &I) { return Level.MayGain(I, L); });
  });
}

namespace {

/// Takes the largest scopes that are mostly candidates, from the top down.
class ScopeFinder {
public:
  ScopeFinder(Function &F, FunctionAnalysisManager &FAM)
      : F(F), FAM(FAM), Levels(levelsAbove(F)) {}

  SmallVector<Scope, 1> run() &&;

private:
  void findCandidates();
  Error checkCandidate(const Loop &L, const TimeShares &Shares);
  /// Null unless candidates make up enough of \p Nest, or else of the function.
  std::optional<Scope> scopeAround(Loop *Nest) const;
  Error planGuard(Scope &S) const;
  Error planNest(Scope &S) const;
  void search(Loop &Nest);

  Function &F;
  FunctionAnalysisManager &FAM;
  SmallVector<const CpuLevel *, 3> Levels;
  /// The innermost loops that may gain.
  SmallPtrSet<const Loop *, 8> Candidates;
  SmallVector<Scope, 1> Found;
};

} // namespace

static void remarkRefused(const Loop &L, Error Refusal) {
  Remark(Transformation::Dispatch, L, std::move(Refusal)) << "no version made";
}

Error ScopeFinder::checkCandidate(const Loop &L, const TimeShares &Shares) {
  if (Error Refusal = checkMayHaveVersions(F, FAM))
    return Refusal;
  if (Error Refusal = checkScalarLoop(L, FAM))
    return Refusal;
  if (Levels.front()->IsUsual && !ignoresCosts() &&
      readsDelayed(L, FAM.getResult<ScalarEvolutionAnalysis>(F)))
    return refuse(Reason::NoGainFromExtensions);
  return checkWorthPlanning(
      L, kernelWeightOf(L) *
             (L.isOutermost()
                  ? Shares.of(L)
                  : std::max(Shares.of(L), Shares.ofNests(L.getParentLoop()))));
}

void ScopeFinder::findCandidates() {
  std::optional<TimeShares> Shares;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!L->isInnermost() ||
        none_of(Levels,
                [&](const CpuLevel *Level) { return mayGain(*Level, *L); }) ||
        !looksVectorizable(*L, FAM.getResult<ScalarEvolutionAnalysis>(F)))
      continue;
    if (!Shares)
      Shares.emplace(F, FAM);
    if (Error Refusal = checkCandidate(*L, *Shares))
      remarkRefused(*L, std::move(Refusal));
    else
      Candidates.insert(L);
  }
}

std::optional<Scope> ScopeFinder::scopeAround(Loop *Nest) const {
  auto &All = FAM.getResult<LoopAnalysis>(F);
  SmallVector<Loop *> Loops(Nest ? Nest->getLoopsInPreorder()
                                 : All.getLoopsInPreorder());
  size_t Size = Nest ? sizeOf(*Nest) : F.getInstructionCount();
  auto Own =
      filter_to_vector(Loops, [&](Loop *L) { return Candidates.contains(L); });
  size_t Useful = 0;
  for (Loop *L : Own)
    Useful += sizeOf(*L);
  if (Own.empty() || Size - Useful > std::max(Useful, SmallRemainder))
    return std::nullopt;
  Scope S;
  S.Nest = Nest;
  S.Subject = Own.front();
  for (const Loop *L : Own)
    S.KernelWeight = std::max(S.KernelWeight, kernelWeightOf(*L));
  S.Levels = filter_to_vector<3>(Levels, [&](const CpuLevel *Level) {
    return any_of(Own, [&](Loop *L) { return mayGain(*Level, *L); });
  });
  if (!Nest && S.Levels.back()->IsScalable &&
      any_of(instructions(F), isOpaqueCall))
    return std::nullopt;
  return S;
}

Error ScopeFinder::planGuard(Scope &S) const {
  constexpr unsigned MostCountCost = 8;
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  Loop &L = *S.Nest;
  if (!L.isInnermost() || ignoresCosts())
    return Error::success();

  const SCEV *Backedges = SE.getBackedgeTakenCount(&L);
  Instruction *Entry = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(SE, "count");
  // Expanding what another loop computed would give that loop a new result.
  auto IsFromOtherLoop = [&](const SCEV *Part) {
    const Loop *From = nullptr;
    if (const auto *Step = dyn_cast<SCEVAddRecExpr>(Part))
      From = Step->getLoop();
    else if (const auto *Opaque = dyn_cast<SCEVUnknown>(Part))
      if (const auto *I = dyn_cast<Instruction>(Opaque->getValue()))
        From = FAM.getResult<LoopAnalysis>(F).getLoopFor(I->getParent());
    return From && !From->contains(&L);
  };
  if (isa<SCEVCouldNotCompute>(Backedges) ||
      SCEVExprContains(Backedges, IsFromOtherLoop) ||
      !Expander.isSafeToExpandAt(Backedges, Entry) ||
      Expander.isHighCostExpansion(Backedges, &L, MostCountCost,
                                   &FAM.getResult<TargetIRAnalysis>(F), Entry))
    return refuse(Reason::MayBeShort);
  // Fewer iterations than this would not fill one vector.
  constexpr uint64_t LeastIterations = 8;
  uint64_t Iterations = std::max(LeastWork / sizeOf(L), LeastIterations);
  if (likelyTripBound(L, SE) < Iterations ||
      SE.getUnsignedRangeMax(Backedges).ult(Iterations - 1))
    return refuse(Reason::FewIterations);
  S.LeastBackedges = Iterations - 1;
  return Error::success();
}

Error ScopeFinder::planNest(Scope &S) const {
  if (Found.size() == MaxRewritesInFunction)
    return refuse(Reason::TooManyLoops);
  if (Error Refusal = checkSameResults(S.Nest->getBlocks(), FAM))
    return Refusal;
  if (hasPragma(*S.Nest))
    return refuse(Reason::LoopPragma);
  // That loop can compute several sums at once, unless it has a call.
  if (const Loop *Outer = S.Nest->getParentLoop();
      Outer && any_of(*Outer, [](const Loop *L) { return hasStrictSum(*L); }))
    return refuse(Reason::LatencyBound);
  if (Error Refusal = planOutlining(S))
    return Refusal;
  return planGuard(S);
}

void ScopeFinder::search(Loop &Nest) {
  if (std::optional<Scope> S = scopeAround(&Nest)) {
    Error Refusal = planNest(*S);
    if (!Refusal)
      return Found.push_back(std::move(*S));
    if (Nest.isInnermost())
      return remarkRefused(Nest, std::move(Refusal));
    consumeError(std::move(Refusal));
  }
  for (Loop *Inner : Nest)
    search(*Inner);
}

SmallVector<Scope, 1> ScopeFinder::run() && {
  if (!Levels.empty())
    findCandidates();
  if (Candidates.empty())
    return {};
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  if (std::optional<Scope> Whole = scopeAround(nullptr);
      Whole && canCopyWhole(F, FAM))
    return {std::move(*Whole)};
  canonicalizeLoops(F, FAM);
  BISHENG_ASSERT(FAM.getCachedResult<LoopAnalysis>(F) == &Loops,
                 "the candidates are still the function's loops");
  for (Loop *Nest : reverse(Loops))
    search(*Nest);
  return std::move(Found);
}

SmallVector<Scope, 1> bisheng::findScopes(Function &F,
                                          FunctionAnalysisManager &FAM) {
  return ScopeFinder(F, FAM).run();
}
