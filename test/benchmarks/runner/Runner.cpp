//===- Runner.cpp - Checks and measures several builds side by side -------===//
//
//   runner list
//   runner count PLACEMENTS LIBRARY...
//   runner time  PLACEMENTS LIBRARY...
//
// Each build is PLACEMENTS shared libraries that hold the same code at
// different addresses. The first build's outputs are taken to be right. Jobs
// come on standard input, one a line:
//
//   FUNCTION VARIANT TRIP-COUNT MILLISECONDS-PER-BUILD
//
// The answers are lines of words, which ../runs.py reads.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Marker.h"
#include "test/benchmarks/runner/Workload.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <iostream>
#include <malloc.h>
#include <unistd.h>

using namespace bisheng::bench;

namespace {
/// One function of one build, at each of its placements.
using Placements = std::vector<Entry>;

/// A copy of a workload's outputs. It is reused, as page faults on the largest
/// arrays would cost more than the measurement.
class Snapshot {
  std::vector<char> Bytes;

  template <class Visitor> void visit(const Workload &Work, Visitor Visit) {
    char *Copy = Bytes.data();
    for (const Region &Output : Work.Outputs) {
      Visit(Output, Copy);
      Copy += Output.Size;
    }
  }

public:
  void take(const Workload &Work) {
    size_t Size = 0;
    for (const Region &Output : Work.Outputs)
      Size += Output.Size;
    Bytes.resize(std::max(Size, Bytes.size()));
    visit(Work, [](Region R, char *Copy) { memcpy(Copy, R.Start, R.Size); });
  }

  void restore(const Workload &Work) {
    visit(Work, [](Region R, char *Copy) { memcpy(R.Start, Copy, R.Size); });
  }

  bool matches(const Workload &Work) {
    bool Same = true;
    visit(Work, [&](Region R, char *Copy) {
      Same &= memcmp(Copy, R.Start, R.Size) == 0;
    });
    return Same;
  }
};
} // namespace

constexpr std::array VariantNames = {"typical",       "overlap", "short-search",
                                     "unpredictable", "rare",    "sparse",
                                     "alternate",     "dense",   "usual"};
/// For each Growth: far beyond the cache, and at most seconds a call.
constexpr std::array<int, 3> LargestTripCounts = {INT_MAX, 4096, 1024};
/// Long against the clock's cost, and short against the gap between interrupts.
constexpr double SampleNanoseconds = 40e3;
/// Ends a miscompiled loop that would never end.
constexpr unsigned JobSeconds = 300;

[[noreturn]] static void fail(const std::string &Message) {
  std::cerr << "runner: " << Message << '\n';
  std::exit(2);
}

static void doNothing() {}

/// Has the plug-in print two counts: of all that came before, and of the run.
[[gnu::noinline]] static void runMarked(Workload &Work, Entry Function) {
  syscall(MarkerSyscall);
  Work.run(Function, 1);
  syscall(MarkerSyscall);
}

/// Runs each build once from the same state, and compares what they leave.
static void check(Workload &Work, const std::vector<Placements> &Builds,
                  bool Counting) {
  static Snapshot Initial, Expected;
  Initial.take(Work);
  for (size_t Build = 0; Build < Builds.size(); ++Build) {
    std::cout << "build " << Build << '\n';
    Entry Function = Builds[Build].front();
    if (Counting)
      runMarked(Work, doNothing);
    Initial.restore(Work);
    Work.prepare(Function);
    if (Counting)
      runMarked(Work, Function);
    else
      Work.run(Function, 1);
    if (Build == 0)
      Expected.take(Work);
    else if (!Expected.matches(Work))
      std::cout << "differs\n";
  }
}

static double sample(Workload &Work, Entry Function, long Repeats) {
  using Clock = std::chrono::steady_clock;
  Work.prepare(Function);
  Clock::time_point Start = Clock::now();
  Work.run(Function, Repeats);
  return std::chrono::duration<double, std::nano>(Clock::now() - Start).count();
}

