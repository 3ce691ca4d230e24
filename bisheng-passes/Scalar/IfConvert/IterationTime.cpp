//===- IterationTime.cpp - What a select costs a loop at worst ------------===//

#include "bisheng-passes/Scalar/IfConvert/IterationTime.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/Analysis/LoopIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace bisheng;

static constexpr double Never = std::numeric_limits<double>::infinity();

/// Arithmetic on other types may take many instructions, or a library call.
static bool fitsRegister(const Value *V) {
  Type *Ty = V->getType();
  return !Ty->isVectorTy() && !Ty->is16bitFPTy() &&
         Ty->getPrimitiveSizeInBits() <= 64;
}

double bisheng::instructionsFor(const Instruction &I) {
  // A branch is fused with its compare.
  if (isa<TruncInst, ZExtInst, FreezeInst, GetElementPtrInst, PHINode,
          BranchInst, AssumeInst, NoAliasScopeDeclInst, LifetimeIntrinsic>(I))
    return 0;
  if (!fitsRegister(&I) || !all_of(I.operand_values(), fitsRegister))
    return costs::LibraryCall.Slots;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return isa<MinMaxIntrinsic>(Call) ||
                   Call->getIntrinsicID() == Intrinsic::abs ||
                   Call->getIntrinsicID() == Intrinsic::fabs
               ? 2
               : costs::LibraryCall.Slots;
  if (I.isFPDivRem())
    return costs::LargeCore.Slots *
           costs::cyclesOn(costs::LargeCore, costs::RealDivision);
  return I.isIntDivRem() ? costs::Division.Slots : 1;
}

IterationTime::IterationTime(Loop &L, const LoopInfo &LI,
                             const BasicBlock &Through)
    : L(L) {
  LoopBlocksRPO Blocks(&L);
  Blocks.perform(&LI);
  for (const BasicBlock *BB : Blocks) {
    if (BB == &Through || any_of(predecessors(BB), [&](const BasicBlock *From) {
          return After.contains(From);
        }))
      After.insert(BB);
    Order.try_emplace(BB, Order.size());
  }
}

/// Whether the edge goes forward, and does not bypass the block.
bool IterationTime::isOnWay(const BasicBlock *From,
                            const BasicBlock *To) const {
  return Order.contains(From) && Order.lookup(From) < Order.lookup(To) &&
         (After.contains(From) || !After.contains(To) ||
          none_of(
              predecessors(To),
              [&](const BasicBlock *Other) {
                return After.contains(Other) &&
                       Order.lookup(Other) < Order.lookup(To);
              }));
}

double IterationTime::instructions() const {
  DenseMap<const BasicBlock *, double> UpTo;
  double Fewest = Never;
  for (const BasicBlock *BB : make_first_range(Order)) {
    double Count = BB == L.getHeader() ? 0 : Never;
    for (const BasicBlock *From : predecessors(BB))
      if (isOnWay(From, BB))
        Count = std::min(Count, UpTo[From]);
    // What may be slow may also be quick.
    for (const Instruction &I : *BB)
      Count += std::min(instructionsFor(I), 2.0);
    UpTo[BB] = Count;
    if (After.contains(BB) && L.isLoopLatch(BB))
      Fewest = std::min(Fewest, Count);
  }
  return Fewest;
}

static double latencyOf(const Instruction &I) {
  if (isa<LoadInst>(I))
    return costs::LoadLatency;
  return I.getNumOperands()
             ? costs::operationLatency(
                   I.getOpcode(), I.getType(), I.getOperand(0)->getType(),
                   isa<Constant>(I.getOperand(I.getNumOperands() - 1)))
             : 0;
}

double IterationTime::latency(const Value *Test,
                              ArrayRef<const Instruction *> Choices,
                              bool Predicted) const {
  constexpr unsigned Rounds = 4;
  DenseMap<const Value *, double> Ready;
  auto Merged = [&](const PHINode &Phi,
                    function_ref<bool(const BasicBlock *)> Counts) {
    double Earliest = Never;
    for (auto [From, V] : zip(Phi.blocks(), Phi.incoming_values()))
      if (Counts(From))
        Earliest = std::min(Earliest, Ready.lookup(V));
    return Earliest == Never ? 0 : Earliest;
  };
  auto ReadyTime = [&](const Instruction &I) {
    bool IsChoice = is_contained(Choices, &I);
    // The back end that makes a branch of one select does so for its like.
    if (Predicted && any_of(Choices, IsaPred<SelectInst>) &&
        isa<SelectInst, MinMaxIntrinsic>(I)) {
      unsigned Arm = isa<SelectInst>(I);
      return std::min(Ready.lookup(I.getOperand(Arm)),
                      Ready.lookup(I.getOperand(Arm + 1)));
    }
    if (const auto *Phi = dyn_cast<PHINode>(&I);
        Phi && (!IsChoice || Predicted))
      return Merged(*Phi, [&](const BasicBlock *From) {
        return isOnWay(From, I.getParent());
      });
    bool Waits = IsChoice && !Predicted;
    double Start = Waits ? Ready.lookup(Test) : 0;
    for (const Value *Operand : I.operand_values())
      Start = std::max(Start, Ready.lookup(Operand));
    return Start + (isa<PHINode>(I)
                        ? 1
                        : latencyOf(I) + (Waits && !isa<SelectInst>(I)));
  };

  SmallVector<double, 2 * Rounds> Ends;
  while (Ends.size() < 2 * Rounds) {
    for (const BasicBlock *BB : make_first_range(Order))
      for (const Instruction &I : *BB)
        if (BB != L.getHeader() || !isa<PHINode>(I)) {
          double Time = ReadyTime(I);
          Ready[&I] = Time;
        }
    SmallVector<double> Next;
    for (const PHINode &Phi : L.getHeader()->phis())
      Next.push_back(Merged(
          Phi, [&](const BasicBlock *From) { return After.contains(From); }));
    for (auto [Phi, Time] : zip(L.getHeader()->phis(), Next))
      Ready[&Phi] = Time;
    Ends.push_back(Next.empty() ? 0 : *max_element(Next));
  }
  return (Ends.back() - Ends[Rounds - 1]) / Rounds;
}
