//===- Arithmetic.cpp - What is known of offsets and sizes ----------------===//

#include "bisheng-passes/Analysis/WholeProgram/Arithmetic.h"

#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;
using namespace bisheng::ipo;

/// Sums of such numbers stay far from overflow.
static constexpr unsigned SmallBits = 44;

static std::optional<int64_t> smallConstant(const Value *V) {
  const auto *C = dyn_cast<ConstantInt>(V);
  if (!C || !C->getValue().isSignedIntN(SmallBits))
    return std::nullopt;
  return C->getSExtValue();
}

bool ipo::canHoldAddress(const Value &V, const DataLayout &DL) {
  return V.getType()->isPointerTy() ||
         (V.getType()->isIntegerTy(DL.getPointerSizeInBits()) &&
          isa<LoadInst, PtrToIntOperator, PHINode, SelectInst, FreezeInst>(V));
}

std::optional<Difference> ipo::differenceOf(const Value &V,
                                            const DataLayout &DL) {
  const auto *Sub = dyn_cast<BinaryOperator>(&V);
  if (!Sub || Sub->getOpcode() != Instruction::Sub)
    return std::nullopt;
  Difference D = {Sub->getOperand(0), Sub->getOperand(1), 0};
  for (auto [Side, Sign] : {std::pair(&D.Left, 1), std::pair(&D.Right, -1)}) {
    auto *Add = dyn_cast<BinaryOperator>(*Side);
    if (Add && Add->getOpcode() == Instruction::Add)
      if (std::optional<int64_t> Added = smallConstant(Add->getOperand(1))) {
        *Side = Add->getOperand(0);
        D.Constant += Sign * *Added;
      }
    if (!canHoldAddress(**Side, DL))
      return std::nullopt;
  }
  return D;
}

bool ipo::isPartOfDifferences(const User &U, const DataLayout &DL) {
  return isa<BinaryOperator>(U) && all_of(U.users(), [&](const User *Sub) {
           return differenceOf(*Sub, DL).has_value();
         });
}

namespace {

/// Arithmetic of a pointer's width is taken not to wrap, or its result would be
/// no offset in an object.
class CongruenceFinder {
public:
  /// Nothing stands for a value that has yet to come round a cycle.
  using Result = std::optional<Congruence>;

  CongruenceFinder(const DataLayout &DL, DivisorOfDifference OfDifference)
      : DL(DL), OfDifference(OfDifference) {}

  Result of(const Value *V) {
    if (std::optional<int64_t> Constant = smallConstant(V))
      return Congruence{0, *Constant};
    if (auto Open = Cycles.find(V); Open != Cycles.end()) {
      Open->second.IsClosed = true;
      return Open->second.Assumed;
    }
    if (isa<ConstantInt>(V) || ++Steps > MostSteps)
      return Congruence{1, 0};
    return ofInstruction(V);
  }

private:
  static constexpr unsigned MostSteps = 192;

  struct Cycle {
    Result Assumed;
    bool IsClosed = false;
  };

  static Congruence reduced(int64_t Modulus, int64_t Remainder) {
    return {Modulus, Modulus ? Remainder % Modulus : Remainder};
  }

  static Result either(Result A, Result B) {
    if (!A || !B)
      return A ? A : B;
    return reduced(
        std::gcd(std::gcd(A->Modulus, B->Modulus), A->Remainder - B->Remainder),
        A->Remainder);
  }

  static Result sum(Result A, Result B, int Sign = 1) {
    if (!A || !B)
      return std::nullopt;
    return reduced(std::gcd(A->Modulus, B->Modulus),
                   A->Remainder + Sign * B->Remainder);
  }

  static Result product(Result A, Result B) {
    if (!A || !B)
      return std::nullopt;
    int64_t Product = 0;
    bool Fits = !MulOverflow(A->divisor(), B->divisor(), Product) &&
                isInt<SmallBits>(Product);
    return Congruence{Fits ? Product : A->divisor(), 0};
  }

  /// Widens what is assumed of \p Phi until the cycle keeps it.
  Result ofPhi(const PHINode &Phi) {
    for (Result Assumed;;) {
      Cycles[&Phi] = {Assumed};
      Result Found = Assumed;
      for (const Value *Incoming : Phi.incoming_values())
        Found = either(Found, of(Incoming));
      if (!Cycles[&Phi].IsClosed || !Found ||
          (Assumed && Assumed->Modulus == Found->Modulus)) {
        Cycles.erase(&Phi);
        return Found;
      }
      Assumed = Found;
    }
  }

