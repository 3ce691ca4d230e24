//===- CharClass.h - The functions of ctype.h, in place ---------*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_CHARCLASS_CHARCLASS_H
#define BISHENG_PASSES_SCALAR_CHARCLASS_CHARCLASS_H

#include "bisheng-passes/Support/PassTypes.h"

namespace bisheng {

/// Notes that the functions which \p M declares are glibc's. A triple does not
/// prove that.
void markGlibcFunctions(llvm::Module &M);

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_CHARCLASS_CHARCLASS_H
