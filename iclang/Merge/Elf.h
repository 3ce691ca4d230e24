//===- Elf.h - Reads and writes 64-bit relocatable objects ------*- C++ -*-===//

#ifndef BISHENG_ICLANG_MERGE_ELF_H
#define BISHENG_ICLANG_MERGE_ELF_H

#include "iclang/Basics.h"
#include "llvm/Object/ELFTypes.h"
#include <deque>

namespace bisheng::iclang {

using Elf = llvm::object::ELF64LE;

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
    /// Zero if it is undefined or absolute.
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

  static llvm::Expected<InputObject> read(llvm::StringRef Bytes);
  std::vector<Relocation> relocations(uint32_t Index) const;
  Contents contents(uint32_t Index) const;
};

/// An object under construction. Index 0 of each list stands for none.
struct OutputObject {
  struct Section {
    Elf::Shdr Header = {};
    /// The bytes are Borrowed, followed by those of Own.
    llvm::StringRef Borrowed;
    Contents Own;
    uint32_t RelocationsName = 0;
    uint32_t Signature = 0;
    uint32_t GroupName = 0;
  };
  struct Symbol {
    Elf::Sym Entry = {};
    uint32_t Section = 0;
  };

  Elf::Ehdr Header = {};
  std::deque<Section> Sections{1};
  std::vector<Symbol> Symbols{1};
  std::string Strings{'\0'};

  void write(llvm::raw_ostream &OS) const;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MERGE_ELF_H
