//===- Dispatch.cpp - Versions of loops for newer processors --------------===//
//
//   void f(...) {                 void f(...) {
//     prepare();                    prepare();
//     for (i = 0; i < n; i++)  ->   if (n >= 16 && level >= 1)
//       a[i] = b[i] * k;              f.avx2(a, b, k, n);
//     finish();                     else
//   }                                 for (i = 0; i < n; i++) ...
//                                   finish();
//                                 }
//
// Only the vectorizers know what they can make of an extension. So a version is
// made, sent through them, and then kept or erased by the code that came out.
// The function itself is not changed until one is kept.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Dispatch/Dispatch.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Loop/Dispatch/Detector.h"
#include "bisheng-passes/Loop/Dispatch/EmptyMasks.h"
#include "bisheng-passes/Loop/Dispatch/Gain.h"
#include "bisheng-passes/Loop/Dispatch/HeldRemarks.h"
#include "bisheng-passes/Loop/Dispatch/Hooks.h"
#include "bisheng-passes/Loop/Dispatch/Install.h"
#include "bisheng-passes/LoopUtils/Interleaving.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

using Vectorizer = function_ref<void(Function &)>;
using Versions = SmallVector<Version, 1>;

/// On a version whose vectors are wider than the baseline's, while it is
/// optimized.
static constexpr StringLiteral WiderAttribute = "bisheng-wider";

/// Such a loop fills a register with its narrow elements only if it is
/// interleaved.
static bool widensElements(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *BB) {
    return any_of(*BB, [](const Instruction &I) {
      return isa<LoadInst>(I) && I.getType()->isIntegerTy() &&
             I.getType()->getIntegerBitWidth() < 32 &&
             any_of(I.users(), IsaPred<ZExtInst, SExtInst>);
    });
  });
}

/// For the short runs that our loops leave to it, LLVM would make code with a
/// branch for each lane, where the baseline has a scalar loop.
static bool accessesUnderTest(const Loop &L) {
  return L.getNumBlocks() > 1 ||
         any_of(*L.getHeader(), [](const Instruction &I) {
           return isa<SelectInst>(I) && I.getType()->isPointerTy();
         });
}

// The baseline takes two vectors at a time. With one of twice the width, a
// version leaves no more to scalar code and passes the same overlap checks.
PreservedAnalyses
bisheng::vectorizeVersion(Function &F, FunctionAnalysisManager &FAM,
                          function_ref<PreservedAnalyses()> Vectorize) {
  constexpr unsigned LongTrips = 256;
  if (!F.hasFnAttribute(WiderAttribute))
    return Vectorize();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  auto MayBeShort = [&](Loop *L) {
    unsigned Trips = SE.getSmallConstantTripCount(L);
    if (!Trips && F.hasProfileData())
      Trips = getLoopEstimatedTripCount(L).value_or(0);
    return L->isInnermost() && Trips < LongTrips && !widensElements(*L);
  };
  auto Loops = FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder();
  for (Loop *L : Loops)
    if (L->isInnermost() && accessesUnderTest(*L) &&
        getBooleanLoopAttribute(L, RewrittenTag))
      addStringMetadataToLoop(L, VectorizedTag, 1);
  return withoutInterleaving(filter_to_vector(Loops, MayBeShort), Vectorize);
}

uint64_t bisheng::iterationsToRepayChecks(const Loop &L, uint64_t Estimate,
                                          unsigned Lanes) {
  if (!L.getHeader()->getParent()->hasFnAttribute(WiderAttribute))
    return Estimate;
  return std::min<uint64_t>(
      Estimate, std::max<uint64_t>(alignDown(Estimate / 2, Lanes), Lanes));
}

/// Returns the versions of \p S that pay, each over the one before it.
static Versions tryLevels(Function &F, const Scope &S, const TimeShares &Shares,
                          FunctionAnalysisManager &FAM, Vectorizer Vectorize) {
  // Wider vectors do the most for arithmetic, so its weight counts twice.
  double Share = S.KernelWeight * S.KernelWeight * Shares.within(S.Nest);
  Versions Kept;
  for (const CpuLevel *Level : S.Levels) {
    Version V = makeVersion(F, S, *Level, FAM);
    Shares.passOn(*V.Code, S.Nest);
    if (Level->IsUsual)
      V.Code->addFnAttr(WiderAttribute);

    RemarkList Remarks =
        holdRemarks(F.getContext(), [&] { Vectorize(*V.Code); });
    V.Code->removeFnAttr(WiderAttribute);
    Expected<double> Saving =
        checkGain(V, Kept.empty() ? F : *Kept.back().Code, Share, FAM);
    FAM.clear(*V.Code, V.Code->getName());
    if (!Saving) {
      Remark(Transformation::Dispatch, *S.Subject, Saving.takeError())
          << "no version for " << ore::NV("Level", Level->Name);
      V.Code->eraseFromParent();
      continue;
    }
    Remark(Transformation::Dispatch, *S.Subject, "Versioned")
        << "made a version of the " << (S.Nest ? "loop" : "function") << " for "
        << ore::NV("Level", Level->Name) << ", which should save "
        << ore::NV("Percent", unsigned(100 * *Saving)) << "%";
    printRemarks(F.getContext(), Remarks);
    skipEmptyMasks(*V.Code);
    Kept.push_back(V);
  }
  return Kept;
}

/// Returns whether \p F got a version.
static bool addVersions(Function &F, FunctionAnalysisManager &FAM,
                        Vectorizer Vectorize) {
  if (!isEnabled(F, Transformation::Dispatch) || F.hasOptNone() ||
      F.hasAvailableExternallyLinkage())
    return false;
  SmallVector<Scope, 1> Scopes = findScopes(F, FAM);
  if (Scopes.empty())
    return false;
  TimeShares Shares(F, FAM);
  SmallVector<std::tuple<const Scope *, Versions, Value *>> Chosen;
  for (const Scope &S : Scopes)
    if (Versions Kept = tryLevels(F, S, Shares, FAM, Vectorize); !Kept.empty())
      Chosen.emplace_back(&S, std::move(Kept), emitGuard(S, FAM));
  if (Chosen.empty())
    return false;
  for (auto &[S, Kept, Guard] : Chosen)
    install(F, *S, Kept, Guard);
  // Its IR may be compiled again.
  disableIn(F, setOf(Transformation::Dispatch));
  FAM.invalidate(F, PreservedAnalyses::none());
  return true;
}

void bisheng::vectorizeWithVersions(Module &M, FunctionAnalysisManager &FAM,
                                    Vectorizer Vectorize) {
  Function *User = nullptr;
  // Our passes erase declarations, but no definition.
  for (Function *F :
       filter_to_vector(make_pointer_range(M), [](Function *Each) {
         return !Each->isDeclaration();
       })) {
    if (addVersions(*F, FAM, Vectorize))
      User = F;
    Vectorize(*F);
  }
  if (User)
    linkDetector(*User);
}
