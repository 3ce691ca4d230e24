//===- CodePrefetch.cpp - Fetches a callee before its call ----------------===//
//
//   ...                       prfm plil1keep, [&handle]
//   handle(Event);      =>    ...
//                             handle(Event);
//
// A callee has left the instruction cache if more code than fits there runs
// between two of its calls. A profile's summary tells how much: all the code
// that runs as often as the callee does, and a share of what runs less often.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/Costs.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;

/// The code that one of a profile's counters stands for.
static constexpr uint64_t CounterBytes = 32;
/// In instructions before the call: what hides a part of a miss, and all of it.
static constexpr unsigned LeastLead = 8;
static constexpr unsigned AmpleLead = 32;

/// The bytes of code that run between two runs of something with \p Count.
static double codeBetweenRuns(uint64_t Count, ProfileSummary &Summary) {
  double Bytes = 0;
  uint64_t Hotter = 0;
  for (const ProfileSummaryEntry &Entry : Summary.getDetailedSummary()) {
    Bytes += double(CounterBytes * (Entry.NumCounts - Hotter)) *
             std::min(double(Entry.MinCount) / double(Count), 1.0);
    Hotter = Entry.NumCounts;
  }
  return Bytes;
}

/// A place ahead of \p Call that runs about as often, and not for long.
static Instruction *placeBefore(CallBase &Call, FunctionAnalysisManager &FAM) {
  Function &F = *Call.getFunction();
  auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(F);
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  Instruction *Place = &Call;
  unsigned Lead = 0;
  while (Lead < AmpleLead) {
    Instruction *Earlier = Place->getPrevNode();
    if (!Earlier || isa<PHINode, AllocaInst>(Earlier) || Earlier->isEHPad()) {
      DomTreeNode *Above =
          FAM.getResult<DominatorTreeAnalysis>(F)[Place->getParent()]
              ->getIDom();
      if (!Above ||
          Loops.getLoopFor(Above->getBlock()) !=
              Loops.getLoopFor(Call.getParent()) ||
          Above->getBlock()->getTerminator()->isEHPad() ||
          Frequencies.getBlockFreq(Above->getBlock()).getFrequency() / 2 >
              Frequencies.getBlockFreq(Call.getParent()).getFrequency())
        break;
      Earlier = Above->getBlock()->getTerminator();
    }
    Place = Earlier;
    Lead += isRealCall(*Place) ? AmpleLead : 1;
  }
  return Lead >= LeastLead ? Place : nullptr;
}

static Expected<Instruction *> planFor(CallBase &Call, uint64_t Count,
                                       ProfileSummary &Summary,
                                       FunctionAnalysisManager &FAM) {
  const Function &Callee = *Call.getCalledFunction();
  if (Callee.hasProfileData())
    Count = std::max(Count, Callee.getEntryCount()->getCount());
  if (codeBetweenRuns(Count, Summary) < costs::InstructionCacheBytes ||
      &Callee == Call.getCaller())
    return refuse(Reason::StaysInCache);
  if (Instruction *Place = placeBefore(Call, FAM))
    return Place;
  return refuse(Reason::NoTimeToFetch);
}

PreservedAnalyses CodePrefetchPass::run(Module &M, ModuleAnalysisManager &MAM) {
  auto &Profile = MAM.getResult<ProfileSummaryAnalysis>(M);
  std::unique_ptr<ProfileSummary> Summary(
      ProfileSummary::getFromMD(M.getProfileSummary(/*IsCS=*/false)));
  if (!hasCodePrefetch(M.getTargetTriple()) || !Summary)
    return PreservedAnalyses::all();
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();

  SmallVector<std::pair<Instruction *, Function *>> Fetches;
  for (Function &F : M) {
    if (!F.hasProfileData() || F.isDeclarationForLinker() || F.hasOptSize() ||
        !isEnabled(F, Transformation::CodePrefetch))
      continue;

    for (Instruction &I : instructions(F)) {
      Function *Callee =
          isRealCall(I) ? cast<CallBase>(I).getCalledFunction() : nullptr;
      if (!Callee || Callee->isIntrinsic() || !Callee->isDSOLocal())
        continue;
      uint64_t Count = FAM.getResult<BlockFrequencyAnalysis>(F)
                           .getBlockProfileCount(I.getParent())
                           .value_or(0);
      if (!Count || !Profile.isHotCount(Count))
        continue;
      Expected<Instruction *> Place =
          planFor(cast<CallBase>(I), Count, *Summary, FAM);
      if (Place) {
        Fetches.emplace_back(*Place, Callee);
        Remark(Transformation::CodePrefetch, I, "Prefetched")
            << "prefetched '" << ore::NV("Callee", Callee) << "'";
        continue;
      }
      Remark(Transformation::CodePrefetch, I, Place.takeError())
          << "'" << ore::NV("Callee", Callee) << "' not prefetched";
    }
  }

  constexpr unsigned KeepInAllCaches = 3;
  constexpr unsigned InstructionCache = 0;
  for (auto [Place, Callee] : Fetches) {
    IRBuilder<> B(Place);
    B.CreateIntrinsic(Intrinsic::prefetch, Callee->getType(),
                      {Callee, B.getInt32(0), B.getInt32(KeepInAllCaches),
                       B.getInt32(InstructionCache)});
  }
  return Fetches.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
