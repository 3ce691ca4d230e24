//===- Constraints.h - The points-to rule of each instruction ---*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_CONSTRAINTS_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_CONSTRAINTS_H

#include "bisheng-passes/Analysis/WholeProgram/PointsTo.h"

namespace bisheng::ipo {

/// Whether \p Call, if it reaches \p Callee, runs the body that we see.
bool runsBody(const llvm::CallBase &Call, const llvm::Function &Callee);

/// Whether \p V is zero or undefined.
bool holdsNoAddress(const llvm::Value *V);

/// Makes one attempt at a solution.
class PointsTo::Builder {
public:
  explicit Builder(PointsTo &Result)
      : Result(Result), G(*Result.Graph), DL(Result.M.getDataLayout()) {}

  void solve();

private:
  using NodeId = MemoryGraph::NodeId;
  /// Adds what an access does to a number of bytes at a place.
  using Effect = std::function<void(Place, int64_t)>;

  /// An access whose reach depends on the solution.
  struct OpenAccess {
    llvm::Use *Pointer;
    Effect Apply;
    bool IsString;
  };

  unsigned objectFor(llvm::Value &Site, int64_t Size);
  NodeId nodeOf(llvm::Value *V);
  void addConstant(llvm::Constant &C, NodeId Node);
  NodeId returnedBy(const llvm::Function &F);
  void escape(llvm::Value *V, Cause Why);

  void addGlobals();
  void addInitializer(llvm::GlobalVariable &Global);
  void addFunction(llvm::Function &F);
  void addInstruction(llvm::Instruction &I);
  void addUnknown(llvm::Instruction &I, Obstacle What);
  void addMovement(llvm::GEPOperator &GEP, NodeId Node);
  void addAccess(llvm::Use &Pointer, int64_t Size, const Effect &Apply);
  void addLoad(llvm::LoadInst &Load);
  void addWrite(llvm::Use &Pointer, int64_t Size, NodeId Written);
  void addReadAsData(llvm::Use &Pointer, int64_t Size);
  void addCopy(NodeId To, llvm::Use &From, int64_t Size);
  void addTransfer(llvm::MemTransferInst &Copy);
  void addCall(llvm::CallBase &Call);
  void addIntrinsic(llvm::IntrinsicInst &Call);
  void addLibraryCall(llvm::CallBase &Call, const LibraryCall &Known);
  void addText(llvm::Use &Argument, const LibraryCall &Known);
  void addCallOf(llvm::CallBase &Call, llvm::Value *Callee);
  bool escapeUnrelatedPairs();
  bool widenAccesses();

  PointsTo &Result;
  MemoryGraph &G;
  const llvm::DataLayout &DL;
  /// Integers that are subtracted or compared.
  std::vector<std::tuple<NodeId, NodeId, llvm::Instruction *>> Pairs;
  /// Those whose stride depends on a difference of addresses.
  std::vector<llvm::GEPOperator *> Deferred;
  std::vector<OpenAccess> Open;
  /// For each of those, the objects and bytes that it has been applied to.
  llvm::DenseSet<std::tuple<size_t, unsigned, int64_t, int64_t>> Widened;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_CONSTRAINTS_H
