//===- Scratch.cpp - Stack buffers that live through one loop -------------===//

#include "bisheng-passes/LoopUtils/Scratch.h"
#include "bisheng-passes/Analysis/CallGraph.h"

using namespace llvm;
using namespace bisheng;

Value *ScratchBuffers::add(IRBuilderBase &B, Type *Ty, Align Alignment) {
  if (Buffers.empty() && !BecomeRegisters && mayRecurse(Cx.F))
    StackBefore = B.CreateStackSave();
  auto *Buffer = new AllocaInst(Ty, Cx.DL.getAllocaAddrSpace(), nullptr,
                                Alignment, "scratch");
  if (StackBefore) {
    Buffer->setMetadata(ScratchTag, MDNode::get(B.getContext(), {}));
    return Buffers.emplace_back(B.Insert(Buffer));
  }
  Buffer->insertBefore(Cx.F.getEntryBlock().begin());
  // Its lifetime lets the loops of a function share their stack space.
  B.CreateLifetimeStart(Buffer);
  return Buffers.emplace_back(Buffer);
}

void ScratchBuffers::release(IRBuilderBase &B) const {
  if (StackBefore) {
    B.CreateStackRestore(StackBefore);
    return;
  }
  for (Value *Buffer : Buffers)
    B.CreateLifetimeEnd(Buffer);
}
