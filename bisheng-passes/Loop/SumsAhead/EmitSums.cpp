//===- EmitSums.cpp - One vector loop for several runs of a sum -----------===//
//
// Each lane is one run of the loop, and does its additions in the order of the
// source. A lane reads four neighbouring elements as a row. Rows are multiplied
// as they are, and transposed only for the operations that wait for a sum.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/SumsAhead/SumLoop.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Widening.h"

#include "llvm/IR/IntrinsicInst.h"

#include <map>

using namespace llvm;
using namespace bisheng;

namespace {

/// For each lane, a vector of SumChunk neighbouring elements.
struct Rows {
  LaneValues OfLane;
  /// Their transpose, once it is needed.
  SmallVector<Value *> Columns;
};

/// A value in all lanes: a vector, or else a column of rows.
struct Operand {
  Value *Vector = nullptr;
  Rows *From = nullptr;
  unsigned Column = 0;
};

/// Emits some iterations, from number Index, in all lanes.
class ChunkOfSums {
public:
  ChunkOfSums(VectorBuilder &B, const SumLoop &Sum,
              const SumArguments &Arguments,
              const DenseMap<Value *, Operand> &Inputs, Value *Index,
              unsigned Iterations)
      : B(B), Sum(Sum), Arguments(Arguments), Values(Inputs), Index(Index),
        Iterations(Iterations) {}

  /// Returns the carried values after the chunk.
  SmallVector<Value *> run(ArrayRef<Value *> Before);

private:
  LaneValues loadEach(unsigned Stream, int64_t Offset, Type *Ty);
  Operand load(LoadInst &Load, unsigned Iteration);
  Operand binary(Instruction::BinaryOps Opcode, Operand X, Operand Y,
                 const Instruction &Like);
  Operand compute(Instruction &I);
  Value *vectorOf(Operand V);

  VectorBuilder &B;
  const SumLoop &Sum;
  const SumArguments &Arguments;
  DenseMap<Value *, Operand> Values;
  Value *Index;
  unsigned Iterations;
  /// By stream and offset, and by operation and operands.
  std::map<std::pair<unsigned, int64_t>, Rows> Loaded;
  std::map<std::tuple<unsigned, Rows *, Rows *>, Rows> Computed;
};

} // namespace

static Value *gather(VectorBuilder &B, ArrayRef<Value *> Lanes) {
  if (all_equal(Lanes))
    return B.CreateVectorSplat(Lanes.size(), Lanes.front());
  Value *Vector = PoisonValue::get(
      FixedVectorType::get(Lanes.front()->getType(), Lanes.size()));
  for (auto [Lane, V] : enumerate(Lanes))
    Vector = B.CreateInsertElement(Vector, V, Lane);
  return Vector;
}

LaneValues ChunkOfSums::loadEach(unsigned Stream, int64_t Offset, Type *Ty) {
  auto Number = [&](int64_t N) {
    return ConstantInt::getSigned(Index->getType(), N);
  };
  Value *Bytes = B.CreateAdd(
      B.CreateMul(Index, Number(Sum.Streams[Stream].Step)), Number(Offset));
  ArrayRef<Value *> Starts = Arguments.Starts[Stream];
  LaneValues Lanes;
  for (auto [Lane, Start] : enumerate(Starts))
    Lanes.push_back(
        Lane && Start == Starts[Lane - 1]
            ? Lanes.back()
            : B.CreateAlignedLoad(Ty, B.CreatePtrAdd(Start, Bytes), Align(1)));
  return Lanes;
}

Operand ChunkOfSums::load(LoadInst &Load, unsigned Iteration) {
  auto [Number, InIteration] = Sum.Places.at(&Load);
  const SumStream &Stream = Sum.Streams[Number];
  int64_t Offset = InIteration + Iteration * Stream.Step;
  if (!Stream.IsDense || Iterations != SumChunk)
    return {gather(B, loadEach(Number, Offset, Load.getType()))};
  int64_t Lowest =
      Stream.Low + std::min<int64_t>((SumChunk - 1) * Stream.Step, 0);
  unsigned Column = (Offset - Lowest) / Stream.ElementBytes % SumChunk;
  int64_t RowOffset = Offset - Column * Stream.ElementBytes;
  Rows &Row = Loaded[{Number, RowOffset}];
  if (Row.OfLane.empty())
    Row.OfLane = loadEach(Number, RowOffset,
                          FixedVectorType::get(Load.getType(), SumChunk));
  return {nullptr, &Row, Column};
}

