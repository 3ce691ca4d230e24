//===- Placeholders.cpp - Let the vectorizer see what an idiom costs ------===//
//
//   out[i] = clamp((a[i] * (int64_t)b[i] + (1 << 30)) >> 31);
//
// LLVM prices this as 64-bit multiplies and leaves the loop scalar, though it
// is one sqrdmulh. So while LLVM's vectorizer runs, such arithmetic is a call,
//
//   out[i] = placeholder(a[i], b[i]);
//
// of a function that has vector variants. The vectorizer then
// sees only the types that go in and come out. As soon as it is done, each call
// becomes the original arithmetic again, on vectors or on scalars, so no other
// pass meets a placeholder.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Idioms/Region.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"

#include "bisheng-passes/LoopUtils/Interleaving.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/VFABIDemangler.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::idioms;

/// The most fields of a record that NEON loads and stores at full speed.
static constexpr int64_t MaxStride = 4;
/// The lanes of the vector loop that LLVM puts after the main one.
static constexpr unsigned RemainderLanes = 4;
/// LLVM makes that loop only after one that takes this many.
static constexpr unsigned LeastLanesForRemainder = 16;
/// The instructions that it takes to enter one more of those loops.
static constexpr unsigned LoopSetUp = 6;

namespace {

/// Arithmetic of a loop that is worth hiding.
struct Hidden {
  InstructionSet Inside;
  SmallVector<Result> Roots;
  unsigned Lanes = 0;
  /// Whether LLVM's main loop is to take one register at a time, not two.
  bool TakesOneRegister = false;
};

/// An instruction that has been taken out of its function.
struct Step {
  unique_value Prototype;
  /// A step, a constant, or else the stand-in for an input.
  SmallVector<std::pair<const Step *, Value *>, 3> Operands;
};

class Placeholders {
public:
  void hide(const Hidden &Arithmetic);
  void restore(Function &F);

private:
  struct Recipe {
    const Step *Last;
    /// Only compared: the vectorizer may delete them.
    SmallSetVector<Value *, 4> Inputs;
  };

  Function *declare(Module &M, const Recipe &R, Type *Returned, unsigned Lanes);
  Value *expand(const Step &S, const Recipe &R, CallInst &Call);

  std::deque<Step> Steps;
  std::deque<Recipe> Recipes;
  MapVector<Function *, const Recipe *> Functions;
  /// For the current block.
  std::map<std::pair<const Step *, SmallVector<Value *, 3>>, Value *> Expanded;
  DenseMap<const Step *, Value *> ForCall;
};

} // namespace

/// The bits of the narrowest access, if all walk through memory in small steps.
/// Otherwise a cheap idiom would tempt LLVM to gather.
static std::optional<unsigned> narrowestAccess(Loop &L, ScalarEvolution &SE) {
  unsigned Narrowest = 64;
  for (Instruction &I : *L.getHeader()) {
    Value *Address = getLoadStorePointerOperand(&I);
    if (!Address || (isa<LoadInst>(I) && L.isLoopInvariant(Address)))
      continue;
    unsigned Bits = I.getDataLayout().getTypeSizeInBits(getLoadStoreType(&I));
    const auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Address));
    const auto *Stride = dyn_cast_if_present<SCEVConstant>(
        Walk ? Walk->getStepRecurrence(SE) : nullptr);
    if (!Stride || Stride->getAPInt().abs().ugt(MaxStride * Bits / 8))
      return std::nullopt;
    Narrowest = std::min(Narrowest, Bits);
  }
  return Narrowest;
}

/// What the loop \p Body stores, and what it adds to its totals.
static SmallVector<Result> outputsOf(BasicBlock &Body) {
  SmallVector<Result> Outputs;
  for (Instruction &I : Body) {
    if (auto *Store = dyn_cast<StoreInst>(&I))
      Outputs.push_back({Store->getValueOperand()});
    if (!isa<PHINode>(I))
      continue;
    for (Value *Sum = &I; Sum->hasOneUse();) {
      auto *Next = cast<Instruction>(Sum->user_back());
      if (!isa<AddOperator, SubOperator>(Next))
        break;
      Outputs.push_back({Next->getOperand(Next->getOperand(0) == Sum), true});
      Sum = Next;
    }
  }
  return Outputs;
}

