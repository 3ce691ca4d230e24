//===- Bounds.h - Which bytes an access can reach ---------------*- C++ -*-===//
//
// Programs that other compilers run let p->member[j] and strlen(p->member) go
// on into the next member. So no declared bound is trusted: each result here
// is proved from the ranges of subscripts and from the values in memory.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_BOUNDS_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_BOUNDS_H

#include "bisheng-passes/Analysis/WholeProgram/PointsTo.h"

namespace bisheng::ipo {

/// The bytes [Begin, End), counted from the offset of a place.
struct Reach {
  int64_t Begin = -Unbounded, End = Unbounded;

  bool fits(int64_t Extent) const { return Begin >= 0 && End <= Extent; }
  int64_t size() const { return std::min(End - Begin, Unbounded); }
};

/// What a load, a store, a mark, a block operation or a library call can reach
/// through \p Pointer when that is at \p P. Unless the call takes a string,
/// \p P is in a marked array.
Reach reachOf(const llvm::Use &Pointer, const Place &P,
              const PointsTo &Pointers, llvm::FunctionAnalysisManager &FAM);

/// The same for \p Length bytes. Null stands for any length.
Reach reachOfBytes(const llvm::Use &Pointer, llvm::Value *Length,
                   const Place &Within, const PointsTo &Pointers,
                   llvm::FunctionAnalysisManager &FAM);

/// Whether \p Pointer is within its nearest mark, which may be a nested one.
bool staysInNearestMark(const llvm::Use &Pointer, const PointsTo &Pointers,
                        llvm::FunctionAnalysisManager &FAM);

/// Whether the access is sure to leave the array at \p Within when it runs.
bool leavesArray(const llvm::Use &Pointer, const Place &Within,
                 const PointsTo &Pointers, llvm::FunctionAnalysisManager &FAM);

/// The bytes that a load, a store, a mark or a block operation covers.
llvm::Value *lengthOf(llvm::Instruction &Access);

/// The pointer from which \p Pointer is reached by offsets alone, in \p F.
llvm::Value *originOf(llvm::Value *Pointer, llvm::Function &F,
                      llvm::FunctionAnalysisManager &FAM);

/// The bytes from that origin to \p Pointer.
const llvm::SCEV *offsetFromOrigin(llvm::Value *Pointer,
                                   llvm::ScalarEvolution &SE);

/// Whether that offset is such that \p Size bytes cannot lie in two rows.
bool isNaturallyPlaced(const llvm::Use &Pointer, uint64_t Size,
                       llvm::FunctionAnalysisManager &FAM);

/// Whether a loop takes the mark \p Row to one row after another, as no flat
/// walk does.
bool visitsRowByRow(llvm::Instruction &Row, llvm::FunctionAnalysisManager &FAM);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_BOUNDS_H
