//===- TargetModel.h - What a function's processor can do -------*- C++ -*-===//
//
// This is the only place that knows an architecture by its name. Costs.h has
// what the instructions cost.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_TARGET_TARGETMODEL_H
#define BISHENG_PASSES_TARGET_TARGETMODEL_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
class TargetTransformInfo;
class Triple;
} // namespace llvm

namespace bisheng {

/// Chooses among intrinsics. A decision asks for a capability instead.
enum class ISA { AArch64, Arm, X86, Other };

class TargetModel {
public:
  /// Without \p TTI there is no vector unit.
  explicit TargetModel(const llvm::Function &F,
                       const llvm::TargetTransformInfo *TTI = nullptr);

  /// For a table that names the feature of each instruction, as in "+dotprod".
  bool hasFeature(llvm::StringRef Feature) const;

  ISA Instructions;

  /// The preferred width of a vector, or zero if the function may have none.
  unsigned VectorBits = 0;
  unsigned VectorRegisters;
  /// Vector accesses take any address.
  bool CanVectorizeLoops;

  // Vector instructions.
  bool HasBlend;
  bool HasByteShuffle;
  /// Across the whole of a 256-bit register.
  bool HasWordShuffle;
  /// A byte shuffle takes its table from up to four registers.
  bool HasLongTables;
  /// Each lane by a count of its own.
  bool HasVariableShift;
  /// Of 32-bit lanes. Without it, there is a product of pairs of 16 bits.
  bool HasQuickMultiply;
  /// One bit from each lane of a mask.
  bool HasMoveMask;
  /// Loads and stores that take two to four fields apart.
  bool HasStructuredAccesses;
  /// Loads and stores of a single lane.
  bool HasLaneAccesses;
  /// A minimum that is exactly `a < b ? a : b`.
  bool HasSelectingMinimum;
  /// Every way of rounding a real, and saturating conversions to 64 bits.
  bool HasFullRounding;
  bool HasSlowMaskedStores;
  /// A masked access of any other size than 128 bits would go lane by lane.
  bool MasksWholeRegisters;
  /// A masked access with no lane set takes hundreds of cycles on a page that
  /// is not mapped.
  bool HasSlowEmptyMasks;
  /// Without it, llvm.fmuladd rounds twice.
  bool HasFusedMultiplyAdd;

  // Scalar instructions.
  bool HasPopCount;
  /// On a test of any type.
  bool HasFloatSelect;
  /// Instructions that do memcpy and memset.
  bool HasMemoryOperations;
  bool HasSlowJumpTables;
  /// Every division is a call.
  bool DividesInLibrary;
  /// A call takes no address straight from memory.
  bool CallsThroughRegister;
  /// They are guarded against speculation, or may switch to streaming mode.
  bool RestrictsIndirectCalls;

  // The processors, and their back end.
  /// In-order cores are common, and divide about as fast as they multiply 64
  /// bits.
  bool HasSmallCores;
  /// A short loop is slower if it straddles two lines of code.
  bool FetchesByLine;
  /// The back end may make a branch of a select.
  bool BranchesOnSelects;
  /// LLVM's vectorizer uses the masked accesses that there are. It takes SVE's
  /// to be slow on vectors of a fixed size.
  bool LLVMMasksAccesses;
  /// LLVM unrolls small loops whose count is not a constant.
  bool UnrollsAtRunTime;
  /// A heap may be tagged, whatever the compiler was told.
  bool MayTagPointers;
  /// The function is compiled for memory tagging.
  bool ChecksTags;

private:
  llvm::SmallVector<llvm::StringRef, 32> Features;
};

/// Whether the heuristics of our scalar transformations were measured for \p
/// Target.
bool isTunedFor(const llvm::Triple &Target);

/// Whether vectors hold no doubles, and flush denormal floats to zero.
bool hasInexactVectors(const llvm::Triple &Target);

bool hasCodePrefetch(const llvm::Triple &Target);

/// Whether addresses leave the top 16 bits of a pointer clear.
bool hasSparePointerBits(const llvm::Triple &Target);

/// The smallest page of the hosted targets.
inline constexpr int64_t PageBytes = 4096;
/// The widest aligned vector that lies under one memory tag.
inline constexpr unsigned GranuleBytes = 16;
inline constexpr uint64_t LeastTaggedAddress = uint64_t(1) << 56;

} // namespace bisheng

#endif // BISHENG_PASSES_TARGET_TARGETMODEL_H
