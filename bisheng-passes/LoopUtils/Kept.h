//===- Kept.h - Loops whose unrolling is put off ----------------*- C++ -*-===//
//
// LLVM unrolls a short loop long before our passes run. One that we expect to
// do better with is kept whole until then, under a tag that says for whom.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_LOOPUTILS_KEPT_H
#define BISHENG_PASSES_LOOPUTILS_KEPT_H

namespace llvm {
class Loop;
class LoopInfo;
} // namespace llvm

namespace bisheng {

enum class KeptAs { Nest, Block };

/// Whether neither the user nor another pass has a say in unrolling \p L.
bool canKeep(const llvm::Loop &L);

void keep(llvm::Loop &L, KeptAs Kind);
bool isKept(const llvm::Loop &L, KeptAs Kind);

/// Lets the loops that were kept be unrolled again.
void release(llvm::Loop &L, KeptAs Kind);
void releaseAll(llvm::LoopInfo &LI, KeptAs Kind);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_KEPT_H
