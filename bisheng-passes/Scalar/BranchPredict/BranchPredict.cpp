//===- BranchPredict.cpp - Guesses which way each branch goes -------------===//
//
// Without a profile, LLVM takes most branches for even bets, and it expects
// "if (status)" to be taken. The inliner, the register allocator and the block
// layout then treat error handling and slow paths as hot code.
//
// Each clue below shifts the log-odds of a branch by a fixed weight, after Wu
// and Larus, "Static Branch Frequency and Program Profile Analysis" (1994).
// utils/fit-clues fits the weights to profiles.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Support/ChangeLog.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InterleavedRange.h"

#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

static cl::opt<std::string> CluesFile(
    "bisheng-clues-file", cl::Hidden,
    cl::desc("Add to this file each profiled branch's counts and clues"));

namespace {

enum Clue {
#define BISHENG_CLUE(Id, Weight) Id,
#include "bisheng-passes/Scalar/BranchPredict/Clues.def"
  ClueCount
};

constexpr double Weights[] = {
#define BISHENG_CLUE(Id, Weight) Weight,
#include "bisheng-passes/Scalar/BranchPredict/Clues.def"
};

/// For each clue, how strongly it holds of the true side and not the false.
using Evidence = std::array<double, ClueCount>;

class Predictor {
public:
  Predictor(Function &F, FunctionAnalysisManager &FAM);

  bool isOpen(const BranchInst &Branch) const;
  Evidence evidenceFor(const BranchInst &Branch) const;

private:
  std::bitset<ClueCount> cluesOfSide(const BasicBlock *From,
                                     const BasicBlock *Side) const;

  DominatorTree &Dominators;
  PostDominatorTree &PostDominators;
  LoopInfo &Loops;
  BranchProbabilityInfo &Upstream;
  TargetLibraryInfo &Library;
  /// The instructions that each block dominates.
  DenseMap<const BasicBlock *, unsigned> Reach;
  SmallPtrSet<const Loop *, 8> LoopsThatCall;
};

} // namespace

/// A guess is never so sure that LLVM would turn a select into a branch for it.
static constexpr double LeastLikelihood = 0.05;
/// How far a side is followed while it has one way to go.
static constexpr unsigned BlocksFollowed = 3;

Predictor::Predictor(Function &F, FunctionAnalysisManager &FAM)
    : Dominators(FAM.getResult<DominatorTreeAnalysis>(F)),
      PostDominators(FAM.getResult<PostDominatorTreeAnalysis>(F)),
      Loops(FAM.getResult<LoopAnalysis>(F)),
      Upstream(FAM.getResult<BranchProbabilityAnalysis>(F)),
      Library(FAM.getResult<TargetLibraryAnalysis>(F)) {
  for (DomTreeNode *Node : post_order(Dominators.getRootNode())) {
    BasicBlock *Block = Node->getBlock();
    unsigned Size = Reach[Block] += Block->size();
    if (Node->getIDom())
      Reach[Node->getIDom()->getBlock()] += Size;
    if (any_of(*Block, isRealCall))
      for (Loop *L = Loops.getLoopFor(Block);
           L && LoopsThatCall.insert(L).second;)
        L = L->getParentLoop();
  }
}

/// LLVM knows about loops, aborts, exceptions and the source's own hints. A
/// loop of plain arithmetic is left to the vectorizers' own assumptions.
bool Predictor::isOpen(const BranchInst &Branch) const {
  const BasicBlock *Block = Branch.getParent();
  if (Branch.isUnconditional() || Branch.hasMetadata(LLVMContext::MD_prof) ||
      Branch.hasMetadata(LLVMContext::MD_unpredictable) ||
      !Reach.contains(Block))
    return false;
  if (const Loop *L = Loops.getLoopFor(Block))
    if (L->isLoopExiting(Block) ||
        (L->isInnermost() && !LoopsThatCall.contains(L)))
      return false;
  return all_of(successors(Block), [&](const BasicBlock *Side) {
    return Upstream.getEdgeProbability(Block, Side) < BranchProbability(9, 10);
  });
}

static std::optional<Clue> clueOfResult(const Value *Result) {
  if (auto *Number = dyn_cast_or_null<ConstantInt>(Result)) {
    if (Number->getBitWidth() == 1)
      return Number->isOne() ? ReturnsTrue : ReturnsFalse;
    return Number->isNegative() ? ReturnsNegative
           : Number->isZero()   ? ReturnsZero
                                : ReturnsPositive;
  }
  return isa_and_present<ConstantPointerNull>(Result)
             ? std::optional(ReturnsNull)
             : std::nullopt;
}

