//===- BuildNest.cpp - From blocks to a tree ------------------------------===//

#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/Loop/Nest/Bounds.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace bisheng::nests {

bool isSquareRoot(const Nest &N, const Instruction &Call) {
  return quietFormOf(cast<CallInst>(Call), N.Cx.TLI) == Intrinsic::sqrt;
}

bool isModelled(const CallInst &Call) {
  if (const auto *Fill = dyn_cast<MemSetInst>(&Call))
    return !Fill->isVolatile() && !Fill->isForceInlined() &&
           Fill->getDestAddressSpace() == 0;
  return onlySetsErrno(Call) &&
         (Call.getType()->isFloatTy() || Call.getType()->isDoubleTy());
}

namespace {

class NestBuilder {
public:
  /// With \p NewGuesses, the nest is good for nothing but filling that in.
  NestBuilder(Nest &N, const StepGuesses &Guesses,
              StepGuesses *NewGuesses = nullptr)
      : N(N), Guesses(Guesses), NewGuesses(NewGuesses), Early(N),
        Known(N, Early, Guesses),
        True(N.invariant(ConstantInt::getTrue(N.Cx.F.getContext()))),
        False(N.invariant(ConstantInt::getFalse(N.Cx.F.getContext()))) {}

  Error run();

private:
  using Edge = std::pair<BasicBlock *, BasicBlock *>;

  Error addBody(NestLoop &L);
  Error addLoop(Loop &Source, NestLoop &Parent);
  Error addExits(NestLoop &L, CountingTest Counting);
  Error addBlock(BasicBlock &BB, NestLoop &L);
  Error addInstruction(Instruction &I, Node *Guard, NestLoop &L);
  void addMerge(PHINode &Phi, NestLoop &L);
  Error addAccess(Instruction &I, Node *Guard, NestLoop &L);
  void addBranch(BranchInst &Branch, Node *Reached, NestLoop &L);

  Node *append(Node::KindType Kind, Type *Ty, NestLoop &L,
               ArrayRef<Node *> Operands);
  Node *select(Node *Test, Node *IfTrue, Node *IfFalse, NestLoop &L);
  Node *nodeOf(Value *V, NestLoop &At) { return seenFrom(At, definitionOf(V)); }
  Node *definitionOf(Value *V);
  Node *seenFrom(NestLoop &At, Node *Defined);
  Node *testOf(Value *Test, NestLoop &L);
  Node *whenReached(BasicBlock &BB, NestLoop &L);
  bool alwaysLeadsTo(BasicBlock &From, BasicBlock &To, NestLoop &L);
  bool leadsToLoop(BasicBlock &From, BasicBlock &To, NestLoop &L);

  Nest &N;
  const StepGuesses &Guesses;
  StepGuesses *NewGuesses;
  Hoisting Early;
  Forms Known;
  Node *True, *False;
  DenseMap<Value *, Node *> Nodes;
  DenseMap<std::pair<NestLoop *, Node *>, Node *> Results;
  /// When, in an iteration of its loop, a block is reached or an edge taken.
  DenseMap<BasicBlock *, Node *> Reached;
  DenseMap<Edge, Node *> Taken;
  DenseMap<Loop *, NestLoop *> Built;
  SmallPtrSet<Value *, 4> CountingTests;
};

} // namespace

Node *NestBuilder::append(Node::KindType Kind, Type *Ty, NestLoop &L,
                          ArrayRef<Node *> Operands) {
  return L.Body.emplace_back(N.create(Kind, Ty, &L, Operands));
}

Node *NestBuilder::select(Node *Test, Node *IfTrue, Node *IfFalse,
                          NestLoop &L) {
  if (Test == True || IfTrue == IfFalse)
    return IfTrue;
  if (Test == False)
    return IfFalse;
  if (IfTrue == True && IfFalse == False)
    return Test;
  return append(Node::Select, IfTrue->Ty, L, {Test, IfTrue, IfFalse});
}

Node *NestBuilder::definitionOf(Value *V) {
  Node *Defined = Nodes.lookup(V);
  return Defined ? Defined : N.invariant(V);
}

Node *NestBuilder::seenFrom(NestLoop &At, Node *Defined) {
  NestLoop *Home = Defined->Parent;
  if (!Home || Home == &At || At.isWithin(*Home))
    return Defined;
  Node *&Result = Results[{Home, Defined}];
  if (!Result)
    Result = Home->Results.emplace_back(
        N.create(Node::Result, Defined->Ty, Home->Parent, {Defined}));
  return seenFrom(At, Result);
}

