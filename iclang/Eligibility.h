//===- Eligibility.h - The commands that IClang takes on --------*- C++ -*-===//

#ifndef BISHENG_ICLANG_ELIGIBILITY_H
#define BISHENG_ICLANG_ELIGIBILITY_H

#include "iclang/Basics.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace bisheng::iclang {

/// Says why the -cc1 command \p Line has to be compiled plainly, if so.
llvm::Error checkCommand(clang::CompilerInstance &Clang,
                         llvm::ArrayRef<const char *> Line);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_ELIGIBILITY_H
