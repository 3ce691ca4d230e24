//===- Emitter.cpp - From operations to instructions ----------------------===//
//
// Nothing that we emit carries a flag such as nsw, so it is poison only where
// its inputs are.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Operations.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace bisheng::idioms;

Type *Emitter::typeOf(unsigned Bits, unsigned Lanes) {
  Type *Lane = B.getIntNTy(Bits);
  return Lanes == 1 ? Lane : FixedVectorType::get(Lane, Lanes);
}

Value *Emitter::slice(Value *V, unsigned First, unsigned Count) {
  unsigned Lanes = lanesOf(V);
  if (Count == Lanes)
    return V;
  SmallVector<int> Mask;
  for (unsigned Lane = First; Lane < First + Count; ++Lane)
    Mask.push_back(Lane < Lanes ? Lane : Lanes + Lane % Lanes);
  if (Count < Lanes)
    return B.CreateShuffleVector(V, Mask);
  return B.CreateShuffleVector(V, Constant::getNullValue(V->getType()), Mask);
}

Value *Emitter::emitPlain(Op O, unsigned Lanes, ArrayRef<Value *> In) {
  Type *Ty = typeOf(O->Bits, Lanes);
  auto Call = [&](Intrinsic::ID Id, Value *X, Value *Y) {
    return B.CreateBinaryIntrinsic(Id, X, Y);
  };
  auto Clamp = [&](bool Signed) {
    auto [Lo, Hi] = Range::ofLane(O->Bits, Signed);
    Type *From = In[0]->getType();
    Value *X = Call(Intrinsic::smax, In[0], ConstantInt::getSigned(From, Lo));
    X = Call(Intrinsic::smin, X, ConstantInt::getSigned(From, Hi));
    return B.CreateTrunc(X, Ty);
  };
  auto Distance = [&](Intrinsic::ID Max, Intrinsic::ID Min) {
    Value *Greater = Call(Max, In[0], In[1]);
    return B.CreateSub(Greater, Call(Min, In[0], In[1]));
  };
  static constexpr std::pair<Idiom, Instruction::BinaryOps> Operators[] = {
      {Idiom::Add, Instruction::Add},   {Idiom::Sub, Instruction::Sub},
      {Idiom::Mul, Instruction::Mul},   {Idiom::SDiv, Instruction::SDiv},
      {Idiom::UDiv, Instruction::UDiv}, {Idiom::Shl, Instruction::Shl},
      {Idiom::SShr, Instruction::AShr}, {Idiom::UShr, Instruction::LShr},
      {Idiom::And, Instruction::And},   {Idiom::Or, Instruction::Or},
      {Idiom::Xor, Instruction::Xor}};
  for (auto [Id, Opcode] : Operators)
    if (O->Id == Id)
      return B.CreateBinOp(Opcode, In[0], In[1]);
  static constexpr std::pair<Idiom, Intrinsic::ID> Intrinsics[] = {
      {Idiom::SMin, Intrinsic::smin},
      {Idiom::UMin, Intrinsic::umin},
      {Idiom::SMax, Intrinsic::smax},
      {Idiom::UMax, Intrinsic::umax},
      {Idiom::SSatAdd, Intrinsic::sadd_sat},
      {Idiom::USatAdd, Intrinsic::uadd_sat},
      {Idiom::SSatSub, Intrinsic::ssub_sat},
      {Idiom::USatSub, Intrinsic::usub_sat}};
  for (auto [Id, Callee] : Intrinsics)
    if (O->Id == Id)
      return Call(Callee, In[0], In[1]);

  switch (O->Id) {
  case Idiom::Input:
    return O->Val;
  case Idiom::Constant:
    return ConstantInt::getSigned(Ty, O->Immediate);
  case Idiom::Splat:
    return B.CreateVectorSplat(Lanes, In[0]);
  case Idiom::Abs:
    return Call(Intrinsic::abs, In[0], B.getFalse());
  case Idiom::SExtend:
  case Idiom::MaskToInt:
    return B.CreateSExt(In[0], Ty);
  case Idiom::UExtend:
    return B.CreateZExt(In[0], Ty);
  case Idiom::Truncate:
    return B.CreateTrunc(In[0], Ty);
  case Idiom::Equal:
    return B.CreateICmpEQ(In[0], In[1]);
  case Idiom::SLess:
    return B.CreateICmpSLT(In[0], In[1]);
  case Idiom::ULess:
    return B.CreateICmpULT(In[0], In[1]);
  case Idiom::Select:
    return B.CreateSelect(In[0], In[1], In[2]);
  case Idiom::SelectMask: {
    auto Truth = [&](unsigned K) {
      return (*O)[K]->Id == Idiom::Constant
                 ? ConstantInt::getBool(In[0]->getType(), (*O)[K]->Immediate)
                 : In[K];
    };
    return B.CreateSelect(In[0], Truth(1), Truth(2));
  }
  case Idiom::WidenMask:
  case Idiom::NarrowMask:
    return In[0];
  case Idiom::SSatNarrow:
  case Idiom::SUSatNarrow:
    return Clamp(O->Id == Idiom::SSatNarrow);
  case Idiom::SAbsDiff:
    return Distance(Intrinsic::smax, Intrinsic::smin);
  case Idiom::UAbsDiff:
    return Distance(Intrinsic::umax, Intrinsic::umin);
  default:
    llvm_unreachable("the table gives this idiom an intrinsic");
  }
}

