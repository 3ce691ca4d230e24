//===- Extremes.cpp - Keep a running minimum or maximum in narrow lanes ---===//
//
//   best = phi <16 x i32> [splat(start)]      best = phi <16 x i8> [0]
//   best = smax(best, zext(bytes))       =>   best = umax(best, bytes)
//   reduce.smax(best)                         smax(start, reduce.umax(best))
//
// The loop runs at least once, so the narrow phi's own start never shows.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Region.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::idioms;

static constexpr size_t MaxParts = 16;

namespace {

/// One phi of an interleaved loop, and what each iteration compares it with.
struct Running {
  PHINode *Phi;
  Instruction *Update;
  Value *Start, *Candidate;
  InstructionSet Inside = {};
  std::unique_ptr<Region> Narrowed = nullptr;
};

class Extreme {
public:
  Extreme(Context &Cx, IntrinsicInst &Reduce)
      : Cx(Cx), Reduce(Reduce),
        Pick(getMinMaxReductionIntrinsicOp(Reduce.getIntrinsicID())) {}

  bool select();

private:
  bool findParts(Value *V, unsigned Depth = 0);
  bool addPart(Instruction &Update);
  bool chooseLanes();
  bool plan();
  void rewrite();

  Context &Cx;
  IntrinsicInst &Reduce;
  Intrinsic::ID Pick;
  SmallVector<Running, 4> Parts;
  const Loop *L = nullptr;
  Type *Narrow = nullptr;
  bool IsSigned = false;
  Leftovers MayBeDead;
};

} // namespace

bool Extreme::addPart(Instruction &Update) {
  BasicBlock *Body = Update.getParent();
  const Loop *Own = Cx.LI.getLoopFor(Body);
  if (!Own || Own->getNumBlocks() != 1 || !Own->getLoopPredecessor() ||
      (L && L != Own) || Own->contains(&Reduce) || Parts.size() == MaxParts)
    return false;
  L = Own;
  for (unsigned K : {0, 1}) {
    auto *Phi = dyn_cast<PHINode>(Update.getOperand(K));
    if (!Phi || Phi->getParent() != Body || !Phi->hasOneUse() ||
        Phi->getIncomingValueForBlock(Body) != &Update)
      continue;
    Value *Start =
        getSplatValue(Phi->getIncomingValueForBlock(L->getLoopPredecessor()));
    Parts.push_back({Phi, &Update, Start, Update.getOperand(1 - K)});
    return Start;
  }
  return false;
}

/// Whether \p V, after the loop, is the extreme of what that left in its phis.
bool Extreme::findParts(Value *V, unsigned Depth) {
  if (Depth > MaxParts)
    return false;
  if (auto *Phi = dyn_cast<PHINode>(V))
    return Phi->getNumIncomingValues() == 1 && Phi->hasOneUse() &&
           findParts(Phi->getIncomingValue(0), Depth + 1);
  auto *Call = dyn_cast<MinMaxIntrinsic>(V);
  if (!Call || Call->getIntrinsicID() != Pick)
    return false;
  if (Call->hasNUses(2))
    return addPart(*Call);
  return Call->hasOneUse() && findParts(Call->getLHS(), Depth + 1) &&
         findParts(Call->getRHS(), Depth + 1);
}

bool Extreme::chooseLanes() {
  unsigned Bits = bitsOf(&Reduce), Lanes = lanesOf(Reduce.getOperand(0));
  Range Values = {0, 0};
  for (Running &Part : Parts) {
    if (!collectInputs(Part.Candidate, L, L->getHeader(), MaxRegionSize,
                       Part.Inside))
      return false;
    Algebra A;
    const Term *T =
        Lifter(A, Part.Inside, L, Reduce.getDataLayout()).lift(Part.Candidate);
    Range Own = A.wrap(T, Bits, MinMaxIntrinsic::isSigned(Pick))->Bounds;
    if (A.hasOverflowed())
      return false;
    Values = {std::min(Values.Lo, Own.Lo), std::max(Values.Hi, Own.Hi)};
  }
  IsSigned = Values.Lo < 0;
  for (unsigned Width : LaneWidths)
    if (!Narrow && Width < Bits && Width * Lanes >= 64 && Values.fits(Width))
      Narrow = Reduce.getOperand(0)->getType()->getWithNewBitWidth(Width);
  return Narrow;
}

