//===- Tsvc.cpp - Runs the loops of TSVC ----------------------------------===//
//
// TSVC's arrays live in the runner, so that every build works on the same
// memory. ../tsvc.py writes the C that defines them and the tables below.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Workload.h"

using namespace bisheng::bench;

namespace {
struct TsvcLoop {
  const char *Name;
  /// Calls the loop with the arguments that TSVC gives it.
  float (*Call)(Entry);
};
} // namespace

extern "C" {
/// Each table ends with a null entry.
const TsvcLoop *tsvcLoops();
const Region *tsvcOutputs();
/// Gives every array the values that it has when a TSVC program starts.
void tsvcReset();
/// Says whether the next call initialises the arrays, and how many times it
/// runs its loop.
void tsvcConfigure(int Initialise, int Repeats);
}

namespace {
class TsvcWorkload final : public Workload {
  TsvcLoop Loop;
  float Returned = 0;

public:
  explicit TsvcWorkload(TsvcLoop Loop) : Loop(Loop) {
    tsvcReset();
    for (const Region *Output = tsvcOutputs(); Output->Start; ++Output)
      Outputs.push_back(*Output);
    Outputs.push_back({&Returned, sizeof(Returned)});
  }

  void prepare(Entry Function) override {
    tsvcConfigure(true, 0);
    Loop.Call(Function);
  }

  void run(Entry Function, long Repeats) override {
    tsvcConfigure(false, int(Repeats));
    Returned = Loop.Call(Function);
  }
};
} // namespace

[[maybe_unused]] static const bool AreRegistered = [] {
  for (const TsvcLoop *Loop = tsvcLoops(); Loop->Name; ++Loop)
    benchmarks()[Loop->Name] = [Loop](Variant, int) {
      return std::make_unique<TsvcWorkload>(*Loop);
    };
  return true;
}();