Value *ChunkOfSums::vectorOf(Operand V) {
  if (V.Vector)
    return V.Vector;
  ArrayRef<Value *> OfLane = V.From->OfLane;
  if (all_equal(OfLane))
    return B.CreateShuffleVector(OfLane.front(),
                                 SmallVector<int>(Sum.Lanes, int(V.Column)));
  if (V.From->Columns.empty())
    V.From->Columns = B.transpose(OfLane);
  return V.From->Columns[V.Column];
}

Operand ChunkOfSums::binary(Instruction::BinaryOps Opcode, Operand X, Operand Y,
                            const Instruction &Like) {
  // A product that may be contracted has to stay beside its sum.
  bool MayContract = isa<FPMathOperator>(Like) && Like.hasAllowContract();
  if (!X.From || !Y.From || X.Column != Y.Column || MayContract) {
    Value *Left = vectorOf(X);
    Value *Result = B.CreateBinOp(Opcode, Left, vectorOf(Y));
    if (auto *Made = dyn_cast<Instruction>(Result))
      Made->copyIRFlags(&Like);
    return {Result};
  }
  Rows &Row = Computed[{Opcode, X.From, Y.From}];
  if (Row.OfLane.empty())
    for (auto [Left, Right] : zip(X.From->OfLane, Y.From->OfLane))
      Row.OfLane.push_back(B.CreateBinOp(Opcode, Left, Right));
  return {nullptr, &Row, X.Column};
}

Operand ChunkOfSums::compute(Instruction &I) {
  auto Taken = [&](unsigned K) { return Values.at(I.getOperand(K)); };
  if (auto *Binary = dyn_cast<BinaryOperator>(&I))
    return binary(Binary->getOpcode(), Taken(0), Taken(1), I);
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (Call && Call->getIntrinsicID() == Intrinsic::fmuladd &&
      !TargetModel(*I.getFunction()).HasFusedMultiplyAdd)
    return binary(Instruction::FAdd,
                  binary(Instruction::FMul, Taken(0), Taken(1), I), Taken(2),
                  I);

  return {
      widen(B, I, Sum.Lanes, [&](Value *V) { return vectorOf(Values.at(V)); })};
}

SmallVector<Value *> ChunkOfSums::run(ArrayRef<Value *> Before) {
  SmallVector<Value *> Carried(Before);
  for (unsigned Iteration : seq(Iterations)) {
    for (auto [Phi, Vector] : zip(Sum.Carried, Carried))
      Values[Phi] = {Vector};
    for (Instruction *I : Sum.Body) {
      B.SetCurrentDebugLocation(I->getDebugLoc());
      Operand Result =
          isa<LoadInst>(I) ? load(cast<LoadInst>(*I), Iteration) : compute(*I);
      Values[I] = Result;
    }
    for (auto [Phi, Vector] : zip(Sum.Carried, Carried))
      Vector = vectorOf(
          Values.at(Phi->getIncomingValueForBlock(Sum.L->getHeader())));
  }
  return Carried;
}

SmallVector<Value *> bisheng::emitSums(VectorBuilder &B, const SumLoop &Sum,
                                       const SumArguments &Arguments) {
  DenseMap<Value *, Operand> Inputs;
  for (Value *Input : Sum.Inputs)
    Inputs[Input] = {gather(B, Arguments.Inputs.at(Input))};
  Type *IndexTy = Arguments.Trips->getType();
  // The carried values, and then the number of the next iteration.
  SmallVector<Value *> State;
  for (PHINode *Phi : Sum.Carried)
    State.push_back(
        Inputs.at(Phi->getIncomingValueForBlock(Sum.L->getLoopPreheader()))
            .Vector);
  State.push_back(ConstantInt::get(IndexTy, 0));

  for (unsigned Iterations : {SumChunk, 1U}) {
    Value *End = B.CreateAnd(
        Arguments.Trips, ConstantInt::getSigned(IndexTy, -int64_t(Iterations)));
    Junction Done(addBlockAfter(B, "sums.done"), State);
    if (Iterations != SumChunk)
      Done.enterIf(B, B.CreateICmpEQ(State.back(), End), State);
    Junction Chunk(addBlockAfter(B, "sums"), State);
    Chunk.enter(B, State);
    B.SetInsertPoint(Chunk.block());
    Value *Index = Chunk.values().back();
    State = ChunkOfSums(B, Sum, Arguments, Inputs, Index, Iterations)
                .run(Chunk.values().drop_back());
    State.push_back(
        B.CreateNUWAdd(Index, ConstantInt::get(IndexTy, Iterations)));
    Chunk.enterIf(B, B.CreateICmpNE(State.back(), End), State);
    markAsFinished(*Chunk.block()->getTerminator(), *Sum.L);
    Done.enter(B, State);
    B.SetInsertPoint(Done.block());
    State.assign(Done.values().begin(), Done.values().end());
  }
  State.pop_back();
  return State;
}
