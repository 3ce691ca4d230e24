//===- EmitDivergent.cpp - Inner loops that only some lanes are in --------===//
//
//   for (x...)                        for (x += 8) {
//     for (n = 0; z < 4; n++)  ->       while (three or more lanes go on)
//       z = z * z + c[x];                 z[0:8] = z[0:8] * z[0:8] + c[x:8];
//                                       for (each lane that goes on)
//                                         the rest of its loop;
//                                     }
//
// A vector step costs the same however few lanes are active, so it runs only
// while they are enough to repay it.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Nest/Emitter.h"
#include "bisheng-passes/Support/Assert.h"
#include "bisheng-passes/Target/VectorBuilder.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace bisheng::nests {

Value *Emitter::hasEnoughLanes(const NestLoop &L, Value *Active) {
  return B.CreateICmpSGE(B.countLanes(Active),
                         B.getInt32(S.FewestActive.at(&L)));
}

/// Updates \p Active, and returns the count at which those lanes go on.
Value *Emitter::emitWhileEnoughLanes(const NestLoop &L, Value *&Active,
                                     State &Now) {
  Value *From = Sc.greatestOf(L.Lower);
  if (!S.variesByLane(L.Continues)) {
    emitFrom(L, From, Now);
    Active = Constant::getNullValue(Active->getType());
    return From;
  }
  size_t Carried = slotsOf(L.Carries).size();
  Now.push_back(Active);
  From = Sc.emitLoop({From, nullptr, 1, false, true, L.Source}, Now,
                     [&](Value *Count, State &Own) {
                       // A lane that has left keeps its results, and computes
                       // on in vain.
                       SaveAndRestore InLoop(Mask, Own.pop_back_val());
                       State Before = Own;
                       emitIteration(L, Count, Own);
                       for (size_t K = Carried; K < Own.size(); ++K)
                         Own[K] = B.CreateSelect(Mask, Own[K], Before[K]);
                       return hasEnoughLanes(
                           L, Own.emplace_back(within(valueOf(L.Continues))));
                     });
  Active = Now.pop_back_val();
  return From;
}

/// Takes each lane in \p Active, of which there is one, to the end of \p L.
void Emitter::finishLanes(const NestLoop &L, Value *From, Value *Active,
                          State &Now) {
  Symbol Counter = S.LaneLoop->Counter;
  Value *FirstLane = Sc.evaluate(Polynomial::of(Counter));
  size_t Carried = L.Carries.size();
  State Results(ArrayRef(Now).drop_front(Carried));
  Results.push_back(B.CreateZExt(B.CreateBitCast(Active, B.getIntNTy(S.Lanes)),
                                 B.getInt64Ty()));
  Sc.emitLoop({B.getInt64(0), nullptr}, Results, [&](Value *, State &Vectors) {
    Value *Left = Vectors.pop_back_val();
    Value *Which = B.CreateBinaryIntrinsic(Intrinsic::cttz, Left, B.getTrue());
    Sc.bind(Counter, B.CreateNSWAdd(FirstLane, Which));
    State Own;
    for (Value *V : ArrayRef(Now).take_front(Carried))
      Own.push_back(
          V->getType()->isVectorTy() ? B.CreateExtractElement(V, Which) : V);
    for (const Node *Result : L.Results)
      Own.push_back(PoisonValue::get(Result->Ty));
    Shape Source;
    Emitter Scalar(Sc, Source, this, Which);
    Scalar.FinishesLanes = true;
    Scalar.emitFrom(L, From, Own);

    // An insertion at a variable index would wait for a store to retire.
    Value *Numbers =
        B.CreateVectorSplat(S.Lanes, B.CreateTrunc(Which, B.getInt32Ty()));
    Value *IsOwn =
        B.CreateICmpEQ(Numbers, B.CreateStepVector(Numbers->getType()));
    for (auto [Vector, V] : zip_equal(Vectors, drop_begin(Own, Carried)))
      Vector =
          Vector->getType()->isVectorTy()
              ? B.CreateSelect(IsOwn, B.CreateVectorSplat(S.Lanes, V), Vector)
              : V;
    return B.CreateIsNotNull(Vectors.emplace_back(
        B.CreateAnd(Left, B.CreateSub(Left, B.getInt64(1)))));
  });
  Sc.bind(Counter, FirstLane);
  std::copy(Results.begin(), std::prev(Results.end()), Now.begin() + Carried);
}

void Emitter::emitDivergent(const NestLoop &L, State &Now) {
  BISHENG_ASSERT(S.Copies == 1, "a tile has no divergent loop");
  Value *All =
      ConstantInt::getTrue(FixedVectorType::get(B.getInt1Ty(), S.Lanes));
  Now.append({Sc.greatestOf(L.Lower), Mask ? Mask : All});
  Sc.emitIf(Mask ? hasEnoughLanes(L, Mask) : B.getTrue(), Now, [&] {
    Value *Active = Now.pop_back_val();
    Now.pop_back();
    Value *From = emitWhileEnoughLanes(L, Active, Now);
    Now.append({From, Active});
  });
  Value *Active = Now.pop_back_val();
  Value *From = Now.pop_back_val();
  Sc.emitIf(anyOf(Active), Now, [&] { finishLanes(L, From, Active, Now); });
}

void Emitter::emitScreened(const NestLoop &L) {
  BISHENG_ASSERT(&L == S.LaneLoop && !Mask, "a whole chunk is screened");
  ArrayRef<Node *> Before = ArrayRef(L.Body).take_until(
      [&](const Node *Item) { return Item == S.Screened; });
  emit(Before);
  Value *Active = valueOf(S.Screened->Guard);
  Value *Suits = B.CreateOr(hasEnoughLanes(*S.Screened, Active),
                            B.CreateNot(anyOf(Active)));
  State None;
  Sc.emitIf(Suits, None,
            [&] { emit(ArrayRef(L.Body).drop_front(Before.size())); });
  Sc.emitIf(B.CreateNot(Suits), None, [&] {
    forEachLane(None, [&](Emitter &Scalar, Value *, State &) {
      Scalar.FinishesLanes = true;
      Scalar.emit(L.Body);
    });
  });
}

} // namespace bisheng::nests
