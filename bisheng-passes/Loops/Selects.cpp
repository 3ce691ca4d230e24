//===- Selects.cpp - Keeps selects from becoming branches -----------------===//

#include "bisheng-passes/Loops/Selects.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral TransformedAttribute = "bisheng-transformed";

void bisheng::keepBranchless(Instruction &Select) {
  assert(isa<SelectInst>(Select) && "only a select can be kept from branching");
  Select.setMetadata(LLVMContext::MD_prof, nullptr);
  Select.setMetadata(LLVMContext::MD_unpredictable,
                     MDBuilder(Select.getContext()).createUnpredictable());
}

Value *bisheng::createBranchlessSelect(IRBuilderBase &B, Value *Test,
                                       Value *IfTrue, Value *IfFalse) {
  Instruction *Select = B.Insert(SelectInst::Create(Test, IfTrue, IfFalse));
  keepBranchless(*Select);
  return Select;
}

void bisheng::markAsTransformed(Function &F) {
  F.addFnAttr(TransformedAttribute);
}

Value *bisheng::createOpaqueCopy(IRBuilderBase &B, Value *V) {
  auto *Ty = FunctionType::get(V->getType(), V->getType(), false);
  CallInst *Copy = B.CreateCall(InlineAsm::get(Ty, "", "=r,0", false), V);
  Copy->setDoesNotAccessMemory();
  Copy->setDoesNotThrow();
  Copy->addFnAttr(Attribute::WillReturn);
  return Copy;
}

static bool needsMask(const SelectInst &Select) {
  Type *Ty = Select.getType();
  const Value *Test = Select.getCondition();
  if (Test->getType()->isVectorTy() || isa<Constant>(Test) ||
      any_of(Test->users(), IsaPred<BranchInst>))
    return false;
  if (isa<FixedVectorType>(Ty))
    return true;
  const auto *Compare = dyn_cast<FCmpInst>(Test);
  return (Ty->isFloatTy() || Ty->isDoubleTy()) &&
         Select.hasMetadata(LLVMContext::MD_unpredictable) &&
         !(Compare && Compare->getOperand(0)->getType() == Ty);
}

static void selectByMask(SelectInst &Select) {
  IRBuilder<> B(&Select);
  Value *Arms[] = {Select.getTrueValue(), Select.getFalseValue()};
  bool IsScalar = !Select.getType()->isVectorTy();
  if (IsScalar)
    for (Value *&Arm : Arms)
      Arm =
          B.CreateVectorSplat(128 / Arm->getType()->getScalarSizeInBits(), Arm);
  auto *Ty = cast<FixedVectorType>(Arms[0]->getType());
  Value *Word =
      createOpaqueCopy(B, B.CreateSExt(Select.getCondition(), B.getInt32Ty()));
  unsigned Bits = std::clamp(Ty->getScalarSizeInBits(), 8U, 32U);
  Value *Mask = B.CreateIsNeg(B.CreateVectorSplat(
      Ty->getNumElements(), B.CreateTrunc(Word, B.getIntNTy(Bits))));
  Value *Chosen = B.CreateSelect(Mask, Arms[0], Arms[1]);
  Select.replaceAllUsesWith(
      IsScalar ? B.CreateExtractElement(Chosen, uint64_t(0)) : Chosen);
  Select.eraseFromParent();
}

PreservedAnalyses MaskSelectsPass::run(Function &F, FunctionAnalysisManager &) {
  if (!F.hasFnAttribute(TransformedAttribute))
    return PreservedAnalyses::all();
  F.removeFnAttr(TransformedAttribute);
  if (!F.getParent()->getTargetTriple().isX86())
    return PreservedAnalyses::all();
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Select = dyn_cast<SelectInst>(&I); Select && needsMask(*Select))
      selectByMask(*Select);
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}
