//===- JobCount.h - -flto-jobs when only the compiles had it ----*- C++ -*-===//
//
// CMake's add_compile_options does not reach the link, so a compile leaves the
// option in its bitcode.
//
//===----------------------------------------------------------------------===//

#ifndef LLD_JOBCOUNT_H
#define LLD_JOBCOUNT_H

#include "lld/LinkInputs.h"

namespace bisheng {

/// Adds the count that the first bitcode of \p Inputs holds to lld's \p Args,
/// unless they have their own.
void inheritJobCount(LinkInputs &Inputs,
                     llvm::SmallVectorImpl<const char *> &Args);

} // namespace bisheng

#endif // LLD_JOBCOUNT_H