/// The table names the 128-bit form of an x86 intrinsic.
static std::string x86Name(StringRef Name, unsigned LaneBits, unsigned Size) {
  std::string Full = Name.str();
  if (Size == 256) {
    Name.consume_back(".128");
    Full = ("avx2." + Name.split('.').second).str();
  }
  if (Name.ends_with("."))
    Full += LaneBits == 8 ? 'b' : 'w';
  return "llvm.x86." + Full;
}

/// Calls \p O's intrinsic on one register of each operand.
Value *Emitter::call(Op O, unsigned Lanes, SmallVector<Value *, 3> In) {
  StringRef Name = Unit.lowering(O->Id).Intrinsic;
  unsigned Size = O->Bits * Lanes;
  Type *Ty = typeOf(O->Bits, Lanes);
  if (O->Immediate)
    In.push_back(Unit.is(ISA::AArch64)
                     ? B.getInt32(O->Immediate)
                     : ConstantInt::getSigned(In[0]->getType(), -O->Immediate));
  std::string Full = Unit.is(ISA::X86)   ? x86Name(Name, O->Bits, Size)
                     : Unit.is(ISA::Arm) ? ("llvm.arm.neon." + Name).str()
                                         : ("llvm.aarch64.neon." + Name).str();
  Type *Returned = O->Id == Idiom::SumDistances ? typeOf(64, Size / 64) : Ty;
  return B.CreateBitCast(
      B.CreateIntrinsic(Returned, Intrinsic::lookupIntrinsicID(Full), In), Ty);
}

/// Returns \p O's result, a register's worth at a time. A dot product with a
/// \p Total adds all of them to it instead.
SmallVector<Value *> Emitter::emitInRegisters(Op O, Value *Total) {
  unsigned Size = std::max(O->size(), (*O)[0]->size());
  bool HasHalfForm = Unit.isNeon() && shapeOf(O->Id) != Shape::Narrow &&
                     shapeOf(O->Id) != Shape::Long;
  unsigned Register =
      std::clamp(Size, HasHalfForm ? 64U : 128U, Unit.RegisterBits);
  auto LanesOf = [&](Op X) { return X->Lanes * Register / Size; };

  SmallVector<Value *> Results;
  for (unsigned K = 0; K * Register < Size; ++K) {
    SmallVector<Value *, 3> In;
    if (O->isDot())
      In.push_back(Total ? Total
                         : Constant::getNullValue(typeOf(32, LanesOf(O))));
    for (Op Operand : O->Operands) {
      Value *Whole = emitPadded(Operand);
      unsigned Lanes = LanesOf(Operand);
      In.push_back(Lanes < Operand->Lanes ? slice(Whole, K * Lanes, Lanes)
                                          : resized(Whole, Lanes));
    }
    Value *Result = call(O, LanesOf(O), In);
    if (Total)
      Total = Result;
    else
      Results.push_back(Result);
  }
  return Total ? SmallVector<Value *>{Total} : Results;
}

/// NEON keeps a vector of under 64 bits in wider lanes, and converts it at each
/// use. So we pad such vectors, from their loads to their stores.
unsigned Emitter::paddedLanes(Op O) const {
  return Unit.isNeon() && O->Lanes > 1 && O->Id != Idiom::AddParts
             ? std::max(O->Lanes, 64 / O->Bits)
             : O->Lanes;
}

/// The first \p Lanes of \p V, with poison for those that it lacks.
Value *Emitter::resized(Value *V, unsigned Lanes) {
  unsigned Kept = std::min(lanesOf(V), Lanes);
  if (lanesOf(V) == Lanes)
    return V;
  if (Value *Scalar = isa<Constant>(V) ? getSplatValue(V) : nullptr)
    return B.CreateVectorSplat(Lanes, Scalar);
  return B.CreateShuffleVector(V, createSequentialMask(0, Kept, Lanes - Kept));
}

/// Whether \p O moves a value to the upper half of its lanes, or further.
static bool fillsUpperHalf(Op O) {
  return O->Id == Idiom::Shl && O->size() >= 128 &&
         (*O)[0]->Id == Idiom::UExtend && (*O)[1]->Id == Idiom::Constant &&
         2 * (*O)[1]->Immediate >= O->Bits;
}

