//===- Binary.h - A labelled program or library -----------------*- C++ -*-===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_BINARY_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_BINARY_H

#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/bisheng/Propeller/Labels.h"

namespace bisheng::propeller {

constexpr uint64_t PageSize = 4096;

struct Block : BlockFacts {
  uint64_t Address = 0, Size = 0;

  uint64_t end() const { return Address + Size; }
};

struct LabelledFunction {
  llvm::StringRef Name;
  /// An index of Binary::Sources.
  unsigned Source = 0;
  uint64_t Shape = 0;
  /// Whether its probabilities come from PGO, and are more than a guess.
  bool HasProfile = false;
  /// Its pieces and blocks, still encoded.
  llvm::StringRef Code;
};

struct FunctionSymbol {
  llvm::StringRef Name;
  uint64_t Address = 0;
};

/// Addresses are those of the file's own symbols, before it is loaded.
class Binary {
public:
  static llvm::Expected<Binary> open(llvm::StringRef Path);

  llvm::StringRef Path;
  /// In lower-case hexadecimal; empty if there is none.
  std::string BuildID;
  bool HasFixedAddress = false, IsAArch64 = false;
  /// The part of the file that no stripping removes.
  uint64_t LoadedBytes = 0;
  /// Where it lies in its package, if the user has named that.
  std::optional<uint64_t> OffsetInPackage;
  /// The paths of its modules.
  std::vector<llvm::StringRef> Sources;
  std::vector<LabelledFunction> Functions;

  bool isCode(uint64_t Address) const;
  /// Where the code at this offset of the file is.
  std::optional<uint64_t> addressOf(uint64_t Offset) const;
  /// Where in the file the code starts that a mapping of this size would hold.
  std::optional<uint64_t> offsetOfCode(uint64_t MappedSize) const;
  /// An index of Functions.
  std::optional<unsigned> functionAt(uint64_t Address) const;
  llvm::Expected<std::vector<Block>> blocksOf(const LabelledFunction &F) const;
  std::vector<FunctionSymbol> symbols() const;

private:
  struct Segment {
    uint64_t Offset, Address, Size;
  };
  struct Piece {
    uint64_t Address, Size;
    unsigned Function;
  };

  llvm::Error readSegments();
  llvm::Error readLabels();
  llvm::Error readFunctions(llvm::StringRef Records);
  llvm::DataExtractor extractor(llvm::StringRef Bytes) const;

  llvm::object::OwningBinary<llvm::object::ObjectFile> File;
  /// The executable ones.
  llvm::SmallVector<Segment, 1> Segments;
  /// In the order of their addresses.
  std::vector<Piece> Pieces;
};

/// The build ID of the file at \p Path, or "" if none can be read there.
std::string buildIDOfFile(llvm::StringRef Path);
/// The same for the file that \p Bytes start with.
std::string buildIDOfImage(llvm::StringRef Bytes);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_BINARY_H
