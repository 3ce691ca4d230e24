//===- Binary.cpp - A labelled program or library -------------------------===//

#include "llvm/tools/bisheng/Propeller/Binary.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/tools/bisheng/Files.h"
#include <unordered_map>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;
using object::ELF64LEObjectFile;

static auto openElf(StringRef Path)
    -> Expected<object::OwningBinary<object::ObjectFile>> {
  auto Bytes = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                     /*RequiresNullTerminator=*/false);
  if (!Bytes)
    return errorCodeToError(Bytes.getError());
  if (!(*Bytes)->getBuffer().starts_with(ELF::ElfMagic))
    return failure("it is not an ELF file");
  auto File = object::ObjectFile::createELFObjectFile(**Bytes);
  if (!File)
    return File.takeError();
  return object::OwningBinary(std::move(*File), std::move(*Bytes));
}

static std::string buildIDOf(const object::ObjectFile *File) {
  return toHex(object::getBuildID(File), /*LowerCase=*/true);
}

std::string propeller::buildIDOfFile(StringRef Path) {
  if (!sys::fs::is_regular_file(Path))
    return "";
  auto File = expectedToOptional(openElf(Path));
  return File ? buildIDOf(File->getBinary()) : "";
}

std::string propeller::buildIDOfImage(StringRef Bytes) {
  if (!Bytes.starts_with(ELF::ElfMagic))
    return "";
  auto File =
      expectedToOptional(object::ObjectFile::createELFObjectFile({Bytes, ""}));
  return File ? buildIDOf(File->get()) : "";
}

Expected<Binary> Binary::open(StringRef Path) {
  Binary Opened;
  Opened.Path = Path;
  Error E = openElf(Path).moveInto(Opened.File);
  if (!E)
    E = Opened.readSegments();
  if (!E)
    E = Opened.readLabels();
  if (E)
    return failure("cannot use the binary '{0}': {1}", Path,
                   toString(std::move(E)));
  Opened.BuildID = buildIDOf(Opened.File.getBinary());
  return Opened;
}

Error Binary::readSegments() {
  const auto *Elf = dyn_cast<ELF64LEObjectFile>(File.getBinary());
  if (!Elf || !is_contained({Triple::x86_64, Triple::aarch64}, Elf->getArch()))
    return failure("it is not for x86-64 or AArch64");
  if (Elf->isRelocatableObject())
    return failure("it is not linked yet");
  IsAArch64 = Elf->getArch() == Triple::aarch64;
  HasFixedAddress = Elf->getELFFile().getHeader().e_type == ELF::ET_EXEC;
  auto Headers = Elf->getELFFile().program_headers();
  if (!Headers)
    return Headers.takeError();
  for (const auto &Header : *Headers) {
    if (Header.p_type != ELF::PT_LOAD || !Header.p_filesz ||
        !isUInt<62>(Header.p_vaddr | Header.p_filesz))
      continue;
    LoadedBytes += Header.p_filesz;
    if (Header.p_flags & ELF::PF_X)
      Segments.push_back({Header.p_offset, Header.p_vaddr, Header.p_filesz});
  }
  return Segments.empty() ? failure("it has no code; name the unstripped "
                                    "file, not its debug information")
                          : Error::success();
}

Error Binary::readLabels() {
  SmallVector<StringRef, 1> Records;
  for (object::SectionRef Section : File.getBinary()->sections()) {
    StringRef Name, Bytes;
    if (Error E = Section.getName().moveInto(Name))
      return E;
    if (Name != SourcesSection && Name != FunctionsSection)
      continue;
    if (Error E = Section.getContents().moveInto(Bytes))
      return E;
    if (Name == FunctionsSection)
      Records.push_back(Bytes);
    else
      append_range(Sources, split(Bytes.drop_back(!Bytes.empty()), '\0'));
  }
  sort(Sources);
  Sources.erase(llvm::unique(Sources), Sources.end());
  for (StringRef Bytes : Records)
    if (Error E = readFunctions(Bytes))
      return E;
  if (Functions.empty())
    return failure("it has no labels; compile and link with -fpropeller-label, "
                   "and name the file as it was before stripping");
  sort(Pieces, [](const Piece &A, const Piece &B) {
    return std::tie(A.Address, A.Function) < std::tie(B.Address, B.Function);
  });
  return Error::success();
}

DataExtractor Binary::extractor(StringRef Bytes) const {
  return {Bytes, /*IsLittleEndian=*/true,
          File.getBinary()->getBytesInAddress()};
}

static Error damaged(DataExtractor::Cursor &At) {
  consumeError(At.takeError());
  return failure("its labels are damaged");
}

