//===- Packing.cpp - Loops that filter or expand an array -----------------===//
//
//   if (in[i] > 0) out[k++] = in[i];
//   out[k] = in[i]; k += in[i] > 0;
//   if (has[i]) full[i] = *next++;
//
// The lanes in the mask use adjacent elements, so the access becomes a shuffle
// chosen by the mask, and the counter advances by the number of those lanes.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Loop/Vectorize/Updates.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

/// With room for fewer elements than this, segments would be too short.
static constexpr int64_t LeastRoom = 64;
/// Makes a loop go on to another segment, without making any shorter.
static constexpr uint64_t LongSegment = 1 << 20;

namespace {

/// `if (When) counter += Step`
struct Increment {
  Node *When;
  int64_t Step;
};

} // namespace

static std::optional<Increment> asIncrement(Plan &P, Node &Carried) {
  Node *Next = Carried.next();
  auto *Phi = cast<PHINode>(Carried.Origin);
  if (std::optional<Update> U = asUpdate(P.G, Carried)) {
    if (U->To->Kind != Node::Operation || !U->To->Origin)
      return std::nullopt;
    AffineForm Before = P.Forms.invariant(P.Symbols.firstValueOf(*Phi, {}));
    AffineForm After = P.Forms.formInTermsOf(*Phi, Before, U->To->Origin);
    std::optional<int64_t> Step =
        After.isInvariant()
            ? constantDistance(P.Cx.SE, After.Start, Before.Start)
            : std::nullopt;
    return Step ? std::optional(Increment{U->When, *Step}) : std::nullopt;
  }
  if (!Next->isOperation(Instruction::Add) ||
      !is_contained(Next->Operands, &Carried))
    return std::nullopt;
  Node *Term = Next->Operands[Next->Operands[0] == &Carried ? 1 : 0];
  if (!Term->isOperation(Instruction::ZExt) ||
      !Term->Operands[0]->Ty->isIntegerTy(1))
    return std::nullopt;
  return Increment{Term->Operands[0], 1};
}

/// Decides \p Test, if it compares a rising counter with a capacity, by ending
/// segments where the counter could reach that were every element kept.
static void assumeRoom(Plan &P, Node &Test, Node &Carried, AffineForm Counted) {
  ScalarEvolution &SE = P.Cx.SE;
  unsigned Side = Test.Operands[0]->Uniform ? 1 : 0;
  if (!Test.Operands[1 - Side]->Uniform || !P.Cx.Public.contains(Test.Origin))
    return;
  bool IsNext = Test.Operands[Side] == Carried.next();
  AffineForm Count = IsNext
                         ? Counted
                         : P.Forms.formInTermsOf(*Carried.Origin, Counted,
                                                 Test.Origin->getOperand(Side));
  AffineForm Capacity = P.Forms.formOf(Test.Origin->getOperand(1 - Side));
  int64_t Step = Count.constantStep().value_or(0);
  if (Step <= 0 || !Capacity.isInvariant() ||
      !isIntN(SE.getTypeSizeInBits(Count.Step->getType()), LeastRoom * Step))
    return;

  CmpInst::Predicate Pred =
      Side ? CmpInst::getSwappedPredicate(Test.predicate()) : Test.predicate();
  bool Outcome =
      Pred == CmpInst::ICMP_NE || ICmpInst::isLT(Pred) || ICmpInst::isLE(Pred);
  if (!Outcome)
    Pred = CmpInst::getInversePredicate(Pred);
  const SCEV *Start = asInteger(SE, Count.Start);
  const SCEV *Bound = asInteger(SE, Capacity.Start);
  P.Forms.require({RuntimePredicate::Exit, Pred, Start, Step, Bound});
  if (IsNext)
    P.Forms.require({RuntimePredicate::Exit, Pred,
                     SE.getAddExpr(Start, Count.Step), Step, Bound});
  P.Forms.require({RuntimePredicate::Exit, CmpInst::ICMP_UGE,
                   SE.getMinusSCEV(Bound, Start), 0,
                   SE.getConstant(Bound->getType(), LeastRoom * Step)});
  limitSegmentLength(P, LongSegment, RuntimePredicate::Passing);

  Graph &G = P.G;
  G.replace(&Test, Outcome ? G.truthOf(nullptr) : G.negate(nullptr));
  erase_if(G.Effects, [&](Node *N) {
    return N->Kind == Node::Exit && implies(N->Operands[0], G.negate(nullptr));
  });
  P.Applied.Recurrences = true;
}

