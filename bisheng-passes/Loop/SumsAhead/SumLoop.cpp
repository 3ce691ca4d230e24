//===- SumLoop.cpp - A loop that only adds up what it reads ---------------===//

#include "bisheng-passes/Loop/SumsAhead/SumLoop.h"
#include "bisheng-passes/Analysis/StrictSums.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Widening.h"
#include "bisheng-passes/Support/Assert.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace bisheng;

/// With more, the scalar loop is not short of work, and vector code would
/// spill.
static constexpr unsigned MaxCarried = 3;
static constexpr unsigned MaxStreams = 3;
static constexpr unsigned MaxBody = 40;
/// The sums of all lanes fill two 128-bit registers.
static constexpr unsigned BitsOfAllLanes = 256;

/// Finds what the values that are used after the loop are computed from.
static Error collectBody(SumLoop &Sum) {
  BasicBlock *BB = Sum.L->getHeader();
  SmallVector<Value *> Work;
  for (PHINode &Result : Sum.L->getExitBlock()->phis()) {
    Value *Used = Result.getIncomingValueForBlock(BB);
    if (Sum.L->isLoopInvariant(Used))
      continue;
    auto Phi = find_if(BB->phis(), [&](PHINode &Own) {
      return Own.getIncomingValueForBlock(BB) == Used;
    });
    if (Phi == BB->phis().end())
      return refuse(Reason::UnsupportedInstruction);
    Work.push_back(&*Phi);
  }
  SmallPtrSet<Instruction *, 16> Needed;
  while (!Work.empty()) {
    Value *V = Work.pop_back_val();
    if (Sum.L->isLoopInvariant(V)) {
      Sum.Inputs.insert(V);
      continue;
    }
    auto *I = cast<Instruction>(V);
    if (!Needed.insert(I).second ||
        (isa<LoadInst>(I) && !I->getType()->isPointerTy()))
      continue;
    if (!isElementwise(*I))
      return refuse(Reason::UnsupportedInstruction);
    append_range(Work,
                 isa<CallInst>(I) ? cast<CallInst>(I)->args() : I->operands());
  }
  for (Instruction &I : *BB)
    if (auto *Phi = dyn_cast<PHINode>(&I); Phi && Needed.contains(Phi))
      Sum.Carried.push_back(Phi);
    else if (Needed.contains(&I))
      Sum.Body.push_back(&I);
  return Error::success();
}

static Error addToStream(SumLoop &Sum, LoadInst &Load, ScalarEvolution &SE) {
  const auto *Walk =
      dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Load.getPointerOperand()));
  const auto *By = Walk && Walk->getLoop() == Sum.L
                       ? dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE))
                       : nullptr;
  if (!By || By->getAPInt().abs().ugt(PageBytes))
    return refuse(Reason::UnknownAddress);
  int64_t Step = By->getAPInt().getSExtValue();
  int64_t Bytes =
      int64_t(Load.getDataLayout().getTypeStoreSize(Load.getType()));
  for (auto [Index, Stream] : enumerate(Sum.Streams)) {
    std::optional<APInt> Gap =
        SE.computeConstantDifference(Walk->getStart(), Stream.Start);
    if (!Gap || Gap->abs().ugt(PageBytes) || Stream.Step != Step ||
        Stream.Loads.front()->getType() != Load.getType())
      continue;
    int64_t Offset = Gap->getSExtValue();
    int64_t Low = std::min(Stream.Low, Offset);
    int64_t High = std::max(Stream.High, Offset + Bytes);
    if (Offset % Bytes != 0 || High - Low > std::abs(Step))
      continue;
    Stream.Low = Low;
    Stream.High = High;
    Stream.Loads.push_back(&Load);
    Sum.Places[&Load] = {Index, Offset};
    return Error::success();
  }
  Sum.Places[&Load] = {Sum.Streams.size(), 0};
  Sum.Streams.push_back(
      {Walk->getStart(), Step, Bytes, {&Load}, 0, Bytes, false});
  return Error::success();
}

static Error collectStreams(SumLoop &Sum, ScalarEvolution &SE) {
  for (Instruction *I : Sum.Body)
    if (auto *Load = dyn_cast<LoadInst>(I))
      if (Error Refusal = addToStream(Sum, *Load, SE))
        return Refusal;
  for (SumStream &Stream : Sum.Streams) {
    SmallDenseSet<int64_t> Offsets;
    for (const LoadInst *Load : Stream.Loads)
      Offsets.insert(Sum.Places.at(Load).second);
    Stream.IsDense = int64_t(Offsets.size()) * Stream.ElementBytes ==
                         std::abs(Stream.Step) &&
                     isPowerOf2_64(Stream.ElementBytes);
  }
  return Error::success();
}

Expected<SumLoop> bisheng::analyzeSum(Loop &L, ScalarEvolution &SE) {
  BISHENG_ASSERT(hasStrictSum(L), "only a sum is analyzed");
  if (!L.isLoopSimplifyForm() || !L.getExitBlock() ||
      !L.getParentLoop()->contains(L.getExitBlock()))
    return refuse(Reason::ControlFlow);
  for (const Instruction &I : *L.getHeader())
    if (Error Refusal = checkInstruction(I, nullptr))
      return Refusal;
  const SCEV *Last = SE.getBackedgeTakenCount(&L);
  Type *IndexTy =
      L.getHeader()->getDataLayout().getIndexType(SE.getContext(), 0);
  if (isa<SCEVCouldNotCompute>(Last) ||
      SE.getTypeSizeInBits(Last->getType()) > IndexTy->getIntegerBitWidth())
    return refuse(Reason::UnknownCount);

  SumLoop Sum;
  Sum.L = &L;
  Sum.Last = SE.getNoopOrZeroExtend(Last, IndexTy);
  if (Error Refusal = collectBody(Sum))
    return Refusal;
  if (Error Refusal = collectStreams(Sum, SE))
    return Refusal;
  if (Sum.Streams.empty() || Sum.Streams.size() > MaxStreams ||
      Sum.Carried.size() > MaxCarried || Sum.Body.size() > MaxBody)
    return refuse(Reason::NotProfitable);
  unsigned Bits = 32;
  for (const PHINode *Phi : Sum.Carried)
    Bits = std::max(Bits, Phi->getType()->getScalarSizeInBits());
  Sum.Lanes = BitsOfAllLanes / bit_ceil(Bits);
  return Sum;
}
