//===- Parts.h - Generates code in parts, for -ipoN -------------*- C++ -*-===//

#ifndef BISHENG_LLVM_IPO_PARTS_H
#define BISHENG_LLVM_IPO_PARTS_H

#include "llvm/IR/Module.h"

namespace bisheng::ipo {

/// Has the functions of \p Source, a file that is being linked, form one part.
void notePartOfFile(llvm::Module &Source);

/// Moves the code of \p M into at most \p Count modules, and gives each to
/// \p Take. Unlike upstream's SplitModule, it keeps the functions in order,
/// lets no static's name clash with another object's, and frees code as it
/// goes.
void splitIntoParts(
    llvm::Module &M, unsigned Count,
    llvm::function_ref<void(std::unique_ptr<llvm::Module>)> Take);

} // namespace bisheng::ipo

#endif // BISHENG_LLVM_IPO_PARTS_H
