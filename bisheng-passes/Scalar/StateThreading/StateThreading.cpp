//===- StateThreading.cpp - From each state straight to the next ----------===//
//
//   for (state = Gap; (c = *p++);)         gap:  if (!(c = *p++)) return;
//     switch (state) {                           if (c != ' ') goto word;
//     case Gap:                       ->         goto gap;
//       if (c != ' ') state = Word;        word: if (!(c = *p++)) return;
//       break;                                   ...
//
// The loop is copied for each state, and a copy keeps only that state's case.
// An edge that sets the state enters the latch of that state's copy.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/JumpThreading.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace bisheng;

static constexpr unsigned MaxStates = 32;
/// The instructions of all copies before their other cases are dropped, and
/// what the loop may have grown by afterwards.
static constexpr size_t MaxCopied = 20000;
static constexpr size_t MaxGrowth = 400;

namespace {

struct Machine {
  Loop *L;
  PHINode *State;
  SwitchInst *Switch;
  /// The constants that the state may become.
  SetVector<ConstantInt *> States = {};
  /// Its first value, if that and all later ones are such constants.
  ConstantInt *Initial = nullptr;
};

class Threader {
public:
  explicit Threader(const Machine &M) : M(M), B(M.State->getContext()) {}
  void run();

private:
  /// The loop as it is in one state, or in any if State is null.
  struct Copy {
    ConstantInt *State;
    BasicBlock *Latch;
    PHINode *Current;
  };
  /// An edge into a latch, and what it gives that block's phis.
  struct Edge {
    BasicBlock *From;
    Copy *Of;
    SmallVector<Value *> Given;
  };

  void isolateLatch();
  SmallVector<Edge> detachEdges();
  bool leadsApart(const Edge &E, Value *Next,
                  SmallPtrSetImpl<ConstantInt *> &Targets) const;
  BasicBlock *dispatch(const Edge &E, Value *Next);

  const Machine &M;
  IRBuilder<> B;
  BasicBlock *Latch = nullptr;
  /// Which of the latch's phis is the next state.
  unsigned NextIndex = 0;
  MapVector<ConstantInt *, Copy> Copies;
};

} // namespace

static std::optional<Machine> findMachine(Loop &L, const LoopInfo &LI,
                                          const DominatorTree &DT) {
  BasicBlock *Latch = L.getLoopLatch();
  for (BasicBlock *BB : L.blocks()) {
    auto *Switch = dyn_cast<SwitchInst>(BB->getTerminator());
    if (!Switch || !Latch || BB == Latch || LI.getLoopFor(BB) != &L ||
        !DT.dominates(BB, Latch))
      continue;
    Value *Tested = Switch->getCondition();
    if (isa<ZExtInst, SExtInst>(Tested))
      Tested = cast<CastInst>(Tested)->getOperand(0);
    if (auto *State = dyn_cast<PHINode>(Tested);
        State && State->getParent() == L.getHeader())
      return Machine{&L, State, Switch};
  }
  return std::nullopt;
}

static BasicBlock *caseOf(const Machine &M, ConstantInt &State) {
  Constant *Tested = &State;
  if (auto *Cast = dyn_cast<CastInst>(M.Switch->getCondition()))
    Tested = ConstantFoldCastOperand(Cast->getOpcode(), Tested, Cast->getType(),
                                     Cast->getDataLayout());
  return M.Switch->findCaseValue(cast<ConstantInt>(Tested))->getCaseSuccessor();
}

/// No branch of ours may tell two states apart that the switch does not, as the
/// difference could be a secret. Such states get no copies.
static void dropStatesThatShareCases(Machine &M) {
  SmallDenseMap<BasicBlock *, unsigned> Sharers;
  for (ConstantInt *State : M.States)
    ++Sharers[caseOf(M, *State)];
  if (M.Initial && Sharers.size() == M.States.size())
    return;
  M.Initial = nullptr;
  M.States.remove_if([&](ConstantInt *State) {
    BasicBlock *Case = caseOf(M, *State);
    return Case == M.Switch->getDefaultDest() ||
           count(successors(M.Switch), Case) > 1;
  });
}

static void findStates(Machine &M) {
  SetVector<Value *> Sources;
  Sources.insert(M.State->getIncomingValueForBlock(M.L->getLoopLatch()));
  bool AllKnown = true;
  for (size_t K = 0; K < Sources.size(); ++K) {
    Value *V = Sources[K];
    if (auto *Known = dyn_cast<ConstantInt>(V))
      M.States.insert(Known);
    else if (V == M.State)
      continue;
    else if (auto *Phi = dyn_cast<PHINode>(V);
             Phi && M.L->contains(Phi) && Phi->getParent() != M.L->getHeader())
      Sources.insert_range(Phi->incoming_values());
    else if (auto *Choice = dyn_cast<SelectInst>(V);
             Choice && M.L->contains(Choice))
      Sources.insert_range(drop_begin(Choice->operand_values()));
    else
      AllKnown = false;
  }
  auto *First = dyn_cast<ConstantInt>(
      M.State->getIncomingValueForBlock(M.L->getLoopPreheader()));
  if (AllKnown && First)
    M.States.insert(M.Initial = First);
  dropStatesThatShareCases(M);
}

