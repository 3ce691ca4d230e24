//===- Annotate.cpp - Surveys a function, and writes its labels -----------===//

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/bisheng/Propeller/Machine.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

static uint32_t calleeOf(const MachineInstr &Call) {
  for (const MachineOperand &Operand : Call.explicit_operands())
    if (Operand.isGlobal() &&
        Operand.getGlobal()->getValueType()->isFunctionTy())
      return hashOfCallee(stableName(Operand.getGlobal()->getName()));
  return 0;
}

/// Constants beside a call are left out: they are often line numbers, which an
/// edit anywhere above the function changes.
static void describe(const MachineInstr &MI, bool IsBesideCall,
                     SmallVectorImpl<uint64_t> &Words) {
  if (IsBesideCall && MI.getNumExplicitDefs() == 1 &&
      none_of(MI.explicit_uses(),
              [](const MachineOperand &Use) { return Use.isReg(); }))
    return;
  Words.push_back(MI.getOpcode());
  // The operands of inline assembly include a pointer.
  if (MI.isInlineAsm())
    return;
  for (const MachineOperand &Operand : MI.explicit_operands())
    if (Operand.isReg())
      Words.push_back(Operand.getReg().id());
    else if (Operand.isImm())
      Words.push_back(Operand.getImm());
}

static BlockFacts surveyBlock(const MachineBasicBlock &MBB,
                              ArrayRef<unsigned> IndexByNumber,
                              SmallVectorImpl<uint64_t> &Words) {
  BlockFacts Facts;
  Facts.Flags = MBB.isEHPad() ? IsLandingPad : 0;
  for (const MachineInstr &MI : MBB)
    if (MI.isCall())
      Facts.Callees.push_back(calleeOf(MI));
  Words.append(Facts.Callees.begin(), Facts.Callees.end());
  for (const MachineInstr &MI : MBB) {
    if (MI.isMetaInstruction())
      continue;
    ++Facts.Instructions;
    Facts.Flags |= MI.isReturn()           ? Returns
                   : MI.isIndirectBranch() ? JumpsIndirectly
                                           : 0;
    describe(MI, !Facts.Callees.empty(), Words);
  }
  for (const auto *Next = MBB.succ_begin(); Next != MBB.succ_end(); ++Next) {
    unsigned Index = IndexByNumber[(*Next)->getNumber()];
    Facts.Successors.push_back(
        {Index, uint32_t(MBB.getSuccProbability(Next).scale(Certain))});
    Words.push_back(Index);
  }
  Words.push_back(Facts.Successors.size());
  return Facts;
}

void propeller::surveyCode(const MachineFunction &MF, Survey &Found) {
  std::vector<unsigned> IndexByNumber(MF.getNumBlockIDs());
  for (const MachineBasicBlock &MBB : MF) {
    IndexByNumber[MBB.getNumber()] = Found.Blocks.size();
    Found.Blocks.push_back(&MBB);
  }
  SmallVector<uint64_t, 0> Words;
  for (const MachineBasicBlock &MBB : MF)
    Found.Facts.push_back(surveyBlock(MBB, IndexByNumber, Words));
  Found.Shape = xxh3_64bits(
      StringRef(reinterpret_cast<char *>(Words.data()), Words.size_in_bytes()));
}

namespace {

class Annotator : public AsmPrinterHandler {
public:
  Annotator(AsmPrinter &Printer, const Survey &Latest, bool Labels)
      : Printer(Printer), Out(*Printer.OutStreamer), Latest(Latest),
        Labels(Labels) {}

  void beginModule(Module *M) override {
    Sources.insert(M->getSourceFileName());
  }
  void beginFunction(const MachineFunction *MF) override;
  void beginBasicBlockSection(const MachineBasicBlock &MBB) override;
  void endFunction(const MachineFunction *MF) override;
  void endModule() override;

private:
  const MCSymbol *startOf(const MachineBasicBlock &MBB) const {
    return MBB.isEntryBlock() ? Printer.getFunctionBegin() : MBB.getSymbol();
  }
  void writeText(StringRef Text) {
    Out.emitBytes(Text);
    Out.emitInt8(0);
  }
  void writeBlocks(const MachineFunction &MF);
  void writeFacts(const BlockFacts &Facts);

  AsmPrinter &Printer;
  MCStreamer &Out;
  const Survey &Latest;
  bool Labels;
  SetVector<StringRef> Sources;
};

} // namespace

