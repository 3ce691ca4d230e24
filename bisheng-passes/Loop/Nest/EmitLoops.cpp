//===- EmitLoops.cpp - Loops in lockstep ----------------------------------===//

#include "bisheng-passes/Loop/Nest/Emitter.h"
#include "bisheng-passes/Support/Assert.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace bisheng::nests {

State Emitter::initialState(const NestLoop &L) {
  State First;
  for (auto [Carry, Copy] : slotsOf(L.Carries))
    First.push_back(valueAs(Carry, Carry->Operands[0], Copy));
  for (auto [Result, Copy] : slotsOf(L.Results))
    First.push_back(PoisonValue::get(typeOf(Result)));
  return First;
}

void Emitter::finish(const NestLoop &L, const State &Final) {
  SmallVector<Slot> Results = slotsOf(L.Results);
  for (auto [Where, V] :
       zip(Results, ArrayRef(Final).take_back(Results.size())))
    Values[Where] = V;
}

void Emitter::emitIteration(const NestLoop &L, Value *Count, State &Now) {
  Sc.bind(L.Counter, Count);
  SmallVector<Slot> Slots = slotsOf(L.Carries);
  for (auto [Where, V] : zip(Slots, Now))
    Values[Where] = V;
  emit(L.Body);
  append_range(Slots, slotsOf(L.Results));
  for (auto [Where, V] : zip(Slots, Now))
    V = valueAs(Where.first, Where.first->Operands.back(), Where.second);
}

void Emitter::emitRange(const NestLoop &L, Value *From, Value *To,
                        bool MayBeEmpty, State &Now) {
  if (unsigned Unrolling = S.unrollingOf(L); Unrolling > 1) {
    Value *LastStart = Sc.plus(To, 1 - int64_t(Unrolling));
    From = Sc.emitLoop({From, LastStart, Unrolling, true, true, L.Source}, Now,
                       [&](Value *Count, State &Own) -> Value * {
                         for (unsigned K = 0; K < Unrolling; ++K) {
                           SaveAndRestore InBlock(Phase, std::optional(K));
                           emitIteration(L, Sc.plus(Count, K), Own);
                         }
                         return nullptr;
                       });
    MayBeEmpty = true;
  }
  Sc.emitLoop({From, To, 1, MayBeEmpty, S.LaneLoop || (Lane && !FinishesLanes),
               L.Source},
              Now, [&](Value *Count, State &Own) -> Value * {
                emitIteration(L, Count, Own);
                return nullptr;
              });
}

/// The rest of \p L, in all lanes alike.
void Emitter::emitFrom(const NestLoop &L, Value *From, State &Now) {
  if (!L.Continues)
    return emitRange(L, From, Sc.leastOf(L.Upper), L.MayBeEmpty, Now);
  Sc.emitLoop({From, nullptr, 1, false, true, L.Source}, Now,
              [&](Value *Count, State &Own) {
                emitIteration(L, Count, Own);
                return valueOf(L.Continues);
              });
}

/// The greatest of the lanes' lower bounds, or the least of their upper ones.
Value *Emitter::commonBound(const Polynomial &Bound, bool IsLower) {
  int64_t Slope = *Bound.coefficientOf(S.LaneLoop->Counter).asConstant();
  return Sc.evaluate((Slope > 0) == IsLower ? Bound + Slope * (S.Lanes - 1)
                                            : Bound);
}

void Emitter::forEachLane(
    State &Now, function_ref<void(Emitter &, Value *, State &)> Body) {
  Symbol Counter = S.LaneLoop->Counter;
  Value *FirstLane = Sc.evaluate(Polynomial::of(Counter));
  Sc.emitLoop({B.getInt64(0), B.getInt64(S.Lanes - 1)}, Now,
              [&](Value *Which, State &Own) -> Value * {
                Sc.bind(Counter, B.CreateNSWAdd(FirstLane, Which));
                Shape Source;
                Emitter Scalar(Sc, Source, this, Which);
                Body(Scalar, Which, Own);
                return nullptr;
              });
  Sc.bind(Counter, FirstLane);
}

static State laneOf(VectorBuilder &B, const State &Vectors, Value *Lane) {
  return map_to_vector(
      Vectors, [&](Value *V) { return B.CreateExtractElement(V, Lane); });
}

void Emitter::emitHead(const NestLoop &L, Value *CommonStart, State &Now) {
  forEachLane(Now, [&](Emitter &Scalar, Value *Which, State &Vectors) {
    State Own = laneOf(B, Vectors, Which);
    Value *From = Sc.evaluate(L.lower());
    Scalar.emitRange(L, From, Sc.plus(CommonStart, -1), true, Own);
    for (auto [Vector, V] : zip(Vectors, Own))
      Vector = B.CreateInsertElement(Vector, V, Which);
  });
}

void Emitter::emitLoop(const NestLoop &L) {
  BISHENG_ASSERT((S.Lanes == 1 || S.diverges(L) == S.FewestActive.contains(&L)),
                 "the plan bounds each divergent loop");
  State Now = initialState(L);
  if (S.FewestActive.contains(&L) && &L != S.Screened) {
    emitDivergent(L, Now);
    return finish(L, Now);
  }
  Value *From =
      S.hasHead(L) ? commonBound(L.lower(), true) : Sc.greatestOf(L.Lower);
  if (S.hasHead(L))
    emitHead(L, From, Now);
  if (&L != S.Tail) {
    emitFrom(L, From, Now);
    return finish(L, Now);
  }
  // Each lane is left an iteration, in which it gets its results.
  TailStart = commonBound(L.upper(), false);
  emitRange(L, From, Sc.plus(TailStart, -1), true, Now);
  TailState = Now;
}

void Emitter::emitSerialPart(State &Now) {
  const NestLoop &L = *S.LaneLoop;
  forEachLane(Now, [&](Emitter &Scalar, Value *Which, State &Own) {
    for (auto [Carry, V] : zip(L.Carries, Own))
      Scalar.define(Carry, V);
    if (S.Tail) {
      State Left = laneOf(B, TailState, Which);
      Scalar.emitRange(*S.Tail, TailStart, Sc.evaluate(S.Tail->upper()), false,
                       Left);
      Scalar.finish(*S.Tail, Left);
    }
    Scalar.emit(ArrayRef(L.Body).drop_front(S.Serial));
    for (auto [Kept, V] : zip(concat<Node *const>(L.Carries, L.Results), Own))
      V = Scalar.valueOf(Kept->Operands.back());
  });
}

void Emitter::emitChunk(const NestLoop &L, Value *Count, State &Now) {
  Sc.bind(L.Counter, Count);
  if (S.Screened)
    return emitScreened(L);
  emit(
      ArrayRef(L.Body).take_front(&L == S.LaneLoop ? S.Serial : L.Body.size()));
  if (S.hasSerialPart())
    return emitSerialPart(Now);
  for (auto [Result, V] : zip(L.Results, Now)) {
    V = valueOf(Result->Operands[0], S.Copies - 1);
    if (V->getType()->isVectorTy())
      V = B.CreateExtractElement(V, S.Lanes - 1);
  }
}

} // namespace bisheng::nests
