//===- Cloning.h - Control flow around copies of a loop ---------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOPUTILS_CLONING_H
#define BISHENG_PASSES_LOOPUTILS_CLONING_H

#include "bisheng-passes/LoopUtils/SegmentExpander.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace bisheng {

/// The analyses of a function are computed anew after each rewrite.
/// Refusals.def quotes this.
inline constexpr unsigned MaxRewritesInFunction = 256;

/// What the header phis of \p L take from its preheader.
llvm::SmallVector<llvm::Value *> firstValuesOf(const llvm::Loop &L);

/// A new, empty block just after the one that \p B is in.
llvm::BasicBlock *addBlockAfter(VectorBuilder &B, const llvm::Twine &Name);

/// A block that receives a list of values from each way in.
class Junction {
public:
  /// The values will have the types of \p Like.
  Junction(llvm::BasicBlock *Block, llvm::ArrayRef<llvm::Value *> Like);

  llvm::BasicBlock *block() const { return Block; }
  llvm::ArrayRef<llvm::Value *> values() const { return Values; }

  /// Ends the block that \p B is in with a jump here.
  void enter(VectorBuilder &B, llvm::ArrayRef<llvm::Value *> Given) const;

  /// Jumps here if \p Test holds, and leaves \p B where it does not.
  void enterIf(VectorBuilder &B, llvm::Value *Test,
               llvm::ArrayRef<llvm::Value *> Given) const;

private:
  void receive(llvm::BasicBlock *From,
               llvm::ArrayRef<llvm::Value *> Given) const;

  llvm::BasicBlock *Block;
  llvm::SmallVector<llvm::Value *> Values;
};

/// Sends \p Preheader to \p Entry, and lets \p L begin from \p Resumed. This
/// comes last, as the expanders know the loop by its old entry.
void reenterFrom(llvm::Loop &L, llvm::BasicBlock &Preheader,
                 llvm::BasicBlock *Entry, const Junction &Resumed);

/// Copies \p Blocks, which are all those of a loop, to just after \p After, and
/// adds them to \p Copies. The copy shares the loop's exits. Returns its
/// blocks.
llvm::SmallVector<llvm::BasicBlock *>
cloneLoop(llvm::ArrayRef<llvm::BasicBlock *> Blocks, llvm::BasicBlock *After,
          llvm::ValueToValueMapTy &Copies);

/// Keeps the back end from making branches of the \p Copies of the loop's
/// selects on secrets.
void keepSecretsBranchless(LoopContext &Cx, llvm::ValueToValueMapTy &Copies);

/// Whether the blocks of \p L may be copied, and their values be merged by
/// phis.
bool canCopyBlocks(const llvm::Loop &L);

/// Ends \p Before, a preheader, with a branch to \p Copy unless \p Test holds.
void enterCopyUnless(llvm::Value *Test, llvm::BasicBlock &Before,
                     llvm::BasicBlock &Copy);

/// Ends the block that \p B is in with a copy of the loop, which starts with
/// \p Phis and is never unrolled.
void emitCompactCopy(LoopContext &Cx, VectorBuilder &B,
                     llvm::ArrayRef<llvm::Value *> Phis);

/// Copies a loop with loops inside, all of which LLVM may still take. Returns
/// the copy's preheader, which nothing enters yet.
llvm::BasicBlock *copyForLLVM(LoopContext &Cx);

/// As emitCompactCopy(), but the copy stops after \p Iterations, which must not
/// be zero, unless it takes an exit first. \p LatchStays promises that the
/// latch takes none before the last of those. Leaves \p B after the copy, and
/// returns the next values of the phis.
llvm::SmallVector<llvm::Value *>
emitBoundedCopy(LoopContext &Cx, VectorBuilder &B,
                llvm::ArrayRef<llvm::Value *> Phis, llvm::Value *Iterations,
                bool LatchStays);

/// Keeps the vectorizers and the unroller from the loop that ends in \p Latch,
/// which was made from \p Source.
void markAsFinished(llvm::Instruction &Latch, const llvm::Loop &Source);

/// Gives such a loop the place and the properties of \p Source, and leaves it
/// to the vectorizers.
void inheritLoopHints(llvm::Instruction &Latch, const llvm::Loop &Source);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_CLONING_H
