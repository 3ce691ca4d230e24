//===- Arithmetic.cpp - What is known of offsets and sizes ----------------===//

#include "bisheng-passes/WholeProgram/Arithmetic.h"
#include "llvm/Support/KnownBits.h"
#include <numeric>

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
class DivisorFinder {
public:
  DivisorFinder(const DataLayout &DL, DivisorOfDifference OfDifference)
      : DL(DL), OfDifference(OfDifference) {}

  int64_t of(const Value *V) {
    if (isa<ConstantInt>(V))
      return std::abs(smallConstant(V).value_or(1));
    // Around a cycle, a value is a multiple of whatever enters the cycle.
    if (is_contained(Path, V))
      return 0;
    if (++Steps > MostSteps)
      return 1;
    Path.push_back(V);
    int64_t Divisor = ofInstruction(V);
    Path.pop_back();
    return Divisor;
  }

private:
  static constexpr unsigned MostSteps = 64;

  int64_t ofProduct(int64_t A, int64_t B) {
    int64_t Product = 0;
    return MulOverflow(A, B, Product) || !isInt<SmallBits>(Product) ? A
                                                                    : Product;
  }

  int64_t ofInstruction(const Value *V) {
    Value *A = nullptr, *B = nullptr;
    const APInt *C = nullptr;
    if (V->getType()->isIntegerTy(DL.getPointerSizeInBits())) {
      if (match(V, m_Sub(m_Value(A), m_IRem(m_Deferred(A), m_Value(B)))) &&
          isa<ConstantInt>(B))
        return of(B);
      if (std::optional<Difference> D = differenceOf(*V, DL))
        return OfDifference(*D);
      if (match(V, m_Mul(m_Value(A), m_Value(B))) ||
          match(V, m_ExtractValue<0>(m_Intrinsic<Intrinsic::umul_with_overflow>(
                       m_Value(A), m_Value(B)))))
        return ofProduct(of(A), of(B));
      if (match(V, m_Shl(m_Value(A), m_APInt(C))) && C->ult(SmallBits))
        return ofProduct(of(A), int64_t(1) << C->getZExtValue());
      if (match(V, m_AddLike(m_Value(A), m_Value(B))) ||
          match(V, m_Sub(m_Value(A), m_Value(B))) ||
          match(V, m_MaxOrMin(m_Value(A), m_Value(B))) ||
          match(V, m_Select(m_Value(), m_Value(A), m_Value(B))))
        return std::gcd(of(A), of(B));
      if (match(V, m_Freeze(m_Value(A))))
        return of(A);
      if (const auto *Phi = dyn_cast<PHINode>(V)) {
        int64_t Divisor = 0;
        for (const Value *Incoming : Phi->incoming_values())
          Divisor = std::gcd(Divisor, of(Incoming));
        return Divisor;
      }
    }
    return int64_t(1) << std::min(
               computeKnownBits(V, DL).countMinTrailingZeros(), SmallBits / 2);
  }

  const DataLayout &DL;
  DivisorOfDifference OfDifference;
  SmallVector<const Value *> Path;
  unsigned Steps = 0;
};

} // namespace

int64_t ipo::divisorOf(const Value &V, const DataLayout &DL,
                       DivisorOfDifference OfDifference) {
  return DivisorFinder(DL, OfDifference).of(&V);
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
    Result.Stride = std::gcd(Result.Stride,
                             Scale.isOne() ? divisorOf(*Index, DL, OfDifference)
                                           : Scale.getSExtValue());
  }
  return Result;
}
