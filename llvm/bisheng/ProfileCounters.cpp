//===- ProfileCounters.cpp - Counts that can be read at any time ----------===//
//
// Upstream keeps a loop's counts in registers until the loop ends, both by its
// own promotion and through LICM. A program's main loop never ends. So we make
// every update volatile, and then give registers back to the loops that are
// sure to end soon, which are also those that gain from them:
//
//   for (;;) {                        for (;;) {
//     for (i = 0; i < n; ++i) {         for (i = 0, c = 0; i < n; ++i, ++c)
//       ++counter;                        a[i] += b[i];
//       a[i] += b[i];                   counter += c;
//     }                               }
//   }
//
// Any other loop that only computes is first cut into runs that do end soon,
// after it has been copied for the times when its count shows that it will.
//
//===----------------------------------------------------------------------===//

#include "llvm/bisheng/ProfileCounters.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/Support/Assert.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include "llvm/bisheng/PassNames.h"

using namespace llvm;
using namespace bisheng;

/// A loop that cannot run longer than this ends soon, whatever it does.
static constexpr unsigned FewIterations = 1 << 16;

/// Each counter in a register has to be added at each of the loop's exits.
static constexpr unsigned MostCounters = 20;
static constexpr unsigned MostAdditions = 60;

/// Each copy of a loop has the function's dominators computed anew.
static constexpr unsigned MostCopies = 64;

static bool isBareMetal(const Triple &T) {
  return T.isOSBinFormatELF() && T.isOSUnknown() &&
         (T.isARM() || T.isThumb() || T.isAArch64() || T.isRISCV());
}

static bool isCounter(const Value *Address) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Address, Objects);
  return all_of(Objects, [](const Value *Object) {
    return isa<GlobalVariable>(Object) &&
           Object->getName().starts_with(getInstrProfCountersVarPrefix());
  });
}

/// The load that \p Store adds to, if it updates a counter.
static LoadInst *updatedBy(StoreInst &Store) {
  using namespace PatternMatch;
  Value *Counter = Store.getPointerOperand();
  Instruction *Old = nullptr;
  if (isa<Constant>(Counter) && isCounter(Counter) &&
      match(Store.getValueOperand(),
            m_OneUse(m_c_Add(
                m_Instruction(Old, m_OneUse(m_Load(m_Specific(Counter)))),
                m_Value()))) &&
      Old->getParent() == Store.getParent())
    return cast<LoadInst>(Old);
  return nullptr;
}

/// Bare metal may have nothing that runs at exit.
static void dumpBeforeExit(Module &M) {
  Function *Exit = M.getFunction("exit");
  StringRef Name = "__bisheng_profile_finish";
  if (!Exit || M.getNamedValue(Name))
    return;
  // Our runtime overrides this. A program with a runtime of its own still
  // links.
  Function *Finish = Function::createWithDefaultAttr(
      FunctionType::get(Type::getVoidTy(M.getContext()), /*isVarArg=*/false),
      GlobalValue::WeakAnyLinkage, Exit->getAddressSpace(), Name, &M);
  Finish->setDoesNotThrow();
  Finish->setDSOLocal(true);
  IRBuilder<>(BasicBlock::Create(M.getContext(), "", Finish)).CreateRetVoid();
  for (User *Each : Exit->users())
    if (auto *Call = dyn_cast<CallBase>(Each);
        Call && Call->getCalledOperand() == Exit)
      IRBuilder<>(Call).CreateCall(Finish);
}

static bool hasCounters(const Module &M) {
  return M.getNamedGlobal(getInstrProfNamesVarName());
}

static bool dumpsAtAnyTime(const Triple &Target) {
  return Target.isOSLinux() || isBareMetal(Target);
}

InstrProfOptions bisheng::counterOptions(const Module &M,
                                         InstrProfOptions Asked) {
  Asked.DoCounterPromotion &= !dumpsAtAnyTime(M.getTargetTriple());
  return Asked;
}

bool bisheng::keepCountsInMemory(Module &M) {
  const Triple &Target = M.getTargetTriple();
  if (!dumpsAtAnyTime(Target) || !hasCounters(M))
    return false;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Store = dyn_cast<StoreInst>(&I))
        if (LoadInst *Load = updatedBy(*Store)) {
          Load->setVolatile(true);
          Store->setVolatile(true);
        }
  if (isBareMetal(Target))
    dumpBeforeExit(M);
  return true;
}