/// The node for an i1 that steers a branch or a choice.
Node *NestBuilder::testOf(Value *Test, NestLoop &L) {
  if (CountingTests.contains(Test) || Early.invariantOf(Test) ||
      !N.Public.contains(Test))
    return nodeOf(Test, L);
  RuntimePredicates Needed;
  std::optional<bool> Outcome = Known.outcomeOf(Test, Needed);
  if (!Outcome || !Known.require(Needed, L))
    return nodeOf(Test, L);
  Early.loseTrack();
  return *Outcome ? True : False;
}

bool NestBuilder::alwaysLeadsTo(BasicBlock &From, BasicBlock &To, NestLoop &L) {
  SmallSetVector<BasicBlock *, 8> Before;
  Before.insert(&From);
  for (size_t K = 0; K < Before.size(); ++K)
    for (BasicBlock *Next : successors(Before[K])) {
      auto Way = Taken.find({Before[K], Next});
      if (Next == &To || (Way != Taken.end() && Way->second == False))
        continue;
      if (Way == Taken.end() || (L.Source && (Next == L.Source->getHeader() ||
                                              !L.Source->contains(Next))))
        return false;
      Before.insert(Next);
    }
  return true;
}

Node *NestBuilder::whenReached(BasicBlock &BB, NestLoop &L) {
  if (&BB == (L.Source ? L.Source->getHeader() : N.Code.Blocks.front()))
    return True;
  SmallVector<Node *> Ways;
  for (BasicBlock *From : predecessors(&BB))
    if (Node *Way = Taken.lookup({From, &BB}); Way && Way != False)
      Ways.push_back(Way);
  // Where ways meet again, the tests that parted them no longer matter.
  BasicBlock *Fork = N.Cx.DT[&BB]->getIDom()->getBlock();
  if (Ways.size() > 1 && N.Code.Blocks.contains(Fork)) {
    NestLoop *Inner = Built.lookup(N.Cx.LI.getLoopFor(Fork));
    while (Inner && Inner != &L && Inner->Parent != &L)
      Inner = Inner->Parent;
    bool IsInner = Inner && Inner != &L;
    if (alwaysLeadsTo(IsInner ? *Inner->Source->getHeader() : *Fork, BB, L))
      return !IsInner ? Reached[Fork] : Inner->Guard ? Inner->Guard : True;
  }
  Node *Any = False;
  for (Node *Way : Ways)
    Any = select(Any, True, Way, L);
  return Any;
}

void NestBuilder::addMerge(PHINode &Phi, NestLoop &L) {
  Node *Merged = nullptr;
  SmallSetVector<Value *, 2> Values;
  for (auto [From, V] : zip(Phi.blocks(), Phi.incoming_values())) {
    Node *Way = Taken.lookup({From, Phi.getParent()});
    if (!Way || Way == False)
      continue;
    Values.insert(V);
    Merged = Merged ? select(Way, nodeOf(V, L), Merged, L) : nodeOf(V, L);
  }
  if (Values.size() == 1) {
    Early.visit(Phi, Values[0]);
    auto *I = dyn_cast<Instruction>(Values[0]);
    Loop *Home = I ? N.Cx.LI.getLoopFor(I->getParent()) : nullptr;
    NestLoop *Left = Built.lookup(Home);
    if (I && (!Left || Home->contains(&Phi)))
      Known.addChoice(Phi, I);
    else if (Left && Left->Parent == &L &&
             Home->getExitingBlock() == Home->getLoopLatch())
      Known.addFinalValue(Phi, I, *Left);
  }
  Value *Same = Early.invariantOf(&Phi);
  Nodes[&Phi] = Same ? N.invariant(Same) : Merged;
}

