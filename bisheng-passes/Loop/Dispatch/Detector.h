//===- Detector.h - The level of the processor, at run time -----*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_DISPATCH_DETECTOR_H
#define BISHENG_PASSES_LOOP_DISPATCH_DETECTOR_H

#include "llvm/IR/IRBuilder.h"

namespace bisheng {

/// False if \p M defines what the detector takes from the C library.
bool canLinkDetector(const llvm::Module &M);

/// The level's number, as a byte. It is zero until the detector has run.
llvm::Value *loadCpuLevel(llvm::IRBuilderBase &B);

/// Adds the detector to the module of \p User, compiled as that function is.
void linkDetector(llvm::Function &User);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_DISPATCH_DETECTOR_H
