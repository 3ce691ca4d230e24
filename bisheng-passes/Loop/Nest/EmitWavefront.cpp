//===- EmitWavefront.cpp - Fused and skewed loops -------------------------===//
//
// Each iteration of the root stops and starts once a wave. What it has in
// registers meanwhile waits in a small array, which later passes turn back into
// registers where the iterations have a copy of the code each.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Nest/Schedules.h"
#include "bisheng-passes/LoopUtils/Scratch.h"

using namespace llvm;

namespace bisheng::nests {

namespace {

class WaveEmitter {
public:
  WaveEmitter(Scope &Sc, Emitter &Top, const Wavefront &W)
      : Sc(Sc), B(Sc.B), Top(Top), W(W),
        Buffers(Sc.N.Cx, /*BecomeRegisters=*/W.IsUnrolled || W.Depth == 1) {}

  /// Runs \p Steps iterations of the root, from \p First.
  void emitGroup(Value *First, Value *Steps);

private:
  void forEachStep(Value *First, Value *Steps,
                   function_ref<void(Emitter &, Value *Step)> Body);
  void emitPrelude(Emitter &E, const Wavefront::Stage &S, Value *Step);
  void emitStage(Emitter &E, const Wavefront::Stage &S, Value *Wave,
                 Value *Step);
  Value *slotOf(const Node *N, Value *Step);
  void save(Emitter &E, ArrayRef<Node *> Items, Value *Step);
  void restore(Emitter &E, Value *Step);