Error NestBuilder::addAccess(Instruction &I, Node *Guard, NestLoop &L) {
  auto *Fill = dyn_cast<MemSetInst>(&I);
  auto *Load = dyn_cast<LoadInst>(&I);
  Value *Pointer = Fill ? Fill->getRawDest() : getLoadStorePointerOperand(&I);
  Value *Stored = Fill ? Fill->getValue() : Load ? nullptr : I.getOperand(0);
  Form Address = Known.withoutWrap(Known.of(Pointer));
  if (!Known.require(Address.Needed, L))
    Address = {0, Pointer, true};

  Node *Access = N.create(Fill   ? Node::Fill
                          : Load ? Node::Load
                                 : Node::Store,
                          Load ? I.getType() : Stored->getType(), &L,
                          {nodeOf(Address.Base, L)});
  Access->Origin = &I;
  Access->Guard = Guard;
  Access->IsConditional = Guard;
  Access->Form = Address.Offset;
  Access->InBounds = Address.Exact;
  Access->Size = int64_t(N.Cx.DL.getTypeStoreSize(Access->Ty));
  if (Fill) {
    Form Length = Known.exact(Fill->getLength(), false);
    if (!Length || !Known.require(Length.Needed, L))
      return refuse(Reason::UnknownAddress);
    Access->Size = Length.Offset;
  }
  if (Stored) {
    Access->Operands.push_back(nodeOf(Stored, L));
    Early.visitStore(I);
  }

  bool Unguarded = !Guard;
  for (NestLoop *Outer = &L; Outer; Outer = Outer->Parent)
    Unguarded &= !Outer->Guard;
  if (Load && Early.visit(*Load, Unguarded)) {
    Access->Parent = &N.Top;
    N.EarlyLoads.push_back(Access);
    Nodes[&I] = N.invariant(Early.invariantOf(&I));
  } else {
    Nodes[&I] = L.Body.emplace_back(Access);
  }
  return Error::success();
}

Error NestBuilder::addInstruction(Instruction &I, Node *Guard, NestLoop &L) {
  if (isa<LoadInst, StoreInst, MemSetInst>(I))
    return addAccess(I, Guard, L);
  if (Value *Same = Early.invariantOf(&I)) {
    Nodes[&I] = N.invariant(Same);
    return Error::success();
  }
  Value *X = nullptr;
  Value *Y = nullptr;
  if (match(&I, m_LogicalAnd(m_Value(X), m_Value(Y)))) {
    Node *First = testOf(X, L);
    Nodes[&I] = select(First, First == False ? False : testOf(Y, L), False, L);
  } else if (match(&I, m_LogicalOr(m_Value(X), m_Value(Y)))) {
    Node *First = testOf(X, L);
    Nodes[&I] = select(First, True, First == True ? True : testOf(Y, L), L);
  } else if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Node *Test = testOf(Select->getCondition(), L);
    Node *IfTrue = nodeOf(Select->getTrueValue(), L);
    size_t Items = L.Body.size();
    Nodes[&I] = select(Test, IfTrue, nodeOf(Select->getFalseValue(), L), L);
    if (L.Body.size() > Items)
      Nodes[&I]->Origin = &I;
  } else {
    auto *Call = dyn_cast<CallInst>(&I);
    SmallVector<Node *> Operands;
    for (Value *Operand : Call ? Call->args() : I.operands())
      Operands.push_back(nodeOf(Operand, L));
    Node *Op = Nodes[&I] =
        append(I.mayWriteToMemory() ? Node::ErrnoCall : Node::Operation,
               I.getType(), L, Operands);
    Op->Origin = &I;
    Op->IsConditional = Guard;
    // Its operands may be poison where it is not reached.
    if (I.isIntDivRem() ? !match(I.getOperand(1), m_StrictlyPositive())
                        : !isSafeToSpeculativelyExecute(&I))
      Op->Guard = Guard;
  }
  return Error::success();
}

bool NestBuilder::leadsToLoop(BasicBlock &From, BasicBlock &To, NestLoop &L) {
  return L.Source && L.Source->contains(&To) &&
         any_of(L.Source->getSubLoops(), [&](Loop *Inner) {
           return N.Cx.DT.dominates({&From, &To}, Inner->getHeader());
         });
}

void NestBuilder::addBranch(BranchInst &Branch, Node *Here, NestLoop &L) {
  BasicBlock *BB = Branch.getParent();
  BasicBlock *Then = Branch.getSuccessor(0);
  if (Branch.isUnconditional() || Then == Branch.getSuccessor(1)) {
    Taken[{BB, Then}] = Here;
    return;
  }
  BasicBlock *Else = Branch.getSuccessor(1);
  auto IsWanted = [&](BasicBlock *To) {
    return L.Source ? leadsToLoop(*BB, *To, L) : N.Code.Blocks.contains(To);
  };
  if (IsWanted(Then) != IsWanted(Else))
    Known.expect(Branch.getCondition(), IsWanted(Then));
  Node *Test = testOf(Branch.getCondition(), L);
  // There is nothing to gain where the loops are skipped.
  if (Test->Kind == Node::Invariant && !isa<Constant>(Test->Val) &&
      IsWanted(Then) != IsWanted(Else)) {
    Early.assume(Test->Val, IsWanted(Then));
    Test = IsWanted(Then) ? True : False;
  }
  Taken[{BB, Then}] = select(Here, Test, False, L);
  Taken[{BB, Else}] = select(Here, select(Test, False, True, L), False, L);
}

