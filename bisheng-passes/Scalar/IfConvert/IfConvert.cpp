//===- IfConvert.cpp - Removes unpredictable branches ---------------------===//
//
//   if (x < 0)                        negative = x < 0;
//     q = -((half - x) * r >> s);  ->  t = (negative ? half - x : half + x) * r
//     >> s;
//   else                               q = negative ? -t : t;
//     q = (half + x) * r >> s;
//
// A wrong guess costs as much as fifty instructions, so where the test is
// unpredictable (Unpredictable.h) and the sides are short and alike, both run.
// The sides must store to the same places, so the program writes only what it
// wrote before. The data may be predictable after all, so the loop must then
// lose little (IterationTime.h). That rules out most tests on a recurrence.
//
// This runs after the last pass that could bring the branch back, and marks
// its selects so that the back end does not.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/Predictability.h"
#include "bisheng-passes/Scalar/IfConvert/IterationTime.h"
#include "bisheng-passes/Scalar/IfConvert/Unpredictable.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/Costs.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace bisheng;

/// The instructions that may run on top of the mean of the two sides.
static constexpr double MostExtra = 9;
/// Small cores lose less by a wrong guess, and LLVM's back end for AArch64
/// removes many branches round plain arithmetic by itself.
static constexpr double MostExtraOnSmallCores = 2;
/// Where one side is empty, and may well be the usual one.
static constexpr double MostExtraForOneSide = 6;
static constexpr size_t MostInSide = 24;
/// The back end's time grows with the square of a block's length. Refusals.def
/// quotes this.
static constexpr unsigned MostInJoin = 500;

/// Copies and flags lengthen a recurrence by more than we count.
static constexpr double LatencyError = 1.1;

/// Each choice in a loop looks at the whole loop.
static constexpr size_t MostInLoop = 500;
/// A side that a profile or a hint shows to run less often is predictable.
static constexpr double LeastShare = 0.15;

namespace {

/// Something of the side for true, and its like of the side for false.
template <typename T> using Both = std::array<T, 2>;

/// A branch whose sides meet again at once.
struct Diamond {
  BranchInst *Branch;
  BasicBlock *Join;
  /// Where each side comes to Join from. For an empty side, that is the
  /// branch's own block.
  Both<BasicBlock *> Ends;
  Both<SmallVector<Instruction *>> Sides;
  /// Each pair becomes one instruction, and they are in the order of both
  /// sides. All stores are here, and the loads that could fault.
  SmallVector<Both<Instruction *>> Twins;

  Both<Value *> choicesOf(const PHINode &Phi) const {
    return {Phi.getIncomingValueForBlock(Ends[0]),
            Phi.getIncomingValueForBlock(Ends[1])};
  }

  auto chosenPhis() const {
    return make_filter_range(Join->phis(), [this](const PHINode &Phi) {
      return !all_equal(choicesOf(Phi));
    });
  }

  bool hasOneSide() const { return Sides[0].empty() || Sides[1].empty(); }

  TargetModel target() const { return TargetModel(*Branch->getFunction()); }
};

} // namespace

static std::optional<Diamond> diamondAt(BasicBlock &Head) {
  auto *Branch = dyn_cast<BranchInst>(Head.getTerminator());
  if (!Branch || Branch->isUnconditional())
    return std::nullopt;
  auto After = [&](BasicBlock *Side) {
    return isa<BranchInst>(Side->getTerminator()) &&
                   Side->getSinglePredecessor() && !Side->hasAddressTaken() &&
                   !isa<PHINode>(Side->front())
               ? Side->getSingleSuccessor()
               : nullptr;
  };
  BasicBlock *True = Branch->getSuccessor(0);
  BasicBlock *False = Branch->getSuccessor(1);
  BasicBlock *Join = After(False) == True ? True : After(True);
  if (!Join || Join == &Head ||
      (Join != True && Join != False && Join != After(False)))
    return std::nullopt;
  Diamond Found{Branch, Join, {&Head, &Head}, {}, {}};
  for (auto [K, Side] : enumerate(successors(&Head)))
    if (Side != Join) {
      Found.Ends[K] = Side;
      append_range(Found.Sides[K], make_pointer_range(drop_end(*Side)));
    }
  return Found;
}

