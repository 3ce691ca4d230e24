//===- ScalarPairs.cpp - Pairs that are faster outside vectors ------------===//
//
//   v.x += m * p.x;  v.y += m * p.y;  speed = v.x * n.x + v.y * n.y;
//
// LLVM's SLP vectorizer counts instructions, and saves one for each pair. But
// where scalar code takes the results, the shuffles in and out of the vector
// lengthen the chain that it waits for.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Scalar/ScalarPairs/ScalarPairs.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng;

/// Whether \p V computes. What only moves a value costs no time in a vector.
static bool isArithmetic(const Value *V) {
  return isa<BinaryOperator, UnaryOperator, CmpInst, IntrinsicInst,
             GetElementPtrInst, CastInst>(V);
}

/// Two of these take no longer than one, which repays any shuffle.
static bool isSlow(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return Operator::getOpcode(V) == Instruction::FDiv ||
         (Call && Call->getIntrinsicID() == Intrinsic::sqrt);
}

/// Whether scalar code waits for \p Pair. Floats often go on to another pair,
/// as in complex arithmetic, so they count only if they go round a loop, or are
/// combined with each other.
static bool isAwaited(ArrayRef<Value *> Pair,
                      const SmallPtrSetImpl<const Value *> &InTree) {
  if (!isArithmetic(Pair[0]) && !isa<PHINode>(Pair[0]))
    return false;
  bool AnyUseCounts = !Pair[0]->getType()->isFloatTy() || isa<PHINode>(Pair[0]);
  return any_of(Pair, [&](const Value *V) {
    return isa<Instruction>(V) && any_of(V->users(), [&](const User *U) {
             return isArithmetic(U) && !InTree.contains(U) &&
                    (AnyUseCounts ||
                     (is_contained(U->operand_values(), Pair[0]) &&
                      is_contained(U->operand_values(), Pair[1])));
           });
  });
}

bool bisheng::keepsPairsScalar(ArrayRef<ArrayRef<Value *>> Bundles) {
  SmallPtrSet<const Value *, 16> InTree;
  bool FillsHalfARegister = false;
  for (ArrayRef<Value *> Bundle : Bundles) {
    if (Bundle.size() != 2 || any_of(Bundle, isSlow) ||
        Bundle[0]->getType()->isDoubleTy())
      return false;
    InTree.insert_range(Bundle);
    FillsHalfARegister |= isa<BinaryOperator, IntrinsicInst>(Bundle[0]) &&
                          Bundle[0]->getType()->getPrimitiveSizeInBits() == 32;
  }
  const auto *Awaited = find_if(
      Bundles, [&](ArrayRef<Value *> Pair) { return isAwaited(Pair, InTree); });
  if (!FillsHalfARegister || Awaited == Bundles.end())
    return false;
  const auto &First = cast<Instruction>(*Awaited->front());
  if (!isEnabled(*First.getFunction(), Transformation::ScalarPairs) ||
      !isTunedFor(First.getModule()->getTargetTriple()))
    return false;
  Remark(Transformation::ScalarPairs, First, "KeptScalar")
      << "kept a pair scalar, as scalar arithmetic waits for it";
  return true;
}
