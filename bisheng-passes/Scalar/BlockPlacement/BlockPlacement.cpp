//===- BlockPlacement.cpp - Has the back end take fewer jumps -------------===//
//
// Three choices, all of which LLVM offers and leaves off:
//
// - Blocks are ordered by ext-TSP, which counts every jump, and not greedily.
//   LLVM does that only for a function with a profile, so a function whose
//   branches we have guessed is given an empty one.
// - On x86-64, a tight loop is aligned so that it lies in one line of code. One
//   that straddles two can run at half speed.
// - On x86-64, a switch of a few cases is a tree of comparisons. LLVM's limit
//   is 4 cases there, and 13 on AArch64.
//
// Those are for LTO. Any build also aligns the switches of interpreters.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Scalar/BlockPlacement/BlockPlacement.h"
#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Support/UpstreamOptions.h"
#include "bisheng-passes/Target/Costs.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/CodeGen/MachineFunction.h"

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral FewTablesMark = "bisheng-few-jump-tables";
static constexpr size_t SmallestTable = 10;
/// Ext-TSP's time grows faster than a function does.
/// Refusals.def quotes this.
static constexpr unsigned MostBlocks = 5000;

void bisheng::enableBlockLayout() {
  setOptionUnlessGiven("enable-ext-tsp-block-placement", true);
  setOptionUnlessGiven("ext-tsp-apply-without-profile", false);
  setOptionUnlessGiven("ext-tsp-block-placement-max-blocks", MostBlocks);
}

bool bisheng::prefersComparisons(const SwitchInst &Switch, size_t Ranges) {
  constexpr size_t SmallestOfLLVM = 4;
  const Function &F = *Switch.getFunction();
  if (Ranges < SmallestOfLLVM || Ranges >= SmallestTable ||
      !F.hasFnAttribute(FewTablesMark))
    return false;
  Remark(Transformation::SmallSwitch, Switch, "NoJumpTable")
      << "a switch of '" << ore::NV("Function", &F) << "' becomes comparisons";
  return true;
}

static bool isTight(const Loop &L) {
  constexpr unsigned MostInstructions = 8;
  unsigned Size = 0;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      Size += isRealCall(I) ? MostInstructions
                            : !isa<PHINode, GetElementPtrInst, CastInst>(I);
  return L.isInnermost() && Size <= MostInstructions;
}

static void alignTightLoops(const LoopInfo &Loops) {
  constexpr unsigned HalfLine = costs::LineBytes / 2;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (isTight(*L) && !findOptionMDForLoop(L, "llvm.loop.align"))
      addStringMetadataToLoop(L, "llvm.loop.align", HalfLine);
}

static void prepareLayout(Function &F, bool LendsProfile,
                          FunctionAnalysisManager &FAM) {

  if (F.size() > MostBlocks) {
    Remark(Transformation::BlockLayout, F, Reason::TooManyBlocks)
        << "the blocks of '" << ore::NV("Function", &F)
        << "' keep LLVM's order";
    return;
  }
  if (LendsProfile && !F.hasProfileData())
    F.setEntryCount(0);
  if (TargetModel(F).FetchesByLine)
    alignTightLoops(FAM.getResult<LoopAnalysis>(F));
  Remark(Transformation::BlockLayout, F, "Ordered")
      << "ordered the blocks of '" << ore::NV("Function", &F) << "'";
}

PreservedAnalyses PrepareBranchesPass::run(Module &M,
                                           ModuleAnalysisManager &MAM) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  // The splitter would take all the code of an empty profile for cold.
  bool LendsProfiles = !M.getProfileSummary(/*IsCS=*/false) &&
                       !isOptionGiven("split-machine-functions") &&
                       !isOptionGiven("enable-split-machine-functions");
  for (Function &F : M) {
    if (F.isDeclarationForLinker() || F.hasOptSize() || F.hasOptNone())
      continue;
    if (F.size() > 2 && isEnabled(F, Transformation::BlockLayout))
      prepareLayout(F, LendsProfiles, FAM);
    if (TargetModel(F).HasSlowJumpTables &&
        isEnabled(F, Transformation::SmallSwitch))
      F.addFnAttr(FewTablesMark);
  }
  return PreservedAnalyses::none();
}

/// The block that LLVM aligned as the top of a loop, if it soon falls into
/// \p Jump.
static MachineBasicBlock *topOfDispatch(MachineBasicBlock &Jump) {
  constexpr unsigned MostInLine = 18;
  unsigned Size = 0;
  for (MachineBasicBlock *Block = &Jump;; Block = Block->getPrevNode()) {
    Size += count_if(*Block,
                     [](MachineInstr &I) { return !I.isMetaInstruction(); });
    if (Size > MostInLine)
      return nullptr;
    if (Block->getAlignment() > 1)
      return Block;
    if (!Block->getPrevNode() || !Block->getPrevNode()->isSuccessor(Block))
      return nullptr;
  }
}

void bisheng::alignDispatches(MachineFunction &MF) {
  constexpr unsigned FewestTargets = 8;
  constexpr Align Line = Align::Constant<64>();
  const Function &F = MF.getFunction();
  if (!MF.getJumpTableInfo() || !TargetModel(F).FetchesByLine ||
      F.hasOptSize() || !isEnabled(F, Transformation::BlockLayout))
    return;
  for (MachineBasicBlock &Block : MF) {
    MachineBasicBlock *Top =
        Block.succ_size() >= FewestTargets ? topOfDispatch(Block) : nullptr;
    if (!Top || Top->getAlignment() >= Line)
      continue;
    Top->setAlignment(Line, /*MaxBytes=*/0);
    Remark(Transformation::BlockLayout, F, "Aligned")
        << "aligned a switch of '" << ore::NV("Function", &F) << "'";
  }
}