/// x86-64 chooses between floats by a branch, unless it compared their like.
static bool hasSelect(Type *Ty, const Diamond &Choice) {
  const auto *Test = dyn_cast<FCmpInst>(Choice.Branch->getCondition());
  if (Ty->isFloatTy() || Ty->isDoubleTy())
    return Choice.target().HasFloatSelect ||
           (Test && Test->getOperand(0)->getType() == Ty);
  return Ty->isPointerTy() ||
         (Ty->isIntegerTy() && Ty->getIntegerBitWidth() <= 64);
}

static bool canAlwaysRun(Instruction &I, BranchInst &Branch) {
  auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load)
    return !I.mayReadOrWriteMemory() &&
           (!isa<CallBase>(I) || isa<IntrinsicInst>(I)) &&
           isSafeToSpeculativelyExecuteWithVariableReplaced(&I);
  // What is known of a pointer that the side computes may hold only there.
  Value *Address = Load->getPointerOperand();
  auto *Base = dyn_cast<Instruction>(Address->stripInBoundsConstantOffsets());
  // An earlier access proves nothing once another thread may have been told
  // that it can free the memory.
  bool Synchronizes = any_of(*Branch.getParent(), [](Instruction &Earlier) {
    return Earlier.isAtomic();
  });
  return Load->isSimple() &&
         !(Base && Base->getParent() == Load->getParent()) &&
         isSafeToLoadUnconditionally(Address, Load->getType(), Load->getAlign(),
                                     Load->getDataLayout(),
                                     Synchronizes ? nullptr : &Branch);
}

static bool areTwins(Instruction &A, Instruction &B) {
  return A.isSameOperationAs(&B, Instruction::CompareIgnoringAlignment) &&
         !A.getOperand(0)->isSwiftError() && !B.getOperand(0)->isSwiftError() &&
         (isa<LoadInst>(A) || A.getOperand(1) == B.getOperand(1));
}

/// Pairs the accesses in Choice.Twins.
static Error checkLegal(Diamond &Choice) {
  if (Choice.Join->hasNPredecessors(2) &&
      hasNItemsOrMore(*Choice.Join, MostInJoin + 1))
    return refuse(Reason::LongBlock);
  Both<SmallVector<Instruction *>> Accesses;
  for (auto [Side, Own] : zip(Choice.Sides, Accesses)) {
    if (Side.size() > MostInSide)
      return refuse(Reason::TooMuchOnEachSide);
    for (Instruction *I : Side) {
      if (canAlwaysRun(*I, *Choice.Branch))
        continue;
      if (!isa<LoadInst, StoreInst>(I) || I->isVolatile() || I->isAtomic())
        return refuse(Reason::SideHasEffects);
      Own.push_back(I);
    }
  }
  if (Accesses[0].size() != Accesses[1].size())
    return refuse(Reason::AccessesDiffer);
  for (auto [First, Second] : zip(Accesses[0], Accesses[1])) {
    if (!areTwins(*First, *Second))
      return refuse(Reason::AccessesDiffer);
    if (!hasSelect(First->getOperand(0)->getType(), Choice))
      return refuse(Reason::NoSelect);
    Choice.Twins.push_back({First, Second});
  }
  for (PHINode &Phi : Choice.chosenPhis())
    if (!hasSelect(Phi.getType(), Choice))
      return refuse(Reason::NoSelect);
  return Error::success();
}

/// The operands in which \p Pair differs, once \p Twins are merged.
static unsigned differencesOf(Both<Instruction *> Pair,
                              ArrayRef<Both<Instruction *>> Twins) {
  return count_if(zip(Pair[0]->operand_values(), Pair[1]->operand_values()),
                  [&](auto Operands) {
                    auto [A, B] = Operands;
                    return A != B &&
                           none_of(Twins,
                                   [A = A, B = B](Both<Instruction *> Known) {
                                     return Known[0] == A && Known[1] == B;
                                   });
                  });
}

