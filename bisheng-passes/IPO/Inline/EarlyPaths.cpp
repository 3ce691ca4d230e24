//===- EarlyPaths.cpp - Inlines a function's cheap way out ----------------===//
//
//   void put(Buffer *B, char C) {        if (B->Next < B->End)
//     if (B->Next < B->End) {              *B->Next++ = C;
//       *B->Next++ = C;           =>     else
//       return;                            put(B, C);
//     }
//     ... much more ...
//   }
//
// The early path is a part of the callee with no loop and no call. Control can
// leave it only before it has had an effect, and then the whole callee is
// called, which starts again. So the callee itself stays as it is, and it may
// be recursive, or in another module.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/IPO/Inline/Passes.h"
#include "bisheng-passes/IPO/Inline/Session.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace bisheng;

static constexpr double GrowthPercent = 5;
static constexpr unsigned LargestPath = 60;
/// A path that fewer calls stay on would cost the rest more than it saves.
static constexpr double LeastShare = 0.3;

namespace {

struct EarlyPath {
  SmallPtrSet<BasicBlock *, 16> Blocks;
  unsigned Size = 0;
  /// The average over all calls, those that leave the path included.
  double Saving = 0;
};

struct Site {
  CallBase *Call;
  Function *Stub;
  unsigned Size;
};

} // namespace

/// Whether the path can do without \p I. It may not use the callee's variables.
static bool isLeftOut(const Instruction &I) {
  return isa<AllocaInst, LifetimeIntrinsic>(I);
}

static bool isCheap(const Instruction &I) {
  if (isLeftOut(I))
    return true;
  if (any_of(I.operand_values(), IsaPred<AllocaInst>) || I.isEHPad())
    return false;
  if (auto *Call = dyn_cast<CallBase>(&I))
    return isa<IntrinsicInst>(Call) && !isRealCall(I) &&
           (isa<MemIntrinsic, AssumeInst, NoAliasScopeDeclInst>(Call) ||
            Call->hasFnAttr(Attribute::Speculatable));
  return !I.isTerminator() || isa<BranchInst, SwitchInst, ReturnInst>(I);
}

static bool hasEffect(const Instruction &I) {
  return I.mayHaveSideEffects() && !isLeftOut(I) &&
         !isa<AssumeInst, NoAliasScopeDeclInst>(I);
}

static unsigned sizeOf(const BasicBlock &Block) {
  unsigned Size = count_if(Block, [](const Instruction &I) {
    return !isLeftOut(I) && !isa<PHINode, ReturnInst, GetElementPtrInst>(I);
  });
  return Size +
         (isa<SwitchInst>(Block.getTerminator()) ? succ_size(&Block) / 2 : 0);
}

/// The blocks, of those that run at least so often, from which a return can be
/// reached with no need to leave them after an effect.
static SmallPtrSet<BasicBlock *, 16>
usableBlocks(ArrayRef<BasicBlock *> PostOrder, double LeastFrequency,
             FunctionAnalysisManager &FAM) {
  SmallPtrSet<BasicBlock *, 16> Usable;
  SmallPtrSet<BasicBlock *, 16> NeverLeaves;
  // A successor that closes a cycle comes later, and so is in neither set yet.
  for (BasicBlock *Block : PostOrder) {
    if (frequencyOf(*Block, FAM) < LeastFrequency || !all_of(*Block, isCheap))
      continue;
    if (all_of(successors(Block),
               [&](BasicBlock *Next) { return NeverLeaves.contains(Next); }))
      NeverLeaves.insert(Block);
    else if (any_of(*Block, hasEffect) ||
             none_of(successors(Block),
                     [&](BasicBlock *Next) { return Usable.contains(Next); }))
      continue;
    Usable.insert(Block);
  }
  return Usable;
}

