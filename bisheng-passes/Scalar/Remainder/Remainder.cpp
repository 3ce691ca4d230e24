//===- Remainder.cpp - fmod without a call --------------------------------===//
//
//   r = fmod(x, y);   ->   if (|x| < |y|)             r = x;
//                          else if (|x| < 2^26 |y|)   r = x - trunc(x / y) * y;
//                          else                       r = fmod(x, y);
//
// A remainder is always representable, so an exact computation gives the
// library's bits. Whatever sets errno is left to the library, which also
// branches on the sizes of both numbers.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

/// Such a quotient times either half of a double's 53 bits is exact.
static constexpr int QuotientBits = 26;
/// No product overflows below this.
static constexpr double LargestDivisor = 0x1p900;

static bool isRemainder(const Instruction &I, const TargetLibraryInfo &TLI) {
  if (!I.getType()->isFloatTy() && !I.getType()->isDoubleTy())
    return false;
  const auto *Call = dyn_cast<CallInst>(&I);
  LibFunc Known = NotLibFunc;
  return I.getOpcode() == Instruction::FRem ||
         (Call && mayBeBuiltin(*Call) && !Call->isMustTailCall() &&
          TLI.getLibFunc(*Call, Known) && TLI.has(Known) &&
          (Known == LibFunc_fmod || Known == LibFunc_fmodf));
}

/// The back end needs no call and no branch for a divisor of 1, 2, 4 and so on,
/// if errno does not matter and an instruction rounds toward zero.
static bool isBranchless(const Instruction &I) {
  TargetModel Target(*I.getFunction());
  if (I.getOpcode() != Instruction::FRem ||
      (Target.Instructions == ISA::X86 && !Target.hasFeature("+sse4.1")))
    return false;
  const Value *Divisor = I.getOperand(1);
  if (const APFloat *Known = nullptr; match(Divisor, m_APFloat(Known)))
    return Known->getExactLog2Abs() >= 0;
  return isa<SIToFPInst, UIToFPInst>(Divisor) &&
         isKnownToBeAPowerOfTwo(cast<CastInst>(Divisor)->getOperand(0),
                                I.getDataLayout());
}

static Error checkRemainder(Instruction &I, FunctionAnalysisManager &FAM) {
  Function &F = *I.getFunction();
  if (Error Refusal = checkFunction(F, FAM.getResult<TargetIRAnalysis>(F)))
    return Refusal;
  if (isBranchless(I))
    return refuse(Reason::MayBeSecret);
  const Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(I.getParent());
  return L && isColdLoop(*L, FAM) ? refuse(Reason::ColdLoop) : Error::success();
}

/// Both are positive doubles, and their quotient has at most QuotientBits.
static Value *emitRemainder(IRBuilder<> &B, Value *Dividend, Value *Divisor,
                            bool WereFloats) {
  Type *Ty = B.getDoubleTy();
  Value *Quotient = B.CreateSIToFP(
      B.CreateFPToSI(B.CreateFDiv(Dividend, Divisor), B.getInt32Ty()), Ty);
  auto LessMultiple = [&](Value *From, Value *Of) {
    return B.CreateFSub(From, B.CreateFMul(Quotient, Of));
  };
  // A quotient of floats is never close enough to an integer to round up to it.
  if (WereFloats)
    return LessMultiple(Dividend, Divisor);
  Value *High = B.CreateBitCast(
      B.CreateAnd(B.CreateBitCast(Divisor, B.getInt64Ty()),
                  maskTrailingZeros<uint64_t>(53 - QuotientBits)),
      Ty);
  // The first difference is a multiple of the dividend's last bit, and is no
  // larger than the dividend.
  Value *Rest =
      LessMultiple(LessMultiple(Dividend, High), B.CreateFSub(Divisor, High));
  return B.CreateSelect(B.CreateFCmpOLT(Rest, ConstantFP::getZero(Ty)),
                        B.CreateFAdd(Rest, Divisor), Rest);
}

static void addFastPaths(Instruction &I) {
  IRBuilder<> B(&I);
  Type *Ty = B.getDoubleTy();
  Value *X = B.CreateFreeze(I.getOperand(0));
  auto SizeOf = [&](Value *V) {
    return B.CreateFPExt(B.CreateUnaryIntrinsic(Intrinsic::fabs, V), Ty);
  };
  Value *Dividend = SizeOf(X);
  Value *Divisor = SizeOf(B.CreateFreeze(I.getOperand(1)));
  BasicBlock *Smaller = I.getParent();
  Instruction *Larger = SplitBlockAndInsertIfThen(
      B.CreateFCmpUGE(Dividend, Divisor), &I, /*Unreachable=*/false);

  B.SetInsertPoint(Larger);
  Value *Limit =
      B.CreateFMul(Divisor, ConstantFP::get(Ty, double(1 << QuotientBits)));
  Value *Fits = B.CreateAnd(
      B.CreateFCmpOLT(Dividend, Limit),
      B.CreateFCmpOLT(Divisor, ConstantFP::get(Ty, LargestDivisor)));
  Instruction *Exact = nullptr, *Library = nullptr;
  SplitBlockAndInsertIfThenElse(
      Fits, Larger, &Exact, &Library,
      MDBuilder(I.getContext()).createLikelyBranchWeights());

  B.SetInsertPoint(Exact);
  Value *Size = emitRemainder(B, Dividend, Divisor, I.getType()->isFloatTy());
  Value *Computed = B.CreateCopySign(B.CreateFPTrunc(Size, I.getType()), X);

  B.SetInsertPoint(Larger);
  PHINode *Reduced = B.CreatePHI(I.getType(), 2);
  B.SetInsertPoint(&I);
  PHINode *Result = B.CreatePHI(I.getType(), 2);
  I.replaceAllUsesWith(Result);
  I.moveBefore(Library->getIterator());
  Reduced->addIncoming(Computed, Exact->getParent());
  Reduced->addIncoming(&I, Library->getParent());
  Result->addIncoming(Reduced, Larger->getParent());
  Result->addIncoming(X, Smaller);
}

PreservedAnalyses RemainderPass::run(Function &F,
                                     FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::Remainder))
    return PreservedAnalyses::all();
  auto &TLI = FAM.getResult<TargetLibraryAnalysis>(F);
  SmallVector<Instruction *> Chosen;
  for (Instruction &I : instructions(F)) {
    if (!isRemainder(I, TLI))
      continue;
    if (Error Refusal = Chosen.size() == MaxRewritesInFunction
                            ? refuse(Reason::NotWorthItsSize)
                            : checkRemainder(I, FAM)) {
      Remark(Transformation::Remainder, I, std::move(Refusal))
          << "remainder left to the library";
      continue;
    }
    Remark(Transformation::Remainder, I, "Inlined")
        << "computed the remainder in place for quotients under 2^26";
    Chosen.push_back(&I);
  }
  for (Instruction *I : Chosen)
    addFastPaths(*I);
  return Chosen.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