void Annotator::beginFunction(const MachineFunction *MF) {
  if (Latest.Function != MF || !Latest.Applied)
    return;
  MCSymbol *Marker = Printer.OutContext.getOrCreateSymbol(
      Latest.Applied->marker(Out.hasRawTextSupport()));
  // Two clones of a function may share a layout.
  if (Marker->isDefined())
    return;
  // This keeps it in the symbol table, from which the linker discards it.
  Marker->setUsedInReloc();
  Out.emitLabel(Marker);
}

/// Profilers and debuggers pass over a symbol that has no type.
void Annotator::beginBasicBlockSection(const MachineBasicBlock &MBB) {
  if (Latest.Applied && !MBB.isEntryBlock())
    Out.emitSymbolAttribute(MBB.getSymbol(), MCSA_ELF_TypeFunction);
}

void Annotator::writeFacts(const BlockFacts &Facts) {
  Out.emitULEB128IntValue(Facts.Instructions);
  Out.emitInt8(Facts.Flags);
  Out.emitULEB128IntValue(Facts.Successors.size());
  for (BlockFacts::Successor Next : Facts.Successors) {
    Out.emitULEB128IntValue(Next.Index);
    Out.emitULEB128IntValue(Next.Probability);
  }
  Out.emitULEB128IntValue(Facts.Callees.size());
  for (uint32_t Callee : Facts.Callees)
    Out.emitInt32(Callee);
}

void Annotator::writeBlocks(const MachineFunction &MF) {
  SmallVector<std::pair<const MCSymbol *, const MCSymbol *>, 2> Pieces;
  DenseMap<const MachineBasicBlock *, unsigned> PieceOf;
  for (const MachineBasicBlock &MBB : MF) {
    if (MBB.isEntryBlock() || MBB.isBeginSection())
      Pieces.push_back({startOf(MBB), nullptr});
    Pieces.back().second = MBB.getEndSymbol();
    PieceOf[&MBB] = Pieces.size() - 1;
  }
  Out.emitULEB128IntValue(Pieces.size());
  for (auto [Start, End] : Pieces) {
    Out.emitSymbolValue(Start, Printer.getPointerSize());
    Printer.emitLabelDifferenceAsULEB128(End, Start);
  }

  Out.emitULEB128IntValue(Latest.Blocks.size());
  for (auto [MBB, Facts] : zip_equal(Latest.Blocks, Latest.Facts)) {
    if (auto Piece = PieceOf.find(MBB); Piece != PieceOf.end()) {
      Out.emitULEB128IntValue(Piece->second);
      Printer.emitLabelDifferenceAsULEB128(startOf(*MBB),
                                           Pieces[Piece->second].first);
      Printer.emitLabelDifferenceAsULEB128(MBB->getEndSymbol(), startOf(*MBB));
    } else {
      // A later pass has removed it.
      Out.emitZeros(3);
    }
    writeFacts(Facts);
  }
}

void Annotator::endFunction(const MachineFunction *MF) {
  if (!Labels || Latest.Function != MF)
    return;
  const auto &Code = static_cast<const MCSectionELF &>(*MF->getSection());
  const MCSymbolELF *Group = Code.getGroup();
  Out.pushSection();
  Out.switchSection(Printer.OutContext.getELFSection(
      FunctionsSection, ELF::SHT_PROGBITS,
      ELF::SHF_LINK_ORDER | (Group ? unsigned(ELF::SHF_GROUP) : 0),
      /*EntrySize=*/0, Group, Code.isComdat(), Code.getUniqueID(),
      static_cast<const MCSymbolELF *>(Code.getBeginSymbol())));
  MCSymbol *Start = Printer.createTempSymbol("labels_begin");
  MCSymbol *End = Printer.createTempSymbol("labels_end");
  Out.emitInt8(LabelVersion);
  Printer.emitLabelDifference(End, Start, sizeof(uint32_t));
  Out.emitLabel(Start);
  Sources.insert(Latest.Source);
  Out.emitInt64(hashOfPath(Latest.Source));
  Out.emitInt64(Latest.Shape);
  writeText(Latest.Name);
  std::optional<Function::ProfileCount> Calls =
      MF->getFunction().getEntryCount();
  Out.emitInt8(Calls && Calls->getCount());
  writeBlocks(*MF);
  Out.emitLabel(End);
  Out.popSection();
}

void Annotator::endModule() {
  if (!Labels)
    return;
  Out.switchSection(
      Printer.OutContext.getELFSection(SourcesSection, ELF::SHT_PROGBITS, 0));
  for (StringRef Source : Sources)
    writeText(Source);
}

void propeller::addAnnotator(AsmPrinter &Printer, const Survey &Latest,
                             bool Labels) {
  Printer.addAsmPrinterHandler(
      std::make_unique<Annotator>(Printer, Latest, Labels));
}
