//===- AffineAnalysis.h - What is affine within a segment -------*- C++ -*-===//
//
// ScalarEvolution knows the values that are affine through a whole loop. Many
// more are affine through a segment of it (see Segment.h):
//
//   i == 0 ? 0 : i - 1      once i is past 0
//   (i + k) % n             until it reaches n
//   if (++j == n) j = 0;    likewise
//   prev = i;               after the first iteration
//   (size_t)(u + 1u)        until u wraps
//
// Asking for the form of such a value adds the predicates that it rests on.
// Analysis changes no IR.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_AFFINEANALYSIS_H
#define BISHENG_PASSES_ANALYSIS_AFFINEANALYSIS_H

#include "bisheng-passes/Analysis/Invariants.h"
#include "bisheng-passes/Analysis/Segment.h"

#include "llvm/ADT/MapVector.h"

namespace bisheng {

/// Which of a loop's possible segments to describe.
struct Assumptions {
  /// Whether segments may end where an index test changes or an index wraps.
  bool SplitRanges = false;
  /// The outcome of index tests. Those not listed get their likeliest one.
  llvm::SmallDenseMap<llvm::Value *, bool, 4> Outcomes;
  /// Run-time strides that are taken to be one.
  llvm::SmallSetVector<llvm::Value *, 2> UnitStrides;
};

class AffineAnalysis {
public:
  AffineAnalysis(LoopContext &Cx, const Invariants &Fixed,
                 SegmentSymbols &Symbols, const Assumptions &Assumed);

  /// The form of an integer or a pointer, if it has one.
  AffineForm formOf(llvm::Value *V);

  /// The form that \p V would have if \p Part had \p PartForm.
  AffineForm formGiven(llvm::Value &Part, AffineForm PartForm, llvm::Value *V);

  /// The same, provided that \p V depends on nothing else that varies.
  AffineForm formInTermsOf(llvm::Value &Part, AffineForm PartForm,
                           llvm::Value *V);

  AffineForm invariant(const llvm::SCEV *S) const;

  /// The value that the i1 \p Test has throughout the segment, if it has one.
  std::optional<bool> outcomeOf(llvm::Value *Test);

  /// The one value that a select, a min, a max or a merging phi yields
  /// throughout the segment, or null.
  llvm::Value *choiceOf(llvm::Instruction &I);

  bool isReached(llvm::BasicBlock *BB);
  bool isTaken(llvm::BasicBlock *From, llvm::BasicBlock *To);

  /// Whether the predicates alone rule out the exit from \p Exiting.
  bool isCounted(llvm::BasicBlock *Exiting) const {
    return CountedExits.contains(Exiting);
  }

  void require(const RuntimePredicate &C);
  /// Requires \p Step to go at least \p Bytes, up or down.
  void requireStride(const llvm::SCEV *Step, int64_t Bytes);
  llvm::ArrayRef<RuntimePredicate> predicates() const { return Predicates; }

  /// The index tests whose other outcome may last just as long, each with the
  /// outcome assumed here.
  const llvm::MapVector<llvm::Value *, bool> &openTests() const {
    return OpenTests;
  }

  /// Whether some value is affine only because ranges are split.
  bool splitsRanges() const { return SplitsRanges; }

  /// Whether segments wait until some variable has been given its first index.
  bool awaitsIndex() const { return AwaitsIndex; }

private:
  /// A compare, as a condition that is true when the compare is.
  std::optional<RuntimePredicate> asPredicate(llvm::CmpInst::Predicate Pred,
                                              llvm::Value *Left,
                                              llvm::Value *Right);

  /// The values that \p V picks from, through selects and merging phis.
  llvm::SmallVector<llvm::Value *, 4> sourcesOf(llvm::Value *V) const;

  void findIndexValues();
  void resolvePhis();
  bool tryLaggingPhi(llvm::PHINode &Phi);
  bool tryReloadedPhi(llvm::PHINode &Phi);
  bool tryRingPhi(llvm::PHINode &Phi);
  void forget();

  AffineForm formFromSCEV(llvm::Value *V);
  AffineForm formFromOperands(llvm::Instruction &I);
  AffineForm formOfBinary(llvm::BinaryOperator &Op);
  AffineForm formOfAddress(llvm::GetElementPtrInst &GEP);
  AffineForm formOfInvariant(llvm::Instruction &I);
  AffineForm resize(AffineForm Form, llvm::Type *To, bool Signed);
  AffineForm remainder(AffineForm Form, const llvm::SCEV *Modulus, bool Signed);
  AffineForm asPointer(AffineForm Form);
  AffineForm product(AffineForm A, AffineForm B);
  const llvm::SCEV *withUnitStrides(const llvm::SCEV *S) const;
  void requireNoWrap(AffineForm Form, bool Signed,
                     RuntimePredicate::RoleKind Role);

  void countExit(llvm::BasicBlock &Exiting);
  bool requireOutcome(llvm::Value *Test, bool Outcome);
  std::optional<bool> decide(llvm::Instruction &Test,
                             llvm::CmpInst::Predicate Pred, llvm::Value *Left,
                             llvm::Value *Right);
  std::optional<bool> decideMarker(llvm::ICmpInst &Test);
  std::optional<bool> decideInvariant(llvm::Value &Test);
  std::optional<bool> assumeOutcome(llvm::Value &Test);
  std::optional<bool> lastingOutcome(const RuntimePredicate &C) const;

  LoopContext &Cx;
  llvm::ScalarEvolution &SE;
  const Invariants &Fixed;
  SegmentSymbols &Symbols;
  const Assumptions &Assumed;

  /// What addresses and exit tests are computed from. Only for these is it
  /// worth ending a segment where they wrap.
  llvm::SmallPtrSet<llvm::Value *, 32> IndexValues;
  llvm::MapVector<llvm::PHINode *, AffineForm> PhiForms;
  llvm::SmallPtrSet<llvm::BasicBlock *, 2> CountedExits;
  /// Set while formGiven() and formInTermsOf() run.
  bool Supposing = false;
  bool OnlyOnePartVaries = false;

  llvm::DenseMap<llvm::Value *, AffineForm> Forms;
  llvm::DenseMap<llvm::Value *, std::optional<bool>> Outcomes;
  llvm::DenseMap<llvm::BasicBlock *, bool> Reached;
  llvm::SmallVector<RuntimePredicate> Predicates;
  llvm::SmallDenseMap<const llvm::SCEV *, int64_t, 2> LeastStrides;
  llvm::MapVector<llvm::Value *, bool> OpenTests;
  bool SplitsRanges = false;
  bool AwaitsIndex = false;
};

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_AFFINEANALYSIS_H
