//===- Devirtualize.cpp - Class hierarchy analysis ------------------------===//

#include "bisheng-passes/IPO/Devirtualize/Devirtualize.h"
#include "bisheng-passes/Analysis/WholeProgram/PointsTo.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/TypeMetadataUtils.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// !{the class's type identifier, the slot's offset}
static constexpr StringLiteral SlotMetadata = "bisheng.virtual.v1";

static constexpr size_t MostTargets = 3;
/// A test pays only if what it guards is then inlined.
static constexpr unsigned LargestGuardedTarget = 60;

void ipo::noteVirtualCalls(Module &M, FunctionAnalysisManager &FAM,
                           bool KeepsTests) {
  for (Intrinsic::ID Id : {Intrinsic::type_test, Intrinsic::public_type_test}) {
    Function *Declaration = Intrinsic::getDeclarationIfExists(&M, Id);
    if (!Declaration)
      continue;
    for (User *U : make_early_inc_range(Declaration->users())) {
      auto *Test = cast<CallInst>(U);
      SmallVector<DevirtCallSite> Calls;
      SmallVector<CallInst *> Assumptions;
      findDevirtualizableCallsForTypeTest(
          Calls, Assumptions, Test,
          FAM.getResult<DominatorTreeAnalysis>(*Test->getFunction()));
      Metadata *Class =
          cast<MetadataAsValue>(Test->getOperand(1))->getMetadata();
      for (const DevirtCallSite &Site : Calls)
        Site.CB.setMetadata(
            SlotMetadata,
            MDNode::get(
                M.getContext(),
                {Class, ConstantAsMetadata::get(ConstantInt::get(
                            Type::getInt64Ty(M.getContext()), Site.Offset))}));
      if (KeepsTests)
        continue;
      for (CallInst *Assumption : Assumptions)
        Assumption->eraseFromParent();
      if (Test->use_empty())
        Test->eraseFromParent();
    }
  }
  // Clang pins its copies of other files' vtables for LLVM's pass.
  if (!KeepsTests)
    removeFromUsedLists(M, [](Constant *C) {
      auto *Table = dyn_cast<GlobalVariable>(C);
      return Table && Table->hasAvailableExternallyLinkage() &&
             Table->hasMetadata(LLVMContext::MD_type);
    });
}

namespace {

/// Places in vtables.
using Slots = SmallVector<std::pair<GlobalVariable *, uint64_t>>;

struct Decision {
  CallBase *Call;
  SetVector<Function *> Targets;
  bool IsClosed = false;
};

} // namespace

/// Returns false if a slot holds something that is not understood.
static bool findTargets(const Slots &Among, uint64_t Offset, Decision &D) {
  D.Targets.clear();
  bool IsComplete = true;
  for (auto [Table, Start] : Among) {
    Constant *Held =
        Table->isConstant() && Table->hasDefinitiveInitializer()
            ? getPointerAtOffset(Table->getInitializer(), Start + Offset,
                                 *Table->getParent())
            : nullptr;
    auto *Target = dyn_cast_or_null<Function>(Held);
    // A pure virtual call is not worth a test, but its handler still has to
    // run.
    if (Target && Target->getName() != "__cxa_pure_virtual" &&
        isLegalToPromote(*D.Call, Target))
      D.Targets.insert(Target);
    else
      IsComplete = false;
  }
  return IsComplete;
}

/// The slots from which \p Call can get its callee, if all are known.
static std::optional<Slots> slotsReaching(CallBase &Call,
                                          const PointsTo &Pointers) {
  auto *Load = dyn_cast<LoadInst>(Call.getCalledOperand());
  if (!Load)
    return std::nullopt;
  Slots Found;
  for (const Place &P : Pointers.placesOf(Load->getPointerOperand())) {
    const MemoryObject &O = Pointers.objects()[P.Object];
    auto *Table = dyn_cast_or_null<GlobalVariable>(O.Site);
    if (!Table || O.Period || P.isInArray())
      return std::nullopt;
    Found.emplace_back(Table, P.Offset);
  }
  return Found;
}

