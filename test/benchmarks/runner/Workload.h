//===- Workload.h - What the runner needs of a benchmark --------*- C++ -*-===//

#ifndef BISHENG_TEST_BENCHMARKS_RUNNER_WORKLOAD_H
#define BISHENG_TEST_BENCHMARKS_RUNNER_WORKLOAD_H

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace bisheng::bench {

/// The kind of data that a function is given.
enum class Variant {
  Typical,
  Overlap,
  ShortSearch,
  Unpredictable,
  // An array in runs holds only its lowest and its highest value, in a pattern
  // that a processor predicts. These say how often it is the highest.
  Rare,
  Sparse,
  Alternate,
  Dense,
  Usual
};

/// How a function's work grows with its trip count, which for a nest is the
/// side of its matrices.
enum class Growth { Linear, Quadratic, Cubic };

/// Memory that a benchmark may write.
struct Region {
  void *Start;
  size_t Size;
};

/// One build of the function under test. The workload knows its real type.
using Entry = void (*)();

/// The arguments of a function, on which every build of it runs in turn.
class Workload {
public:
  virtual ~Workload() = default;

  /// Does the work that must precede `run` and is not to be measured.
  virtual void prepare(Entry) {}
  virtual void run(Entry Function, long Repeats) = 0;

  std::vector<Region> Outputs;
  /// The variants for which this function has data of its own.
  std::set<Variant> Variants = {Variant::Typical};
  Growth Cost = Growth::Linear;
  size_t CallsPerRepeat = 1;
};

using WorkloadFactory =
    std::function<std::unique_ptr<Workload>(Variant, int TripCount)>;

/// Every benchmark linked into the runner, by the name of its function.
inline std::map<std::string, WorkloadFactory> &benchmarks() {
  static std::map<std::string, WorkloadFactory> All;
  return All;
}

} // namespace bisheng::bench

#endif // BISHENG_TEST_BENCHMARKS_RUNNER_WORKLOAD_H
