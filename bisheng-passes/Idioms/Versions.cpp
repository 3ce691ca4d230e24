//===- Versions.cpp - A copy of a vector loop for small gains and limits --===//
//
//   out[i] = min(max(in[i] * gain >> 8, 0), limit);     int gain, limit
//
// An int could be anything, so this needs lanes of 32 bits. But a gain or a
// limit for samples of 16 bits seldom has more itself. We test that before the
// vector loop, and give a copy of the loop operands whose range shows it.
// IdiomsPass does the rest. Only a public value may be tested, and one whose
// range is proved needs no test.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/PublicValues.h"
#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Idioms/Region.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;
using namespace bisheng::idioms;

static constexpr unsigned SmallBits = 16;
/// A loop with fewer only does what the main one leaves over.
static constexpr unsigned LeastLanes = 8;
static constexpr size_t MaxOperands = 4;
/// What the test of one operand takes, and so one iteration has to save.
static constexpr unsigned TestInstructions = 3;
/// Keeps the time linear in the length of a loop.
static constexpr size_t MaxBodySize = 300;

namespace {

/// A vector whose lanes all hold one invariant.
struct Operand {
  Value *Splat;
  bool IsUpperLimit;
  bool IsSigned = true;
  bool IsProved = false;
};

using Operands = SmallVector<Operand, MaxOperands>;

struct Version {
  BasicBlock *Body;
  Operands Small;
};

} // namespace

static bool isSmall(const Value *V, const Instruction &User) {
  return ComputeMaxSignificantBits(V, User.getDataLayout()) <= SmallBits + 1;
}

/// A product that may wrap is apt to be a hash, whose factor is large.
static bool isGain(const Instruction &I) {
  return I.getOpcode() == Instruction::Mul && I.hasNoSignedWrap() &&
         (isSmall(I.getOperand(0), I) || isSmall(I.getOperand(1), I));
}

/// If \p I keeps a value from passing \p Limit, whether from above.
static std::optional<bool> limitsFromAbove(Instruction &I, Value *Limit) {
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I))
    return ICmpInst::isLT(Extreme->getPredicate());
  CmpPredicate Order;
  if (match(&I, m_Select(m_c_ICmp(Order, m_Value(), m_Specific(Limit)),
                         m_Value(), m_Value())) &&
      ICmpInst::isRelational(Order))
    return (ICmpInst::isGT(Order) || ICmpInst::isGE(Order)) ==
           (I.getOperand(1) == Limit);
  return std::nullopt;
}

static Operands largeOperandsOf(const Loop &L, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  PublicValues Public(L, L.getBlocks(),
                      FAM.getResult<ScalarEvolutionAnalysis>(F));
  Operands Found;
  for (Instruction &I : *L.getHeader()) {
    if (!I.getType()->isVectorTy() || !isLiftable(&I, &L))
      continue;
    for (Value *V : I.operand_values()) {
      Value *Scalar = getSplatValue(V);
      if (!Scalar || isa<Constant>(Scalar) || !L.isLoopInvariant(V) ||
          lanesOf(V) < LeastLanes ||
          any_of(Found, [&](Operand Old) { return Old.Splat == V; }))
        continue;
      std::optional<bool> IsUpper = limitsFromAbove(I, V);
      if (!(IsUpper || isGain(I)) || isSmall(Scalar, I))
        continue;
      ConstantRange Range =
          FAM.getResult<LazyValueAnalysis>(F).getConstantRange(
              Scalar, L.getLoopPredecessor()->getTerminator(),
              /*UndefAllowed=*/false);
      bool FitsSigned = Range.getMinSignedBits() <= SmallBits;
      if (FitsSigned || Range.getActiveBits() <= SmallBits)
        Found.push_back({V, IsUpper.value_or(false), FitsSigned, true});
      else if (Public.contains(Scalar))
        Found.push_back({V, IsUpper.value_or(false)});
    }
  }
  return Found;
}

/// The operand's scalar, and that with only its low bits.
static std::pair<Value *, Value *> cut(IRBuilderBase &B, Operand Which) {
  Value *Whole = B.CreateFreeze(getSplatValue(Which.Splat));
  return {Whole, B.CreateIntCast(B.CreateTrunc(Whole, B.getIntNTy(SmallBits)),
                                 Whole->getType(), Which.IsSigned)};
}

static void replaceIn(BasicBlock &Body, Value *Old, Value *New) {
  for (Instruction &I : Body)
    I.replaceUsesOfWith(Old, New);
}

/// What the arithmetic of \p L would take after selection, with \p Small cut.
static unsigned priceWith(const Operands &Small, const Loop &L,
                          const VectorUnit &Unit) {
  BasicBlock &Body = *L.getHeader();
  IRBuilder<> B(L.getLoopPredecessor()->getTerminator());
  Leftovers Trial;
  for (Operand Each : Small) {
    Trial.push_back(
        B.CreateVectorSplat(lanesOf(Each.Splat), cut(B, Each).second));
    replaceIn(Body, Each.Splat, Trial.back());
  }
  unsigned Price = 0;
  for (const Members &All : connectedArithmetic(Body, &L)) {
    InstructionSet Inside = survivorsOf(All);
    Region R(Unit, Body, &L, Inside, resultsOf(Inside), lanesOf(Inside.back()));
    Price += std::min(R.PriceBefore, R.PriceAfter.value_or(R.PriceBefore));
  }
  for (auto [Each, Cut] : zip(Small, Trial))
    replaceIn(Body, Cut, Each.Splat);
  return Price;
}

