//===- Schedules.cpp - Chunks and tiles -----------------------------------===//

#include "bisheng-passes/Loop/Nest/Schedules.h"

using namespace llvm;

namespace bisheng::nests {

Value *emitSchedule(Scope &Sc, Emitter &Top, const InOrder &, State &) {
  Top.emit(Sc.N.Top.Body);
  return Sc.evaluate(Sc.N.Last + 1);
}

/// Runs \p L in shape \p S for as many whole chunks as lie in \p From to \p To.
static Value *emitChunks(Scope &Sc, Emitter &Outer, const Shape &S,
                         const NestLoop &L, Value *From, Value *To,
                         bool MayOverlap, State &Now) {
  int64_t Width = S.Lanes * S.Copies;
  Value *LastStart = Sc.plus(To, 1 - Width);
  Value *After = Sc.emitLoop({From, MayOverlap ? To : LastStart, Width, true},
                             Now, [&](Value *Count, State &Own) -> Value * {
                               if (MayOverlap)
                                 Count = Sc.B.CreateBinaryIntrinsic(
                                     Intrinsic::smin, Count, LastStart);
                               Emitter(Sc, S, &Outer).emitChunk(L, Count, Own);
                               return nullptr;
                             });
  return MayOverlap ? Sc.plus(To, 1) : After;
}

Value *emitSchedule(Scope &Sc, Emitter &Top, const Lockstep &Schedule,
                    State &Now) {
  Value *Count = Sc.evaluate(Sc.N.First);
  Value *Last = Sc.evaluate(Sc.N.Last);
  for (const Shape &S : Schedule.Shapes)
    Count =
        emitChunks(Sc, Top, S, *Sc.N.Root, Count, Last,
                   Schedule.MayOverlap && &S == &Schedule.Shapes.back(), Now);
  return Count;
}

namespace {

/// One block of rows. The tiles cover a rectangle of it, and each row does the
/// rest of its own.
class BlockEmitter {
public:
  BlockEmitter(Scope &Sc, Emitter &Top, const Tiling &T, Value *First,
               Value *Last)
      : Sc(Sc), B(Sc.B), Top(Top), T(T), First(First), Last(Last) {}

  void emitPreludes();
  void emitTiles();
  void emitRows();

private:
  void forEachRow(function_ref<void(Emitter &, Value *Row)> Body);
  Value *commonBound(const Polynomial &Bound, Intrinsic::ID Which);

  Scope &Sc;
  VectorBuilder &B;
  Emitter &Top;
  const Tiling &T;
  Value *First, *Last;
  /// The rectangle, with its ends exclusive.
  Value *EndRow = nullptr;
  Value *FirstColumn = nullptr;
  Value *EndColumn = nullptr;
};

} // namespace

void BlockEmitter::forEachRow(function_ref<void(Emitter &, Value *)> Body) {
  Sc.emitLoop({First, Last}, [&](Value *Row) {
    Sc.bind(T.Outer->Counter, Row);
    Shape Source;
    Emitter Scalar(Sc, Source, &Top);
    Body(Scalar, Row);
  });
}

void BlockEmitter::emitPreludes() {
  ArrayRef<Node *> Prelude =
      ArrayRef(T.Outer->Body).take_until([&](Node *Item) {
        return Item == T.Inner;
      });
  if (Prelude.size() != T.Repeatable.size())
    forEachRow([&](Emitter &Scalar, Value *) { Scalar.emit(Prelude); });
}

Value *BlockEmitter::commonBound(const Polynomial &Bound, Intrinsic::ID Which) {
  Sc.bind(T.Outer->Counter, First);
  Value *InFirstRow = Sc.evaluate(Bound);
  if (!Bound.uses(T.Outer->Counter))
    return InFirstRow;
  Sc.bind(T.Outer->Counter, Last);
  return B.CreateBinaryIntrinsic(Which, InFirstRow, Sc.evaluate(Bound));
}

void BlockEmitter::emitTiles() {
  int64_t Copies = T.Tiles.front().Copies;
  Value *Rows = B.CreateAnd(Sc.plus(B.CreateSub(Last, First), 1), -Copies);
  EndRow = B.CreateAdd(First, Rows);
  FirstColumn = commonBound(T.Inner->lower(), Intrinsic::smax);
  Value *LastColumn = commonBound(T.Inner->upper(), Intrinsic::smin);
  State Column = {FirstColumn};
  Sc.emitIf(B.CreateIsNotNull(Rows), Column, [&] {
    for (const Shape &S : T.Tiles)
      Column[0] = Sc.emitLoop(
          {Column[0], Sc.plus(LastColumn, 1 - int64_t(S.Lanes)), S.Lanes, true},
          [&](Value *Count) {
            Sc.emitLoop({First, Sc.plus(EndRow, -1), Copies}, [&](Value *Row) {
              Sc.bind(T.Outer->Counter, Row);
              Emitter Tile(Sc, S, &Top);
              Tile.emit(T.Repeatable);
              State None;
              Tile.emitChunk(*T.Inner, Count, None);
            });
          });
  });
  EndColumn = Column[0];
}

void BlockEmitter::emitRows() {
  forEachRow([&](Emitter &Scalar, Value *Row) {
    Scalar.emit(T.Repeatable);
    auto EmitRange = [&](Value *From, Value *To) {
      State None;
      for (const Shape &S : T.Rows)
        From = emitChunks(Sc, Scalar, S, *T.Inner, From, To, false, None);
    };
    Value *Lower = Sc.evaluate(T.Inner->lower());
    Value *Upper = Sc.evaluate(T.Inner->upper());
    Value *IsTiled = B.CreateICmpSLT(Row, EndRow);
    IsTiled = B.CreateAnd(IsTiled, B.CreateICmpNE(FirstColumn, EndColumn));
    Value *Resume = B.CreateSelect(IsTiled, EndColumn, Lower);
    if (!T.Inner->lower().uses(T.Outer->Counter))
      EmitRange(Resume, Upper);
    else
      Sc.emitLoop(
          {B.CreateZExt(B.CreateNot(IsTiled), B.getInt64Ty()), B.getInt64(1)},
          [&](Value *Side) {
            Value *IsLeft = B.CreateIsNull(Side);
            Value *From = B.CreateSelect(IsLeft, Lower, Resume);
            EmitRange(From,
                      B.CreateSelect(IsLeft, Sc.plus(FirstColumn, -1), Upper));
          });
    Scalar.emit({std::next(find(T.Outer->Body, T.Inner)), T.Outer->Body.end()});
  });
}

Value *emitSchedule(Scope &Sc, Emitter &Top, const Tiling &T, State &) {
  Value *From = Sc.evaluate(T.Outer->lower());
  Value *To = Sc.evaluate(T.Outer->upper());
  Sc.emitLoop({From, To, RowsInBlock, T.Outer->MayBeEmpty}, [&](Value *First) {
    Value *Last = Sc.B.CreateBinaryIntrinsic(
        Intrinsic::smin, Sc.plus(First, RowsInBlock - 1), To);
    BlockEmitter Block(Sc, Top, T, First, Last);
    Block.emitPreludes();
    Block.emitTiles();
    Block.emitRows();
  });
  return Sc.evaluate(Sc.N.Last + 1);
}

} // namespace bisheng::nests
