//===- Dwarf.h - Brings one object's DWARF up to date -----------*- C++ -*-===//
//
// The merged object holds a unit for each compile that it draws on. Each
// loses what describes code and data that are gone, and the old ones' line
// numbers move. No offset that another section holds changes.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_MERGE_DWARF_H
#define BISHENG_ICLANG_MERGE_DWARF_H

#include "iclang/Merge/Elf.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/MD5.h"

namespace bisheng::iclang {

/// A source file as it is now.
struct MovedFile {
  /// Without its folder. No other file of the compile has this name.
  llvm::StringRef Name;
  /// Null if no line has moved.
  const LineMap *Lines = nullptr;
  llvm::MD5::MD5Result Checksum = {};
};

/// What a relocation in a debug section points at.
enum class Referent { DebugData, Live, Gone };

struct DebugUnit {
  /// By name. String sections are not among them.
  llvm::StringMap<Contents> Sections;
  unsigned AddressSize;
  llvm::ArrayRef<MovedFile> Moved;
  /// The names in the headers that mean something else now. Sorted.
  llvm::ArrayRef<Hash> ChangedNames;
  llvm::function_ref<Referent(const Relocation &)> Classify;
  llvm::function_ref<llvm::StringRef(const Relocation &)> StringAt;
  /// Moves the line numbers in a name.
  llvm::function_ref<llvm::StringRef(llvm::StringRef)> Rename;
  /// By the line table's numbers for the files.
  llvm::SmallDenseMap<uint64_t, const LineMap *> MovedLines;

  /// Zero if the line has changed.
  uint64_t currentLine(uint64_t File, uint64_t Line) const {
    const LineMap *Lines = MovedLines.lookup(File);
    return Lines ? (*Lines)[Line] : Line;
  }
  /// Whether the address with this index in .debug_addr is still there.
  bool hasAddress(uint64_t Index);
};

llvm::Error updateLineTable(DebugUnit &Unit);
/// Follows updateLineTable().
llvm::Error updateEntries(DebugUnit &Unit);
llvm::Error updateRanges(DebugUnit &Unit);
llvm::Error updateFrames(DebugUnit &Unit);

/// Steps through DWARF that LLVM wrote, and so checks no bounds.
struct DwarfCursor {
  llvm::StringRef Bytes;
  uint64_t Offset = 0;

  bool atEnd() const { return Offset >= Bytes.size(); }
  uint64_t fixed(unsigned Size) {
    uint64_t Value = 0;
    for (unsigned Byte = 0; Byte < Size && Byte < sizeof(Value); ++Byte)
      Value |= uint64_t(Bytes.bytes_begin()[Offset + Byte]) << 8 * Byte;
    Offset += Size;
    return Value;
  }
  uint64_t uleb() { return leb(llvm::decodeULEB128); }
  int64_t sleb() { return leb(llvm::decodeSLEB128); }
  llvm::StringRef string() {
    llvm::StringRef Text(Bytes.data() + Offset);
    Offset += Text.size() + 1;
    return Text;
  }

private:
  template <typename T>
  T leb(T (*Decode)(const uint8_t *, unsigned *, const uint8_t *,
                    const char **)) {
    unsigned Size = 0;
    T Value = Decode(Bytes.bytes_begin() + Offset, &Size, nullptr, nullptr);
    Offset += Size;
    return Value;
  }
};

inline void appendUleb(std::string &Bytes, uint64_t Value) {
  uint8_t Encoded[10];
  Bytes.append(Encoded, Encoded + llvm::encodeULEB128(Value, Encoded));
}

inline void appendSleb(std::string &Bytes, int64_t Value) {
  uint8_t Encoded[10];
  Bytes.append(Encoded, Encoded + llvm::encodeSLEB128(Value, Encoded));
}

/// Makes the length that opens a unit cover the rest of \p Bytes.
inline void setUnitLength(std::string &Bytes) {
  llvm::support::endian::write32le(Bytes.data(), Bytes.size() - 4);
}

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_DWARF_H
