//===- Packing.cpp - Loops that filter or expand an array -----------------===//
//
//   if (in[i] > 0) out[k++] = in[i];
//   if (has[i]) full[i] = *next++;
//
// The lanes in the mask use adjacent elements, so the access becomes a shuffle
// chosen by the mask, and the counter advances by the number of those lanes.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Vectorize/Accesses.h"
#include "bisheng-passes/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Vectorize/Target.h"
#include "bisheng-passes/Vectorize/Updates.h"

using namespace llvm;
using namespace bisheng;

namespace {

/// `if (When) counter += Step`
struct Increment {
  Node *When;
  int64_t Step;
};

} // namespace

static std::optional<Increment> asIncrement(Plan &P, Node &Carried) {
  Node *Next = Carried.Next;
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

static void packAccessesOf(Plan &P, Node &Carried) {
  Graph &G = P.G;
  ScalarEvolution &SE = P.Cx.SE;
  SmallVector<Node *> Accesses;
  for (Node *N : G.Effects)
    if (N->isAccess() && !N->Form && dependsOn(N->Operands.back(), &Carried))
      Accesses.push_back(N);
  if (Accesses.empty() || !Carried.Ty->isIntOrPtrTy())
    return;
  std::optional<Increment> Inc = asIncrement(P, Carried);
  if (!Inc || dependsOn(Inc->When, &Carried) ||
      !isUsedOnlyByItself(G, &Carried, Accesses))
    return;

  auto &Phi = *cast<PHINode>(Carried.Origin);
  AffineForm Counted = {
      P.Symbols.firstValueOf(Phi, {}),
      SE.getConstant(SE.getEffectiveSCEVType(Carried.Ty), Inc->Step, true)};
  SmallVector<AffineForm> Addresses;
  for (Node *N : Accesses) {
    Addresses.push_back(P.Forms.formInTermsOf(
        Phi, Counted, getLoadStorePointerOperand(N->Origin)));
    if (Addresses.back().constantStep() != bytesOf(*N) ||
        !implies(N->Mask, Inc->When) || !implies(Inc->When, N->Mask) ||
        dependsOn(N->Mask, &Carried) || !canPack(P.Cx, *N) ||
        (N->Kind == Node::Store && dependsOn(N->Operands[0], &Carried)))
      return;
  }
  if (!P.use(Transformation::Compress))
    return;

  Node *Counter = G.create(Node::Counter, Carried.Ty);
  Counter->Mask = Inc->When;
  Counter->Form = Counted;
  Counter->Members = {&Carried};
  Carried.Next = Counter;
  for (auto [N, Address] : zip(Accesses, Addresses)) {
    N->Packed = true;
    N->Form = Address;
    N->Table = {};
    N->Mask = Inc->When;
    N->Operands.back() = Counter;
    if (N->Kind == Node::Store && !hasMaskedAccess(P.Cx, *N))
      limitSegmentLength(P, PackingBufferBytes / bytesOf(*N),
                         Condition::Passing);
  }
  P.Applied.Recurrences = true;
}

void bisheng::packAccesses(Plan &P) {
  for (Node *Carried : P.G.Results)
    packAccessesOf(P, *Carried);
  P.G.tidy();
}