/// Adds \p Pair to \p Twins if it does one thing to operands that differ in
/// no more than \p Differences, and keeps them in order.
static bool addTwins(Both<Instruction *> Pair, unsigned Differences,
                     SmallVectorImpl<Both<Instruction *>> &Twins) {
  auto [A, B] = Pair;
  if (!isa<BinaryOperator, CastInst, GetElementPtrInst>(A) ||
      !A->isSameOperationAs(B) || differencesOf(Pair, Twins) > Differences ||
      (Differences && (A->isIntDivRem() || !A->getType()->isIntegerTy() ||
                       !isa<BinaryOperator>(A))))
    return false;
  auto *Next = find_if(Twins, [A = A](Both<Instruction *> Known) {
    return !Known[0]->comesBefore(A);
  });
  if ((Next != Twins.begin() && !Next[-1][1]->comesBefore(B)) ||
      (Next != Twins.end() && ((*Next)[0] == A || !B->comesBefore((*Next)[1]))))
    return false;
  Twins.insert(Next, Pair);
  return true;
}

static void addEqualTwins(const Diamond &Choice,
                          SmallVectorImpl<Both<Instruction *>> &Twins) {
  for (Instruction *A : Choice.Sides[0])
    for (Instruction *B : Choice.Sides[1])
      if (addTwins({A, B}, 0, Twins))
        break;
}

/// Pairs what both sides compute alike, if need be from one operand that a
/// select then chooses.
static void pairComputations(Diamond &Choice) {
  addEqualTwins(Choice, Choice.Twins);
  SmallVector<Both<Instruction *>> Best = Choice.Twins;
  for (Instruction *A : Choice.Sides[0])
    for (Instruction *B : Choice.Sides[1]) {
      SmallVector<Both<Instruction *>> Tried = Choice.Twins;
      if (!addTwins({A, B}, 1, Tried))
        continue;
      addEqualTwins(Choice, Tried);
      if (Tried.size() > std::max(Best.size(), Choice.Twins.size() + 1))
        Best = Tried;
    }
  Choice.Twins = Best;
}

namespace {
/// The instructions in each side, and in all that replaces them.
struct Work {
  Both<double> Sides = {};
  double Merged = 0;
  double Selects = 0;
};
} // namespace

static Work workOf(const Diamond &Choice) {
  Work Found;
  for (auto [Side, Own] : zip(Choice.Sides, Found.Sides))
    for (Instruction *I : Side)
      Own += instructionsFor(*I);
  Found.Merged = Found.Sides[0] + Found.Sides[1];
  for (Both<Instruction *> Pair : Choice.Twins) {
    Found.Merged -= instructionsFor(*Pair[1]);
    Found.Selects += differencesOf(Pair, Choice.Twins);
  }
  for (PHINode &Phi : Choice.chosenPhis())
    Found.Selects += none_of(Choice.Twins, [&](Both<Instruction *> Pair) {
      return equal(Pair, Choice.choicesOf(Phi));
    });
  return Found;
}

namespace {
/// What the selects in one loop have cost it so far.
struct LoopBudget {
  double Instructions = 0;
  /// The loop's fastest time before the first of them.
  double Cycles = 0;
};
} // namespace

/// Refuses to make \p Choices wait for \p Test, and to add \p Extra
/// instructions, if a predicted branch would then be clearly faster.
static Error chargeLoop(Loop *L, const LoopInfo &LI, LoopBudget &Budget,
                        const BasicBlock &Block, const Value *Test,
                        ArrayRef<const Instruction *> Choices, double Extra) {
  // The callers' loops may well wait for the result.
  if (!L || sizeOf(*L) > MostInLoop)
    return refuse(Reason::SlowerIfPredicted);
  IterationTime Time(*L, LI, Block);
  double Instructions = Time.instructions();
  double Before =
      std::max((Instructions - Budget.Instructions) / costs::LargeCore.Slots,
               Time.latency(Test, Choices, /*Predicted=*/true));
  if (Budget.Cycles)
    Before = std::min(Before, Budget.Cycles);
  double After =
      std::max((Instructions + Extra) / costs::LargeCore.Slots,
               LatencyError * Time.latency(Test, Choices, /*Predicted=*/false));
  if (After > MostSlowdown * Before)
    return refuse(Reason::SlowerIfPredicted);
  Budget = {Budget.Instructions + Extra, Before};
  return Error::success();
}

/// A side that does about what the other does is no exception to a rule.
static bool looksEven(const Diamond &Choice, TestKind Kind) {
  auto [Fewer, More] =
      std::minmax({Choice.Sides[0].size(), Choice.Sides[1].size()});
  return Kind == TestKind::TwoData || (Fewer && More <= 2 * Fewer + 1);
}

