//===- FixedTripPass.cpp - Vectorize short loops of a fixed length --------===//
//
//   for (i = 0; i < 4; i++, p += stride) {      load p's four rows;
//     t[i]     = p[0] + p[3];                   transpose them to c0 ... c3;
//     t[4 + i] = p[1] - p[2];             ->    t[0:4] = c0 + c3;
//   }                                           t[4:8] = c1 - c2;
//
// LLVM unrolls such a loop, and its SLP vectorizer then neither transposes nor
// checks arrays for overlap. The plans are those of Vectorize/, with chunks
// that divide the loop, so that nothing is left over.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/FixedTrip/FixedTrip.h"
#include "bisheng-passes/Loop/Vectorize/CodeSize.h"
#include "bisheng-passes/Loop/Vectorize/LLVMVectorizers.h"
#include "bisheng-passes/Loop/Vectorize/Thresholds.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Kept.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

bool bisheng::isFixedTrip(const Loop &L, ScalarEvolution &SE) {
  if (!L.isInnermost() || !L.isLoopSimplifyForm() ||
      L.getExitingBlock() != L.getLoopLatch() ||
      !isa<BranchInst>(L.getLoopLatch()->getTerminator()) || isTransformed(L))
    return false;
  unsigned Trips = SE.getSmallConstantTripCount(&L);
  return Trips && Trips % 4 == 0 && Trips <= MaxFixedTrips;
}

const Value *bisheng::objectOf(const Node &Access) {
  return getUnderlyingObject(getLoadStorePointerOperand(Access.Origin));
}

/// Whether the loop takes several rows of a local array, as one pass of a
/// transform does. The other pass is then a fixed-trip loop too.
static bool isPassOfTransform(const Plan &P) {
  SmallPtrSet<const Value *, 4> Read;
  SmallPtrSet<const Value *, 4> Written;
  return any_of(P.G.Effects, [&](const Node *N) {
    return N->isAccess() && isa<AllocaInst>(objectOf(*N)) &&
           (N->Width > 1 || !(N->Kind == Node::Load ? Read : Written)
                                 .insert(objectOf(*N))
                                 .second);
  });
}

bool bisheng::needsUs(const Plan &P) {
  // From this many iterations LLVM's vectorizer checks for overlap too, unless
  // the loop is so small that it has been unrolled.
  constexpr unsigned FewestCheckedTrips = 16;
  constexpr size_t MostUnrolled = 330;
  bool LLVMMayVectorize = P.FixedTrips >= FewestCheckedTrips &&
                          P.FixedTrips * sizeOf(P.Cx.L) > MostUnrolled &&
                          !awkwardNodes(P) &&
                          !P.Used.count(Transformation::TableShuffle);
  return (P.mayDecline() && !LLVMMayVectorize) || P.GuessedBits ||
         isPassOfTransform(P) || P.transposes();
}

/// Whether the function has elements of \p Access's array in registers, as a
/// cipher has its state. They could not stay there beside a loop.
static bool isUsedByElement(const Plan &P, const Node &Access) {
  constexpr size_t MostUsesFollowed = 300;
  const Value *Object = objectOf(Access);
  bool IsLocal = isa<AllocaInst>(Object);
  if (!Object->hasUseList() || (!IsLocal && Access.Kind == Node::Store))
    return false;
  SmallVector<const Value *> Places = {Object};
  size_t Uses = 0;
  while (!Places.empty())
    for (const User *U : Places.pop_back_val()->users()) {
      if (++Uses > MostUsesFollowed)
        return true;
      if (const auto *GEP = dyn_cast<GEPOperator>(U)) {
        if (GEP->hasAllConstantIndices())
          Places.push_back(GEP);
        continue;
      }
      const auto *I = dyn_cast<Instruction>(U);
      if (I && I->getFunction() == &P.Cx.F && !P.Cx.L.contains(I) &&
          (isa<StoreInst>(I) || (IsLocal && isa<LoadInst>(I))) &&
          getLoadStoreType(I) == Access.Ty)
        return true;
    }
  return false;
}

bool bisheng::usesScalarArray(const Plan &P) {
  return !ignoresCosts() && any_of(P.G.Effects, [&](const Node *N) {
    return N->isAccess() && isUsedByElement(P, *N);
  });
}

void bisheng::remarkFixedTripRefused(const Loop &L, Error Refusal) {
  Remark(Transformation::SmallBlock, L, std::move(Refusal))
      << "block left to LLVM";
}

