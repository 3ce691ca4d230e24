//===- Lookahead.cpp - What the next iterations of a loop will sum --------===//
//
// The slice is what the loop's exits, the guards around the sum and the sum's
// arguments are computed from. It depends on no sum and reads nothing that the
// loop writes, so it can run ahead of the rest and do just what the source
// will.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/SumsAhead/Lookahead.h"
#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Overlap.h"
#include "bisheng-passes/Support/Assert.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace bisheng;

/// The slice is repeated for each lane.
static constexpr unsigned MaxSlice = 48;
static constexpr unsigned MaxCheckedStores = 4;

uint64_t bisheng::leastSumTrips() { return ignoresCosts() ? SumChunk : 24; }

/// Whether \p BB runs in each iteration that passes all the tests.
bool Lookahead::surelyRuns(const BasicBlock *BB) const {
  return Cx.LI.getLoopFor(BB) == &Cx.L &&
         (Cx.DT.dominates(BB, Cx.L.getLoopLatch()) ||
          Cx.DT.dominates(BB, Sum.L->getHeader()));
}

/// Whether an iteration of \p L can get from \p From to its end without \p
/// Avoided.
static bool canBypass(const Loop &L, BasicBlock *From, BasicBlock *Avoided) {
  SmallPtrSet<BasicBlock *, 16> Seen = {Avoided, From};
  SmallVector<BasicBlock *> Work = {From};
  while (!Work.empty())
    for (BasicBlock *Next : successors(Work.pop_back_val())) {
      if (Next == L.getHeader())
        return true;
      if (L.contains(Next) && Seen.insert(Next).second)
        Work.push_back(Next);
    }
  return false;
}

Error Lookahead::findGuards() {
  for (BasicBlock *BB = Sum.L->getLoopPreheader(); BB != Cx.L.getHeader();) {
    BasicBlock *Above = Cx.DT.getNode(BB)->getIDom()->getBlock();
    if (canBypass(Cx.L, Above, BB)) {
      if (BB->getSinglePredecessor() != Above)
        return refuse(Reason::NestControlFlow);
      Guards[Above] = BB;
    }
    BB = Above;
  }
  return Error::success();
}

Error Lookahead::addEffect(Instruction &I) {
  if (I.isVolatile() || I.isAtomic())
    return refuse(Reason::VolatileOrAtomic);
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    Stores.push_back(Store);
    if (none_of(Sum.Places,
                [&](const auto &Place) { return Cx.mayFlow(I, *Place.first); }))
      return Error::success();
    if (Cx.LI.getLoopFor(I.getParent()) != &Cx.L ||
        Store->getPointerAddressSpace() != 0 ||
        Store->getValueOperand()->getType()->isScalableTy())
      return refuse(Reason::UnknownAddress);
    Steps.push_back({Step::Store, Store, false});
    return addToSlice(Store->getPointerOperand());
  }
  if (isOnlyAHint(I) || I.isLifetimeStartOrEnd())
    return Error::success();
  if (auto *Call = dyn_cast<CallInst>(&I); Call && isQuiet(*Call)) {
    SetsErrno |= onlySetsErrno(*Call);
    return Error::success();
  }
  return isa<CallBase>(I) || I.mayHaveSideEffects() ? refuse(Reason::Call)
                                                    : Error::success();
}

Error Lookahead::addTest(BasicBlock &BB) {
  const BasicBlock *Toward = Guards.lookup(&BB);
  if (!Toward && !Cx.L.isLoopExiting(&BB))
    return Error::success();
  auto *Branch = dyn_cast<BranchInst>(BB.getTerminator());
  if (!Branch || !Branch->isConditional() || !surelyRuns(&BB))
    return refuse(Reason::NestControlFlow);
  BasicBlock *First = Branch->getSuccessor(0);
  Steps.push_back(
      {Step::Test, Branch, Toward ? First == Toward : Cx.L.contains(First)});
  return addToSlice(Branch->getCondition());
}

Error Lookahead::findSteps() {
  for (BasicBlock *BB : Cx.Blocks) {
    for (Instruction &I : *BB)
      if (Error Refusal = addEffect(I))
        return Refusal;
    if (Error Refusal = addTest(*BB))
      return Refusal;
    if (BB == Sum.L->getLoopPreheader())
      Steps.push_back({Step::BeginSum, nullptr, false});
  }
  SmallVector<Value *> Arguments = {Entry.Last};
  append_range(Arguments, Entry.Starts);
  append_range(Arguments, Sum.Inputs);
  for (Value *V : Arguments)
    if (Error Refusal = addToSlice(V))
      return Refusal;
  if (size_t(count_if(Steps, [](Step S) { return S.Kind == Step::Store; })) >
      MaxCheckedStores)
    return refuse(Reason::NotProfitable);
  return Error::success();
}