/// Whether the source or a profile says that \p Branch mostly goes one way, or
/// follows a pattern.
static bool isKnownPredictable(const Instruction &Branch) {
  if (Predictability Known = measuredPredictability(Branch);
      Known != Predictability::Unknown)
    return Known == Predictability::High;
  uint64_t True = 0;
  uint64_t False = 0;
  return (hasBranchWeightOrigin(Branch) ||
          Branch.getFunction()->hasProfileData()) &&
         extractBranchWeights(Branch, True, False) &&
         double(std::min(True, False)) <= LeastShare * double(True + False);
}

static Error checkPays(const Diamond &Choice, TestKind Kind, Loop *L,
                       const LoopInfo &LI, LoopBudget &Budget) {
  bool IsMeasured = Kind == TestKind::Measured;
  if (isKnownPredictable(*Choice.Branch) ||
      !(IsMeasured || looksEven(Choice, Kind)))
    return refuse(Reason::LooksPredictable);
  for (PHINode &Phi : Choice.chosenPhis())
    if (loadsBetween(Phi, Choice.Branch->getCondition(), L) > 1)
      return refuse(Reason::ChasesPointers);
  Work Own = workOf(Choice);
  // The branch goes, and with it the jump at the end of one side.
  double Extra = Own.Merged + Own.Selects - (Own.Sides[0] + Own.Sides[1]) / 2 -
                 (Choice.hasOneSide() ? 1 : 1.5);
  double Most = Choice.target().HasSmallCores ? MostExtraOnSmallCores
                : Choice.hasOneSide()         ? MostExtraForOneSide
                                              : MostExtra;
  if (Extra > (IsMeasured ? 2 * Most : Most))
    return refuse(Reason::TooMuchOnEachSide);
  if (IsMeasured)
    return Error::success();
  SmallVector<const Instruction *> Choices(
      make_pointer_range(Choice.chosenPhis()));
  for (Both<Instruction *> Pair : Choice.Twins)
    if (differencesOf(Pair, Choice.Twins))
      append_range(Choices, Pair);
  return chargeLoop(L, LI, Budget, *Choice.Branch->getParent(),
                    Choice.Branch->getCondition(), Choices,
                    Own.Merged + Own.Selects - *min_element(Own.Sides));
}

static Value *choose(Both<Value *> Choices, BranchInst &Branch) {
  if (all_equal(Choices))
    return Choices[0];
  auto *Select = SelectInst::Create(Branch.getCondition(), Choices[0],
                                    Choices[1], "", Branch.getIterator());
  Select->setDebugLoc(Branch.getDebugLoc());
  keepBranchless(*Select);
  return Select;
}

static void hoist(Instruction &I, BranchInst &Branch) {
  I.dropUBImplyingAttrsAndMetadata({LLVMContext::MD_unpredictable});
  I.moveBefore(Branch.getIterator());
  I.setDebugLoc(Branch.getDebugLoc());
}

static void mergeTwins(Both<Instruction *> Pair, BranchInst &Branch) {
  auto [Kept, Twin] = Pair;
  for (auto [Own, Other] : zip(Kept->operands(), Twin->operand_values()))
    Own = choose({Own, Other}, Branch);
  if (isa<LoadInst, StoreInst>(Kept))
    setLoadStoreAlignment(Kept, std::min(getLoadStoreAlignment(Kept),
                                         getLoadStoreAlignment(Twin)));
  Kept->andIRFlags(Twin);
  Kept->dropUnknownNonDebugMetadata();
  Kept->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  hoist(*Kept, Branch);
  Twin->replaceAllUsesWith(Kept);
}

