//===- ExposeSums.cpp - Bring a sum into the loop that calls it -----------===//
//
//   for (i = 0; i < n; i++)          for (i = 0; i < n; i++)
//     sum += score(i);          ->     sum += score == ours ? <its body>
//                                                           : score(i);
//
// Inlining such a helper saves little by itself, so LLVM does not. A virtual
// call is guessed from the tables in this file, and the guess is tested.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Analysis/StrictSums.h"
#include "bisheng-passes/Loop/SumsAhead/SumLoop.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/InlineLimits.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Remarks.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/TypeMetadataUtils.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace bisheng;

static constexpr unsigned MaxInstructions = 200;
static constexpr unsigned MaxInlinedInFunction = 4;

namespace {

class SumInliner {
public:
  SumInliner(Module &M, FunctionAnalysisManager &FAM);
  bool hasWork() const { return !Helpers.empty(); }
  bool run(Function &F);

private:
  Function *guessMethod(const CallBase &Call) const;
  Error checkInlining(CallBase &Call, Function &Helper);

  Module &M;
  FunctionAnalysisManager &FAM;
  /// Small functions that have a sum and call nothing.
  SmallPtrSet<Function *, 8> Helpers;
  SmallVector<GlobalVariable *> VirtualTables;
};

} // namespace

SumInliner::SumInliner(Module &M, FunctionAnalysisManager &FAM)
    : M(M), FAM(FAM) {
  for (Function &F : M)
    if (!F.isDeclaration() && !F.use_empty() && F.size() > 2 &&
        F.getInstructionCount() <= MaxInstructions &&
        isEnabled(F, Transformation::SumsAhead) &&
        none_of(instructions(F),
                [](const Instruction &I) {
                  return isOpaqueCall(I) || isa<AllocaInst>(I);
                }) &&
        any_of(FAM.getResult<LoopAnalysis>(F), [](const Loop *L) {
          return hasStrictSum(*L) && !hasPragma(*L);
        }))
      Helpers.insert(&F);
  for (GlobalVariable &Table : M.globals())
    if (Table.hasInitializer() && Table.getName().starts_with("_ZTV"))
      VirtualTables.push_back(&Table);
}

/// A helper that some class of this file has in the slot that \p Call takes.
Function *SumInliner::guessMethod(const CallBase &Call) const {
  const auto *Slot = dyn_cast<LoadInst>(Call.getCalledOperand());
  if (!Slot || Call.arg_empty())
    return nullptr;
  const DataLayout &DL = M.getDataLayout();
  int64_t Offset = 0;
  const auto *Table = dyn_cast<LoadInst>(
      GetPointerBaseWithConstantOffset(Slot->getPointerOperand(), Offset, DL));
  const MDNode *Tag =
      Table ? Table->getMetadata(LLVMContext::MD_tbaa) : nullptr;
  if (!Tag || !Tag->isTBAAVtableAccess() ||
      Table->getPointerOperand() != Call.getArgOperand(0) || Offset < 0)
    return nullptr;
  // The slots follow the offset to the top and the type's information.
  uint64_t AddressPoint = uint64_t(2) * DL.getPointerSize();
  // The caller's own class or namespace begins its mangled name.
  auto Kinship = [Own = Call.getCaller()->getName()](const Function *Method) {
    StringRef Name = Method->getName();
    return std::mismatch(Own.begin(), Own.end(), Name.begin(), Name.end())
        .first;
  };
  Function *Best = nullptr;
  for (GlobalVariable *Known : VirtualTables)
    if (auto *Method = dyn_cast_if_present<Function>(getPointerAtOffset(
            Known->getInitializer(), AddressPoint + Offset, M));
        Helpers.contains(Method) &&
        Method->getFunctionType() == Call.getFunctionType() &&
        (!Best || Kinship(Method) > Kinship(Best)))
      Best = Method;
  return Best;
}

