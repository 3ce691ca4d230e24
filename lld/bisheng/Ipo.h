//===- Ipo.h - Prepares a link for -ipo and -opt-report ---------*- C++ -*-===//

#ifndef BISHENG_LLD_IPO_H
#define BISHENG_LLD_IPO_H

#include "lld/bisheng/LinkInputs.h"
#include "llvm/Support/Error.h"
#include "llvm/bisheng/Ipo/Settings.h"

namespace bisheng::ipo {

/// Tells the passes what else is linked, and adds to \p Args what -ipoN means.
llvm::Error prepareLink(const LinkInputs &Inputs, const IpoOptions &Options,
                        llvm::SmallVectorImpl<const char *> &Args);

} // namespace bisheng::ipo

#endif // BISHENG_LLD_IPO_H
