//===- Chunk.cpp - The vector loop, and values in either form -------------===//

#include "bisheng-passes/Loop/Vectorize/Chunk.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/LoopUtils/Cloning.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace bisheng;

BasicBlock *ChunkEmitter::addBlock(const Twine &Name) {
  return addBlockAfter(B, Name);
}

void ChunkEmitter::emitIf(Value *Test, function_ref<void()> Emit) {
  BasicBlock *Join = addBlock("if.done");
  BasicBlock *Body = addBlock("if");
  B.CreateCondBr(Test, Body, Join);
  B.SetInsertPoint(Body);
  Emit();
  B.CreateBr(Join);
  B.SetInsertPoint(Join);
}

void ChunkEmitter::emitCountedLoop(unsigned Trips,
                                   function_ref<void(PHINode &)> Emit) {
  BasicBlock *Entry = B.GetInsertBlock();
  BasicBlock *Done = addBlock("each.done");
  BasicBlock *Loop = addBlock("each");
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *Trip = B.CreatePHI(P.Cx.IndexTy, 2);
  Trip->addIncoming(ConstantInt::get(P.Cx.IndexTy, 0), Entry);
  Emit(*Trip);
  Value *Next = B.CreateAdd(Trip, ConstantInt::get(P.Cx.IndexTy, 1));
  Trip->addIncoming(Next, B.GetInsertBlock());
  markAsFinished(*B.CreateCondBr(B.CreateICmpEQ(Next, ConstantInt::get(
                                                          P.Cx.IndexTy, Trips)),
                                 Done, Loop),
                 P.Cx.L);
  B.SetInsertPoint(Done);
}

Value *ChunkEmitter::inSetUp(function_ref<Value *()> Emit) {
  IRBuilderBase::InsertPointGuard Guard(B);
  B.SetInsertPoint(SetUp->getTerminator());
  return Emit();
}

ChunkEmitter::Variable &ChunkEmitter::addVariable(const Node *Owner,
                                                  Value *Start) {
  PHINode *Now = PHINode::Create(Start->getType(), 2, "", Header->begin());
  Now->addIncoming(Start, SetUp);
  Variable &Added = Variables.emplace_back(Variable{Now});
  VariablesOf[Owner].push_back(&Added);
  return Added;
}

Value *ChunkEmitter::startOf(const Node &Carried) {
  if (Carried.value())
    return Carried.value();
  if (!Carried.form() && !Carried.carried().Initial)
    return First.firstValueOf(Carried.Origin);
  if (Value *Known = Uniforms.lookup(&Carried))
    return Known;
  return Uniforms[&Carried] = inSetUp([&]() -> Value * {
           if (Carried.carried().Initial)
             return sample(*Carried.carried().Initial,
                           ConstantInt::get(P.Cx.IndexTy, 0));
           return B.CreateAlignedLoad(Carried.Ty,
                                      First.expand(Carried.form().Start),
                                      alignmentOf(Carried));
         });
}

Value *ChunkEmitter::splatStartOf(const Node &Carried) {
  return inSetUp([&] {
    return B.CreateVectorSplat(Lanes * Carried.Width, startOf(Carried));
  });
}

Value *ChunkEmitter::uniformOf(const Node *N) {
  if (Value *Known = Uniforms.lookup(N))
    return Known;
  Value *V = inSetUp([&] {
    if (N->Kind == Node::Invariant)
      return First.firstValueOf(N->value());
    if (N->Kind == Node::Affine)
      return First.expand(N->form().Start);
    return emitOperation(
        *N, map_to_vector(N->Operands, [&](Node *Op) { return uniformOf(Op); }),
        N->Ty);
  });
  return Uniforms[N] = V;
}

Value *ChunkEmitter::affineAfter(AffineForm Form, Value *Iterations) {
  for (const SCEV *Part : {Form.Start, Form.Step})
    inSetUp([&] { return First.expand(Part); });
  return First.valueAfter(Form, Iterations);
}

Value *ChunkEmitter::affineLane(AffineForm Form, unsigned Lane) {
  Value *Base = affineAfter(Form, Index->Now);
  Value *Step = First.expand(Form.Step);
  return createAdvance(
      B, Base,
      B.CreateMul(Step, ConstantInt::get(Step->getType(), Lane, false, true)));
}

Value *ChunkEmitter::affineVector(AffineForm Form) {
  Value *Stride = nullptr;
  Value *Start = inSetUp([&] {
    Value *Step = splat(First.expand(Form.Step));
    Type *Ty = Step->getType();
    Stride = B.CreateMul(Step, ConstantInt::get(Ty, Lanes, false, true));
    Value *Numbers =
        B.CreateZExtOrTrunc(B.CreateStepVector(vectorType(B.getInt64Ty())), Ty);
    return createAdvance(
        B, splat(First.valueAfter(Form, Index->Now->getIncomingValue(0))),
        B.CreateMul(Numbers, Step));
  });
  Variable &Induction = addVariable(nullptr, Start);
  IRBuilderBase::InsertPointGuard Guard(B);
  B.SetInsertPoint(Header, Header->getFirstInsertionPt());
  Induction.Next = createAdvance(B, Induction.Now, Stride);
  return Induction.Now;
}

