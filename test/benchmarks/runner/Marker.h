//===- Marker.h - How the runner signals the QEMU plug-in -------*- C++ -*-===//

#ifndef BISHENG_TEST_BENCHMARKS_RUNNER_MARKER_H
#define BISHENG_TEST_BENCHMARKS_RUNNER_MARKER_H

namespace bisheng::bench {

/// A system call that Linux does not have. At each one, the plug-in prints the
/// number of instructions executed since the one before.
constexpr long MarkerSyscall = 0xB15E;

} // namespace bisheng::bench

#endif // BISHENG_TEST_BENCHMARKS_RUNNER_MARKER_H
