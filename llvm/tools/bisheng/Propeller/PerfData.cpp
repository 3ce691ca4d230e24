//===- PerfData.cpp - Reads the files of perf and hiperf ------------------===//
//
// The format is that of perf_event_open(2) and of Linux's
// tools/perf/Documentation/perf.data-file-format.txt. perf writes each
// processor's records in batches, so a sample may come before the mapping that
// it is in. One pass therefore gathers the mappings, and a second the samples.
//
// HarmonyOS's hiperf (developtools_hiperf, perf_file_format.cpp and
// perf_event_record.cpp) differs in these ways:
//  - Build IDs are text, in a feature section of its own.
//  - Records are in order, are not padded, and may lack their trailing time.
//  - With --dedup_stack, a call chain keeps its length but has no entries.
//  - Its only trace is SPE's, and a trace record names its process.
//  - A library that is loaded from a .hap during the recording is mapped twice:
//    as "x.hap!libx.so", and then as the kernel saw it. One from a .hsp has
//    only the kernel's mapping.
//
//===----------------------------------------------------------------------===//

#include "llvm/Support/Endian.h"
#include "llvm/tools/bisheng/Files.h"
#include "llvm/tools/bisheng/Propeller/Package.h"
#include "llvm/tools/bisheng/Propeller/PerfEvents.h"
#include "llvm/tools/bisheng/Propeller/Samples.h"
#include "llvm/tools/bisheng/Propeller/Spe.h"
#include <bitset>
#include <map>
#include <unordered_map>
#include <zstd.h>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

namespace {

/// The records that the tool adds to the kernel's.
enum ToolRecord : uint32_t {
  AttributesRecord = 64,
  TracingRecord = 66,
  BuildIDRecord = 67,
  AuxTraceKindRecord = 70,
  AuxTraceRecord = 71,
  CompressedRecord = 81,
  PaddedCompressedRecord = 83,
};

enum Feature {
  BuildIDFeature = 2,
  FolderFeature = 24,
  HiperfSymbols = 192,
  HiperfRecordTime = 194,
  HiperfStackTable = 197,
  FeatureCount = 256,
};

constexpr uint32_t SpeTrace = 4;
constexpr size_t Word = 8, BuildIDBytes = 20;
constexpr uint64_t PipeHeaderSize = 16, FileHeaderSize = 104;

/// Reads the fields of a record. Past its end they are zero, and IsShort is
/// set.
struct Fields {
  StringRef Rest;
  bool IsShort = false;

  StringRef bytes(uint64_t Count, uint64_t Each = 1) {
    IsShort |= Count > Rest.size() / Each;
    StringRef Taken = IsShort ? "" : Rest.take_front(Count * Each);
    Rest = Rest.substr(Taken.size());
    return Taken;
  }
  template <typename T> T next() {
    StringRef Taken = bytes(sizeof(T));
    return IsShort ? 0
                   : support::endian::read<T>(Taken.data(), endianness::little);
  }
  uint32_t u32() { return next<uint32_t>(); }
  uint64_t u64() { return next<uint64_t>(); }
  StringRef path() const { return Rest.substr(0, Rest.find('\0')); }
};

struct Record {
  uint32_t Type;
  uint16_t Misc;
  Fields Body;
};

/// Something that happened to a process's memory.
struct Change {
  uint32_t Type = 0, Process = 0, Parent = 0;
  uint64_t Time = 0, Position = 0;
  Mapping Added;
  StringRef Path, BuildID;
  bool IsCode = false;
};

class Reader {
public:
  Reader(Input &File, ArrayRef<std::string> Parts, Recorder &Into)
      : File(File), Parts(Parts), Into(Into) {}
  Error read();

private:
  using Visitor = function_ref<void(Record &)>;

  Error readHeader();
  Error readAttributes(uint64_t Offset, uint64_t Size, uint64_t Each);
  void addAttributes(StringRef Bytes, StringRef IDs);
  Error readFeatures();
  void readBuildID(Record &Entry);
  Error readHiperfSymbols();

