//===- Dump.cpp - One block's profile, and its raw form -------------------===//

#include "llvm/tools/llvm-profdata/Dump.h"
#include "compiler-rt/profile/baremetal/text.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/DataExtractor.h"

using namespace llvm;
using namespace bisheng;

/// A run of zeros takes a few bytes of text, however long it says it is.
static constexpr uint64_t MostCounters = 1 << 26;
/// Upstream allocates what a list of names says it unpacks to.
static constexpr uint64_t BestZlibRatio = 1032;

namespace {

using Record = RawInstrProf::ProfileData<uint64_t>;

/// Gathers the parts of a raw profile.
class Translator {
public:
  explicit Translator(const Block &From)
      : From(From), Text(From.Bytes, /*IsLittleEndian=*/true, 0) {}

  Expected<Dump> run();

private:
  uint64_t number() { return Text.getULEB128(Place); }
  StringRef bytes() { return Text.getBytes(Place, number()); }
  bool isGood() { return Place && !IsAbsurd; }
  size_t counterSize() const {
    return Version & VARIANT_MASK_BYTE_COVERAGE ? 1 : sizeof(uint64_t);
  }

  uint32_t readCounters();
  void readValues(InstrProfRecord &Into);
  void readFunction(bool HasExtras);
  std::string rawProfile(StringRef Names) const;

  const Block &From;
  DataExtractor Text;
  DataExtractor::Cursor Place{0};
  bool IsAbsurd = false;
  uint64_t Version = 0;
  InstrProfSymtab Symbols;
  std::string Records, Counters, Bitmaps, Values;
};

} // namespace

template <typename T> static StringRef bytesOf(const T &Object) {
  return {reinterpret_cast<const char *>(&Object), sizeof Object};
}

uint32_t Translator::readCounters() {
  if (counterSize() == 1) {
    StringRef Marks = bytes();
    Counters += Marks;
    return Marks.size();
  }
  uint64_t Total = number();
  IsAbsurd |= Total > MostCounters - Counters.size() / counterSize();
  for (uint64_t Left = Total; Left && isGood();) {
    uint64_t Count = number(), MoreZeros = Count ? 0 : number();
    IsAbsurd |= MoreZeros >= Left;
    if (IsAbsurd)
      break;
    Counters += bytesOf(Count);
    Counters.append(MoreZeros * sizeof Count, 0);
    Left -= 1 + MoreZeros;
  }
  return Total;
}

void Translator::readValues(InstrProfRecord &Into) {
  for (uint32_t Kind = IPVK_First; Kind <= IPVK_Last; ++Kind) {
    uint64_t Sites = number();
    IsAbsurd |= Sites > UINT16_MAX;
    for (uint32_t Site = 0; Site < Sites && isGood(); ++Site) {
      SmallVector<InstrProfValueData> Seen;
      while (uint64_t Count = number())
        Seen.push_back({number(), Count});
      IsAbsurd |= Seen.size() > INSTR_PROF_MAX_NUM_VAL_PER_SITE;
      // The text has no table that says which vtable is at an address.
      if (Kind == IPVK_VTableTarget || IsAbsurd)
        Seen.clear();
      Into.addValueData(Kind, Site, Seen, /*SymTab=*/nullptr);
    }
  }
}

void Translator::readFunction(bool HasExtras) {
  // A record's offsets count from the record.
  uint64_t CounterOffset = Counters.size() - Records.size();
  uint64_t BitmapOffset = Bitmaps.size() - Records.size();
  uint64_t Name = Text.getU64(Place), Hash = number(), Address = number();
  uint32_t NumCounters = readCounters();
  IsAbsurd |= Place && Symbols.getFuncOrVarName(Name).empty();
  StringRef Bitmap = HasExtras ? bytes() : "";
  Bitmaps += Bitmap;
  InstrProfRecord Seen;
  if (HasExtras)
    readValues(Seen);

  auto Sites = [&](uint32_t Kind) -> uint16_t {
    return Seen.getNumValueSites(Kind);
  };
  // Its members are constant, and its padding has to be zeros.
  alignas(Record) char Storage[sizeof(Record)] = {};
  new (Storage) Record{Name,
                       Hash,
                       CounterOffset,
                       BitmapOffset,
                       Address,
                       /*Values=*/0,
                       NumCounters,
                       {Sites(IPVK_IndirectCallTarget), Sites(IPVK_MemOPSize),
                        Sites(IPVK_VTableTarget)},
                       static_cast<uint32_t>(Bitmap.size())};
  Records += bytesOf(Storage);
  if (Seen.getNumValueKinds()) {
    std::unique_ptr<ValueProfData> Data = ValueProfData::serializeFrom(Seen);
    Values.append(reinterpret_cast<const char *>(Data.get()), Data->getSize());
  }
}

