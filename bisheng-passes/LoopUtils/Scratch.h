//===- Scratch.h - Stack buffers that live through one loop -----*- C++ -*-===//
//
// A buffer in the frame would be there at every level of a recursion. So in a
// function that may recurse, a buffer is allocated for the loop alone, during
// which the function calls none that could lead back to it.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOPUTILS_SCRATCH_H
#define BISHENG_PASSES_LOOPUTILS_SCRATCH_H

#include "bisheng-passes/Analysis/LoopContext.h"

#include "llvm/IR/IRBuilder.h"

namespace bisheng {

/// Metadata on such a buffer's alloca.
inline constexpr const char *ScratchTag = "bisheng.scratch";

class ScratchBuffers {
public:
  /// \p BecomeRegisters promises constant indices, so that SROA leaves no
  /// buffer.
  explicit ScratchBuffers(const LoopContext &Cx, bool BecomeRegisters = false)
      : Cx(Cx), BecomeRegisters(BecomeRegisters) {}

  /// A buffer that lives from where \p B is. That place must dominate those of
  /// the later buffers, and of release().
  llvm::Value *add(llvm::IRBuilderBase &B, llvm::Type *Ty,
                   llvm::Align Alignment);
  void release(llvm::IRBuilderBase &B) const;
  bool empty() const { return Buffers.empty(); }

private:
  const LoopContext &Cx;
  bool BecomeRegisters;
  llvm::SmallVector<llvm::Value *> Buffers;
  /// The stack pointer before the first buffer, if they are not in the frame.
  llvm::Value *StackBefore = nullptr;
};

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_SCRATCH_H