static EarlyPath pathThrough(ArrayRef<BasicBlock *> PostOrder,
                             const SmallPtrSetImpl<BasicBlock *> &Usable,
                             InliningSession &Session) {
  Function &F = *PostOrder.back()->getParent();
  auto &Branches = Session.FAM.getResult<BranchProbabilityAnalysis>(F);
  EarlyPath Path;
  double Share = 0;
  double Wasted = 0;
  // For each block, the share of calls that reach it and the time they took.
  DenseMap<BasicBlock *, std::pair<double, double>> Arrivals = {
      {&F.getEntryBlock(), {1, 0}}};
  for (BasicBlock *Block : reverse(PostOrder)) {
    if (!Usable.contains(Block) || !Arrivals.contains(Block))
      continue;
    auto [Flow, Time] = Arrivals[Block];
    Path.Blocks.insert(Block);
    Path.Size += sizeOf(*Block);
    Time += Flow * sizeOf(*Block);
    if (succ_empty(Block))
      Share += Flow;
    for (auto [Index, Next] : enumerate(successors(Block))) {
      double Taken =
          double(Branches.getEdgeProbability(Block, Index).getNumerator()) /
          BranchProbability::getDenominator();
      Wasted += Usable.contains(Next) ? 0 : Time * Taken;
      Arrivals[Next].first += Flow * Taken;
      Arrivals[Next].second += Time * Taken;
    }
  }
  if (Share >= LeastShare && Path.Size <= LargestPath)
    Path.Saving = Share * Session.routine(F).Overhead - Wasted;
  return Path;
}

static Expected<EarlyPath> findEarlyPath(Function &F,
                                         InliningSession &Session) {
  if (any_of(F.args(),
             [](const Argument &Each) {
               return Each.hasPassPointeeByValueCopyAttr() ||
                      Each.hasSwiftErrorAttr();
             }) ||
      any_of(F,
             [](const BasicBlock &Block) { return Block.hasAddressTaken(); }))
    return refuse(Reason::UnusualCall);
  if (!all_of(F.getEntryBlock(), isCheap))
    return refuse(Reason::NoEarlyPath);

  auto &Loops = Session.FAM.getResult<LoopAnalysis>(F);
  auto PostOrder =
      to_vector(make_filter_range(post_order(&F), [&](BasicBlock *Block) {
        return !Loops.getLoopFor(Block);
      }));
  EarlyPath Best;
  for (double LeastFrequency : {0.0, 0.03, 0.06, 0.12, 0.25}) {
    EarlyPath Path = pathThrough(
        PostOrder, usableBlocks(PostOrder, LeastFrequency, Session.FAM),
        Session);
    // Between paths that save about the same, the smaller wins.
    auto Score = [](const EarlyPath &P) {
      return P.Saving / (P.Size + LargestPath);
    };
    if (Score(Path) > Score(Best))
      Best = std::move(Path);
  }
  if (Best.Blocks.empty())
    return refuse(Reason::NoEarlyPath);
  return Best;
}

/// A function that is \p Path of \p F, and calls \p F where it leaves that.
static Function *makeStub(Function &F, const EarlyPath &Path) {
  ValueToValueMapTy Copies;
  Function *Stub = CloneFunction(&F, Copies);
  IRBuilder<> Builder(BasicBlock::Create(F.getContext(), "whole", Stub));
  if (DISubprogram *Scope = Stub->getSubprogram())
    Builder.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), 0, 0, Scope));
  CallInst *Whole = Builder.CreateCall(
      &F, to_vector_of<Value *>(make_pointer_range(Stub->args())));
  Whole->setCallingConv(F.getCallingConv());
  Builder.CreateRet(Whole->getType()->isVoidTy() ? nullptr : Whole);

  for (BasicBlock &Block : F) {
    if (!Path.Blocks.contains(&Block))
      continue;
    Instruction *Exit = cast<BasicBlock>(Copies[&Block])->getTerminator();
    for (auto [Index, Next] : enumerate(successors(&Block))) {
      if (!Path.Blocks.contains(Next)) {
        Exit->getSuccessor(Index)->removePredecessor(Exit->getParent(),
                                                     /*KeepOneInputPHIs=*/true);
        Exit->setSuccessor(Index, Whole->getParent());
      }
    }
  }
  EliminateUnreachableBlocks(*Stub);
  for (BasicBlock *Block : post_order(Stub))
    for (Instruction &I : make_early_inc_range(reverse(*Block)))
      if (isLeftOut(I))
        I.eraseFromParent();
  Stub->setPersonalityFn(nullptr);
  return Stub;
}