Value *ChunkEmitter::vectorOf(const Node *N) {
  if (Value *Known = Vectors.lookup(N))
    return Known;
  Value *V = PoisonValue::get(vectorType(N->Ty));
  if (N->Uniform)
    V = inSetUp([&] { return splat(uniformOf(N)); });
  else if (N->Kind == Node::Affine)
    V = affineVector(N->form());
  else
    for (unsigned Lane = 0; Lane < Lanes; ++Lane)
      V = B.CreateInsertElement(V, laneOf(N, Lane), Lane);
  return Vectors[N] = V;
}

Value *ChunkEmitter::bitsOf(const Node *Mask) {
  if (Value *Known = MaskBits.lookup(Mask))
    return Known;
  // A lane may be poison where only a select would have looked at it.
  Value *Bits =
      B.CreateBitCast(B.CreateFreeze(vectorOf(Mask)), B.getIntNTy(Lanes));
  return MaskBits[Mask] = Bits;
}

Value *ChunkEmitter::laneOf(const Node *N, unsigned Lane) {
  if (N->Uniform)
    return uniformOf(N);
  if (N->Kind == Node::Affine)
    return affineLane(N->form(), Lane);
  if (Value *Known = LaneValues.lookup({N, Lane}))
    return Known;
  Value *V = N->Ty->isIntegerTy(1)
                 ? B.CreateIsNotNull(
                       B.CreateAnd(bitsOf(N), APInt::getOneBitSet(Lanes, Lane)))
                 : B.CreateExtractElement(Vectors.lookup(N), Lane);
  return LaneValues[{N, Lane}] = V;
}

void ChunkEmitter::testExits() {
  if (!Untested)
    return;
  Value *Exiting = B.maskToInteger(std::exchange(Untested, nullptr));
  ExitTests.emplace_back(B.GetInsertBlock(), Exiting);
  BasicBlock *Stay = addBlock("chunk.stay");
  B.CreateCondBr(B.CreateIsNotNull(Exiting), Leave, Stay);
  B.SetInsertPoint(Stay);
}

void ChunkEmitter::emitStep(ArrayRef<Node *> Step) {
  const Node &N = *Step.front();
  if (N.Uniform || N.Kind == Node::Affine)
    return;
  if (N.Kind != Node::Exit && !P.MayOverrun)
    testExits();
  if (P.isScalar(&N))
    return emitScalarStep(Step);
  if (N.Origin)
    B.SetCurrentDebugLocation(N.Origin->getDebugLoc());
  if (N.Kind == Node::Exit) {
    // Lanes after the first that exits may hold anything, poison included.
    Value *Exiting = B.CreateFreeze(vectorOf(N.Operands[0]));
    Untested = Untested ? B.CreateOr(Untested, Exiting) : Exiting;
    return;
  }
  Value *Result = emitVector(N);
  Vectors[&N] = Result;
}

void ChunkEmitter::beginLoop(Value *FirstIndex) {
  SetUp = B.GetInsertBlock();
  Leave = addBlock("chunk.leave");
  Header = addBlock("chunk");
  B.CreateBr(Header);
  B.SetInsertPoint(Header);
  DebugLoc LoopLocation = B.getCurrentDebugLocation();
  Index = &addVariable(nullptr, FirstIndex);
  for (ArrayRef<Node *> Step : P.Steps)
    emitStep(Step);
  B.SetCurrentDebugLocation(LoopLocation);
}

void ChunkEmitter::emitLoop(Value *Length) {
  Value *End = B.CreateAnd(
      Length, ConstantInt::getSigned(Length->getType(), -int64_t(Lanes)));
  beginLoop(Constant::getNullValue(Length->getType()));
  testExits();
  for (const Node *N : P.G.nodes())
    if (N->Kind == Node::Carried && P.isScalar(N))
      VariablesOf[N].front()->Next = laneOf(N->next(), Lanes - 1);

  Index->Next =
      B.CreateNUWAdd(Index->Now, ConstantInt::get(Length->getType(), Lanes));
  if (P.FixedTrips == Lanes)
    B.CreateBr(Leave);
  else
    markAsFinished(
        *B.CreateCondBr(B.CreateICmpEQ(Index->Next, End), Leave, Header),
        P.Cx.L);
}