static std::optional<Reason> reasonToLeave(const Decision &D) {
  if (D.Targets.empty())
    return Reason::NoTarget;
  if (D.Targets.size() > MostTargets)
    return Reason::ManyTargets;
  if (D.IsClosed && D.Targets.size() == 1)
    return std::nullopt;
  if (D.Call->hasMetadata(LLVMContext::MD_prof))
    return Reason::Profiled;
  if (any_of(D.Targets, [](const Function *Target) {
        // A library need not export a function of which we have a copy.
        return Target->isDeclarationForLinker() ||
               Target->hasFnAttribute(Attribute::NoInline) ||
               Target->getInstructionCount() > LargestGuardedTarget;
      }))
    return Reason::LargeTarget;
  return std::nullopt;
}

static void remarkDone(const Decision &D) {
  Remark Text(Transformation::Devirtualize, *D.Call,
              D.IsClosed ? "Closed" : "Guarded");
  Text << "the virtual call goes straight to ";
  ListSeparator Or(" or ");
  for (const Function *Target : D.Targets)
    Text << StringRef(Or) << ore::NV("Target", demangle(Target->getName()));
  Text << (D.IsClosed ? "; the hierarchy is closed"
                      : " under a guard; the hierarchy is open");
}

static bool apply(const Decision &D) {

  LLVMContext &Context = D.Call->getContext();
  if (std::optional<Reason> Why = reasonToLeave(D)) {
    Remark(Transformation::Devirtualize, *D.Call, *Why)
        << "the call stays virtual";
    return false;
  }
  remarkDone(D);
  D.Call->setMetadata(Context.getMDKindID(SlotMetadata), nullptr);
  for (Function *Target : drop_end(D.Targets, D.IsClosed))
    promoteCallWithIfThenElse(*D.Call, Target);
  if (D.IsClosed)
    promoteCall(*D.Call, D.Targets.back());
  return true;
}

bool ipo::devirtualize(Module &M, FunctionAnalysisManager &FAM) {
  std::vector<Decision> Decisions;
  unsigned Kind = M.getContext().getMDKindID(SlotMetadata);
  for (Function &F : M)
    if (isEnabled(F, Transformation::Devirtualize) && !F.hasOptNone())
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I);
            Call && Call->isIndirectCall() && Call->hasMetadata(Kind) &&
            !Call->isMustTailCall() && !Call->hasOperandBundles())
          Decisions.push_back({Call, {}});
  if (Decisions.empty())
    return false;

  DenseMap<const Metadata *, Slots> TablesByClass;
  for (GlobalVariable &Table : M.globals()) {
    SmallVector<MDNode *> Types;
    Table.getMetadata(LLVMContext::MD_type, Types);
    for (const MDNode *Type : Types)
      TablesByClass[Type->getOperand(1)].emplace_back(
          &Table,
          mdconst::extract<ConstantInt>(Type->getOperand(0))->getZExtValue());
  }
  std::unique_ptr<PointsTo> Pointers = PointsTo::solve(M, FAM);
  for (Decision &D : Decisions) {
    std::optional<Slots> Reaching =
        Pointers ? slotsReaching(*D.Call, *Pointers) : std::nullopt;
    D.IsClosed = Reaching && findTargets(*Reaching, 0, D) && !D.Targets.empty();
    if (D.IsClosed)
      continue;
    const MDNode &Slot = *D.Call->getMetadata(Kind);
    findTargets(
        TablesByClass[Slot.getOperand(0)],
        mdconst::extract<ConstantInt>(Slot.getOperand(1))->getZExtValue(), D);
  }
  bool Changed = false;
  for (const Decision &D : Decisions)
    Changed |= apply(D);
  return Changed;
}