/// Prints each build's best time for one call, over samples taken in turn.
static void time(Workload &Work, const std::vector<Placements> &Builds,
                 double Milliseconds) {
  long Repeats = 1;
  double Length = 0;
  auto IsTooShort = [&] {
    Length = sample(Work, Builds[0][0], Repeats);
    return Length < SampleNanoseconds;
  };
  // Asked twice, so that one interrupt cannot end the search.
  while (IsTooShort() || (Length < 100 * SampleNanoseconds && IsTooShort()))
    Repeats *= 2;

  size_t NumPlacements = Builds[0].size();
  size_t Rounds = std::max(NumPlacements, size_t(Milliseconds * 1e6 / Length));
  std::vector<double> Best(Builds.size(), INFINITY);
  for (size_t Round = 0; Round <= Rounds; ++Round) {
    for (size_t Turn = 0; Turn < Builds.size(); ++Turn) {
      // No build always runs first.
      size_t Build = (Turn + Round / NumPlacements) % Builds.size();
      Entry Function = Builds[Build][Round % NumPlacements];
      double Time = sample(Work, Function, Repeats);
      // Finding Repeats has trained the branch predictor for the first build.
      if (Round > 0)
        Best[Build] = std::min(Best[Build], Time);
    }
  }
  std::cout << "nanoseconds";
  for (double Time : Best)
    std::cout << ' ' << Time / double(Repeats * Work.CallsPerRepeat);
  std::cout << '\n';
}

static void list() {
  for (const auto &[Name, Make] : benchmarks()) {
    std::unique_ptr<Workload> Work = Make(Variant::Typical, 500);
    for (Variant Kind : Work->Variants)
      std::cout << Name << ' ' << VariantNames[size_t(Kind)] << ' '
                << LargestTripCounts[size_t(Work->Cost)] << '\n';
  }
}

static std::vector<Placements> lookUp(const std::vector<void *> &Libraries,
                                      size_t NumPlacements,
                                      const std::string &Name) {
  std::vector<Placements> Builds(Libraries.size() / NumPlacements);
  for (size_t I = 0; I < Libraries.size(); ++I) {
    void *Address = dlsym(Libraries[I], Name.c_str());
    if (!Address)
      fail(dlerror());
    Builds[I / NumPlacements].push_back(reinterpret_cast<Entry>(Address));
  }
  return Builds;
}

int main(int Argc, char **Argv) {
  std::vector<std::string> Args(Argv + 1, Argv + Argc);
  std::cout << std::unitbuf;
  // Freed memory is kept, or the kernel's time for page faults would count.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  if (Args.size() == 1 && Args[0] == "list") {
    list();
    return 0;
  }
  if (Args.size() < 3 || (Args[0] != "count" && Args[0] != "time"))
    fail("expected 'list', or 'count' or 'time' with placements and libraries");
  bool Counting = Args[0] == "count";
  size_t NumPlacements = std::stoul(Args[1]);

  std::vector<void *> Libraries;
  for (size_t I = 2; I < Args.size(); ++I) {
    Libraries.push_back(dlopen(Args[I].c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!Libraries.back())
      fail(dlerror());
  }

  std::string Name, VariantName;
  int TripCount = 0;
  double Milliseconds = 0;
  while (std::cin >> Name >> VariantName >> TripCount >> Milliseconds) {
    alarm(JobSeconds);
    auto Kind = Variant(
        std::find(VariantNames.begin(), VariantNames.end(), VariantName) -
        VariantNames.begin());
    std::unique_ptr<Workload> Work = benchmarks().at(Name)(Kind, TripCount);
    std::vector<Placements> Builds = lookUp(Libraries, NumPlacements, Name);
    std::cout << "calls " << Work->CallsPerRepeat << '\n';
    check(*Work, Builds, Counting);
    std::cout << "checked\n";
    if (!Counting)
      time(*Work, Builds, Milliseconds);
    std::cout << "done\n";
  }
}