/// Interleaves with zeros, as large Arm cores shift at half the rate.
Value *Emitter::emitInUpperHalf(Op O) {
  Value *Half =
      B.CreateShl(emit((*(*O)[0])[0]), (*O)[1]->Immediate - O->Bits / 2);
  return B.CreateBitCast(
      B.CreateShuffleVector(Constant::getNullValue(Half->getType()), Half,
                            createInterleaveMask(O->Lanes, 2)),
      typeOf(O->Bits, O->Lanes));
}

Value *Emitter::emitPadded(Op O) {
  if (Value *Known = Emitted.lookup(O))
    return Known;
  Value *Result;
  unsigned Lanes = paddedLanes(O);
  if (O->Id == Idiom::AddParts) {
    Result = accumulate(nullptr, (*O)[0], O->Lanes);
  } else if (Unit.isNeon() && fillsUpperHalf(O)) {
    Result = emitInUpperHalf(O);
  } else if (usesIntrinsic(O)) {
    SmallVector<Value *> Parts = emitInRegisters(O);
    Result = Parts.size() == 1 ? Parts[0] : concatenateVectors(B, Parts);
  } else {
    IRBuilderBase::InsertPointGuard Guard(B);
    if (O->Id == Idiom::Splat && L->getLoopPredecessor() &&
        isa<BranchInst>(L->getLoopPredecessor()->getTerminator()))
      B.SetInsertPoint(L->getLoopPredecessor()->getTerminator());
    for (Op Operand : O->Operands)
      Lanes = std::max(Lanes, paddedLanes(Operand));
    SmallVector<Value *, 3> In;
    for (Op Operand : O->Operands)
      In.push_back(
          resized(emitPadded(Operand), Operand->Lanes > 1 ? Lanes : 1));
    // For p + (p >> 8), the back end would multiply again rather than use usra.
    for (unsigned K : {0, 1})
      if (O->Id == Idiom::Add &&
          (*O)[K]->is({Idiom::SMulLong, Idiom::UMulLong}) &&
          is_contained((*O)[1 - K]->Operands, (*O)[K]))
        In[K] = B.CreateFreeze(In[K]);
    Result = emitPlain(O, Lanes, In);
  }
  return Emitted[O] = resized(Result, paddedLanes(O));
}

Value *Emitter::emit(Op O, bool IsStored) {
  if (O->Id == Idiom::Input)
    return O->Val;
  Value *Padded = emitPadded(O);
  if (!IsStored || lanesOf(Padded) == O->Lanes)
    return resized(Padded, O->Lanes);
  Value *Words = B.CreateBitCast(Padded, typeOf(O->size(), 64 / O->size()));
  return B.CreateBitCast(B.CreateExtractElement(Words, uint64_t(0)),
                         typeOf(O->Bits, O->Lanes));
}

Value *Emitter::accumulate(Value *Total, Op O, unsigned Lanes, bool Subtracts) {
  bool FillsTotal = std::min(O->size(), Unit.RegisterBits) == Lanes * O->Bits &&
                    O->size() >= (O->isDot() ? 64 : 128);
  if (O->isDot() && Total && !Subtracts && FillsTotal)
    return emitInRegisters(O, Total)[0];

  // Only a whole register of a result can be folded into the addition.
  SmallVector<Value *> Parts;
  if (FillsTotal && shapeOf(O->Id) != Shape::Narrow && usesIntrinsic(O) &&
      !Emitted.contains(O))
    Parts = emitInRegisters(O);
  else
    for (unsigned First = 0; First < O->Lanes; First += Lanes)
      Parts.push_back(slice(emit(O), First, Lanes));
  for (Value *Part : Parts) {
    if (!Total)
      Total = Subtracts ? B.CreateNeg(Part) : Part;
    else
      Total = Subtracts ? B.CreateSub(Total, Part) : B.CreateAdd(Total, Part);
  }
  return Total;
}

unsigned bisheng::idioms::laneOperandsOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return !Call ? I.getNumOperands()
               : Call->arg_size() - (Call->getIntrinsicID() == Intrinsic::abs);
}

Value *bisheng::idioms::copyWithOperands(IRBuilderBase &B, Instruction &I,
                                         ArrayRef<Value *> Operands) {
  Type *Ty =
      Operands.back()->getType()->getWithNewType(I.getType()->getScalarType());
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return B.CreateIntrinsic(
        Ty, Call->getIntrinsicID(),
        {Operands[0], Operands.size() > 1 ? Operands[1] : I.getOperand(1)});
  Instruction *Copy = I.clone();
  Copy->mutateType(Ty);
  Copy->dropUnknownNonDebugMetadata();
  for (auto [K, Operand] : enumerate(Operands))
    Copy->setOperand(K, Operand);
  return B.Insert(Copy);
}