static std::optional<Hidden> findArithmetic(Loop &L) {
  BasicBlock &Body = *L.getHeader();
  Hidden Found;
  for (const Result &Output : outputsOf(Body)) {
    InstructionSet Own;
    if (!collectInputs(Output.Val, &L, &Body, MaxRegionSize, Own))
      return std::nullopt;
    // The vectorizer has to see how counters and recurrences are computed.
    bool UsesPhi = any_of(Own, [&](Instruction *I) {
      return any_of(I->operand_values(), [&](Value *V) {
        return isa<PHINode>(V) && !L.isLoopInvariant(V);
      });
    });
    if (Own.size() < 2 || UsesPhi ||
        any_of(Found.Roots, [&](Result &R) { return R.Val == Output.Val; }))
      continue;
    Found.Inside.insert_range(Own);
    Found.Roots.push_back(Output);
  }
  for (Instruction *I : Found.Inside)
    if (none_of(Found.Roots, [&](Result &R) { return R.Val == I; }) &&
        any_of(I->users(), [&](User *U) {
          return !Found.Inside.contains(cast<Instruction>(U));
        }))
      return std::nullopt;
  if (Found.Roots.empty())
    return std::nullopt;
  return Found;
}

/// LLVM will take two registers at a time, where it might have taken
/// one. What one register would have held must not cost more in the remainder.
/// Where that is too close to call, LLVM is kept to one.
static bool pays(Hidden &Arithmetic, Loop &L, const VectorUnit &Unit) {
  unsigned Lanes = Arithmetic.Lanes;
  BasicBlock &Body = *L.getHeader();
  Region Main(Unit, Body, &L, Arithmetic.Inside, Arithmetic.Roots, Lanes);
  if (!Main.PriceAfter || Main.Idioms.empty() ||
      5 * *Main.PriceAfter > 4 * Main.PriceBefore ||
      2 * *Main.PriceAfter > Lanes * Arithmetic.Inside.size())
    return false;
  // The remainder is then scalar, as the loop is apt to be if it needs 64 bits.
  if (Lanes <= RemainderLanes)
    return any_of(Arithmetic.Inside, [](Instruction *I) {
      return bitsOf(I) == 64 && I->getOpcode() == Instruction::Mul;
    });
  Region Remainder(Unit, Body, &L, Arithmetic.Inside, Arithmetic.Roots,
                   RemainderLanes);
  // LLVM finds some of the narrow lanes that we do.
  VectorUnit Plain = Unit;
  Plain.IsPlain = true;
  Region Narrowed(Plain, Body, &L, Arithmetic.Inside, Arithmetic.Roots, Lanes);
  unsigned Otherwise =
      (Main.PriceBefore + Narrowed.PriceAfter.value_or(Main.PriceBefore)) / 2;
  unsigned Overhead = 2 + count_if(Body, IsaPred<LoadInst, StoreInst>);
  if (!Remainder.PriceAfter)
    return false;
  unsigned InRemainder =
      Lanes / RemainderLanes * (*Remainder.PriceAfter + Overhead);
  // A total needs two registers, to hide its latency.
  Arithmetic.TakesOneRegister =
      InRemainder > Otherwise + Overhead - LoopSetUp &&
      Lanes >= LeastLanesForRemainder &&
      none_of(Arithmetic.Roots, std::mem_fn(&Result::IsSummed));
  return InRemainder <= Otherwise + Overhead + LoopSetUp;
}

static std::optional<Hidden> planFor(Loop &L, const VectorUnit &Unit,
                                     FunctionAnalysisManager &FAM) {
  if (L.getNumBlocks() != 1 ||
      getBooleanLoopAttribute(&L, "llvm.loop.isvectorized"))
    return std::nullopt;
  std::optional<Hidden> Found = findArithmetic(L);
  if (!Found || errorToBool(checkEligibility(L, FAM)))
    return std::nullopt;
  Function &F = *L.getHeader()->getParent();
  std::optional<unsigned> Bits =
      narrowestAccess(L, FAM.getResult<ScalarEvolutionAnalysis>(F));
  if (!Bits)
    return std::nullopt;
  Found->Lanes = Unit.RegisterBits / *Bits;
  return pays(*Found, L, Unit) ? Found : std::nullopt;
}

Function *Placeholders::declare(Module &M, const Recipe &R, Type *Returned,
                                unsigned Lanes) {
  auto Widened = [&](Type *Ty) {
    return Lanes == 1 ? Ty : FixedVectorType::get(Ty, Lanes);
  };
  SmallVector<Type *> Parameters;
  for (Value *Input : R.Inputs)
    Parameters.push_back(Widened(Input->getType()));
  Function *F =
      Function::Create(FunctionType::get(Widened(Returned), Parameters, false),
                       GlobalValue::ExternalLinkage, "bisheng.idiom", M);
  F->setDoesNotAccessMemory();
  F->setDoesNotThrow();
  F->setWillReturn();
  F->setSpeculatable();
  Functions[F] = &R;
  return F;
}

