//===- Benefit.h - What removing a call is worth ----------------*- C++ -*-===//
//
// Inlining, partial inlining, specialisation and ThinLTO's import share one
// measure. Time and size are both counted in instructions: code may grow by as
// much as affordableGrowth() says for the time that it saves.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IPO_INLINE_BENEFIT_H
#define BISHENG_PASSES_IPO_INLINE_BENEFIT_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class CallBase;
class Constant;
} // namespace llvm

namespace bisheng {

/// The instructions that may be added to save \p Time at a place with \p Heat.
double affordableGrowth(double Time, double Heat);

/// What a function's body says about calls to it.
struct Routine {
  /// The time that one call saves if an argument is known to be:
  struct Knowledge {
    double Constant = 0;
    double Function = 0;
    /// a variable of the caller's, which can then live in registers.
    double Variable = 0;
  };

  unsigned Size = 0;
  /// Of its variables and of the records that it passes by value. A variable of
  /// unknown size makes this the greatest number.
  uint64_t StackBytes = 0;
  /// Of the most values that are live at once. What the registers cannot hold
  /// goes on the stack too.
  uint64_t LiveBytes = 0;
  /// Whether it asks for its return address or the address of its frame.
  bool InspectsFrame = false;
  bool CallsItself = false;
  /// Whether it has inline assembly that may define a label, which a second
  /// copy would define again.
  bool MayDefineLabel = false;
  /// Whether it may build, or fail to, by which arguments are constants where
  /// it is inlined.
  bool NeedsConstants = false;
  bool MayEndInCall = false;
  /// Of one call, with its own calls but not what they do.
  double Time = 0;
  /// Of the call, the arguments, and the registers that are saved.
  double Overhead = 0;
  /// Whether it could be a part of a vectorized loop.
  bool IsLaneWise = false;
  llvm::SmallVector<Knowledge> Arguments;

  /// What is saved when argument \p Index is \p Given.
  double savingFrom(unsigned Index, const llvm::Constant &Given) const;
};

struct RoutineAnalysis : llvm::AnalysisInfoMixin<RoutineAnalysis> {
  using Result = Routine;
  static Routine run(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
  static inline llvm::AnalysisKey Key;
};

/// What one run of a call gains when its callee is inlined.
struct Benefit {
  double Time = 0;
  /// The greatest part of that, in words.
  llvm::StringRef Source;
};

Benefit benefitOfInlining(llvm::CallBase &Call,
                          llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng

#endif // BISHENG_PASSES_IPO_INLINE_BENEFIT_H
