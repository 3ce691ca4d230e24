//===- UseProbes.cpp - Optimizes for what the probes found ----------------===//
//
//   for (i = 0; i < n; i++)            if (order == 8)
//     for (k = 0; k < order; k++)  ->    for (i = 0; i < n; i++)
//       s[i] += c[k] * x[i - k];           for (k = 0; k < 8; k++) ...
//                                      else the loop as it was
//
// Later passes then unroll or vectorize for the constant.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/Predictability.h"
#include "bisheng-passes/Analysis/PublicValues.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Versioning.h"
#include "bisheng-passes/Profile/Passes.h"
#include "bisheng-passes/Profile/Sites.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/ProfileData/InstrProfReader.h"
#include <numeric>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::probes;

/// A value is usual if a loop is entered with it this often.
static constexpr double UsualShare = 0.9;

/// The misses, for each run of a branch, above and below which it counts as
/// unpredictable and as predictable. A coin gives about 0.3.
static constexpr double ManyMisses = 0.12, FewMisses = 0.02;
/// The predictors first have to learn each history.
static constexpr uint64_t FewestRuns = 10000;

static void tag(Instruction &I, StringRef Name, ArrayRef<uint64_t> Numbers) {
  SmallVector<Metadata *, 2> Parts;
  for (uint64_t Number : Numbers)
    Parts.push_back(ConstantAsMetadata::get(
        ConstantInt::get(Type::getInt64Ty(I.getContext()), Number)));
  I.setMetadata(Name, MDNode::get(I.getContext(), Parts));
}

/// Removes the tag, and returns its numbers.
static SmallVector<uint64_t, 2> takeTag(Instruction &I, StringRef Name) {
  SmallVector<uint64_t, 2> Numbers;
  if (MDNode *Tag = I.getMetadata(Name)) {
    for (const MDOperand &Part : Tag->operands())
      Numbers.push_back(mdconst::extract<ConstantInt>(Part)->getZExtValue());
    I.setMetadata(Name, nullptr);
  }
  return Numbers;
}

PreservedAnalyses ReadProbesPass::run(Module &M,
                                      ModuleAnalysisManager &MAM) const {
  auto Reader = expectedToOptional(
      IndexedInstrProfReader::create(ProfilePath, *vfs::getRealFileSystem()));
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  for (Function &F : M) {
    if (!Reader || F.isDeclaration())
      continue;
    // Most profiles have no probes, and finding the sites takes analyses.
    auto Any = (*Reader)->getInstrProfRecord(
        getIRPGOFuncName(F) + ProbesSuffix.str(), 0);
    if (InstrProfError::take(Any.takeError()).first ==
        instrprof_error::unknown_function)
      continue;
    Sites Own(F, FAM);
    auto Record =
        expectedToOptional((*Reader)->getInstrProfRecord(Own.Name, Own.Hash));
    if (!Record || Record->Counts.size() != Own.counters())
      continue;
    ArrayRef<uint64_t> Counts = Record->Counts;
    for (auto [Index, Choice] : enumerate(Own.Choices))
      tag(*Choice, MissesTag, Counts[Sites::counterOfChoice(Index)]);
    for (auto [Index, Site] : enumerate(Own.Values)) {
      ArrayRef<uint64_t> Seen =
          Counts.slice(Own.firstCounterOfValue(Index), LargestValue + 1);
      const uint64_t *Most = max_element(Seen.drop_front());
      double All = std::accumulate(Seen.begin(), Seen.end(), 0.0);
      if (*Most && (ignoresCosts() || double(*Most) >= UsualShare * All))
        tag(*cast<Instruction>(Site.Where->getUser()), UsualTag,
            {Site.Where->getOperandNo(), uint64_t(Most - Seen.begin())});
    }
  }
  return PreservedAnalyses::all();
}

