//===- LoopContext.h - A loop and the analyses that describe it -*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_LOOPCONTEXT_H
#define BISHENG_PASSES_ANALYSIS_LOOPCONTEXT_H

#include "bisheng-passes/Analysis/PublicValues.h"
#include "bisheng-passes/Support/Assert.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"

namespace llvm {
class BlockFrequencyInfo;
struct LoopStandardAnalysisResults;
} // namespace llvm

namespace bisheng {

/// On a loop that we put faster code in front of, and that LLVM may still take.
inline constexpr const char *RewrittenTag = "bisheng.rewritten";

/// On one that no vectorizer is to take again.
inline constexpr const char *VectorizedTag = "llvm.loop.isvectorized";

/// Says whether LLVM may give a loop vectors of no fixed size.
inline constexpr const char *ScalableTag =
    "llvm.loop.vectorize.scalable.enable";

/// On an indirect call that is made only if its target was guessed wrongly.
inline constexpr const char *FailedGuessAttribute = "bisheng-failed-guess";

/// A loop in simplified and LCSSA form.
class LoopContext {
public:
  LoopContext(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM);
  /// For a loop pass, which has no profile.
  LoopContext(llvm::Loop &L, const llvm::LoopStandardAnalysisResults &Analyses);

  llvm::Loop &L;
  llvm::Function &F;
  const llvm::DataLayout &DL;
  llvm::LoopInfo &LI;
  llvm::DominatorTree &DT;
  llvm::ScalarEvolution &SE;
  llvm::AssumptionCache &AC;
  llvm::AAResults &Aliases;
  const llvm::TargetTransformInfo &TTI;
  const llvm::TargetLibraryInfo &TLI;
  const TargetModel Target;
  /// The integer type of addresses, in which iterations are counted too.
  llvm::IntegerType *IndexTy;
  /// The loop's blocks, each before its successors but for the back edge.
  llvm::SmallVector<llvm::BasicBlock *, 8> Blocks;
  /// The values that code in front of this loop may branch on.
  PublicValues Public;

  /// Whether two loads or stores may touch the same byte, in any two
  /// iterations. Their types are no help: a store gives allocated memory a new
  /// type, so it may overwrite what was read or written as another.
  bool mayAlias(const llvm::Instruction &A, const llvm::Instruction &B);

  /// Whether \p Load may read what \p Store wrote. If not, the load may move
  /// ahead of the store, though not behind it.
  bool mayFlow(const llvm::Instruction &Store, const llvm::Instruction &Load);

  /// Whether pointers based on \p A and on \p B may reach the same object.
  bool mayShareObject(const llvm::Value *A, const llvm::Value *B);

  /// Whether \p Load could run in every iteration, whatever guards it.
  bool isAlwaysReadable(llvm::LoadInst &Load) const;

  /// The mean iterations of \p Any of the function's loops, in the profile.
  std::optional<uint64_t> usualTripsOf(const llvm::Loop &Any) const;

private:
  bool mayOverlap(const llvm::Instruction &A, const llvm::Instruction &B,
                  bool ByType);

  llvm::BatchAAResults AA;

  /// Null without a profile.
  const llvm::BlockFrequencyInfo *Profile = nullptr;
  bool DeclaresAliasScopes = false;
};

/// Whether \p L has RewrittenTag or VectorizedTag.
bool isTransformed(const llvm::Loop &L);

/// The instructions in \p L.
size_t sizeOf(const llvm::Loop &L);

/// Whether a sanitizer or memory tagging watches \p F's accesses.
bool isMemoryChecked(const llvm::Function &F);

/// Whether bytes that the source does not read may be read from a page that it
/// does.
bool allowsReadAhead(const llvm::Function &F);

/// Whether a transformation may keep a buffer on the stack.
bool allowsScratchBuffers(const llvm::Function &F);

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_LOOPCONTEXT_H