Error Lookahead::addToSlice(Value *V) {
  if (Cx.L.isLoopInvariant(V) || !Slice.insert(cast<Instruction>(V)))
    return Error::success();
  if (Slice.size() > MaxSlice)
    return refuse(Reason::NotWorthItsSize);
  auto &I = cast<Instruction>(*V);
  BasicBlock *BB = I.getParent();
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return BB == Cx.L.getHeader()
               ? addToSlice(Phi->getIncomingValueForBlock(Cx.L.getLoopLatch()))
               : refuse(Reason::OuterDependence);
  bool IsHarmless = !I.mayReadOrWriteMemory() &&
                    isSafeToSpeculativelyExecuteWithVariableReplaced(&I);
  // A copy of a freeze could choose another value than the source's does.
  if (isa<FreezeInst>(I) || Cx.LI.getLoopFor(BB) != &Cx.L ||
      !(IsHarmless || (isa<LoadInst, BinaryOperator>(I) && surelyRuns(BB))))
    return refuse(Reason::OuterDependence);
  // The back end could fuse the copy of a product, and not the product.
  if (isa<FPMathOperator>(I) && (I.hasAllowContract() || I.hasAllowReassoc() ||
                                 I.hasApproxFunc() || I.hasAllowReciprocal()))
    return refuse(Reason::OuterDependence);
  for (Value *Operand : I.operands())
    if (Error Refusal = addToSlice(Operand))
      return Refusal;
  return Error::success();
}

/// errno is an int, and no member of a program's structure.
static bool mayReadErrno(const LoadInst &Load) {
  if (Load.getDataLayout().getTypeStoreSize(Load.getType()).getKnownMinValue() >
      4)
    return false;
  const MDNode *Tag = Load.getMetadata(LLVMContext::MD_tbaa);
  if (!Tag || Tag->getOperand(0) != Tag->getOperand(1))
    return !Tag;
  const auto *Type =
      dyn_cast<MDString>(cast<MDNode>(Tag->getOperand(1))->getOperand(0));
  return !Type || !is_contained({StringRef("float"), StringRef("short")},
                                Type->getString());
}

Error Lookahead::checkSliceLoads() const {
  for (Instruction *I : Slice)
    if (auto *Load = dyn_cast<LoadInst>(I);
        Load && !Load->hasMetadata(LLVMContext::MD_invariant_load))
      if ((SetsErrno && mayReadErrno(*Load)) ||
          any_of(Stores,
                 [&](StoreInst *Store) { return Cx.mayFlow(*Store, *Load); }))
        return refuse(Reason::ValueOverwritten);
  if (SetsErrno && any_of(Sum.Places, [](const auto &Place) {
        return mayReadErrno(*Place.first);
      }))
    return refuse(Reason::ValueOverwritten);
  return Error::success();
}

Expected<Lookahead> Lookahead::analyze(LoopContext &Cx, const SumLoop &Sum,
                                       SumEntry Entry) {
  LoopBlocksRPO Order(&Cx.L);
  Order.perform(&Cx.LI);
  if (containsIrreducibleCFG<const BasicBlock *>(Order, Cx.LI))
    return refuse(Reason::ControlFlow);
  for (const Loop *Inner : Cx.L.getLoopsInPreorder())
    if (Inner != &Cx.L && !Cx.SE.hasLoopInvariantBackedgeTakenCount(Inner))
      return refuse(Reason::UnknownCount);
  Lookahead Ahead(Cx, Sum, std::move(Entry));
  if (Error Refusal = Ahead.findGuards())
    return Refusal;
  if (Error Refusal = Ahead.findSteps())
    return Refusal;
  if (Error Refusal = Ahead.checkSliceLoads())
    return Refusal;
  return Ahead;
}

class Lookahead::Emitter {
public:
  Emitter(const Lookahead &Plan, VectorBuilder &B, ArrayRef<Value *> State,
          const Junction &Declined)
      : Plan(Plan), B(B), State(State), Declined(Declined),
        Known(Plan.Sum.Lanes) {
    for (auto [Phi, Now] : zip(Plan.Cx.L.getHeader()->phis(), State))
      Known.front()[&Phi] = Now;
    Arguments.Starts.resize(Plan.Sum.Streams.size());
  }

  SumArguments run();

private:
  Value *valueIn(unsigned Lane, Value *V);
  void require(Value *Test, bool Outcome);
  void beginSum(unsigned Lane);
  ByteRange<Value> extentOf(ArrayRef<Value *> Addresses, Value *Low,
                            Value *High);
  void checkOverlap(const StoreInst &Store, ArrayRef<Value *> Addresses);
  Value *number(int64_t N) const {
    return ConstantInt::getSigned(Plan.Cx.IndexTy, N);
  }

  const Lookahead &Plan;
  VectorBuilder &B;
  ArrayRef<Value *> State;
  const Junction &Declined;
  SmallVector<DenseMap<Value *, Value *>, 8> Known;
  DenseMap<Instruction *, Instruction *> LatestCopy;
  DenseSet<std::pair<Value *, unsigned>> Required;
  SumArguments Arguments;
  Value *Last = nullptr;
};