bool Extreme::plan() {
  unsigned Lanes = lanesOf(Reduce.getOperand(0)), Before = 0, After = 0;
  BasicBlock &Body = *L->getHeader();
  Entries Idioms;
  for (Running &Part : Parts) {
    // What has other uses too may have to stay.
    if (Part.Candidate->hasOneUse())
      Before +=
          Region(Cx.Unit, Body, L, Part.Inside, Result{Part.Candidate}, Lanes)
              .PriceBefore;
    auto *Cut =
        new TruncInst(Part.Candidate, Narrow, "", Part.Update->getIterator());
    MayBeDead.push_back(Cut);
    Part.Inside.insert(Cut);
    Part.Narrowed = std::make_unique<Region>(Cx.Unit, Body, L, Part.Inside,
                                             Result{Cut}, Lanes);
    if (!Part.Narrowed->PriceAfter)
      return false;
    Before += Cx.Unit.registersFor(Lanes * bitsOf(&Reduce));
    After +=
        Cx.Unit.registersFor(Lanes * bitsOf(Cut)) + *Part.Narrowed->PriceAfter;
    Idioms.insert(Part.Narrowed->Idioms.begin(), Part.Narrowed->Idioms.end());
  }
  return Cx.decide(*Parts.front().Update, Before, After, Idioms);
}

void Extreme::rewrite() {
  bool IsMax = Pick == Intrinsic::smax || Pick == Intrinsic::umax;
  Intrinsic::ID NarrowPick =
      IsMax ? (IsSigned ? Intrinsic::smax : Intrinsic::umax)
            : (IsSigned ? Intrinsic::smin : Intrinsic::umin);
  Constant *Weakest = MinMaxIntrinsic::getSaturationPoint(
      getInverseMinMaxIntrinsic(NarrowPick), Narrow);
  IRBuilder<> After(&Reduce);
  Value *All = nullptr;
  SmallSetVector<Value *, 2> Starts;
  for (Running &Part : Parts) {
    PHINode *Phi = IRBuilder<>(Part.Phi).CreatePHI(Narrow, 2);
    IRBuilder<> B(Part.Update);
    Value *Update = B.CreateBinaryIntrinsic(
        NarrowPick, Phi,
        Emitter(Cx.Unit, B, L)
            .emit(Part.Narrowed->Results[0].Selected[0].Value));
    for (BasicBlock *From : Part.Phi->blocks())
      Phi->addIncoming(L->contains(From) ? Update : Weakest, From);
    All = All ? After.CreateBinaryIntrinsic(NarrowPick, All, Update) : Update;
    Starts.insert(Part.Start);
  }
  Value *Best =
      After.CreateIntCast(IsMax ? After.CreateIntMaxReduce(All, IsSigned)
                                : After.CreateIntMinReduce(All, IsSigned),
                          Reduce.getType(), IsSigned);
  for (Value *Start : Starts)
    Best = After.CreateBinaryIntrinsic(Pick, Best, Start);
  Reduce.replaceAllUsesWith(Best);

  // The old phis keep themselves alive.
  for (Running &Part : Parts) {
    Part.Phi->replaceAllUsesWith(PoisonValue::get(Part.Phi->getType()));
    MayBeDead.push_back(Part.Phi);
  }
  MayBeDead.push_back(Reduce.getOperand(0));
  Reduce.eraseFromParent();
}

bool Extreme::select() {
  if (!findParts(Reduce.getOperand(0)) || !chooseLanes() || !plan())
    return false;
  rewrite();
  return true;
}

bool idioms::selectExtreme(Context &Cx, IntrinsicInst &Reduce) {
  // On x86 the loop has as many lanes as a register has of the wide type, and
  // its loads widen for free.
  return Cx.Unit.isNeon() && Extreme(Cx, Reduce).select();
}
