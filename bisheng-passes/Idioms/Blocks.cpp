//===- Blocks.cpp - Vectorize straight-line code that is an idiom ---------===//
//
//   out[0] = (a[0] * (int64_t)b[0] + (1 << 30)) >> 31;
//   ...                                                      smull, rshrn, ...
//   out[3] = (a[3] * (int64_t)b[3] + (1 << 30)) >> 31;
//
// The SLP vectorizer prices the wide arithmetic as it is written, and so leaves
// some small blocks scalar. We take neighbouring stores that do the same to
// neighbouring loads, if an idiom makes that cheap. All of them then happen
// where the last store was.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Idioms/Region.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::idioms;

static constexpr size_t LeastStores = 4, MostStores = 16;
/// How many instructions an access may be moved past.
static constexpr unsigned MaxDistance = 1000;

static bool mayEndIdiom(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  if (!Store || !Store->isSimple())
    return false;
  const Value *V = Store->getValueOperand();
  return V->getType()->isIntegerTy() && V->hasOneUse() &&
         isa<TruncInst, SelectInst, IntrinsicInst>(V) &&
         hasIntegerLanes(V->getType()) && isLiftable(V, nullptr);
}

/// Whether \p Access may happen at \p Last instead. \p Stores move there too,
/// and come after the loads.
static bool canSink(Instruction &Access, Instruction &Last,
                    ArrayRef<Value *> Stores, BatchAAResults &AA) {
  MemoryLocation Where = MemoryLocation::get(&Access);
  // A later store may reuse the memory for another type.
  Where.AATags.TBAA = Where.AATags.TBAAStruct = nullptr;
  unsigned Distance = 0;
  for (Instruction &I : make_range(Access.getIterator(), Last.getIterator())) {
    if (++Distance > MaxDistance ||
        !isGuaranteedToTransferExecutionToSuccessor(&I) || I.isVolatile() ||
        I.isAtomic() || (isa<CallBase>(I) && I.mayHaveSideEffects()))
      return false;
    if (!I.mayReadOrWriteMemory() || is_contained(Stores, &I))
      continue;
    ModRefInfo Effect = AA.getModRefInfo(&I, Where);
    if (isa<StoreInst>(Access) ? isModOrRefSet(Effect) : isModSet(Effect))
      return false;
  }
  return true;
}

/// \p Stores are in the order of their addresses.
static bool vectorize(Context &Cx, ArrayRef<Value *> Stores, StoreInst *Last,
                      AAResults &Aliases) {
  auto *First = cast<StoreInst>(Stores[0]);
  SmallVector<Value *> Values;
  for (Value *Each : Stores)
    Values.push_back(cast<StoreInst>(Each)->getValueOperand());
  BasicBlock &Block = *Last->getParent();
  const Loop *L = Cx.LI.getLoopFor(&Block);
  Joined Whole = joinParts(Values, *Last, L);
  InstructionSet Inside;
  if (!Whole.Val || !collectInputs(Whole.Val, L, &Block, MaxRegionSize, Inside))
    return false;

  BatchAAResults AA(Aliases);
  auto IsReplaced = [&](User *U) {
    return Whole.From.contains(cast<Instruction>(U)) || is_contained(Stores, U);
  };
  Region R(Cx.Unit, Block, L, Inside, Result{Whole.Val}, Stores.size());
  // A scalar instruction often does two things, and more of them run at once.
  if (!R.PriceAfter || R.Idioms.empty() ||
      4 * *R.PriceAfter > Whole.From.size() ||
      !all_of(Whole.From, [&](Instruction *I) {
        return isa<LoadInst>(I) || all_of(I->users(), IsReplaced);
      }))
    return false;
  if (!all_of(Stores,
              [&](Value *Store) {
                return canSink(*cast<Instruction>(Store), *Last, Stores, AA);
              }) ||
      !all_of(Whole.From, [&](Instruction *I) {
        return !isa<LoadInst>(I) || canSink(*I, *Last, Stores, AA);
      })) {
    Cx.refuse(*Last, Reason::AccessesMayOverlap);
    return false;
  }

  IRBuilder<> B(Last);

  propagateMetadata(B.CreateAlignedStore(Whole.Val, First->getPointerOperand(),
                                         First->getAlign()),
                    Stores);
  for (Value *Store : Stores)
    cast<Instruction>(Store)->eraseFromParent();
  append_range(Whole.MayBeDead, Values);
  return true;
}

static bool vectorizeStores(Context &Cx, BasicBlock &Block, AAResults &AA) {
  const DataLayout &DL = Block.getDataLayout();
  // By base and size, and then by offset.
  MapVector<std::pair<Value *, unsigned>, std::map<int64_t, Value *>> Groups;
  // comesBefore() would number the whole block anew after each attempt.
  DenseMap<Value *, unsigned> Order;
  for (Instruction &I : Block)
    if (mayEndIdiom(I)) {
      Order.try_emplace(&I, Order.size());
      int64_t Offset;
      Value *Base =
          GetPointerBaseWithConstantOffset(I.getOperand(1), Offset, DL);
      Groups[{Base, bitsOf(I.getOperand(0)) / 8}].emplace(Offset, &I);
    }

  bool Changed = false;
  for (auto &[Key, Stores] : Groups)
    for (auto Start = Stores.begin(); Start != Stores.end();) {
      SmallVector<Value *> Run;
      for (auto Next = Start;
           Next != Stores.end() && Run.size() < MostStores &&
           uint64_t(Next->first) - Start->first == Run.size() * Key.second;
           ++Next)
        Run.push_back(Next->second);
      Run.resize(bit_floor(Run.size()));
      Value *Last = *max_element(
          Run, [&](Value *X, Value *Y) { return Order[X] < Order[Y]; });
      Changed |= Run.size() >= LeastStores && Run.size() * Key.second >= 8 &&
                 vectorize(Cx, Run, cast<StoreInst>(Last), AA);
      std::advance(Start, Run.size());
    }
  return Changed;
}

PreservedAnalyses IdiomBlocksPass::run(Function &F,
                                       FunctionAnalysisManager &FAM) {
  bool Changed = false;
  for (BasicBlock &Block : F) {
    if (!hasNItemsOrMore(Block.begin(), Block.end(), LeastStores,
                         mayEndIdiom) ||
        !FAM.getResult<DominatorTreeAnalysis>(F).isReachableFromEntry(&Block))
      continue;
    std::optional<VectorUnit> Unit = expectedToOptional(unitFor(F, FAM));
    if (!Unit)
      break;
    Context Cx(*Unit, FAM.getResult<LoopAnalysis>(F));
    Changed |= vectorizeStores(Cx, Block, FAM.getResult<AAManager>(F));
  }
  return Changed ? PreservedAnalyses::allInSet<CFGAnalyses>()
                 : PreservedAnalyses::all();
}
