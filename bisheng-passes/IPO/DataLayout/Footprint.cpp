//===- Footprint.cpp - Layouts that would take more memory ----------------===//

#include "bisheng-passes/IPO/DataLayout/Footprint.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;
using namespace bisheng::ipo;

/// Code reaches 2 GiB of static data, some of which may be in other objects.
static constexpr int64_t MostStaticData = 1 << 30;
/// Less than the pages of an empty program.
static constexpr int64_t LargeVariable = 1 << 20;
static constexpr int64_t LargeBlock = costs::FirstLevelBytes,
                         LargestTableOfFew = 256;

Footprint::Footprint(Module &M, const PointsTo &Pointers, Calls &Graph,
                     FunctionAnalysisManager &FAM, Surroundings *Around)
    : M(M), Pointers(Pointers), Graph(Graph), FAM(FAM), Around(Around),
      IsHeldInBulk(Pointers.objects().size()) {
  int64_t StaticData = 0;
  for (const MemoryObject &O : Pointers.objects()) {
    const auto *Local = dyn_cast_or_null<AllocaInst>(O.Site);
    if (Local && O.Size >= LargeBlock)
      LargeLocals.push_back(Local);
    // A local may become static.
    if ((Local || isa_and_present<GlobalVariable>(O.Site)) &&
        O.Size != Unbounded)
      StaticData = std::min(StaticData + O.Size, Unbounded);
  }
  for (const GlobalVariable &Global : M.globals())
    if (!Pointers.objectAt(&Global) && !Global.isDeclaration())
      StaticData += M.getDataLayout().getTypeAllocSize(Global.getValueType());
  HasRoom = isPaged() && StaticData <= MostStaticData;

  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isa<LoadInst, StoreInst>(I))
        for (const Place &Held :
             Pointers.placesOf(isa<LoadInst>(I) ? &I : I.getOperand(0)))
          if (!IsHeldInBulk[Held.Object])
            IsHeldInBulk[Held.Object] =
                any_of(Pointers.placesOf(getLoadStorePointerOperand(&I)),
                       [&](const Place &P) { return isInBulk(P); });
  IsHeldInBulk.set(Place::Outside);
}

bool Footprint::isPaged() const {
  return M.getTargetTriple().getOS() != Triple::UnknownOS;
}

bool Footprint::isInBulk(const Place &P) const {
  const MemoryObject &Holder = Pointers.objects()[P.Object];
  auto *Call = dyn_cast_or_null<CallBase>(Holder.Site);
  return (Holder.Period && Holder.Size > LargestTableOfFew) ||
         P.Extent > LargestTableOfFew || (Call && !Graph.runsOnce(*Call));
}

bool Footprint::isOneOfMany(const Value &Block) const {
  return any_of(Pointers.placesOf(&Block), [&](const Place &P) {
    auto *Call = dyn_cast_or_null<CallBase>(Pointers.objects()[P.Object].Site);
    return IsHeldInBulk[P.Object] && !(Call && Graph.runsOnce(*Call));
  });
}

bool Footprint::hasManyBlocks(const AliasClass &F) const {
  return any_of(F.Objects, [&](unsigned Index) {
    return isOneOfMany(*Pointers.objects()[Index].Site);
  });
}

