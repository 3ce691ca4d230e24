//===- Arrange.cpp - Puts a function's blocks in a layout's order ---------===//
//
//   f: entry  error  loop  exit        f:      entry  loop  exit
//                                      f.cold: error
//
// A layout is only a wish: whatever it lists, the code has to stay right. The
// passes that mend unwind tables after us assume that
//  - the prologue lies before every block that runs in its frame (AArch64),
//  - a further section begins inside the frame (x86-64, and AArch64 without
//    asynchronous tables), and needs no more than the plain frame directives.
// An exception table takes all its landing pads from one section. Blocks whose
// distance is a constant of the program have to share a section too.
//
//===----------------------------------------------------------------------===//

#include "llvm/CodeGen/BasicBlockSectionUtils.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/bisheng/Propeller/Machine.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

/// A section of fewer is not worth its symbol and unwind entry. One of none
/// would put that entry at the address of the next function.
static constexpr unsigned FewestColdInstructions = 4;

namespace {

using BlockList = SmallVector<MachineBasicBlock *, 0>;
using BlockSet = SmallPtrSet<const MachineBasicBlock *, 32>;

struct Frame {
  /// Those that hold part of the prologue.
  BlockList Prologue;
  /// Those that are only entered between the prologue and an epilogue.
  BlockSet Inside;
};

struct Refusal {
  StringLiteral Name, Message;
};

/// The new order: the function's own section, and then its cold one.
struct Arrangement {
  BlockList Kept, Cold;
};

} // namespace

/// Inline assembly may be empty.
static bool isCode(const MachineInstr &MI) {
  return !MI.isMetaInstruction() && !MI.isInlineAsm();
}

static bool hasCodeWith(const MachineBasicBlock &MBB,
                        MachineInstr::MIFlag Flag) {
  return any_of(MBB.instrs(), [&](const MachineInstr &MI) {
    return MI.getFlag(Flag) && !MI.isMetaInstruction();
  });
}

static Frame findFrame(MachineFunction &MF) {
  Frame Found;
  for (MachineBasicBlock &MBB : MF)
    if (hasCodeWith(MBB, MachineInstr::FrameSetup))
      Found.Prologue.push_back(&MBB);
  if (Found.Prologue.size() != 1)
    return Found;

  // A block is entered with a frame, without one or, if it never returns, both.
  BlockSet Outside = {&MF.front()};
  SmallVector<std::pair<MachineBasicBlock *, bool>> Work = {
      {&MF.front(), false}};
  while (!Work.empty()) {
    auto [MBB, HasFrame] = Work.pop_back_val();
    HasFrame = (HasFrame || MBB == Found.Prologue.front()) &&
               !hasCodeWith(*MBB, MachineInstr::FrameDestroy);
    for (MachineBasicBlock *Next : MBB->successors())
      if ((HasFrame ? Found.Inside : Outside).insert(Next).second)
        Work.push_back({Next, HasFrame});
  }
  for (const MachineBasicBlock *MBB : Outside)
    Found.Inside.erase(MBB);
  return Found;
}

static std::optional<Refusal> whyNotReorder(const MachineFunction &MF,
                                            const Frame &Stack) {
  const Function &F = MF.getFunction();
  if (F.hasOptNone() || F.hasFnAttribute(Attribute::Naked))
    return {{"NotOptimized", "it is not optimized"}};
  if (Stack.Prologue.size() > 1 || MF.shouldSplitStack())
    return {{"LongPrologue", "its prologue has branches"}};
  return std::nullopt;
}

static std::optional<Refusal> whyNotSplit(const MachineFunction &MF) {
  const Function &F = MF.getFunction();
  if (!MF.getSubtarget().getInstrInfo()->isFunctionSafeToSplit(MF))
    return {{"OwnSection", "it has a section of its own, or uses a red zone"}};
  if (F.getFnAttribute("sign-return-address-key").getValueAsString() ==
          "b_key" ||
      F.hasFnAttribute("branch-protection-pauth-lr") ||
      F.hasFnAttribute("ptrauth-returns") ||
      F.hasFnAttribute(Attribute::SanitizeMemTag) ||
      any_of(MF.getFrameInstructions(), [](const MCCFIInstruction &Directive) {
        return Directive.getOperation() == MCCFIInstruction::OpEscape;
      }))
    return {{"UnusualFrame", "its frame cannot be described in two parts"}};
  for (const MachineBasicBlock &MBB : MF)
    if (MBB.isInlineAsmBrIndirectTarget())
      return {{"AsmGoto", "its inline assembly jumps"}};
  return std::nullopt;
}

