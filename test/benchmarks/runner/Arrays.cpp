//===- Arrays.cpp - The data that kernels run on --------------------------===//

#include "test/benchmarks/runner/Arrays.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

using namespace bisheng::bench;

/// More elements than a branch predictor can learn by heart.
constexpr size_t UnlearnableLength = size_t(1) << 17;
/// Elements around each array, for overlaps and for reads of a neighbour.
constexpr size_t Margin = 4;
constexpr size_t ArenaSize = size_t(2) << 30;
constexpr size_t MallocAlignment = 16;

static ArrayMaker *Current;

static char *arena() {
  static void *Start = [] {
    void *Memory = mmap(nullptr, ArenaSize, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (Memory == MAP_FAILED) {
      std::perror("runner: cannot map memory for the arrays");
      std::exit(2);
    }
    // With small pages, the cache sets that an array gets are a matter of luck.
    madvise(Memory, ArenaSize, MADV_HUGEPAGE);
    return Memory;
  }();
  return static_cast<char *>(Start);
}

ArrayMaker::ArrayMaker(Workload &Work, Variant Kind, int TripCount)
    : Work(Work), Kind(Kind), TripCount(TripCount) {
  Current = this;
}

ArrayMaker &ArrayMaker::current() { return *Current; }

size_t ArrayMaker::numCalls() const {
  if (TripCount == 0)
    return 1;
  if (Kind == Variant::Unpredictable || Kind == Variant::ShortSearch)
    return std::max<size_t>(UnlearnableLength / TripCount, 1);
  // Few enough to stay in the first-level cache.
  size_t Elements = TripCount * (Work.Cost == Growth::Linear ? 1 : TripCount);
  return std::clamp<size_t>(800 / Elements, 1, 8);
}

void ArrayMaker::startCall() {
  Stop = Kind == Variant::ShortSearch
             ? size_t(random() * double(std::min<size_t>(TripCount, 8)))
             : TripCount - 1;
}

/// Returns a number from 0 up to 1, by SplitMix64.
double ArrayMaker::random() {
  uint64_t Bits = RandomState += 0x9E3779B97F4A7C15;
  Bits = (Bits ^ (Bits >> 30)) * 0xBF58476D1CE4E5B9;
  Bits = (Bits ^ (Bits >> 27)) * 0x94D049BB133111EB;
  return double((Bits ^ (Bits >> 31)) >> 11) * 0x1p-53;
}

/// Also notes that the kernel has that variant.
bool ArrayMaker::isVariant(Variant Wanted) {
  Work.Variants.insert(Wanted);
  return Kind == Wanted;
}

size_t ArrayMaker::length(const Array &Shape) const {
  return Shape.Length.value_or(TripCount * Shape.Scale);
}

void *ArrayMaker::endOfPrevious() const {
  return static_cast<char *>(Previous.Start) + Previous.Size;
}

void *ArrayMaker::allocate(const Array &Shape, size_t ElementSize,
                           ElementType Field, bool IsWritable) {
  size_t Size = length(Shape) * ElementSize;
  char *Start = nullptr;
  if (Shape.Distance && isVariant(Variant::Overlap)) {
    Start = static_cast<char *>(Previous.Start) +
            *Shape.Distance * ptrdiff_t(ElementSize);
  } else {
    // Long arrays must not all start at the same offset in a page.
    size_t Gap = Size > 2048 ? size_t(random() * 4096) : 0;
    size_t Offset = BytesUsed + Gap + Margin * ElementSize;
    Offset += -Offset % MallocAlignment;
    BytesUsed = Offset + Size + Margin * ElementSize;
    if (BytesUsed > ArenaSize) {
      std::fputs("runner: the arrays need more than 2 GiB\n", stderr);
      std::exit(2);
    }
    Start = arena() + Offset;
    memset(Start - Margin * ElementSize, 0, Margin * ElementSize);
    memset(Start + Size, 0, Margin * ElementSize);
  }
  fill(Shape, {Start, Size}, Field);
  if (IsWritable)
    addOutput({Start - Margin * ElementSize, Size + 2 * Margin * ElementSize});
  return Start;
}

void ArrayMaker::fillRandomly(const Array &Shape, Region Memory,
                              ElementType Field) {
  size_t Run = Shape.Run && !isVariant(Variant::Unpredictable) ? *Shape.Run : 1;
  double Drift =
      Shape.Drift && isVariant(Variant::Unpredictable) ? *Shape.Drift : 0;
  double Range = Shape.High - Shape.Low + (Field.IsInteger ? 1 : 0);
  size_t Count = Memory.Size / Field.Size;
  // The rest of a very long array repeats its start, which is quicker to make.
  size_t Fresh = Drift != 0 ? Count : std::min(Count, 2 * UnlearnableLength);

  char *Bytes = static_cast<char *>(Memory.Start);
  double Value = 0;
  for (size_t I = 0; I < Fresh; ++I) {
    if (Run == 1 || I % Run == 0)
      Value = Shape.Low + random() * Range + Drift * double(I);
    Field.Store(Bytes + I * Field.Size,
                Field.IsInteger ? std::floor(Value) : Value);
  }
  size_t Period = Fresh * Field.Size;
  for (size_t Done = Period; Done < Memory.Size; Done += Period)
    memcpy(Bytes + Done, Bytes, std::min(Period, Memory.Size - Done));
}

bool ArrayMaker::fillWithPattern(const Array &Shape, Region Memory,
                                 ElementType Field) {
  struct Pattern {
    Variant Kind;
    size_t Period;
    bool IsMostlyHigh;
  };
  constexpr Pattern Patterns[] = {{Variant::Rare, 1000, false},
                                  {Variant::Sparse, 7, false},
                                  {Variant::Alternate, 2, false},
                                  {Variant::Dense, 7, true},
                                  {Variant::Usual, 1000, true}};
  const Pattern *Chosen = nullptr;
  for (const Pattern &Each : Patterns)
    if (Shape.Run && isVariant(Each.Kind))
      Chosen = &Each;
  for (size_t I = 0; Chosen && I < Memory.Size / Field.Size; ++I)
    Field.Store(static_cast<char *>(Memory.Start) + I * Field.Size,
                (I % Chosen->Period == 1) != Chosen->IsMostlyHigh ? Shape.High
                                                                  : Shape.Low);
  return Chosen;
}

void ArrayMaker::fill(const Array &Shape, Region Memory, ElementType Field) {
  if (Shape.IsCopy)
    memcpy(Memory.Start, Previous.Start, Memory.Size);
  else if (!fillWithPattern(Shape, Memory, Field))
    fillRandomly(Shape, Memory, Field);
  if (Shape.Diagonal)
    for (size_t Row = 0; Row < TripCount; ++Row)
      Field.Store(static_cast<char *>(Memory.Start) +
                      Row * (TripCount + 1) * Field.Size,
                  *Shape.Diagonal);
  if (Shape.Sentinel) {
    Work.Variants.insert(Variant::ShortSearch);
    Field.Store(static_cast<char *>(Memory.Start) + Stop * Field.Size,
                *Shape.Sentinel);
  }
  Previous = Memory;
}