/// Whether \p Call runs code that we do not see, and that may keep or free
/// blocks in any number. A wrong no costs memory alone.
bool Footprint::mayUseHeapUnseen(const CallBase &Call) const {
  static constexpr StringLiteral StreamsAndClocks[] = {
      "_ZNSo", "_ZNSt6chrono", "_ZNKSt5ctype", "_ZSt16__ostream_insert"};
  static constexpr StringLiteral AllocatingThroughArgument[] = {
      "asprintf", "getdelim", "getline", "__getdelim", "scandir", "vasprintf"};
  if (isa<IntrinsicInst>(Call) || Call.isInlineAsm() || Call.doesNotReturn() ||
      Call.onlyReadsMemory())
    return false;
  const Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return any_of(Pointers.placesOf(Call.getCalledOperand()),
                  std::mem_fn(&Place::isOutside));
  StringRef Name = Callee->getName();
  if (!Callee->isDeclaration() ||
      Pointers.libraryCall(Call).What != LibraryCall::Other ||
      any_of(StreamsAndClocks,
             [&](StringRef Start) { return Name.starts_with(Start); }))
    return false;
  return !Around || !Around->definerOf(Name).empty() ||
         Name.starts_with("_Z") || Call.getType()->isPointerTy() ||
         is_contained(AllocatingThroughArgument, Name);
}

bool Footprint::takesMemory(const Instruction &I, const AliasClass &F) const {
  // The allocator may hand freed memory back, for a variable to have.
  if (isa<StoreInst, MemIntrinsic>(I)) {
    const Value *Stored = isa<StoreInst>(I) ? I.getOperand(0) : nullptr;
    return !isa_and_present<ConstantPointerNull>(Stored) &&
           !F.Pointers.contains(const_cast<Value *>(Stored)) &&
           any_of(Pointers.placesOf(I.getOperand(Stored != nullptr)),
                  [&](const Place &P) {
                    const MemoryObject &O =
                        Pointers.objects()[P.isOutside() ? P.Offset : P.Object];
                    return O.Site && O.Period && O.Size >= LargeVariable;
                  });
  }
  auto *Call = dyn_cast<CallBase>(const_cast<Instruction *>(&I));
  if (!Call || F.ToDo.HeapCalls.contains(Call))
    return false;
  LibraryCall Known = Pointers.libraryCall(*Call);
  if (!Known.allocates())
    return mayUseHeapUnseen(*Call);
  return constantSizeOf(*Call, Known).value_or(Unbounded) >= LargeBlock ||
         (!Graph.runsOnce(I) && isOneOfMany(I));
}

bool Footprint::leavesGaps(const Instruction &I, const AliasClass &F) const {
  auto *Call = dyn_cast<CallBase>(const_cast<Instruction *>(&I));
  if (!Call || F.ToDo.HeapCalls.contains(Call))
    return false;
  LibraryCall::Kind What = Pointers.libraryCall(*Call).What;
  return What == LibraryCall::Free || What == LibraryCall::Reallocate
             ? isOneOfMany(*Call->getArgOperand(0)) && !Graph.runsOnce(I)
             : mayUseHeapUnseen(*Call) && !Graph.runsOnce(I);
}

bool Footprint::tradesMemory(const AliasClass &F) const {
  auto IsOwn = [&](const Instruction &I, LibraryCall::Kind What) {
    auto *Call = dyn_cast<CallBase>(const_cast<Instruction *>(&I));
    return Call && F.ToDo.HeapCalls.contains(Call) &&
           Pointers.libraryCall(*Call).What == What;
  };
  return Graph.mayRunInTurn(
             [&](const Instruction &I) { return IsOwn(I, LibraryCall::Free); },
             [&](const Instruction &I) { return takesMemory(I, F); }) ||
         Graph.mayRunInTurn(
             [&](const Instruction &I) { return leavesGaps(I, F); },
             [&](const Instruction &I) {
               return IsOwn(I, LibraryCall::Allocate);
             });
}