/// Moves from Kept to Cold the blocks after the first \p Listed that may go.
static void splitOff(Arrangement &Order, size_t Listed, const Frame &Stack) {
  const TargetInstrInfo &TII =
      *Order.Kept.front()->getParent()->getSubtarget().getInstrInfo();
  BlockSet Leaving;
  for (const MachineBasicBlock *MBB : drop_begin(Order.Kept, Listed))
    if ((Stack.Prologue.empty() || Stack.Inside.contains(MBB)) &&
        !MBB->isIRBlockAddressTaken() && TII.isMBBSafeToSplitToCold(*MBB))
      Leaving.insert(MBB);
  if (any_of(Order.Kept, [&](const MachineBasicBlock *MBB) {
        return MBB->isEHPad() && !Leaving.contains(MBB);
      }))
    Leaving.remove_if(
        [](const MachineBasicBlock *MBB) { return MBB->isEHPad(); });

  unsigned Instructions = 0;
  for (const MachineBasicBlock *MBB : Leaving)
    Instructions += count_if(*MBB, [](const MachineInstr &MI) {
      // A branch may be removed.
      return isCode(MI) && !MI.isBranch();
    });
  if (Instructions < FewestColdInstructions)
    return;
  auto Leaves = [&](MachineBasicBlock *MBB) { return Leaving.contains(MBB); };
  copy_if(Order.Kept, std::back_inserter(Order.Cold), Leaves);
  erase_if(Order.Kept, Leaves);
}

static void putPrologueFirst(BlockList &Order, const Frame &Stack) {
  if (Stack.Prologue.empty())
    return;
  auto *Prologue = find(Order, Stack.Prologue.front());
  auto *First = std::find_if(Order.begin(), Prologue, [&](auto *MBB) {
    return Stack.Inside.contains(MBB);
  });
  std::rotate(First, Prologue, Prologue + 1);
}

static void moveBlocks(MachineFunction &MF, const Arrangement &Order) {
  std::vector<unsigned> Position(MF.getNumBlockIDs());
  for (auto [At, MBB] :
       enumerate(concat<MachineBasicBlock *const>(Order.Kept, Order.Cold))) {
    Position[MBB->getNumber()] = At;
    MBB->setSectionID(At < Order.Kept.size() ? MBBSectionID(0)
                                             : MBBSectionID::ColdSectionID);
    MBB->setIsBeginSection(false);
    MBB->setIsEndSection(false);
  }
  // This also gives the function a section that the linker can move.
  MF.setBBSectionsType(BasicBlockSection::Preset);
  sortBasicBlocksAndUpdateBranches(
      MF, [&](const MachineBasicBlock &A, const MachineBasicBlock &B) {
        return Position[A.getNumber()] < Position[B.getNumber()];
      });
  MF.RenumberBlocks();
}

/// Where neither successor follows, the likely one is better reached by the
/// conditional branch than by the jump after it.
static void branchToLikelySide(MachineFunction &MF, const BlockSet &Ran) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  for (MachineBasicBlock &MBB : MF) {
    MachineBasicBlock *Taken = nullptr, *Otherwise = nullptr;
    SmallVector<MachineOperand, 4> Condition;
    if (!Ran.contains(&MBB) ||
        TII.analyzeBranch(MBB, Taken, Otherwise, Condition) || !Otherwise ||
        !Ran.contains(Otherwise))
      continue;
    auto Loops = [&](MachineBasicBlock *To) {
      return To->getNumber() <= MBB.getNumber();
    };
    if ((Ran.contains(Taken) && (Loops(Taken) || !Loops(Otherwise))) ||
        TII.reverseBranchCondition(Condition))
      continue;
    DebugLoc Where = MBB.findBranchDebugLoc();
    TII.removeBranch(MBB);
    TII.insertBranch(MBB, Otherwise, Taken, Condition, Where);
  }
}

