//===- PublicValues.h - What new code may branch on -------------*- C++ -*-===//
//
//   for (i = 0; i < n; i++)                 i, n and table are public;
//     r |= table[i] & -(i == secret);       secret, r and table[i] are not
//
// Any value may be a secret that the source keeps out of its branches and
// addresses, so that its timing does not give it away. A value is public if a
// loop's branches or addresses depend on it already, or if it is computed from
// public values alone. Only those may steer the code that we add.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_PUBLICVALUES_H
#define BISHENG_PASSES_ANALYSIS_PUBLICVALUES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace bisheng {

/// The function attribute of -fbisheng-value-guards, under which every value
/// counts as public.
inline constexpr llvm::StringLiteral ValueGuardsAttribute =
    "bisheng-value-guards";

class PublicValues {
public:
  /// For \p Blocks, which are those of \p First and of any loops that follow
  /// it.
  PublicValues(const llvm::Loop &First,
               llvm::ArrayRef<llvm::BasicBlock *> Blocks,
               llvm::ScalarEvolution &SE);

  bool contains(const llvm::Value *V) const {
    return covers(V, /*Wholly=*/true);
  }

  /// Whether \p V is computed from values of which some bits are public.
  bool touches(const llvm::Value *V) const {
    return covers(V, /*Wholly=*/false);
  }

private:
  using Place = std::tuple<const llvm::Value *, int64_t, llvm::Type *>;
  static Place placeOf(const llvm::LoadInst &Load);

  bool covers(const llvm::Value *V, bool Wholly) const;

  bool IncludesAll;
  /// The bits that the branches and addresses of the blocks are computed from.
  /// A register may hold a length beside a secret.
  llvm::DenseMap<const llvm::Value *, uint64_t> Revealed;
  /// Where the loads among those read, as the source may read there again.
  llvm::DenseMap<Place, uint64_t> RevealedPlaces;
};

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_PUBLICVALUES_H
