//===- Legality.cpp - What may be copied for another processor ------------===//

#include "bisheng-passes/Loop/Dispatch/Legality.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Loop/Dispatch/Detector.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/LoopUtils/Leaves.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

static constexpr unsigned MostArguments = 32;
static constexpr unsigned MostResults = 16;

static bool isInstrumented(const Function &F) {
  static constexpr StringLiteral Tracers[] = {
      "instrument-function-entry-inlined",
      "instrument-function-exit-inlined",
      "fentry-call",
      "function-instrument",
      "xray-instruction-threshold",
      "patchable-function-entry",
      "patchable-function"};
  return isMemoryChecked(F) || F.hasFnAttribute(Attribute::OptForFuzzing) ||
         F.hasFnAttribute(Attribute::SanitizeNumericalStability) ||
         F.hasFnAttribute(Attribute::SanitizeRealtime) ||
         any_of(Tracers,
                [&](StringRef Name) { return F.hasFnAttribute(Name); });
}

static bool isSpecial(const Function &F) {
  static constexpr StringLiteral Conventions[] = {
      "no_caller_saved_registers", "no_callee_saved_registers", "split-stack",
      "ptrauth-calls"};
  return TargetModel(F).hasFeature("+sme") || F.hasSection() || F.hasGC() ||
         F.isPresplitCoroutine() ||
         !is_contained({CallingConv::C, CallingConv::Fast},
                       F.getCallingConv()) ||

         any_of(Conventions,
                [&](StringRef Name) { return F.hasFnAttribute(Name); });
}

Error bisheng::checkMayHaveVersions(Function &F, FunctionAnalysisManager &FAM) {
  if (Error Refusal = checkFunction(F, FAM.getResult<TargetIRAnalysis>(F)))
    return Refusal;
  if (isInstrumented(F))
    return refuse(Reason::Instrumented);
  if (F.hasFnAttribute("no-builtins") || !canLinkDetector(*F.getParent()))
    return refuse(Reason::Freestanding);
  return isSpecial(F) ? refuse(Reason::SpecialFunction) : Error::success();
}

static bool callMayDiffer(const CallInst &Call, const TargetLibraryInfo &TLI) {
  const Function *Callee = Call.getCalledFunction();
  // A vector library rounds otherwise at each width.
  if (Call.hasFnAttr("vector-function-abi-variant") ||
      (Callee && TLI.isFunctionVectorizable(Callee->getName())))
    return true;
  // The order of a reduction decides the sign of a zero.
  return is_contained({Intrinsic::minnum, Intrinsic::maxnum},
                      Call.getIntrinsicID()) &&
         any_of(Call.args(), IsaPred<PHINode>);
}

/// The back end folds and rounds these otherwise where it has instructions for
/// them. Widening is exact, and a float narrows to a half in one way.
static bool computesInSixteenBits(const Instruction &I) {
  auto IsShort = [](const Value *V) {
    return V->getType()->getScalarType()->is16bitFPTy();
  };
  if (isa<FPTruncInst>(I) && I.getType()->isHalfTy())
    return !I.getOperand(0)->getType()->isFloatTy();
  return !isa<LoadInst, StoreInst, PHINode, BitCastInst, FPExtInst>(I) &&
         (IsShort(&I) || any_of(I.operand_values(), IsShort));
}

Error bisheng::checkSameResults(ArrayRef<BasicBlock *> Blocks,
                                FunctionAnalysisManager &FAM) {
  Function &F = *Blocks.front()->getParent();
  auto &TLI = FAM.getResult<TargetLibraryAnalysis>(F);
  bool CanContract = TargetModel(F).HasFusedMultiplyAdd;
  for (const BasicBlock *BB : Blocks)
    for (const Instruction &I : *BB) {
      if (isa<FPMathOperator>(I) &&
          (I.hasAllowReassoc() || I.hasAllowReciprocal() || I.hasApproxFunc() ||
           (I.hasNoSignedZeros() &&
            !match(&I, m_FMinNum(m_Value(), m_Value())) &&
            !match(&I, m_FMaxNum(m_Value(), m_Value()))) ||
           (CanContract && I.hasAllowContract())))
        return refuse(Reason::ResultsMayDiffer);
      if (auto *Call = dyn_cast<CallInst>(&I);
          (Call && callMayDiffer(*Call, TLI)) || computesInSixteenBits(I))
        return refuse(Reason::ResultsMayDiffer);
    }
  return Error::success();
}

/// A wide vector is passed in other registers under other features.
static bool isPassedAlike(Type *Ty) {
  if (Ty->isVectorTy())
    return !Ty->isScalableTy() && Ty->getPrimitiveSizeInBits() <= 128 &&
           !Ty->getScalarType()->isPointerTy() &&
           Ty->getScalarSizeInBits() >= 8;
  return !Ty->isTokenTy() && all_of(Ty->subtypes(), isPassedAlike);
}

