//===- SizeBudget.cpp - Whether a gain is worth its code ------------------===//

#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Support/ChangeLog.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <cmath>
#include <numeric>

using namespace llvm;
using namespace bisheng;

static cl::opt<unsigned> Allowance(
    "bisheng-size-allowance", cl::init(4000),
    cl::desc("The bytes by which a function may grow to save all of its time"));

static cl::opt<std::string> SizesFile(
    "bisheng-sizes-file", cl::Hidden,
    cl::desc("Add to this file the parts of each transformation's new code"));

static constexpr double NestBonus = 1.5;

/// Of a loop that the profile shows to be hot: more than any plan needs.
static constexpr double HotShare = 1e6;

/// Where the source has vector loops, its scalar ones do what those leave over.
static constexpr double LeftoverShare = 0.1;

/// What a function's whole time counts for, in percent.
static constexpr StringLiteral ScaleAttribute = "bisheng-time-scale";

/// A loop's share of its function before the link inlined that, in percent.
static constexpr const char *EarlierShareTag = "bisheng.share";

double CodeSize::bytes() const {
  static constexpr double Bytes[] = {
#define BISHENG_SIZE(Id, Bytes) Bytes,
#include "bisheng-passes/Analysis/Sizes.def"
  };
  return std::inner_product(Counts.begin(), Counts.end(), Bytes, 0.0);
}

void CodeSize::record(const Function &F) const {
  if (!SizesFile.empty())
    appendToFile(
        SizesFile,
        (F.getName() + " " + interleaved(Counts, " ").str() + "\n").str());
}

Error CodeSize::spend(const Function &F, double TimeShare,
                      double Saving) const {
  Error Refusal = checkWorthItsSize(*this, TimeShare, Saving);
  if (!Refusal)
    record(F);
  return Refusal;
}

bool bisheng::isVectorizedByHand(const Loop &L) {
  return !isTransformed(L) && L.isInnermost() &&
         any_of(L.blocks(), [](const BasicBlock *BB) {
           return any_of(*BB, [](const Instruction &I) {
             return isa<BinaryOperator, LoadInst>(I) &&
                    I.getType()->isVectorTy() &&
                    I.getType()->getPrimitiveSizeInBits().getKnownMinValue() >=
                        128;
           });
         });
}

double bisheng::kernelWeightOf(const Loop &L) {
  constexpr double PlainOperations = 6, Most = 4;
  double Operations = 0;
  for (const BasicBlock *BB : L.blocks())
    Operations += double(count_if(*BB, [](const Instruction &I) {
      // Addresses and counters have 64 bits.
      Type *Ty = I.getType();
      return isa<BinaryOperator, IntrinsicInst>(I) &&
             (Ty->isFloatTy() ||
              (Ty->isIntegerTy() && Ty->getIntegerBitWidth() >= 8 &&
               Ty->getIntegerBitWidth() <= 32));
    }));
  return std::clamp(Operations / PlainOperations, 1.0, Most);
}

TimeShares::TimeShares(Function &F, FunctionAnalysisManager &FAM) {
  auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(F);
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  double CallTime = costs::instructionsIn(costs::LibraryCall);
  double Total = 0;
  for (const BasicBlock &BB : F) {
    double Time = 0;
    for (const Instruction &I : BB)
      Time += isa<CallBase>(I) && !isa<IntrinsicInst>(I) ? CallTime : 1;
    Time *= double(Frequencies.getBlockFreq(&BB).getFrequency());
    Total += Time;
    if (const Loop *L = Loops.getLoopFor(&BB))
      Times[L->getHeader()] += Time;
  }
  auto *Summary = FAM.getResult<ModuleAnalysisManagerFunctionProxy>(F)
                      .getCachedResult<ProfileSummaryAnalysis>(*F.getParent());
  if (any_of(Loops.getLoopsInPreorder(),
             [](Loop *L) { return isVectorizedByHand(*L); }))
    Weight = LeftoverShare;
  Scale = double(F.getFnAttributeAsParsedInteger(ScaleAttribute, 100)) / 100;
  for (auto &[Header, Time] : Times) {
    Time *= Scale / Total;
    double Earlier =
        getIntLoopAttribute(Loops.getLoopFor(Header), EarlierShareTag) / 100.0;
    Shares[Header] = Summary && Summary->isHotBlock(Header, &Frequencies)
                         ? HotShare
                         : std::max(Weight * std::min(Time, 1.0), Earlier);
  }
}

PreservedAnalyses RecordSharesPass::run(Function &F,
                                        FunctionAnalysisManager &FAM) {
  if (hasNoLoopTransformations(F) || FAM.getResult<LoopAnalysis>(F).empty())
    return PreservedAnalyses::all();
  TimeShares Shares(F, FAM);
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (L->isInnermost() && Shares.of(*L) >= LeastNestShare)
      addStringMetadataToLoop(L, EarlierShareTag,
                              unsigned(100 * std::min(Shares.of(*L), 1.0)));
  return PreservedAnalyses::all();
}

void TimeShares::passOn(Function &Copy, const Loop *Nest) const {
  double Own = Nest ? 0 : Scale;
  if (Nest)
    for (const Loop *L : Nest->getLoopsInPreorder())
      Own += Weight * Times.lookup(L->getHeader());
  Copy.addFnAttr(ScaleAttribute, utostr(uint64_t(std::ceil(100 * Own))));
}

static double limited(double Sum) {
  return Sum >= HotShare ? HotShare : std::min(Sum, 1.0);
}

double TimeShares::within(const Loop *Nest) const {
  double Share = 0;
  for (auto [Header, Own] : Shares)
    if (!Nest || Nest->contains(Header))
      Share += Own;
  return limited(Share);
}

double TimeShares::ofNests(ArrayRef<Loop *> Nests) const {
  double Share = Nests.size() == 1 ? Weight * LeastNestShare : 0;
  for (Loop *Outer : Nests)
    for (Loop *L : Outer->getLoopsInPreorder())
      Share += of(*L);
  return NestBonus * limited(Share);
}

Error bisheng::checkWorthPlanning(const Loop &L, double TimeShare) {
  constexpr double LeastInstructions = 30;
  constexpr double GoodSaving = 0.75;
  return checkWorthItsSize(LeastInstructions + double(sizeOf(L)), TimeShare,
                           GoodSaving);
}

Error bisheng::checkWorthItsSize(const CodeSize &Added, double TimeShare,
                                 double Saving) {
  if (Added.bytes() > Allowance * TimeShare * Saving && !ignoresCosts())
    return refuse(Reason::NotWorthItsSize);
  return Error::success();
}