/// Whether \p Counter goes on to the next element each time that \p At has run.
static bool advancesAfter(const Value &Counter, const Instruction &At,
                          int64_t ElementSize, const DominatorTree &DT) {
  if (isa<Constant>(Counter))
    return false;
  if (isa<CastInst>(Counter) &&
      advancesAfter(*cast<CastInst>(Counter).getOperand(0), At, ElementSize,
                    DT))
    return true;
  auto IsStep = [&](const Value *V) {
    APInt Distance(At.getDataLayout().getIndexSizeInBits(0), 0);
    const auto *GEP = dyn_cast<GEPOperator>(V);
    return GEP ? GEP->accumulateConstantOffset(At.getDataLayout(), Distance) &&
                     Distance.abs() == ElementSize
               : match(V, m_Add(m_Value(), m_CombineOr(m_One(), m_AllOnes())));
  };
  auto IsKept = [&](const Value *Next) {
    return IsStep(Next) && any_of(Next->users(), [&](const User *U) {
             const BasicBlock *Where = cast<Instruction>(Next)->getParent();
             return (isa<PHINode>(U) ||
                     (isa<StoreInst>(U) && U->getOperand(0) == Next)) &&
                    DT.dominates(At.getParent(), Where);
           });
  };
  return IsKept(&Counter) || any_of(Counter.users(), IsKept);
}

/// Whether \p Pointer is used for one element after another.
static bool isUsedInOrder(const Use &Pointer, int64_t ElementSize,
                          FunctionAnalysisManager &FAM) {
  auto &At = *cast<Instruction>(Pointer.getUser());
  if (auto *Block = dyn_cast<MemIntrinsic>(&At);
      Block && blockSize(*Block) > MostElementsInPieces * ElementSize)
    return true;
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(*At.getFunction());
  for (const Value *V = Pointer; !advancesAfter(*V, At, ElementSize, DT);) {
    const auto *GEP = dyn_cast<GetElementPtrInst>(V);
    if (!GEP)
      return false;
    if (any_of(GEP->indices(), [&](const Value *Index) {
          return advancesAfter(*Index, At, ElementSize, DT);
        }))
      return true;
    V = GEP->getPointerOperand();
  }
  return true;
}

bool Footprint::mayBeSparse(const AliasClass &F) const {
  // Other memory has to be written before it is of use.
  auto IsLargeAndZero = [&](unsigned Index) {
    const MemoryObject &O = Pointers.objects()[Index];
    const auto *Global = dyn_cast<GlobalVariable>(O.Site);
    const auto *Call = dyn_cast<CallBase>(O.Site);
    return O.Size >= LargeVariable &&
           (Global ? Global->getInitializer()->isNullValue()
                   : Call && returnsZeros(*Call));
  };
  auto Fills = [&](const Touch &T) {
    return T.What != Touch::Read && T.What != Touch::CopyOut && T.IsByHandle &&
           isUsedInOrder(*T.Pointer, F.ElementSize, FAM);
  };
  // As in initialize(&a[i]) or return &a[used++].
  auto IsHandedOut = [&](const Edits::Step &S) {
    return any_of(S.GEP->uses(), [&](const Use &U) {
      return isa<CallBase, ReturnInst>(U.getUser()) &&
             isUsedInOrder(U, F.ElementSize, FAM);
    });
  };
  return any_of(F.Objects, IsLargeAndZero) && none_of(F.Touches, Fills) &&
         none_of(F.ToDo.Steps, IsHandedOut);
}

/// Whether the life of \p Later can begin when that of \p Earlier is over.
static bool mayFollow(const AllocaInst &Later, const AllocaInst &Earlier) {
  return any_of(Earlier.users(), [&](const User *End) {
    return match(End, m_Intrinsic<Intrinsic::lifetime_end>()) &&
           any_of(Later.users(), [&](const User *Start) {
             return match(Start, m_Intrinsic<Intrinsic::lifetime_start>()) &&
                    isPotentiallyReachable(cast<Instruction>(End),
                                           cast<Instruction>(Start));
           });
  });
}

bool Footprint::sharesStack(const AllocaInst &Local) const {
  return is_contained(LargeLocals, &Local) &&
         any_of(LargeLocals, [&](const AllocaInst *Other) {
           return Other != &Local &&
                  (Other->getFunction() != Local.getFunction() ||
                   mayFollow(*Other, Local) || mayFollow(Local, *Other));
         });
}
