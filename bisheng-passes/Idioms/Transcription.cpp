//===- Transcription.cpp - What the back end would make of the code -------===//
//
// The price to beat is that of the instructions as they are written, but for
// the few idioms that the back end finds by itself. A mistake here costs speed
// and never a wrong result: these operations are priced and not emitted.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Operations.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng::idioms;

unsigned bisheng::idioms::registerBitsOf(const Value *V) {
  const auto *Compare = dyn_cast<CmpInst>(V);
  unsigned Bits = bitsOf(Compare ? Compare->getOperand(0) : V);
  // Pointers have no size here.
  return Bits ? bit_ceil(std::clamp(Bits, 8U, 64U)) : 64;
}

Op Machine::transcribe(Value *V, const InstructionSet &Inside, const Loop *L,
                       unsigned Lanes) {
  if (Op Found = Transcribed.lookup(V))
    return Found;
  unsigned Bits = registerBitsOf(V);
  auto *I = dyn_cast<Instruction>(V);
  Op Result = input(V, Bits, Lanes);
  if (const APInt *C; match(V, m_APInt(C)))
    Result = constant(C->getSExtValue(), Bits, Lanes);
  else if (L && L->isLoopInvariant(V))
    Result = splat(Result, Lanes);
  else if (I && Inside.contains(I))
    Result = transcribeInstruction(
        *I,
        [&](unsigned K) {
          return transcribe(I->getOperand(K), Inside, L, Lanes);
        },
        Lanes);
  return Transcribed[V] = Result;
}

static Idiom plainIdiomOf(const Instruction &I) {
  if (const auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I))
    return withSign(ICmpInst::isLT(Extreme->getPredicate()) ? Idiom::SMin
                                                            : Idiom::SMax,
                    Extreme->isSigned());
  if (const auto *Compare = dyn_cast<ICmpInst>(&I))
    return Compare->isEquality() ? Idiom::Equal
                                 : withSign(Idiom::SLess, Compare->isSigned());
  switch (I.getOpcode()) {
  case Instruction::Add:
    return Idiom::Add;
  case Instruction::Sub:
    return Idiom::Sub;
  case Instruction::Mul:
    return Idiom::Mul;
  case Instruction::Shl:
    return Idiom::Shl;
  case Instruction::AShr:
  case Instruction::LShr:
    return withSign(Idiom::SShr, I.getOpcode() == Instruction::AShr);
  case Instruction::SDiv:
  case Instruction::UDiv:
    return withSign(Idiom::SDiv, I.getOpcode() == Instruction::SDiv);
  case Instruction::And:
    return Idiom::And;
  case Instruction::Or:
    return Idiom::Or;
  default:
    return Idiom::Xor;
  }
}

static bool isShiftBy(Op X, Wide Amount) {
  return X->is({Idiom::SShr, Idiom::UShr}) && (*X)[1]->Id == Idiom::Constant &&
         (*X)[1]->Immediate == Amount;
}

/// Of \p X, truncated to \p Bits, if it is clamped to that width.
static Op asSaturation(Machine &M, Op X, unsigned Bits) {
  Range Limits = Range::ofLane(X->Bits, true);
  bool HasUnsignedLimit = false;
  for (; X->is({Idiom::SMin, Idiom::UMin, Idiom::SMax}) &&
         (*X)[1]->Id == Idiom::Constant;
       X = (*X)[0]) {
    (X->Id == Idiom::SMax ? Limits.Lo : Limits.Hi) = (*X)[1]->Immediate;
    HasUnsignedLimit |= X->Id == Idiom::UMin;
  }
  if (Limits.Hi == Range::ofLane(Bits, true).Hi && isShiftBy(X, Bits - 1) &&
      (*X)[0]->Id == Idiom::Mul)
    if (Op Y = (*(*X)[0])[0], Z = (*(*X)[0])[1]; Y->isExtend() && Z->isExtend())
      return M.make(Idiom::SatMulHigh, Bits, {(*Y)[0], (*Z)[0]});
  for (bool Signed : {false, true})
    if (Limits.fits(Bits, Signed) &&
        Limits.contains(Range::ofLane(Bits, Signed)))
      return M.make(Signed ? Idiom::SSatNarrow : Idiom::SUSatNarrow, Bits, X);
  return HasUnsignedLimit && Limits.Hi == Range::ofLane(Bits, false).Hi
             ? M.make(Idiom::USatNarrow, Bits, X)
             : nullptr;
}

