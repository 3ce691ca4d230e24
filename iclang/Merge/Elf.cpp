//===- Elf.cpp - Reads and writes 64-bit relocatable objects --------------===//

#include "iclang/Merge/Elf.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Object/ELF.h"

using namespace llvm;
using namespace llvm::ELF;
using namespace bisheng::iclang;

ArrayRef<Relocation> Contents::relocationsIn(uint64_t Begin,
                                             uint64_t End) const {
  const Relocation *First =
      partition_point(ArrayRef(Relocations),
                      [&](const Relocation &R) { return R.Offset < Begin; });
  return ArrayRef(First, ArrayRef(Relocations).end())
      .take_while([&](const Relocation &R) { return R.Offset < End; });
}

void Contents::append(const Contents &From, uint64_t Begin, uint64_t End) {
  for (Relocation R : From.relocationsIn(Begin, End)) {
    R.Offset += Bytes.size() - Begin;
    Relocations.push_back(R);
  }
  Bytes.append(From.Bytes, Begin, End - Begin);
}

template <typename T> static ArrayRef<T> arrayIn(StringRef Bytes) {
  return {reinterpret_cast<const T *>(Bytes.data()), Bytes.size() / sizeof(T)};
}

static Error damaged() { return refuse("an object is damaged"); }

/// Whether the merge can place the section, and divide it into its entries.
static bool isPlausible(const Elf::Shdr &Header, uint64_t FileSize) {
  constexpr uint64_t HugePage = 2 << 20;
  return popcount<uint64_t>(Header.sh_addralign) <= 1 &&
         Header.sh_addralign <= std::max(FileSize, HugePage) &&
         (!(Header.sh_flags & SHF_MERGE) ||
          (Header.sh_addralign && Header.sh_entsize &&
           Header.sh_entsize <= FileSize));
}

static bool refersWithin(const InputObject::Section &S, size_t Symbols) {
  return S.Signature < Symbols &&
         all_of(
             S.Relocations,
             [&](const Elf::Rela &R) {
               return R.getSymbol(/*isMips64EL=*/false) < Symbols &&
                      R.r_offset <= S.Bytes.size();
             });
}

Expected<InputObject> InputObject::read(StringRef Bytes) {
  Expected<object::ELFFile<Elf>> File = object::ELFFile<Elf>::create(Bytes);
  if (!File)
    return File.takeError();
  Expected<Elf::ShdrRange> Headers = File->sections();
  if (!Headers)
    return Headers.takeError();
  Expected<StringRef> Strings = File->getSectionStringTable(*Headers);
  if (!Strings)
    return Strings.takeError();

  InputObject Object;
  Object.Header = &File->getHeader();
  Object.Strings = *Strings;
  for (const Elf::Shdr &Header : *Headers) {
    if (Header.sh_name >= Strings->size() || !isPlausible(Header, Bytes.size()))
      return damaged();
    bool HasBytes = Header.sh_type != SHT_NOBITS && Header.sh_type != SHT_NULL;
    Object.Sections.push_back(
        {&Header, Strings->data() + Header.sh_name,
         HasBytes ? Bytes.substr(Header.sh_offset, Header.sh_size) : ""});
    if (HasBytes && Object.Sections.back().Bytes.size() != Header.sh_size)
      return damaged();
  }

  ArrayRef<Elf::Sym> Entries;
  ArrayRef<Elf::Word> LargeIndices;
  for (const Section &S : Object.Sections) {
    const Elf::Shdr &Header = *S.Header;
    if (Header.sh_type == SHT_SYMTAB) {
      Entries = arrayIn<Elf::Sym>(S.Bytes);
    } else if (Header.sh_type == SHT_SYMTAB_SHNDX) {
      LargeIndices = arrayIn<Elf::Word>(S.Bytes);
    } else if (Header.sh_type == SHT_RELA) {
      if (Header.sh_info >= Headers->size())
        return damaged();
      Object.Sections[Header.sh_info].Relocations = arrayIn<Elf::Rela>(S.Bytes);
      Object.Sections[Header.sh_info].RelocationsName = Header.sh_name;
    } else if (Header.sh_type == SHT_GROUP) {
      if (S.Bytes.size() < sizeof(Elf::Word) ||
          arrayIn<Elf::Word>(S.Bytes).front() != GRP_COMDAT)
        return refuse("a section group is not a COMDAT");
      for (uint32_t Member : arrayIn<Elf::Word>(S.Bytes).drop_front()) {
        if (Member >= Headers->size())
          return damaged();
        Object.Sections[Member].Signature = Header.sh_info;
        Object.Sections[Member].GroupName = Header.sh_name;
      }
    }
  }
  for (auto [Index, Entry] : enumerate(Entries)) {
    if (Entry.isCommon())
      return refuse("the object has a common symbol");
    if (Entry.st_shndx == SHN_XINDEX && Index >= LargeIndices.size())
      return damaged();
    uint32_t In = Entry.st_shndx == SHN_XINDEX ? uint32_t(LargeIndices[Index])
                  : Entry.isAbsolute()         ? 0
                                               : uint32_t(Entry.st_shndx);
    if (In >= Headers->size() || Entry.st_name >= Strings->size())
      return damaged();
    Object.Symbols.push_back({&Entry, Strings->data() + Entry.st_name, In});
  }
  for (const Section &S : Object.Sections)
    if (!refersWithin(S, Entries.size()))
      return damaged();
  return Object;
}

