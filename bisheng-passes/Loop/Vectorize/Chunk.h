//===- Chunk.h - Emits the vector loop of one plan --------------*- C++ -*-===//
//
//   set-up -> header -> ... the plan's steps ... -> latch -> leave
//               ^                |                    |        ^
//               |                +------- exits ------|--------+
//               +-------------------------------------+
//
// An exit reaches `leave` with the state from the start of its chunk, and the
// latch with the state from the end.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_CHUNK_H
#define BISHENG_PASSES_LOOP_VECTORIZE_CHUNK_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"
#include "bisheng-passes/LoopUtils/Scratch.h"
#include "bisheng-passes/LoopUtils/SegmentExpander.h"

namespace bisheng {

/// One way in which a vector loop ends.
struct SegmentEnd {
  /// Has no terminator yet.
  llvm::BasicBlock *Block;
  /// The iterations that it ran.
  llvm::Value *Iterations;
  /// The values of the header phis after them.
  llvm::SmallVector<llvm::Value *> Phis;
  /// Whether an exit test ended it, or null if it has none.
  llvm::Value *Exited;
};

/// Gives the phis after the loop their values, for a jump from \p From once
/// \p End has run the last iteration. Returns the block to jump to.
llvm::BasicBlock *passValuesToExit(const Plan &P, SegmentExpander &First,
                                   const SegmentEnd &End,
                                   llvm::BasicBlock *From);

class ChunkEmitter {
public:
  ChunkEmitter(const Plan &P, VectorBuilder &B, SegmentExpander &First)
      : P(P), B(B), First(First), Lanes(P.Lanes), Buffers(P.Cx) {}

  /// Emits a loop over the whole chunks in \p Length, which is at least one, or
  /// over all of it if the plan may overrun.
  /// \p B must be at the end of an open block.
  llvm::SmallVector<SegmentEnd, 2> run(llvm::Value *Length);

  /// Emits a test of whether a sample of the histograms' keys repeats.
  llvm::Value *emitKeysRepeat(llvm::Value *Length);

private:
  using Value = llvm::Value;

  /// A value that goes round the vector loop.
  struct Variable {
    llvm::PHINode *Now;
    Value *Next = nullptr;
    /// Its value once the loop has ended.
    Value *Final = nullptr;
  };

  /// The lanes of a packed access that one permute handles.
  struct Group {
    unsigned Lane;
    /// Its part of the mask.
    Value *Bits;
    /// The elements that the segment used before it, and those that it uses.
    Value *Before;
    Value *Count;
  };

  // Chunk.cpp: the loop, and values in the form that their users need.
  void beginLoop(Value *FirstIndex);
  void emitLoop(Value *Length);
  void emitStep(llvm::ArrayRef<Node *> Step);

  void testExits();
  void joinWaysOut(llvm::BasicBlock *Latch);
  bool canSkipToExitingLane() const;
  SegmentEnd skipToExitingLane();
  SegmentEnd skipFinishing();
  SegmentEnd runSearch(Value *Length);
  void writeBack();
  Value *finalValueOf(const Node &Carried, Value *Iterations);
  Value *startOf(const Node &Carried);
  Value *splatStartOf(const Node &Carried);
  Value *vectorOf(const Node *N);
  Value *laneOf(const Node *N, unsigned Lane);
  Value *uniformOf(const Node *N);
  Value *affineVector(AffineForm Form);
  Value *affineAfter(AffineForm Form, Value *Iterations);
  Value *affineLane(AffineForm Form, unsigned Lane);
  Value *bitsOf(const Node *Mask);
  Variable &addVariable(const Node *Owner, Value *Start);
  Value *inSetUp(llvm::function_ref<Value *()> Emit);
  Value *splat(Value *V) { return B.CreateVectorSplat(Lanes, V); }
  llvm::VectorType *vectorType(llvm::Type *Ty, unsigned Width = 1) const {
    return llvm::FixedVectorType::get(Ty, Lanes * Width);
  }
  void emitCountedLoop(unsigned Trips,
                       llvm::function_ref<void(llvm::PHINode &)> Emit);
  void emitIf(Value *Test, llvm::function_ref<void()> Emit);
  llvm::BasicBlock *addBlock(const llvm::Twine &Name);

  // EmitOperations.cpp: arithmetic, and code that runs lane by lane.
  Value *emitVector(const Node &N);
  Value *emitField(const Node &N);
  Value *emitInterleave(const Node &N);

