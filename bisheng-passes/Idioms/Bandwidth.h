//===- Bandwidth.h - Full vectors of the narrowest type ---------*- C++ -*-===//

#ifndef BISHENG_PASSES_IDIOMS_BANDWIDTH_H
#define BISHENG_PASSES_IDIOMS_BANDWIDTH_H

namespace llvm {
class Function;
} // namespace llvm

namespace bisheng {

/// Whether LLVM's vectorizer is to try as many lanes as a register has of a
/// loop's narrowest type, where its target would not ask for that.
bool maximizesBandwidth(const llvm::Function &F);

} // namespace bisheng

#endif // BISHENG_PASSES_IDIOMS_BANDWIDTH_H
