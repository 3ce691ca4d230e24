//===- Products.cpp - Weighted sums of 16-bit values on x86 ---------------===//
//
//   out[i] = (f[0] * in[i] + f[1] * in[i + 1] + 64) >> 7;
//
// SSE2 takes seven instructions for a product of 32 bits, and later processors
// ten cycles. pmaddwd makes two products of 16 bits and their sum. The back end
// uses it only where it can see how small a weight is, which it cannot once
// that has left the loop, and seldom for two products at once.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Idioms/Region.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/VectorBuilder.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::idioms;

namespace {

struct Product {
  Instruction *Whole;
  unsigned WeightOperand;

  Value *data() const { return Whole->getOperand(1 - WeightOperand); }
  Value *weight() const { return Whole->getOperand(WeightOperand); }

  /// Whether the data is at hand in lanes of 16 bits or fewer.
  bool isNarrow() const {
    return isa<SExtInst, ZExtInst>(data()) &&
           cast<CastInst>(data())->getSrcTy()->getScalarSizeInBits() <= 16 &&
           cast<CastInst>(data())->getParent() == Whole->getParent();
  }
};

} // namespace

static std::optional<Product> asProduct(Instruction &I, const Loop *L) {
  auto *Ty = dyn_cast<FixedVectorType>(I.getType());
  if (I.getOpcode() != Instruction::Mul || !Ty || !Ty->isIntOrIntVectorTy(32) ||
      Ty->getNumElements() % 4 != 0)
    return std::nullopt;
  auto IsWeight = [&](Value *V) {
    return isa<Constant>(V) ||
           (L && L->getLoopPreheader() && L->isLoopInvariant(V));
  };
  Product Found = {&I, IsWeight(I.getOperand(1)) ? 1U : 0U};
  if (!IsWeight(Found.weight()) || IsWeight(Found.data()) ||
      any_of(I.operand_values(), [&](Value *V) {
        Value *Lane = getSplatValue(V);
        return ComputeMaxSignificantBits(Lane ? Lane : V, I.getDataLayout()) >
               16;
      }))
    return std::nullopt;
  return Found;
}

/// The additions through which \p Term goes on, and nowhere else.
static SmallVector<Instruction *> sumsOf(Instruction *Term) {
  SmallVector<Instruction *> Sums;
  constexpr size_t MostSums = 64;
  while (Term->hasOneUse() && Sums.size() < MostSums) {
    Instruction *Sum = Term->user_back();
    if (Sum->getOpcode() != Instruction::Add ||
        Sum->getParent() != Term->getParent())
      break;
    Term = Sums.emplace_back(Sum);
  }
  return Sums;
}

/// Makes \p Last the sum of itself and \p First, if there is one.
static void multiplyInHalves(const std::optional<Product> &First,
                             const Product &Last, const Loop *L) {
  VectorBuilder B(Last.Whole);
  VectorBuilder Before(L && L->getLoopPreheader()
                           ? L->getLoopPreheader()->getTerminator()
                           : Last.Whole);
  auto *Ty = cast<FixedVectorType>(Last.Whole->getType());
  Value *Data = Last.data();
  Value *Weights = Before.CreateAnd(Last.weight(), UINT16_MAX);
  if (First) {
    auto Narrow = [&](Value *V) {
      return B.CreateIntCast(cast<CastInst>(V)->getOperand(0),
                             Ty->getWithNewBitWidth(16), isa<SExtInst>(V));
    };
    Data = B.CreateShuffleVector(Narrow(Last.data()), Narrow(First->data()),
                                 createInterleaveMask(Ty->getNumElements(), 2));
    Weights = Before.CreateOr(Weights, Before.CreateShl(First->weight(), 16));
    for (Instruction *Term : {First->Whole, Last.Whole})
      for (Instruction *Sum : sumsOf(Term))
        Sum->dropPoisonGeneratingFlags();
    Instruction *Sum = First->Whole->user_back();
    Sum->replaceAllUsesWith(
        Sum->getOperand(Sum->getOperand(0) == First->Whole));
    Sum->eraseFromParent();
  }
  Last.Whole->replaceAllUsesWith(B.sumPairsOfProducts(Data, Weights));
}

PreservedAnalyses IdiomProductsPass::run(Function &F,
                                         FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::Idioms) ||
      !isTunedFor(F.getParent()->getTargetTriple()) ||
      TargetModel(F).HasQuickMultiply ||
      none_of(instructions(F),
              [](Instruction &I) {
                return I.getOpcode() == Instruction::Mul &&
                       I.getType()->isVectorTy();
              }) ||
      errorToBool(unitFor(F, FAM).takeError()))
    return PreservedAnalyses::all();
  auto &Loops = FAM.getResult<LoopAnalysis>(F);

  // Interleaving across the halves of a wider register would cost what it
  // saves.
  bool Pairs = !TargetModel(F).HasWordShuffle;
  Leftovers Replaced;
  for (BasicBlock *Block : depth_first(&F)) {
    const Loop *L = Loops.getLoopFor(Block);
    // Each with the earlier product of its sum that it takes in.
    SmallVector<std::pair<std::optional<Product>, Product>> Chosen;
    DenseMap<Instruction *, size_t> Unpaired;
    for (Instruction &I : *Block) {
      std::optional<Product> Found = asProduct(I, L);
      if (!Found)
        continue;
      SmallVector<Instruction *> Sums = sumsOf(&I);
      Chosen.emplace_back(std::nullopt, *Found);
      if (Sums.empty() || !Found->isNarrow() || !Pairs)
        continue;
      if (auto [Other, IsNew] =
              Unpaired.try_emplace(Sums.back(), Chosen.size() - 1);
          !IsNew) {
        Chosen.back().first = std::exchange(Chosen[Other->second].second, {});
        Unpaired.erase(Other);
      }
    }
    for (const auto &[First, Last] : Chosen) {
      // The back end does as well with one product by a constant.
      if (!Last.Whole || (!First && isa<Constant>(Last.weight())))
        continue;
      Remark(Transformation::Idioms, *Last.Whole, "Weighted")
          << "selected MulAddPairs32 for a weighted sum";
      multiplyInHalves(First, Last, L);
      Replaced.push_back(Last.Whole);
      if (First)
        Replaced.push_back(First->Whole);
    }
  }
  return Replaced.empty() ? PreservedAnalyses::all()
                          : PreservedAnalyses::allInSet<CFGAnalyses>();
}