/// Whether \p I may wait for, or be seen by, something outside its thread.
static bool mayWait(const Instruction &I) {
  if (const Value *Address = getLoadStorePointerOperand(&I))
    return (I.isVolatile() || I.isAtomic()) && !isCounter(Address);
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return I.isAtomic();
  if (const Function *Callee = Call->getCalledFunction();
      Callee && Callee->getName() == getInstrProfValueProfMemOpFuncName())
    return false;
  return I.isVolatile() || !Call->willReturn() || !Call->doesNotThrow() ||
         (Call->mayHaveSideEffects() && !isa<IntrinsicInst>(Call) &&
          !Call->onlyAccessesArgMemory() &&
          !Call->getMemoryEffects()
               .getWithoutLoc(IRMemLocation::ErrnoMem)
               .doesNotAccessMemory());
}

/// Whether \p Address moves on in each iteration, and so soon leaves its
/// object.
static bool advances(const SCEV *Address, const Loop &L, ScalarEvolution &SE) {
  auto Steps = [&](const SCEV *Part) {
    const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Part);
    // A narrow one is an index that wraps, as in a ring buffer.
    return Recurrence && Recurrence->getLoop() == &L &&
           SE.getTypeSizeInBits(Part->getType()) >= 32;
  };
  auto MayStall = [&](const SCEV *Part) {
    return isa<SCEVUDivExpr, SCEVMinMaxExpr, SCEVSequentialMinMaxExpr>(Part) &&
           !SE.isLoopInvariant(Part, &L);
  };
  return SCEVExprContains(Address, Steps) &&
         !SCEVExprContains(Address, MayStall);
}

static bool endsSoon(const Loop &L, ScalarEvolution &SE, DominatorTree &DT) {
  if (unsigned Most = SE.getSmallConstantMaxTripCount(&L);
      Most && Most <= FewIterations)
    return true;
  for (BasicBlock *BB : L.blocks())
    if (DT.dominates(BB, L.getLoopLatch()))
      for (Instruction &I : *BB)
        if (Value *Address = getLoadStorePointerOperand(&I);
            Address && advances(SE.getSCEV(Address), L, SE))
          return true;
  return false;
}

/// The stores that update each counter.
using Updates = MapVector<Value *, SmallVector<StoreInst *, 1>>;

/// Empty if \p L has to keep its counts in memory.
static Updates updatesIn(const Loop &L) {
  Updates Found;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      if (mayWait(I))
        return {};
      if (auto *Store = dyn_cast<StoreInst>(&I);
          Store && Store->isVolatile() && updatedBy(*Store))
        Found[Store->getPointerOperand()].push_back(Store);
    }
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  if (Exits.empty() || Found.size() > MostCounters ||
      Found.size() * Exits.size() > MostAdditions ||
      any_of(Exits, [](BasicBlock *Exit) { return Exit->isEHPad(); }))
    return {};
  return Found;
}

/// Counts in a new variable in \p L, and adds that to \p Counter afterwards.
static AllocaInst *countLocally(const Loop &L, Value *Counter,
                                ArrayRef<StoreInst *> Stores) {
  Type *Count = Stores.front()->getValueOperand()->getType();
  IRBuilder<> B(&L.getHeader()->getParent()->getEntryBlock().front());
  AllocaInst *Local = B.CreateAlloca(Count);
  B.SetInsertPoint(L.getLoopPreheader()->getTerminator());
  B.CreateStore(Constant::getNullValue(Count), Local);

  for (StoreInst *Store : Stores) {
    LoadInst *Load = updatedBy(*Store);
    BISHENG_ASSERT(Load && L.contains(Load), "an update lies within its loop");
    Load->setVolatile(false);
    Load->setOperand(LoadInst::getPointerOperandIndex(), Local);
    Store->setVolatile(false);
    Store->setOperand(StoreInst::getPointerOperandIndex(), Local);
  }

  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits) {
    B.SetInsertPoint(Exit->getFirstInsertionPt());
    Value *Gain = B.CreateLoad(Count, Local);
    Value *Old = B.CreateLoad(Count, Counter, /*isVolatile=*/true);
    B.CreateStore(B.CreateAdd(Old, Gain), Counter, /*isVolatile=*/true);
    // The end of a cut loop's last run may lead on to another of its exits.
    B.CreateStore(Constant::getNullValue(Count), Local);
  }
  return Local;
}

/// A new block on the edge from \p From to \p To, as yet with no way out.
static BasicBlock *blockOnEdge(BasicBlock *From, BasicBlock *To) {
  auto *New = BasicBlock::Create(To->getContext(), "", To->getParent(),
                                 From->getNextNode());
  From->getTerminator()->replaceSuccessorWith(To, New);
  To->replacePhiUsesWith(From, New);
  return New;
}