/// In place, each load would wait for a masked store to its bytes to retire,
/// even one that masks them off.
static bool needsBuffer(Plan &P, const Node &Store) {
  return !hasMaskedAccess(P.Cx, Store) ||
         (allowsScratchBuffers(P.Cx.F) &&
          any_of(P.G.Effects, [&](const Node *N) {
            return N->Kind == Node::Load &&
                   P.Cx.mayFlow(*Store.Origin, *N->Origin);
          }));
}

static void packAccessesOf(Plan &P, Node &Carried) {
  Graph &G = P.G;
  ScalarEvolution &SE = P.Cx.SE;
  SmallVector<Node *> Accesses;
  for (Node *N : G.Effects)
    if (N->isAccess() && !N->form() && dependsOn(N->Operands.back(), &Carried))
      Accesses.push_back(N);
  if (Accesses.empty() || !Carried.Ty->isIntOrPtrTy())
    return;
  std::optional<Increment> Inc = asIncrement(P, Carried);
  if (!Inc || !isEnabled(P.Cx.F, Transformation::Compress))
    return;

  auto &Phi = *cast<PHINode>(Carried.Origin);
  AffineForm Counted = {
      P.Symbols.firstValueOf(Phi, {}),
      SE.getConstant(SE.getEffectiveSCEVType(Carried.Ty), Inc->Step, true)};
  for (Node *N : G.nodes())
    if (N->isOperation(Instruction::ICmp) && N->Origin &&
        dependsOn(N, &Carried))
      assumeRoom(P, *N, Carried, Counted);
  // The condition may have been one of those tests.
  Inc = asIncrement(P, Carried);
  if (!Inc || dependsOn(Inc->When, &Carried) ||
      !isUsedOnlyByItself(G, &Carried, Accesses))
    return;

  // What a store writes for an element that is not kept, the next overwrites.
  auto IsOverwritten = [&](const Node *N) {
    return N->Kind == Node::Store && !N->Mask && !P.hasExits();
  };
  SmallVector<AffineForm> Addresses;
  for (Node *N : Accesses) {
    Addresses.push_back(P.Forms.formInTermsOf(
        Phi, Counted, getLoadStorePointerOperand(N->Origin)));
    if (Addresses.back().constantStep() != bytesOf(*N) ||
        !(IsOverwritten(N) || implies(N->Mask, Inc->When)) ||
        !implies(Inc->When, N->Mask) || dependsOn(N->Mask, &Carried) ||
        !canPack(P.Cx, *N) ||
        (N->Kind == Node::Store && dependsOn(N->Operands[0], &Carried)))
      return;
  }
  P.use(Transformation::Compress);
  P.NeedsSpareIteration |= any_of(Accesses, IsOverwritten);

  Node *Counter = G.create(Node::Counter, Carried.Ty);
  Counter->Mask = Inc->When;
  Counter->edit<CounterData>().Form = Counted;
  Counter->edit<CounterData>().Members = {&Carried};
  Carried.edit<CarriedData>().Next = Counter;
  for (auto [N, Address] : zip(Accesses, Addresses)) {
    N->edit<AccessData>().Packed = true;
    N->edit<AccessData>().Form = Address;
    N->edit<AccessData>().Table = {};
    N->Mask = Inc->When;
    N->Operands.back() = Counter;
    N->edit<AccessData>().IsBuffered =
        N->Kind == Node::Store && needsBuffer(P, *N);
    if (N->access().IsBuffered)
      limitSegmentLength(P, PackingBufferBytes / bytesOf(*N),
                         RuntimePredicate::Passing);
  }
  P.Applied.Recurrences = true;
}

void bisheng::packAccesses(Plan &P) {
  // It would take more instructions to find and count the lanes than to run
  // them.
  if (P.Cx.Target.Instructions == ISA::Arm && !ignoresCosts())
    return;
  for (Node *Carried : P.G.Results)
    packAccessesOf(P, *Carried);
  P.G.tidy();
}
