//===- RareCalls.cpp - A loop for the iterations without a call -----------===//
//
//   for (i = 0; i < n; i++) {          for (i = 0; i < n; i++) {
//     if (end == capacity)               while (end != capacity) {
//       grow();                  ->        *end++ = x[i]; if (++i == n) return;
//     *end++ = x[i];                     }
//   }                                    grow(); *end++ = x[i];
//                                      }
//
// What follows a rare call in its iteration is copied, and goes round a new
// outer loop. The inner loop then has an exit where it had the call, so its
// invariants can be hoisted and it can be vectorized. Nothing is reordered.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/Analysis/SizeBudget.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

using namespace bisheng;

/// In instructions: the iterations without a call, and the part of them that
/// follows a call and is repeated.
static constexpr unsigned MaxFastPath = 80;
static constexpr unsigned MaxFastPathOfGuess = 300;
static constexpr unsigned MaxRepeated = 60;
/// With the rare paths.
static constexpr unsigned MaxLoop = 600;
static constexpr unsigned MaxGrowingFunction = 300;
/// Of the loop's time, if it is then vectorized.
static constexpr double Saving = 0.4;
/// A branch whose weights give it one chance in this many is rare.
static constexpr unsigned RareOdds = 200;

namespace {

struct Split {
  /// Each has one predecessor, and dominates some of the calls.
  SetVector<BasicBlock *> Entries;
  /// What an iteration can reach from those, each before its successors.
  SmallVector<BasicBlock *> Tail;
};

} // namespace

static bool isObstacle(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return isOpaqueCall(I) ||
         (Call && !isa<IntrinsicInst>(I) && !onlySetsErrno(*Call));
}

static bool isFailedGuess(const Instruction &I) {
  return isa<CallBase>(I) && cast<CallBase>(I).hasFnAttr(FailedGuessAttribute);
}

/// Whether \p I allocates memory, itself or within \p Depth calls.
static bool allocates(const Instruction &I, unsigned Depth) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->hasFnAttr(Attribute::AllocSize))
    return Call;
  const Function *Callee = Call->getCalledFunction();
  return Depth && Callee &&
         Callee->getInstructionCount() <= MaxGrowingFunction &&
         any_of(instructions(*Callee), [&](const Instruction &Own) {
           return allocates(Own, Depth - 1);
         });
}

/// Whether an iteration that reaches \p Entry allocates before the next begins.
static bool alwaysAllocates(BasicBlock &Entry, const Loop &L) {
  SetVector<BasicBlock *> Reached;
  Reached.insert(&Entry);
  for (size_t K = 0; K < Reached.size(); ++K)
    if (BasicBlock *BB = Reached[K];
        L.contains(BB) &&
        none_of(*BB, [](const Instruction &I) { return allocates(I, 2); }))
      Reached.insert_range(successors(BB));
  return !Reached.contains(L.getHeader());
}

/// Whether the edge into \p Entry is rare by its weights, or is that on which a
/// full buffer grows. One that is only emptied may be full again at once.
static bool isRareEntry(BasicBlock &Entry, const Loop &L) {
  BasicBlock *From = Entry.getSinglePredecessor();
  auto *Branch = From ? dyn_cast<BranchInst>(From->getTerminator()) : nullptr;
  if (!Branch || !Branch->isConditional() || L.isLoopExiting(From))
    return false;
  unsigned Side = Branch->getSuccessor(1) == &Entry;
  if (SmallVector<uint32_t, 2> Weights; extractBranchWeights(*Branch, Weights))
    return uint64_t(Weights[Side]) * RareOdds <= Weights[1 - Side];
  auto *Test = dyn_cast<ICmpInst>(Branch->getCondition());
  return Test && none_of(Test->operands(), IsaPred<Constant>) &&
         alwaysAllocates(Entry, L);
}

