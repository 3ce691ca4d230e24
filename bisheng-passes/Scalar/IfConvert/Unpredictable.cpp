//===- Unpredictable.cpp - Tests that go either way at random -------------===//

#include "bisheng-passes/Scalar/IfConvert/Unpredictable.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

/// Bounds the work for each test.
static constexpr size_t MostFollowed = 40;

static bool isCarried(const Value *V, const Loop *L) {
  const auto *Phi = dyn_cast<PHINode>(V);
  return L && Phi && Phi->getParent() == L->getHeader();
}

static bool isCounter(PHINode &Phi) {
  return any_of(Phi.incoming_values(), [&](Value *Next) {
    return match(Next, m_Add(m_Specific(&Phi), m_Constant()));
  });
}

/// Whether \p Load reads an element of an array, and not a variable or a field.
static bool readsElement(LoadInst &Load, const Loop *L) {
  Value *Address = Load.getPointerOperand()->stripInBoundsConstantOffsets();
  if (L && L->isLoopInvariant(Address))
    return false;
  return isa<GetElementPtrInst>(Address) || isCarried(Address, L);
}

/// Whether \p V comes from elements of arrays, or from a state that is stirred
/// as a hash's is.
static bool isData(Value *V, const Loop *L) {
  SmallSetVector<Value *, 16> Sources;
  Sources.insert(V);
  bool IsStirred = false;
  bool HasState = false;
  for (size_t K = 0; K < Sources.size() && K < MostFollowed; ++K) {
    auto *I = dyn_cast<Instruction>(Sources[K]);
    if (!I || I->getType()->isPointerTy() || (L && !L->contains(I)))
      continue;
    if (auto *Load = dyn_cast<LoadInst>(I)) {
      if (readsElement(*Load, L))
        return true;
      continue;
    }
    if (isa<CallBase>(I) && !isa<IntrinsicInst>(I))
      continue;
    HasState |= isCarried(I, L) && !isCounter(cast<PHINode>(*I));
    IsStirred |=
        is_contained({Instruction::Xor, Instruction::Mul, Instruction::LShr},
                     I->getOpcode());
    Sources.insert_range(
        drop_begin(I->operand_values(), isa<SelectInst>(I) ? 1 : 0));
  }
  return HasState && IsStirred;
}

/// Whether \p Best becomes \p Candidate, which happens less and less often.
static bool isRunningExtreme(Value *Best, Value *Candidate, const Loop *L) {
  if (!isCarried(Best, L))
    return false;
  return any_of(cast<PHINode>(Best)->incoming_values(), [&](Value *Next) {
    return isa<PHINode, SelectInst, MinMaxIntrinsic>(Next) &&
           is_contained(cast<User>(Next)->operand_values(), Candidate) &&
           is_contained(cast<User>(Next)->operand_values(), Best);
  });
}

static TestKind classifyOrder(CmpInst &Test, const Loop *L) {
  Value *Left = Test.getOperand(0);
  Value *Right = Test.getOperand(1);
  if (isa<Constant>(Right)) {
    bool TestsSign =
        match(Right, m_AnyZeroFP()) ||
        (Test.isSigned() && match(Right, m_CombineOr(m_Zero(), m_AllOnes())));
    return TestsSign && isData(Left, L) ? TestKind::Sign : TestKind::None;
  }
  if (isRunningExtreme(Left, Right, L) || isRunningExtreme(Right, Left, L))
    return TestKind::None;
  int Data = int(isData(Left, L)) + int(isData(Right, L));
  return Data == 2 ? TestKind::TwoData
         : Data    ? TestKind::Threshold
                   : TestKind::None;
}

/// A fixed bit of a value as it was loaded is a flag.
static TestKind classifyBit(Value *Bits, const Loop *L) {
  return !isa<LoadInst>(Bits) && isData(Bits, L) ? TestKind::Bit
                                                 : TestKind::None;
}

TestKind bisheng::classifyTest(Value *Condition, const Loop *L) {
  Value *Bits = nullptr;
  if (match(Condition, m_Trunc(m_Value(Bits))))
    return isa<BinaryOperator>(Bits) ? classifyBit(Bits, L) : TestKind::None;
  auto *Test = dyn_cast<CmpInst>(Condition);
  // NaNs are rare.
  if (!Test || is_contained({CmpInst::FCMP_ORD, CmpInst::FCMP_UNO},
                            Test->getPredicate()))
    return TestKind::None;
  if (!Test->isEquality())
    return classifyOrder(*Test, L);
  Value *Left = Test->getOperand(0);
  if (!match(Test->getOperand(1), m_Zero()))
    return TestKind::None;
  if (match(Left, m_And(m_Value(Bits), m_One())))
    return classifyBit(Bits, L);
  return match(Left, m_c_And(m_Shl(m_One(), m_Value()), m_Value()))
             ? classifyBit(Left, L)
             : TestKind::None;
}

unsigned bisheng::loadsBetween(const Value &Choice, Value *Condition,
                               const Loop *L) {
  unsigned Most = 0;
  // Each value, with the loads that lie between it and the condition.
  SmallSetVector<std::pair<Value *, unsigned>, 16> Sources;
  Sources.insert({Condition, 0});
  for (size_t K = 0; L && K < Sources.size() && K < 4 * MostFollowed; ++K) {
    auto [V, Loads] = Sources[K];
    if (V == &Choice)
      Most = std::max(Most, Loads);
    auto *I = dyn_cast<Instruction>(V);
    if (!I || V == &Choice || !L->contains(I))
      continue;
    for (Value *Operand : I->operand_values())
      Sources.insert({Operand, std::min(Loads + isa<LoadInst>(I), 2U)});
  }
  return Most;
}
