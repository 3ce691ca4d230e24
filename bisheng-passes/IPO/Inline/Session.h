//===- Session.h - What the inlining passes share ---------------*- C++ -*-===//

#ifndef BISHENG_PASSES_IPO_INLINE_SESSION_H
#define BISHENG_PASSES_IPO_INLINE_SESSION_H

#include "bisheng-passes/Analysis/Frequency.h"
#include "bisheng-passes/IPO/Inline/Benefit.h"
#include "bisheng-passes/Support/InlineLimits.h"
#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"

#include <map>

namespace bisheng {

/// Yields the greatest merit first, and equals in the order that they came.
template <typename T> using ByMerit = std::multimap<double, T, std::greater<>>;

/// One pass's view of a module.
class InliningSession {
public:
  /// The pass may grow \p M by \p GrowthPercent, or more if \p M is small.
  InliningSession(llvm::Module &M, llvm::ModuleAnalysisManager &MAM,
                  Transformation Pass, double GrowthPercent);

  const Routine &routine(llvm::Function &F);

  /// Whether \p Call runs more often than a function that nothing is known of.
  bool isHot(const llvm::CallBase &Call) const;

  /// As affordableGrowth(), where \p Call is and under its caller's limits.
  double affordableAt(const llvm::CallBase &Call, double Time);

  bool canGrowBy(double Size) const { return Size <= Allowance; }
  void growBy(double Size) { Allowance -= Size; }

  /// The direct calls of \p F, in functions where the pass is on.
  llvm::SmallVector<llvm::CallBase *> callsOf(llvm::Function &F) const;

  /// Refuses a call whose callee's code may not be put in its place.
  llvm::Error checkAttributes(llvm::CallBase &Call);

  /// Tidies \p F after code with known arguments has been put into it.
  void simplify(llvm::Function &F);

  /// Reports "'callee' <Action> 'caller'", and for a refusal, why not.
  void remarkDone(llvm::CallBase &Call, llvm::StringRef Name,
                  llvm::StringRef Action) const;
  void remarkRefusal(llvm::CallBase &Call, llvm::StringRef Action,
                     Reason Why) const;

  llvm::FunctionAnalysisManager &FAM;
  llvm::ProfileSummaryInfo &Profile;
  Heat Heats;

private:
  Transformation Pass;
  double Allowance;
};

/// Whether any function of \p M has \p T on.
bool isEnabledIn(const llvm::Module &M, Transformation T);

} // namespace bisheng

#endif // BISHENG_PASSES_IPO_INLINE_SESSION_H