static void markChoices(Function &F, FunctionAnalysisManager &FAM) {
  for (Instruction &I : instructions(F)) {
    SmallVector<uint64_t, 2> Misses = takeTag(I, MissesTag);
    if (Misses.empty() || !isEnabled(F, Transformation::Branchless))
      continue;
    uint64_t Runs = FAM.getResult<BlockFrequencyAnalysis>(F)
                        .getBlockProfileCount(I.getParent())
                        .value_or(0);
    if (Runs < FewestRuns)
      continue;
    double Rate = double(Misses.front()) / double(Runs);
    if (Rate <= FewMisses) {
      setPredictability(I, Predictability::High);
    } else if (Rate >= ManyMisses) {
      setPredictability(I, Predictability::Low);
      Remark(Transformation::Branchless, I, "Measured")
          << "the profile shows that this test is hard to predict (missed: "
          << ore::NV("Percent", int(100 * Rate)) << "%)";
    }
  }
}

static MapVector<Loop *, KnownValues> usualValues(Function &F,
                                                  LoopInfo &Loops) {
  MapVector<Loop *, KnownValues> Found;
  for (Instruction &I : instructions(F))
    if (SmallVector<uint64_t, 2> Tag = takeTag(I, UsualTag); !Tag.empty()) {
      // A phi may have changed since it was tagged. That only spoils the guess.
      Value *V = Tag[0] < I.getNumOperands() ? I.getOperand(Tag[0]) : nullptr;
      if (!V || !V->getType()->isIntegerTy() || isa<Constant>(V))
        continue;
      if (Loop *L = loopToVersion(Loops.getLoopFor(I.getParent()), *V))
        Found[L][V] = Tag[1];
    }
  return Found;
}

/// Drops from \p Usual what may not be tested.
static Error checkVersion(Loop &L, KnownValues &Usual,
                          const ProfileSummaryInfo &Profile,
                          FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  if (Error Refusal = checkScalarLoop(L, FAM))
    return Refusal;
  if (!canVersion(L))
    return refuse(Reason::ControlFlow);
  auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(F);
  if (!ignoresCosts() && none_of(L.blocks(), [&](BasicBlock *BB) {
        return Profile.isHotBlock(BB, &Frequencies);
      }))
    return refuse(Reason::NotWorthItsSize);
  PublicValues Public(L, L.getBlocks(),
                      FAM.getResult<ScalarEvolutionAnalysis>(F));
  Usual.remove_if(
      [&](const auto &Each) { return !Public.contains(Each.first); });
  return Usual.empty() ? refuse(Reason::MayBeSecret) : Error::success();
}

static void versionLoops(Function &F, const ProfileSummaryInfo &Profile,
                         FunctionAnalysisManager &FAM) {
  canonicalizeLoops(F, FAM);
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  MapVector<Loop *, KnownValues> Usual = usualValues(F, Loops);
  SmallVector<Loop *> Chosen;
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (!Usual.contains(L) || !isEnabled(F, Transformation::LoopVersion) ||
        !isDisjointFrom(*L, Chosen))
      continue;
    if (Error Refusal = checkVersion(*L, Usual[L], Profile, FAM))
      Remark(Transformation::LoopVersion, *L, std::move(Refusal))
          << "no version for the loop's usual count or stride";
    else
      Chosen.push_back(L);
  }
  for (Loop *L : Chosen) {
    Remark(Transformation::LoopVersion, *L, "UsualValue")
        << "made a version of the loop for its usual count or stride, "
        << ore::NV("Value", Usual[L].front().second);
    versionForValues(*L, Usual[L]);
  }
  FAM.invalidate(F, PreservedAnalyses::none());
}

PreservedAnalyses UseProbesPass::run(Module &M, ModuleAnalysisManager &MAM) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  auto &Profile = MAM.getResult<ProfileSummaryAnalysis>(M);
  Profile.refresh();
  bool Changed = false;
  for (Function &F : M) {
    markChoices(F, FAM);
    if (any_of(instructions(F),
               [](Instruction &I) { return I.hasMetadata(UsualTag); })) {
      versionLoops(F, Profile, FAM);
      Changed = true;
    }
  }
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}
