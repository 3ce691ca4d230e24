//===- Samples.cpp - From a profile to counts at addresses ----------------===//

#include "llvm/tools/bisheng/Propeller/Samples.h"
#include "llvm/Support/WithColor.h"
#include "llvm/tools/bisheng/Files.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

static constexpr uint64_t SamplesPerReport = 1'000'000;

ArrayRef<Mapping> AddressSpaces::at(uint32_t Process, uint64_t Time) const {
  auto Found = Histories.find(Process);
  if (Found == Histories.end())
    return {};
  auto After = partition_point(
      Found->second, [&](const auto &Change) { return Change.first <= Time; });
  return After == Found->second.begin() ? ArrayRef<Mapping>()
                                        : After[-1].second;
}

AddressSpaces::Space
AddressSpaces::ever(std::optional<uint32_t> Process) const {
  std::set<std::tuple<uint64_t, uint64_t, uint64_t>> Distinct;
  for (const auto &[Owner, History] : Histories)
    if (Owner == Process.value_or(Owner))
      for (const Space &Then : make_second_range(History))
        for (Mapping Each : Then)
          Distinct.emplace(Each.Start, Each.Size, Each.Offset);
  Space All;
  for (auto [Start, Size, Offset] : Distinct)
    All.push_back({Start, Size, Offset});
  return All;
}

void AddressSpaces::change(uint32_t Process, uint64_t Time, Space Now) {
  if (!Now.empty() || !at(Process, Time).empty())
    Histories[Process].emplace_back(Time, std::move(Now));
}

void AddressSpaces::fork(uint32_t Child, uint32_t Parent, uint64_t Time) {
  // Otherwise it is a new thread.
  if (Child != Parent)
    change(Child, Time, Space(at(Parent, Time)));
}

void AddressSpaces::map(uint32_t Process, uint64_t Time, Mapping Added,
                        bool OfBinary) {
  // A profile does not tell when a library is unloaded, and a program may load
  // one many times, each at a new address.
  constexpr size_t MostMappings = 64;
  uint64_t End = Added.Start + Added.Size;
  bool Changes = OfBinary;
  Space Now;
  for (Mapping Old : at(Process, Time).take_back(MostMappings)) {
    uint64_t OldEnd = Old.Start + Old.Size;
    Changes |= Old.Start < End && Added.Start < OldEnd;
    if (Old.Start < Added.Start)
      Now.push_back(
          {Old.Start, std::min(OldEnd, Added.Start) - Old.Start, Old.Offset});
    if (uint64_t From = std::max(Old.Start, End); From < OldEnd)
      Now.push_back({From, OldEnd - From, Old.Offset + From - Old.Start});
  }
  if (OfBinary)
    Now.push_back(Added);
  if (Changes)
    change(Process, Time, std::move(Now));
}

/// hiperf calls a library that is loaded from a package "x.hap!libs/libx.so".
static StringRef nameOf(StringRef Path) {
  Path.consume_back(" (deleted)");
  return Path.substr(Path.find_last_of("/!") + 1);
}

void Recorder::noteBuildID(StringRef Path, StringRef BuildID) {
  if (!BuildID.empty())
    BuildIDs[Path] = BuildID.lower();
}

bool Recorder::hasBuildID(StringRef Path, StringRef BuildID) {
  // perf cuts an ID, or pads it with zeros, to 20 bytes.
  auto AsPerf = [](StringRef ID) { return ID.take_front(40).rtrim('0'); };
  if (AsPerf(BuildID) == AsPerf(Labelled.BuildID))
    return true;
  if (nameOf(Path) == nameOf(sys::path::filename(Labelled.Path)))
    Namesake = formatv("'{0}' has build ID {1}, and '{2}' has {3}", Path,
                       BuildID, Labelled.Path,
                       Labelled.BuildID.empty() ? "none" : Labelled.BuildID);
  return false;
}

bool Recorder::isBinary(StringRef Path, StringRef BuildID) {
  if (!BuildID.empty())
    return hasBuildID(Path, BuildID);
  if (auto Noted = BuildIDs.find(Path); Noted != BuildIDs.end())
    return hasBuildID(Path, Noted->second);
  auto [Verdict, IsNew] = Verdicts.try_emplace(Path);
  if (IsNew) {
    std::string OnDisk = buildIDOfFile(Path);
    Verdict->second =
        OnDisk.empty()
            ? nameOf(Path) == nameOf(sys::path::filename(Labelled.Path))
            : hasBuildID(Path, OnDisk);
    IsUnverified |= Verdict->second;
  }
  return Verdict->second;
}

bool Recorder::isPackaged(StringRef Path, Mapping &Code) {
  std::optional<uint64_t> Offset = Labelled.offsetOfCode(Code.Size);
  if (!Offset)
    return false;
  if (!Labelled.OffsetInPackage)
    Guesses.emplace(nameOf(Path), Code.Offset);
  else if (Code.Offset != *Labelled.OffsetInPackage + *Offset)
    return false;
  Code.Offset = *Offset;
  return true;
}