static void addCluesOfCall(const CallBase &Call,
                           const TargetLibraryInfo &Library,
                           std::bitset<ClueCount> &Found) {
  Found.set(Calls);
  if (Call.isNoInline())
    Found.set(CallsNoInline);
  if (isAllocationFn(&Call, &Library) || getFreedOperand(&Call, &Library))
    Found.set(CallsAllocator);
  StringRef Text;
  if (any_of(Call.args(), [&](const Value *Given) {
        return isa<GlobalVariable>(Given) &&
               getConstantStringInfo(Given, Text) && Text.contains(' ');
      }))
    Found.set(PassesMessage);
}

std::bitset<ClueCount> Predictor::cluesOfSide(const BasicBlock *From,
                                              const BasicBlock *Side) const {
  std::bitset<ClueCount> Found;
  bool Rejoins = PostDominators.dominates(Side, From);
  bool IsOwn = Side->getSinglePredecessor();
  Found[Skips] = Rejoins;
  Found[JoinsMany] = !Rejoins && Side->hasNPredecessorsOrMore(3);
  for (unsigned Step = 0; Side && Step < BlocksFollowed; ++Step) {
    IsOwn &= Side->getSinglePredecessor() != nullptr;
    if (IsOwn) {
      for (const Instruction &I : *Side) {
        if (isRealCall(I))
          addCluesOfCall(cast<CallBase>(I), Library, Found);
        else if (auto *Store = dyn_cast<StoreInst>(&I))
          Found.set(isa<Constant>(Store->getValueOperand()) ? StoresConstant
                                                            : Stores);
      }
    } else if (Loops.isLoopHeader(Side) &&
               !Loops.getLoopFor(Side)->contains(From)) {
      Found.set(EntersLoop);
    }
    if (auto *Return = dyn_cast<ReturnInst>(Side->getTerminator())) {
      Found.set(Returns);
      const Value *Result = Return->getReturnValue();
      if (std::optional<Clue> Kind = clueOfResult(
              Result ? Result->DoPHITranslation(Side, From) : nullptr))
        Found.set(*Kind);
    }
    From = std::exchange(Side, Side->getUniqueSuccessor());
  }
  return Found;
}

/// The clue that holds if \p Left equals \p Right.
static Clue clueOfEquality(const Value *Left, const Value *Right) {
  if (!isa<Constant>(Right))
    return Left->getType()->isPointerTy() ? PointersEqual : NumbersEqual;
  if (isa<ConstantPointerNull>(Right))
    return isa<CallBase>(Left)   ? ResultIsNull
           : isa<LoadInst>(Left) ? FieldIsNull
                                 : OtherIsNull;
  if (!match(Right, m_Zero()))
    return match(Right, m_Negative()) ? EqualsNegative : EqualsConstant;
  if (match(Left, m_And(m_Value(), m_Constant())))
    return FlagsAreClear;
  if (auto *Field = dyn_cast<LoadInst>(Left))
    return Field->getType()->isIntegerTy(8) ? ByteIsZero : FieldIsZero;
  return isa<CallBase, PHINode>(Left) ? ResultIsZero : OtherIsZero;
}

static void addCluesOfCondition(const Value *Condition, Evidence &Found) {
  CmpPredicate Test;
  const Value *Left = nullptr;
  const Value *Right = nullptr;
  if (!match(Condition, m_ICmp(Test, m_Value(Left), m_Value(Right)))) {
    if (match(Condition, m_LogicalAnd()))
      ++Found[BothHold];
    else if (match(Condition, m_LogicalOr()))
      --Found[BothHold];
    else if (isa<CallBase>(Condition))
      ++Found[ResultIsTrue];
    else if (isa<TruncInst>(Condition))
      --Found[ByteIsZero];
    return;
  }
  if (ICmpInst::isEquality(Test)) {
    Found[clueOfEquality(Left, Right)] += Test == ICmpInst::ICMP_EQ ? 1 : -1;
    return;
  }
  const APInt *Bound = nullptr;
  if (!match(Right, m_APInt(Bound)))
    return;
  constexpr unsigned Large = 100;
  Clue Below = ICmpInst::isSigned(Test) && Bound->sle(1) ? IsNotPositive
               : Bound->uge(Large)                       ? IsBelowLarge
                                                         : IsBelowSmall;
  Found[Below] += ICmpInst::isLT(Test) || ICmpInst::isLE(Test) ? 1 : -1;
}

