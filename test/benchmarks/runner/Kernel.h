//===- Kernel.h - Declares a function to be measured ------------*- C++ -*-===//
//
//   KERNEL void scale(float *Out, const float *In, float Gain, int N) { ... }
//   ARGUMENTS(scale, output(), values(-1, 1).overlapping(-1), 0.5F, N);
//
// A file of kernels is compiled in two ways. Each compiler under test sees the
// functions alone. The runner, built with BISHENG_BENCH_RUNNER, takes their
// types and their arguments. An argument is any expression; it may use the trip
// count, as `int N` or `size_t Size`, and the arrays of Arrays.h. A nest has
// NEST_ARGUMENTS, which also says how its work grows.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_TEST_BENCHMARKS_RUNNER_KERNEL_H
#define BISHENG_TEST_BENCHMARKS_RUNNER_KERNEL_H

#ifdef BISHENG_BENCH_RUNNER
#include "test/benchmarks/runner/KernelWorkload.h"

#define KERNEL inline
#define NEST_ARGUMENTS(Function, Cost, ...)                                    \
  static const bool Function##IsRegistered =                                   \
      bisheng::bench::KernelWorkload<decltype(Function)>::add(                 \
          #Function, bisheng::bench::Growth::Cost, [](int N, size_t Size) {    \
            using namespace bisheng::bench;                                    \
            return KernelWorkload<decltype(Function)>::Call{__VA_ARGS__};      \
          })
#else
#define KERNEL extern "C"
#define NEST_ARGUMENTS(Function, Cost, ...) static_assert(true)
#endif
#define ARGUMENTS(Function, ...) NEST_ARGUMENTS(Function, Linear, __VA_ARGS__)

#endif // BISHENG_TEST_BENCHMARKS_RUNNER_KERNEL_H
