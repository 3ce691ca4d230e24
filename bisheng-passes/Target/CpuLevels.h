//===- CpuLevels.h - The processors that get versions -----------*- C++ -*-===//

#ifndef BISHENG_PASSES_TARGET_CPULEVELS_H
#define BISHENG_PASSES_TARGET_CPULEVELS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
class Instruction;
class Loop;
} // namespace llvm

namespace bisheng {

/// A set of extensions. Each level has those of the levels below it.
struct CpuLevel {
  /// What compiler-rt/dispatch/detect.c finds at run time.
  unsigned Number;
  llvm::StringLiteral Name;
  /// Those that this level adds, as in "target-features".
  llvm::StringLiteral Features;
  /// Whether an instruction of an innermost loop makes a trial worth its time.
  bool (*MayGain)(const llvm::Instruction &, const llvm::Loop &);
  /// Whether nearly every processor in use has it.
  bool IsUsual;
  /// Whether it has registers of no fixed size. Old unwinders cannot pass a
  /// frame that holds one.
  bool IsScalable = false;
};

/// The levels above \p F's own that its options allow, lowest first.
llvm::SmallVector<const CpuLevel *, 3> levelsAbove(const llvm::Function &F);

/// Lets \p F use the instructions of \p Level.
void raiseTo(const CpuLevel &Level, llvm::Function &F);

/// If \p I is an intrinsic of \p Level, about how many instructions do its work
/// at a lower one. Otherwise zero.
unsigned instructionsWithout(const CpuLevel &Level, const llvm::Instruction &I);

} // namespace bisheng

#endif // BISHENG_PASSES_TARGET_CPULEVELS_H
