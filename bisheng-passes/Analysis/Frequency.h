//===- Frequency.h - How often each call runs -------------------*- C++ -*-===//
//
// Heat is an estimate of how many times something runs for one run of the
// program. It flows down the call graph and is multiplied by each loop on the
// way. A profile replaces the estimate.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_FREQUENCY_H
#define BISHENG_PASSES_ANALYSIS_FREQUENCY_H

#include "llvm/IR/PassManager.h"
#include "llvm/IR/ValueMap.h"

namespace llvm {
class ProfileSummaryInfo;
} // namespace llvm

namespace bisheng {

/// Of a function whose callers are out of sight.
constexpr double HeatOfUnknown = 8;

/// A function in a call graph, be that of a module or of ThinLTO's index.
struct HeatNode {
  /// From callers that the graph lacks, until spreadHeat() adds the rest.
  double Heat = 0;
  /// Each with its calls for one run of this function.
  llvm::SmallVector<std::pair<HeatNode *, double>> Callees;
};

struct HeatScale {
  double HottestFunction, HottestCall, RecursionFactor;
};

/// Returns \p Nodes with callers before callees, as far as recursion allows.
std::vector<HeatNode *> spreadHeat(llvm::MutableArrayRef<HeatNode> Nodes,
                                   HeatScale Scale);

/// Likewise on the inliner's scale.
std::vector<HeatNode *> spreadHeat(llvm::MutableArrayRef<HeatNode> Nodes);

/// The heat of a call that runs \p Frequency times in each run of its caller.
double heatOfCall(double CallerHeat, double Frequency);

/// How many times \p Block runs for one run of its function.
double frequencyOf(const llvm::BasicBlock &Block,
                   llvm::FunctionAnalysisManager &FAM);

/// The heat in a module. It survives inlining.
class Heat {
public:
  Heat(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
       llvm::ProfileSummaryInfo &Profile);

  double of(const llvm::Function &F) const;
  double of(const llvm::BasicBlock &Block) const;

  /// Whether the heat in \p F comes from a profile.
  bool isMeasured(const llvm::Function &F) const;

private:
  llvm::FunctionAnalysisManager &FAM;
  llvm::ProfileSummaryInfo &Profile;
  llvm::ValueMap<const llvm::Function *, double> Estimates;
};

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_FREQUENCY_H
