//===- Parts.h - Generates code in parts, for -ipoN -------------*- C++ -*-===//

#ifndef BISHENG_LLVM_IPO_PARTS_H
#define BISHENG_LLVM_IPO_PARTS_H

#include "llvm/IR/Module.h"

namespace bisheng::ipo {

/// Has the functions of \p Source, a file that is being linked, form one part.
void notePartOfFile(llvm::Module &Source);

} // namespace bisheng::ipo

#endif // BISHENG_LLVM_IPO_PARTS_H
