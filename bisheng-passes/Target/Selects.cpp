//===- Selects.cpp - Keeps selects from becoming branches -----------------===//

#include "bisheng-passes/Target/Selects.h"
#include "bisheng-passes/Support/Assert.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;

static constexpr StringLiteral TransformedAttribute = "bisheng-transformed";
static constexpr StringLiteral KeepsSelectsAttribute = "bisheng-keeps-selects";

bool bisheng::choosesByTest(const Instruction &I) {
  return isa<SelectInst>(I) || (I.getType()->isIntegerTy() &&
                                (isa<MinMaxIntrinsic, SaturatingInst>(I) ||
                                 match(&I, m_Intrinsic<Intrinsic::abs>())));
}

void bisheng::keepBranchless(Instruction &Choice) {
  BISHENG_ASSERT(choosesByTest(Choice),
                 "only a choice can be kept from branching");
  Choice.setMetadata(LLVMContext::MD_prof, nullptr);
  Choice.setMetadata(LLVMContext::MD_unpredictable,
                     MDBuilder(Choice.getContext()).createUnpredictable());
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

void bisheng::keepSelectsIn(Function &F) { F.addFnAttr(KeepsSelectsAttribute); }

bool bisheng::keepsSelects(const Function &F) {
  return F.hasFnAttribute(KeepsSelectsAttribute);
}

Value *bisheng::createOpaqueCopy(IRBuilderBase &B, Value *V) {
  // GlobalsAA takes no call to return a global whose address it has not seen
  // taken.
  if (V->getType()->isPointerTy())
    return B.CreateIntToPtr(
        createOpaqueCopy(
            B, B.CreatePtrToInt(
                   V, B.GetInsertBlock()->getDataLayout().getIntPtrType(
                          V->getType()))),
        V->getType());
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

/// The back end heeds the mark on a select only.
static Value *expandToSelect(IntrinsicInst &Choice) {
  IRBuilder<> B(&Choice);
  Type *Ty = Choice.getType();
  Value *X = B.CreateFreeze(Choice.getArgOperand(0));
  if (Choice.getIntrinsicID() == Intrinsic::abs)
    return createBranchlessSelect(B, B.CreateIsNeg(X), B.CreateNeg(X), X);
  Value *Y = B.CreateFreeze(Choice.getArgOperand(1));
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&Choice))
    return createBranchlessSelect(
        B, B.CreateICmp(Extreme->getPredicate(), X, Y), X, Y);

  auto &Saturating = cast<SaturatingInst>(Choice);
  bool Adds = Saturating.getBinaryOp() == Instruction::Add;
  Value *Outcome = B.CreateBinaryIntrinsic(
      Saturating.isSigned()
          ? Adds ? Intrinsic::sadd_with_overflow : Intrinsic::ssub_with_overflow
      : Adds ? Intrinsic::uadd_with_overflow
             : Intrinsic::usub_with_overflow,
      X, Y);
  unsigned Bits = Ty->getIntegerBitWidth();
  Value *Limit = Saturating.isSigned()
                     ? B.CreateXor(B.CreateAShr(X, Bits - 1),
                                   APInt::getSignedMaxValue(Bits))
                     : ConstantInt::getSigned(Ty, Adds ? -1 : 0);
  Value *Overflows = B.CreateExtractValue(Outcome, 1);
  return createBranchlessSelect(B, Overflows, Limit,
                                B.CreateExtractValue(Outcome, 0));
}

/// The back end would choose between two floating-point constants by a branch.
static void convertAsInteger(CastInst &Conversion) {
  IRBuilder<> B(&Conversion);
  Value *Word = B.CreateIntCast(Conversion.getOperand(0), B.getInt32Ty(),
                                isa<SIToFPInst>(Conversion));
  Conversion.replaceAllUsesWith(
      B.CreateSIToFP(createOpaqueCopy(B, Word), Conversion.getType()));
  Conversion.eraseFromParent();
}

/// No target has a conditional move of 128-bit reals.
static void selectAsWords(SelectInst &Select) {
  IRBuilder<> B(&Select);
  Type *Words = FixedVectorType::get(B.getInt64Ty(), 2);
  Value *Mask = B.CreateVectorSplat(
      2,
      createOpaqueCopy(B, B.CreateSExt(Select.getCondition(), B.getInt32Ty())));
  Value *Chosen = B.CreateSelect(
      B.CreateIsNeg(Mask), B.CreateBitCast(Select.getTrueValue(), Words),
      B.CreateBitCast(Select.getFalseValue(), Words));
  Select.replaceAllUsesWith(B.CreateBitCast(Chosen, Select.getType()));
  Select.eraseFromParent();
}

PreservedAnalyses MaskSelectsPass::run(Function &F, FunctionAnalysisManager &) {
  if (keepsSelects(F)) {
    // A select with weights was a branch in the source.
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (!choosesByTest(I) || I.hasMetadata(LLVMContext::MD_prof))
        continue;
      if (I.getType()->isFP128Ty())
        selectAsWords(cast<SelectInst>(I));
      else
        keepBranchless(I);
    }
  } else if (!F.hasFnAttribute(TransformedAttribute)) {
    return PreservedAnalyses::all();
  }
  F.removeFnAttr(TransformedAttribute);
  if (!TargetModel(F).BranchesOnSelects)
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Select = dyn_cast<SelectInst>(&I); Select && needsMask(*Select)) {
      selectByMask(*Select);
    } else if (isa<IntrinsicInst>(I) && choosesByTest(I) &&
               I.hasMetadata(LLVMContext::MD_unpredictable)) {
      I.replaceAllUsesWith(expandToSelect(cast<IntrinsicInst>(I)));
      I.eraseFromParent();
    } else if (keepsSelects(F) && isa<SIToFPInst, UIToFPInst>(I) &&
               I.getOperand(0)->getType()->isIntegerTy(1)) {
      convertAsInteger(cast<CastInst>(I));
    }
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}
