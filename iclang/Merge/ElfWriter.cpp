//===- ElfWriter.cpp - Writes a relocatable object ------------------------===//

#include "bisheng-passes/Support/Assert.h"
#include "iclang/Merge/Elf32.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;
using namespace llvm::ELF;
using namespace bisheng::iclang;

namespace {

/// The sections go: strings, symbols, their large indices, groups, and then the
/// rest, each followed by its relocations.
template <typename Format> class Writer {
public:
  explicit Writer(const OutputObject &Object) : Object(Object) {}
  Error write(raw_ostream &OS);

private:
  enum : uint32_t { StringTable = 1, SymbolTable, IndexTable };
  struct Chunk {
    Elf::Shdr Header;
    SmallVector<StringRef, 3> Parts;
  };

  void numberSections();
  void addSymbols();
  void addGroups();
  Error addSection(uint32_t Index);
  void compress(Chunk &C);
  template <typename T>
  Elf::Shdr &addTable(uint32_t Name, uint32_t Type, ArrayRef<T> Rows);

  const OutputObject &Object;
  std::vector<uint32_t> SectionNumbers, SymbolNumbers;
  /// The flag word and the members of each group.
  MapVector<uint32_t, SmallVector<Elf::Word, 4>> Groups;
  uint32_t GroupName = 0, OwnNames = 0;
  bool HasLargeIndices = false;
  std::vector<Chunk> Chunks;
  BumpPtrAllocator Tables;
};

} // namespace

static constexpr StringLiteral TableNames =
    StringLiteral::withInnerNUL(".strtab\0.symtab\0.symtab_shndx\0");

template <typename Format>
template <typename T>
Elf::Shdr &Writer<Format>::addTable(uint32_t Name, uint32_t Type,
                                    ArrayRef<T> Rows) {
  Chunk &Table = Chunks.emplace_back();
  Table.Header.sh_name = Name;
  Table.Header.sh_type = Type;
  Table.Header.sh_link = SymbolTable;
  Table.Header.sh_entsize = sizeof(T);
  Table.Header.sh_addralign =
      std::min(sizeof(T), sizeof(typename Format::uint));
  Table.Parts = {StringRef(reinterpret_cast<const char *>(Rows.data()),
                           Rows.size() * sizeof(T))
                     .copy(Tables)};
  return Table.Header;
}

template <typename Format> void Writer<Format>::numberSections() {
  for (const OutputObject::Section &S : Object.Sections)
    if (S.Signature) {
      Groups[S.Signature] = {Elf::Word(GRP_COMDAT)};
      GroupName = S.GroupName;
    }
  HasLargeIndices =
      IndexTable + Groups.size() + 2 * Object.Sections.size() >= SHN_LORESERVE;
  uint32_t Next = IndexTable + HasLargeIndices + Groups.size();
  SectionNumbers = {0};
  for (const OutputObject::Section &S : drop_begin(Object.Sections)) {
    SectionNumbers.push_back(Next);
    for (int Left = S.Own.Relocations.empty() ? 1 : 2; Left; --Left, ++Next)
      if (S.Signature)
        Groups[S.Signature].emplace_back(Next);
  }
}

template <typename Format> void Writer<Format>::addSymbols() {
  std::vector<typename Format::Sym> Entries;
  std::vector<Elf::Word> LargeIndices;
  SymbolNumbers.resize(Object.Symbols.size());
  uint32_t Locals = 0;
  for (bool Local : {true, false}) {
    Locals = Entries.size();
    for (auto [Index, Symbol] : enumerate(Object.Symbols)) {
      if ((Symbol.Entry.getBinding() == STB_LOCAL) != Local)
        continue;
      SymbolNumbers[Index] = Entries.size();
      Entries.push_back(convert<Format>(Symbol.Entry));
      uint32_t In = SectionNumbers[Symbol.Section];
      // A symbol that only names a group is defined in the group's section.
      if (auto *Group = Groups.find(Index); !In && Group != Groups.end())
        In = IndexTable + HasLargeIndices + (Group - Groups.begin());
      if (In)
        Entries.back().st_shndx = In < SHN_LORESERVE ? In : +SHN_XINDEX;
      LargeIndices.emplace_back(In < SHN_LORESERVE ? 0 : In);
    }
  }
  Elf::Shdr &Table = addTable<typename Format::Sym>(
      OwnNames + TableNames.find(".symtab"), SHT_SYMTAB, Entries);
  Table.sh_link = StringTable;
  Table.sh_info = Locals;
  if (HasLargeIndices)
    addTable<Elf::Word>(OwnNames + TableNames.find(".symtab_shndx"),
                        SHT_SYMTAB_SHNDX, LargeIndices);
}

template <typename Format> void Writer<Format>::addGroups() {
  for (auto &[Signature, Words] : Groups)
    addTable<Elf::Word>(GroupName, SHT_GROUP, Words).sh_info =
        SymbolNumbers[Signature];
}

