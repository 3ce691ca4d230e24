//===- CommonStep.cpp - Guess a scanner's next step -----------------------===//
//
//   switch (kind[*p]) {                 step = steps[kind[*p]];
//   case Lead2: p += 2; break;    ->    if (step == 1) p += 1;
//   case Letter: ... p += 1;            else           p += step;
//
// LLVM makes a table of such a switch, so that each iteration waits for three
// loads. With a branch for the commonest step, as the source had, the processor
// runs ahead.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/LoopUtils/Eligibility.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Target/Selects.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace bisheng;

/// How many values the search for the cycle looks at.
static constexpr unsigned MaxChain = 32;

/// The table that SimplifyCFG made of a switch, if \p Load reads an entry of
/// one.
static const Constant *switchTableOf(const LoadInst &Load) {
  const auto *Table =
      dyn_cast<GlobalVariable>(getUnderlyingObject(Load.getPointerOperand()));
  if (!Table || !Table->hasPrivateLinkage() || !Table->isConstant() ||
      !Table->getName().starts_with("switch.table."))
    return nullptr;
  const auto *Ty = dyn_cast<ArrayType>(Table->getValueType());
  return Ty && Ty->getElementType() == Load.getType() &&
                 Load.getType()->isIntegerTy() && Load.isSimple()
             ? Table->getInitializer()
             : nullptr;
}

/// Whether \p Step moves a position, from which the loop reads what chooses the
/// next step.
static bool advancesScanner(LoadInst &Step, const Loop &L) {
  Value *Amount = &Step;
  if (Step.hasOneUse() && isa<CastInst>(Step.user_back()))
    Amount = Step.user_back();
  if (none_of(Amount->users(),
              [](User *U) { return isa<GetElementPtrInst, AddOperator>(U); }))
    return false;
  // Each with whether a load lies between it and the table.
  SetVector<std::pair<Instruction *, unsigned>> Chain;
  Chain.insert({&Step, false});
  for (size_t K = 0; K < Chain.size() && K < MaxChain; ++K) {
    auto [I, PastLoad] = Chain[K];
    for (Value *Operand : I->operands()) {
      if (Operand == &Step && PastLoad)
        return true;
      if (!L.isLoopInvariant(Operand) && !isa<CallBase>(Operand))
        Chain.insert(
            {cast<Instruction>(Operand), PastLoad || isa<LoadInst>(Operand)});
    }
  }
  return false;
}

static Expected<ConstantInt *> commonStepOf(const Constant &Table) {
  MapVector<ConstantInt *, unsigned> Cases;
  unsigned All = 0;
  for (unsigned K : seq<unsigned>(Table.getType()->getArrayNumElements()))
    if (auto *Step = dyn_cast<ConstantInt>(Table.getAggregateElement(K))) {
      ++Cases[Step];
      ++All;
    }
  for (auto [Step, Count] : Cases)
    if (2 * Count > All)
      return Step;
  return refuse(Reason::NoCommonStep);
}

static void guessStep(LoadInst &Step, ConstantInt &Common) {
  SmallVector<Use *> Uses(make_pointer_range(Step.uses()));
  BasicBlock *Guessed = Step.getParent();
  Instruction *After = Step.getNextNode();
  IRBuilder<> B(After);
  Value *Differs = B.CreateICmpNE(B.CreateFreeze(&Step), &Common);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      Differs, After, /*Unreachable=*/false,
      MDBuilder(Step.getContext()).createBranchWeights(1, 15)));
  // Seeing the same value on both sides, LLVM would remove the branch.
  Value *Other = B.CreateTrunc(
      createOpaqueCopy(B, B.CreateZExt(&Step, B.getIntNTy(std::max(
                                                  32U, Common.getBitWidth())))),
      Step.getType());
  PHINode *Taken =
      PHINode::Create(Step.getType(), 2, "step", After->getParent()->begin());
  Taken->addIncoming(&Common, Guessed);
  Taken->addIncoming(Other, B.GetInsertBlock());
  for (Use *U : Uses)
    U->set(Taken);
}

PreservedAnalyses CommonStepPass::run(Function &F,
                                      FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::CommonStep) ||
      !isTunedFor(F.getParent()->getTargetTriple()))
    return PreservedAnalyses::all();
  SmallVector<std::pair<LoadInst *, ConstantInt *>> Guesses;
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  for (BasicBlock &BB : F) {
    const Loop *L = LI.getLoopFor(&BB);
    if (!L)
      continue;
    for (Instruction &I : BB) {
      auto *Step = dyn_cast<LoadInst>(&I);
      const Constant *Table = Step ? switchTableOf(*Step) : nullptr;
      if (!Table ||
          !is_contained({8U, 16U, 32U, 64U},
                        Step->getType()->getIntegerBitWidth()) ||
          !advancesScanner(*Step, *L))
        continue;
      Error Refusal = checkScalarLoop(*L, FAM);
      Expected<ConstantInt *> Common =
          Refusal ? std::move(Refusal) : commonStepOf(*Table);
      if (!Common) {
        Remark(Transformation::CommonStep, *L, Common.takeError())
            << "step left to a table";
        continue;
      }
      Remark(Transformation::CommonStep, *L, "Guessed")
          << "gave the step of " << ore::NV("Step", *Common) << " a branch";
      Guesses.emplace_back(Step, *Common);
    }
  }
  for (auto [Step, Common] : Guesses)
    guessStep(*Step, *Common);
  return Guesses.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
