//===- Lifter.cpp - From instructions to terms ----------------------------===//

#include "bisheng-passes/Idioms/Lifter.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng::idioms;

static constexpr unsigned MaxInvariantsOpened = 48;
/// A product of more bits becomes a leaf, well before the algebra overflows.
static constexpr unsigned MaxProductBits = 100;

bool bisheng::idioms::hasIntegerLanes(Type *Ty) {
  auto *Vector = dyn_cast<FixedVectorType>(Ty);
  return Ty->isIntOrIntVectorTy() &&
         is_contained(LaneWidths, Ty->getScalarSizeInBits()) &&
         (Ty->isIntegerTy() || (Vector && Vector->getNumElements() > 1 &&
                                isPowerOf2_32(Vector->getNumElements())));
}

/// Whether \p V is the same in each lane and in each iteration of \p L.
static bool isUniform(const Value *V, const Loop *L) {
  if (V->getType()->isVectorTy() && !(V = getSplatValue(V)))
    return false;
  return isa<ConstantInt>(V) || (L && L->isLoopInvariant(V));
}

bool bisheng::idioms::isLiftable(const Value *V, const Loop *L) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return false;
  auto HasLanes = [](const Value *Operand) {
    Type *Ty = Operand->getType();
    return hasIntegerLanes(Ty->isIntOrIntVectorTy(1) ? Ty->getWithNewBitWidth(8)
                                                     : Ty);
  };
  bool IsNumber = hasIntegerLanes(I->getType());
  const APInt *Divisor;
  switch (I->getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    return IsNumber;
  case Instruction::SDiv:
  case Instruction::UDiv:
    return IsNumber && match(I->getOperand(1), m_APInt(Divisor)) &&
           Divisor->isStrictlyPositive();
  case Instruction::And:
  case Instruction::Or:
  case Instruction::Xor:
    return HasLanes(I);
  case Instruction::Select:
    return HasLanes(I) &&
           (I->getOperand(0)->getType()->isVectorTy() ||
            !I->getType()->isVectorTy() || isUniform(I->getOperand(0), L));
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::Trunc:
    return IsNumber && HasLanes(I->getOperand(0));
  case Instruction::ICmp:
    return hasIntegerLanes(I->getOperand(0)->getType());
  default:
    return IsNumber && (isa<MinMaxIntrinsic, SaturatingInst>(I) ||
                        match(I, m_Intrinsic<Intrinsic::abs>()));
  }
}

bool bisheng::idioms::collectInputs(ArrayRef<Value *> Roots, const Loop *L,
                                    const BasicBlock *Block, size_t Limit,
                                    InstructionSet &Found) {
  for (Value *Root : Roots) {
    auto *I = dyn_cast<Instruction>(Root);
    if (!I || I->getParent() != Block || Found.contains(I) || !isLiftable(I, L))
      continue;
    // The depth counts against the limit too, before anything is found.
    if (Found.size() >= Limit ||
        !collectInputs(SmallVector<Value *>(I->operand_values()), L, Block,
                       Limit - 1, Found))
      return false;
    Found.insert(I);
  }
  return true;
}

/// Whether the program reads \p V as signed. Either answer is correct, but
/// terms are only found equal if it is the one that the source had.
static bool looksSigned(const Value *V, unsigned Depth = 0) {
  constexpr unsigned MaxUsers = 16, MaxDepth = 2;
  // A constant's users are anywhere in the module, if they are listed at all.
  if (isa<Constant>(V))
    return bitsOf(V) >= 32;
  int Votes = 0;
  unsigned Seen = 0;
  for (const User *U : V->users()) {
    if (++Seen > MaxUsers)
      break;
    if (isa<SExtInst, ZExtInst>(U))
      Votes += isa<SExtInst>(U) ? 4 : cast<ZExtInst>(U)->hasNonNeg() ? 0 : -4;
    else if (const auto *Compare = dyn_cast<ICmpInst>(U))
      Votes += 3 * Compare->isSigned() - 2 * Compare->isUnsigned();
    else if (const auto *Extreme = dyn_cast<MinMaxIntrinsic>(U))
      Votes += Extreme->isSigned() ? 3 : -2;
    else if (match(U, m_Shr(m_Specific(V), m_Value())))
      Votes += isa<AShrOperator>(U) ? 3 : -2;
    else if (match(U, m_Intrinsic<Intrinsic::abs>()))
      Votes += 3;
    else if (isa<OverflowingBinaryOperator>(U))
      Votes += cast<OverflowingBinaryOperator>(U)->hasNoSignedWrap();
    else if (Depth < MaxDepth && match(U, m_Xor(m_Value(), m_Value())))
      Votes += looksSigned(U, Depth + 1) ? 1 : -1;
  }
  return Votes ? Votes > 0 : bitsOf(V) >= 32;
}