template <typename Format> void Writer<Format>::compress(Chunk &C) {
  std::string Plain = join(C.Parts, "");
  SmallVector<uint8_t, 0> Packed;
  compression::compress(compression::Params(Object.Compression),
                        arrayRefFromStringRef(Plain), Packed);
  typename Format::Chdr Header = {};
  if (sizeof(Header) + Packed.size() >= Plain.size())
    return;
  Header.ch_type = Object.Compression == DebugCompressionType::Zlib
                       ? ELFCOMPRESS_ZLIB
                       : ELFCOMPRESS_ZSTD;
  Header.ch_size = Plain.size();
  Header.ch_addralign = +C.Header.sh_addralign;
  C.Header.sh_flags |= SHF_COMPRESSED;
  C.Header.sh_addralign = sizeof(typename Format::uint);
  C.Parts = {StringRef(reinterpret_cast<const char *>(&Header), sizeof(Header))
                 .copy(Tables),
             toStringRef(Packed).copy(Tables)};
}

static Error storeAddends(ArrayRef<Relocation> Relocations,
                          std::string &Bytes) {
  for (const Relocation &R : Relocations) {
    unsigned Bits = addendBits(R.Type);
    if (Bits ? R.Offset + 4 > Bytes.size() : R.Addend)
      return refuse("an addend has no place in its instruction");
    if (!Bits)
      continue;
    uint32_t Mask = maskTrailingOnes<uint32_t>(Bits);
    char *Word = &Bytes[R.Offset];
    support::endian::write32le(Word, (support::endian::read32le(Word) & ~Mask) |
                                         (R.Addend & Mask));
  }
  return Error::success();
}

template <typename Format> Error Writer<Format>::addSection(uint32_t Index) {
  const OutputObject::Section &S = Object.Sections[Index];
  BISHENG_ASSERT(Chunks.size() == SectionNumbers[Index],
                 "a section is not where it was numbered");
  Chunk &C = Chunks.emplace_back(Chunk{S.Header, {S.Borrowed, S.Own.Bytes}});
  C.Header.sh_link = SectionNumbers[S.Header.sh_link];
  if (!Format::Is64Bits && !S.Own.Relocations.empty()) {
    std::string Bytes = join(C.Parts, "");
    if (Error E = storeAddends(S.Own.Relocations, Bytes))
      return E;
    C.Parts = {StringRef(Bytes).copy(Tables)};
  }
  if (S.IsDebug && Object.Compression != DebugCompressionType::None)
    compress(C);
  if (S.Own.Relocations.empty())
    return Error::success();
  using Record = std::conditional_t<Format::Is64Bits, Elf::Rela, Elf32::Rel>;
  std::vector<Record> Rows(S.Own.Relocations.size());
  for (auto [Row, R] : zip_equal(Rows, S.Own.Relocations)) {
    Row.r_offset = R.Offset;
    Row.setSymbolAndType(SymbolNumbers[R.Symbol], R.Type, /*IsMips64EL=*/false);
    if constexpr (Format::Is64Bits)
      Row.r_addend = R.Addend;
  }
  Elf::Shdr &Table = addTable<Record>(
      S.RelocationsName, Format::Is64Bits ? SHT_RELA : SHT_REL, Rows);
  Table.sh_info = SectionNumbers[Index];
  Table.sh_flags = SHF_INFO_LINK | (S.Header.sh_flags & SHF_GROUP);
  return Error::success();
}

template <typename T>
static void writeRecord(raw_ostream &OS, const T &Record) {
  OS.write(reinterpret_cast<const char *>(&Record), sizeof(T));
}

template <typename Format> Error Writer<Format>::write(raw_ostream &OS) {
  Chunks.resize(2);
  Chunk &Strings = Chunks[StringTable];
  Strings.Parts = {Object.Strings, TableNames};
  OwnNames = Object.Strings.size();
  Strings.Header.sh_name = OwnNames;
  Strings.Header.sh_type = SHT_STRTAB;
  Strings.Header.sh_addralign = 1;
  numberSections();
  addSymbols();
  addGroups();
  for (uint32_t Index = 1; Index < Object.Sections.size(); ++Index)
    if (Error E = addSection(Index))
      return E;

  uint64_t End = sizeof(typename Format::Ehdr);
  for (Chunk &C : drop_begin(Chunks)) {
    End = alignTo(End, std::max<uint64_t>(C.Header.sh_addralign, 1));
    C.Header.sh_offset = End;
    for (StringRef Part : C.Parts)
      End += Part.size();
    if (C.Header.sh_type != SHT_NOBITS)
      C.Header.sh_size = End - C.Header.sh_offset;
  }
  typename Format::Ehdr Header = convert<Format>(Object.Header);
  Header.e_shoff = alignTo(End, 8);
  Header.e_shstrndx = StringTable;
  Header.e_shnum = Chunks.size() < SHN_LORESERVE ? Chunks.size() : 0;
  if (!Header.e_shnum)
    Chunks[0].Header.sh_size = Chunks.size();

  uint64_t Start = OS.tell();
  writeRecord(OS, Header);
  for (const Chunk &C : drop_begin(Chunks)) {
    OS.write_zeros(Start + C.Header.sh_offset - OS.tell());
    for (StringRef Part : C.Parts)
      OS << Part;
  }
  OS.write_zeros(Start + Header.e_shoff - OS.tell());
  for (const Chunk &C : Chunks)
    writeRecord(OS, convert<Format>(C.Header));
  return Error::success();
}

Error OutputObject::write(raw_ostream &OS) const {
  return addressSize(Header) == 4 ? Writer<Elf32>(*this).write(OS)
                                  : Writer<Elf>(*this).write(OS);
}
