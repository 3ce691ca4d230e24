//===- Growth.cpp - Proves that realloc grows one array alone -------------===//

#include "bisheng-passes/IPO/DataLayout/Growth.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr unsigned LongestPath = 64;

static bool mayAllocate(const Instruction &I) {
  return isa<CallBase>(I) && !isa<IntrinsicInst>(I);
}

/// The store that \p Allocation's block is sure to reach before any other call.
static const StoreInst *storeOf(const CallBase &Allocation) {
  const Instruction *I = Allocation.getNextNode();
  for (unsigned Step = 0; I && !mayAllocate(*I) && Step < LongestPath; ++Step) {
    if (isa<StoreInst>(I) && I->getOperand(0) == &Allocation)
      return cast<StoreInst>(I);
    BasicBlock *Next = nullptr;
    bool GoesOn =
        match(I, m_UnconditionalBr(Next)) ||
        match(I, m_Br(m_SpecificICmp(ICmpInst::ICMP_EQ, m_Specific(&Allocation),
                                     m_Zero()),
                      m_BasicBlock(), m_BasicBlock(Next)));
    I = GoesOn ? &Next->front() : I->getNextNode();
  }
  return nullptr;
}

/// Whether \p Is holds for an instruction on a way from \p Made, which is an
/// argument or comes before it, to \p At.
static bool anyBetween(const Value &Made, const Instruction &At,
                       Calls::Filter Is) {
  SetVector<const Instruction *> Path;
  auto GoBackFrom = [&](const Instruction &I) {
    if (const Instruction *Previous = I.getPrevNode())
      Path.insert(Previous);
    else
      for (const BasicBlock *BB : predecessors(I.getParent()))
        Path.insert(BB->getTerminator());
  };
  GoBackFrom(At);
  for (size_t Index = 0; Index < Path.size(); ++Index) {
    if (Path[Index] == &Made)
      continue;
    if (Is(*Path[Index]))
      return true;
    GoBackFrom(*Path[Index]);
  }
  return false;
}

/// The load that gives \p Reallocation its block, if no call lies in between.
static const LoadInst *loadFor(const CallBase &Reallocation) {
  const auto *Load = dyn_cast<LoadInst>(Reallocation.getArgOperand(0));
  return Load && !anyBetween(*Load, Reallocation, mayAllocate) ? Load : nullptr;
}

/// Where \p Access is, if that is the same bytes whenever it runs.
static std::optional<Place> onlyPlaceOf(const Instruction *Access,
                                        PlanningContext Context) {
  if (!Access)
    return std::nullopt;
  ArrayRef<Place> Places =
      Context.Pointers.placesOf(getLoadStorePointerOperand(Access));
  if (Places.size() != 1 || Places.front().isInArray())
    return std::nullopt;
  const MemoryObject &O = Context.Pointers.objects()[Places.front().Object];
  const auto *Global = dyn_cast_or_null<GlobalVariable>(O.Site);
  const auto *Made = dyn_cast_or_null<Instruction>(O.Site);
  bool IsOne =
      Global ? !Global->isThreadLocal() : Made && Context.Graph.runsOnce(*Made);
  return IsOne && !O.Period ? std::optional(Places.front()) : std::nullopt;
}

/// Whether \p I may write to the pointer at \p Holder.
static bool mayOverwrite(const Instruction &I, const Place &Holder,
                         PlanningContext Context) {
  int64_t HolderEnd = Holder.Offset + I.getDataLayout().getPointerSize();
  auto Reaches = [&](const Use &Pointer, int64_t Size) {
    return any_of(Context.Pointers.placesOf(Pointer), [&](const Place &P) {
      if (P.Object != Holder.Object)
        return false;
      Reach Bytes = P.isInArray()
                        ? reachOf(Pointer, P, Context.Pointers, Context.FAM)
                        : Reach{0, Size};
      return P.Offset + Bytes.Begin < HolderEnd &&
             Holder.Offset < P.Offset + Bytes.End;
    });
  };
  if (isa<StoreInst>(I))
    return Reaches(I.getOperandUse(StoreInst::getPointerOperandIndex()),
                   accessedSize(I));
  // Other functions leave numbers, and then the pointer is no handle.
  const auto *Block = dyn_cast<MemIntrinsic>(&I);
  return Block && Reaches(Block->getRawDestUse(), blockSize(*Block));
}

bool ipo::growsOneArray(ArrayRef<const CallBase *> Allocations,
                        PlanningContext Context) {
  std::optional<Place> Holder;
  auto IsAtHolder = [&](const Instruction *Access) {
    std::optional<Place> P = onlyPlaceOf(Access, Context);
    Holder = Holder ? Holder : P;
    return P && P->isInSameArray(*Holder);
  };
  SmallPtrSet<const Instruction *, 4> Stores, Fresh;
  for (const CallBase *Call : Allocations) {
    const StoreInst *Store = storeOf(*Call);
    if (!IsAtHolder(Store))
      return false;
    Stores.insert(Store);
    if (Context.Pointers.libraryCall(*Call).What != LibraryCall::Reallocate)
      Fresh.insert(Call);
    else if (!IsAtHolder(loadFor(*Call)))
      return false;
  }
  auto Allocates = [&](const Instruction &I) {
    return is_contained(Allocations, &I);
  };
  auto IsFresh = [&](const Instruction &I) { return Fresh.contains(&I); };
  auto Overwrites = [&](const Instruction &I) {
    return !Stores.contains(&I) && mayOverwrite(I, *Holder, Context);
  };
  if (Context.Graph.mayRunInTurn(Allocates, IsFresh))
    return false;
  // The pointer may be set before the first allocation, and after the last.
  return !Context.Graph.mayRunInTurn(Allocates, [&](const Instruction &Write) {
    return Overwrites(Write) &&
           Context.Graph.mayRunInTurn(
               [&](const Instruction &I) { return &I == &Write; }, Allocates);
  });
}

bool ipo::mayOutliveAllocation(const Value &Address,
                               ArrayRef<const CallBase *> Allocations,
                               PlanningContext Context) {
  SetVector<const Instruction *> Allocating(from_range, Allocations);
  bool IsCalledBack = false;
  for (size_t Index = 0; Index < Allocating.size(); ++Index) {
    const Function &F = *Allocating[Index]->getFunction();
    Allocating.insert_range(Context.Graph.callsOf(F));
    IsCalledBack |= Context.Graph.mayRunConcurrently(F);
  }
  return IsCalledBack || any_of(Address.uses(), [&](const Use &U) {
           const auto *At = cast<Instruction>(U.getUser());
           if (isa<StoreInst>(At) && U.getOperandNo() == 0)
             return true;
           if (const auto *Phi = dyn_cast<PHINode>(At))
             At = Phi->getIncomingBlock(U)->getTerminator();
           return anyBetween(Address, *At, [&](const Instruction &I) {
             return Allocating.contains(&I);
           });
         });
}