/// The instructions that an iteration in \p State can reach.
static size_t sizeInState(const Machine &M, ConstantInt &State) {
  SetVector<BasicBlock *> Reached;
  Reached.insert(M.L->getHeader());
  size_t Size = 0;
  for (size_t K = 0; K < Reached.size(); ++K) {
    BasicBlock *BB = Reached[K];
    Size += std::distance(BB->getFirstNonPHIIt(), BB->end());
    if (BB == M.Switch->getParent()) {
      if (BasicBlock *Case = caseOf(M, State); M.L->contains(Case))
        Reached.insert(Case);
      continue;
    }
    Reached.insert_range(make_filter_range(
        successors(BB), [&](BasicBlock *Next) { return M.L->contains(Next); }));
  }
  return Size;
}

static Error checkMachine(Machine &M, FunctionAnalysisManager &FAM) {
  Loop &L = *M.L;
  if (Error Refusal = checkScalarLoop(L, FAM))
    return Refusal;
  if (!L.isLoopSimplifyForm() || !canCopyBlocks(L) ||
      L.getLoopLatch()->isEHPad() ||
      !isa<BranchInst>(L.getLoopLatch()->getTerminator()) ||
      any_of(predecessors(L.getLoopLatch()),
             [](BasicBlock *BB) {
               return isa<InvokeInst>(BB->getTerminator());
             }) ||
      any_of(*L.getLoopLatch(), IsaPred<NoAliasScopeDeclInst>))
    return refuse(Reason::ControlFlow);
  findStates(M);
  if (M.States.size() < 2)
    return refuse(Reason::UnknownStates);
  if (M.States.size() > MaxStates || M.States.size() * sizeOf(L) > MaxCopied)
    return refuse(Reason::TooMuchToCopy);
  size_t Size = M.Initial ? 0 : sizeOf(L);
  for (ConstantInt *State : M.States)
    Size += sizeInState(M, *State);
  return Size > sizeOf(L) + MaxGrowth ? refuse(Reason::TooMuchToCopy)
                                      : Error::success();
}

/// Makes the latch take all that it passes on from phis of its own, so that one
/// copy of the loop can enter another's.
void Threader::isolateLatch() {
  Latch = M.L->getLoopLatch();
  auto *Next = dyn_cast<Instruction>(M.State->getIncomingValueForBlock(Latch));
  if (Next && Next->getParent() == Latch && !isa<PHINode>(Next))
    Latch = Latch->splitBasicBlock(Latch->getTerminator(), "state.next");
  SmallVector<Use *> Uses;
  for (Instruction &I : make_range(Latch->getFirstNonPHIIt(), Latch->end())) {
    append_range(Uses, make_pointer_range(I.operands()));
    // Its copy would take the scopes of the next iteration.
    I.setMetadata(LLVMContext::MD_alias_scope, nullptr);
    I.setMetadata(LLVMContext::MD_noalias, nullptr);
  }
  for (BasicBlock *After : successors(Latch))
    for (PHINode &Phi : After->phis())
      Uses.push_back(&Phi.getOperandUse(Phi.getBasicBlockIndex(Latch)));
  DenseMap<Value *, PHINode *> Passed;
  for (Use *U : Uses) {
    auto *I = dyn_cast<Instruction>(U->get());
    if (U->getUser() == M.State
            ? I && I->getParent() == Latch
            : !I || !M.L->contains(I) || I->getParent() == Latch)
      continue;
    PHINode *&Phi = Passed[U->get()];
    if (!Phi) {
      Phi = PHINode::Create(U->get()->getType(), 2, "", Latch->begin());
      for (BasicBlock *From : predecessors(Latch))
        Phi->addIncoming(U->get(), From);
    }
    U->set(Phi);
  }
  NextIndex = std::distance(
      Latch->begin(),
      cast<PHINode>(M.State->getIncomingValueForBlock(Latch))->getIterator());
}

SmallVector<Threader::Edge> Threader::detachEdges() {
  SmallVector<Edge> Edges;
  for (Copy &Each : make_second_range(Copies)) {
    for (BasicBlock *From :
         SetVector<BasicBlock *>(pred_begin(Each.Latch), pred_end(Each.Latch)))
      Edges.push_back(
          {From, &Each, map_to_vector(Each.Latch->phis(), [&](PHINode &Phi) {
             return Phi.getIncomingValueForBlock(From);
           })});
    for (PHINode &Phi : Each.Latch->phis())
      Phi.removeIncomingValueIf([](unsigned) { return true; },
                                /*DeletePHIIfEmpty=*/false);
  }
  return Edges;
}

/// Adds the copy of each state that \p Next chooses from to \p Targets. Fails
/// unless they are known and all differ, so that the switch gives away each
/// choice.
bool Threader::leadsApart(const Edge &E, Value *Next,
                          SmallPtrSetImpl<ConstantInt *> &Targets) const {
  if (auto *Choice = dyn_cast<SelectInst>(Next))
    return leadsApart(E, Choice->getTrueValue(), Targets) &&
           leadsApart(E, Choice->getFalseValue(), Targets);
  auto *Known =
      Next == E.Of->Current ? E.Of->State : dyn_cast<ConstantInt>(Next);
  return Known &&
         Targets.insert(Copies.contains(Known) ? Known : nullptr).second;
}

