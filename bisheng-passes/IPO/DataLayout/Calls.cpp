//===- Calls.cpp - How often, and on which threads, code runs -------------===//

#include "bisheng-passes/IPO/DataLayout/Calls.h"
#include "bisheng-passes/Analysis/Frequency.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"

#include <cmath>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// Fields are ranked by the loops around their uses, so there is no cap to
/// speak of, and a recursion counts as LLVM counts a loop.
static constexpr HeatScale Uncapped = {1e30, 1e30, 32};

static bool isExitHook(const Use &U, FunctionAnalysisManager &FAM) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  if (!Call || U.getOperandNo() != 0)
    return false;
  auto &TLI = FAM.getResult<TargetLibraryAnalysis>(*Call->getFunction());
  return isCallOf(*Call, LibFunc_atexit, TLI) ||
         isCallOf(*Call, LibFunc_cxa_atexit, TLI);
}

static constexpr StringLiteral Constructors = "llvm.global_ctors",
                               Destructors = "llvm.global_dtors";

/// Whether \p U is in one or more of \p Lists, and nowhere else.
static bool isListed(const Use &U, ArrayRef<StringRef> Lists) {
  auto IsList = [&](const User *Global) {
    return is_contained(Lists, Global->getName());
  };
  return isa<ConstantStruct>(U.getUser()) &&
         all_of(U.getUser()->users(), [&](const User *Array) {
           return isa<ConstantArray>(Array) && all_of(Array->users(), IsList);
         });
}

/// Exit hooks run on whichever thread calls exit.
bool Calls::isCalledInOrder(const Function &F, bool HasThreads) const {
  Cause Why = *Pointers.objects()[Pointers.objectAt(&F)].Escape;
  return (F.hasLocalLinkage() || F.getName() == "main") &&
         Why.What != Obstacle::Assembly && all_of(F.uses(), [&](const Use &U) {
           const auto *Call = dyn_cast<CallBase>(U.getUser());
           return (Call && Call->isCallee(&U)) || isListed(U, {Constructors}) ||
                  (!HasThreads && (isExitHook(U, FAM) ||
                                   isListed(U, {Constructors, Destructors})));
         });
}

/// This serves the cost model alone.
static bool startsThread(const Function &F) {
  return F.isDeclaration() &&
         (is_contained({"pthread_create", "thrd_create", "__kmpc_fork_call"},
                       F.getName()) ||
          F.getName().contains("_M_start_thread"));
}

Calls::Calls(Module &M, const PointsTo &Pointers, FunctionAnalysisManager &FAM,
             Surroundings *Around)
    : M(M), Pointers(Pointers), FAM(FAM), Around(Around),
      StartsThreads(any_of(M, startsThread)) {
  auto IsCalledFreely = [&](const Function &F, bool HasThreads) {
    return !F.isDeclaration() && hasEscaped(F) &&
           !isCalledInOrder(F, HasThreads);
  };
  // A thread starts in a function that escapes, or in code that is not seen.
  bool MayHaveThreads = !Around || !Around->unseenObjects().empty() ||
                        any_of(M, [&](const Function &F) {
                          return F.isDeclaration()
                                     ? !Around->definerOf(F.getName()).empty()
                                     : IsCalledFreely(F, false);
                        });
  DenseMap<const Function *, SmallVector<const Function *>> Callees;
  SmallVector<const Function *> Pending;
  for (Function &F : M) {
    if (IsCalledFreely(F, MayHaveThreads))
      Pending.push_back(&F);
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        continue;
      auto *Direct = dyn_cast<Function>(Call->getCalledOperand());
      for (Function *Callee : Direct ? SmallVector<Function *>{Direct}
                                     : Pointers.calleesOf(*Call)) {
        CallsByCallee[Callee].push_back(Call);
        Callees[&F].push_back(Callee);
      }
    }
  }
  while (!Pending.empty())
    if (const Function *F = Pending.pop_back_val(); Concurrent.insert(F).second)
      append_range(Pending, Callees[F]);
}

bool Calls::hasEscaped(const Function &F) const {
  return Pointers.objects()[Pointers.objectAt(&F)].Escape.has_value();
}

ArrayRef<CallBase *> Calls::callsOf(const Function &F) const {
  auto Found = CallsByCallee.find(&F);
  return Found == CallsByCallee.end() ? ArrayRef<CallBase *>() : Found->second;
}

/// Threading a jump can wrap an empty loop around the way into a nest, which
/// LLVM's estimate then takes for rare. So a loop is never far below its depth.
static double frequencyInFunction(const BasicBlock &BB,
                                  FunctionAnalysisManager &FAM) {
  constexpr double Iterations = 32, RarestEntry = 0.25, DeepestNest = 8;
  auto &F = const_cast<Function &>(*BB.getParent());
  const Loop *Around = FAM.getResult<LoopAnalysis>(F).getLoopFor(&BB);
  double Frequency = frequencyOf(BB, FAM);
  if (!Around || F.getEntryCount() || Frequency == 0)
    return Frequency;
  double Least = RarestEntry *
                 std::pow(Iterations, std::min<double>(Around->getLoopDepth(),
                                                       DeepestNest));
  return Frequency *
         std::max(1.0, Least / frequencyOf(*Around->getHeader(), FAM));
}