static void runBothSides(const Diamond &Choice) {
  BranchInst &Branch = *Choice.Branch;
  BasicBlock *Head = Branch.getParent();
  Both<ArrayRef<Instruction *>> Left = {Choice.Sides[0], Choice.Sides[1]};
  auto HoistUpTo = [&](Both<Instruction *> Stops) {
    for (auto [Side, Stop] : zip(Left, Stops))
      while (!Side.empty()) {
        Instruction *I = Side.consume_front();
        if (I == Stop)
          break;
        hoist(*I, Branch);
      }
  };
  for (Both<Instruction *> Pair : Choice.Twins) {
    HoistUpTo(Pair);
    mergeTwins(Pair, Branch);
  }
  HoistUpTo({});

  for (PHINode &Phi : Choice.Join->phis()) {
    Value *Result = choose(Choice.choicesOf(Phi), Branch);
    if (is_contained(Choice.Ends, Head))
      Phi.setIncomingValueForBlock(Head, Result);
    else
      Phi.addIncoming(Result, Head);
  }
  auto *Jump = BranchInst::Create(Choice.Join);
  for (BasicBlock *End : Choice.Ends)
    Jump->copyMetadata(*End->getTerminator(), {LLVMContext::MD_loop});
  ReplaceInstWithInst(&Branch, Jump);
  for (BasicBlock *End : Choice.Ends)
    if (End != Head)
      DeleteDeadBlock(End);
}

static bool mayLengthenRecurrence(const SelectInst &Select, Loop &L,
                                  const LoopInfo &LI) {
  if (sizeOf(L) > MostInLoop)
    return true;
  IterationTime Time(L, LI, *Select.getParent());
  return Time.latency(Select.getCondition(), &Select, /*Predicted=*/false) >
         Time.latency(Select.getCondition(), &Select, /*Predicted=*/true);
}

/// x86-64's back end makes a branch of a select that reads memory, or that it
/// finds on a loop's longest chain.
static bool keepSelects(BasicBlock &Block, Loop *L, const LoopInfo &LI) {
  bool Changed = false;
  for (Instruction &I : Block) {
    auto *Select = dyn_cast<SelectInst>(&I);
    if (!Select || !Select->getType()->isIntOrPtrTy() ||
        isKnownPredictable(I) ||
        classifyTest(Select->getCondition(), L) == TestKind::None ||
        loadsBetween(I, Select->getCondition(), L) ||
        (L && !ignoresCosts() && mayLengthenRecurrence(*Select, *L, LI)))
      continue;
    keepBranchless(*Select);
    Remark(Transformation::Branchless, *Select, "Kept")
        << "kept a choice that is hard to predict from becoming a branch";
    Changed = true;
  }
  return Changed;
}

static bool isOpenToIt(const Function &F) {

  return isEnabled(F, Transformation::Branchless) &&
         isTunedFor(F.getParent()->getTargetTriple()) && !F.hasOptSize() &&
         !isMemoryChecked(F) && !F.hasFnAttribute(Attribute::StrictFP) &&
         !F.hasFnAttribute(Attribute::OptForFuzzing);
}

PreservedAnalyses IfConvertPass::run(Function &F,
                                     FunctionAnalysisManager &FAM) {
  if (!isOpenToIt(F))
    return PreservedAnalyses::all();
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  TargetModel Target(F);

  bool Changed = false;
  DenseMap<const Loop *, LoopBudget> Budgets;
  // Inner diamonds come first, and only blocks that were visited are deleted.
  for (BasicBlock *Head : to_vector(post_order(&F))) {
    Loop *L = Loops.getLoopFor(Head);
    if (Target.BranchesOnSelects)
      Changed |= keepSelects(*Head, L, Loops);
    std::optional<Diamond> Choice = diamondAt(*Head);
    if (!Choice)
      continue;
    TestKind Kind =
        measuredPredictability(*Choice->Branch) == Predictability::Low
            ? TestKind::Measured
            : classifyTest(Choice->Branch->getCondition(), L);
    if (Kind == TestKind::None && !ignoresCosts())
      continue;
    Error Refusal = checkLegal(*Choice);
    if (!Refusal)
      pairComputations(*Choice);
    if (!Refusal && !ignoresCosts())
      Refusal = checkPays(*Choice, Kind, L, Loops, Budgets[L]);
    if (Refusal) {
      Remark(Transformation::Branchless, *Choice->Branch, std::move(Refusal))
          << "branch kept";
      continue;
    }
    Remark(Transformation::Branchless, *Choice->Branch, "Removed")
        << "removed a branch that is hard to predict";
    for (BasicBlock *End : Choice->Ends)
      if (End != Head)
        Loops.removeBlock(End);
    runBothSides(*Choice);
    MergeBlockIntoPredecessor(Choice->Join, nullptr, &Loops);
    Changed = true;
  }
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}
