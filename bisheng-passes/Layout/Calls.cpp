//===- Calls.cpp - How often, and on which threads, code runs -------------===//

#include "bisheng-passes/Layout/Calls.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// What LLVM's estimate gives a loop.
static constexpr double RecursionFactor = 32;
static constexpr double HighestFrequency = 1e30;

/// Whether \p U has the function run when the program starts or ends.
static bool isStartOrExitHook(const Use &U) {
  if (const auto *Call = dyn_cast<CallBase>(U.getUser()))
    return is_contained({"atexit", "__cxa_atexit"},
                        Call->getCalledOperand()->getName()) &&
           U.getOperandNo() == 0;
  auto IsList = [](const User *Global) {
    return is_contained({"llvm.global_ctors", "llvm.global_dtors"},
                        Global->getName());
  };
  return isa<ConstantStruct>(U.getUser()) &&
         all_of(U.getUser()->users(), [&](const User *Array) {
           return isa<ConstantArray>(Array) && all_of(Array->users(), IsList);
         });
}

static bool isCalledInOrder(const Function &F) {
  return (F.hasLocalLinkage() || F.getName() == "main") &&
         all_of(F.uses(), [](const Use &U) {
           const auto *Call = dyn_cast<CallBase>(U.getUser());
           return (Call && Call->isCallee(&U)) || isStartOrExitHook(U);
         });
}

Calls::Calls(Module &M, const PointsTo &Pointers, FunctionAnalysisManager &FAM,
             Surroundings *Around)
    : M(M), Pointers(Pointers), FAM(FAM), Around(Around) {
  DenseMap<const Function *, SmallVector<const Function *>> Callees;
  SmallVector<const Function *> Pending;
  for (Function &F : M) {
    if (!F.isDeclaration() && hasEscaped(F) && !isCalledInOrder(F))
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

bool Calls::startsThreads() const {
  return any_of(M, [](const Function &F) {
    return is_contained({"pthread_create", "thrd_create", "__kmpc_fork_call"},
                        F.getName()) ||
           F.getName().contains("_M_start_thread");
  });
}

double Calls::frequencyOfEntry(const Function &F) {
  if (auto [Known, IsNew] = Entries.try_emplace(&F, -1); !IsNew) {
    if (Known->second < 0)
      Recursive.insert(&F);
    return std::max(Known->second, 0.0);
  }
  double Sum = hasEscaped(F);
  for (const CallBase *Call : callsOf(F))
    Sum += frequencyOf(*Call);
  if (Recursive.contains(&F))
    Sum *= RecursionFactor;
  return Entries[&F] = std::min(Sum, HighestFrequency);
}

double Calls::frequencyOf(const Instruction &I) {
  auto &F = const_cast<Function &>(*I.getFunction());
  auto &Blocks = FAM.getResult<BlockFrequencyAnalysis>(F);
  if (std::optional<uint64_t> Count =
          Blocks.getBlockProfileCount(I.getParent()))
    return double(*Count);
  return frequencyOfEntry(F) *
         double(Blocks.getBlockFreq(I.getParent()).getFrequency()) /
         double(Blocks.getEntryFreq().getFrequency());
}

static bool isInCycle(const BasicBlock &BB) {
  for (auto Group = scc_begin(BB.getParent()); !Group.isAtEnd(); ++Group)
    if (is_contained(*Group, &BB))
      return Group.hasCycle();
  return false;
}

bool Calls::runsOnce(const Instruction &I) const {
  SmallPtrSet<const Function *, 8> Chain;
  for (const Instruction *At = &I;; At = callsOf(*At->getFunction()).front()) {
    const Function &F = *At->getFunction();
    if (!Chain.insert(&F).second || isInCycle(*At->getParent()) ||
        F.callsFunctionThatReturnsTwice())
      return false;
    // C, unlike C++, lets another file call main.
    if (F.getName() == "main")
      return F.use_empty() && (Around ? Around->exportingOption().empty() &&
                                            Around->userOf("main").empty()
                                      : F.doesNotRecurse());
    if (hasEscaped(F))
      return F.hasLocalLinkage() && F.hasOneUse() &&
             isa<Constant>(F.user_back()) && isStartOrExitHook(*F.use_begin());
    if (callsOf(F).size() != 1)
      return false;
  }
}