/// Whether the caller may count on vector registers to survive \p Call. A
/// callee that was built for the baseline saves only their lower halves.
static bool preservesVectors(const CallBase &Call) {
  return Call.hasFnAttr("no_caller_saved_registers") ||
         is_contained({CallingConv::PreserveAll, CallingConv::AnyReg,
                       CallingConv::Intel_OCL_BI},
                      Call.getCallingConv());
}

static bool canCopy(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return !isa<VAArgInst>(I);
  if (Call->isInlineAsm() || Call->cannotDuplicate() || Call->isConvergent() ||
      Call->getIntrinsicID() == Intrinsic::localescape ||
      preservesVectors(*Call))
    return false;
  // An intrinsic may become a call, but only with scalar arguments.
  return isa<IntrinsicInst>(Call) || (isPassedAlike(Call->getType()) &&
                                      all_of(Call->args(), [](const Value *V) {
                                        return isPassedAlike(V->getType());
                                      }));
}

bool bisheng::canCopyWhole(Function &F, FunctionAnalysisManager &FAM) {
  auto Blocks = to_vector(make_pointer_range(F));
  return !F.isVarArg() && isPassedAlike(F.getFunctionType()) &&
         !F.hasFnAttribute(Attribute::ReturnsTwice) &&
         none_of(F.args(),
                 [](const Argument &A) {
                   return A.hasPassPointeeByValueCopyAttr();
                 }) &&
         none_of(F,
                 [](const BasicBlock &BB) { return BB.hasAddressTaken(); }) &&
         all_of(instructions(F), canCopy) &&
         none_of(FAM.getResult<LoopAnalysis>(F),
                 [](Loop *L) { return hasPragma(*L); }) &&
         !errorToBool(checkSameResults(Blocks, FAM));
}

static bool canOutline(const Instruction &I) {
  // A local's lifetime and the stack pointer belong to the caller's frame.
  return fitsInLeaf(I) && canCopy(I) && !I.isAtomic() && !isa<AllocaInst>(I) &&
         !I.isLifetimeStartOrEnd() &&
         !match(&I, m_CombineOr(m_Intrinsic<Intrinsic::stacksave>(),
                                m_Intrinsic<Intrinsic::stackrestore>()));
}

/// The module's alias analysis may know that no call is passed a global's
/// address, or returns it.
static bool canCrossCall(const Value *V) {
  return isPassedAlike(V->getType()) && !V->isSwiftError() &&
         !(V->getType()->isPointerTy() &&
           isa<GlobalValue>(getUnderlyingObject(V, /*MaxLookup=*/0)));
}

static void addInput(Scope &S, Value *V, unsigned Depth) {
  constexpr unsigned MostDepth = 4;
  auto *I = dyn_cast<Instruction>(V);
  if (I ? S.Nest->contains(I) || S.Recomputed.contains(I) ||
              S.Arguments.contains(I)
        : !isa<Argument>(V))
    return;
  bool IsCheap = I && I->getType()->isIntOrPtrTy() &&
                 (isa<GetElementPtrInst, ZExtInst, SExtInst, TruncInst>(I) ||
                  (isa<BinaryOperator, ICmpInst>(I) && !I->isIntDivRem() &&
                   isa<Constant>(I->getOperand(1))));
  if (!IsCheap || Depth == MostDepth) {
    S.Arguments.insert(V);
    return;
  }
  for (Value *Operand : I->operand_values())
    addInput(S, Operand, Depth + 1);
  S.Recomputed.insert(I);
}

Error bisheng::planOutlining(Scope &S) {
  Loop &L = *S.Nest;
  if (!L.isLoopSimplifyForm())
    return refuse(Reason::ControlFlow);
  for (BasicBlock *BB : L.blocks()) {
    if (BB->hasAddressTaken() || !all_of(*BB, canOutline))
      return refuse(Reason::NotSeparable);
    for (Instruction &I : *BB)
      for (Value *Operand : I.operand_values())
        addInput(S, Operand, 0);
  }
  L.getUniqueExitBlocks(S.Exits);
  for (BasicBlock *Exit : S.Exits)
    for (PHINode &Phi : Exit->phis()) {
      S.Results.push_back(&Phi);
      if (!all_of(Phi.incoming_values(), canCrossCall))
        return refuse(Reason::NotSeparable);
      for (Value *Incoming : Phi.incoming_values())
        addInput(S, Incoming, 0);
    }
  if (S.Exits.empty() || S.Arguments.size() > MostArguments ||
      S.Results.size() > MostResults || !all_of(S.Arguments, canCrossCall))
    return refuse(Reason::NotSeparable);
  return Error::success();
}