void Placeholders::hide(const Hidden &Arithmetic) {
  DenseMap<Value *, const Step *> StepOf;
  for (Instruction *I : Arithmetic.Inside) {
    Step &S = Steps.emplace_back();
    Instruction *Copy = I->clone();
    S.Prototype.reset(Copy);
    for (unsigned K = 0; K < laneOperandsOf(*I); ++K) {
      Value *Operand = I->getOperand(K);
      S.Operands.emplace_back(StepOf.lookup(Operand), Operand);
      Copy->setOperand(K, PoisonValue::get(Operand->getType()));
    }
    StepOf[I] = &S;
  }

  Leftovers Replaced;
  for (const Result &Root : Arithmetic.Roots) {
    auto *Last = cast<Instruction>(Root.Val);
    Recipe &R = Recipes.emplace_back(Recipe{StepOf[Last], {}});
    SmallSetVector<const Step *, 16> Needed;
    Needed.insert(R.Last);
    for (size_t K = 0; K < Needed.size(); ++K)
      for (auto [Earlier, Operand] : Needed[K]->Operands)
        if (Earlier)
          Needed.insert(Earlier);
        else if (!isa<Constant>(Operand))
          R.Inputs.insert(Operand);

    Module &M = *Last->getModule();
    Function *Scalar = declare(M, R, Last->getType(), 1);
    SmallVector<std::string> Variants;
    for (unsigned Lanes : std::set{RemainderLanes, Arithmetic.Lanes})
      Variants.push_back(
          ("_ZGV_LLVM_N" + Twine(Lanes) + std::string(R.Inputs.size(), 'v') +
           "_" + Scalar->getName() + "(" +
           declare(M, R, Last->getType(), Lanes)->getName() + ")")
              .str());
    CallInst *Call =
        IRBuilder<>(Last).CreateCall(Scalar, R.Inputs.getArrayRef());
    VFABI::setVectorVariantNames(Call, Variants);
    Last->replaceAllUsesWith(Call);
    Replaced.push_back(Last);
  }
}

Value *Placeholders::expand(const Step &S, const Recipe &R, CallInst &Call) {
  if (Value *Known = ForCall.lookup(&S))
    return Known;
  auto &Prototype = cast<Instruction>(*S.Prototype);
  IRBuilder<> B(&Call);
  B.SetCurrentDebugLocation(Prototype.getDebugLoc());
  SmallVector<Value *, 3> Operands;
  for (auto [Earlier, Operand] : S.Operands) {

    if (Earlier)
      Operands.push_back(expand(*Earlier, R, Call));
    else if (R.Inputs.contains(Operand))
      Operands.push_back(
          Call.getArgOperand(find(R.Inputs, Operand) - R.Inputs.begin()));
    else
      Operands.push_back(lanesOf(&Call) == 1
                             ? Operand
                             : B.CreateVectorSplat(lanesOf(&Call), Operand));
  }
  Value *&Made = Expanded[{&S, Operands}];
  if (!Made)
    Made = copyWithOperands(B, Prototype, Operands);
  return ForCall[&S] = Made;
}

void Placeholders::restore(Function &F) {
  for (BasicBlock &Block : F) {
    Expanded.clear();
    for (Instruction &I : make_early_inc_range(Block)) {
      auto *Call = dyn_cast<CallInst>(&I);
      const Recipe *R =
          Call ? Functions.lookup(Call->getCalledFunction()) : nullptr;
      if (!R)
        continue;
      ForCall.clear();
      Call->replaceAllUsesWith(expand(*R->Last, *R, *Call));
      Call->eraseFromParent();
    }
  }
  for (Function *Declared : make_first_range(Functions))
    Declared->eraseFromParent();
}

PreservedAnalyses
bisheng::vectorizeWithIdioms(Function &F, FunctionAnalysisManager &FAM,
                             function_ref<PreservedAnalyses()> Vectorize) {
  std::optional<VectorUnit> Unit = expectedToOptional(unitFor(F, FAM));
  // On x86 the widest access decides the lanes, whatever they cost.
  if (!Unit || !Unit->is(ISA::AArch64))
    return Vectorize();
  Placeholders All;
  bool HidAny = false;
  SmallVector<Loop *> InOneRegister;
  // A placeholder would keep LLVM from choosing scalable vectors.
  auto StaysFixed = [&](Loop *L) {
    return !Unit->Target.hasFeature("+sve") ||
           getOptionalBoolLoopAttribute(L, ScalableTag) == false;
  };
  for (Loop *L : filter_to_vector(
           FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder(), StaysFixed))
    if (std::optional<Hidden> Arithmetic = planFor(*L, *Unit, FAM)) {
      All.hide(*Arithmetic);
      HidAny = true;
      if (Arithmetic->TakesOneRegister)
        InOneRegister.push_back(L);
    }
  if (!HidAny)
    return Vectorize();

  auto SameBlocks = PreservedAnalyses::allInSet<CFGAnalyses>();
  FAM.invalidate(F, SameBlocks);
  PreservedAnalyses AfterUpstream =
      withoutInterleaving(InOneRegister, Vectorize);
  All.restore(F);

  FAM.invalidate(F, AfterUpstream);
  FAM.invalidate(F, SameBlocks);
  return AfterUpstream;
}