std::vector<Relocation> InputObject::relocations(uint32_t Index) const {
  std::vector<Relocation> All;
  All.reserve(Sections[Index].Relocations.size());
  for (const Elf::Rela &R : Sections[Index].Relocations)
    All.push_back({R.r_offset, R.getSymbol(/*isMips64EL=*/false),
                   R.getType(/*isMips64EL=*/false), R.r_addend});
  return All;
}

Contents InputObject::contents(uint32_t Index) const {
  Contents All{Sections[Index].Bytes.str(), relocations(Index)};
  auto ByOffset = [](const Relocation &A, const Relocation &B) {
    return A.Offset < B.Offset;
  };
  if (!is_sorted(All.Relocations, ByOffset))
    sort(All.Relocations, ByOffset);
  return All;
}

namespace {

/// The sections go: strings, symbols, their large indices, groups, and then the
/// rest, each followed by its relocations.
class Writer {
public:
  explicit Writer(const OutputObject &Object) : Object(Object) {}
  void write(raw_ostream &OS);

private:
  enum : uint32_t { StringTable = 1, SymbolTable, IndexTable };
  struct Chunk {
    Elf::Shdr Header;
    SmallVector<StringRef, 3> Parts;
  };

  void numberSections();
  void addSymbols();
  void addGroups();
  void addSection(uint32_t Index);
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

template <typename T>
Elf::Shdr &Writer::addTable(uint32_t Name, uint32_t Type, ArrayRef<T> Rows) {
  Chunk &Table = Chunks.emplace_back();
  Table.Header.sh_name = Name;
  Table.Header.sh_type = Type;
  Table.Header.sh_link = SymbolTable;
  Table.Header.sh_entsize = sizeof(T);
  Table.Header.sh_addralign = std::min<size_t>(sizeof(T), 8);
  Table.Parts = {StringRef(reinterpret_cast<const char *>(Rows.data()),
                           Rows.size() * sizeof(T))
                     .copy(Tables)};
  return Table.Header;
}

void Writer::numberSections() {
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

void Writer::addSymbols() {
  std::vector<Elf::Sym> Entries;
  std::vector<Elf::Word> LargeIndices;
  SymbolNumbers.resize(Object.Symbols.size());
  uint32_t Locals = 0;
  for (bool Local : {true, false}) {
    Locals = Entries.size();
    for (auto [Index, Symbol] : enumerate(Object.Symbols)) {
      if ((Symbol.Entry.getBinding() == STB_LOCAL) != Local)
        continue;
      SymbolNumbers[Index] = Entries.size();
      Entries.push_back(Symbol.Entry);
      uint32_t In = SectionNumbers[Symbol.Section];
      // A symbol that only names a group is defined in the group's section.
      if (auto *Group = Groups.find(Index); !In && Group != Groups.end())
        In = IndexTable + HasLargeIndices + (Group - Groups.begin());
      if (In)
        Entries.back().st_shndx = In < SHN_LORESERVE ? In : +SHN_XINDEX;
      LargeIndices.emplace_back(In < SHN_LORESERVE ? 0 : In);
    }
  }
  Elf::Shdr &Table = addTable<Elf::Sym>(OwnNames + TableNames.find(".symtab"),
                                        SHT_SYMTAB, Entries);
  Table.sh_link = StringTable;
  Table.sh_info = Locals;
  if (HasLargeIndices)
    addTable<Elf::Word>(OwnNames + TableNames.find(".symtab_shndx"),
                        SHT_SYMTAB_SHNDX, LargeIndices);
}

void Writer::addGroups() {
  for (auto &[Signature, Words] : Groups)
    addTable<Elf::Word>(GroupName, SHT_GROUP, Words).sh_info =
        SymbolNumbers[Signature];
}

void Writer::addSection(uint32_t Index) {
  const OutputObject::Section &S = Object.Sections[Index];
  Chunks.push_back({S.Header, {S.Borrowed, S.Own.Bytes}});
  if (S.Own.Relocations.empty())
    return;
  std::vector<Elf::Rela> Rows(S.Own.Relocations.size());
  for (auto [Row, R] : zip_equal(Rows, S.Own.Relocations)) {
    Row.r_offset = R.Offset;
    Row.setSymbolAndType(SymbolNumbers[R.Symbol], R.Type, /*IsMips64EL=*/false);
    Row.r_addend = R.Addend;
  }
  Elf::Shdr &Table = addTable<Elf::Rela>(S.RelocationsName, SHT_RELA, Rows);
  Table.sh_info = SectionNumbers[Index];
  Table.sh_flags = SHF_INFO_LINK | (S.Header.sh_flags & SHF_GROUP);
}

template <typename T>
static void writeRecord(raw_ostream &OS, const T &Record) {
  OS.write(reinterpret_cast<const char *>(&Record), sizeof(T));
}

void Writer::write(raw_ostream &OS) {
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
    addSection(Index);

  uint64_t End = sizeof(Elf::Ehdr);
  for (Chunk &C : drop_begin(Chunks)) {
    End = alignTo(End, std::max<uint64_t>(C.Header.sh_addralign, 1));
    C.Header.sh_offset = End;
    for (StringRef Part : C.Parts)
      End += Part.size();
    if (C.Header.sh_type != SHT_NOBITS)
      C.Header.sh_size = End - C.Header.sh_offset;
  }
  Elf::Ehdr Header = Object.Header;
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
    writeRecord(OS, C.Header);
}

void OutputObject::write(raw_ostream &OS) const { Writer(*this).write(OS); }
