//===- DwarfTables.cpp - Updates line tables, ranges and frames -----------===//

#include "iclang/Merge/Dwarf.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace llvm::dwarf;
using namespace bisheng::iclang;

bool DebugUnit::hasAddress(uint64_t Index) {
  constexpr uint64_t HeaderSize = 8;
  uint64_t At = HeaderSize + AddressSize * Index;
  return none_of(
      Sections[".debug_addr"].relocationsIn(At, At + AddressSize),
      [&](const Relocation &R) { return Classify(R) == Referent::Gone; });
}

namespace {

class LineTableUpdater {
public:
  LineTableUpdater(DebugUnit &Unit, Contents &Table)
      : Unit(Unit), Table(Table), In{Table.Bytes} {}
  Error run();

private:
  Error readHeader();
  void readFilesOfVersion4();
  Error readEntriesOfVersion5(bool AreFiles);
  const MovedFile *noteFile(uint64_t Number, StringRef Path);
  Error copySequence();
  void addRow(int64_t LineStep, unsigned AddressStep);

  DebugUnit &Unit;
  Contents &Table;
  DwarfCursor In;
  Contents Out;
  int64_t LineBase = 0;
  unsigned LineRange = 0, OpcodeBase = 0;
  StringRef OperandCounts;
};

} // namespace

const MovedFile *LineTableUpdater::noteFile(uint64_t Number, StringRef Path) {
  for (const MovedFile &File : Unit.Moved)
    if (File.Name == sys::path::filename(Path)) {
      Unit.MovedLines[Number] = File.Lines;
      return &File;
    }
  return nullptr;
}

void LineTableUpdater::readFilesOfVersion4() {
  while (!In.string().empty())
    continue; // Folders.
  for (uint64_t Number = 1;; ++Number) {
    StringRef Path = In.string();
    if (Path.empty())
      return;
    noteFile(Number, Path);
    for (int Field = 0; Field < 3; ++Field)
      In.uleb(); // Folder, time and size.
  }
}

Error LineTableUpdater::readEntriesOfVersion5(bool AreFiles) {
  SmallVector<std::pair<uint64_t, uint64_t>> Fields(In.fixed(1));
  for (auto &[Meaning, Form] : Fields) {
    Meaning = In.uleb();
    Form = In.uleb();
  }
  for (uint64_t Number = 0, Count = In.uleb(); Number < Count; ++Number) {
    const MovedFile *Moved = nullptr;
    for (auto [Meaning, Form] : Fields) {
      uint64_t At = In.Offset;
      if (Meaning == DW_LNCT_path && Form == DW_FORM_line_strp) {
        In.fixed(4);
        StringRef Path = Unit.StringAt(Table.relocationsIn(At, At + 1).front());
        Moved = AreFiles ? noteFile(Number, Path) : nullptr;
      } else if (Meaning == DW_LNCT_directory_index && Form == DW_FORM_udata) {
        In.uleb();
      } else if (Meaning == DW_LNCT_MD5) {
        In.Offset += sizeof(MD5::MD5Result);
        if (Moved)
          copy(Moved->Checksum, &Table.Bytes[At]);
      } else {
        return refuse("the line table has an unknown field");
      }
    }
  }
  return Error::success();
}

Error LineTableUpdater::readHeader() {
  if (In.fixed(4) + 4 != Table.Bytes.size())
    return refuse("the line table is not one 32-bit unit");
  uint64_t Version = In.fixed(2);
  In.Offset += Version >= 5 ? 2 : 0; // The sizes of an address and a segment.
  uint64_t Length = In.fixed(4);
  uint64_t End = In.Offset + Length;
  In.Offset += Version >= 4 ? 3 : 2; // Instruction sizes, and is_stmt.
  LineBase = SignExtend64<8>(In.fixed(1));
  LineRange = In.fixed(1);
  OpcodeBase = In.fixed(1);
  OperandCounts = In.Bytes.substr(In.Offset, OpcodeBase - 1);
  In.Offset += OperandCounts.size();
  if (Version < 5)
    readFilesOfVersion4();
  else
    for (bool AreFiles : {false, true})
      if (Error E = readEntriesOfVersion5(AreFiles))
        return E;
  Out.append(Table, 0, End);
  In.Offset = End;
  return Error::success();
}

void LineTableUpdater::addRow(int64_t LineStep, unsigned AddressStep) {
  int64_t Special = OpcodeBase + AddressStep * LineRange + LineStep - LineBase;
  if (LineStep >= LineBase && LineStep < LineBase + LineRange &&
      Special <= UINT8_MAX) {
    Out.Bytes += char(Special);
    return;
  }
  Out.Bytes += char(DW_LNS_advance_line);
  appendSleb(Out.Bytes, LineStep);
  Out.Bytes += char(DW_LNS_advance_pc);
  appendUleb(Out.Bytes, AddressStep);
  Out.Bytes += char(DW_LNS_copy);
}