const Term *Lifter::liftLeaf(Value *V, bool IsInvariant) {
  unsigned Bits = bitsOf(V);
  bool Signed = Bits > 1 && looksSigned(V);
  Range Bounds = Range::ofLane(Bits, Signed);
  if (isa<Instruction, Constant>(V)) {
    KnownBits Known = computeKnownBits(V, DL);
    unsigned Significant = ComputeMaxSignificantBits(V, DL);
    if (Known.isNonNegative() && Bits > 1)
      Bounds = {0, Known.getMaxValue().getZExtValue()};
    else if (Significant < Bits)
      Bounds = Range::ofLane(Significant, Signed = true);
  }
  return A.leaf(V, Signed, Bounds, IsInvariant);
}

static bool mayBend(const Term *T) {
  if (T->IsInvariant)
    return false;
  if (is_contained({Term::Sum, Term::And, Term::Or, Term::Xor}, T->Kind))
    return T->Operands.size() > 1 && !(*T)[1]->isConstant();
  return T->Kind == Term::Select || T->Kind == Term::Quotient;
}

/// What \p T means, modulo 2^Bits.
static const Term *normalize(Algebra &A, const Term *T, unsigned Bits) {
  bool IsLayer = T->Kind == Term::Fits || T->Kind == Term::Wrap;
  const Term *Core = IsLayer ? (*T)[0] : T;
  if (T->Kind == Term::Wrap)
    Bits = std::min<unsigned>(Bits, T->Number);
  const Term *Meant = recognizeIdentities(A, Core, Bits);
  if (Meant == Core && mayBend(Core))
    Meant = recognizePiecewise(A, Core, Bits);
  if (Meant == Core && Core->Kind == Term::Select)
    Meant = recognizeOverflowTests(A, Core, Bits);
  if (Meant == Core)
    return T;
  if (!IsLayer || !T->Bounds.fits(Bits))
    return Meant;
  return A.fits(A.wrap(Meant, Bits, T->Bounds.Lo < 0), T->Bounds);
}

const Term *Lifter::lift(Value *V) {
  if (const Term *Known = Lifted.lookup(V))
    return Known;
  const Term *T = liftValue(V);
  return Lifted[V] = T;
}

const Term *Lifter::liftValue(Value *V) {
  unsigned Bits = bitsOf(V);
  if (const APInt *C; match(V, m_APInt(C)))
    return A.constant(Bits == 1 ? C->isOne() : C->getSExtValue());
  bool IsInvariant = L && isUniform(V, L);
  if (IsInvariant && V->getType()->isVectorTy())
    return lift(getSplatValue(V));

  auto *I = dyn_cast<Instruction>(V);
  bool IsHoisted = I && L && !L->contains(I) && isLiftable(I, L) &&
                   ++InvariantsOpened <= MaxInvariantsOpened;
  const Term *T =
      IsHoisted || (I && Inside.contains(I)) ? liftInstruction(*I) : nullptr;
  if (!T)
    return liftLeaf(V, IsInvariant);
  if (Bits == 1)
    return T;
  if (!isa<SExtInst, ZExtInst>(I))
    T = normalize(A, T, Bits);
  return T->Bounds.fits(Bits) ? T : A.wrap(T, Bits, looksSigned(V));
}

const Term *Lifter::amountOf(Instruction &Shift) {
  return A.fits(lift(Shift.getOperand(1)), {0, bitsOf(&Shift) - 1});
}

/// An add, a subtract, a multiply, a shift to the left or a disjoint or.
const Term *Lifter::liftArithmetic(Instruction &I) {
  unsigned Bits = bitsOf(&I);
  // Returns the exact result on the operands as Read gives them.
  auto Compute = [&](function_ref<const Term *(Value *)> Read) -> const Term * {
    const Term *X = Read(I.getOperand(0));
    if (I.getOpcode() == Instruction::Shl) {
      const Term *Amount = amountOf(I);
      return X->Bounds.bits() + Amount->Bounds.Hi > MaxProductBits
                 ? nullptr
                 : A.shlBy(X, Amount);
    }
    const Term *Y = Read(I.getOperand(1));
    if (I.getOpcode() == Instruction::Mul)
      return X->Bounds.bits() + Y->Bounds.bits() > MaxProductBits
                 ? nullptr
                 : A.product(X, Y);
    // A sum that has other uses stays whole, so that it is computed once.
    auto Opened = [&](const Term *T, unsigned K) {
      return I.getOperand(K)->hasOneUse() ? partsOf(T)
                                          : SmallVector<Part>{{T, 1}};
    };
    auto OffsetOf = [&](const Term *T, unsigned K) {
      return I.getOperand(K)->hasOneUse() ? T->offset() : 0;
    };
    Wide Sign = I.getOpcode() == Instruction::Sub ? -1 : 1;
    SmallVector<Part> Parts = Opened(X, 0);
    for (Part Each : Opened(Y, 1))
      Parts.push_back({Each.Of, Sign * Each.Factor});
    return A.sum(Parts, OffsetOf(X, 0) + Sign * OffsetOf(Y, 1));
  };

  bool IsSum =
      !is_contained({Instruction::Mul, Instruction::Shl}, I.getOpcode());
  const Term *Modular = Compute([&](Value *V) {
    const Term *T = lift(V);
    bool Unwraps = IsSum && T->Kind == Term::Wrap && T->Number == Bits &&
                   V->hasOneUse() && (*T)[0]->Bounds.bits() < MaxProductBits;
    return Unwraps ? (*T)[0] : T;
  });
  bool IsOr = I.getOpcode() == Instruction::Or;
  bool Signed = IsOr ? looksSigned(&I) : I.hasNoSignedWrap();
  if (!Modular || Modular->Bounds.fits(Bits, Signed) ||
      !(IsOr || Signed || I.hasNoUnsignedWrap()))
    return Modular;
  const Term *Exact = Compute([&](Value *V) { return lift(V, Signed); });
  return Exact ? A.fits(Exact, Range::ofLane(Bits, Signed)) : Modular;
}

