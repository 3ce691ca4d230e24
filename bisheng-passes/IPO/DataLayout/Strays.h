//===- Strays.h - Subscripts that may leave a member array ------*- C++ -*-===//
//
//   x = p->pos[j];      =>      if (j < 3)
//                                 x = pos[index of p][j];
//                               else
//                                 copyDeclared(p, 8 * j, &x, 8, false);
//
// The routine finds each byte that the declared layout has at that distance, in
// whichever element and field array it now is.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_STRAYS_H
#define BISHENG_PASSES_IPO_DATALAYOUT_STRAYS_H

#include "bisheng-passes/IPO/DataLayout/Plan.h"

#include "llvm/IR/IRBuilder.h"

namespace bisheng::ipo {

/// The address of a byte that is kept, in the element that lies a number of
/// elements on from a handle's.
using ByteFinder =
    llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::Value *Handle,
                                     llvm::Value *Elements, int64_t Offset)>;

/// The marks of \p F's strays have to be still on their handles.
void guardStrays(const AliasClass &F, const Layout &L, ByteFinder FindByte);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_STRAYS_H