  /// Only the pass that \p ReadsTraces looks into the data of a trace.
  Error forEachRecord(bool ReadsTraces, Visitor Visit);
  Error readRecords(Input &From, std::optional<uint64_t> End, bool ReadsTraces,
                    Visitor Visit);
  bool readTrace(Input &From, Record &R);
  Error unpack(Record &Packed, ZSTD_DStream *Stream, Visitor Visit);
  Error visit(StringRef Bytes, Visitor Visit);

  const EventAttributes &eventOf(const Record &R) const;
  bool hasTimes() const;
  uint64_t timeOf(const Record &R) const;
  void noteChange(Record &R);
  void replayChanges();
  void readSample(Record &R);
  void readBranches(Fields &Body, const EventAttributes &Event,
                    ArrayRef<Mapping> Space);

  Input &File;
  ArrayRef<std::string> Parts;
  Recorder &Into;
  uint64_t DataStart = PipeHeaderSize;
  /// None where the records last to the end of the file.
  std::optional<uint64_t> DataEnd;
  std::bitset<FeatureCount> Features;
  bool IsHiperf = false, AllHaveTimes = true;
  std::vector<EventAttributes> Events;
  std::unordered_map<uint64_t, size_t> EventByID;

  /// The records visited in this pass.
  uint64_t Visited = 0;
  /// The start of a record that the next compressed one completes.
  std::string Unpacked;
  BumpPtrAllocator Texts;
  UniqueStringSaver Saver{Texts};
  std::vector<Change> Changes;
  AddressSpaces Spaces;
  std::optional<uint32_t> TraceKind;
  std::unordered_map<uint32_t, uint32_t> ProcessOfThread;
  /// What AddressSpaces::ever() has said.
  std::map<std::optional<uint32_t>, AddressSpaces::Space> Timeless;
  uint64_t Samples = 0;
  SmallVector<Branch, 32> Stack;
};

} // namespace

static Error cutShort() { return failure("it is cut short"); }
static Error damaged(StringRef Part) { return failure("{0} is damaged", Part); }

/// The size of the record that starts \p Bytes, or 0 if they are too few to
/// say.
static size_t recordSize(StringRef Bytes) {
  Fields Header{Bytes};
  Header.bytes(RecordSizeOffset);
  return Header.next<uint16_t>();
}

static Record recordOf(StringRef Bytes) {
  Fields Header{Bytes};
  return {Header.u32(), Header.next<uint16_t>(), {Bytes.substr(Word)}};
}

Error Reader::readHeader() {
  Fields Header{File.take(FileHeaderSize)};
  Header.u64();
  uint64_t Size = Header.u64();
  if (Size == PipeHeaderSize)
    return Error::success();
  uint64_t EachAttribute = Header.u64();
  uint64_t Attributes = Header.u64(), AttributesSize = Header.u64();
  DataStart = Header.u64();
  DataEnd = DataStart + Header.u64();
  Header.bytes(2, Word);
  for (size_t First = 0; First < FeatureCount; First += 64)
    Features |= std::bitset<FeatureCount>(Header.u64()) << First;
  if (Header.IsShort)
    return cutShort();
  if (Size != FileHeaderSize || *DataEnd < DataStart)
    return damaged("its header");
  if (!Features[FolderFeature])
    Parts = {};
  else if (Parts.empty())
    return failure("its samples are in the files data.0 and so on, which are "
                   "not beside it");
  if (*DataEnd == DataStart)
    return failure("it is empty, or its recording did not finish");
  IsHiperf = Features[HiperfSymbols] || Features[HiperfRecordTime];
  if (Error E = readAttributes(Attributes, AttributesSize, EachAttribute))
    return E;
  return readFeatures();
}

void Reader::addAttributes(StringRef Bytes, StringRef IDs) {
  EventAttributes &Event = Events.emplace_back();
  std::memcpy(&Event, Bytes.data(), std::min(Bytes.size(), sizeof(Event)));
  AllHaveTimes &=
      Event.identifiesAllRecords() && (Event.SampleType & PERF_SAMPLE_TIME);
  for (Fields List{IDs}; List.Rest.size() >= Word;)
    EventByID[List.u64()] = Events.size() - 1;
}

