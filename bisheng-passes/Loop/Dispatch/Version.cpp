//===- Version.cpp - A copy of a scope for one level ----------------------===//
//
// The function of a nest takes what the nest uses. It returns the values of the
// exits' phis and, if there are several exits, the number of the one taken.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Dispatch/Version.h"
#include "bisheng-passes/Analysis/LoopContext.h"
#include "bisheng-passes/Support/Switches.h"

#include "bisheng-passes/Target/TargetModel.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

AttrBuilder bisheng::codeAttributesOf(const Function &F) {
  AttrBuilder Attributes(F.getContext(), F.getAttributes().getFnAttrs());
  for (Attribute::AttrKind Kind :
       {Attribute::AllocKind, Attribute::AllocSize, Attribute::AlwaysInline,
        Attribute::Memory, Attribute::NoRecurse, Attribute::NoReturn,
        Attribute::ReturnsTwice, Attribute::Speculatable})
    Attributes.removeAttribute(Kind);
  Attributes.removeAttribute("alloc-family");
  Attributes.addAttribute(Attribute::NoUnwind);
  return Attributes;
}

namespace {

/// Makes a function of a nest.
class Outliner {
public:
  Outliner(Function &F, const Scope &S, FunctionAnalysisManager &FAM)
      : F(F), S(S), FAM(FAM), Cx(F.getContext()) {}

  Function *run();

private:
  void declare();
  void copyExit(unsigned Index);
  void remap();
  bool isOnlyWayTo(Value &Pointer, const Argument &Parameter) const;
  void describe(Value &Given, Argument &Parameter) const;

  Function &F;
  const Scope &S;
  FunctionAnalysisManager &FAM;
  LLVMContext &Cx;
  Function *Code = nullptr;
  ValueToValueMapTy Copies;
};

} // namespace

void Outliner::declare() {
  auto TypeOf = [](Value *V) { return V->getType(); };
  SmallVector<Type *> Fields(map_range(S.Results, TypeOf));
  if (S.Exits.size() > 1)
    Fields.push_back(Type::getInt32Ty(Cx));
  Type *Result =
      Fields.empty() ? Type::getVoidTy(Cx) : StructType::get(Cx, Fields);
  Code = Function::Create(
      FunctionType::get(Result, map_to_vector(S.Arguments, TypeOf), false),
      GlobalValue::InternalLinkage, "", F.getParent());
  Code->setCallingConv(CallingConv::Fast);
  Code->addFnAttrs(codeAttributesOf(F));
  if (F.getEntryCount())
    if (auto Count =
            FAM.getResult<BlockFrequencyAnalysis>(F).getBlockProfileCount(
                S.Nest->getLoopPreheader()))
      Code->setEntryCount(*Count);
  for (auto [Given, Parameter] : zip_equal(S.Arguments, Code->args()))
    Copies[Given] = &Parameter;
}

void Outliner::copyExit(unsigned Index) {
  IRBuilder<> B(BasicBlock::Create(Cx, "exit", Code));
  Copies[S.Exits[Index]] = B.GetInsertBlock();
  if (Code->getReturnType()->isVoidTy()) {
    B.CreateRetVoid();
    return;
  }
  SmallVector<Value *> Fields;
  for (PHINode *Phi : S.Results)
    if (Phi->getParent() == S.Exits[Index])
      Fields.push_back(B.Insert(Phi->clone()));
    else
      Fields.push_back(PoisonValue::get(Phi->getType()));
  if (S.Exits.size() > 1)
    Fields.push_back(B.getInt32(Index));
  B.CreateAggregateRet(Fields.data(), Fields.size());
}

/// The subprogram that \p Node is local to, or null.
static const DISubprogram *ownerOf(const Metadata *Node) {
  if (const auto *Variable = dyn_cast<DILocalVariable>(Node))
    Node = Variable->getScope();
  const auto *Local = dyn_cast<DILocalScope>(Node);
  return Local ? Local->getSubprogram() : nullptr;
}