/// Where the loop around a fixed-trip loop goes on from the pointer that the
/// fixed-trip loop left, ScalarEvolution sees its step only if that is computed
/// beforehand.
static void revealWalksOverRows(LoopContext &Cx, TargetLibraryInfo &Library) {
  formLCSSARecursively(*Cx.L.getOutermostLoop(), Cx.DT, &Cx.LI, &Cx.SE);
  SCEVExpander Expander(Cx.SE, "next.row");
  Expander.disableCanonicalMode();
  SmallVector<WeakTrackingVH, 16> Unused;
  if (rewriteLoopExitValues(&Cx.L, &Cx.LI, &Library, &Cx.SE, &Cx.TTI, Expander,
                            &Cx.DT, AlwaysRepl, Unused))
    Cx.SE.forgetTopmostLoop(&Cx.L);
}

static Error vectorize(Loop &L, bool WasKept, FunctionAnalysisManager &FAM,
                       std::optional<TimeShares> &Shares) {
  Function &F = *L.getHeader()->getParent();
  if (Error Refusal = checkEligibility(L, FAM))
    return Refusal;
  if (!Shares)
    Shares.emplace(F, FAM);
  LoopContext Cx(L, FAM);
  formLCSSA(L, Cx.DT, &Cx.LI, &Cx.SE);
  if (WasKept && L.getParentLoop())
    revealWalksOverRows(Cx, FAM.getResult<TargetLibraryAnalysis>(F));
  Planner Search(Cx, Stage::OnFixedTrips);
  Expected<Plans> All = Search.run();
  if (!All)
    return All.takeError();
  const Plan &P = *All->front();
  if (!WasKept && !needsUs(P))
    return refuse(Reason::LeftToLLVM);
  // Its neighbours may have been unrolled since it was kept.
  if (WasKept && usesScalarArray(P))
    return refuse(Reason::UsedByElement);
  if (Error Refusal = checkSurvivesStall(P))
    return Refusal;
  if (Error Refusal = checkFixedTripWorthItsSize(P, Shares->of(L)))
    return Refusal;
  remarkVectorized(*All);
  rewriteFixedTrip(P, FAM);
  return Error::success();
}

/// Does what LLVM would have done with the fixed-trip loops that were kept in
/// vain.
static void catchUp(Function &F, FunctionAnalysisManager &FAM) {
  FunctionPassManager FPM;
  FPM.addPass(createFunctionToLoopPassAdaptor(LoopFullUnrollPass()));
  FPM.addPass(SROAPass(SROAOptions::PreserveCFG));
  FPM.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  FPM.run(F, FAM);
}

PreservedAnalyses FixedTripPass::run(Function &F,
                                     FunctionAnalysisManager &FAM) {
  SmallPtrSet<BasicBlock *, 8> Kept;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (L->isInnermost() && isKept(*L, KeptAs::Block))
      Kept.insert(L->getHeader());
    release(*L, KeptAs::Block);
  }
  PreservedAnalyses Preserved = PreservedAnalyses::all();
  SmallVector<WeakVH> Headers;
  if (isEnabled(F, Transformation::SmallBlock)) {
    Preserved = simplifyLoops(F, FAM);
    for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
      if (L->isInnermost())
        Headers.emplace_back(L->getHeader());
  }

  unsigned Rewrites = 0;
  std::optional<TimeShares> Shares;
  // The last goes first, while what it reads is still stored by scalar code.
  for (Value *Handle : reverse(Headers)) {
    auto *Header = cast_if_present<BasicBlock>(Handle);
    Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(Header);
    if (!L || !isFixedTrip(*L, FAM.getResult<ScalarEvolutionAnalysis>(F)))
      continue;
    Preserved.intersect(PreservedAnalyses::allInSet<CFGAnalyses>());
    if (Error Refusal =
            Rewrites == MaxRewritesInFunction
                ? refuse(Reason::TooManyLoops)
                : vectorize(*L, Kept.contains(Header), FAM, Shares)) {
      remarkFixedTripRefused(*L, std::move(Refusal));
      continue;
    }
    ++Rewrites;
    Kept.erase(Header);
    EliminateUnreachableBlocks(F);
    FAM.invalidate(F, PreservedAnalyses::none());
  }
  if (!Kept.empty())
    catchUp(F, FAM);
  else if (Rewrites)
    EarlyCSEPass(/*UseMemorySSA=*/true).run(F, FAM);
  return Rewrites || !Kept.empty() ? PreservedAnalyses::none() : Preserved;
}