void Calls::estimateEntries() {
  std::vector<HeatNode> Nodes(M.size());
  DenseMap<const Function *, HeatNode *> NodeOf;
  for (auto [F, Node] : zip_equal(M, Nodes))
    NodeOf[&F] = &Node;
  for (auto [F, Node] : zip_equal(M, Nodes)) {
    if (std::optional<Function::ProfileCount> Count = F.getEntryCount()) {
      Node.Heat = double(Count->getCount());
    } else if (!F.isDeclaration()) {
      Node.Heat = hasEscaped(F);
      for (const CallBase *Call : callsOf(F))
        NodeOf[Call->getFunction()]->Callees.emplace_back(
            &Node, frequencyInFunction(*Call->getParent(), FAM));
    }
  }
  spreadHeat(Nodes, Uncapped);
  for (auto [F, Node] : zip_equal(M, Nodes))
    Entries[&F] = Node.Heat;
}

double Calls::frequencyOf(const Instruction &I) {
  if (Entries.empty())
    estimateEntries();
  return Entries[I.getFunction()] * frequencyInFunction(*I.getParent(), FAM);
}

static bool callsSetjmp(const Function &F) {
  return F.callsFunctionThatReturnsTwice() ||
         any_of(instructions(F), [](const Instruction &I) {
           using namespace PatternMatch;
           return match(&I, m_Intrinsic<Intrinsic::eh_sjlj_setjmp>());
         });
}

/// Whether \p BB may run twice in one call of its function.
bool Calls::mayRepeat(const BasicBlock &BB) const {
  if (!Repeats.contains(&BB)) {
    bool ReturnsTwice = callsSetjmp(*BB.getParent());
    for (auto Group = scc_begin(BB.getParent()); !Group.isAtEnd(); ++Group)
      for (const BasicBlock *Member : *Group)
        Repeats[Member] = ReturnsTwice || Group.hasCycle();
  }
  return Repeats[&BB];
}

bool Calls::mayRunInTurn(Filter IsEarlier, Filter IsLater) const {
  // Each is where a walk to the end of a function starts.
  SetVector<const Instruction *> Starts;
  auto Enter = [&](const Function &F) {
    if (!F.isDeclaration())
      Starts.insert(&F.front().front());
  };
  auto GoOnAfter = [&](const Instruction &I) {
    if (!I.isTerminator())
      return void(Starts.insert(I.getNextNode()));
    for (const BasicBlock *Next : successors(&I))
      Starts.insert(&Next->front());
  };
  SetVector<const Function *> Active;
  for (const Function &F : M)
    for (const Instruction &I : instructions(F))
      if (IsEarlier(I))
        GoOnAfter(I), Active.insert(&F);
  if (Active.empty())
    return false;

  bool IsCalledBack = false;
  for (size_t Index = 0; Index < Active.size(); ++Index) {
    const Function &F = *Active[Index];
    IsCalledBack |= hasEscaped(F) && F.getName() != "main";
    if (callsSetjmp(F))
      Enter(F);
    for (const CallBase *Call : callsOf(F))
      GoOnAfter(*Call), Active.insert(Call->getFunction());
  }
  for (const Function &F : M)
    if (hasEscaped(F) && (IsCalledBack || !isCalledInOrder(F, true)))
      Enter(F);

  for (size_t Index = 0; Index < Starts.size(); ++Index) {
    const Instruction *I = Starts[Index];
    for (const Instruction &Later :
         make_range(I->getIterator(), I->getParent()->end())) {
      if (IsLater(Later))
        return true;
      if (const auto *Call = dyn_cast<CallBase>(&Later))
        for (const Function *Callee : Pointers.calleesOf(*Call))
          Enter(*Callee);
    }
    GoOnAfter(*I->getParent()->getTerminator());
  }
  return false;
}

bool Calls::runsOnce(const Instruction &I) const {
  SmallPtrSet<const Function *, 8> Chain;
  for (const Instruction *At = &I;; At = callsOf(*At->getFunction()).front()) {
    const Function &F = *At->getFunction();
    if (!Chain.insert(&F).second || mayRepeat(*At->getParent()))
      return false;
    // C, unlike C++, lets another file call main.
    if (F.getName() == "main")
      return F.use_empty() && (Around ? Around->exportingOption().empty() &&
                                            Around->userOf("main").empty()
                                      : F.doesNotRecurse());
    if (hasEscaped(F))
      return F.hasLocalLinkage() && F.hasOneUse() &&
             isListed(*F.use_begin(), {Constructors, Destructors}) &&
             F.user_back()->hasOneUse() &&
             F.user_back()->user_back()->hasOneUse();
    if (callsOf(F).size() != 1)
      return false;
  }
}