const Term *Lifter::liftIntrinsic(Instruction &I) {
  auto Operand = [&](unsigned K, bool Signed) {
    return lift(I.getOperand(K), Signed);
  };
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I)) {
    const Term *X = Operand(0, Extreme->isSigned());
    return A.extreme(ICmpInst::isLT(Extreme->getPredicate()) ? Term::Min
                                                             : Term::Max,
                     X, Operand(1, Extreme->isSigned()));
  }
  if (auto *Saturating = dyn_cast<SaturatingInst>(&I)) {
    bool Signed = Saturating->isSigned();
    Wide Sign = Saturating->getBinaryOp() == Instruction::Sub ? -1 : 1;
    return A.clamp(
        A.sum({{Operand(0, Signed), 1}, {Operand(1, Signed), Sign}}, 0),
        Range::ofLane(bitsOf(&I), Signed));
  }
  const Term *T = A.abs(Operand(0, true));
  return match(I.getOperand(1), m_One())
             ? A.fits(T, Range::ofLane(bitsOf(&I), true))
             : T;
}

const Term *Lifter::liftCompare(Instruction &I) {
  auto &Compare = cast<ICmpInst>(I);
  CmpInst::Predicate Predicate = Compare.getPredicate();
  bool Signed = Compare.isEquality() ? lift(I.getOperand(0))->Bounds.Lo < 0
                                     : Compare.isSigned();
  const Term *X = lift(I.getOperand(0), Signed);
  const Term *Y = lift(I.getOperand(1), Signed);
  if (ICmpInst::isGT(Predicate) || ICmpInst::isLE(Predicate))
    std::swap(X, Y);
  const Term *T =
      A.compare(Compare.isEquality() ? Term::Equal : Term::Less, X, Y);
  bool IsInverse = Predicate == CmpInst::ICMP_NE ||
                   ICmpInst::isNonStrictPredicate(Predicate);
  return IsInverse ? A.select(T, A.constant(0), A.constant(1)) : T;
}

/// Logic on truth values is written with selects.
const Term *Lifter::liftLogic(Instruction &I) {
  const Term *X = lift(I.getOperand(0)), *Y = lift(I.getOperand(1));
  const Term *False = A.constant(0), *True = A.constant(1);
  bool IsTruth = bitsOf(&I) == 1;
  switch (I.getOpcode()) {
  case Instruction::And:
    return IsTruth ? A.select(X, Y, False) : A.bitwise(Term::And, X, Y);
  case Instruction::Or:
    return IsTruth ? A.select(X, True, Y) : A.bitwise(Term::Or, X, Y);
  default:
    return IsTruth ? A.select(X, A.select(Y, False, True), Y)
                   : A.bitwise(Term::Xor, X, Y);
  }
}

/// Returns a term that equals \p I modulo its width, or null.
const Term *Lifter::liftInstruction(Instruction &I) {
  Value *First = I.getOperand(0);
  switch (I.getOpcode()) {
  case Instruction::Or:
    if (bitsOf(&I) == 1 || !cast<PossiblyDisjointInst>(I).isDisjoint())
      return liftLogic(I);
    [[fallthrough]];
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
  case Instruction::Shl:
    return liftArithmetic(I);
  case Instruction::And:
  case Instruction::Xor:
    return liftLogic(I);
  case Instruction::LShr:
  case Instruction::AShr: {
    const Term *X = lift(First, I.getOpcode() == Instruction::AShr);
    return A.shrBy(X, amountOf(I));
  }
  case Instruction::SDiv:
  case Instruction::UDiv: {
    const Term *X = lift(First, I.getOpcode() == Instruction::SDiv);
    return A.quotient(X, lift(I.getOperand(1))->Number);
  }
  case Instruction::SExt:
    return bitsOf(First) == 1 ? A.times(lift(First), -1) : lift(First, true);
  case Instruction::ZExt:
    return lift(First, false);
  case Instruction::Trunc:
    return lift(First);
  case Instruction::ICmp:
    return liftCompare(I);
  case Instruction::Select: {
    const Term *If = lift(First), *Then = lift(I.getOperand(1));
    const Term *Else = lift(I.getOperand(2));
    // 255 among bytes is a signed constant, -1.
    auto Like = [&](const Term *C, const Term *Other) {
      return C->isConstant() && !Other->Bounds.fits(bitsOf(&I), true)
                 ? A.wrap(C, bitsOf(&I), false)
                 : C;
    };
    return A.select(If, Like(Then, Else), Like(Else, Then));
  }
  default:
    return liftIntrinsic(I);
  }
}
