//===- Optimize.cpp - `bisheng optimize`: from source to fastest build ----===//
//
// A run is a list of steps, each of which leaves its result in files. A step's
// key is a hash of its commands and of the key before it. The keys of the
// finished steps are written down, so a run that is given again skips them.
//
//===----------------------------------------------------------------------===//

#include "host/Host.h"
#include "llvm/Support/xxhash.h"
#include "llvm/bisheng/Propeller/Layout.h"
#include "llvm/tools/bisheng/Arguments.h"
#include "llvm/tools/bisheng/Builds/ProfileFolder.h"
#include "llvm/tools/bisheng/Builds/Project.h"
#include "llvm/tools/bisheng/Builds/Sampling.h"
#include "llvm/tools/bisheng/Commands.h"
#include "llvm/tools/bisheng/Propeller/Plan.h"

using namespace llvm;

namespace bisheng {
namespace {

struct Request {
  Project Builds;
  std::string Train, Measure;
  Path ProfileFolder;
  unsigned Rounds = 0;
};

struct Times {
  /// The seconds of each variant's best run.
  std::vector<double> Best;
  /// The most by which a variant's median exceeds its best, as a fraction.
  double Noise = 0;
};

class Optimizer {
public:
  explicit Optimizer(const Request &Asked) : Asked(Asked), P(Asked.Builds) {}
  Error run();

private:
  Error step(StringRef Title, const std::string &Commands,
             function_ref<Error()> Work);
  Error train();
  Error makeLayouts();
  Expected<SampleCounts> sampleOf(Variant Which, const std::string &Command);
  Expected<Times> time(ArrayRef<Variant> Variants);
  Expected<std::string> explainGain(Variant Winner);
  Error compare();
  Error finish(const std::string &LayoutKey);

  Path progressFile() const { return P.work() / "steps"; }
  Path reportFile() const { return P.work() / "report.txt"; }
  Path winnerFile() const { return P.work() / "winner"; }
  Path samplesFile() const { return P.work() / "perf.data"; }