Error Reader::readAttributes(uint64_t Offset, uint64_t Size, uint64_t Each) {
  if (Each < SmallestAttributes + 2 * Word || !Size || Size % Each ||
      Size > Input::Window)
    return damaged("its list of events");
  if (!File.seek(Offset) || File.peek(Size).size() != Size)
    return cutShort();
  std::string Table = File.take(Size).str();
  for (Fields Rows{Table}; !Rows.Rest.empty();) {
    StringRef Attributes = Rows.bytes(Each - 2 * Word);
    if (!File.seek(Rows.u64()))
      return cutShort();
    addAttributes(Attributes, File.take(Rows.u64()));
  }
  return Error::success();
}

void Reader::readBuildID(Record &Entry) {
  constexpr uint16_t HasSize = 1 << 15;
  Entry.Body.u32();
  StringRef ID = Entry.Body.bytes(BuildIDBytes);
  if (uint8_t Size = Entry.Body.u32(); Entry.Misc & HasSize)
    ID = ID.take_front(Size);
  Into.noteBuildID(Entry.Body.path(), toHex(ID));
}

Error Reader::readHiperfSymbols() {
  bool IsShort = false;
  auto Take = [&](size_t Size) {
    StringRef Bytes = File.take(Size);
    IsShort |= Bytes.size() != Size;
    return Fields{Bytes};
  };
  auto Number = [&] { return Take(sizeof(uint32_t)).u32(); };
  auto Text = [&] { return Take(Number()).path(); };
  for (uint32_t Files = Number(); Files && !IsShort; --Files) {
    std::string Path = Text().str();
    // Its kind, and the address and offset of its code.
    Take(sizeof(uint32_t) + 2 * Word);
    Into.noteBuildID(Path, Text());
    for (uint32_t Symbols = Number(); Symbols && !IsShort; --Symbols) {
      Take(Word + sizeof(uint32_t));
      Text();
    }
  }
  return IsShort ? damaged("its list of files") : Error::success();
}

Error Reader::readFeatures() {
  if (!File.seek(*DataEnd))
    return cutShort();
  std::string Table = File.take(Features.count() * 2 * Word).str();
  Fields Rows{Table};
  for (size_t Which = 0; Which < FeatureCount; ++Which) {
    if (!Features[Which])
      continue;
    uint64_t Start = Rows.u64(), End = Start + Rows.u64();
    if (Rows.IsShort || !File.seek(Start))
      return cutShort();
    while (Which == BuildIDFeature && File.position() < End) {
      size_t Size = recordSize(File.peek(Word));
      if (Size < Word)
        break;
      Record Entry = recordOf(File.take(Size));
      readBuildID(Entry);
    }
    Error Fault =
        Which == HiperfSymbols ? readHiperfSymbols() : Error::success();
    if (!File.seek(End)) {
      consumeError(std::move(Fault));
      return cutShort();
    }
    if (Fault)
      return Fault;
  }
  return Error::success();
}

Error Reader::visit(StringRef Bytes, Visitor Visit) {
  ++Visited;
  Record R = recordOf(Bytes);
  if (Events.empty() && R.Type < AttributesRecord)
    return damaged("its list of events");
  Visit(R);
  return R.Body.IsShort ? damaged("a record") : Error::success();
}

/// "perf record -z" cuts one Zstandard stream into records.
Error Reader::unpack(Record &Packed, ZSTD_DStream *Stream, Visitor Visit) {
  StringRef Bytes = Packed.Type == CompressedRecord
                        ? Packed.Body.Rest
                        : Packed.Body.bytes(Packed.Body.u64());
  ZSTD_inBuffer From{Bytes.data(), Bytes.size(), 0};
  for (bool HasMore = true; HasMore;) {
    size_t Kept = Unpacked.size();
    Unpacked.resize(Kept + ZSTD_DStreamOutSize());
    ZSTD_outBuffer To{Unpacked.data(), Unpacked.size(), Kept};
    if (Packed.Body.IsShort ||
        ZSTD_isError(ZSTD_decompressStream(Stream, &To, &From)))
      return damaged("a compressed record");
    HasMore = From.pos < From.size || To.pos == To.size;
    StringRef Rest(Unpacked.data(), To.pos);
    while (Rest.size() >= Word && recordSize(Rest) <= Rest.size()) {
      size_t Size = recordSize(Rest);
      if (Size < Word)
        return damaged("a record");
      if (Error E = visit(Rest.take_front(Size), Visit))
        return E;
      Rest = Rest.drop_front(Size);
    }
    Unpacked.assign(Rest.data(), Rest.size());
  }
  return Error::success();
}

