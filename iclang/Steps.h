//===- Steps.h - The work that IClang does in a child process ---*- C++ -*-===//

#ifndef BISHENG_ICLANG_STEPS_H
#define BISHENG_ICLANG_STEPS_H

#include "iclang/Cache.h"
#include <chrono>

namespace bisheng::iclang {

/// The time of each phase, as ICLANG_EXPLAIN prints it.
class Stopwatch {
public:
  /// Ends the phase that began with the last one's end.
  void lap(llvm::StringRef Phase);
  std::string Laps;

  auto fields() { return std::tie(Laps, Last); }

private:
  std::chrono::steady_clock::time_point Last = std::chrono::steady_clock::now();
};

/// What a step hands back to the parent.
struct Report {
  enum Outcomes : uint8_t {
    Done,
    /// It cannot be done this way, for the reason given.
    Refused,
    /// The source has an error.
    Failed,
  };
  Outcomes Outcome = Done;
  std::string Reason;
  /// The compiler's messages.
  std::string Messages;
  uint32_t Reused = 0, Functions = 0;
  State Next;
  Stopwatch Clock;

  auto fields() {
    return std::tie(Outcome, Reason, Messages, Reused, Functions, Next, Clock);
  }
};

/// Precompiles the leading headers into the cache.
void storeHeaders(const Job &J, const Cache &Store, Report &R);
/// Compiles the whole file, writes the output, and stores what reuse needs.
void compileWhole(const Job &J, const Cache &Store, Report &R);
/// Compiles what changed, and writes the output.
void compileChanges(const Job &J, const Cache &Store, Report &R);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_STEPS_H
