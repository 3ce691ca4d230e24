//===- Elf.h - Reads and writes relocatable objects -------------*- C++ -*-===//
//
// In memory every object is 64-bit, with explicit addends and no compression.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_MERGE_ELF_H
#define BISHENG_ICLANG_MERGE_ELF_H

#include "iclang/Basics.h"
#include "llvm/Object/ELFTypes.h"
#include "llvm/Support/Compression.h"
#include <deque>

namespace bisheng::iclang {

using Elf = llvm::object::ELF64LE;

inline unsigned addressSize(const Elf::Ehdr &Header) {
  return Header.getFileClass() == llvm::ELF::ELFCLASS32 ? 4 : 8;
}

struct Relocation {
  uint64_t Offset;
  uint32_t Symbol;
  uint32_t Type;
  int64_t Addend;
};

/// Bytes, with their relocations in the order of their offsets.
struct Contents {
  std::string Bytes;
  std::vector<Relocation> Relocations;

  /// Appends the bytes [Begin, End) of \p From, with their relocations.
  void append(const Contents &From, uint64_t Begin, uint64_t End);
  llvm::ArrayRef<Relocation> relocationsIn(uint64_t Begin, uint64_t End) const;
};

/// An object that LLVM wrote.
struct InputObject {
  struct Section {
    const Elf::Shdr *Header;
    llvm::StringRef Name, Bytes;
    llvm::ArrayRef<Elf::Rela> Relocations = {};
    /// Where ".rela" and the name are in Strings.
    uint32_t RelocationsName = 0;
    /// The symbol that names its COMDAT group.
    uint32_t Signature = 0;
    uint32_t GroupName = 0;
  };
  struct Symbol {
    const Elf::Sym *Entry;
    llvm::StringRef Name;
    /// Zero if it is undefined, absolute or common.
    uint32_t Section;

    bool isSerial() const {
      return Entry->getBinding() == llvm::ELF::STB_LOCAL && hasSerialName(Name);
    }
    Hash key(LayerId Layer) const { return symbolKey(Name, isSerial(), Layer); }
  };

  const Elf::Ehdr *Header = nullptr;
  std::vector<Section> Sections;
  std::vector<Symbol> Symbols;
  /// The names of both sections and symbols.
  llvm::StringRef Strings;
  /// Holds what had to be converted.
  std::shared_ptr<llvm::BumpPtrAllocator> Storage =
      std::make_shared<llvm::BumpPtrAllocator>();

  static llvm::Expected<InputObject> read(llvm::StringRef Bytes);
  std::vector<Relocation> relocations(uint32_t Index) const;
  Contents contents(uint32_t Index) const;
};

/// An object under construction. Index 0 of each list stands for none.
struct OutputObject {
  struct Section {
    /// Its sh_link, if any, is an index into Sections.
    Elf::Shdr Header = {};
    /// The bytes are Borrowed, followed by those of Own.
    llvm::StringRef Borrowed;
    Contents Own;
    uint32_t RelocationsName = 0;
    uint32_t Signature = 0;
    uint32_t GroupName = 0;
    bool IsDebug = false;
  };
  struct Symbol {
    Elf::Sym Entry = {};
    uint32_t Section = 0;
  };

  Elf::Ehdr Header = {};
  std::deque<Section> Sections{1};
  std::vector<Symbol> Symbols{1};
  std::string Strings{'\0'};

  /// Of the debug sections.
  llvm::DebugCompressionType Compression = llvm::DebugCompressionType::None;

  /// Writes nothing if it returns an error.
  llvm::Error write(llvm::raw_ostream &OS) const;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_ELF_H