Error NestBuilder::addBlock(BasicBlock &BB, NestLoop &L) {
  Node *Here = Reached[&BB] = whenReached(BB, L);
  if (Here == False)
    return Error::success();
  if (!isa<BranchInst>(BB.getTerminator()))
    return refuse(Reason::NestControlFlow);
  for (Instruction &I : BB) {
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      if (!Nodes.contains(Phi))
        addMerge(*Phi, L);
    } else if (auto *Branch = dyn_cast<BranchInst>(&I)) {
      addBranch(*Branch, Here, L);
    } else if (!isOnlyAHint(I)) {
      if (Error Refusal = addInstruction(I, Here == True ? nullptr : Here, L))
        return Refusal;
    }
  }
  return Error::success();
}

static bool isNegationOf(const Node *A, Node *B, Node *True, Node *False) {
  return A->Kind == Node::Select &&
         ArrayRef(A->Operands) == ArrayRef<Node *>({B, False, True});
}

Error NestBuilder::addExits(NestLoop &L, CountingTest Counting) {
  Loop &Source = *L.Source;
  L.Continues = Taken.lookup({Source.getLoopLatch(), Source.getHeader()});
  if (!L.Continues || L.Continues == False || L.Continues == True)
    return refuse(Reason::NestControlFlow);
  if (Node *Test = Counting.Test ? Nodes.lookup(Counting.Test) : nullptr)
    if (Counting.StaysIf ? L.Continues == Test
                         : isNegationOf(L.Continues, Test, True, False))
      L.Continues = nullptr;
  if (L.Continues) {
    // Later iterations of the root must not start while this one may not end.
    if (!L.upper().isKnown() && !isMustProgress(&Source))
      return refuse(Reason::UnknownCount);
    Early.loseTrack();
  }

  SmallVector<Loop::Edge> Exits;
  Source.getExitEdges(Exits);
  erase_if(Exits, [&](Edge Exit) {
    return !Taken.contains(Exit) || Taken[Exit] == False;
  });
  NestLoop &Parent = *L.Parent;
  Node *Entered = L.Guard ? L.Guard : True;
  for (Edge Exit : Exits) {
    if (Parent.Source && !Parent.Source->contains(Exit.second))
      return refuse(Reason::NestControlFlow);
    Taken[Exit] =
        Exits.size() == 1
            ? Entered
            : select(Entered, seenFrom(Parent, Taken[Exit]), False, Parent);
  }
  return Error::success();
}

Error NestBuilder::addLoop(Loop &Source, NestLoop &Parent) {
  BasicBlock *Preheader = Source.getLoopPreheader();
  Node *Entered = Source.getHeader() == N.Code.Blocks.front()
                      ? True
                      : Taken.lookup({Preheader, Source.getHeader()});
  if (!Entered || Entered == False)
    return Error::success();
  NestLoop &L = *(Built[&Source] = N.createLoop(Source, Parent));
  L.Guard = Entered == True ? nullptr : Entered;
  if (N.Code.Loops.size() == 1 && &Parent == &N.Top)
    N.Root = &L;

  SmallPtrSet<PHINode *, 4> Inductions;
  CountingTest Counting = findBounds(N, Known, L, Inductions);
  CountingTests.insert(Counting.Test);
  if (Reached.lookup(Preheader->getSinglePredecessor()) != True)
    L.Entered = Polynomial::unknown();

  for (PHINode &Phi : Source.getHeader()->phis()) {
    Node *Own = nullptr;
    if (Value *Same = Early.invariantOf(&Phi)) {
      Own = N.invariant(Same);
    } else if (Inductions.contains(&Phi)) {
      Form Value = Known.of(&Phi);
      Own = append(Node::Index, Phi.getType(), L, {});
      Own->Form = Value.Offset;
      if (Value.Base)
        Own->Operands = {nodeOf(Value.Base, Parent)};
    } else {
      Own = L.Carries.emplace_back(
          N.create(Node::Carried, Phi.getType(), &L,
                   {nodeOf(Phi.getIncomingValueForBlock(Preheader), Parent)}));
      Own->Origin = &Phi;
      if (NewGuesses && !Source.isInnermost())
        Known.pretendFixed(Phi);
    }
    Nodes[&Phi] = Own;
    if (&L == N.Root)
      N.RootPhis.push_back(Own);
  }
  Parent.Body.push_back(&L);
  if (Error Refusal = addBody(L))
    return Refusal;
  if (Error Refusal = addExits(L, Counting))
    return Refusal;
  for (PHINode &Phi : Source.getHeader()->phis()) {
    Value *Next = Phi.getIncomingValueForBlock(Source.getLoopLatch());
    if (Inductions.contains(&Phi) && Guesses.contains(&Phi) &&
        !Known.confirmStep(Phi, Next, L))
      return refuse(Reason::UnknownAddress);
    if (!is_contained(L.Carries, Nodes[&Phi]))
      continue;
    Nodes[&Phi]->Operands.push_back(nodeOf(Next, L));
    if (NewGuesses && !Source.isInnermost() && Phi.getType()->isIntOrPtrTy())
      if (std::optional<StepGuess> Guess = Known.guessStep(Phi, Next))
        NewGuesses->try_emplace(&Phi, *Guess);
  }
  return Error::success();
}