  const Request &Asked;
  const Project &P;
  /// The keys of an earlier run's steps, and of this run's so far.
  std::string Earlier, Done;
  std::string Key;
};

} // namespace

static constexpr unsigned StepCount = 8;
/// A build has to be this much faster than a simpler one to replace it.
static constexpr double LeastGain = 1.01;
static constexpr double MostNoise = 0.05;
/// Starting the programs is much of a shorter run.
static constexpr double LeastSeconds = 0.1;

static StringRef describe(Variant Which) {
  return Which == Variant::Plain      ? "plain"
         : Which == Variant::Labelled ? "profile and ThinLTO"
                                      : "profile, ThinLTO and layout";
}

static std::string textOf(const Path &File) {
  auto Buffer = expectedToOptional(readFile(File));
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}

Error Optimizer::step(StringRef Title, const std::string &Commands,
                      function_ref<Error()> Work) {
  Key = utohexstr(xxh3_64bits((Key + Title + Commands).str()));
  Done += Key + "\n";
  std::string Heading =
      formatv("[{0}/{1}] {2}", count(Done, '\n'), StepCount, Title);
  if (StringRef(Earlier).starts_with(Done)) {
    errs() << Heading << ": done in an earlier run\n";
    return Error::success();
  }
  // This step may overwrite what the earlier run's later ones left.
  if (Error E = replaceFile(progressFile(),
                            StringRef(Done).drop_back(Key.size() + 1)))
    return E;
  if (Error E = withProgress(Heading, P.log(), Work))
    return failure("{0}\nThe last command's output is in {1}. Run this again "
                   "to go on from here.",
                   toString(std::move(E)), P.log());
  return replaceFile(progressFile(), Done);
}

Error Optimizer::train() {
  Path Raw = P.work() / "raw";
  for (const Path &Old : {Raw, P.profiles()})
    if (Error E = removeTree(Old))
      return E;
  Expected<Process> Run = P.prepare(Variant::Instrumented, Asked.Train);
  if (!Run)
    return Run.takeError();
  Run->Environment["LLVM_PROFILE_FILE"] = (Raw / "default_%m.profraw").string();
  if (Error E = Run->run(P.log()))
    return E;
  std::error_code EC;
  if (std::filesystem::is_empty(Raw, EC) || EC)
    return failure("the training wrote no profile. It has to run a program "
                   "that the build made, and let it exit or send it SIGUSR2");
  return mergeProfiles(P.Home, Raw, P.profiles() / ProfileName, P.log());
}

Expected<SampleCounts> Optimizer::sampleOf(Variant Which,
                                           const std::string &Command) {
  Expected<Process> Run = P.prepare(Which, Command);
  return Run ? sample(*Run, samplesFile(), P.log()) : Run.takeError();
}

Error Optimizer::makeLayouts() {
  for (const Path &Old : layoutsIn(P.profiles()))
    if (Error E = removeTree(Old))
      return E;
  if (!canSample(P.log()))
    return Error::success();
  Expected<SampleCounts> Counts = sampleOf(Variant::Labelled, Asked.Train);
  if (!Counts)
    return Counts.takeError();
  Expected<std::vector<Path>> Binaries = P.binaries(Variant::Labelled);
  if (!Binaries)
    return Binaries.takeError();
  for (const Path &Name : *Binaries) {
    Path Binary = P.tree() / Name;
    // One that is stripped, or was made by another compiler, has no labels.
    if (Counts->OfBinary[Binary.string()] < propeller::FewestSamples ||
        errorToBool(propeller::Binary::open(Binary.string()).takeError()))
      continue;
    Path Layout = P.profiles() / Name.filename();
    Layout += propeller::LayoutExtension.str();
    if (Error E = Process{{(P.Home / "bin/bisheng").string(), "propeller",
                           "--binary", Binary.string(), "--profile",
                           samplesFile().string(), "-o", Layout.string()}}
                      .run(P.log()))
      return E;
  }
  return Error::success();
}

/// The variants run in turn, so that a busy spell falls on all of them.
Expected<Times> Optimizer::time(ArrayRef<Variant> Variants) {
  std::vector<std::vector<double>> Runs(Variants.size());
  for (unsigned Round = 0; Round < Asked.Rounds; ++Round)
    for (auto [Which, Seconds] : zip_equal(Variants, Runs)) {
      Expected<Process> Run = P.prepare(Which, Asked.Measure);
      if (!Run)
        return Run.takeError();
      Expected<double> Taken = Run->seconds(P.log());
      if (!Taken)
        return failure("in the build '{0}', {1}", describe(Which),
                       toString(Taken.takeError()));
      Seconds.push_back(*Taken);
    }
  Times Found;
  for (std::vector<double> &Seconds : Runs) {
    llvm::sort(Seconds);
    Found.Best.push_back(Seconds.front());
    Found.Noise = std::max(Found.Noise,
                           Seconds[Seconds.size() / 2] / Seconds.front() - 1);
  }
  return Found;
}

Expected<std::string> Optimizer::explainGain(Variant Winner) {
  Expected<SampleCounts> Before = sampleOf(Variant::Plain, Asked.Measure);
  if (!Before)
    return Before.takeError();
  Expected<SampleCounts> After = sampleOf(Winner, Asked.Measure);
  if (!After)
    return After.takeError();
  return "\nMilliseconds in a run, by samples. An inlined function's time "
         "moves "
         "to its caller.\n" +
         compareFunctions(*Before, *After);
}

Error Optimizer::compare() {
  SmallVector<Variant> Variants = {Variant::Plain, Variant::Labelled};
  bool HasLayout = !layoutsIn(P.profiles()).empty();
  if (HasLayout)
    Variants.push_back(Variant::Final);
  Expected<Times> Timed = time(Variants);
  if (!Timed)
    return Timed.takeError();
  ArrayRef<double> Best = Timed->Best;
  size_t Winner = 0;
  for (auto [Index, Seconds] : enumerate(Best))
    if (Seconds * LeastGain < Best[Winner])
      Winner = Index;

  std::string Report =
      formatv("The best of {0} runs of `{1}`:\n", Asked.Rounds, Asked.Measure);
  for (auto [Index, Which, Seconds] : enumerate(Variants, Best))
    Report +=
        formatv("  {0,-28}{1,9:F3} s {2,6:F2}x{3}\n", describe(Which), Seconds,
                Best.front() / Seconds, Index == Winner ? "  kept" : "");
  if (Best.front() < LeastSeconds)
    Report += "These runs are too short to time well.\n";
  else if (Timed->Noise > MostNoise)
    Report += formatv("Runs of one build differ by {0:P0}, so a smaller gain "
                      "may be chance. Use an idle machine, or more --rounds.\n",
                      Timed->Noise);
  if (!canSample(P.log())) {
    Report += "A layout, and the gain of each function, need perf and the "
              "right to sample.\n";
  } else {
    if (!HasLayout)
      Report += formatv("There is no layout, which needs {0} samples in a "
                        "program that is not stripped.\n",
                        propeller::FewestSamples);
    Expected<std::string> Table =
        Winner ? explainGain(Variants[Winner]) : std::string();
    if (!Table)
      return Table.takeError();
    Report += *Table;
  }
  if (Error E = replaceFile(reportFile(), Report))
    return E;
  return replaceFile(winnerFile(), describe(Variants[Winner]));
}

/// \p LayoutKey is that of the build with layouts.
Error Optimizer::finish(const std::string &LayoutKey) {
  std::string Winner = textOf(winnerFile());
  if (Winner == describe(Variant::Plain))
    return P.build(Variant::Plain, Key);
  bool KeepsLayouts = Winner == describe(Variant::Final);
  for (const Path &Layout : layoutsIn(P.profiles()))
    if (Error E = KeepsLayouts ? Error::success() : removeTree(Layout))
      return E;
  if (Error E = P.build(Variant::Final,
                        KeepsLayouts || P.usesCMake() ? LayoutKey : Key))
    return E;
  return publishProfile(P.profiles(), Asked.ProfileFolder);
}

static void printAdvice(const Request &Asked) {
  const Project &P = Asked.Builds;
  Path Folder = Asked.ProfileFolder.lexically_proximate(P.Here);
  outs() << formatv("\nThe fastest build is in {0}. To build it again, commit "
                    "{1}\nand ",
                    P.tree(), Folder);
  if (P.usesCMake()) {
    outs() << formatv(
        "add this to CMakeLists.txt, after find_package(BiSheng):\n"
        "  bisheng_use_profile(\"{0}\")\n",
        Asked.ProfileFolder.lexically_proximate(P.CMakeSource));
    return;
  }
  outs() << "give these to every compile and link, with the paths from the "
            "folder that it runs in:\n  -flto=thin -fprofile-root=. "
         << shellWord("-fprofile-use=" + Folder.string());
  if (!layoutsIn(P.profiles()).empty())
    outs() << ' ' << shellWord("-fpropeller-optimize=" + Folder.string());
  outs() << '\n';
}

Error Optimizer::run() {
  Earlier = textOf(progressFile());
  std::error_code Ignored;
  std::string Recipe =
      formatv("{0}\n{1}\n{2}\n{3}\n{4}\n{5}", P.Here, P.CMakeSource,
              join(P.CMakeArguments, "\n"), P.BuildCommand, P.CleanCommand,
              std::filesystem::last_write_time(P.Home / "bin/clang", Ignored)
                  .time_since_epoch()
                  .count());
  auto Build = [&](StringRef Title, Variant Which) {
    return step(Title, Recipe, [&] { return P.build(Which, Key); });
  };
  if (Error E = Build("Building with instrumentation", Variant::Instrumented))
    return E;
  if (Error E = step("Training", Asked.Train, [&] { return train(); }))
    return E;
  if (Error E = Build("Building the plain variant", Variant::Plain))
    return E;
  if (Error E = Build("Building with the profile", Variant::Labelled))
    return E;
  std::string ProfileKey = Key;
  if (Error E =
          step("Sampling for a layout", "", [&] { return makeLayouts(); }))
    return E;
  // CMake knows that a layout needs only a link.
  std::string LayoutKey = P.usesCMake() ? ProfileKey : Key;
  if (Error E = step("Building with the layout", "", [&] {
        return layoutsIn(P.profiles()).empty()
                   ? Error::success()
                   : P.build(Variant::Final, LayoutKey);
      }))
    return E;
  if (Error E = step("Timing", Asked.Measure + utostr(Asked.Rounds),
                     [&] { return compare(); }))
    return E;
  if (Error E =
          step("Building the fastest", "", [&] { return finish(LayoutKey); }))
    return E;

  outs() << '\n' << textOf(reportFile());
  if (textOf(winnerFile()) == describe(Variant::Plain))
    outs() << formatv("\nThe profile gains nothing here. {0} has the plain "
                      "build, and {1} is as it was.\n",
                      P.tree(), Asked.ProfileFolder);
  else
    printAdvice(Asked);
  // The next run starts afresh.
  for (const char *Name : {"steps", "tree", "winner", "binaries", "raw",
                           "raw.merged", "run", "perf.data"})
    if (Error E = removeTree(P.work() / Name))
      return E;
  return Error::success();
}

/// \p Name from the root, without links, as perf and CMake report paths.
static Path resolved(const Path &Name) {
  std::error_code Ignored;
  Path Whole = std::filesystem::weakly_canonical(
      std::filesystem::absolute(Name, Ignored), Ignored);
  return Whole.has_filename() ? Whole : Whole.parent_path();
}

static Expected<Request> parseRequest(const Path &Home,
                                      ArrayRef<StringRef> Args) {
  Request Asked;
  Project &P = Asked.Builds;
  std::string Source, Output = "bisheng-build", Profiles, Rounds = "5";
  if (Error E = parseArguments(Args, {{"--cmake", &Source},
                                      {"--build", &P.BuildCommand},
                                      {"--clean", &P.CleanCommand},
                                      {"--train", &Asked.Train},
                                      {"--measure", &Asked.Measure},
                                      {"--rounds", &Rounds},
                                      {"--profile", &Profiles},
                                      {"-o", &Output}})
                    .moveInto(P.CMakeArguments))
    return E;
  if (Source.empty() == P.BuildCommand.empty())
    return failure("give either --cmake SOURCE or --build COMMAND");
  if (P.BuildCommand.empty() != P.CleanCommand.empty())
    return failure("--build and --clean go together");
  if (!P.CMakeArguments.empty() &&
      (Source.empty() || !is_contained(Args, "--")))
    return failure("unexpected '{0}'; put a command in quotes",
                   P.CMakeArguments.front());
  if (Asked.Train.empty())
    return failure("give --train, a command that runs the program as its "
                   "users do");
  if (StringRef(Rounds).getAsInteger(10, Asked.Rounds) || !Asked.Rounds)
    return failure("--rounds is '{0}', not a number from 1", Rounds);
  if (!Source.empty() && !isFile(Path(Source) / "CMakeLists.txt"))
    return failure("there is no CMakeLists.txt in {0}", Source);
  if (Asked.Measure.empty())
    Asked.Measure = Asked.Train;
  P.Home = Home;
  P.Here = resolved(".");
  P.Output = resolved(Output);
  P.CMakeSource = Source.empty() ? Path() : resolved(Source);
  Asked.ProfileFolder = resolved(
      Profiles.empty() ? Path(Source) / DefaultProfileFolder : Path(Profiles));
  if (StringRef(P.Output.string()).contains('%'))
    return failure("the profile runtime cannot write to {0}, which has a '%'; "
                   "choose another folder with -o",
                   P.Output);
  return Asked;
}

Error runOptimize(const Path &Home, ArrayRef<StringRef> Args) {
  if (host::IsWindows)
    return failure("optimize runs what it builds, which {0} cannot. Take a "
                   "device's profile with `bisheng profile start`",
                   host::Name);
  Expected<Request> Asked = parseRequest(Home, Args);
  if (!Asked)
    return Asked.takeError();
  Path Work = Asked->Builds.work();
  if (Error E = makeFolder(Work))
    return E;
  // The lock lasts until we exit.
  int Lock = -1;
  if (std::error_code EC =
          sys::fs::openFileForWrite((Work / "lock").string(), Lock))
    return checked(EC, "write in", Work);
  if (host::lockFile(Lock, host::IfLocked::Fail))
    return failure("another `bisheng optimize` is at work in {0}",
                   Asked->Builds.Output);
  return Optimizer(*Asked).run();
}

} // namespace bisheng
