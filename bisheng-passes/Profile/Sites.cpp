//===- Sites.cpp - Where a function has probes ----------------------------===//

#include "bisheng-passes/Profile/Sites.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/LoopUtils/Versioning.h"
#include "bisheng-passes/Profile/Passes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::probes;

static constexpr unsigned Version = 1;

static bool isChoice(const Instruction &I, const LoopInfo &Loops) {
  if (const auto *Select = dyn_cast<SelectInst>(&I))
    return !Select->getCondition()->getType()->isVectorTy() &&
           !Select->getType()->isIntegerTy(1);
  // A loop's exit cannot become a select.
  const auto *Branch = dyn_cast<BranchInst>(&I);
  const Loop *L = Loops.getLoopFor(I.getParent());
  return Branch && Branch->isConditional() &&
         !(L && L->isLoopExiting(I.getParent()));
}

/// The variables in the trip count of \p L, and in the strides of its accesses.
static SmallSetVector<Value *, 4> countsAndStrides(const Loop &L,
                                                   ScalarEvolution &SE) {
  SmallSetVector<Value *, 4> Found;
  auto AddVariablesOf = [&](const SCEV *Expression) {
    if (isa<SCEVCouldNotCompute>(Expression))
      return;
    SCEVExprContains(Expression, [&](const SCEV *Part) {
      if (const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
          Leaf && isa<Argument, Instruction>(Leaf->getValue()) &&
          Leaf->getType()->isIntegerTy() &&
          Leaf->getType()->getIntegerBitWidth() >= 8)
        Found.insert(Leaf->getValue());
      return false;
    });
  };
  AddVariablesOf(SE.getSymbolicMaxBackedgeTakenCount(&L));
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (Value *Address = getLoadStorePointerOperand(&I))
        SCEVExprContains(SE.getSCEV(Address), [&](const SCEV *Part) {
          if (const auto *Walk = dyn_cast<SCEVAddRecExpr>(Part);
              Walk && Walk->getLoop() == &L)
            AddVariablesOf(Walk->getStepRecurrence(SE));
          return false;
        });
  return Found;
}

/// By the order of the code, as that of a value's uses may differ.
static Use *firstUse(const Loop &L, const Value *V) {
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (Use *Found = find(I.operands(), V); Found != I.op_end())
        return Found;
  return nullptr;
}

Sites::Sites(Function &F, FunctionAnalysisManager &FAM) {
  if (F.isDeclarationForLinker() || F.hasOptNone() || F.hasOptSize() ||
      F.isPresplitCoroutine() ||
      any_of(ArrayRef{Attribute::NoProfile, Attribute::SkipProfile,
                      Attribute::Naked, Attribute::StrictFP},
             [&](Attribute::AttrKind Kind) { return F.hasFnAttribute(Kind); }))
    return;
  auto &Loops = FAM.getResult<LoopAnalysis>(F);
  for (Instruction &I : instructions(F))
    if (isChoice(I, Loops))
      Choices.push_back(&I);

  DenseSet<std::pair<Loop *, Value *>> Seen;
  for (Loop *Inner : Loops.getLoopsInPreorder())
    for (Value *V :
         countsAndStrides(*Inner, FAM.getResult<ScalarEvolutionAnalysis>(F))) {
      Loop *Outer = loopToVersion(Inner, *V);
      BasicBlock *Before = Outer ? Outer->getLoopPredecessor() : nullptr;
      auto *Entry =
          Before ? dyn_cast<BranchInst>(Before->getTerminator()) : nullptr;
      Use *Where = Entry ? firstUse(*Outer, V) : nullptr;
      if (Where && Seen.insert({Outer, V}).second)
        Values.push_back(
            {Where, Entry, Outer->contains(Entry->getSuccessor(0))});
    }

  Name = getIRPGOFuncName(F) + ProbesSuffix.str();
  // LLVM keeps the top four bits for flags.
  Hash = xxh3_64bits((Twine(Version) + " " + Twine(F.size()) + " " +
                      Twine(Choices.size()) + " " + Twine(Values.size()))
                         .str()) >>
         4;
}