static void inlineStub(CallBase &Call, Function &Stub) {
  Function *Whole = Call.getCalledFunction();
  AttributeList Attributes = Call.getAttributes();
  DebugLoc Where = Call.getDebugLoc();
  auto *Plain = dyn_cast<CallInst>(&Call);
  CallInst::TailCallKind Tail =
      Plain ? Plain->getTailCallKind() : CallInst::TCK_None;
  Call.setCalledFunction(&Stub);
  InlineFunctionInfo Info;
  Info.UpdateProfile = false;
  if (!InlineFunction(Call, Info, /*MergeAttributes=*/true).isSuccess())
    return Call.setCalledFunction(Whole);
  // What is left is the source's call, and a backtrace should show just that.
  for (CallBase *Rest : Info.InlinedCallSites) {
    if (Rest->getCalledFunction() == Whole) {
      Rest->setAttributes(Attributes);
      Rest->setDebugLoc(Where);
      if (auto *PlainRest = dyn_cast<CallInst>(Rest))
        PlainRest->setTailCallKind(Tail);
    }
  }
}

/// Adds the calls of \p F that should have its early path to \p Sites.
static void planFor(Function &F, InliningSession &Session,
                    ByMerit<Site> &Sites) {
  SmallVector<CallBase *> Calls = Session.callsOf(F);
  auto Refuse = [&](CallBase *Call, Reason Why) {
    Session.remarkRefusal(*Call, "not partly inlined into", Why);
  };
  erase_if(Calls, [&](CallBase *Call) {
    if (Call->getCaller()->isDeclarationForLinker())
      return true;
    Error Refusal = Session.checkAttributes(*Call);
    if (!Refusal)
      return false;
    Refuse(Call, reasonOf(std::move(Refusal)));
    return true;
  });
  if (Calls.empty())
    return;
  Expected<EarlyPath> Path = findEarlyPath(F, Session);
  if (!Path) {
    Reason Why = reasonOf(Path.takeError());
    for (CallBase *Call : Calls)
      Refuse(Call, Why);
    return;
  }

  Function *Stub = nullptr;
  for (CallBase *Call : Calls) {
    Function &Caller = *Call->getCaller();
    // The inliner has had the whole of any limit on the number of calls.
    std::optional<Reason> Limit = InlineLimits::of(Caller).exceededBy(
        {Path->Size, Session.routine(Caller).Size, InlineLimits::None,
         InlineLimits::None},
        /*OnlyGiven=*/false);

    double Merit = Session.affordableAt(*Call, Path->Saving) / Path->Size;
    if (Limit)
      Refuse(Call, *Limit);
    else if (Merit < 1)
      Refuse(Call, Reason::TooLittleGain);
    else
      Sites.emplace(Merit, Site{Call, Stub = Stub ? Stub : makeStub(F, *Path),
                                Path->Size});
  }
}

PreservedAnalyses InlineEarlyPathsPass::run(Module &M,
                                            ModuleAnalysisManager &MAM) {
  if (!isEnabledIn(M, Transformation::PartialInlining))
    return PreservedAnalyses::all();
  InliningSession Session(M, MAM, Transformation::PartialInlining,
                          GrowthPercent);
  ByMerit<Site> Sites;
  for (Function *F : to_vector(make_pointer_range(M)))
    if (!F->isDeclaration())
      planFor(*F, Session, Sites);
  if (Sites.empty())
    return PreservedAnalyses::all();

  SetVector<Function *> Stubs;
  for (Site &Each : make_second_range(Sites)) {
    Stubs.insert(Each.Stub);
    if (!Session.canGrowBy(Each.Size)) {
      Session.remarkRefusal(*std::exchange(Each.Call, nullptr),
                            "not partly inlined into", Reason::ModuleHasGrown);
      continue;
    }
    Session.growBy(Each.Size);
    Session.remarkDone(*Each.Call, "PartlyInlined",
                       "has its early path inlined into");
  }

  SetVector<Function *> Changed;
  for (Site &Each : make_second_range(Sites)) {
    if (Each.Call) {
      Changed.insert(Each.Call->getCaller());
      inlineStub(*Each.Call, *Each.Stub);
    }
  }
  for (Function *Stub : Stubs)
    Stub->eraseFromParent();
  for (Function *F : Changed) {
    keepSelectsIn(*F);
    Session.simplify(*F);
  }
  PreservedAnalyses PA;
  PA.preserve<FunctionAnalysisManagerModuleProxy>();
  return PA.preserveSet<AllAnalysesOn<Function>>();
}