/// The first block of the rare path that \p BB lies on, or null.
static BasicBlock *rareEntryAbove(BasicBlock *BB, const Loop &L,
                                  const DominatorTree &DT) {
  BasicBlock *Entry = nullptr;
  for (; BB != L.getHeader(); BB = DT.getNode(BB)->getIDom()->getBlock())
    if (isRareEntry(*BB, L))
      Entry = BB;
  return Entry;
}

static bool anyInstruction(const Loop &L,
                           function_ref<bool(const Instruction &)> Wanted) {
  return any_of(L.blocks(),
                [&](const BasicBlock *BB) { return any_of(*BB, Wanted); });
}

static Expected<Split> planSplit(Loop &L, std::optional<TimeShares> &Shares,
                                 FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  if (sizeOf(L) > MaxLoop)
    return refuse(Reason::TooMuchToCopy);
  Split Plan;
  for (BasicBlock *BB : L.blocks())
    if (any_of(*BB, isObstacle)) {
      BasicBlock *Entry = rareEntryAbove(BB, L, DT);
      if (!Entry || LI.getLoopFor(Entry->getSinglePredecessor()) != &L)
        return refuse(Reason::FrequentCall);
      Plan.Entries.insert(Entry);
    }
  if (Error Refusal = checkFunction(F, FAM.getResult<TargetIRAnalysis>(F)))
    return Refusal;
  if (Error Refusal = checkScalarLoop(L, FAM))
    return Refusal;
  if (!L.isLoopSimplifyForm() || !canCopyBlocks(L) || L.getHeader()->isEHPad())
    return refuse(Reason::ControlFlow);

  SetVector<BasicBlock *> Reached(Plan.Entries);
  for (size_t K = 0; K < Reached.size(); ++K)
    for (BasicBlock *Next : successors(Reached[K]))
      if (Next != L.getHeader() && L.contains(Next))
        Reached.insert(Next);
  bool IsGuess = anyInstruction(L, isFailedGuess);
  size_t Fast = 0;
  size_t Repeated = 0;
  LoopBlocksRPO Order(&L);
  Order.perform(&LI);
  for (BasicBlock *BB : Order) {
    if (Reached.contains(BB))
      Plan.Tail.push_back(BB);
    if (any_of(Plan.Entries,
               [&](BasicBlock *Entry) { return DT.dominates(Entry, BB); }))
      continue;
    // Only an innermost loop can become vector code.
    if (!IsGuess && LI.getLoopFor(BB) != &L)
      return refuse(Reason::NotProfitable);
    if (Reached.contains(BB) && any_of(*BB, IsaPred<NoAliasScopeDeclInst>))
      return refuse(Reason::ControlFlow);
    Fast += BB->size();
    Repeated += Reached.contains(BB) ? BB->size() : 0;
  }
  if (Fast > (IsGuess ? MaxFastPathOfGuess : MaxFastPath) ||
      Repeated > MaxRepeated)
    return refuse(Reason::TooMuchToCopy);
  if (!Shares)
    Shares.emplace(F, FAM);
  if (Error Refusal = IsGuess ? Error::success()
                              : checkWorthItsSize(double(Repeated + 2 * Fast),
                                                  Shares->of(L), Saving))
    return Refusal;
  return Plan;
}

/// A copy may now be reached from the middle of the original.
static void repairValues(ArrayRef<BasicBlock *> Tail,
                         ValueToValueMapTy &Copies) {
  SmallVector<std::pair<Instruction *, Instruction *>> Pairs;
  for (BasicBlock *BB : Tail)
    for (Instruction &I : *BB)
      Pairs.emplace_back(&I, cast<Instruction>(Copies[&I]));
  for (auto [I, Copy] : Pairs) {
    SSAUpdater Merged;
    Merged.Initialize(I->getType(), I->getName());
    Merged.AddAvailableValue(I->getParent(), I);
    Merged.AddAvailableValue(Copy->getParent(), Copy);
    for (Use *U : to_vector(make_pointer_range(Copy->uses())))
      if (auto *User = cast<Instruction>(U->getUser());
          isa<PHINode>(User) || User->getParent() != Copy->getParent())
        Merged.RewriteUse(*U);
  }
}