static bool hasChosenAlignment(const MachineFunction &MF) {
  return MF.getTarget().Options.LoopAlignment ||
         any_of(MF.getFunction(), [](const BasicBlock &BB) {
           const Instruction *Last = BB.getTerminator();
           MDNode *Loop =
               Last ? Last->getMetadata(LLVMContext::MD_loop) : nullptr;
           return findOptionMDForLoopID(Loop, "llvm.loop.align");
         });
}

/// The compiler's guess at hot loops gives way to the profile's.
static void alignBlocks(MachineFunction &MF, ArrayRef<MachineBasicBlock *> Old,
                        const FunctionLayout &Wanted) {
  if (hasChosenAlignment(MF) || MF.getFunction().hasOptSize())
    return;
  const TargetLowering &TLI = *MF.getSubtarget().getTargetLowering();
  Align Preferred = TLI.getPrefLoopAlignment();
  for (MachineBasicBlock &MBB : MF)
    if (MBB.getAlignment() <= Preferred)
      MBB.setAlignment(Align(1), 0);
  for (PlacedBlock Block : Wanted.Blocks)
    if (MachineBasicBlock *MBB = Old[Block.Index];
        Block.IsAligned && MBB->getAlignment() < Preferred)
      MBB->setAlignment(Preferred, TLI.getMaxPermittedBytesForAlignment(MBB));
}

void propeller::arrangeBlocks(MachineFunction &MF,
                              const FunctionLayout &Wanted) {
  Function &F = MF.getFunction();
  MachineOptimizationRemarkEmitter Remarks(MF, nullptr);
  auto Decline = [&](StringRef What, Refusal Why) {
    Remarks.emit([&] {
      return MachineOptimizationRemarkMissed(RemarkName, Why.Name,
                                             F.getSubprogram(), &MF.front())
             << "'" << F.getName() << "' is not " << What << ": "
             << Why.Message;
    });
  };
  // Other linkers know no marker, but do gather these sections.
  F.setSectionPrefix("hot");

  const BlockList Old(make_pointer_range(MF));
  Frame Stack = findFrame(MF);
  if (std::optional<Refusal> Why = whyNotReorder(MF, Stack)) {
    Decline("reordered", *Why);
    return moveBlocks(MF, {Old, {}});
  }

  Arrangement Order;
  for (PlacedBlock Block : Wanted.Blocks)
    Order.Kept.push_back(Old[Block.Index]);
  BlockSet Ran(Order.Kept.begin(), Order.Kept.end());
  copy_if(Old, std::back_inserter(Order.Kept),
          [&](MachineBasicBlock *MBB) { return !Ran.contains(MBB); });
  if (Wanted.IsSplit) {
    if (std::optional<Refusal> Why = whyNotSplit(MF))
      Decline("split", *Why);
    else
      splitOff(Order, Ran.size(), Stack);
  }
  if (MF.getTarget().Options.EnableCFIFixup)
    putPrologueFirst(Order.Kept, Stack);

  moveBlocks(MF, Order);
  branchToLikelySide(MF, Ran);
  alignBlocks(MF, Old, Wanted);
  Remarks.emit([&] {
    return MachineOptimizationRemark(RemarkName, "LaidOut", F.getSubprogram(),
                                     &MF.front())
           << "laid out '" << F.getName() << "', with "
           << ore::NV("ColdBlocks", Order.Cold.size()) << " of its "
           << ore::NV("Blocks", Old.size()) << " blocks split off";
  });
}

void propeller::guardLandingPads(MachineFunction &MF) {
  bool HasCode = true;
  for (MachineBasicBlock &MBB : MF) {
    HasCode &= !MBB.isBeginSection();
    for (MachineInstr &MI : MBB) {
      if (!HasCode && MBB.isEHPad() && MI.isEHLabel()) {
        MF.getSubtarget().getInstrInfo()->insertNoop(MBB, MI);
        HasCode = true;
      }
      HasCode |= isCode(MI);
    }
  }
}