Error NestBuilder::addBody(NestLoop &L) {
  Loop *Home = L.Source ? L.Source : N.Cx.L.getParentLoop();
  for (BasicBlock *BB : N.Code.Blocks) {
    Loop *Own = N.Cx.LI.getLoopFor(BB);
    if (Own == Home) {
      if (Error Refusal = addBlock(*BB, L))
        return Refusal;
    } else if (Own && Own->getParentLoop() == Home && Own->getHeader() == BB) {
      if (Error Refusal = addLoop(*Own, L))
        return Refusal;
    }
  }
  return Error::success();
}

Error NestBuilder::run() {
  for (BasicBlock *BB : N.Code.Blocks)
    if (!isa<BranchInst>(BB->getTerminator()))
      return refuse(Reason::NestControlFlow);
  if (Error Refusal = addBody(N.Top))
    return Refusal;
  if (!Early.finish())
    return refuse(Reason::UnknownCount);
  if (N.Top.children().size() != N.Code.Loops.size())
    return refuse(Reason::NestControlFlow);
  for (NestLoop *L : N.Top.children())
    if (L->Continues || L->Guard ||
        L->Source->getExitingBlock() != L->Source->getLoopLatch())
      return refuse(Reason::UnknownCount);

  for (BasicBlock *BB : N.Code.Blocks)
    for (Instruction &I : *BB)
      if (any_of(I.users(), [&](User *U) {
            return !N.Code.Blocks.contains(cast<Instruction>(U)->getParent());
          }))
        N.LiveOuts[&I] = Nodes.contains(&I)
                             ? nodeOf(&I, N.Top)
                             : N.invariant(PoisonValue::get(I.getType()));
  if (N.Root)
    Known.narrowRoot();
  // A guessed step is confirmed only for the iterations that the tree covers.
  if (N.Root && any_of(N.Cx.L.getHeader()->phis(),
                       [&](PHINode &Phi) { return Guesses.contains(&Phi); })) {
    if (N.proves(nullptr, N.First - 1))
      return refuse(Reason::UnknownAddress);
    N.Required.add(0 - N.First);
  }
  N.tidy();
  return Error::success();
}

Expected<std::unique_ptr<Nest>> buildNest(const Region &Code,
                                          FunctionAnalysisManager &FAM) {
  auto Build =
      [&](const StepGuesses &Guesses) -> Expected<std::unique_ptr<Nest>> {
    auto N = std::make_unique<Nest>(Code, FAM);
    if (Error Refusal = NestBuilder(*N, Guesses).run())
      return Refusal;
    return N;
  };
  StepGuesses None;
  Expected<std::unique_ptr<Nest>> Plain = Build(None);
  if (!Plain || none_of((*Plain)->Top.contents(), [](const Node *Carry) {
        return Carry->Kind == Node::Carried && Carry->Ty->isIntOrPtrTy() &&
               !Carry->Parent->isInnermost();
      }))
    return Plain;

  StepGuesses Guesses;
  Nest Draft(Code, FAM);
  consumeError(NestBuilder(Draft, None, &Guesses).run());
  if (Guesses.empty())
    return Plain;
  Expected<std::unique_ptr<Nest>> Better = Build(Guesses);
  if (Better)
    return Better;
  consumeError(Better.takeError());
  return Plain;
}

} // namespace bisheng::nests