  Value *emitOperation(const Node &N, llvm::ArrayRef<Value *> Operands,
                       llvm::Type *Ty);
  Value *emitLane(const Node &N, unsigned Lane);
  void emitLanes(llvm::ArrayRef<Node *> Run, unsigned Lane);
  void emitScalarStep(llvm::ArrayRef<Node *> Step);
  void emitGuardedLane(llvm::ArrayRef<Node *> Run, const Node *Mask,
                       unsigned Lane);

  // EmitAccesses.cpp: vector loads and stores.
  Value *emitVectorLoad(const Node &N);
  void emitVectorStore(const Node &N);
  Value *emitRepeatingLoad(const Node &N);
  Value *emitRowLoads(const Node &N);
  void emitRowStores(const Node &N);
  void emitWholeStore(const Node &N, Value *Stored, Value *Address);
  Value *addressOfLane(const Node &N, unsigned Lane);
  Value *hiddenStartOf(const Node &N);
  Value *emitLoadPastMask(const Node &N, Value *Address, Value *Mask);
  Value *emitIfAnyLane(const Node &N, llvm::function_ref<Value *()> Emit);
  void emitStoresByLane(const Node &N, Value *Stored, Value *Address,
                        Value *Bits);
  void emitSelectedLanes(Value *Stored, Value *Bits, Value *Address,
                         Value *Elsewhere, llvm::Align Least);
  Value *addBuffer(unsigned Bytes);
  Value *tableNamed(const llvm::Twine &Name,
                    llvm::function_ref<llvm::SmallVector<uint8_t>()> Contents);
  Value *emitGranuleLoad(llvm::Type *Ty, Value *Address, Value *IsWanted);
  static llvm::Align alignmentOf(const Node &N);

  // EmitPacked.cpp: filters and expansions.
  void emitCounter(const Node &N);
  Value *emitPackedLoad(const Node &N);
  void emitPackedStore(const Node &N);
  void flushPackedStore(const Node &N);
  Value *emitUnalignedLookup(Value *Address, Value *Bytes, Value *Row);
  Value *shuffleRow(const Node &N, Value *Bits);
  Value *permute(const Node &N, Value *Group, Value *Row);
  Value *groupBits(const Node &N, unsigned Lane, unsigned Count);
  Value *countBits(Value *Bits);
  llvm::SmallVector<Group> groupsOf(const Node &N, unsigned GroupLanes);

  // EmitHistograms.cpp: private copies of tables.
  Value *sample(const Node &N, Value *Iteration);
  Value *firstBinOf(const Node &N);
  Value *privateAddress(const Node &N, Value *Address, unsigned Lane);
  void mergePrivateCopies(const Node &Store);

  // EmitRecurrences.cpp: scans and selections.
  Value *emitScan(const Node &N);
  Value *emitLatest(const Node &N);
  void emitSelection(const Node &N);
  Value *finishReduction(const Node &N);
  void finishSelection(const Node &N);
  Value *combine(const Node &Scan, Value *Earlier, Value *Later,
                 llvm::ArrayRef<int> Distances);
  Value *powersOf(const Node &Scan, llvm::ArrayRef<int> Exponents);

  const Plan &P;
  VectorBuilder &B;
  SegmentExpander &First;

  unsigned Lanes;

  llvm::BasicBlock *SetUp = nullptr;
  llvm::BasicBlock *Header = nullptr;
  llvm::BasicBlock *Leave = nullptr;
  /// The iterations of the segment before this chunk.
  Variable *Index = nullptr;
  std::deque<Variable> Variables;
  llvm::DenseMap<const Node *, llvm::SmallVector<Variable *, 1>> VariablesOf;

  llvm::DenseMap<const Node *, Value *> Vectors;
  llvm::DenseMap<std::pair<const Node *, unsigned>, Value *> LaneValues;
  /// Of a wide value, each lane's fields and each field's lanes.
  llvm::DenseMap<const Node *, llvm::SmallVector<Value *>> Rows, Columns;
  llvm::DenseMap<const Node *, Value *> Uniforms;
  llvm::DenseMap<const Node *, Value *> MaskBits;
  llvm::DenseMap<const Node *, Value *> Finals;
  llvm::DenseMap<const Node *, Value *> HiddenStarts;
  llvm::DenseMap<const Node *, Value *> BufferOf;
  ScratchBuffers Buffers;

  /// The lanes that take any of the exits not yet tested.
  Value *Untested = nullptr;
  /// Each block that tests exits, with the lanes that it tests.
  llvm::SmallVector<std::pair<llvm::BasicBlock *, Value *>> ExitTests;
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_CHUNK_H