static bool canCopy(const Loop &L) {
  const BasicBlock *Before = L.getLoopPredecessor(), *Body = L.getHeader();
  return L.getNumBlocks() == 1 && Before && L.getExitBlock() &&
         isa<BranchInst>(Before->getTerminator()) &&
         isa<BranchInst>(Body->getTerminator()) && Body->hasNPredecessors(2) &&
         !is_contained(successors(Before), Before) &&
         Body->size() <= MaxBodySize && L.isSafeToClone() &&
         none_of(*Body, [&](const Instruction &I) {
           return any_of(I.users(), [&](const User *U) {
             return cast<Instruction>(U)->getParent() != Body;
           });
         });
}

static size_t testsFor(const Operands &Small) {
  return count_if(Small, [](Operand Each) { return !Each.IsProved; });
}

static std::optional<Version> planFor(const Loop &L, const VectorUnit &Unit,
                                      FunctionAnalysisManager &FAM) {
  Operands Small = canCopy(L) ? largeOperandsOf(L, FAM) : Operands();
  if (Small.empty() || Small.size() > MaxOperands)
    return std::nullopt;
  unsigned Before = priceWith({}, L, Unit), After = priceWith(Small, L, Unit);
  // An upper limit is read as unsigned unless that costs more.
  for (Operand &Each : Small) {
    if (!Each.IsUpperLimit || Each.IsProved)
      continue;
    Each.IsSigned = false;
    unsigned Unsigned = priceWith(Small, L, Unit);
    Each.IsSigned = Unsigned > After;
    After = std::min(After, Unsigned);
  }
  if (After + TestInstructions * testsFor(Small) > Before ||
      4 * After > 3 * Before)
    return std::nullopt;
  return Version{L.getHeader(), Small};
}

static void narrow(const Version &V) {
  BasicBlock *Body = V.Body;
  Function &F = *Body->getParent();
  BasicBlock *Before = *find_if(predecessors(Body),
                                [&](BasicBlock *From) { return From != Body; });
  if (!testsFor(V.Small)) {
    IRBuilder<> B(Before->getTerminator());
    for (Operand Each : V.Small)
      replaceIn(*Body, Each.Splat,
                B.CreateVectorSplat(lanesOf(Each.Splat), cut(B, Each).second));
    return;
  }
  auto AddBlock = [&] {
    return BasicBlock::Create(F.getContext(), "", &F, Body);
  };
  BasicBlock *Test = AddBlock(), *IfSmall = AddBlock(), *IfLarge = AddBlock();
  Before->getTerminator()->replaceSuccessorWith(Body, Test);
  Body->replacePhiUsesWith(Before, IfLarge);

  ValueToValueMapTy Copies;
  IRBuilder<> B(Test);
  B.SetCurrentDebugLocation(Body->getTerminator()->getDebugLoc());
  Value *AllFit = B.getTrue();
  for (Operand Each : V.Small) {
    auto [Whole, Cut] = cut(B, Each);
    if (!Each.IsProved)
      AllFit = B.CreateAnd(B.CreateICmpEQ(Whole, Cut), AllFit);
    Copies[Each.Splat] =
        IRBuilder<>(IfSmall).CreateVectorSplat(lanesOf(Each.Splat), Cut);
  }
  B.CreateCondBr(AllFit, IfSmall, IfLarge,
                 MDBuilder(F.getContext()).createBranchWeights(7, 1));

  Copies[IfLarge] = IfSmall;
  BranchInst::Create(cloneLoop(Body, IfSmall, Copies).front(), IfSmall);
  BranchInst::Create(Body, IfLarge);
}

PreservedAnalyses IdiomVersionsPass::run(Function &F,
                                         FunctionAnalysisManager &FAM) {
  if (none_of(F, [](const BasicBlock &Block) {
        return is_contained(successors(&Block), &Block);
      }))
    return PreservedAnalyses::all();
  std::optional<VectorUnit> Unit = expectedToOptional(unitFor(F, FAM));
  if (!Unit)
    return PreservedAnalyses::all();
  SmallVector<Version, 0> Planned;
  for (const Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (std::optional<Version> V =
            isVectorized(L) ? planFor(*L, *Unit, FAM) : std::nullopt) {
      Remark(Transformation::Idioms, *L, "Copied")
          << "narrowed loop for gains and limits of 16 bits (tests: "
          << ore::NV("Tests", unsigned(testsFor(V->Small))) << ")";
      Planned.push_back(*V);
    }
  for_each(Planned, narrow);
  return Planned.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