  Result ofInstruction(const Value *V) {
    Value *A = nullptr, *B = nullptr;
    const APInt *C = nullptr;
    if (V->getType()->isIntegerTy(DL.getPointerSizeInBits())) {
      if (match(V, m_Sub(m_Value(A), m_IRem(m_Deferred(A), m_Value(B)))) &&
          isa<ConstantInt>(B))
        return product(of(B), Congruence{1, 0});
      if (std::optional<Difference> D = differenceOf(*V, DL))
        return Congruence{OfDifference(*D), 0};
      if (match(V, m_Mul(m_Value(A), m_Value(B))) ||
          match(V, m_ExtractValue<0>(m_Intrinsic<Intrinsic::umul_with_overflow>(
                       m_Value(A), m_Value(B)))))
        return product(of(A), of(B));
      if (match(V, m_Shl(m_Value(A), m_APInt(C))) && C->ult(SmallBits))
        return product(of(A), Congruence{0, int64_t(1) << C->getZExtValue()});
      if (match(V, m_AddLike(m_Value(A), m_Value(B))) ||
          match(V, m_ExtractValue<0>(m_Intrinsic<Intrinsic::uadd_with_overflow>(
                       m_Value(A), m_Value(B)))))
        return sum(of(A), of(B));
      if (match(V, m_Sub(m_Value(A), m_Value(B))))
        return sum(of(A), of(B), -1);
      if (match(V, m_MaxOrMin(m_Value(A), m_Value(B))) ||
          match(V, m_Select(m_Value(), m_Value(A), m_Value(B))))
        return either(of(A), of(B));
      if (match(V, m_Freeze(m_Value(A))))
        return of(A);
      if (const auto *Phi = dyn_cast<PHINode>(V))
        return ofPhi(*Phi);
    }
    unsigned Zeros = computeKnownBits(V, DL).countMinTrailingZeros();
    return Congruence{int64_t(1) << std::min(Zeros, SmallBits / 2), 0};
  }

  const DataLayout &DL;
  DivisorOfDifference OfDifference;
  SmallDenseMap<const Value *, Cycle> Cycles;
  unsigned Steps = 0;
};

} // namespace

Congruence ipo::congruenceOf(const Value &V, const DataLayout &DL,
                             DivisorOfDifference OfDifference) {
  return CongruenceFinder(DL, OfDifference).of(&V).value_or(Congruence{1, 0});
}

/// A choice between fields, as in c ? p->left : p->right, becomes one between
/// offsets. Returns nothing for any other index.
static SmallVector<int64_t, 2> choicesOf(const Value *Index,
                                         const DataLayout &DL) {
  constexpr unsigned MostChoices = 4;
  if (KnownBits Bits = computeKnownBits(Index, DL);
      (~(Bits.Zero | Bits.One)).isPowerOf2() &&
      Bits.getMaxValue().isIntN(SmallBits) && Bits.isNonNegative())
    return {Bits.getMinValue().getSExtValue(),
            Bits.getMaxValue().getSExtValue()};
  if (!isa<SelectInst, PHINode>(Index))
    return {};
  SmallVector<int64_t, 2> Choices;
  for (const Value *Choice :
       drop_begin(cast<User>(Index)->operands(), isa<SelectInst>(Index))) {
    std::optional<int64_t> Constant = smallConstant(Choice);
    if (!Constant || Choices.size() == MostChoices)
      return {};
    Choices.push_back(*Constant);
  }
  return Choices;
}

Movement ipo::movementOf(const GEPOperator &GEP, const DataLayout &DL,
                         DivisorOfDifference OfDifference) {
  unsigned Width = DL.getIndexTypeSizeInBits(GEP.getType());
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Constant(Width, 0);
  if (!GEP.collectOffset(DL, Width, Terms, Constant) ||
      !Constant.isSignedIntN(SmallBits))
    return {{0}, 1};
  Movement Result = {{Constant.getSExtValue()}, 0};
  for (auto &[Index, Scale] : Terms) {
    if (!Scale.isSignedIntN(SmallBits))
      return {{0}, 1};
    SmallVector<int64_t, 2> Choices;
    if (Terms.size() == 1 && Scale.ule(sizeof(int64_t)))
      Choices = choicesOf(Index, DL);
    if (!Choices.empty()) {
      for (int64_t &Choice : Choices)
        Choice = Choice * Scale.getSExtValue() + Constant.getSExtValue();
      return {Choices, 0};
    }
    Congruence Term = Scale.isOne() ? congruenceOf(*Index, DL, OfDifference)
                                    : Congruence{Scale.getSExtValue(), 0};
    Result.Stride = std::gcd(Result.Stride, Term.Modulus);
    Result.Distances.front() += Term.Remainder;
  }
  return Result;
}