Error SumInliner::checkInlining(CallBase &Call, Function &Helper) {
  Function &Caller = *Call.getCaller();
  auto &TTI = FAM.getResult<TargetIRAnalysis>(Caller);
  if (Error Refusal = checkFunction(Caller, TTI))
    return Refusal;
  if (Error Refusal =
          checkInlinable(Call, Helper, Transformation::SumsAhead, FAM))
    return Refusal;
  if (Call.hasByValArgument() || !isInlineViable(Helper).isSuccess())
    return refuse(Reason::UnusualCall);
  std::optional<Reason> Exceeded = InlineLimits::of(Caller).exceededBy(
      {Helper.getInstructionCount(), Caller.getInstructionCount(), 0, 0},
      /*OnlyGiven=*/true);
  return Exceeded ? refuse(*Exceeded) : Error::success();
}

/// The address of this file's own \p F. Another library may define its symbol.
static Constant *ownAddressOf(Function &F) {
  if (F.isDSOLocal() || !F.hasExternalLinkage() || F.hasComdat())
    return &F;
  auto *Own = GlobalAlias::create(GlobalValue::PrivateLinkage,
                                  F.getName() + ".own", &F);
  Own->setDSOLocal(true);
  return Own;
}

static void inlineHelper(CallBase &Call, Function &Helper) {
  Function &Caller = *Call.getCaller();
  CallBase *Direct = &Call;
  if (Call.isIndirectCall()) {
    // No store changes a virtual table.
    cast<LoadInst>(Call.getCalledOperand())
        ->setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(Call.getContext(), {}));
    Direct = &promoteCall(
        versionCallSite(
            Call, ownAddressOf(Helper),
            MDBuilder(Call.getContext()).createLikelyBranchWeights()),
        &Helper);
    Call.addFnAttr(Attribute::get(Call.getContext(), FailedGuessAttribute));
  }
  InlineFunctionInfo Info;
  if (InlineFunction(*Direct, Info).isSuccess())
    AttributeFuncs::mergeAttributesForInlining(Caller, Helper);
}

/// The one call in \p L that would keep its iterations from running ahead.
static CallBase *onlyOpaqueCall(const Loop &L, const LoopInfo &LI) {
  SmallVector<Instruction *, 2> Calls;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (isOpaqueCall(I) ||
          (isa<CallBase>(I) && !isa<IntrinsicInst>(I) && I.mayReadFromMemory()))
        Calls.push_back(&I);
  return Calls.size() == 1 && LI.getLoopFor(Calls[0]->getParent()) == &L
             ? cast<CallBase>(Calls[0])
             : nullptr;
}

bool SumInliner::run(Function &F) {
  SmallVector<std::pair<CallBase *, Function *>> Chosen;
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  for (Loop *L : LI.getLoopsInPreorder()) {
    CallBase *Call = onlyOpaqueCall(*L, LI);
    if (!Call || Call->hasFnAttr(FailedGuessAttribute) ||
        Chosen.size() == MaxInlinedInFunction)
      continue;
    Function *Helper =
        Call->isIndirectCall() ? guessMethod(*Call) : Call->getCalledFunction();
    if (!Helpers.contains(Helper) || Helper == &F)
      continue;
    Error Refusal = checkScalarLoop(*L, FAM);
    if (!Refusal)
      Refusal = checkInlining(*Call, *Helper);
    if (Refusal) {
      Remark(Transformation::SumsAhead, *Call, std::move(Refusal))
          << "sum left in " << ore::NV("Callee", Helper);
      continue;
    }
    Remark(Transformation::SumsAhead, *Call, "Inlined")
        << "inlined " << ore::NV("Callee", Helper) << ", which holds a sum";
    Chosen.emplace_back(Call, Helper);
  }
  if (Chosen.empty())
    return false;
  for (auto [Call, Helper] : Chosen)
    inlineHelper(*Call, *Helper);
  FAM.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager Tidy;
  Tidy.addPass(EarlyCSEPass());
  Tidy.addPass(InstCombinePass());
  Tidy.addPass(SimplifyCFGPass());
  Tidy.run(F, FAM);
  return true;
}

PreservedAnalyses ExposeSumsPass::run(Module &M, ModuleAnalysisManager &MAM) {
  SumInliner Inliner(
      M, MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
  bool Changed = false;
  for (Function &F : M)
    if (Inliner.hasWork() && !F.isDeclaration() && !F.hasOptNone() &&
        isEnabled(F, Transformation::SumsAhead))
      Changed |= Inliner.run(F);
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}
