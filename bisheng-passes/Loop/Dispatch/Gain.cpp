//===- Gain.cpp - What a finished version saves ---------------------------===//
//
// The version's own instructions are priced twice, with its extensions and
// without. The lower level is taken to run the same code in more instructions.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Dispatch/Gain.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

static constexpr double LeastSaving = 0.1;

static constexpr double GrowthUnderLLVM = 2.5;

/// LLVM vectorizes the baseline too. Most such loops in a program fill or copy
/// a few elements, which wider vectors do no faster.
static constexpr double WeightOfWidening = 2;

static bool hasVectors(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *BB) {
    return any_of(
        *BB, [](const Instruction &I) { return I.getType()->isVectorTy(); });
  });
}

/// A scalar loop that does only what a vector loop leaves over.
static bool isRemainder(const Loop &L) {
  return (getBooleanLoopAttribute(&L, VectorizedTag) ||
          getBooleanLoopAttribute(&L, RewrittenTag)) &&
         !hasVectors(L);
}

/// LLVM's vector loops forbid only unrolling at run time.
static bool isOurs(const Loop *L) {
  return getBooleanLoopAttribute(L, RewrittenTag) ||
         (getBooleanLoopAttribute(L, VectorizedTag) &&
          hasUnrollTransformation(L) == TM_SuppressedByUser && hasVectors(*L));
}

/// Whether \p I widens or multiplies for nothing but a dot product.
static bool isPartOfDot(const Instruction &I) {
  return I.getType()->isVectorTy() &&
         (isa<ZExtInst, SExtInst>(I) || I.getOpcode() == Instruction::Mul) &&
         all_of(I.users(), [](const User *U) {
           return match(U,
                        m_Intrinsic<Intrinsic::vector_partial_reduce_add>()) ||
                  isPartOfDot(*cast<Instruction>(U));
         });
}

namespace {

struct Times {
  double With = 0, Without = 0;
};

class Pricer {
public:
  Pricer(const Version &V, Function &Lower, FunctionAnalysisManager &FAM)
      : Level(*V.Level), With(FAM.getResult<TargetIRAnalysis>(*V.Code)),
        Without(FAM.getResult<TargetIRAnalysis>(Lower)),
        LowerBits(TargetModel(Lower, &Without).VectorBits),
        Widening(double(TargetModel(*V.Code, &With).VectorBits) / LowerBits) {}

  Times priceOf(const Instruction &I) const;

private:
  const CpuLevel &Level;
  const TargetTransformInfo &With, &Without;
  unsigned LowerBits;
  double Widening;
};

} // namespace

static double costOf(const Instruction &I, const TargetTransformInfo &TTI) {
  // One instruction that the baseline takes apart must not decide alone.
  constexpr double Dearest = 16;
  InstructionCost Cost =
      TTI.getInstructionCost(&I, TargetTransformInfo::TCK_RecipThroughput);
  return Cost.isValid() ? std::min(double(Cost.getValue()), Dearest) : Dearest;
}

static bool hasType(const Instruction &I, function_ref<bool(Type *)> Test) {
  return Test(I.getType()) || any_of(I.operand_values(), [&](const Value *V) {
           return Test(V->getType());
         });
}

Times Pricer::priceOf(const Instruction &I) const {
  if (isPartOfDot(I))
    return {};
  if (unsigned Instead = instructionsWithout(Level, I))
    return {1, double(Instead)};
  double Own = costOf(I, With);
  // LLVM's tables also differ in what the same scalar instruction costs.
  if (!isa<IntrinsicInst>(I) && !hasType(I, [](Type *Ty) {
        return Ty->isVectorTy() || Ty->is16bitFPTy();
      }))
    return {Own, Own};
  bool IsSplit = hasType(I, [&](Type *Ty) {
    return Ty->isVectorTy() && Ty->getPrimitiveSizeInBits() > LowerBits;
  });
  return {Own, std::max(costOf(I, Without), IsSplit ? Widening * Own : Own)};
}

static Times timesOf(const Version &V, Function &Lower,
                     FunctionAnalysisManager &FAM) {
  // LLVM's estimate has a loop run 32 times, with any number of lanes.
  constexpr double WeightOutsideLoops = 0.25;
  Pricer Prices(V, Lower, FAM);
  auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(*V.Code);
  auto &Loops = FAM.getResult<LoopAnalysis>(*V.Code);
  Times Total;
  for (const BasicBlock &BB : *V.Code) {
    const Loop *L = Loops.getLoopFor(&BB);
    if (L && isRemainder(*L))
      continue;
    double Frequency = double(Frequencies.getBlockFreq(&BB).getFrequency()) *
                       (L && L->isInnermost() ? 1 : WeightOutsideLoops);
    for (const Instruction &I : BB) {
      Times Own = Prices.priceOf(I);
      Total.With += Frequency * Own.With;
      Total.Without += Frequency * Own.Without;
    }
  }
  return Total;
}

Expected<double> bisheng::checkGain(const Version &V, Function &Lower,
                                    double TimeShare,
                                    FunctionAnalysisManager &FAM) {
  if (any_of(instructions(V.Code),
             [](const Instruction &I) { return I.getType()->isScalableTy(); }))
    return refuse(Reason::NoGainFromExtensions);
  Times Total = timesOf(V, Lower, FAM);
  double Saving =
      Total.Without > Total.With ? 1 - Total.With / Total.Without : 0;
  if (Saving < LeastSaving && !ignoresCosts())
    return refuse(Reason::NoGainFromExtensions);
  double Added = V.Code->getInstructionCount();
  if (V.Level->IsUsual)
    // Where our passes made the vector code, what is new is the baseline as
    // LLVM alone makes it.
    Added = any_of(FAM.getResult<LoopAnalysis>(*V.Code).getLoopsInPreorder(),
                   isOurs)
                ? std::min(Added / 2, GrowthUnderLLVM * V.SourceSize)
                : WeightOfWidening * Added;
  if (Error Refusal = checkWorthItsSize(Added, TimeShare, Saving))
    return Refusal;
  return Saving;
}
