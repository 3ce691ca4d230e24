//===- Regions.cpp - The code that a nest is made from --------------------===//

#include "bisheng-passes/Loop/Nest/Regions.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/LoopIterator.h"

using namespace llvm;

namespace bisheng::nests {

// Refusals.def quotes these.
static constexpr unsigned MaxDepth = 5;
static constexpr unsigned MaxLoops = 16;
static constexpr unsigned MaxAccesses = 64;

static constexpr unsigned MaxBlocksBetween = 5;

static void addLoop(Region &Code, Loop &L, LoopInfo &LI) {
  Code.Loops.push_back(&L);
  LoopBlocksRPO Order(&L);
  Order.perform(&LI);
  Code.Blocks.insert(Order.begin(), Order.end());
}

Region regionOf(Loop &L, LoopInfo &LI) {
  Region Code;
  addLoop(Code, L, LI);
  return Code;
}

/// Extends \p Path until it gets to the header of a loop beside \p From.
static Loop *findNextLoop(Loop &From, SmallVectorImpl<BasicBlock *> &Path,
                          LoopInfo &LI) {
  BasicBlock *BB = Path.back();
  Loop *Own = LI.getLoopFor(BB);
  if (LI.isLoopHeader(BB))
    return Own->getParentLoop() == From.getParentLoop() ? Own : nullptr;
  if (Own != From.getParentLoop() || Path.size() > MaxBlocksBetween ||
      !isa<BranchInst>(BB->getTerminator()))
    return nullptr;
  for (BasicBlock *Next : successors(BB)) {
    if (is_contained(Path, Next))
      continue;
    Path.push_back(Next);
    if (Loop *Found = findNextLoop(From, Path, LI))
      return Found;
    Path.pop_back();
  }
  return nullptr;
}

bool addNextLoop(Region &Code, LoopInfo &LI) {
  BasicBlock *Exit = Code.Loops.back()->getExitBlock();
  SmallVector<BasicBlock *> Path = {Exit};
  Loop *Next = Exit ? findNextLoop(*Code.Loops.back(), Path, LI) : nullptr;
  if (!Next ||
      any_of(Path, [&](BasicBlock *BB) { return Code.Blocks.contains(BB); }))
    return false;
  // A block that may be skipped would need a guard.
  for (auto [K, BB] : enumerate(ArrayRef(Path).drop_back()))
    if (any_of(successors(BB), [&, K = K](BasicBlock *To) {
          return To != Path[K + 1] &&
                 (is_contained(Path, To) || Code.Blocks.contains(To));
        }))
      return false;
  Code.Blocks.insert_range(ArrayRef(Path).drop_back());
  addLoop(Code, *Next, LI);
  return true;
}

Error checkRegion(const Region &Code, FunctionAnalysisManager &FAM) {
  unsigned Loops = 0;
  for (Loop *Outer : Code.Loops) {
    if (Error Refusal = checkEligibility(*Outer, FAM, isModelled))
      return Refusal;
    for (Loop *L : Outer->getLoopsInPreorder()) {
      if (!L->isLoopSimplifyForm())
        return refuse(Reason::ControlFlow);
      if (++Loops > MaxLoops ||
          L->getLoopDepth() - Outer->getLoopDepth() >= MaxDepth)
        return refuse(Reason::NestTooLarge);
    }
  }
  unsigned Accesses = 0;
  for (BasicBlock *BB : Code.Blocks)
    for (Instruction &I : *BB) {
      if (Error Refusal = checkInstruction(I, isModelled))
        return Refusal;
      if (I.mayReadOrWriteMemory() && ++Accesses > MaxAccesses)
        return refuse(Reason::NestTooLarge);
    }
  return Error::success();
}

} // namespace bisheng::nests
