//===- Elf.cpp - Reads a relocatable object -------------------------------===//

#include "iclang/Merge/Elf.h"
#include "iclang/Merge/Elf32.h"
#include "llvm/Object/Decompressor.h"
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

template <typename T>
static MutableArrayRef<T> allocate(InputObject &Object, size_t Count) {
  return {Object.Storage->Allocate<T>(Count), Count};
}

template <typename T> static auto widen(InputObject &Object, ArrayRef<T> Rows) {
  using Wide = decltype(convert<Elf>(Rows[0]));
  MutableArrayRef<Wide> All = allocate<Wide>(Object, Rows.size());
  transform(Rows, All.begin(), [](const T &Row) { return convert<Elf>(Row); });
  return ArrayRef<Wide>(All);
}

/// Fills in the file's header and its strings.
template <typename Format>
static Expected<ArrayRef<Elf::Shdr>> readHeaders(StringRef Bytes,
                                                 InputObject &Object) {
  auto File = object::ELFFile<Format>::create(Bytes);
  if (!File)
    return File.takeError();
  auto Headers = File->sections();
  if (!Headers)
    return Headers.takeError();
  if (Error E = File->getSectionStringTable(*Headers).moveInto(Object.Strings))
    return E;
  Object.Header = widen(Object, ArrayRef(File->getHeader())).data();
  if constexpr (Format::Is64Bits)
    return *Headers;
  else
    return widen(Object, *Headers);
}

static Error decompress(InputObject &Object, InputObject::Section &S) {
  // No debug information shrinks nearly so much.
  constexpr uint64_t MaxRatio = 1 << 12;
  auto Packed = object::Decompressor::create(S.Name, S.Bytes, /*IsLE=*/true,
                                             addressSize(*Object.Header) == 8);
  if (!Packed)
    return Packed.takeError();
  if (Packed->getDecompressedSize() > MaxRatio * S.Bytes.size())
    return damaged();
  auto Plain = allocate<uint8_t>(Object, Packed->getDecompressedSize());
  Elf::Shdr &Header = allocate<Elf::Shdr>(Object, 1)[0] = *S.Header;
  Header.sh_flags = Header.sh_flags & ~SHF_COMPRESSED;
  Header.sh_addralign =
      S.Name == ".debug_frame" ? addressSize(*Object.Header) : 1;
  S.Header = &Header;
  S.Bytes = toStringRef(Plain);
  return Packed->decompress(Plain);
}

static ArrayRef<Elf::Rela>
withAddends(InputObject &Object, ArrayRef<Elf32::Rel> Rows, StringRef Bytes) {
  MutableArrayRef<Elf::Rela> All = allocate<Elf::Rela>(Object, Rows.size());
  for (auto [From, To] : zip_equal(Rows, All)) {
    uint32_t Type = From.getType(/*isMips64EL=*/false);
    To.r_offset = +From.r_offset;
    To.setSymbolAndType(From.getSymbol(/*isMips64EL=*/false), Type,
                        /*IsMips64EL=*/false);
    StringRef Word = Bytes.substr(From.r_offset, 4);
    To.r_addend = addendBits(Type) && Word.size() == 4
                      ? SignExtend64(support::endian::read32le(Word.data()),
                                     addendBits(Type))
                      : 0;
  }
  return All;
}

Expected<InputObject> InputObject::read(StringRef Bytes) {
  InputObject Object;
  bool IsNarrow = object::getElfArchType(Bytes).first == ELFCLASS32;
  Expected<ArrayRef<Elf::Shdr>> Headers =
      (IsNarrow ? readHeaders<Elf32> : readHeaders<Elf>)(Bytes, Object);
  if (!Headers)
    return Headers.takeError();
  for (const Elf::Shdr &Header : *Headers) {
    if (Header.sh_name >= Object.Strings.size() ||
        Header.sh_link >= Headers->size() || !isPlausible(Header, Bytes.size()))
      return damaged();
    bool HasBytes = Header.sh_type != SHT_NOBITS && Header.sh_type != SHT_NULL;
    Object.Sections.push_back(
        {&Header, Object.Strings.data() + Header.sh_name,
         HasBytes ? Bytes.substr(Header.sh_offset, Header.sh_size) : ""});
    if (HasBytes && Object.Sections.back().Bytes.size() != Header.sh_size)
      return damaged();
    if (Header.sh_flags & SHF_COMPRESSED)
      if (Error E = decompress(Object, Object.Sections.back()))
        return E;
  }

  ArrayRef<Elf::Sym> Entries;
  ArrayRef<Elf::Word> LargeIndices;
  for (const Section &S : Object.Sections) {
    const Elf::Shdr &Header = *S.Header;
    if (Header.sh_type == SHT_SYMTAB) {
      Entries = IsNarrow ? widen(Object, arrayIn<Elf32::Sym>(S.Bytes))
                         : arrayIn<Elf::Sym>(S.Bytes);
    } else if (Header.sh_type == SHT_SYMTAB_SHNDX) {
      LargeIndices = arrayIn<Elf::Word>(S.Bytes);
    } else if (Header.sh_type == (IsNarrow ? SHT_REL : SHT_RELA)) {
      if (Header.sh_info >= Headers->size())
        return damaged();
      Section &Target = Object.Sections[Header.sh_info];
      Target.Relocations =
          IsNarrow
              ? withAddends(Object, arrayIn<Elf32::Rel>(S.Bytes), Target.Bytes)
              : arrayIn<Elf::Rela>(S.Bytes);
      Target.RelocationsName = Header.sh_name;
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

    if (Entry.st_shndx == SHN_XINDEX && Index >= LargeIndices.size())
      return damaged();
    uint32_t In = Entry.st_shndx == SHN_XINDEX ? uint32_t(LargeIndices[Index])
                  : Entry.isAbsolute() || Entry.isCommon()
                      ? 0
                      : uint32_t(Entry.st_shndx);
    if (In >= Headers->size() || Entry.st_name >= Object.Strings.size())
      return damaged();
    Object.Symbols.push_back(
        {&Entry, Object.Strings.data() + Entry.st_name, In});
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
