//===- Footprint.h - Layouts that would take more memory --------*- C++ -*-===//
//
// A new layout is no larger than the declared one, padding aside. These are the
// ways in which it could still raise a program's peak memory or fail its link.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_FOOTPRINT_H
#define BISHENG_PASSES_IPO_DATALAYOUT_FOOTPRINT_H

#include "bisheng-passes/IPO/DataLayout/AliasClass.h"
#include "bisheng-passes/IPO/DataLayout/Calls.h"

namespace bisheng::ipo {

class Footprint {
public:
  Footprint(llvm::Module &M, const PointsTo &Pointers, Calls &Graph,
            llvm::FunctionAnalysisManager &FAM, Surroundings *Around);

  /// Whether only the memory that a program touches counts, as it does under
  /// an operating system.
  bool isPaged() const;

  /// Whether static data can grow and move without failing the link.
  bool hasRoomForStaticData() const { return HasRoom; }

  /// Whether \p P is in memory that can hold very many pointers.
  bool isInBulk(const Place &P) const;

  /// Whether very many blocks of \p F can be live at once, each with its spare
  /// elements.
  bool hasManyBlocks(const AliasClass &F) const;

  /// Whether the allocator could give a freed node's memory to other data, or
  /// the gaps between other data to nodes. Slabs can do neither.
  bool tradesMemory(const AliasClass &F) const;

  /// Whether \p F may be large and mostly untouched. An element would then
  /// take a page in each field array.
  bool mayBeSparse(const AliasClass &F) const;

  /// Whether another large local uses the same stack at another time.
  bool sharesStack(const llvm::AllocaInst &Local) const;

private:
  bool isOneOfMany(const llvm::Value &Block) const;
  bool mayUseHeapUnseen(const llvm::CallBase &Call) const;
  bool takesMemory(const llvm::Instruction &I, const AliasClass &F) const;
  bool leavesGaps(const llvm::Instruction &I, const AliasClass &F) const;

  llvm::Module &M;
  const PointsTo &Pointers;
  Calls &Graph;
  llvm::FunctionAnalysisManager &FAM;
  Surroundings *Around;
  bool HasRoom;
  /// By object.
  llvm::BitVector IsHeldInBulk;
  llvm::SmallVector<const llvm::AllocaInst *> LargeLocals;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_FOOTPRINT_H