/// Likewise if it is an average, or a rounded shift.
static Op asRounding(Machine &M, Op X, unsigned Bits) {
  if (!X->is({Idiom::SShr, Idiom::UShr}) || (*X)[0]->Id != Idiom::Add)
    return nullptr;
  Op Y = (*(*X)[0])[0], Z = (*(*X)[0])[1];
  Wide Amount = (*X)[1]->Immediate;
  if (Y->Id == Idiom::Add && (*Y)[1]->Immediate == 1 && Amount == 1)
    Y = (*Y)[0];
  if (Amount == 1 && Y->isExtend() && Z->Id == Y->Id)
    return M.make(Idiom::UAverage, Bits, {(*Y)[0], (*Z)[0]});
  bool Rounds =
      Amount > 0 && Amount <= Bits && Z->Immediate == powerOfTwo(Amount - 1);
  return Rounds ? M.make(Idiom::RoundShiftNarrow, Bits, Y, Amount) : nullptr;
}

/// Of \p X + \p Y, if that is (a >> 1) + (b >> 1) + (a & b & 1).
static Op asAverageOfHalves(Machine &M, Op X, Op Y) {
  if (X->Id != Idiom::Add || !isShiftBy((*X)[0], 1) || !isShiftBy((*X)[1], 1) ||
      Y->Id != Idiom::And || (*Y)[0]->Id != Idiom::And)
    return nullptr;
  return M.make(Idiom::UHalvingAdd, X->Bits, {(*(*X)[0])[0], (*(*X)[1])[0]});
}

Op Machine::transcribeInstruction(Instruction &I,
                                  function_ref<Op(unsigned)> Operand,
                                  unsigned Lanes) {
  unsigned Bits = bitsOf(&I);
  Op X = Operand(0);
  if (isa<CastInst>(I) && bitsOf(I.getOperand(0)) == 1) {
    X = make(Idiom::MaskToInt, Bits, resizeMask(X, Bits));
    return isa<SExtInst>(I)
               ? X
               : make(Idiom::And, Bits, {X, constant(1, Bits, Lanes)});
  }
  if (isa<TruncInst>(I) && X->Bits == 2 * Bits)
    for (auto *As : {asSaturation, asRounding})
      if (Op Narrowed = As(*this, X, Bits))
        return Narrowed;
  if (isa<CastInst>(I))
    return resize(X, Bits, isa<SExtInst>(I));
  if (match(&I, m_Intrinsic<Intrinsic::abs>()))
    return make(Idiom::Abs, Bits, X);
  Op Y = Operand(1);
  if (isa<SelectInst>(I) && Bits > 1)
    return make(Idiom::Select, Bits, {resizeMask(X, Bits), Y, Operand(2)});
  if (isa<SelectInst>(I))
    return make(Idiom::SelectMask, X->Bits, {X, Y, Operand(2)});
  if (auto *Saturating = dyn_cast<SaturatingInst>(&I)) {
    bool Adds = Saturating->getBinaryOp() == Instruction::Add;
    if (Op Direct = make(withSign(Adds ? Idiom::SSatAdd : Idiom::SSatSub,
                                  Saturating->isSigned()),
                         Bits, {X, Y}))
      return Direct;
    return make(Idiom::Select, Bits, {make(Idiom::Add, Bits, {X, Y}), X, Y});
  }
  if (Op Average =
          isa<AddOperator>(I) ? asAverageOfHalves(*this, X, Y) : nullptr)
    return Average;
  return make(plainIdiomOf(I), X->Bits, {X, Y});
}
