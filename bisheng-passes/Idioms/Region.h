//===- Region.h - Arithmetic that is selected as a whole --------*- C++ -*-===//

#ifndef BISHENG_PASSES_IDIOMS_REGION_H
#define BISHENG_PASSES_IDIOMS_REGION_H

#include "bisheng-passes/Idioms/Selector.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ValueMap.h"

namespace bisheng::idioms {

/// Refusals.def quotes this.
inline constexpr size_t MaxRegionSize = 600;

/// A value that the rest of the program uses, and what we would make it from.
struct Result {
  llvm::Value *Val;
  /// Whether only the sum of its lanes matters.
  bool IsSummed = false;
  /// One addend, unless it is summed.
  Addends Selected = {};
};

/// A choice of instructions for some of a block's. It changes nothing.
class Region {
public:
  /// Looks through \p Inside, as if each value had \p Lanes lanes.
  Region(const VectorUnit &Unit, const llvm::BasicBlock &Block,
         const llvm::Loop *L, const InstructionSet &Inside,
         llvm::ArrayRef<Result> Wanted, unsigned Lanes);

  llvm::SmallVector<Result, 2> Results;
  /// In instructions, with the additions to a total. There is no price after if
  /// some result has no selection.
  unsigned PriceBefore = 0;
  std::optional<unsigned> PriceAfter;
  /// What the selection uses, other than plain instructions.
  Entries Idioms;

private:
  Machine M;
};

/// What the rewrites of one function share.
class Context {
public:
  Context(const VectorUnit &Unit, llvm::LoopInfo &LI) : Unit(Unit), LI(LI) {}

  /// Whether to replace code at \p Where, which is reported either way.
  bool decide(const llvm::Instruction &Where, unsigned Before, unsigned After,
              const Entries &Idioms);
  static void refuse(const llvm::Instruction &Where, Reason Why);

  const VectorUnit &Unit;
  llvm::LoopInfo &LI;
  /// What is added to a total. The back end knows some of these together with
  /// the total, so they are selected with it or not at all.
  llvm::ValueMap<llvm::Value *, bool> Summed;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Improved;
};

/// Or the reason to leave all of \p F alone.
llvm::Expected<VectorUnit> unitFor(llvm::Function &F,
                                   llvm::FunctionAnalysisManager &FAM);

/// Selects what is added up into the call of vector.reduce.add \p Reduce.
/// Returns whether it changed anything.
bool selectReduction(Context &Cx, llvm::Instruction &Reduce);

/// Likewise for a call that reduces to the minimum or the maximum.
bool selectExtreme(Context &Cx, llvm::IntrinsicInst &Reduce);

/// Instructions in the order of their block, some of which may since have gone.
using Members = llvm::SmallVector<llvm::WeakVH>;

/// The liftable vector instructions of \p Block, by which use which.
llvm::SmallVector<Members, 0> connectedArithmetic(llvm::BasicBlock &Block,
                                                  const llvm::Loop *L);
InstructionSet survivorsOf(const Members &All);

/// Those of \p Inside that other instructions use.
llvm::SmallVector<Result> resultsOf(const InstructionSet &Inside);

bool isVectorized(const llvm::Loop *L);

/// Joins neighbouring vector loads, and stores, of the loop body \p Block.
bool joinAccesses(llvm::BasicBlock &Block);

/// Deletes those of its instructions that are unused when it goes.
struct Leftovers : llvm::SmallVector<llvm::WeakTrackingVH> {
  Leftovers() = default;
  Leftovers(Leftovers &&) = default;
  ~Leftovers();
};

struct Joined {
  /// Null if the parts differ.
  llvm::Value *Val = nullptr;
  /// The instructions that it stands for.
  InstructionSet From;
  Leftovers MayBeDead;
};

/// One value with the lanes of all \p Parts, which do the same to consecutive
/// loads of one block. It loads anew, just before \p Before.
Joined joinParts(llvm::ArrayRef<llvm::Value *> Parts, llvm::Instruction &Before,
                 const llvm::Loop *L);

} // namespace bisheng::idioms

#endif // BISHENG_PASSES_IDIOMS_REGION_H