void Outliner::remap() {
  // A debugger sees the same function, with the same scopes and variables.
  DISubprogram *Own = F.getSubprogram();
  MetadataPredicate IsShared = [Own](const Metadata *Node) {
    const DISubprogram *Owner = ownerOf(Node);
    return Owner ? Owner != Own : isa<DIType, DICompileUnit>(Node);
  };
  ValueMapper Mapper(Copies, RF_IgnoreMissingLocals, nullptr, nullptr,
                     &IsShared);
  if (Own)
    Code->setSubprogram(cast<DISubprogram>(Mapper.mapMDNode(*Own)));
  auto IsOutside = [&](Value *V) {
    if (auto *I = dyn_cast_if_present<Instruction>(V))
      return I->getFunction() != Code;
    return isa_and_present<Argument>(V) &&
           cast<Argument>(V)->getParent() != Code;
  };
  for (Instruction &I : instructions(Code)) {
    Mapper.remapInstruction(I);
    Mapper.remapDbgRecordRange(F.getParent(), I.getDbgRecordRange());
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange())) {
      if (any_of(Record.location_ops(), IsOutside))
        Record.setKillLocation();
      if (Record.isDbgAssign() && IsOutside(Record.getAddress()))
        Record.setKillAddress();
    }
  }
}

/// Whether what the nest reaches through \p Pointer is either never written, or
/// reached in no other way.
bool Outliner::isOnlyWayTo(Value &Pointer, const Argument &Parameter) const {
  BatchAAResults AA(FAM.getResult<AAManager>(F));
  auto Object = MemoryLocation::getBeforeOrAfter(&Pointer);
  bool IsWritten = false, HasOtherWay = false;
  for (BasicBlock *BB : S.Nest->blocks())
    for (Instruction &I : *BB) {
      if (!I.mayReadOrWriteMemory())
        continue;
      SmallVector<const Value *> Bases;
      if (const Value *Address = getLoadStorePointerOperand(Copies.lookup(&I)))
        getUnderlyingObjects(Address, Bases);
      bool IsOwn = Bases.size() == 1 && Bases.front() == &Parameter;
      ModRefInfo Effect = AA.getModRefInfo(&I, Object);
      IsWritten |= isModSet(Effect);
      HasOtherWay |= !IsOwn && isModOrRefSet(Effect);
    }
  return !IsWritten || !HasOtherWay;
}

/// Passes on what the caller knows of an argument.
void Outliner::describe(Value &Given, Argument &Parameter) const {
  if (Given.getType()->isIntegerTy()) {
    auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
    const SCEV *Guarded = SE.applyLoopGuards(SE.getSCEV(&Given), S.Nest);
    ConstantRange Range =
        SE.getUnsignedRange(Guarded).intersectWith(SE.getSignedRange(Guarded));
    if (!Range.isFullSet() && !Range.isEmptySet())
      Parameter.addAttr(Attribute::get(Cx, Attribute::Range, Range));
  }
  if (!Given.getType()->isPointerTy())
    return;
  if (isOnlyWayTo(Given, Parameter))
    Parameter.addAttr(Attribute::NoAlias);
  if (!PointerMayBeCaptured(&Parameter, /*ReturnCaptures=*/true))
    Parameter.addAttr(Attribute::getWithCaptureInfo(Cx, CaptureInfo::none()));
  if (auto *Local = dyn_cast<AllocaInst>(&Given)) {
    Parameter.addAttr(Attribute::getWithAlignment(Cx, Local->getAlign()));
    if (auto Size = Local->getAllocationSize(F.getDataLayout());
        Size && Size->isNonZero())
      Parameter.addAttr(
          Attribute::getWithDereferenceableBytes(Cx, Size->getKnownMinValue()));
  }
}

