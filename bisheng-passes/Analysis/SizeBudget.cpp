//===- SizeBudget.cpp - Whether a gain is worth its code ------------------===//

#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

static cl::opt<unsigned> Allowance(
    "bisheng-size-allowance", cl::init(4000),
    cl::desc("The bytes by which a function may grow to save all of its time"));

static constexpr double NestBonus = 1.5;

/// A share of main, with all that was inlined into it, is a share of the whole
/// program, and a program has only one such function to grow.
static constexpr double WeightOfMain = 8;

/// The time of a call, in instructions.
static constexpr double CallTime = 30;

static constexpr double InstructionBytes = 5;

/// Where the source has vector loops, its scalar ones do what those leave over.
static constexpr double LeftoverShare = 0.1;

static bool isVectorizedByHand(const Loop &L) {
  return !getBooleanLoopAttribute(&L, VectorizedTag) &&
         !getBooleanLoopAttribute(&L, RewrittenTag) && L.isInnermost() &&
         any_of(L.blocks(), [](const BasicBlock *BB) {
           return any_of(*BB, [](const Instruction &I) {
             return isa<BinaryOperator, LoadInst>(I) &&
                    I.getType()->isVectorTy() &&
                    I.getType()->getPrimitiveSizeInBits().getKnownMinValue() >=
                        128;
           });
         });
}

TimeShares::TimeShares(Function &F, FunctionAnalysisManager &FAM) {
  auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(F);
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  double Total = 0;
  for (const BasicBlock &BB : F) {
    double Time = 0;
    for (const Instruction &I : BB)
      Time += isa<CallBase>(I) && !isa<IntrinsicInst>(I) ? CallTime : 1;
    Time *= double(Frequencies.getBlockFreq(&BB).getFrequency());
    Total += Time;
    if (const Loop *L = Loops.getLoopFor(&BB))
      Shares[L->getHeader()] += Time;
  }
  auto *Summary = FAM.getResult<ModuleAnalysisManagerFunctionProxy>(F)
                      .getCachedResult<ProfileSummaryAnalysis>(*F.getParent());
  if (any_of(Loops.getLoopsInPreorder(),
             [](Loop *L) { return isVectorizedByHand(*L); }))
    Weight = LeftoverShare;
  for (auto &[Header, Share] : Shares)
    Share =
        Summary && Summary->isHotBlock(Header, &Frequencies)
            ? 1
            : Weight * std::min(Share / Total *
                                    (F.getName() == "main" ? WeightOfMain : 1),
                                1.0);
}

double TimeShares::ofNests(ArrayRef<Loop *> Nests) const {
  double Share = Nests.size() == 1 ? Weight * LeastNestShare : 0;
  for (Loop *Outer : Nests)
    for (Loop *L : Outer->getLoopsInPreorder())
      Share += of(*L);
  return NestBonus * std::min(Share, 1.0);
}

Error bisheng::checkWorthPlanning(const Loop &L, double TimeShare) {
  constexpr double LeastInstructions = 30;
  constexpr double GoodSaving = 0.75;
  return checkWorthItsSize(LeastInstructions + double(sizeOf(L)), TimeShare,
                           GoodSaving);
}

Error bisheng::checkWorthItsSize(double Instructions, double TimeShare,
                                 double Saving) {
  if (Instructions * InstructionBytes > Allowance * TimeShare * Saving &&
      !ignoresCosts())
    return refuse(Reason::NotWorthItsSize);
  return Error::success();
}