void ChunkEmitter::joinWaysOut(BasicBlock *Latch) {
  B.SetInsertPoint(Leave);
  for (Variable &V : Variables) {
    if (P.FixedTrips != Lanes)
      V.Now->addIncoming(V.Next, Latch);
    PHINode *Final = B.CreatePHI(V.Now->getType(), ExitTests.size() + 1);
    Final->addIncoming(V.Next, Latch);
    for (BasicBlock *Exiting : make_first_range(ExitTests))
      Final->addIncoming(V.Now, Exiting);
    V.Final = Final;
  }
}

Value *ChunkEmitter::finalValueOf(const Node &Carried, Value *Iterations) {
  if (Value *Known = Finals.lookup(&Carried))
    return Known;
  if (Carried.Kind == Node::Affine)
    return affineAfter(Carried.form(), Iterations);
  if (Carried.Uniform)
    return uniformOf(&Carried);

  const Node &Next = *Carried.next();
  if (Next.Kind == Node::Selection) {
    finishSelection(Next);
    return Finals.lookup(&Carried);
  }
  if (Next.Kind == Node::Counter)
    return affineAfter(Next.form(), VariablesOf[&Next].front()->Final);
  if (Next.isReduction())
    return finishReduction(Next);
  Value *Last = VariablesOf[&Carried].front()->Final;
  return P.isScalar(&Carried) ? Last : B.CreateExtractElement(Last, Lanes - 1);
}

/// Whether the state of every lane is at hand when the last exit is tested.
bool ChunkEmitter::canSkipToExitingLane() const {
  auto IsKnownAtExit = [&](const Node *N) {
    auto *V = dyn_cast_if_present<Instruction>(Vectors.lookup(N));
    return V && V->getParent() == Header && !P.isScalar(N) &&
           N->next()->members().empty() && !N->carried().Written;
  };
  return !ExitTests.empty() && none_of(P.G.Effects, [](const Node *N) {
    return N->Kind == Node::Store;
  }) && all_of(P.G.Results, IsKnownAtExit);
}

/// Keeps LLVM from joining the test that ends this block with the one before.
static void preventSpeculation(VectorBuilder &B) {
  B.CreateIntrinsic(Intrinsic::sideeffect, {});
}

/// The lane of the lowest one in \p Bits, which has the same number for each.
static Value *firstLaneOf(VectorBuilder &B, Value *Bits, unsigned Lanes,
                          Type *IndexTy) {
  return B.CreateUDiv(
      B.CreateZExtOrTrunc(
          B.CreateBinaryIntrinsic(Intrinsic::cttz, Bits, B.getTrue()), IndexTy),
      ConstantInt::get(IndexTy, Bits->getType()->getIntegerBitWidth() / Lanes));
}

/// Runs from the aligned address before the segment up to the first exit, or
/// to its end. No branch or result depends on a lane past the end, which
/// Valgrind may hold to be undefined.
SegmentEnd ChunkEmitter::runSearch(Value *Length) {
  Type *Ty = P.Cx.IndexTy;
  auto Number = [&](uint64_t N) { return ConstantInt::get(Ty, N); };
  auto Least = [&](Value *X, Value *Y) {
    return B.CreateBinaryIntrinsic(Intrinsic::umin, X, Y);
  };
  Length = Least(Length, Number(maxIntN(Ty->getIntegerBitWidth() - 1)));
  beginLoop(B.CreateNeg(First.expand(P.Misalignment)));
  Value *Bits = B.maskToInteger(std::exchange(Untested, nullptr));
  Index->Next = B.CreateNSWAdd(Index->Now, Number(Lanes));
  bool IsBounded = any_of(P.Forms.predicates(), [](const RuntimePredicate &C) {
    return C.Step != 0;
  });
  if (IsBounded) {
    BasicBlock *Stay = addBlock("chunk.stay");
    B.CreateCondBr(B.CreateICmpSGE(Index->Next, Length), Leave, Stay);
    B.SetInsertPoint(Stay);
    preventSpeculation(B);
  }
  markAsFinished(*B.CreateCondBr(B.CreateIsNotNull(Bits), Leave, Header),
                 P.Cx.L);
  for (Variable &V : Variables)
    V.Now->addIncoming(V.Next, B.GetInsertBlock());

  B.SetInsertPoint(Leave);
  Value *LastLane = Least(B.CreateSub(Length, Index->Now), Number(Lanes - 1));
  unsigned BitsPerLane = Bits->getType()->getIntegerBitWidth() / Lanes;
  Value *Stop = B.CreateShl(
      ConstantInt::get(Bits->getType(), 1),
      B.CreateZExtOrTrunc(B.CreateMul(LastLane, Number(BitsPerLane)),
                          Bits->getType()));
  Value *Found = B.CreateAdd(
      Index->Now,
      firstLaneOf(B, IsBounded ? B.CreateOr(Bits, Stop) : Bits, Lanes, Ty));
  SegmentEnd End = {Leave,
                    B.CreateBinaryIntrinsic(Intrinsic::smax, Found, Number(0)),
                    {},
                    B.getTrue()};
  for (const Node *Phi : P.Phis)
    End.Phis.push_back(finalValueOf(*Phi, End.Iterations));
  return End;
}