Place Recorder::placeOf(uint64_t Address, ArrayRef<Mapping> Space) const {
  for (const Mapping &Each : Space)
    if (Address - Each.Start < Each.Size)
      return Labelled.addressOf(Address - Each.Start + Each.Offset);
  return std::nullopt;
}

void Recorder::add(Place Where, ArrayRef<Branch> Stack) {
  if (++Sum.Samples % SamplesPerReport == 0)
    errs() << formatv("  {0:N} samples so far\n", Sum.Samples);
  bool HasRun = false;
  for (auto [Index, Taken] : enumerate(Stack)) {
    if (Taken.From && Taken.To)
      ++Sum.Jumps[{*Taken.From, *Taken.To}];
    if (Place Next = Index ? Stack[Index - 1].From : Place();
        Taken.To && Next && *Taken.To <= *Next) {
      ++Sum.Runs[{*Taken.To, *Next}];
      HasRun = true;
    }
  }
  Sum.WithStacks += HasRun;
  // Branch stacks are often recorded with no address of their own.
  if (!Where && HasRun)
    Where = Stack.front().To;
  if (Where) {
    ++Sum.InBinary;
    ++(HasRun ? Sum.StackHits : Sum.Hits)[*Where];
  }
}

Error Recorder::finish(StringRef Profile) const {
  uint64_t Samples = Sum.Samples - SamplesBefore;
  if (!Samples)
    return failure("it has no samples");
  if (Sum.InBinary == InBinaryBefore)
    return Namesake.empty()
               ? failure("it is of another binary: none of its {0:N} samples "
                         "is in '{1}'",
                         Samples, Labelled.Path)
               : failure("it is of another binary: {0}", Namesake);
  if (Guesses.size() > 1)
    return failure(
        "{0} libraries in its packages have as much code as '{1}'; name "
        "its .hap or .hsp with --package",
        Guesses.size(), Labelled.Path);
  if (!Guesses.empty())
    WithColor::note(errs(), "bisheng") << formatv(
        "'{0}' does not name the libraries in {1}, so '{2}' was found by "
        "the size of its code; --package would make sure\n",
        Profile, Guesses.begin()->first, Labelled.Path);
  if (IsUnverified)
    WithColor::note(errs(), "bisheng")
        << formatv("'{0}' holds no build ID of '{1}', so it is taken on trust "
                   "that the file has not been rebuilt since\n",
                   Profile, Labelled.Path);
  return Error::success();
}

std::vector<std::string> propeller::filesOfRecording(StringRef Path) {
  std::vector<std::string> Files = {
      sys::fs::is_directory(Path) ? (Path + "/data").str() : Path.str()};
  if (sys::path::filename(Files.front()) == "data")
    for (std::string Next; sys::fs::exists(Next = Files.front() + "." +
                                                  utostr(Files.size() - 1));)
      Files.push_back(Next);
  return Files;
}

static Error readInput(Input &File, ArrayRef<std::string> Parts,
                       Recorder &Into) {
  constexpr size_t Glance = 4096;
  StringRef Start = File.peek(Glance);
  if (Start.empty())
    return failure("it is empty");
  if (Start.starts_with("PERFILE2") || StringRef("PERFILE2").starts_with(Start))
    return readPerfData(File, Parts, Into);
  if (Start.starts_with("2ELIFREP"))
    return failure("it is from a big-endian machine");
  if (Start.starts_with("\xFF\xFE") || Start.starts_with("\xFE\xFF"))
    return failure("it is in UTF-16; save it as UTF-8");
  if (Start.contains('\0'))
    return failure("it is neither perf.data nor the text of 'perf script'; if "
                   "it is compressed other than by gzip, unpack it");
  return readPerfScript(File, Into);
}

Error propeller::readProfile(StringRef Path, const Binary &Labelled,
                             Counts &Sum) {
  errs() << "reading " << Path << '\n';
  auto Read = [&]() -> Error {
    std::vector<std::string> Files = filesOfRecording(Path);
    if (Files.front() != Path && !sys::fs::exists(Files.front()))
      return failure("it is a folder, and not one that perf recorded");
    Expected<Input> File = Input::open(Files.front());
    if (!File)
      return File.takeError();
    Recorder Into(Labelled, Sum);
    Error Seen = readInput(*File, ArrayRef(Files).drop_front(), Into);
    if (Error Cause = File->fault()) {
      consumeError(std::move(Seen));
      return Cause;
    }
    return Seen ? std::move(Seen) : Into.finish(Path);
  };
  if (Error E = Read())
    return failure("cannot use the profile '{0}': {1}", Path,
                   toString(std::move(E)));
  return Error::success();
}
