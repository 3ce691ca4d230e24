//===- Arrays.h - The data that kernels run on ------------------*- C++ -*-===//
//
// An Array describes data, and becomes a pointer or a std::vector of whatever
// type the kernel takes. A kernel gets a variant when one of its arrays says
// how it differs there.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_TEST_BENCHMARKS_RUNNER_ARRAYS_H
#define BISHENG_TEST_BENCHMARKS_RUNNER_ARRAYS_H

#include "test/benchmarks/runner/Workload.h"

#include <cstdint>
#include <optional>
#include <type_traits>

namespace bisheng::bench {

/// How to store a number in an element of some type.
struct ElementType {
  size_t Size;
  bool IsInteger;
  void (*Store)(void *Address, double Value);

  /// A struct counts as a row of floats.
  template <class T> static ElementType of() {
    using Field = std::conditional_t<std::is_class_v<T>, float, T>;
    return {sizeof(Field), std::is_integral_v<Field>,
            [](void *Address, double Value) {
              if constexpr (std::is_integral_v<Field>)
                *static_cast<Field *>(Address) = Field(int64_t(Value));
              else
                *static_cast<Field *>(Address) = Field(Value);
            }};
  }
};

class Array;

/// Makes the arrays of one workload. One exists at a time, and its memory
/// serves until the next is made.
class ArrayMaker {
public:
  ArrayMaker(Workload &Work, Variant Kind, int TripCount);
  static ArrayMaker &current();

  /// How many sets of arguments the workload should have.
  size_t numCalls() const;
  void startCall();

  size_t tripCount() const { return TripCount; }
  size_t length(const Array &Shape) const;
  void *allocate(const Array &Shape, size_t ElementSize, ElementType Field,
                 bool IsWritable);
  void fill(const Array &Shape, Region Memory, ElementType Field);
  void addOutput(Region Memory) { Work.Outputs.push_back(Memory); }
  void *endOfPrevious() const;

private:
  double random();
  bool isVariant(Variant Wanted);
  bool fillWithPattern(const Array &Shape, Region Memory, ElementType Field);
  void fillRandomly(const Array &Shape, Region Memory, ElementType Field);

  Workload &Work;
  Variant Kind;
  size_t TripCount;
  /// The index at which this call's search ends.
  size_t Stop = 0;
  uint64_t RandomState = 1;
  size_t BytesUsed = 0;
  Region Previous = {};
};

class Array {
public:
  Array(double Low, double High) : Low(Low), High(High) {}

  /// Has \p Factor elements for each iteration.
  Array times(size_t Factor) const { return with(&Array::Scale, Factor); }
  /// Has \p Count elements, whatever the trip count.
  Array length(size_t Count) const { return with(&Array::Length, Count); }
  /// Starts as a copy of the array before it.
  Array copied() const { return with(&Array::IsCopy, true); }
  /// Holds each value \p Count times over, but once when Unpredictable.
  Array inRuns(size_t Count) const { return with(&Array::Run, Count); }
  /// When Unpredictable, grows by \p Step an element, and so often sets a new
  /// record.
  Array drifting(double Step) const { return with(&Array::Drift, Step); }
  /// Holds \p Value last; in a ShortSearch, among the first eight.
  Array endingIn(double Value) const { return with(&Array::Sentinel, Value); }
  /// Is square, with \p Value all along its diagonal.
  Array diagonal(double Value) const { return with(&Array::Diagonal, Value); }
  /// In an Overlap, starts \p Elements (up to 4 either way) after the start of
  /// the array before it, which must be of the same type and no shorter.
  Array overlapping(int Elements) const {
    return with(&Array::Distance, Elements);
  }

  template <class T> operator T *() const {
    return static_cast<T *>(ArrayMaker::current().allocate(
        *this, sizeof(T), ElementType::of<std::remove_const_t<T>>(),
        !std::is_const_v<T>));
  }

  template <class T> operator std::vector<T>() const {
    ArrayMaker &Maker = ArrayMaker::current();
    std::vector<T> Elements(Maker.length(*this));
    Region Memory = {Elements.data(), Elements.size() * sizeof(T)};
    Maker.fill(*this, Memory, ElementType::of<T>());
    Maker.addOutput(Memory);
    return Elements;
  }

private:
  friend class ArrayMaker;

  template <class Member, class T> Array with(Member Which, T Value) const {
    Array Changed = *this;
    Changed.*Which = Value;
    return Changed;
  }

  double Low, High;
  size_t Scale = 1;
  bool IsCopy = false;
  std::optional<size_t> Length, Run;
  std::optional<double> Drift, Sentinel, Diagonal;
  std::optional<int> Distance;
};

/// Uniformly random values from \p Low to \p High, both included.
inline Array values(double Low, double High) { return {Low, High}; }
inline Array output() { return {0, 0}; }
inline Array copyOfPrevious() { return output().copied(); }

/// A square matrix, row after row.
inline Array matrix(double Low, double High) {
  return values(Low, High).times(ArrayMaker::current().tripCount());
}
inline Array outputMatrix() { return matrix(0, 0); }

/// A square matrix whose rows are allocated one by one.
struct Rows {
  Array Row;

  template <class T> operator std::vector<std::vector<T>>() const {
    std::vector<std::vector<T>> Matrix(ArrayMaker::current().tripCount());
    for (std::vector<T> &Next : Matrix)
      Next = Row.operator std::vector<T>();
    return Matrix;
  }

  template <class T> operator T **() const {
    ArrayMaker &Maker = ArrayMaker::current();
    auto **Matrix = static_cast<T **>(Maker.allocate(
        output(), sizeof(T *), ElementType::of<uintptr_t>(), false));
    for (size_t I = 0; I < Maker.tripCount(); ++I)
      Matrix[I] = Row;
    return Matrix;
  }
};

/// Pointers to the elements of an array, in no order.
struct Scattered {
  Array Objects;

  template <class T> operator T **() const {
    constexpr size_t Prime = 2654435761;
    ArrayMaker &Maker = ArrayMaker::current();
    T *First = Objects;
    auto **Pointers = static_cast<T **>(Maker.allocate(
        output(), sizeof(T *), ElementType::of<uintptr_t>(), false));
    for (size_t I = 0; I < Maker.tripCount(); ++I)
      Pointers[I] = First + I * Prime % Maker.tripCount();
    return Pointers;
  }
};

/// A null pointer, for an array that the kernel will not touch.
struct Absent {
  template <class T> operator T *() const { return nullptr; }
};

/// The end of the array before it, for kernels that take two pointers.
struct EndOfPrevious {
  template <class T> operator T *() const {
    return static_cast<T *>(ArrayMaker::current().endOfPrevious());
  }
};

} // namespace bisheng::bench

#endif // BISHENG_TEST_BENCHMARKS_RUNNER_ARRAYS_H