std::string Translator::rawProfile(StringRef Names) const {
  auto Padding = [](StringRef Part) -> uint64_t {
    return offsetToAlignment(Part.size(), Align(sizeof(uint64_t)));
  };
  RawInstrProf::Header Header{RawInstrProf::getMagic<uint64_t>(),
                              Version,
                              /*BinaryIdsSize=*/0,
                              Records.size() / sizeof(Record),
                              /*PaddingBytesBeforeCounters=*/0,
                              Counters.size() / counterSize(),
                              Padding(Counters),
                              Bitmaps.size(),
                              Padding(Bitmaps),
                              Names.size(),
                              /*CountersDelta=*/0,
                              /*BitmapDelta=*/0,
                              /*NamesDelta=*/0,
                              /*NumVTables=*/0,
                              /*VNamesSize=*/0,
                              IPVK_Last};
  std::string Raw;
  for (StringRef Part : std::initializer_list<StringRef>{
           bytesOf(Header), Records, Counters, Bitmaps, Names, Values})
    Raw.append(Part).append(Padding(Part), 0);
  return Raw;
}

/// The part of \p Section that is whole lists of names. A script may align the
/// section's end, and among code the linker pads with traps, not with zeros.
static StringRef withoutPadding(StringRef Section) {
  DataExtractor Lists(Section, /*IsLittleEndian=*/true, 0);
  for (DataExtractor::Cursor Next(0);;) {
    while (Section.substr(Next.tell()).starts_with(StringRef("\0", 1)))
      Lists.skip(Next, 1);
    StringRef Whole = Section.take_front(Next.tell());
    uint64_t Size = Lists.getULEB128(Next), Compressed = Lists.getULEB128(Next);
    Lists.skip(Next, Compressed ? Compressed : Size);
    if (errorToBool(Next.takeError()) ||
        (Compressed && Size / BestZlibRatio > Compressed))
      return Whole;
  }
}

Expected<Dump> Translator::run() {
  uint64_t Number = number();
  if (Place && Number == ProfileTextNotInitialized)
    return errorAt(From.FirstLine,
                   "the program's start-up code did not initialize the "
                   "counters; place __llvm_prf_cnts and __llvm_prf_data in the "
                   "section that it copies to RAM");
  Version = number();
  StringRef Names = withoutPadding(bytes());
  IsAbsurd |= errorToBool(Symbols.create(Names));
  while (uint8_t Next = isGood() ? Text.getU8(Place) : 0) {
    IsAbsurd |= Next > ProfileTextFunctionWithExtras;
    readFunction(Next == ProfileTextFunctionWithExtras);
  }
  if (errorToBool(Place.takeError()))
    return errorAt(From.EndLine, "the last lines of the block that begins at "
                                 "line " +
                                     Twine(From.FirstLine) +
                                     " are damaged or missing");
  if (IsAbsurd)
    return errorAt(From.FirstLine, "this block is no profile; the program may "
                                   "have overwritten __llvm_prf_data or "
                                   "__llvm_prf_names");
  // Whatever release printed the text, the raw profile is in today's layout.
  Version = (Version & ~uint64_t(UINT32_MAX)) | RawInstrProf::Version;
  return Dump{Number, rawProfile(Names)};
}

Expected<Dump> bisheng::readDump(const Block &Text) {
  return Translator(Text).run();
}