static void split(Loop &L, const Split &Plan) {
  BasicBlock *Preheader = L.getLoopPreheader();
  for (BasicBlock *Entry : Plan.Entries)
    FoldSingleEntryPHINodes(Entry);
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Copied =
      cloneLoop(Plan.Tail, L.getLoopLatch(), Copies);
  for (BasicBlock *Entry : Plan.Entries)
    Entry->getSinglePredecessor()->getTerminator()->replaceSuccessorWith(
        Entry, cast<BasicBlock>(Copies[Entry]));
  for (BasicBlock *Copy : Copied)
    for (PHINode &Phi : Copy->phis())
      Phi.removeIncomingValueIf(
          [&](unsigned K) {
            return !is_contained(predecessors(Copy), Phi.getIncomingBlock(K));
          },
          /*DeletePHIIfEmpty=*/false);
  repairValues(Plan.Tail, Copies);
  if (auto *Latch =
          cast_if_present<BasicBlock>(Copies.lookup(L.getLoopLatch()))) {
    MDNode *Hints = L.getLoopID();
    SplitBlockPredecessors(L.getHeader(), {Preheader, Latch}, ".calls");
    Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    L.getLoopLatch()->getTerminator()->setMetadata(LLVMContext::MD_loop, Hints);
  }
  removeUnreachableBlocks(*Preheader->getParent());
}

/// Whether \p L calls, but not in every iteration.
static bool hasConditionalCalls(const Loop &L, const DominatorTree &DT) {
  BasicBlock *Latch = L.getLoopLatch();
  return Latch && anyInstruction(L, isObstacle) &&
         none_of(L.blocks(), [&](const BasicBlock *BB) {
           return DT.dominates(BB, Latch) && any_of(*BB, isObstacle);
         });
}

static SmallVector<WeakVH> candidatesIn(Function &F,
                                        FunctionAnalysisManager &FAM) {
  SmallVector<WeakVH> Headers;
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (hasConditionalCalls(*L, DT))
      Headers.emplace_back(L->getHeader());
  return Headers;
}

PreservedAnalyses RareCallsPass::run(Function &F,
                                     FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::RareCalls))
    return PreservedAnalyses::all();
  SmallVector<WeakVH> Headers = candidatesIn(F, FAM);
  if (Headers.empty())
    return PreservedAnalyses::all();
  canonicalizeLoops(F, FAM);
  unsigned Splits = 0;
  std::optional<TimeShares> Shares;
  for (Value *Header : Headers) {
    Loop *L = Header ? FAM.getResult<LoopAnalysis>(F).getLoopFor(
                           cast<BasicBlock>(Header))
                     : nullptr;
    if (!L || !anyInstruction(*L, isObstacle))
      continue;
    Expected<Split> Plan = Splits == MaxRewritesInFunction
                               ? refuse(Reason::TooManyLoops)
                               : planSplit(*L, Shares, FAM);
    if (!Plan) {
      Remark(Transformation::RareCalls, *L, Plan.takeError())
          << "calls left in their loop";
      continue;
    }
    Remark(Transformation::RareCalls, *L, "Split")
        << "gave the iterations without a call a loop of their own";
    split(*L, *Plan);
    ++Splits;
    FAM.invalidate(F, PreservedAnalyses::none());
    canonicalizeLoops(F, FAM);
  }
  if (!Splits)
    return PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
  FunctionPassManager Tidy;
  Tidy.addPass(InstCombinePass());
  Tidy.addPass(SimplifyCFGPass());
  Tidy.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                               /*UseMemorySSA=*/true));
  Tidy.run(F, FAM);
  return PreservedAnalyses::none();
}
