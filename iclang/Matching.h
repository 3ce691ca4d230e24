//===- Matching.h - Pairs the equal elements of two sequences ---*- C++ -*-===//

#ifndef BISHENG_ICLANG_MATCHING_H
#define BISHENG_ICLANG_MATCHING_H

#include "iclang/Basics.h"
#include <optional>

namespace bisheng::iclang {

/// For each element of \p New, the index of an equal one in \p Old, if it has
/// been paired with one. The indices rise.
std::vector<std::optional<uint32_t>> matchInOrder(llvm::ArrayRef<Hash> Old,
                                                  llvm::ArrayRef<Hash> New);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_MATCHING_H