/// Copies the rows of one section of code, unless that is gone.
Error LineTableUpdater::copySequence() {
  size_t Start = Out.Bytes.size(), FirstRelocation = Out.Relocations.size();
  uint64_t File = 1;
  int64_t Line = 1, LineWritten = 1;
  bool HasChangedLine = false;
  for (bool Ended = false; !Ended;) {
    uint64_t At = In.Offset;
    unsigned Opcode = In.fixed(1);
    if (Opcode == DW_LNS_advance_line) {
      Line += In.sleb();
    } else if (Opcode >= OpcodeBase || Opcode == DW_LNS_copy) {
      unsigned AddressStep = 0;
      if (Opcode != DW_LNS_copy) {
        AddressStep = (Opcode - OpcodeBase) / LineRange;
        Line += LineBase + (Opcode - OpcodeBase) % LineRange;
      }
      int64_t Now = Unit.currentLine(File, Line);
      HasChangedLine |= Line && !Now;
      addRow(Now - std::exchange(LineWritten, Now), AddressStep);
    } else if (Opcode == DW_LNS_extended_op) {
      uint64_t Size = In.uleb();
      Ended = In.Bytes[In.Offset] == DW_LNE_end_sequence;
      In.Offset += Size;
      Out.append(Table, At, In.Offset);
    } else {
      if (Opcode == DW_LNS_set_file)
        File = In.uleb();
      else if (Opcode == DW_LNS_fixed_advance_pc)
        In.fixed(2);
      else
        for (char Left = OperandCounts[Opcode - 1]; Left; --Left)
          In.uleb();
      Out.Bytes += In.Bytes.slice(At, In.Offset);
    }
  }
  if (any_of(drop_begin(Out.Relocations, FirstRelocation),
             [&](const Relocation &R) {
               return Unit.Classify(R) == Referent::Gone;
             })) {
    Out.Bytes.resize(Start);
    Out.Relocations.resize(FirstRelocation);
  } else if (HasChangedLine) {
    return refuse("old code comes from a line that changed");
  }
  return Error::success();
}

Error LineTableUpdater::run() {
  if (Error E = readHeader())
    return E;
  while (!In.atEnd())
    if (Error E = copySequence())
      return E;
  setUnitLength(Out.Bytes);
  Table = std::move(Out);
  return Error::success();
}

Error bisheng::iclang::updateLineTable(DebugUnit &Unit) {
  Contents &Table = Unit.Sections[".debug_line"];
  return Table.Bytes.empty() ? Error::success()
                             : LineTableUpdater(Unit, Table).run();
}

/// Closes up each of DWARF 5's range lists where it stands.
static Error compactRangeLists(DebugUnit &Unit, std::string &Lists) {
  constexpr uint64_t OffsetCountField = 8;
  DwarfCursor In{Lists, OffsetCountField};
  uint64_t Offsets = In.fixed(4);
  In.Offset += 4 * Offsets;
  uint64_t End = In.Offset;
  bool HasBase = true;
  while (!In.atEnd()) {
    uint64_t At = In.Offset;
    bool Keep = false;
    switch (In.fixed(1)) {
    case DW_RLE_end_of_list:
      std::fill(&Lists[End], &Lists[At], DW_RLE_end_of_list);
      End = In.Offset;
      HasBase = true;
      break;
    case DW_RLE_base_addressx:
      Keep = HasBase = Unit.hasAddress(In.uleb());
      break;
    case DW_RLE_offset_pair:
      Keep = HasBase;
      In.uleb();
      In.uleb();
      break;
    case DW_RLE_startx_length:
    case DW_RLE_startx_endx:
      Keep = Unit.hasAddress(In.uleb());
      In.uleb();
      break;
    default:
      return refuse("a range list has an unknown entry");
    }
    for (; Keep && At < In.Offset; ++At)
      Lists[End++] = Lists[At];
  }
  return Error::success();
}

Error bisheng::iclang::updateRanges(DebugUnit &Unit) {
  // Before DWARF 5 a pair of zeros ends a list, and a pair of ones is empty.
  for (StringRef Name : {".debug_ranges", ".debug_loc"}) {
    Contents &Lists = Unit.Sections[Name];
    for (const Relocation &R : Lists.Relocations)
      if (Unit.Classify(R) == Referent::Gone)
        Lists.Bytes.replace(R.Offset, Unit.AddressSize, "\1\0\0\0\0\0\0",
                            Unit.AddressSize);
  }
  std::string &Lists = Unit.Sections[".debug_rnglists"].Bytes;
  return Lists.empty() ? Error::success() : compactRangeLists(Unit, Lists);
}

Error bisheng::iclang::updateFrames(DebugUnit &Unit) {
  Contents &Frames = Unit.Sections[".debug_frame"], Kept;
  SmallDenseMap<uint64_t, uint64_t> CIEs;
  for (DwarfCursor In{Frames.Bytes}; !In.atEnd();) {
    uint64_t Begin = In.Offset, Length = In.fixed(4);
    In.Offset += Length;
    // A CIE has no relocations. An FDE has one for its CIE and one for its
    // code.
    ArrayRef<Relocation> Targets = Frames.relocationsIn(Begin, In.Offset);
    if (Targets.empty())
      CIEs[Begin] = Kept.Bytes.size();
    else if (Targets.size() != 2 || !CIEs.contains(uint32_t(Targets[0].Addend)))
      return refuse("a frame description has an unknown form");
    else if (Unit.Classify(Targets[1]) == Referent::Gone)
      continue;
    Kept.append(Frames, Begin, In.Offset);
    if (!Targets.empty())
      Kept.Relocations.end()[-2].Addend = CIEs[uint32_t(Targets[0].Addend)];
  }
  Frames = std::move(Kept);
  return Error::success();
}
