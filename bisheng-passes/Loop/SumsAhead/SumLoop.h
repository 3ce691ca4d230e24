//===- SumLoop.h - A loop that only adds up what it reads -------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_SUMSAHEAD_SUMLOOP_H
#define BISHENG_PASSES_LOOP_SUMSAHEAD_SUMLOOP_H

#include "bisheng-passes/Target/VectorBuilder.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace bisheng {

/// The iterations of the sum that one trip of its vector loop runs.
inline constexpr unsigned SumChunk = 4;

/// Loads of one type that walk an array together, within one step of each
/// other.
struct SumStream {
  /// The address of the first of Loads, in the first iteration.
  const llvm::SCEV *Start;
  int64_t Step;
  int64_t ElementBytes;
  llvm::SmallVector<llvm::LoadInst *, 2> Loads;
  /// An iteration reads from Low up to High, exclusive, relative to that.
  int64_t Low;
  int64_t High;
  /// No element is skipped, so whole vectors may be read.
  bool IsDense;
};

struct SumLoop {
  llvm::Loop *L = nullptr;
  /// The number of its last iteration, as wide as an address.
  const llvm::SCEV *Last = nullptr;
  /// The header phis that its results depend on.
  llvm::SmallVector<llvm::PHINode *, 2> Carried;
  /// What their next values are computed by, in order.
  llvm::SmallVector<llvm::Instruction *> Body;
  /// The values from before the loop that those phis and instructions take.
  llvm::SetVector<llvm::Value *> Inputs;
  llvm::SmallVector<SumStream, 2> Streams;
  /// For each load, its stream and its offset from that stream's start.
  llvm::DenseMap<const llvm::LoadInst *, std::pair<unsigned, int64_t>> Places;
  /// How many runs of the loop are done at once.
  unsigned Lanes = 0;
};

llvm::Expected<SumLoop> analyzeSum(llvm::Loop &L, llvm::ScalarEvolution &SE);

/// One value for each lane.
using LaneValues = llvm::SmallVector<llvm::Value *, 8>;

/// What the runs of a sum begin with.
struct SumArguments {
  /// The same for all, and at least SumChunk.
  llvm::Value *Trips = nullptr;
  /// For each stream.
  llvm::SmallVector<LaneValues, 2> Starts;
  llvm::DenseMap<llvm::Value *, LaneValues> Inputs;
};

/// Emits all runs at once. Returns a vector for each of \p Sum's carried
/// values.
llvm::SmallVector<llvm::Value *> emitSums(VectorBuilder &B, const SumLoop &Sum,
                                          const SumArguments &Arguments);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_SUMSAHEAD_SUMLOOP_H
