//===- SizeBudget.h - Whether a gain is worth its code ----------*- C++ -*-===//
//
// Most loops of a real program are short or seldom run, and vector code for all
// of them would only fill the instruction cache. A function may grow by a fixed
// allowance for saving all of its time, and in proportion for less.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_SIZEBUDGET_H
#define BISHENG_PASSES_ANALYSIS_SIZEBUDGET_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Support/Error.h"

namespace bisheng {

/// An estimate of the code that a transformation adds.
class CodeSize {
public:
  enum Part {
#define BISHENG_SIZE(Id, Bytes) Id,
#include "bisheng-passes/Analysis/Sizes.def"
    PartCount
  };

  CodeSize(double Instructions = 0) { add(Instruction, Instructions); }

  CodeSize &add(Part What, double Count = 1) {
    Counts[What] += Count;
    return *this;
  }

  double bytes() const;

  /// Notes for utils/fit-sizes that \p F has been given this code.
  void record(const llvm::Function &F) const;

  /// checkWorthItsSize(), and then record(), for a rewrite that follows at
  /// once.
  llvm::Error spend(const llvm::Function &F, double TimeShare,
                    double Saving) const;

private:
  std::array<double, PartCount> Counts = {};
};

/// Nests that can gain are rare, and a static estimate of a function's time
/// makes too little of them.
inline constexpr double LeastNestShare = 0.25;

/// How much of a function's time each of its innermost loops takes, by the
/// profile or else by static estimate.
class TimeShares {
public:
  TimeShares(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

  /// A loop that the profile shows to be hot has a share far above 1.
  double of(const llvm::Loop &L) const { return Shares.lookup(L.getHeader()); }

  double ofNests(llvm::ArrayRef<llvm::Loop *> Nests) const;

  /// Of \p Nest and the loops in it, or else of all loops.
  double within(const llvm::Loop *Nest) const;

  /// Tells \p Copy, a function made of \p Nest or else of the whole of this
  /// one, how much of the time it stands for.
  void passOn(llvm::Function &Copy, const llvm::Loop *Nest) const;

private:
  double Weight = 1;
  /// Of each loop's own blocks, before any limit.
  llvm::MapVector<const llvm::BasicBlock *, double> Times;
  double Scale;
  llvm::MapVector<const llvm::BasicBlock *, double> Shares;
};

/// Ends a compile for LTO. A loop that the link inlines into a large function
/// may then grow as it could have without LTO.
struct RecordSharesPass : llvm::PassInfoMixin<RecordSharesPass> {
  static llvm::StringRef name() { return "bisheng-record-shares"; }
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

/// From 1 to 4: what the time of \p L counts for. Much narrow arithmetic in a
/// loop marks a kernel, such as a codec's, where a loop that fills or copies is
/// seldom hot.
double kernelWeightOf(const llvm::Loop &L);

/// Whether the source of \p L, an innermost loop, has whole vectors.
bool isVectorizedByHand(const llvm::Loop &L);

/// For new code that spares the fraction \p Saving of a loop's time.
llvm::Error checkWorthItsSize(const CodeSize &Added, double TimeShare,
                              double Saving);

/// Refuses a loop for which even a small and good plan would be too large.
llvm::Error checkWorthPlanning(const llvm::Loop &L, double TimeShare);

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_SIZEBUDGET_H
