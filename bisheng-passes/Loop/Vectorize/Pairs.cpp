//===- Pairs.cpp - Two floats that only travel together -------------------===//
//
//   struct { float low, high; } r;
//   for (...) { if (x[i] < r.low) r.low = x[i]; ... }
//   return r;
//
// x86-64 passes such a struct in one register, so LLVM carries it round the
// loop as a vector, and takes it apart and refills it in every iteration. Two
// scalars are no slower, even if the loop is then left as it is.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Pairs.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace bisheng;

static bool isPair(const Value *V) {
  const auto *Ty = dyn_cast<FixedVectorType>(V->getType());
  return Ty && Ty->getNumElements() == 2 && Ty->getElementType()->isFloatTy();
}

/// The half that \p I inserts or extracts.
static std::optional<uint64_t> halfNamedBy(const Instruction &I) {
  if (!isa<InsertElementInst, ExtractElementInst>(I))
    return std::nullopt;
  auto *Index = dyn_cast<ConstantInt>(I.getOperand(I.getNumOperands() - 1));
  if (!Index || Index->uge(2))
    return std::nullopt;
  return Index->getZExtValue();
}

static bool onlyMoves(const Instruction &I) {
  return isa<PHINode>(I) ||
         (isa<LoadInst, StoreInst>(I) && !I.isVolatile() && !I.isAtomic()) ||
         halfNamedBy(I) ||
         (isa<SelectInst>(I) && !I.getOperand(0)->getType()->isVectorTy());
}

/// The address and the alignment of one half of what \p Access loads or stores.
static std::pair<Value *, Align>
placeOfHalf(IRBuilder<> &B, Instruction &Access, unsigned Half) {
  return {
      B.CreateConstInBoundsGEP1_64(B.getFloatTy(),
                                   getLoadStorePointerOperand(&Access), Half),
      commonAlignment(getLoadStoreAlignment(&Access), Half * sizeof(float))};
}

namespace {

class Splitter {
public:
  explicit Splitter(Loop &L) : L(L) {}

  Value *halfOf(Value *Pair, unsigned Half);

private:
  Loop &L;
  DenseMap<std::pair<Value *, unsigned>, WeakTrackingVH> Halves;
};

} // namespace

Value *Splitter::halfOf(Value *Pair, unsigned Half) {
  if (Value *Known = Halves.lookup({Pair, Half}))
    return Known;
  auto *I = dyn_cast<Instruction>(Pair);
  auto *Phi = dyn_cast<PHINode>(Pair);
  bool IsLeaving = Phi && L.contains(Phi->getIncomingBlock(0));
  if (!I || !(L.contains(I) || IsLeaving))
    return Halves[{Pair, Half}] =
               IRBuilder<>(L.getLoopPreheader()->getTerminator())
                   .CreateExtractElement(Pair, Half);

  IRBuilder<> B(I);
  if (Phi) {
    PHINode *Own = B.CreatePHI(B.getFloatTy(), Phi->getNumIncomingValues());
    Halves[{Pair, Half}] = Own;
    for (auto [From, V] : zip(Phi->blocks(), Phi->incoming_values()))
      Own->addIncoming(halfOf(V, Half), From);
    return Own;
  }
  if (isa<LoadInst>(I)) {
    auto [Address, Alignment] = placeOfHalf(B, *I, Half);
    LoadInst *Own = B.CreateAlignedLoad(B.getFloatTy(), Address, Alignment);
    Own->setAAMetadata(I->getAAMetadata().adjustForAccess(
        Half * sizeof(float), B.getFloatTy(), I->getDataLayout()));
    return Halves[{Pair, Half}] = Own;
  }
  if (isa<InsertElementInst>(I))
    return halfNamedBy(*I) == Half ? I->getOperand(1)
                                   : halfOf(I->getOperand(0), Half);
  Value *IfTrue = halfOf(I->getOperand(1), Half);
  Value *IfFalse = halfOf(I->getOperand(2), Half);
  // Going round the loop may have led back here.
  if (Value *Known = Halves.lookup({Pair, Half}))
    return Known;
  return Halves[{Pair, Half}] =
             IfTrue == IfFalse
                 ? IfTrue
                 : B.CreateSelect(I->getOperand(0), IfTrue, IfFalse);
}

bool bisheng::splitPairs(Loop &L) {
  SmallVector<Instruction *> Moves;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      if (!isPair(&I) && none_of(I.operand_values(), isPair))
        continue;
      if (!onlyMoves(I))
        return false;
      Moves.push_back(&I);
    }
  // A pair that is only copied, or is beside a call, is best kept whole.
  bool InMemory = any_of(Moves, IsaPred<LoadInst, StoreInst>);
  auto Calls = [](const BasicBlock *BB) {
    return any_of(*BB, [](const Instruction &I) {
      return isa<CallBase>(I) && !isa<IntrinsicInst>(I);
    });
  };
  if (Moves.empty() ||
      (InMemory &&
       (any_of(L.blocks(), Calls) ||
        none_of(Moves, IsaPred<InsertElementInst, ExtractElementInst>))))
    return false;

  Splitter Parts(L);
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  SmallVector<Instruction *> Leaving;
  for (BasicBlock *Exit : Exits)
    append_range(Leaving,
                 make_filter_range(make_pointer_range(Exit->phis()), isPair));
  for (Instruction *Phi : Leaving) {
    IRBuilder<> B(Phi->getParent(), Phi->getParent()->getFirstInsertionPt());
    Value *Whole = PoisonValue::get(Phi->getType());
    for (unsigned Half : {0U, 1U})
      Whole = B.CreateInsertElement(Whole, Parts.halfOf(Phi, Half), Half);
    Phi->replaceAllUsesWith(Whole);
  }
  for (Instruction *I : Moves)
    if (std::optional<uint64_t> Half = halfNamedBy(*I); Half && !isPair(I))
      I->replaceAllUsesWith(Parts.halfOf(I->getOperand(0), *Half));
  for (Instruction *Store : make_filter_range(Moves, IsaPred<StoreInst>))
    for (unsigned Half : {0U, 1U}) {
      IRBuilder<> B(Store);
      auto [Address, Alignment] = placeOfHalf(B, *Store, Half);
      B.CreateAlignedStore(Parts.halfOf(Store->getOperand(0), Half), Address,
                           Alignment)
          ->setAAMetadata(Store->getAAMetadata().adjustForAccess(
              Half * sizeof(float), B.getFloatTy(), Store->getDataLayout()));
    }
  for (Instruction *I : concat<Instruction *>(Leaving, Moves)) {
    if (!I->use_empty())
      I->replaceAllUsesWith(PoisonValue::get(I->getType()));
    I->eraseFromParent();
  }
  return true;
}
