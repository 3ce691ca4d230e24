//===- KernelWorkload.h - Calls a kernel on its arguments -------*- C++ -*-===//

#ifndef BISHENG_TEST_BENCHMARKS_RUNNER_KERNELWORKLOAD_H
#define BISHENG_TEST_BENCHMARKS_RUNNER_KERNELWORKLOAD_H

#include "test/benchmarks/runner/Arrays.h"
#include "test/benchmarks/runner/Workload.h"

#include <tuple>
#include <type_traits>

namespace bisheng::bench {

template <class Signature> class KernelWorkload;

/// Calls a kernel on several sets of arguments in turn, so that neither one
/// alignment nor a branch predictor's memory decides the result.
template <class Result, class... Parameters>
class KernelWorkload<Result(Parameters...)> final : public Workload {
public:
  struct Call {
    /// Called with braces, which evaluate the arguments from left to right.
    Call(std::decay_t<Parameters>... Values)
        : Arguments(std::move(Values)...) {}

    std::tuple<std::decay_t<Parameters>...> Arguments;
    std::conditional_t<std::is_void_v<Result>, char, Result> Returned = {};
  };
  using CallFactory = Call (*)(int, size_t);

  static bool add(const char *Name, Growth Cost, CallFactory MakeCall) {
    benchmarks()[Name] = [Cost, MakeCall](Variant Kind, int TripCount) {
      return std::unique_ptr<Workload>(
          new KernelWorkload(Cost, MakeCall, Kind, TripCount));
    };
    return true;
  }

  void run(Entry Function, long Repeats) override {
    auto *Kernel = reinterpret_cast<Result (*)(Parameters...)>(Function);
    for (long Repeat = 0; Repeat < Repeats; ++Repeat) {
      for (Call &Next : Calls) {
        if constexpr (std::is_void_v<Result>)
          std::apply(Kernel, Next.Arguments);
        else
          Next.Returned = std::apply(Kernel, Next.Arguments);
      }
    }
  }

private:
  KernelWorkload(Growth Order, CallFactory MakeCall, Variant Kind,
                 int TripCount) {
    Cost = Order;
    ArrayMaker Maker(*this, Kind, TripCount);
    CallsPerRepeat = Maker.numCalls();
    Calls.reserve(CallsPerRepeat);
    while (Calls.size() < CallsPerRepeat) {
      Maker.startCall();
      Calls.push_back(MakeCall(TripCount, TripCount));
    }
    // Takes in the results, and the objects that are passed by reference.
    Outputs.push_back({Calls.data(), Calls.size() * sizeof(Call)});
  }

  std::vector<Call> Calls;
};

} // namespace bisheng::bench

#endif // BISHENG_TEST_BENCHMARKS_RUNNER_KERNELWORKLOAD_H