/// Lets the scalar loop of a pure search begin with the iteration that exits.
SegmentEnd ChunkEmitter::skipToExitingLane() {
  auto [Exiting, Bits] = ExitTests.pop_back_val();
  B.SetInsertPoint(Exiting);
  BasicBlock *Found = addBlock("chunk.found");
  Exiting->getTerminator()->replaceSuccessorWith(Leave, Found);
  B.SetInsertPoint(Found);
  Value *Lane = firstLaneOf(B, Bits, Lanes, P.Cx.IndexTy);
  SegmentEnd End = {Found, B.CreateAdd(Index->Now, Lane), {}, B.getTrue()};
  for (const Node *Phi : P.Phis)
    End.Phis.push_back(Phi->Kind == Node::Carried
                           ? B.CreateExtractElement(Vectors.lookup(Phi), Lane)
                           : finalValueOf(*Phi, End.Iterations));
  return End;
}

/// A loop that exits in its first chunk has nothing to wait for.
SegmentEnd ChunkEmitter::skipFinishing() {
  BasicBlock *Finish = addBlock("chunk.finish");
  SegmentEnd End = {addBlock("chunk.none"), Index->Final, {}, B.getTrue()};
  for (PHINode &Phi : P.Cx.L.getHeader()->phis())
    End.Phis.push_back(First.firstValueOf(&Phi));
  B.CreateCondBr(B.CreateIsNull(Index->Final), End.Block, Finish);
  B.SetInsertPoint(Finish);
  return End;
}

/// Stores the values that the loop kept out of memory.
void ChunkEmitter::writeBack() {
  for (const Node *N : P.G.Effects)
    if (N->Kind == Node::Store && N->access().Packed)
      flushPackedStore(*N);
    else if (N->Kind == Node::Store && N->access().PrivateCopies)
      mergePrivateCopies(*N);
  for (const Node *N : P.G.Results) {
    if (!N->carried().Written)
      continue;
    Value *Last = finalValueOf(*N, Index->Final);
    Value *Written = finalValueOf(*N->carried().Written, Index->Final);
    Value *Address = inSetUp([&] { return First.expand(N->form().Start); });
    emitIf(Written,
           [&] { B.CreateAlignedStore(Last, Address, alignmentOf(*N)); });
  }
  Buffers.release(B);
}

SmallVector<SegmentEnd, 2> ChunkEmitter::run(Value *Length) {
  if (P.MayOverrun)
    return {runSearch(Length)};
  emitLoop(Length);
  BasicBlock *Latch = B.GetInsertBlock();
  SmallVector<SegmentEnd, 2> Ends;
  if (canSkipToExitingLane())
    Ends.push_back(skipToExitingLane());

  joinWaysOut(Latch);
  SegmentEnd End = {nullptr, nullptr, {}, nullptr};
  if (!ExitTests.empty()) {
    PHINode *Exited = B.CreatePHI(B.getInt1Ty(), ExitTests.size() + 1);
    for (BasicBlock *From : predecessors(Leave))
      Exited->addIncoming(B.getInt1(From != Latch), From);
    End.Exited = Exited;
  }
  if (End.Exited && Buffers.empty() && P.reduces())
    Ends.push_back(skipFinishing());
  End.Iterations = Index->Final;
  for (const Node *Phi : P.Phis)
    End.Phis.push_back(finalValueOf(*Phi, End.Iterations));
  writeBack();
  End.Block = B.GetInsertBlock();
  Ends.push_back(End);
  return Ends;
}

BasicBlock *bisheng::passValuesToExit(const Plan &P, SegmentExpander &First,
                                      const SegmentEnd &End, BasicBlock *From) {
  Loop &L = P.Cx.L;
  BasicBlock *Latch = L.getLoopLatch();
  BasicBlock *Exit = *find_if(successors(Latch),
                              [&](BasicBlock *BB) { return !L.contains(BB); });
  for (PHINode &Phi : Exit->phis()) {
    Value *Used = Phi.getIncomingValueForBlock(Latch);
    Value *Final = Used;
    if (AffineForm Form = P.FormsUsedAfter.lookup(Used))
      Final = First.valueAfter(
          {P.Cx.SE.getMinusSCEV(Form.Start, Form.Step), Form.Step},
          End.Iterations);
    for (auto [Carried, Next] : zip(L.getHeader()->phis(), End.Phis))
      if (Carried.getIncomingValueForBlock(Latch) == Used)
        Final = Next;
    Phi.addIncoming(Final, From);
  }
  return Exit;
}
