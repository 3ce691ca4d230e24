//===- Steps.h - The work that IClang does in a child process ---*- C++ -*-===//

#ifndef BISHENG_ICLANG_STEPS_H
#define BISHENG_ICLANG_STEPS_H

#include "iclang/BuildFolder.h"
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

  /// Returns whether there was an error.
  bool refuseIf(llvm::Error E);

  auto fields() {
    return std::tie(Outcome, Reason, Messages, Reused, Functions, Next, Clock);
  }
};

/// What a step works on.
struct Task {
  Job Compile;
  const Cache &Store;
  const BuildFolder &Build;
  /// Identifies the compiler and the command, but for the names of its files.
  Hash Options;
};

/// Compiles the whole file, writes the output, and stores what reuse needs.
void compileWhole(const Task &T, Report &R);
/// Compiles what changed, and writes the output. With a precompiled header, it
/// ends the process if that is out of date.
void compileChanges(const Task &T, Report &R);

// The parts that those two share.

llvm::Error
writeOutputs(const Task &T, const Preprocessed &Text, llvm::StringRef AnyObject,
             llvm::function_ref<llvm::Error(llvm::raw_ostream &)> WriteObject);
/// Counts those that were generated before the layer \p Limit.
uint32_t countFunctions(const Facts &Found, LayerId Limit = ~0U);
/// Stores \p Next, with the tokens of \p Text and \p Object as its top layer.
void storeSummary(const Cache &Store, Summary &Next, Preprocessed &Text,
                  LayerId Id, llvm::StringRef Object, Report &R);
void storeOutline(const Cache &Store, HeaderOutline &Headers, Report &R);
/// For tests. If ICLANG_AUDIT names a file, compiles the whole source into it,
/// reusing nothing but the callees that each function assumes nounwind. Writes
/// nothing unless this compile too finds that none of those can throw.
void audit(const Task &T, const Facts &Merged);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_STEPS_H