  Scope &Sc;
  VectorBuilder &B;
  Emitter &Top;
  const Wavefront &W;
  /// The block before the group's code.
  BasicBlock *Start = nullptr;
  ScratchBuffers Buffers;
  MapVector<const Node *, Value *> Slots;
};

} // namespace

Value *WaveEmitter::slotOf(const Node *N, Value *Step) {
  Value *&Slot = Slots[N];
  if (!Slot) {
    VectorBuilder Before(Start->getTerminator());
    Slot = Buffers.add(Before, ArrayType::get(N->Ty, W.Depth),
                       Sc.N.Cx.DL.getPrefTypeAlign(N->Ty));
  }
  return B.CreateInBoundsGEP(N->Ty, Slot, Step);
}

void WaveEmitter::save(Emitter &E, ArrayRef<Node *> Items, Value *Step) {
  for (const Node *Item : Items) {
    if (const NestLoop *L = Item->asLoop())
      save(E, L->Results, Step);
    else if (!Item->writes())
      B.CreateStore(E.valueOf(Item), slotOf(Item, Step));
  }
}

/// What is not needed is removed later.
void WaveEmitter::restore(Emitter &E, Value *Step) {
  for (const Node *N : make_first_range(Slots))
    if (N->Parent == W.Outer)
      E.define(N, B.CreateLoad(N->Ty, slotOf(N, Step)));
}

void WaveEmitter::emitPrelude(Emitter &E, const Wavefront::Stage &S,
                              Value *Step) {
  restore(E, Step);
  E.emit(S.Prelude);
  save(E, S.Prelude, Step);
  for (auto [Carry, V] : zip(S.Loop->Carries, E.initialState(*S.Loop)))
    B.CreateStore(V, slotOf(Carry, Step));
}

void WaveEmitter::emitStage(Emitter &E, const Wavefront::Stage &S, Value *Wave,
                            Value *Step) {
  const NestLoop &L = *S.Loop;
  SmallVector<Node *> Kept =
      to_vector(concat<Node *const>(L.Carries, L.Results));
  Value *From =
      B.CreateSub(Sc.plus(Wave, -S.Lag), B.CreateMul(Step, B.getInt64(W.Skew)));
  Value *To = Sc.evaluate(L.upper());
  if (W.Stride > 1) {
    To = B.CreateBinaryIntrinsic(Intrinsic::smin, Sc.plus(From, W.Stride - 1),
                                 To);
    From = B.CreateBinaryIntrinsic(Intrinsic::smax, From, B.getInt64(0));
  }
  State None;
  Value *InRange = W.IsInStep     ? B.getTrue()
                   : W.Stride > 1 ? B.CreateICmpSLE(From, To)
                                  : B.CreateICmpULE(From, To);
  Sc.emitIf(InRange, None, [&] {
    if (!W.IsInStep && (!S.Prelude.empty() || !L.Carries.empty()))
      Sc.emitIf(B.CreateIsNull(From), None, [&] { emitPrelude(E, S, Step); });
    restore(E, Step);
    State Now;
    for (const Node *N : Kept)
      Now.push_back(N->Kind == Node::Carried
                        ? B.CreateLoad(N->Ty, slotOf(N, Step))
                        : static_cast<Value *>(PoisonValue::get(N->Ty)));
    if (W.Stride > 1)
      E.emitRange(L, From, To, false, Now);
    else
      E.emitIteration(L, From, Now);
    for (auto [N, V] : zip(Kept, Now))
      B.CreateStore(V, slotOf(N, Step));
  });
}

void WaveEmitter::forEachStep(Value *First, Value *Steps,
                              function_ref<void(Emitter &, Value *)> Body) {
  auto EmitStep = [&](Value *Step) {
    Sc.bind(W.Outer->Counter, B.CreateAdd(First, Step));
    Top.emit(W.Repeatable);
    Body(Top, Step);
  };
  if (!W.IsUnrolled && W.Depth > 1) {
    Sc.emitLoop({B.getInt64(0), Sc.plus(Steps, -1)}, EmitStep);
    return;
  }
  for (unsigned Step = 0; Step < W.Depth; ++Step)
    EmitStep(B.getInt64(Step));
}

void WaveEmitter::emitGroup(Value *First, Value *Steps) {
  Start = B.GetInsertBlock();
  BasicBlock *Group = addBlockAfter(B, "nest.group");
  B.CreateBr(Group);
  B.SetInsertPoint(Group);
  Inequalities Ends;
  for (const Wavefront::Stage &S : W.Stages)
    Ends.push_back(S.Loop->upper() + S.Lag + W.Skew * (W.Depth - 1));
  if (W.IsInStep)
    forEachStep(First, Steps, [&](Emitter &E, Value *Step) {
      for (const Wavefront::Stage &S : W.Stages)
        emitPrelude(E, S, Step);
    });
  Sc.emitLoop({B.getInt64(0), Sc.greatestOf(Ends), W.Stride}, [&](Value *Wave) {
    forEachStep(First, Steps, [&](Emitter &E, Value *Step) {
      for (const Wavefront::Stage &S : W.Stages)
        emitStage(E, S, Wave, Step);
    });
  });
  if (!W.Postlude.empty() || W.Depth == 1)
    forEachStep(First, Steps, [&](Emitter &E, Value *Step) {
      restore(E, Step);
      E.emit(W.Postlude);
    });
  Buffers.release(B);
}

Value *emitSchedule(Scope &Sc, Emitter &Top, const Wavefront &W, State &) {
  VectorBuilder &B = Sc.B;
  WaveEmitter Waves(Sc, Top, W);
  if (!Sc.N.Root) {
    Waves.emitGroup(B.getInt64(0), B.getInt64(1));
    return nullptr;
  }
  int64_t Depth = W.Depth;
  Value *From = Sc.evaluate(Sc.N.First);
  Value *Last = Sc.evaluate(Sc.N.Last);
  Value *End = Sc.plus(Last, 1);
  Value *After = Sc.emitLoop(
      {From, W.IsUnrolled ? Sc.plus(End, -Depth) : Last, Depth},
      [&](Value *First) {
        Waves.emitGroup(First, B.CreateBinaryIntrinsic(Intrinsic::smin,
                                                       B.CreateSub(End, First),
                                                       B.getInt64(Depth)));
      });
  return W.IsUnrolled ? After : End;
}

} // namespace bisheng::nests