/// A value is asked for where the source uses it, so every test that the source
/// makes before it has been emitted.
Value *Lookahead::Emitter::valueIn(unsigned Lane, Value *V) {
  const Loop &L = Plan.Cx.L;
  if (L.isLoopInvariant(V))
    return V;
  if (Value *Done = Known[Lane].lookup(V))
    return Done;
  auto *I = cast<Instruction>(V);
  BISHENG_ASSERT(Plan.Slice.contains(I), "only the slice runs ahead");
  if (auto *Phi = dyn_cast<PHINode>(I)) {
    Value *Next =
        valueIn(Lane - 1, Phi->getIncomingValueForBlock(L.getLoopLatch()));
    return Known[Lane][V] = Next;
  }
  Instruction *Copy = I->clone();
  for (Use &Operand : Copy->operands())
    Operand = valueIn(Lane, Operand);
  Copy->dropPoisonGeneratingAnnotations();
  Copy->dropUBImplyingAttrsAndUnknownMetadata();
  if (choosesByTest(*Copy))
    keepBranchless(*Copy);
  // Nothing in the loop stores to what the slice reads.
  Instruction *&Latest = LatestCopy[I];
  if (Latest && Copy->isIdenticalTo(Latest))
    Copy->deleteValue();
  else
    Latest = B.Insert(Copy);
  return Known[Lane][V] = Latest;
}

void Lookahead::Emitter::require(Value *Test, bool Outcome) {
  if (Required.insert({Test, Outcome}).second)
    Declined.enterIf(B, Outcome ? B.CreateNot(Test) : Test, State);
}

void Lookahead::Emitter::beginSum(unsigned Lane) {
  Value *Own = valueIn(Lane, Plan.Entry.Last);
  if (Lane == 0) {
    Last = Own;
    Arguments.Trips = B.CreateAdd(Last, number(1));
    require(B.CreateICmpUGE(Arguments.Trips, number(int64_t(leastSumTrips()))),
            true);
  } else if (Own != Last) {
    require(B.CreateICmpEQ(Own, Last), true);
  }
  for (auto [Start, Lanes] : zip(Plan.Entry.Starts, Arguments.Starts))
    Lanes.push_back(valueIn(Lane, Start));
  for (Value *Input : Plan.Sum.Inputs) {
    Value *Given = valueIn(Lane, Input);
    Arguments.Inputs[Input].push_back(Given);
  }
}

ByteRange<Value> Lookahead::Emitter::extentOf(ArrayRef<Value *> Addresses,
                                              Value *Low, Value *High) {
  Value *Least = nullptr;
  Value *Most = nullptr;
  for (Value *Address :
       SetVector<Value *>(Addresses.begin(), Addresses.end())) {
    // The address of a store that does not run may be poison.
    Value *Number = B.CreateFreeze(B.CreatePtrToInt(Address, Plan.Cx.IndexTy));
    Least = Least ? B.CreateBinaryIntrinsic(Intrinsic::umin, Least, Number)
                  : Number;
    Most =
        Most ? B.CreateBinaryIntrinsic(Intrinsic::umax, Most, Number) : Number;
  }
  return {number(0), B.CreateAdd(Least, Low),
          B.CreateBinaryIntrinsic(Intrinsic::uadd_sat, Most, High)};
}

void Lookahead::Emitter::checkOverlap(const StoreInst &Store,
                                      ArrayRef<Value *> Addresses) {
  auto Bytes =
      int64_t(Plan.Cx.DL.getTypeStoreSize(Store.getValueOperand()->getType()));
  ByteRange<Value> Written = extentOf(Addresses, number(0), number(Bytes));
  for (auto [Stream, Starts] : zip(Plan.Sum.Streams, Arguments.Starts)) {
    if (none_of(Stream.Loads,
                [&](LoadInst *Load) { return Plan.Cx.mayFlow(Store, *Load); }))
      continue;
    Value *Low = number(Stream.Low);
    Value *High = number(Stream.High);
    Value *&Moving = Stream.Step < 0 ? Low : High;
    Moving = B.CreateAdd(Moving, B.CreateMul(Last, number(Stream.Step)));
    require(emitOverlapTest(B, Plan.Cx.IndexTy, Written,
                            extentOf(Starts, Low, High), Lengths::Any),
            false);
  }
}

SumArguments Lookahead::Emitter::run() {
  MapVector<StoreInst *, LaneValues> Stored;
  unsigned Lanes = Plan.Sum.Lanes;
  for (unsigned Lane : seq(Lanes))
    for (Step S : Plan.Steps)
      if (S.Kind == Step::BeginSum) {
        beginSum(Lane);
      } else if (auto *Store = dyn_cast<StoreInst>(S.At)) {
        Stored[Store].push_back(valueIn(Lane, Store->getPointerOperand()));
      } else if (Lane + 1 < Lanes ||
                 S.At->getParent() != Plan.Cx.L.getLoopLatch()) {
        require(valueIn(Lane, cast<BranchInst>(S.At)->getCondition()),
                S.Outcome);
      }
  for (auto &[Store, Addresses] : Stored)
    checkOverlap(*Store, Addresses);
  return std::move(Arguments);
}

SumArguments Lookahead::emit(VectorBuilder &B, ArrayRef<Value *> State,
                             const Junction &Declined) const {
  return Emitter(*this, B, State, Declined).run();
}