/// Makes \p L leave after FewIterations, and enter again where it was. If it is
/// known how many \p Backedges its latch allows, that test moves out of the
/// loop, which then gains no exit and is vectorized and unrolled as before.
static void cutIntoRuns(Loop &L, Value *Backedges, LoopInfo &Loops) {
  BISHENG_ASSERT(L.isRotatedForm(), "a loop is cut at its latch's test");
  BasicBlock *Header = L.getHeader(), *Before = L.getLoopPreheader();
  BasicBlock *Latch = L.getLoopLatch();
  auto *Test = cast<BranchInst>(Latch->getTerminator());
  BasicBlock *Exit = Test->getSuccessor(Test->getSuccessor(0) == Header);
  MDNode *Hints = L.getLoopID();
  L.setLoopID(nullptr);

  BasicBlock *Start = blockOnEdge(Before, Header), *Pause;
  if (Backedges) {
    Pause = blockOnEdge(Latch, Exit);
    Test->eraseFromParent();
  } else {
    Latch = blockOnEdge(Latch, Header);
    L.addBasicBlockToLoop(Latch, Loops);
    Pause = BasicBlock::Create(Header->getContext(), "", Header->getParent(),
                               Latch->getNextNode());
  }

  IRBuilder<> B(Start);
  for (PHINode &Carried : Header->phis()) {
    PHINode *First = B.CreatePHI(Carried.getType(), 2);
    First->addIncoming(Carried.getIncomingValueForBlock(Start), Before);
    First->addIncoming(Carried.getIncomingValueForBlock(Latch), Pause);
    Carried.setIncomingValueForBlock(Start, First);
  }
  Value *Length = B.getInt32(FewIterations);
  if (Backedges) {
    Type *Wide = Backedges->getType();
    Value *Most = ConstantInt::get(Wide, FewIterations - 1);
    PHINode *ToGo = B.CreatePHI(Wide, 2);
    Value *InRun = B.CreateBinaryIntrinsic(Intrinsic::umin, ToGo, Most);
    Length =
        B.CreateAdd(B.CreateZExtOrTrunc(InRun, B.getInt32Ty()), B.getInt32(1));
    IRBuilder<> After(Pause);
    ToGo->addIncoming(Backedges, Before);
    ToGo->addIncoming(
        After.CreateSub(ToGo, ConstantInt::get(Wide, FewIterations)), Pause);
    After.CreateCondBr(After.CreateICmpUGT(ToGo, Most), Start, Exit);
  } else {
    IRBuilder<>(Pause).CreateBr(Start);
  }
  B.CreateBr(Header);

  B.SetInsertPoint(Header->begin());
  PHINode *Left = B.CreatePHI(B.getInt32Ty(), 2);
  B.SetInsertPoint(Latch);
  Value *Next = B.CreateNSWSub(Left, B.getInt32(1));
  B.CreateCondBr(B.CreateIsNull(Next), Pause, Header);
  Left->addIncoming(Length, Start);
  Left->addIncoming(Next, Latch);
  L.setLoopID(Hints);
}

/// Computes before \p L how often its latch would go back. Null if it cannot.
static Value *expandBackedges(const Loop &L, ScalarEvolution &SE) {
  const SCEV *Count = SE.getExitCount(&L, L.getLoopLatch());
  Instruction *Place = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(SE, "backedges");
  if (isa<SCEVCouldNotCompute>(Count) ||
      SE.getTypeSizeInBits(Count->getType()) < 32 ||
      !Expander.isSafeToExpandAt(Count, Place))
    return nullptr;
  // A loop that leaves by another exit need never look at its bound.
  Value *Expanded = Expander.expandCodeFor(Count, Count->getType(), Place);
  return IRBuilder<>(Place).CreateFreeze(Expanded);
}

/// Returns a copy of \p L that runs instead unless there are many \p Backedges.
/// That needs no cut, and so is as fast as upstream's loop.
static Loop *copyForShortRuns(Loop &L, Value *Backedges, LoopInfo &Loops,
                              DominatorTree &DT, ScalarEvolution &SE) {
  formLCSSA(L, DT, &Loops, &SE);
  BasicBlock *Test = L.getLoopPreheader();
  BasicBlock *Long = SplitBlock(Test, Test->getTerminator(), &DT, &Loops);
  SmallVector<BasicBlock *> Blocks = {Long};
  append_range(Blocks, L.blocks());
  ValueToValueMapTy Copies;
  BasicBlock *Preheader = bisheng::cloneLoop(Blocks, Test, Copies).front();
  // LLVM's function of that name only enters the copy in LoopInfo.
  Loop *Short = llvm::cloneLoop(&L, L.getParentLoop(), Copies, &Loops, nullptr);
  if (Loop *Parent = L.getParentLoop())
    Parent->addBasicBlockToLoop(Preheader, Loops);
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      SE.forgetLcssaPhiWithNewPredecessor(&L, &Phi);

  Test->getTerminator()->eraseFromParent();
  IRBuilder<> B(Test);
  B.CreateCondBr(
      B.CreateICmpULT(Backedges,
                      ConstantInt::get(Backedges->getType(), FewIterations)),
      Preheader, Long);
  DT.recalculate(*Test->getParent());
  for (Loop *Each : {&L, Short})
    formDedicatedExitBlocks(Each, &DT, &Loops, nullptr, /*PreserveLCSSA=*/true);
  return Short;
}