Function *Outliner::run() {
  declare();
  IRBuilder<> B(BasicBlock::Create(Cx, "entry", Code));
  Copies[S.Nest->getLoopPreheader()] = B.GetInsertBlock();
  for (Instruction *I : S.Recomputed)
    Copies[I] = B.Insert(I->clone());
  B.CreateBr(S.Nest->getHeader());
  for (BasicBlock *BB : S.Nest->blocks())
    Copies[BB] = CloneBasicBlock(BB, Copies, "", Code);
  for (unsigned Index : seq(S.Exits.size()))
    copyExit(Index);
  remap();
  for (auto [Given, Parameter] : zip_equal(S.Arguments, Code->args()))
    describe(*Given, Parameter);
  if (F.doesNotRecurse() || none_of(instructions(Code), [](Instruction &I) {
        return isa<CallInst>(I) && !isa<IntrinsicInst>(I);
      }))
    Code->setDoesNotRecurse();
  return Code;
}

static Function *copyWhole(Function &F) {
  ValueToValueMapTy Copies;
  Function *Code = CloneFunction(&F, Copies);
  Code->setLinkage(GlobalValue::InternalLinkage);
  Code->setDLLStorageClass(GlobalValue::DefaultStorageClass);
  // These are for calls through a pointer, which go to F.
  Code->setPrefixData(nullptr);
  Code->setPrologueData(nullptr);
  Code->eraseMetadataIf([](unsigned Kind, MDNode *) {
    return Kind != LLVMContext::MD_dbg && Kind != LLVMContext::MD_prof;
  });
  Code->removeFnAttr(Attribute::AlwaysInline);
  return Code;
}

/// LLVM makes a saturating conversion of a clamped one where the baseline has
/// no minimum of integers. On vectors it would go lane by lane.
static void expandSaturatingConversions(Function &Code) {
  for (Instruction &I : make_early_inc_range(instructions(Code))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || !is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat},
                               Call->getIntrinsicID()))
      continue;
    Value *Real = Call->getArgOperand(0);
    Type *Ty = Real->getType();
    unsigned Bits = I.getType()->getScalarSizeInBits();
    bool IsSigned = Call->getIntrinsicID() == Intrinsic::fptosi_sat;
    if (!(Ty->isFloatTy() || Ty->isDoubleTy()) || Bits > (IsSigned ? 32 : 31) ||
        int(Bits) > Ty->getFPMantissaWidth())
      continue;
    IRBuilder<> B(&I);
    Value *Least = ConstantFP::get(Ty, IsSigned ? double(minIntN(Bits)) : 0);
    Value *Most = ConstantFP::get(Ty, IsSigned ? double(maxIntN(Bits))
                                               : double(maxUIntN(Bits)));
    Value *Clamped = B.CreateSelect(B.CreateFCmpOGT(Real, Least), Real, Least);
    Clamped = B.CreateSelect(B.CreateFCmpOLT(Clamped, Most), Clamped, Most);
    Value *Whole =
        B.CreateAnd(B.CreateFPToSI(Clamped, B.getInt32Ty()),
                    B.CreateSExt(B.CreateFCmpORD(Real, Real), B.getInt32Ty()));
    I.replaceAllUsesWith(B.CreateTrunc(Whole, I.getType()));
    I.eraseFromParent();
  }
}

Version bisheng::makeVersion(Function &F, const Scope &S, const CpuLevel &Level,
                             FunctionAnalysisManager &FAM) {
  Function *Code = S.Nest ? Outliner(F, S, FAM).run() : copyWhole(F);
  Code->setName(F.getName() + "." + Level.Name);
  if (!F.hasFnAttribute(Attribute::AlwaysInline))
    Code->setComdat(F.getComdat());
  Code->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Code->addFnAttr(Attribute::NoInline);
  if (std::optional<StringRef> Prefix = F.getSectionPrefix())
    (void)Code->setSectionPrefix(*Prefix);
  disableIn(*Code, setOf(Transformation::Dispatch));
  raiseTo(Level, *Code);
  if (!TargetModel(*Code).HasFullRounding)
    expandSaturatingConversions(*Code);
  // SVE is there for its masks. Phones' vectors are no wider than NEON's.
  if (Level.IsScalable)
    for (Loop *L : FAM.getResult<LoopAnalysis>(*Code).getLoopsInPreorder())
      addStringMetadataToLoop(L, ScalableTag, 0);
  return {&Level, Code, Code->getInstructionCount()};
}
