//===- Eligibility.cpp - The rules for every loop transformation ----------===//

#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/SizeOpts.h"

using namespace llvm;
using namespace bisheng;

// Dependence analysis compares every pair of accesses. Refusals.def quotes
// both limits.
static constexpr unsigned MaxInstructions = 600;
static constexpr unsigned MaxAccesses = 128;

static constexpr const char *BaselineTag = "bisheng.baseline";

void bisheng::markAsBaseline(Loop &L) {
  addStringMetadataToLoop(&L, BaselineTag, 1);
}

bool bisheng::isOnlyAHint(const Instruction &I) {
  return isa<AssumeInst, NoAliasScopeDeclInst, PseudoProbeInst>(I);
}

bool bisheng::isOpaqueCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return isa<CallBase>(I) && !isOnlyAHint(I) && !I.isLifetimeStartOrEnd() &&
         !(Call && isQuiet(*Call));
}

Error bisheng::checkFunction(const Function &F,
                             const TargetTransformInfo &TTI) {
  if (F.hasOptSize())
    return refuse(Reason::BuiltForSize);
  if (F.hasFnAttribute(Attribute::StrictFP))
    return refuse(Reason::StrictFloatingPoint);
  // These would miss errors in vector code: it freezes uninitialized lanes,
  // drops type tags, and has accesses that they do not instrument.
  if (F.hasFnAttribute(Attribute::SanitizeMemory) ||
      F.hasFnAttribute(Attribute::SanitizeThread) ||
      F.hasFnAttribute(Attribute::SanitizeType))
    return refuse(Reason::Sanitized);
  if (!TargetModel(F, &TTI).CanVectorizeLoops)
    return refuse(Reason::NoVectorUnit);
  return Error::success();
}

static bool hasOwnPragma(const Loop &L) {
  static constexpr StringLiteral Requests[] = {
      "llvm.loop.vectorize.enable",  "llvm.loop.vectorize.width",
      "llvm.loop.interleave.count",  "llvm.loop.distribute.enable",
      "llvm.loop.disable_nonforced", "llvm.loop.vectorize.predicate.enable"};
  return hasUnrollTransformation(&L) == TM_ForcedByUser ||
         (hasUnrollAndJamTransformation(&L) & TM_Force) ||
         any_of(Requests, [&](StringRef Name) {
           return findOptionMDForLoop(&L, Name) != nullptr;
         });
}

bool bisheng::hasPragma(const Loop &L) {
  return any_of(L.getLoopsInPreorder(),
                [](const Loop *Own) { return hasOwnPragma(*Own); });
}

bool bisheng::isColdLoop(const Loop &L, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  auto *Summary = FAM.getResult<ModuleAnalysisManagerFunctionProxy>(F)
                      .getCachedResult<ProfileSummaryAnalysis>(*F.getParent());
  return Summary && Summary->hasProfileSummary() &&
         shouldOptimizeForSize(L.getHeader(), Summary,
                               &FAM.getResult<BlockFrequencyAnalysis>(F),
                               PGSOQueryType::IRPass);
}

Error bisheng::checkScalarLoop(const Loop &L, FunctionAnalysisManager &FAM) {
  if (L.getHeader()->getParent()->hasOptSize())
    return refuse(Reason::BuiltForSize);
  if (hasPragma(L))
    return refuse(Reason::LoopPragma);
  return isColdLoop(L, FAM) ? refuse(Reason::ColdLoop) : Error::success();
}

PreservedAnalyses bisheng::simplifyLoops(Function &F,
                                         FunctionAnalysisManager &FAM) {
  PreservedAnalyses Preserved = LoopSimplifyPass().run(F, FAM);
  FAM.invalidate(F, Preserved);
  return Preserved;
}

void bisheng::canonicalizeLoops(Function &F, FunctionAnalysisManager &FAM) {
  simplifyLoops(F, FAM);
  FAM.invalidate(F, LCSSAPass().run(F, FAM));
}

static bool isLaneType(Type *Ty) {
  if (Ty->isPointerTy())
    return Ty->getPointerAddressSpace() == 0;
  if (Ty->isIntegerTy())
    return Ty->getIntegerBitWidth() <= 64;
  return Ty->isFloatTy() || Ty->isDoubleTy();
}

static Error checkAccess(const Instruction &I) {
  if (I.isVolatile() || I.isAtomic())
    return refuse(Reason::VolatileOrAtomic);
  const DataLayout &DL = I.getDataLayout();
  Type *Ty = getLoadStoreType(&I);
  if (DL.getTypeSizeInBits(Ty) != DL.getTypeAllocSizeInBits(Ty))
    return refuse(Reason::UnsupportedInstruction);
  return Error::success();
}