Evidence Predictor::evidenceFor(const BranchInst &Branch) const {
  Evidence Found{};
  addCluesOfCondition(Branch.getCondition(), Found);
  for (auto [Side, Sign] :
       {std::pair(Branch.getSuccessor(0), 1), {Branch.getSuccessor(1), -1}}) {
    std::bitset<ClueCount> Clues = cluesOfSide(Branch.getParent(), Side);
    for (auto [Index, Amount] : enumerate(Found))
      Amount += Clues[Index] ? Sign : 0;
    // The larger arm of a choice tends to be the work, and the smaller a way
    // out.
    if (!PostDominators.dominates(Branch.getSuccessor(Sign > 0),
                                  Branch.getParent()) &&
        Side->getSinglePredecessor())
      Found[HasMoreCode] += Sign * std::log10(Reach.lookup(Side));
  }
  return Found;
}

static bool predict(Function &F, FunctionAnalysisManager &FAM) {
  Predictor Guesses(F, FAM);
  unsigned Count = 0;
  for (BasicBlock &Block : F) {
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    if (!Branch || !Guesses.isOpen(*Branch))
      continue;
    Evidence Found = Guesses.evidenceFor(*Branch);
    double LogOdds =
        std::inner_product(Found.begin(), Found.end(), Weights, 0.0);
    double Likelihood = std::clamp(1 / (1 + std::exp(-LogOdds)),
                                   LeastLikelihood, 1 - LeastLikelihood);
    auto Percent = uint32_t(std::lround(Likelihood * 100));
    setBranchWeights(*Branch, {Percent, 100 - Percent}, /*IsExpected=*/false);
    ++Count;
  }
  if (Count)
    Remark(Transformation::Predict, F, "Predicted")
        << "guessed the likelihood of " << ore::NV("Branches", Count)
        << " branches";
  return Count;
}

/// Writes a line for each branch of a profiled function that a guess would be
/// made for: how often it was true and false, and then its evidence.
static void recordClues(Function &F, FunctionAnalysisManager &FAM) {
  // A branch counts once, however often it is inlined afterwards.
  constexpr StringLiteral RecordedTag = "bisheng.clues";
  // The clues are read as a compile with no profile reads them.
  SmallVector<std::pair<BranchInst *, MDNode *>> Counted;
  for (BasicBlock &Block : F)
    if (auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
        Branch && hasBranchWeightMD(*Branch) &&
        !hasBranchWeightOrigin(*Branch) && !Branch->hasMetadata(RecordedTag)) {
      Branch->setMetadata(RecordedTag, MDNode::get(F.getContext(), {}));
      Counted.emplace_back(Branch, Branch->getMetadata(LLVMContext::MD_prof));
      Branch->setMetadata(LLVMContext::MD_prof, nullptr);
    }
  FAM.invalidate(F, PreservedAnalyses::none());
  Predictor Guesses(F, FAM);
  std::string Lines;
  raw_string_ostream OS(Lines);
  for (auto [Branch, Profile] : Counted) {
    SmallVector<uint32_t, 2> Counts;
    if (Guesses.isOpen(*Branch) && extractBranchWeights(Profile, Counts))
      OS << interleaved(Counts, " ") << ' '
         << interleaved(Guesses.evidenceFor(*Branch), " ") << '\n';
    Branch->setMetadata(LLVMContext::MD_prof, Profile);
  }
  FAM.invalidate(F, PreservedAnalyses::none());
  appendToFile(CluesFile, Lines);
}

PreservedAnalyses PredictBranchesPass::run(Function &F,
                                           FunctionAnalysisManager &FAM) {
  if (!CluesFile.empty() && F.hasProfileData())
    recordClues(F, FAM);
  if (!isEnabled(F, Transformation::Predict) || F.hasOptSize() ||
      F.hasProfileData() || F.hasFnAttribute("use-sample-profile") ||
      !predict(F, FAM))
    return PreservedAnalyses::all();
  // What rests on the likelihoods goes too.
  PreservedAnalyses PA;
  PA.preserve<DominatorTreeAnalysis>().preserve<LoopAnalysis>();
  return PA;
}
