//===- EmitOperations.cpp - Arithmetic, in vectors and lane by lane -------===//

#include "bisheng-passes/Loop/Vectorize/Chunk.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Target/Selects.h"
#include "bisheng-passes/Target/VectorBuilder.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace bisheng;

Value *ChunkEmitter::emitOperation(const Node &N, ArrayRef<Value *> Operands,
                                   Type *Ty) {
  if (N.opcode() == Node::HighProduct)
    return B.highProduct(Operands[0], Operands[1], Operands[2]);
  if (N.opcode() == Node::Lookup)
    return B.lookUp(Operands[1], Operands[0]);
  Instruction *I = nullptr;
  if (N.intrinsic()) {
    I = B.CreateIntrinsic(Ty, N.intrinsic(), Operands);
    if (choosesByTest(*I))
      keepBranchless(*I);
  } else if (N.opcode() == Instruction::Call ||
             N.opcode() == Instruction::GetElementPtr) {
    I = N.Origin->clone();
    for (auto [K, Operand] : enumerate(Operands))
      I->setOperand(K, Operand);
    I->dropUBImplyingAttrsAndMetadata();
  } else if (Instruction::isBinaryOp(N.opcode())) {
    I = BinaryOperator::Create(Instruction::BinaryOps(N.opcode()), Operands[0],
                               Operands[1]);
  } else if (Instruction::isCast(N.opcode())) {
    I = CastInst::Create(Instruction::CastOps(N.opcode()), Operands[0], Ty);
  } else if (N.opcode() == Instruction::Select) {
    I = SelectInst::Create(Operands[0], Operands[1], Operands[2]);
    if (!N.operation().WasBranch)
      keepBranchless(*I);
  } else if (N.opcode() == Instruction::FNeg) {
    I = UnaryOperator::CreateFNeg(Operands[0]);
  } else if (N.opcode() == Instruction::Freeze) {
    I = new FreezeInst(Operands[0]);
  } else {
    I = CmpInst::Create(Instruction::OtherOps(N.opcode()), N.predicate(),
                        Operands[0], Operands[1]);
  }
  if (N.Origin)
    I->copyIRFlags(N.Origin);
  return I->getParent() ? I : B.Insert(I);
}

Value *ChunkEmitter::emitField(const Node &N) {
  const Node *Wide = N.Operands[0];
  if (!N.transposes())
    return B.deinterleave(vectorOf(Wide), N.shuffle().FieldIndex,
                          Wide->Width / N.Width);
  if (!Columns.contains(Wide))
    Columns[Wide] = B.transpose(Rows.lookup(Wide));
  return Columns[Wide][N.shuffle().FieldIndex];
}

Value *ChunkEmitter::emitInterleave(const Node &N) {
  auto Fields = map_to_vector(N.Operands, [&](Node *F) { return vectorOf(F); });
  if (N.transposes())
    return B.joined(Rows[&N] = B.transpose(Fields));
  unsigned Length = Lanes * N.Operands.front()->Width;
  if (all_equal(Fields))
    return B.CreateShuffleVector(Fields.front(),
                                 createReplicatedMask(Fields.size(), Length));
  auto SideBySide = [&](ArrayRef<Value *> Parts) {
    return B.CreateShuffleVector(B.joined(Parts),
                                 createInterleaveMask(Length, Parts.size()));
  };
  if (P.Cx.Target.HasStructuredAccesses || Fields.size() != 4 ||
      !N.Ty->isIntegerTy(8))
    return SideBySide(Fields);
  // Each step is one instruction. The back end finds them only in this form.
  auto Pair = [&](unsigned First) {
    return B.CreateBitCast(
        B.CreateFreeze(SideBySide(ArrayRef(Fields).slice(First, 2))),
        FixedVectorType::get(B.getInt16Ty(), Length));
  };
  return B.CreateBitCast(SideBySide({Pair(0), Pair(2)}),
                         vectorType(N.Ty, N.Width));
}

