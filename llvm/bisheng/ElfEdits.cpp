//===- ElfEdits.cpp - Changes to a linked ELF file for OHOS ---------------===//
//
// A self-signature is a section named .codesign that fills one page of the
// file. It holds an fs-verity descriptor (see Linux's
// filesystems/fsverity.rst), some of whose reserved bytes OHOS uses, and the
// descriptor's digest in place of a signature. In the Merkle tree, that page's
// hash counts as zero.
//
//===----------------------------------------------------------------------===//

#include "llvm/bisheng/ElfEdits.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/SHA256.h"

using namespace llvm;
using namespace llvm::object;
using support::ulittle32_t;
using support::ulittle64_t;

static constexpr size_t PageSize = 4096;

namespace {

using Digest = std::array<uint8_t, 32>;

struct Descriptor {
  uint8_t Version = 1;
  uint8_t HashAlgorithm = 1; // SHA-256
  uint8_t Log2PageSize = ConstantLog2<PageSize>();
  uint8_t SaltSize = 0;
  ulittle32_t SignatureSize{0};
  ulittle64_t FileSize{0};
  Digest Root{};
  Digest RestOfLongerRoot{};
  uint8_t Salt[32] = {};
  ulittle32_t Flags{0x10}; // Self-signed
  uint8_t Reserved[139] = {};
  uint8_t CodeSignVersion = 3;
};
static_assert(sizeof(Descriptor) == 256);

struct SignatureBlock {
  ulittle32_t Type{1}; // fs-verity
  ulittle32_t Length{sizeof(Descriptor) + sizeof(Digest)};
  Descriptor Described;
  Digest Signature{};
};

} // namespace

template <typename T> static StringRef bytesOf(const T *First, size_t Count) {
  return {reinterpret_cast<const char *>(First), Count * sizeof(T)};
}

/// Calls \p Edit with \p Image parsed as the class of ELF file that it is.
template <typename EditT> static Error withElf(StringRef Image, EditT Edit) {
  auto Parse = [&](auto File) { return File ? Edit(*File) : File.takeError(); };
  auto [Class, Encoding] = getElfArchType(Image);
  if (!Image.starts_with(ELF::ElfMagic) || Encoding != ELF::ELFDATA2LSB)
    return createStringError("it is not a little-endian ELF file");
  return Class == ELF::ELFCLASS32 ? Parse(ELF32LEFile::create(Image))
                                  : Parse(ELF64LEFile::create(Image));
}

template <typename ELFT>
static Error retagDependency(const ELFFile<ELFT> &File, StringRef Library,
                             bool &Found) {
  // The loader's DT_WEAK_LIBRARY.
  constexpr int WeakLibraryTag = 0x60000000;
  auto Sections = File.sections();
  if (!Sections)
    return Sections.takeError();
  for (const auto &Section : *Sections) {
    if (Section.sh_type != ELF::SHT_DYNAMIC)
      continue;
    Expected<StringRef> Names = File.getLinkAsStrtab(Section);
    if (!Names)
      return Names.takeError();
    auto Entries =
        File.template getSectionContentsAsArray<typename ELFT::Dyn>(Section);
    if (!Entries)
      return Entries.takeError();
    for (const auto &Entry : *Entries) {
      if ((Entry.getTag() != ELF::DT_NEEDED &&
           Entry.getTag() != WeakLibraryTag) ||
          Names->substr(Entry.getVal()).split('\0').first != Library)
        continue;
      // File is a view of the caller's writable image.
      const_cast<typename ELFT::Dyn &>(Entry).d_tag = WeakLibraryTag;
      Found = true;
    }
  }
  return Error::success();
}

Expected<bool> bisheng::makeLibraryWeak(std::string &Image, StringRef Library) {
  bool Found = false;
  if (Error E = withElf(Image, [&](const auto &File) {
        return retagDependency(File, Library, Found);
      }))
    return E;
  return Found;
}