/// One with no arguments, such as glibc's for its ctype tables, has no lanes.
static bool isPure(const CallInst &Call) {
  return Call.getCalledFunction() && !Call.arg_empty() &&
         Call.doesNotAccessMemory() && Call.willReturn() &&
         Call.doesNotThrow() && !Call.isConvergent() &&
         !Call.cannotDuplicate() && !Call.canReturnTwice() &&
         !Call.hasOperandBundles() && !Call.getType()->isVoidTy();
}

/// Whether \p I computes with reals, where its flags do not let vectors flush
/// them.
static bool needsExactReals(const Instruction &I) {
  auto IsReal = [](const Value *V) {
    return V->getType()->isFloatingPointTy();
  };
  auto IsDouble = [](const Value *V) { return V->getType()->isDoubleTy(); };
  if (isa<LoadInst, StoreInst, PHINode, SelectInst, BitCastInst, FreezeInst>(
          I) ||
      (!IsReal(&I) && none_of(I.operand_values(), IsReal)))
    return false;
  if (IsDouble(&I) || any_of(I.operand_values(), IsDouble))
    return true;
  // A denormal is zero as an integer, and no integer is a denormal.
  return isa<FPMathOperator>(I) && !I.isFast();
}

Error bisheng::checkInstruction(const Instruction &I, CallTest AlsoAllowed) {
  if (hasInexactVectors(I.getModule()->getTargetTriple()) && needsExactReals(I))
    return refuse(Reason::FlushesDenormals);
  if (isa<BranchInst, SwitchInst>(I) || isOnlyAHint(I))
    return Error::success();
  if (isa<InvokeInst>(I))
    return refuse(Reason::Call);
  if (I.isTerminator())
    return refuse(Reason::ControlFlow);
  if (const auto *Call = dyn_cast<CallInst>(&I); Call && !isPure(*Call))
    return AlsoAllowed && AlsoAllowed(*Call) ? Error::success()
                                             : refuse(Reason::Call);
  if (I.isAtomic())
    return refuse(Reason::VolatileOrAtomic);
  if (!isa<LoadInst, StoreInst, CallInst, PHINode, BinaryOperator,
           UnaryOperator, CastInst, CmpInst, SelectInst, GetElementPtrInst,
           FreezeInst>(I) ||
      !(isa<StoreInst>(I) || isLaneType(I.getType())) ||
      !all_of(I.operand_values(),
              [](const Value *V) { return isLaneType(V->getType()); }))
    return refuse(Reason::UnsupportedInstruction);
  return isa<LoadInst, StoreInst>(I) ? checkAccess(I) : Error::success();
}

static Error checkBody(Loop &L, LoopInfo &LI, CallTest AlsoAllowed) {
  unsigned Instructions = 0;
  unsigned Accesses = 0;
  for (const BasicBlock *BB : L.blocks())
    for (const Instruction &I : *BB) {
      if (isOnlyAHint(I))
        continue;
      if (Error Refusal = checkInstruction(I, AlsoAllowed))
        return Refusal;
      Instructions += isa<SwitchInst>(I) ? I.getNumSuccessors() : 1;
      Accesses += isa<LoadInst, StoreInst>(I);
      if (Instructions > MaxInstructions || Accesses > MaxAccesses)
        return refuse(Reason::TooLarge);
    }
  LoopBlocksRPO Order(&L);
  Order.perform(&LI);
  if (containsIrreducibleCFG<const BasicBlock *>(Order, LI))
    return refuse(Reason::ControlFlow);
  return Error::success();
}

Error bisheng::checkWithoutProfile(Loop &L, LoopInfo &LI,
                                   const TargetTransformInfo &TTI,
                                   CallTest AlsoAllowed) {
  if (Error Refusal = checkFunction(*L.getHeader()->getParent(), TTI))
    return Refusal;
  if (getBooleanLoopAttribute(&L, BaselineTag))
    return refuse(Reason::HasVersion);
  return hasPragma(L) ? refuse(Reason::LoopPragma)
                      : checkBody(L, LI, AlsoAllowed);
}

Error bisheng::checkEligibility(Loop &L, FunctionAnalysisManager &FAM,
                                CallTest AlsoAllowed) {
  Function &F = *L.getHeader()->getParent();
  if (Error Refusal =
          checkWithoutProfile(L, FAM.getResult<LoopAnalysis>(F),
                              FAM.getResult<TargetIRAnalysis>(F), AlsoAllowed))
    return Refusal;
  if (isColdLoop(L, FAM))
    return refuse(Reason::ColdLoop);
  return Error::success();
}
