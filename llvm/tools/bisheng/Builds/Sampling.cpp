//===- Sampling.cpp - Where a command spends its time, by perf ------------===//

#include "llvm/tools/bisheng/Builds/Sampling.h"
#include "bisheng-passes/Support/SortBy.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace bisheng {

static constexpr unsigned SamplesPerMillisecond = 5;

/// Virtual machines often have no counters, but all have a clock.
static Process underPerf(Process Command, const Path &Data) {
  constexpr unsigned Millisecond = 1'000'000;
  Command.Words.insert(
      Command.Words.begin(),
      {"perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-c",
       utostr(Millisecond / SamplesPerMillisecond), "-o", Data.string(), "--"});
  return Command;
}

bool canSample(const Path &Log) {
  return !errorToBool(underPerf({{"true"}}, "-").run(Log));
}

static Expected<SampleCounts> sampleRuns(Process Command, unsigned Runs,
                                         const Path &Data, const Path &Log) {
  if (Runs > 1)
    Command.Words.insert(
        Command.Words.begin(),
        {"sh", "-c", R"sh(for run in $(seq "$0"); do "$@" || exit; done)sh",
         utostr(Runs)});
  if (Error E = removeTree(Data))
    return E;
  if (Error E = underPerf(std::move(Command), Data).run(Log))
    return E;
  Expected<std::string> Text = Process{{"perf", "script", "-i", Data.string(),
                                        "--no-demangle", "-F", "ip,sym,dso"}}
                                   .output(Log);
  if (!Text)
    return Text.takeError();

  // Each line is "<address> <symbol> (<path>)".
  SampleCounts Counts;
  Counts.Runs = Runs;
  std::map<StringRef, uint64_t> OfSymbol;
  for (StringRef Line : split(*Text, '\n')) {
    auto [Address, Rest] = Line.trim().split(' ');
    auto [Symbol, Binary] = Rest.split(" (");
    if (!all_of(Address, isHexDigit) || !Binary.consume_back(")"))
      continue;
    ++OfSymbol[Symbol == "[unknown]" ? sys::path::filename(Binary)
                                     : Symbol.split('.').first];
    ++Counts.Total;
    ++Counts.OfBinary[Binary.str()];
  }
  for (auto [Symbol, Count] : OfSymbol)
    Counts.OfFunction[demangle(Symbol)] += Count;
  return Counts;
}

Expected<SampleCounts> sample(const Process &Command, const Path &Data,
                              const Path &Log) {
  constexpr uint64_t EnoughSamples = 2500;
  constexpr double MostRuns = 50, MostSeconds = 1;
  Expected<SampleCounts> Once = sampleRuns(Command, 1, Data, Log);
  if (!Once || Once->Total >= EnoughSamples)
    return Once;
  Expected<double> Seconds = Command.seconds(Log);
  if (!Seconds)
    return Seconds.takeError();
  auto Runs = unsigned(std::min(MostSeconds / *Seconds, MostRuns));
  return Runs < 2 ? std::move(Once) : sampleRuns(Command, Runs, Data, Log);
}

std::string compareFunctions(const SampleCounts &Before,
                             const SampleCounts &After) {
  constexpr size_t MostRows = 10, LongestName = 100;
  struct Row {
    StringRef Name;
    double Before = 0, After = 0;
    double saved() const { return Before - After; }
  };
  std::map<StringRef, Row> ByName;
  for (const auto &[Name, Count] : Before.OfFunction)
    ByName[Name].Before = double(Count) / (SamplesPerMillisecond * Before.Runs);
  for (const auto &[Name, Count] : After.OfFunction)
    ByName[Name].After = double(Count) / (SamplesPerMillisecond * After.Runs);
  std::vector<Row> Rows;
  Rows.reserve(ByName.size());
  for (auto &[Name, Each] : ByName)
    Rows.push_back({Name, Each.Before, Each.After});
  sortBy(Rows, [](const Row &Each) { return -std::abs(Each.saved()); });
  Rows.resize(std::min(Rows.size(), MostRows));
  sortBy(Rows, [](const Row &Each) { return -Each.saved(); });

  std::string Table = "   saved     plain optimized  function\n";
  for (const Row &Each : Rows)
    Table +=
        formatv("{0,8:F1} {1,9:F1} {2,9:F1}  {3}\n", Each.saved(), Each.Before,
                Each.After, Each.Name.take_front(LongestName));
  return Table;
}

} // namespace bisheng
