//===- ProfileRuntime.h - Adds the runtime that counters need ---*- C++ -*-===//

#ifndef BISHENG_LLD_PROFILERUNTIME_H
#define BISHENG_LLD_PROFILERUNTIME_H

#include "lld/bisheng/Scripts.h"
#include "lld/bisheng/Survey.h"
#include "llvm/bisheng/Options.h"

namespace bisheng {

/// Whether \p Path is one of the archives that these functions add or move.
bool isProfileRuntime(llvm::StringRef Path);

/// If one of \p Inputs is instrumented, replaces \p Args with a command line
/// that links the profile runtime for its target.
llvm::Error addProfileRuntime(LinkInputs &Inputs, const Survey &Found,
                              Scripts &Read, const Options &Ours,
                              llvm::SmallVector<const char *> &Args);

/// The same for a Linux link, in GNU ld's terms. Edits \p Args.
llvm::Error addProfileRuntimeForGnuLd(LinkInputs &Inputs, const Survey &Found,
                                      const Options &Ours,
                                      llvm::SmallVector<const char *> &Args);

} // namespace bisheng

#endif // BISHENG_LLD_PROFILERUNTIME_H
