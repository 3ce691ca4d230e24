//===- Switches.h - Which transformations may run ---------------*- C++ -*-===//
//
// Switches are opt-out. Those that are off travel in a function attribute,
//
//   "bisheng-off"="loop-distribute,range-split"     or     "bisheng-off"="all"
//
// so they reach an LTO link and its cache key with the bitcode.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SUPPORT_SWITCHES_H
#define BISHENG_PASSES_SUPPORT_SWITCHES_H

#include "llvm/ADT/StringRef.h"

#include <bitset>
#include <string>

namespace llvm {
class Function;
} // namespace llvm

namespace bisheng {

enum class Transformation {
#define BISHENG_TRANSFORMATION(Id, Name, Help) Id,
#include "bisheng-passes/Support/Transformations.def"
};

inline constexpr llvm::StringLiteral TransformationNames[] = {
#define BISHENG_TRANSFORMATION(Id, Name, Help) Name,
#include "bisheng-passes/Support/Transformations.def"
};

/// Indexed by Transformation.
using TransformationSet = std::bitset<std::size(TransformationNames)>;

inline TransformationSet setOf(Transformation T) {
  return TransformationSet().set(static_cast<size_t>(T));
}

/// Those that make vector code or prepare for it.
TransformationSet loopTransformations();

/// Whether \p F is left to upstream's loop passes.
bool hasNoLoopTransformations(const llvm::Function &F);

bool isEnabled(const llvm::Function &F, Transformation T);

/// "bisheng-<name>", which lives as long as the program.
const char *remarkPassName(Transformation T);

TransformationSet disabledIn(const llvm::Function &F);

/// Turns \p Off off in \p F, on top of what is off already.
void disableIn(llvm::Function &F, TransformationSet Off);

/// The attribute's value for \p Set.
std::string spell(TransformationSet Set);

/// Whether -bisheng-ignore-costs asks for every legal plan, at any trip count.
bool ignoresCosts();

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_SWITCHES_H