Error Binary::readFunctions(StringRef Records) {
  std::unordered_map<uint64_t, unsigned> SourceByHash;
  for (auto [Index, Source] : enumerate(Sources))
    SourceByHash[hashOfPath(Source)] = Index;

  DataExtractor Data = extractor(Records);
  DataExtractor::Cursor At(0);
  while (At && !Data.eof(At)) {
    if (Data.getU8(At) != LabelVersion)
      return failure("its labels are from another release of the toolchain");
    uint64_t End = Data.getU32(At);
    End += At.tell();
    auto Source = SourceByHash.find(Data.getU64(At));
    LabelledFunction F;
    F.Shape = Data.getU64(At);
    F.Name = Data.getCStrRef(At);
    F.HasProfile = Data.getU8(At);
    F.Code = Records.slice(At.tell(), End);
    for (uint64_t Left = Data.getULEB128(At); At && Left; --Left) {
      uint64_t Address = Data.getAddress(At), Size = Data.getULEB128(At);
      if (Size && isCode(Address))
        Pieces.push_back({Address, Size, unsigned(Functions.size())});
    }
    if (!At || At.tell() > End || End > Records.size() ||
        Source == SourceByHash.end())
      return damaged(At);
    F.Source = Source->second;
    Functions.push_back(F);
    At.seek(End);
  }
  return At.takeError();
}

Expected<std::vector<Block>> Binary::blocksOf(const LabelledFunction &F) const {
  DataExtractor Data = extractor(F.Code);
  DataExtractor::Cursor At(0);
  auto Repeat = [&](auto ReadOne) {
    for (uint64_t Left = Data.getULEB128(At); At && Left; --Left)
      ReadOne();
  };
  SmallVector<uint64_t, 2> Starts;
  Repeat([&] {
    Starts.push_back(Data.getAddress(At));
    Data.getULEB128(At);
  });

  std::vector<Block> Blocks;
  uint64_t HighestIndex = 0;
  bool IsSound = true;
  Repeat([&] {
    Block &B = Blocks.emplace_back();
    uint64_t Piece = Data.getULEB128(At);
    IsSound &= Piece < Starts.size();
    B.Address = (IsSound ? Starts[Piece] : 0) + Data.getULEB128(At);
    B.Size = uint32_t(Data.getULEB128(At));
    B.Instructions = Data.getULEB128(At);
    B.Flags = Data.getU8(At);
    Repeat([&] {
      uint64_t Index = Data.getULEB128(At);
      HighestIndex = std::max(HighestIndex, Index);
      B.Successors.push_back({uint32_t(Index), uint32_t(Data.getULEB128(At))});
    });
    Repeat([&] { B.Callees.push_back(Data.getU32(At)); });
  });
  if (!At || !IsSound || HighestIndex >= Blocks.size())
    return failure("cannot use the binary '{0}': {1}", Path,
                   toString(damaged(At)));
  return Blocks;
}

bool Binary::isCode(uint64_t Address) const {
  return any_of(Segments,
                [&](const Segment &S) { return Address - S.Address < S.Size; });
}

std::optional<uint64_t> Binary::addressOf(uint64_t Offset) const {
  for (const Segment &S : Segments)
    if (Offset - S.Offset < S.Size)
      return Offset - S.Offset + S.Address;
  return std::nullopt;
}

std::optional<uint64_t> Binary::offsetOfCode(uint64_t MappedSize) const {
  for (const Segment &S : Segments)
    if (alignTo(S.Offset % PageSize + S.Size, PageSize) ==
        alignTo(MappedSize, PageSize))
      return alignDown(S.Offset, PageSize);
  return std::nullopt;
}

std::optional<unsigned> Binary::functionAt(uint64_t Address) const {
  auto After = partition_point(
      Pieces, [&](const Piece &P) { return P.Address <= Address; });
  if (After == Pieces.begin() || Address - After[-1].Address >= After[-1].Size)
    return std::nullopt;
  return After[-1].Function;
}

std::vector<FunctionSymbol> Binary::symbols() const {
  const auto &Elf = cast<object::ELFObjectFileBase>(*File.getBinary());
  std::vector<FunctionSymbol> Found;
  for (auto Table : {Elf.symbols(), Elf.getDynamicSymbolIterators()}) {
    for (object::ELFSymbolRef Symbol : Table) {
      auto Name = expectedToOptional(Symbol.getName());
      auto Address = expectedToOptional(Symbol.getAddress());
      if (Name && Address && isCode(*Address))
        Found.push_back({*Name, *Address});
    }
  }
  return Found;
}
