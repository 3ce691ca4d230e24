//===- Rewrite.cpp - Joining planned code to the source's -----------------===//
//
//   tests ---------------------------.
//     |                               |
//   the root's first iterations,      |
//   if the tree leaves them out ------|
//     |                               v
//     |                          the source's loops, from the start
//   the planned loops ---------> or from where the plan stopped
//     |                               |
//     `-------------> exit <----------'
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Nest/Schedules.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace bisheng::nests {

/// Gives the root its remaining iterations, from \p Count on, if it has any.
static void emitHandOver(Scope &Sc, Emitter &Top, Value *Count,
                         const State &Now, const Junction &Source) {
  Nest &N = Sc.N;
  Sc.bind(N.Root->Counter, Count);
  for (auto [Carry, V] : zip(N.Root->Carries, Now))
    Top.define(Carry, V);
  State Phis;
  for (Node *Phi : N.RootPhis) {
    if (Phi->Kind == Node::Index)
      Top.emit(Phi);
    Phis.push_back(Top.valueOf(Phi));
  }
  Source.enterIf(Sc.B, Sc.B.CreateICmpSLE(Count, Sc.evaluate(N.Final)), Phis);
}

static void emitExit(Scope &Sc, Emitter &Top) {
  Nest &N = Sc.N;
  BasicBlock *Latch = N.Code.Loops.back()->getLoopLatch();
  BasicBlock *Exit = N.Code.Loops.back()->getExitBlock();
  State Final;
  for (Node *Value : make_second_range(N.LiveOuts))
    Final.push_back(Top.valueOf(Value));
  BasicBlock *Done = Sc.B.GetInsertBlock();
  Sc.B.CreateBr(Exit);
  for (PHINode &Phi : Exit->phis())
    Phi.addIncoming(Phi.getIncomingValueForBlock(Latch), Done);

  for (auto [Source, V] : zip(make_first_range(N.LiveOuts), Final)) {
    SSAUpdater Versions;
    Versions.Initialize(V->getType(), Source->getName());
    Versions.AddAvailableValue(Source->getParent(), Source);
    Versions.AddAvailableValue(Done, V);
    for (Use &U : make_early_inc_range(Source->uses()))
      if (!N.Code.Blocks.contains(cast<Instruction>(U.getUser())->getParent()))
        Versions.RewriteUse(U);
  }
}

void rewriteNest(NestPlan &P) {
  Nest &N = *P.Tree;
  markAsTransformed(N.Cx.F);
  BasicBlock *Header = N.Cx.L.getHeader();
  BasicBlock *Preheader = N.Cx.L.getLoopPreheader();
  State Phis;
  for (PHINode &Phi : Header->phis())
    Phis.push_back(Phi.getIncomingValueForBlock(Preheader));

  // What is left to these loops is short, and our vectorizer would slow it
  // down.
  if (std::holds_alternative<Lockstep>(P.Schedule) ||
      std::holds_alternative<Tiling>(P.Schedule))
    for (Loop *L : N.Cx.L.getLoopsInPreorder())
      addStringMetadataToLoop(L, RewrittenTag, 1);

  DebugLoc Where = N.Cx.L.getStartLoc();
  Preheader->getTerminator()->eraseFromParent();
  VectorBuilder B(Preheader);
  B.SetCurrentDebugLocation(Where);
  Junction Source(addBlockAfter(B, "nest.source"), Phis);
  VectorBuilder(Source.block()).CreateBr(Header);
  Header->replacePhiUsesWith(Preheader, Source.block());
  for (auto [Phi, V] : zip(Header->phis(), Source.values()))
    Phi.setIncomingValueForBlock(Source.block(), V);

  Scope Sc(P, B, Source);
  Sc.emitEntry(Phis);
  Shape Scalar;
  Emitter Top(Sc, Scalar);
  State Now;
  if (N.Root) {
    for (auto [Phi, V] : zip(N.RootPhis, Phis))
      if (Phi->Kind == Node::Carried)
        Now.push_back(V);
    for (Node *Result : N.Root->Results)
      Now.push_back(PoisonValue::get(Result->Ty));
  }
  Value *Count = std::visit(
      [&](const auto &Schedule) {
        return emitSchedule(Sc, Top, Schedule, Now);
      },
      P.Schedule);
  B.SetCurrentDebugLocation(Where);
  if (N.Root) {
    emitHandOver(Sc, Top, Count, Now, Source);
    Top.finish(*N.Root, Now);
  }
  emitExit(Sc, Top);
}

} // namespace bisheng::nests