/// A new block that takes \p E to the copy for the state \p Next.
BasicBlock *Threader::dispatch(const Edge &E, Value *Next) {
  BasicBlock *BB = BasicBlock::Create(
      B.getContext(), "state.to", E.From->getParent(), E.From->getNextNode());
  if (Next == E.Of->Current && E.Of->State)
    Next = E.Of->State;
  auto *Known = dyn_cast_if_present<ConstantInt>(Next);
  if (!Next || Known || Next == E.Of->Current) {
    const Copy &To =
        (Copies.contains(Known) ? Copies.find(Known) : Copies.begin())->second;
    for (auto [Phi, Given] : zip(To.Latch->phis(), E.Given))
      Phi.addIncoming(Given, BB);
    B.SetInsertPoint(BB);
    B.CreateBr(To.Latch);
    return BB;
  }
  if (SmallPtrSet<ConstantInt *, 8> Targets; leadsApart(E, Next, Targets)) {
    auto *Choice = cast<SelectInst>(Next);
    BasicBlock *IfTrue = dispatch(E, Choice->getTrueValue());
    BasicBlock *IfFalse = dispatch(E, Choice->getFalseValue());
    B.SetInsertPoint(BB);
    B.CreateCondBr(B.CreateFreeze(Choice->getCondition()), IfTrue, IfFalse);
    return BB;
  }
  BasicBlock *Otherwise = dispatch(E, nullptr);
  B.SetInsertPoint(BB);
  SwitchInst *Switch = B.CreateSwitch(B.CreateFreeze(Next), Otherwise);
  for (ConstantInt *State : drop_begin(make_first_range(Copies)))
    Switch->addCase(State, dispatch(E, State));
  return BB;
}

void Threader::run() {
  SmallVector<BasicBlock *> Blocks(M.L->blocks());
  B.SetCurrentDebugLocation(M.Switch->getDebugLoc());
  BasicBlock *Preheader = M.L->getLoopPreheader();
  isolateLatch();
  if (!is_contained(Blocks, Latch))
    Blocks.push_back(Latch);
  Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  // The loop itself comes first, and takes any state that has no copy.
  Copies.insert({M.Initial, {M.Initial, Latch, M.State}});
  for (ConstantInt *State : M.States) {
    if (State == M.Initial)
      continue;
    ValueToValueMapTy Copied;
    BasicBlock *Header = cloneLoop(Blocks, Latch, Copied).front();
    for (PHINode &Phi : Header->phis())
      Phi.removeIncomingValue(Preheader);
    Copies.insert({State,
                   {State, cast<BasicBlock>(Copied[Latch]),
                    cast<PHINode>(Copied[M.State])}});
  }
  for (const Edge &E : detachEdges())
    E.From->getTerminator()->replaceSuccessorWith(
        E.Of->Latch, dispatch(E, E.Given[NextIndex]));
  for (Copy &Each : make_second_range(Copies))
    if (Each.State)
      Each.Current->replaceAllUsesWith(Each.State);
}

PreservedAnalyses StateThreadingPass::run(Function &F,
                                          FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::StateThreading))
    return PreservedAnalyses::all();
  auto Machines = [&] {
    SmallVector<Machine, 1> Found;
    auto &LI = FAM.getResult<LoopAnalysis>(F);
    SmallVector<Loop *, 4> Loops = LI.getLoopsInPreorder();
    for (Loop *L : reverse(Loops))
      if (std::optional<Machine> M =
              findMachine(*L, LI, FAM.getResult<DominatorTreeAnalysis>(F)))
        Found.push_back(std::move(*M));
    return Found;
  };
  if (Machines().empty())
    return PreservedAnalyses::all();
  canonicalizeLoops(F, FAM);
  // Those that are chosen share no block, so one's analysis outlives the
  // others' rewrites.
  SmallVector<Machine, 1> Chosen;
  for (Machine &M : Machines()) {
    if (any_of(Chosen,
               [&](const Machine &Inner) { return M.L->contains(Inner.L); }))
      continue;
    if (Error Refusal = checkMachine(M, FAM)) {
      Remark(Transformation::StateThreading, *M.L, std::move(Refusal))
          << "state left in a variable";
      continue;
    }
    Remark(Transformation::StateThreading, *M.L, "Threaded")
        << "gave each of " << ore::NV("States", unsigned(M.States.size()))
        << " states its own code";
    Chosen.push_back(std::move(M));
  }
  if (Chosen.empty())
    return PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
  for (const Machine &M : Chosen)
    Threader(M).run();
  removeUnreachableBlocks(F);
  FAM.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager Tidy;
  Tidy.addPass(InstSimplifyPass());
  Tidy.addPass(JumpThreadingPass());
  Tidy.addPass(SimplifyCFGPass());
  Tidy.addPass(ADCEPass());
  Tidy.run(F, FAM);
  return PreservedAnalyses::none();
}