namespace {

struct Promotion {
  Loop *L;
  bool NeedsCut;
  Value *Backedges;
};

struct PromoteCountersPass : PassInfoMixin<PromoteCountersPass> {
  static StringRef name() { return "bisheng-promote-counters"; }

  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    if (!hasCounters(*F.getParent()))
      return PreservedAnalyses::all();
    auto &Loops = AM.getResult<LoopAnalysis>(F);
    auto &DT = AM.getResult<DominatorTreeAnalysis>(F);
    SmallVector<Promotion> Chosen;
    bool Reshaped = false;
    unsigned Copies = 0;
    for (Loop *L : Loops.getLoopsInPreorder()) {
      if (!L->isInnermost() || updatesIn(*L).empty())
        continue;
      auto &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
      Reshaped |= simplifyLoop(L, &DT, &Loops, &SE, nullptr, nullptr,
                               /*PreserveLCSSA=*/false);
      if (!L->isInnermost() || !L->isLoopSimplifyForm())
        continue;
      if (endsSoon(*L, SE, DT)) {
        Chosen.push_back({L, false, nullptr});
        continue;
      }
      // A cut would keep a loop from being rotated, so it waits for that.
      if (!L->isRotatedForm() ||
          !isa<BranchInst>(L->getLoopLatch()->getTerminator()))
        continue;
      Value *Backedges = expandBackedges(*L, SE);
      Chosen.push_back({L, true, Backedges});
      if (Backedges && !F.hasOptSize() && L->isSafeToClone() &&
          ++Copies <= MostCopies)
        Chosen.push_back(
            {copyForShortRuns(*L, Backedges, Loops, DT, SE), false, nullptr});
    }
    if (Chosen.empty())
      return Reshaped ? PreservedAnalyses::none() : PreservedAnalyses::all();

    SmallVector<AllocaInst *> Locals;
    for (auto [L, NeedsCut, Backedges] : Chosen) {
      Updates Found = updatesIn(*L);
      if (NeedsCut)
        cutIntoRuns(*L, Backedges, Loops);
      for (auto &[Counter, Stores] : Found)
        Locals.push_back(countLocally(*L, Counter, Stores));
    }
    DT.recalculate(F);
    PromoteMemToReg(Locals, DT);

    // A count of iterations is best computed after the loop, and upstream's
    // pass for that has run by the time of a cut.
    if (any_of(Chosen, [](const Promotion &Each) { return Each.Backedges; })) {
      AM.invalidate(F, PreservedAnalyses::none());
      createFunctionToLoopPassAdaptor(IndVarSimplifyPass()).run(F, AM);
    }
    return PreservedAnalyses::none();
  }
};

/// The dump on bare metal follows the call to main, so there has to be one. The
/// build that uses the profile must see the same code.
struct KeepMainPass : PassInfoMixin<KeepMainPass> {
  static StringRef name() { return "bisheng-keep-main"; }
  static bool isRequired() { return true; }

  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    Function *Main = M.getFunction("main");
    if (Main && !Main->isDeclaration() && isBareMetal(M.getTargetTriple()) &&
        !Main->hasFnAttribute(Attribute::AlwaysInline))
      Main->addFnAttr(Attribute::NoInline);
    return PreservedAnalyses::all();
  }
};

} // namespace

void bisheng::addCounterPasses(PassBuilder &PB, bool HasProfile) {
  registerByName<Function, PromoteCountersPass>(PB);
  registerByName<Module, KeepMainPass>(PB);
  PB.registerPipelineStartEPCallback(
      [HasProfile](ModulePassManager &MPM, OptimizationLevel) {
        if (HasProfile)
          MPM.addPass(KeepMainPass());
      });
  // Inlining and unrolling make new loops fit, and context-sensitive counters
  // come after both.
  auto Promote = [](FunctionPassManager &FPM, OptimizationLevel) {
    FPM.addPass(PromoteCountersPass());
  };
  PB.registerPeepholeEPCallback(Promote);
  PB.registerVectorizerStartEPCallback(Promote);
}
