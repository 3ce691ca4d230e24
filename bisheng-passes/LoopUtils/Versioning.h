//===- Versioning.h - A version of a loop for known values ------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOPUTILS_VERSIONING_H
#define BISHENG_PASSES_LOOPUTILS_VERSIONING_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"

namespace bisheng {

using KnownValues = llvm::MapVector<llvm::Value *, uint64_t>;

/// The outermost loop around \p Inner in which \p V is invariant, and which is
/// small enough to copy. Null if there is none.
llvm::Loop *loopToVersion(llvm::Loop *Inner, const llvm::Value &V);

bool canVersion(const llvm::Loop &L);

/// Whether \p L shares no block with \p Chosen, so that a version of one leaves
/// the plans for the others as they are.
template <typename Loops>
bool isDisjointFrom(const llvm::Loop &L, const Loops &Chosen) {
  return llvm::none_of(Chosen, [&](const llvm::Loop *Other) {
    return Other->contains(&L) || L.contains(Other);
  });
}

/// Puts the constants in place of their invariants in \p L, which is in LCSSA
/// form. For any other values a copy runs, of which the analyses know nothing.
void versionForValues(llvm::Loop &L, const KnownValues &Usual);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOPUTILS_VERSIONING_H
