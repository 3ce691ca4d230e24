//===- Wrappers.cpp - Gives each use of xmalloc an object -----------------===//

#include "bisheng-passes/IPO/DataLayout/Wrappers.h"
#include "bisheng-passes/Analysis/WholeProgram/Arithmetic.h"
#include "bisheng-passes/Analysis/WholeProgram/Library.h"
#include "bisheng-passes/Support/InlineLimits.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr unsigned LargestWrapper = 40, MostCallers = 40;
static constexpr int64_t SmallestElement = 16, LargestLocal = 64;

static bool wrapsAllocator(Function &F, const TargetLibraryInfo &TLI) {
  if (!F.getReturnType()->isPointerTy() || F.arg_empty() ||
      F.getInstructionCount() > LargestWrapper ||
      F.hasNUsesOrMore(MostCallers) || F.hasFnAttribute(Attribute::NoInline) ||
      !isInlineViable(F).isSuccess())
    return false;
  // A buffer for its error message would enlarge the frame of each caller.
  if (any_of(instructions(F), [&](const Instruction &I) {
        const auto *Local = dyn_cast<AllocaInst>(&I);
        return Local && Local->getAllocationSize(F.getDataLayout())
                                .value_or(TypeSize::getFixed(UINT32_MAX))
                                .getKnownMinValue() > LargestLocal;
      }))
    return false;
  if (any_of(instructions(F), [&](const Instruction &I) {
        const auto *Call = dyn_cast<CallInst>(&I);
        return Call && isCallOf(*Call, LibFunc_posix_memalign, TLI);
      }))
    return true;
  SmallVector<const Value *> Returned;
  for (const BasicBlock &BB : F)
    if (const auto *Return = dyn_cast<ReturnInst>(BB.getTerminator()))
      getUnderlyingObjects(Return->getReturnValue(), Returned);
  return any_of(Returned, [&](const Value *V) {
    const auto *Call = dyn_cast<CallBase>(V);
    if (!Call)
      return false;
    LibraryCall Known = libraryCallOf(*Call, TLI);
    return Known.allocates() && !Known.SizeArguments.empty() &&
           !constantSizeOf(*Call, Known);
  });
}

static bool mayBeElements(const Use &Size) {
  const DataLayout &DL = cast<Instruction>(Size.getUser())->getDataLayout();
  return Size->getType()->isIntegerTy() && congruenceOf(*Size, DL, [](auto &) {
                                             return 1;
                                           }).divisor() >= SmallestElement;
}

PreservedAnalyses ipo::inlineAllocationWrappers(Module &M,
                                                ModuleAnalysisManager &AM) {
  auto &FAM = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  SmallVector<CallBase *> Chosen;
  for (Function &F : M) {
    if (!F.hasLocalLinkage() ||
        !wrapsAllocator(F, FAM.getResult<TargetLibraryAnalysis>(F)))
      continue;
    for (User *U : F.users()) {
      auto *Call = dyn_cast<CallBase>(U);
      if (!Call || Call->getCalledFunction() != &F || Call->isNoInline())
        continue;
      Function &Caller = *Call->getFunction();
      if (any_of(Call->args(), mayBeElements) && !Caller.hasOptNone() &&
          isEnabled(Caller, Transformation::StructSplit) &&
          !InlineLimits::of(Caller).anyGiven() &&
          FAM.getResult<TargetIRAnalysis>(F).areInlineCompatible(&Caller, &F))
        Chosen.push_back(Call);
    }
  }
  for (CallBase *Call : Chosen) {
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info, /*MergeAttributes=*/true);
  }
  return Chosen.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

/// Whether \p Call is one of posix_memalign that fails only for lack of memory.
static bool isPlainAllocation(CallInst &Call, FunctionAnalysisManager &FAM) {
  Function &Caller = *Call.getFunction();
  if (!isCallOf(Call, LibFunc_posix_memalign,
                FAM.getResult<TargetLibraryAnalysis>(Caller)) ||
      Call.isMustTailCall())
    return false;
  auto *Alignment = dyn_cast<ConstantInt>(Call.getArgOperand(1));
  return Alignment && Alignment->getValue().isPowerOf2() &&
         Alignment->getZExtValue() >= Call.getDataLayout().getPointerSize() &&
         !Caller.hasOptNone();
}

PlainAllocations::PlainAllocations(Module &M, FunctionAnalysisManager &FAM)
    : Real(M.getFunction("posix_memalign")) {
  // ENOMEM, on each system that we analyze for.
  constexpr unsigned NoMemory = 12;
  if (!Real || !Real->isDeclaration())
    return;
  for (User *U : to_vector(Real->users())) {
    auto *Call = dyn_cast<CallInst>(U);
    if (!Call || !isPlainAllocation(*Call, FAM))
      continue;
    IRBuilder<> B(Call);
    Value *Size = Call->getArgOperand(2);
    if (!StandIn) {
      StandIn = Function::createWithDefaultAttr(
          FunctionType::get(B.getPtrTy(), {Size->getType(), Size->getType()},
                            false),
          GlobalValue::ExternalLinkage, 0, AlignedAllocator, &M);
      StandIn->setDoesNotThrow();
      StandIn->setReturnDoesNotAlias();
      StandIn->addParamAttr(0, Attribute::AllocAlign);
    }
    Value *Block = B.CreateCall(StandIn, {Call->getArgOperand(1), Size});
    Value *Succeeds =
        B.CreateOr(B.CreateIsNotNull(Block), B.CreateIsNull(Size));
    Call->replaceAllUsesWith(
        B.CreateSelect(Succeeds, ConstantInt::get(Call->getType(), 0),
                       ConstantInt::get(Call->getType(), NoMemory)));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Succeeds, Call, false));
    B.CreateStore(Block, Call->getArgOperand(0));
    FAM.invalidate(*Call->getFunction(), PreservedAnalyses::none());
    Call->eraseFromParent();
  }
}

PlainAllocations::~PlainAllocations() {
  if (!StandIn)
    return;
  StandIn->setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> B(BasicBlock::Create(StandIn->getContext(), "", StandIn));
  Value *Block = B.CreateAlloca(B.getPtrTy());
  Value *Error =
      B.CreateCall(Real, {Block, StandIn->getArg(0), StandIn->getArg(1)});
  Value *Result = B.CreateLoad(B.getPtrTy(), Block);
  B.CreateRet(B.CreateSelect(B.CreateIsNull(Error), Result,
                             ConstantPointerNull::get(B.getPtrTy())));
}