/// The offset of the signature's page, or nothing if \p File has none yet.
template <typename ELFT>
static Expected<std::optional<size_t>>
findSignature(const ELFFile<ELFT> &File) {
  auto Sections = File.sections();
  if (!Sections)
    return Sections.takeError();
  for (const auto &Section : *Sections) {
    Expected<StringRef> Name = File.getSectionName(Section);
    if (!Name)
      return Name.takeError();
    if (*Name != ".codesign")
      continue;
    if (Error E = File.getSectionContents(Section).takeError())
      return E;
    if (Section.sh_type != ELF::SHT_PROGBITS || Section.sh_size != PageSize ||
        Section.sh_offset % PageSize != 0)
      return createStringError(
          "its .codesign section is not a self-signature; remove "
          "that with llvm-objcopy --remove-section=.codesign");
    return Section.sh_offset;
  }
  return std::nullopt;
}

/// Adds an empty .codesign section at \p Offset, the end of the file, and after
/// it new tables of section names and headers. \p File is a view of \p Image.
template <typename ELFT>
static Error appendSection(const ELFFile<ELFT> &File, std::string &Image,
                           size_t Offset) {
  auto OldSections = File.sections();
  if (!OldSections)
    return OldSections.takeError();
  Expected<StringRef> OldNames = File.getSectionStringTable(*OldSections);
  if (!OldNames)
    return OldNames.takeError();
  if (OldNames->empty() || OldSections->size() + 1 >= ELF::SHN_LORESERVE)
    return createStringError("its section table has no room for a signature");

  typename ELFT::Ehdr Header = File.getHeader();
  std::vector<typename ELFT::Shdr> Sections = OldSections->vec();
  std::string Names = OldNames->str();

  typename ELFT::Shdr Signature{};
  Signature.sh_name = Names.size();
  Signature.sh_type = ELF::SHT_PROGBITS;
  Signature.sh_offset = Offset;
  Signature.sh_size = PageSize;
  Signature.sh_addralign = PageSize;
  Sections.push_back(Signature);
  Names += StringLiteral::withInnerNUL(".codesign\0");

  Image.resize(Offset + PageSize);
  Sections[Header.e_shstrndx].sh_offset = Image.size();
  Sections[Header.e_shstrndx].sh_size = Names.size();
  Image += Names;
  Image.resize(alignTo(Image.size(), 8));
  Header.e_shoff = Image.size();
  Header.e_shnum = Sections.size();
  Image += bytesOf(Sections.data(), Sections.size());
  copy(bytesOf(&Header, 1), Image.begin());
  return Error::success();
}

static std::vector<Digest> hashPages(StringRef Bytes) {
  std::vector<Digest> Hashes(divideCeil(Bytes.size(), PageSize));
  parallelFor(0, Hashes.size(), [&](size_t Index) {
    std::array<uint8_t, PageSize> Page{};
    copy(Bytes.substr(Index * PageSize, PageSize), Page.begin());
    Hashes[Index] = SHA256::hash(Page);
  });
  return Hashes;
}

static Digest merkleRoot(StringRef Image, size_t SignatureOffset) {
  std::vector<Digest> Level = hashPages(Image);
  Level[SignatureOffset / PageSize] = {};
  while (Level.size() > 1)
    Level = hashPages(bytesOf(Level.data(), Level.size()));
  return Level.front();
}

Error bisheng::addSelfSignature(std::string &Image) {
  size_t Offset = alignTo(Image.size(), PageSize);
  if (Error E = withElf(Image, [&](const auto &File) -> Error {
        std::optional<size_t> Earlier;
        if (Error E = findSignature(File).moveInto(Earlier))
          return E;
        Offset = Earlier.value_or(Offset);
        return Earlier ? Error::success() : appendSection(File, Image, Offset);
      }))
    return E;
  std::fill_n(Image.begin() + Offset, PageSize, 0);

  SignatureBlock Block;
  Block.Described.FileSize = Image.size();
  Block.Described.Root = merkleRoot(Image, Offset);
  // The digest is of the descriptor without a signature.
  Block.Signature =
      SHA256::hash(arrayRefFromStringRef(bytesOf(&Block.Described, 1)));
  Block.Described.SignatureSize = sizeof(Digest);
  copy(bytesOf(&Block, 1), Image.begin() + Offset);
  return Error::success();
}