Value *ChunkEmitter::emitVector(const Node &N) {
  switch (N.Kind) {
  case Node::Operation: {
    if (N.operation().OfHalves && Lanes * N.Width % 4 == 0) {
      Value *Factor = B.CreateAnd(vectorOf(N.Operands[1]), UINT16_MAX);
      return B.sumPairsOfProducts(vectorOf(N.Operands[0]), Factor);
    }
    SmallVector<Value *, 3> Operands;
    for (auto [K, Operand] : enumerate(N.Operands))
      Operands.push_back(isScalarOperand(N, K) ? uniformOf(Operand)
                                               : vectorOf(Operand));
    return emitOperation(N, Operands, vectorType(N.Ty, N.Width));
  }
  case Node::Load:
    return N.access().Packed ? emitPackedLoad(N) : emitVectorLoad(N);
  case Node::Store:
    N.access().Packed ? emitPackedStore(N) : emitVectorStore(N);
    return nullptr;
  case Node::Field:
    return emitField(N);
  case Node::Interleave:
    return emitInterleave(N);
  case Node::Carried: {
    // These keep their own state.
    if (N.next()->Kind == Node::Selection || N.next()->Kind == Node::Counter ||
        N.next()->isReduction())
      return nullptr;
    Variable &Previous = addVariable(&N, splatStartOf(N));
    Previous.Next = vectorOf(N.next());
    unsigned Count = Lanes * N.Width;
    return B.CreateShuffleVector(Previous.Now, Previous.Next,
                                 createSequentialMask(Count - 1, Count, 0));
  }
  case Node::Scan:
    return emitScan(N);
  case Node::Latest:
    return emitLatest(N);
  case Node::Selection:
    emitSelection(N);
    return nullptr;
  case Node::Counter:
    emitCounter(N);
    return nullptr;
  case Node::Invariant:
  case Node::Affine:
  case Node::Exit:
    break;
  }
  llvm_unreachable("emitStep() handles the other kinds");
}

Value *ChunkEmitter::emitLane(const Node &N, unsigned Lane) {
  if (N.Kind == Node::Carried)
    return Lane ? laneOf(N.next(), Lane - 1) : addVariable(&N, startOf(N)).Now;
  if (N.Origin)
    B.SetCurrentDebugLocation(N.Origin->getDebugLoc());
  SmallVector<Value *, 3> Operands =
      map_to_vector<3>(N.Operands, [&](Node *Op) { return laneOf(Op, Lane); });
  if (N.Kind == Node::Operation)
    return emitOperation(N, Operands, N.Ty);
  Value *Address = N.form() ? addressOfLane(N, Lane) : Operands.back();
  if (N.access().PrivateCopies)
    Address = privateAddress(N, Address, Lane);
  if (N.Kind == Node::Store)
    return B.CreateAlignedStore(Operands.front(), Address, alignmentOf(N));
  return B.CreateAlignedLoad(N.Ty, Address, alignmentOf(N));
}

void ChunkEmitter::emitLanes(ArrayRef<Node *> Run, unsigned Lane) {
  for (const Node *N : Run) {
    Value *V = emitLane(*N, Lane);
    LaneValues[{N, Lane}] = V;
  }
}

void ChunkEmitter::emitGuardedLane(ArrayRef<Node *> Run, const Node *Mask,
                                   unsigned Lane) {
  // Lanes are remembered, so they are taken out where all later code sees them.
  for (const Node *N : Run)
    for (const Node *Operand : N->Operands)
      if (!is_contained(Run, Operand))
        laneOf(Operand, Lane);
  Value *Wanted = laneOf(Mask, Lane);
  BasicBlock *Skipped = B.GetInsertBlock();
  BasicBlock *Body = nullptr;
  emitIf(Wanted, [&] {
    Body = B.GetInsertBlock();
    emitLanes(Run, Lane);
  });
  for (const Node *N : Run) {
    if (all_of(N->Users, [&](Node *User) { return is_contained(Run, User); }))
      continue;
    PHINode *Merged = B.CreatePHI(N->Ty, 2);
    Merged->addIncoming(LaneValues[{N, Lane}], Body);
    Merged->addIncoming(PoisonValue::get(N->Ty), Skipped);
    LaneValues[{N, Lane}] = Merged;
  }
}

void ChunkEmitter::emitScalarStep(ArrayRef<Node *> Step) {
  // An operation whose users all wait for one mask may as well wait with them.
  SmallDenseMap<const Node *, const Node *> Guards;
  for (const Node *N : reverse(Step)) {
    const Node *Guard = N->Mask;
    if (!Guard && N->Kind == Node::Operation) {
      Guard = Guards.lookup(N->Users.front());
      if (!Guard || Guard->Position >= N->Position ||
          any_of(N->Users, [&](Node *U) { return Guards.lookup(U) != Guard; }))
        Guard = nullptr;
    }
    Guards[N] = Guard;
  }

  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    for (ArrayRef<Node *> Rest = Step; !Rest.empty();) {
      const Node *Guard = Guards[Rest.front()];
      ArrayRef<Node *> Run =
          Rest.take_while([&](Node *N) { return Guards[N] == Guard; });
      Rest = Rest.drop_front(Run.size());
      if (Guard)
        emitGuardedLane(Run, Guard, Lane);
      else
        emitLanes(Run, Lane);
    }
}