/// SPE's times are the processor's and not perf's, so a sample is matched with
/// every mapping that its process ever had.
bool Reader::readTrace(Input &From, Record &R) {
  uint64_t Size = R.Body.u64();
  // Its offset, its reference and its buffer.
  R.Body.bytes(2 * Word + sizeof(uint32_t));
  uint32_t Thread = R.Body.u32();
  bool FollowsThread = R.Body.u32() == UINT32_MAX;
  uint32_t HiperfProcess = R.Body.u32();
  return readSpe(From, Size, [&](const SpeRecord &Sample) {
    std::optional<uint32_t> Process;
    auto Known = ProcessOfThread.find(Sample.Thread.value_or(Thread));
    if ((Sample.Thread || FollowsThread) && Known != ProcessOfThread.end())
      Process = Known->second;
    else if (IsHiperf && ProcessOfThread.count(HiperfProcess))
      Process = HiperfProcess;
    auto [Space, IsNew] = Timeless.try_emplace(Process);
    if (IsNew)
      Space->second = Spaces.ever(Process);
    Into.add(Into.placeOf(Sample.Address, Space->second), {});
  });
}

Error Reader::readRecords(Input &From, std::optional<uint64_t> End,
                          bool ReadsTraces, Visitor Visit) {
  std::unique_ptr<ZSTD_DStream, size_t (*)(ZSTD_DStream *)> Stream(
      ZSTD_createDStream(), ZSTD_freeDStream);
  while (End ? From.position() < *End : !From.peek(1).empty()) {
    size_t Size = std::max(recordSize(From.peek(Word)), Word);
    StringRef Bytes = From.take(Size);
    if (Bytes.size() != Size)
      return cutShort();
    if (recordSize(Bytes) != Size || From.position() > End.value_or(-1))
      return damaged("a record");
    Record R = recordOf(Bytes);
    if (R.Type == AuxTraceRecord && ReadsTraces) {
      if (!readTrace(From, R))
        return cutShort();
    } else if (R.Type == AuxTraceRecord || R.Type == TracingRecord) {
      // Their data follows them.
      uint64_t Data = R.Type == AuxTraceRecord ? R.Body.u64() : R.Body.u32();
      if (!From.seek(SaturatingAdd(From.position(), Data)))
        return cutShort();
    } else if (Error E = R.Type == CompressedRecord ||
                                 R.Type == PaddedCompressedRecord
                             ? unpack(R, Stream.get(), Visit)
                             : visit(Bytes, Visit)) {
      return E;
    }
  }
  return Unpacked.empty() ? Error::success() : cutShort();
}

Error Reader::forEachRecord(bool ReadsTraces, Visitor Visit) {
  if (!File.seek(DataStart))
    return cutShort();
  Visited = 0;
  if (Error E = readRecords(File, DataEnd, ReadsTraces, Visit))
    return E;
  for (const std::string &Path : Parts) {
    Expected<Input> Part = Input::open(Path);
    if (!Part)
      return createFileError(Path, Part.takeError());
    Error Seen = readRecords(*Part, std::nullopt, ReadsTraces, Visit);
    if (Error E = joinErrors(Part->fault(), std::move(Seen)))
      return createFileError(Path, std::move(E));
  }
  return Error::success();
}

static unsigned countOf(uint64_t Present, uint64_t Wanted) {
  return popcount(Present & Wanted);
}

/// perf sees to it that the ID is at the same place for all events.
const EventAttributes &Reader::eventOf(const Record &R) const {
  if (Events.size() == 1)
    return Events.front();
  uint64_t Type = Events.front().SampleType;
  bool IsSample = R.Type == PERF_RECORD_SAMPLE;
  Fields Body = R.Body;
  if (Type & PERF_SAMPLE_IDENTIFIER)
    Body.Rest = IsSample ? Body.Rest : Body.Rest.take_back(Word);
  else if (IsSample && (Type & PERF_SAMPLE_ID))
    Body.bytes(countOf(Type, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR),
               Word);
  else
    return Events.front();
  auto Found = EventByID.find(Body.u64());
  return Events[Found == EventByID.end() ? 0 : Found->second];
}

