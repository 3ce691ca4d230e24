//===- Memory.h - The graph that the points-to analysis solves --*- C++ -*-===//
//
// A node is a set of places, and stands for a value or for a range of an
// object's bytes. Sets only grow, along edges and through watchers.
//
// An object is all the memory of one global, alloca or allocating call. Its
// offsets count modulo its period, so the elements of an array fall together
// and their fields stay apart. An object whose address reaches code that we do
// not see has escaped, and is from then on a part of the one object Outside.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_MEMORY_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_MEMORY_H

#include "bisheng-passes/Analysis/WholeProgram/Marks.h"
#include "bisheng-passes/Analysis/WholeProgram/Records.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/FunctionExtras.h"

#include <deque>

namespace bisheng::ipo {

/// What keeps a layout, and the instruction or global at which it does.
struct Cause {
  Obstacle What;
  const llvm::Value *At;
};

/// Stands for a size that is not known.
inline constexpr int64_t Unbounded = int64_t(1) << 60;

struct Place {
  static constexpr unsigned Outside = 0;
  static constexpr int64_t Varying = INT64_MIN;

  unsigned Object = Outside;
  /// For Outside, one escaped object that this stands for, or 0.
  int64_t Offset = 0;
  /// If not 0, the place is Inner bytes into a marked array of this size, which
  /// starts at Offset.
  int64_t Extent = 0;
  int64_t Inner = 0;
  /// Whether a pointer to the heap may have left the element at which its block
  /// starts. It may then be any distance outside the block, as after a -= lo.
  bool HasMoved = false;

  bool isOutside() const { return Object == Outside; }
  bool isInArray() const { return Extent != 0; }
  bool isInSameArray(const Place &Other) const {
    return std::tie(Object, Offset, Extent) ==
           std::tie(Other.Object, Other.Offset, Other.Extent);
  }
};

struct MemoryObject {
  llvm::Value *Site = nullptr;
  int64_t Size = Unbounded;
  /// 0 while all offsets are exact.
  int64_t Period = 0;
  /// Set if a pointer was seen to leave a marked array.
  bool IgnoresMarks = false;
  std::optional<Cause> Escape;
};

/// One attempt at a solution. If it changes what an offset means, it is not a
/// solution, and the next attempt starts from the objects that it leaves.
class MemoryGraph {
public:
  using NodeId = unsigned;
  static constexpr NodeId EmptyNode = 0, OutsideNode = 1;

  MemoryGraph(std::vector<MemoryObject> &Objects, uint64_t &Fuel);

  NodeId makeNode();
  void add(NodeId To, Place P);
  void flow(NodeId From, NodeId To);
  /// Has \p Watcher called once with each place that the node comes to hold.
  void watch(NodeId Of, llvm::unique_function<void(Place)> Watcher);

  /// The node of what is written to, or read from, \p Size bytes at \p P. In a
  /// marked array they go no further than its ends.
  NodeId written(Place P, int64_t Size, Cause IfOutside);
  NodeId read(Place P, int64_t Size);
  /// The bytes are read as something other than a pointer.
  void readAsData(Place P, int64_t Size, const llvm::Value *At);
  void copy(Place To, Place From, int64_t Size, const llvm::Value *At);

  /// The bytes from \p Offset to the first that is never given any value but
  /// zero, or Unbounded.
  int64_t distanceToZero(unsigned Object, int64_t Offset) const;

  /// \p P after a move by \p Distance and any multiple of \p Stride.
  Place moved(Place P, int64_t Distance, int64_t Stride);
  Place marked(Place P, Mark M);

  void escape(unsigned Object, Cause Why);
  void escapeAll(NodeId Of, Cause Why);
  /// Has \p Action called when the object escapes, if it ever does.
  void onEscape(unsigned Object, llvm::unique_function<void(Cause)> Action);
  void shortenPeriod(unsigned Object, int64_t Stride);
  void ignoreMarks(unsigned Object);

  /// Propagates until nothing changes or the fuel runs out.
  void settle();
  bool meaningChanged() const { return MeaningChanged; }

  /// Writes Outside for the objects that escaped after they were added, and
  /// joins places that differ only in HasMoved.
  void tidy();
  llvm::ArrayRef<Place> placesOf(NodeId N) const { return Nodes[N].Places; }
  /// Whether \p N holds \p P, with its offset reduced.
  bool holds(NodeId N, Place P) const;

private:
  struct Node {
    llvm::SmallVector<Place, 1> Places;
    /// How many of them the edges and watchers have had.
    unsigned Sent = 0;
    llvm::SmallVector<NodeId, 2> Edges;
    llvm::SmallVector<unsigned, 2> Watchers;
  };
  struct Range {
    int64_t Begin, End;
  };
  struct Cell : Range {
    NodeId Contents;
  };
  /// What is written within the range is also written Shift bytes on in Target.
  struct Mirror : Range {
    unsigned Target;
    int64_t Shift;
  };
  struct Cells {
    std::vector<Cell> Written, Read, ReadAsData;
    std::vector<Mirror> Mirrors;
    llvm::SmallVector<unsigned, 0> OnEscape;
  };

  Place reduced(Place P) const;
  Range reduced(unsigned Object, Range R) const;
  Range rangeOf(Place P, int64_t Size);
  void forEachOverlap(unsigned Object, Range A, Range B,
                      llvm::function_ref<void(Range)> Visit) const;
  std::pair<NodeId, bool> cellFor(unsigned Object, std::vector<Cell> &Among,
                                  Range &R);
  NodeId writtenCell(unsigned Object, Range R);
  NodeId readCell(unsigned Object, Range R);
  void reflect(unsigned Object, Cell Written, Mirror M);
  Cells &cellsOf(unsigned Object);
  void spreadEscape(unsigned Object);

  std::vector<MemoryObject> &Objects;
  uint64_t &Fuel;
  std::deque<Node> Nodes;
  std::deque<Cells> CellsByObject;
  std::deque<llvm::unique_function<void(Place)>> Watchers;
  std::deque<llvm::unique_function<void(Cause)>> EscapeActions;
  std::deque<NodeId> Unsent;
  std::vector<unsigned> JustEscaped;
  std::vector<std::tuple<unsigned, Cell, Mirror>> Unreflected;
  bool MeaningChanged = false;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_MEMORY_H
