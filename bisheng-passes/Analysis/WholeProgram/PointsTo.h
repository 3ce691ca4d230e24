//===- PointsTo.h - Where each pointer of a module can point ----*- C++ -*-===//
//
// An inclusion-based analysis in Andersen's manner, which tells fields apart
// and ignores order and calling context. It runs after inlining, which gives it
// the context that matters. Whatever it has no rule for lets its pointers
// escape and yields Outside.
//
// It relies on one rule of C: an access stays within the object from which its
// pointer was made. It starts from the guess that no access leaves a marked
// array (Marks.h), and then widens each one that is not proved to stay.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_POINTSTO_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_POINTSTO_H

#include "bisheng-passes/Analysis/WholeProgram/Arithmetic.h"
#include "bisheng-passes/Analysis/WholeProgram/Library.h"
#include "bisheng-passes/Analysis/WholeProgram/Memory.h"

#include "llvm/IR/PassManager.h"

namespace bisheng::ipo {

class PointsTo {
public:
  /// Returns null if the module takes more work than its size warrants. The
  /// marks of tables of \p SmallestOpenTable bytes or more are passed over,
  /// which tells their elements' fields apart and blurs what is around them.
  static std::unique_ptr<PointsTo> solve(llvm::Module &M,
                                         llvm::FunctionAnalysisManager &FAM,
                                         int64_t SmallestOpenTable = Unbounded);

  /// Empty for null, and for what is no address. Outside comes last.
  llvm::ArrayRef<Place> placesOf(const llvm::Value *V) const;
  llvm::ArrayRef<Place> placesReturnedBy(const llvm::Function &F) const {
    return Graph->placesOf(Returned.lookup(&F));
  }

  llvm::ArrayRef<MemoryObject> objects() const { return Objects; }
  /// The object that \p Site makes, or Outside.
  unsigned objectAt(const llvm::Value *Site) const {
    return ObjectBySite.lookup(Site);
  }

  /// See MemoryGraph. A byte that is never written counts as zero: it is, or
  /// else reading it has no meaning.
  int64_t distanceToZero(unsigned Object, int64_t Offset) const {
    return Graph->distanceToZero(Object, Offset);
  }

  /// The functions whose bodies \p Call may run with its arguments.
  llvm::SmallVector<llvm::Function *>
  calleesOf(const llvm::CallBase &Call) const;

  LibraryCall libraryCall(const llvm::CallBase &Call) const;
  Congruence congruenceOfSize(const llvm::Value &Size) const;
  Movement movementOf(const llvm::GEPOperator &GEP) const;

private:
  class Builder;

  PointsTo(llvm::Module &M, llvm::FunctionAnalysisManager &FAM)
      : M(M), FAM(FAM), Objects(1) {}
  int64_t divisorOfDifference(const Difference &D) const;

  llvm::Module &M;
  llvm::FunctionAnalysisManager &FAM;
  std::vector<MemoryObject> Objects;
  llvm::DenseMap<const llvm::Value *, unsigned> ObjectBySite;
  int64_t SmallestOpenTable = Unbounded;
  uint64_t Fuel = 0;
  std::unique_ptr<MemoryGraph> Graph;
  llvm::DenseMap<const llvm::Value *, MemoryGraph::NodeId> NodeByValue;
  llvm::DenseMap<const llvm::Function *, MemoryGraph::NodeId> Returned;
};

/// The bytes that a load or a store accesses.
int64_t accessedSize(const llvm::Instruction &Access);

/// The bytes that a memcpy, memmove or memset writes, or Unbounded.
int64_t blockSize(const llvm::MemIntrinsic &Block);

/// Calls \p Visit with each part of \p Global's initial value that is not zero,
/// and its offset. An array of numbers is one part.
void forEachInitialPart(
    llvm::GlobalVariable &Global,
    llvm::function_ref<void(llvm::Constant &, int64_t)> Visit);

/// Whether \p I has no effect on memory or on its pointers that concerns us.
bool isHint(const llvm::Instruction &I);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_POINTSTO_H