/// Otherwise a record's place in the file serves as its time.
bool Reader::hasTimes() const { return AllHaveTimes && !IsHiperf; }

uint64_t Reader::timeOf(const Record &R) const {
  if (!hasTimes())
    return Visited;
  unsigned After = countOf(eventOf(R).SampleType,
                           PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                               PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
  return Fields{R.Body.Rest.take_back((After + 1) * Word)}.u64();
}

void Reader::noteChange(Record &R) {
  Fields &Body = R.Body;
  if (R.Type == BuildIDRecord)
    return readBuildID(R);
  if (R.Type == AttributesRecord) {
    StringRef Attributes = Body.bytes(Fields{Body.Rest.substr(4)}.u32());
    return addAttributes(Attributes, Body.Rest);
  }
  if (R.Type == AuxTraceKindRecord)
    TraceKind = Body.u32();
  bool IsMapping = R.Type == PERF_RECORD_MMAP || R.Type == PERF_RECORD_MMAP2;
  if (IsMapping || R.Type == PERF_RECORD_FORK || R.Type == PERF_RECORD_COMM) {
    Fields Owners = Body;
    uint32_t Process = Owners.u32();
    if (R.Type == PERF_RECORD_FORK)
      Owners.u32();
    ProcessOfThread[Owners.u32()] = Process;
  }
  if (!IsMapping && R.Type != PERF_RECORD_FORK &&
      !(R.Type == PERF_RECORD_COMM && (R.Misc & PERF_RECORD_MISC_COMM_EXEC)))
    return;
  Change &New = Changes.emplace_back();
  New.Type = R.Type;
  New.Time = timeOf(R);
  New.Position = Visited;
  New.Process = Body.u32();
  New.Parent = Body.u32();
  if (!IsMapping)
    return;
  New.Added = {Body.u64(), Body.u64(), Body.u64()};
  New.IsCode = !(R.Misc & PERF_RECORD_MISC_MMAP_DATA);
  if (R.Type == PERF_RECORD_MMAP2) {
    uint8_t Size = Body.u32();
    StringRef ID = Body.bytes(BuildIDBytes).take_front(Size);
    if (R.Misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
      New.BuildID = Saver.save(toHex(ID, /*LowerCase=*/true));
    // Its protection, and above that its flags.
    New.IsCode = Body.u64() & ExecutableProtection;
  }
  New.Path = Saver.save(Body.path());
}

void Reader::replayChanges() {
  sort(Changes, [](const Change &A, const Change &B) {
    return std::tie(A.Time, A.Position) < std::tie(B.Time, B.Position);
  });
  bool IsNamed = any_of(Changes, [&](const Change &Each) {
    return !Each.Path.empty() && Into.isBinary(Each.Path, Each.BuildID);
  });
  // The latest path at each process's address.
  std::map<std::pair<uint32_t, uint64_t>, StringRef> Latest;
  for (Change &Each : Changes) {
    if (Each.Type == PERF_RECORD_FORK) {
      Spaces.fork(Each.Process, Each.Parent, Each.Time);
      continue;
    }
    if (Each.Type == PERF_RECORD_COMM) {
      Spaces.exec(Each.Process, Each.Time);
      continue;
    }
    StringRef Before =
        std::exchange(Latest[{Each.Process, Each.Added.Start}], Each.Path);
    bool OfBinary = Into.isBinary(Each.Path, Each.BuildID);
    if (!OfBinary && isPackage(Each.Path)) {
      if (Before.contains((sys::path::filename(Each.Path) + "!").str()))
        continue;
      OfBinary = Each.IsCode && (!IsNamed || Into.Labelled.OffsetInPackage) &&
                 Into.isPackaged(Each.Path, Each.Added);
    }
    Spaces.map(Each.Process, Each.Time, Each.Added, OfBinary);
  }
}

/// A page fault or a context switch says little of how often code runs.
static bool samplesWork(const EventAttributes &Event) {
  if (Event.Type == PERF_TYPE_SOFTWARE)
    return Event.Config == PERF_COUNT_SW_CPU_CLOCK ||
           Event.Config == PERF_COUNT_SW_TASK_CLOCK;
  return Event.Type != PERF_TYPE_TRACEPOINT &&
         Event.Type != PERF_TYPE_BREAKPOINT;
}

static void skipCounterValues(Fields &Body, uint64_t Format) {
  uint64_t Counters = Format & PERF_FORMAT_GROUP ? Body.u64() : 1;
  Body.bytes(countOf(Format, PERF_FORMAT_TOTAL_TIME_ENABLED |
                                 PERF_FORMAT_TOTAL_TIME_RUNNING),
             Word);
  Body.bytes(Counters,
             (1 + countOf(Format, PERF_FORMAT_ID | PERF_FORMAT_LOST)) * Word);
}

void Reader::readBranches(Fields &Body, const EventAttributes &Event,
                          ArrayRef<Mapping> Space) {
  uint64_t Type = Event.SampleType;
  if (Type & PERF_SAMPLE_READ)
    skipCounterValues(Body, Event.ReadFormat);
  if (Type & PERF_SAMPLE_CALLCHAIN)
    if (uint64_t Frames = Body.u64(); !Features[HiperfStackTable])
      Body.bytes(Frames, Word);
  if (Type & PERF_SAMPLE_RAW)
    Body.bytes(Body.u32());
  uint64_t Count = Body.u64();
  if (Event.BranchSampleType & PERF_SAMPLE_BRANCH_HW_INDEX)
    Body.u64();
  for (Fields Entries{Body.bytes(Count, BranchEntrySize)};
       !Entries.Rest.empty(); Entries.u64())
    Stack.push_back({Into.placeOf(Entries.u64(), Space),
                     Into.placeOf(Entries.u64(), Space)});
}

void Reader::readSample(Record &R) {
  if (R.Type != PERF_RECORD_SAMPLE)
    return;
  const EventAttributes &Event = eventOf(R);
  if (!samplesWork(Event))
    return;
  uint64_t Type = Event.SampleType;
  auto Field = [&](uint64_t Which) { return Type & Which ? R.Body.u64() : 0; };
  Field(PERF_SAMPLE_IDENTIFIER);
  uint64_t Address = Field(PERF_SAMPLE_IP);
  uint32_t Process = Lo_32(Field(PERF_SAMPLE_TID));
  uint64_t Time = Field(PERF_SAMPLE_TIME);
  ArrayRef<Mapping> Space = Spaces.at(Process, hasTimes() ? Time : Visited);

  Stack.clear();
  // A stack that leaves out some kinds of branch shows no straight runs.
  if ((Type & PERF_SAMPLE_BRANCH_STACK) &&
      (Event.BranchSampleType & PERF_SAMPLE_BRANCH_ANY)) {
    R.Body.bytes(countOf(Type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                   PERF_SAMPLE_PERIOD),
                 Word);
    readBranches(R.Body, Event, Space);
  }
  ++Samples;
  Into.add(Into.placeOf(Address, Space), Stack);
}

Error Reader::read() {
  if (File.isPipe())
    return failure("perf.data is read twice, so it has to be a file");
  if (Error E = readHeader())
    return E;
  if (Error E = forEachRecord(/*ReadsTraces=*/false,
                              [&](Record &R) { noteChange(R); }))
    return E;
  replayChanges();
  bool IsSpe = TraceKind ? TraceKind == SpeTrace : IsHiperf;
  if (Error E = forEachRecord(/*ReadsTraces=*/IsSpe,
                              [&](Record &R) { readSample(R); }))
    return E;
  if (TraceKind && !IsSpe && !Samples)
    return failure("it is an instruction trace; make samples of it with 'perf "
                   "inject --itrace=i100usl --strip'");
  return Error::success();
}

Error propeller::readPerfData(Input &File, ArrayRef<std::string> Parts,
                              Recorder &Into) {
  return Reader(File, Parts, Into).read();
}
