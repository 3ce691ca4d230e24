//===- Segment.h - A run of iterations that behave alike --------*- C++ -*-===//
//
// A segment is a run of consecutive iterations through which a list of
// predicates holds: no counted exit is taken, no index test changes its
// outcome, no index wraps, no page ends. All that we know about a loop is
// stated for one segment, in terms of the values that the loop has when the
// segment begins. The segment's length is worked out at run time, in modular
// arithmetic, so none of it rests on the absence of overflow.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_SEGMENT_H
#define BISHENG_PASSES_ANALYSIS_SEGMENT_H

#include "bisheng-passes/Analysis/LoopContext.h"

#include "llvm/IR/InstrTypes.h"

#include <memory>

namespace bisheng {

/// In the segment's k-th iteration the value is Start + k * Step.
struct AffineForm {
  const llvm::SCEV *Start = nullptr;
  const llvm::SCEV *Step = nullptr;

  explicit operator bool() const { return Start != nullptr; }
  bool isInvariant() const { return Start && Step->isZero(); }
  std::optional<int64_t> constantStep() const;
};

/// `Start + k * Step <Pred> Bound`, on integers.
struct RuntimePredicate {
  /// What it means that the condition does not hold.
  enum RoleKind {
    /// The loop is about to take an exit.
    Exit,
    /// The assumption was wrong, and will stay so.
    Final,
    /// An index is out of range, for as long as its step says.
    Passing,
    /// The loop is at a boundary that one more iteration may well get past.
    Settling
  };

  RoleKind Role;
  llvm::CmpInst::Predicate Pred;
  const llvm::SCEV *Start;
  int64_t Step;
  const llvm::SCEV *Bound;
  /// The latch makes this test, so the iteration that fails it runs whole.
  bool TestedByLatch = false;

  /// Bound is the exact number of iterations before an exit is taken, and Start
  /// the number so far.
  bool CountsToExit = false;

  /// If set, the iterations until a Settling condition holds.
  const llvm::SCEV *Wait = nullptr;

  bool allowsNextSegment() const { return Role == Passing || Role == Settling; }
  bool operator==(const RuntimePredicate &Other) const {
    auto Key = [](const RuntimePredicate &C) {
      return std::tie(C.Role, C.Pred, C.Start, C.Step, C.Bound,
                      C.TestedByLatch);
    };
    return Key(*this) == Key(Other);
  }
};

/// Names, inside SCEV expressions, for values that exist only once a segment
/// begins. They belong to no function, so planning leaves the IR as it is.
class SegmentSymbols {
public:
  explicit SegmentSymbols(LoopContext &Cx);

  /// The number of iterations before the segment.
  const llvm::SCEV *iterationsBefore() const { return IterationsBefore; }

  /// The number of iterations in it, for checks made once that is known.
  const llvm::SCEV *length() const { return Length; }

  /// What \p I computes in the segment's first iteration. Instructions that
  /// do the same to the same \p Operands share one name.
  const llvm::SCEV *firstValueOf(llvm::Instruction &I,
                                 llvm::ArrayRef<const llvm::SCEV *> Operands);

  /// The instruction that \p Symbol stands for, if it is from firstValueOf().
  llvm::Instruction *meaningOf(const llvm::Value *Symbol) const {
    return Meanings.lookup(Symbol);
  }

  /// \p S for the segment that begins after \p Iterations.
  const llvm::SCEV *after(const llvm::SCEV *Iterations,
                          const llvm::SCEV *S) const;

  bool occurIn(const llvm::SCEV *S) const;
  bool dependsOnLength(const llvm::SCEV *S) const;

  /// Whether \p S depends on the value of any header phi.
  bool dependsOnPhi(const llvm::SCEV *S) const;

private:
  struct Entry {
    llvm::Instruction *Meaning;
    llvm::SmallVector<const llvm::SCEV *, 2> Operands;
    const llvm::SCEV *Symbol;
  };

  const llvm::SCEV *create(llvm::Type *Ty);

  llvm::ScalarEvolution &SE;
  std::vector<std::unique_ptr<llvm::Function>> Owners;
  std::vector<Entry> Entries;
  llvm::DenseMap<const llvm::Instruction *, const llvm::SCEV *> Names;
  llvm::DenseMap<const llvm::Value *, llvm::Instruction *> Meanings;
  const llvm::SCEV *IterationsBefore;
  const llvm::SCEV *Length;
};

/// \p S as an integer, if it is a pointer.
const llvm::SCEV *asInteger(llvm::ScalarEvolution &SE, const llvm::SCEV *S);

/// `A - B`, if that is a constant of no more than 48 bits.
std::optional<int64_t> constantDistance(llvm::ScalarEvolution &SE,
                                        const llvm::SCEV *A,
                                        const llvm::SCEV *B);

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_SEGMENT_H
