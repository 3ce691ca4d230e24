//===- ScalarPairs.h - Pairs that are faster outside vectors ----*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_SCALARPAIRS_SCALARPAIRS_H
#define BISHENG_PASSES_SCALAR_SCALARPAIRS_SCALARPAIRS_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class Value;
} // namespace llvm

namespace bisheng {

/// Whether the SLP vectorizer should leave a tree alone. Each of \p Bundles has
/// the scalars that would become one vector. A patch of upstream's includes
/// this header, which therefore includes none of ours.
bool keepsPairsScalar(llvm::ArrayRef<llvm::ArrayRef<llvm::Value *>> Bundles);

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_SCALARPAIRS_SCALARPAIRS_H
