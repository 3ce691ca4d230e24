//===- MergeInput.h - One object, sorted out for a merge --------*- C++ -*-===//

#ifndef BISHENG_ICLANG_MERGE_MERGEINPUT_H
#define BISHENG_ICLANG_MERGE_MERGEINPUT_H

#include "iclang/Merge/Dwarf.h"
#include "iclang/Merge/Merge.h"
#include "llvm/ADT/CachedHashString.h"
#include "llvm/ADT/DenseMap.h"

namespace bisheng::iclang {

enum class Role {
  /// Rebuilt, or not needed.
  Table,
  /// Code or data that stays if something reaches it.
  Atom,
  /// Describes another section, and stays if that does.
  Attached,
  /// Describes the whole file, so the new compile's is the one to keep.
  WholeFile,
  /// Strings or constants that equal ones may replace.
  Pool,
  Unwind,
  Debug,
  Unknown
};

/// The strings or constants of one output section.
struct Pool {
  uint32_t Output = 0;
  llvm::DenseMap<llvm::CachedHashStringRef, uint64_t> Offsets;
};

/// A CIE or an FDE of .eh_frame.
struct Frame {
  uint64_t Begin = 0, End = 0, CIE = 0;
};

struct MergeInput : InputObject {
  struct SectionState {
    Role Is = Role::Table;
    /// The first symbol that names it in every compile.
    uint32_t Owner = 0;
    bool IsKept = false;
    uint32_t Output = 0;
    uint64_t OutputOffset = 0;
    Pool *Pooled = nullptr;
    llvm::SmallVector<Frame, 1> Frames;
    llvm::SmallVector<uint32_t, 0> Attached;
  };
  struct SymbolState {
    /// Zero for a section's symbol and for a serial name.
    Hash Name = 0;
    /// Its key in the compile's facts.
    Hash Key = 0;
    bool IsDefinition = false, IsOutdated = false;
    /// The symbol that stands for its name in the output.
    MergeInput *BoundIn = nullptr;
    uint32_t BoundTo = 0;
    uint32_t Output = 0;
  };

  MergeInput(InputObject Object, const MergeRequest::Part &Part);
  Frame frameAt(uint64_t Offset) const;
  /// The string, with its terminator, or the constant that holds \p Offset.
  llvm::StringRef pieceAt(uint32_t Section, uint64_t Offset) const;
  /// The one that \p R refers to. Empty if that is not in a pool.
  llvm::StringRef pieceFor(const Relocation &R) const;
  bool isSection(uint32_t Symbol) const {
    return Symbols[Symbol].Entry->getType() == llvm::ELF::STT_SECTION;
  }
  SectionState &sectionOf(uint32_t Symbol) {
    return State[Symbols[Symbol].Section];
  }

  std::vector<SectionState> State;
  std::vector<SymbolState> SymbolStates;
  /// Null in the new object.
  const Layer *Old;
  /// The files whose text has changed since it was compiled.
  llvm::SmallVector<MovedFile, 1> Moved;
  /// Strings of its pools that have another text now, by their old first bytes.
  llvm::DenseMap<const char *, llvm::StringRef> Rewritten;
  uint32_t UnwindSection = 0;
  Contents Unwind;
  /// Where its names end, here and in the output's string table.
  llvm::DenseMap<uint32_t, uint32_t> NameEnds;
};

/// Refuses an object with a section of an unknown role.
llvm::Expected<InputObject> readMergeable(llvm::StringRef Bytes);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_MERGEINPUT_H
