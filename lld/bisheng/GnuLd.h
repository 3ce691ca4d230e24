//===- GnuLd.h - Links that were written for GNU ld -------------*- C++ -*-===//
//
// Where stock Clang would run GNU ld, the driver names it with --gnu-ld. lld
// tries the link first, with GNU ld's defaults. No list could hold all that lld
// refuses in options, scripts and objects, so GNU ld gets whatever it does.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_GNULD_H
#define BISHENG_LLD_GNULD_H

#include "lld/bisheng/Attempt.h"
#include "lld/bisheng/Survey.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/bisheng/Options.h"

namespace bisheng::gnu {

/// \p Args, with GNU ld's defaults and without its options that change no
/// output.
llvm::SmallVector<const char *> translate(llvm::ArrayRef<const char *> Args,
                                          llvm::BumpPtrAllocator &Strings);

/// What the hooks of SymbolHooks.h need of the command line.
struct Request {
  llvm::StringSet<> Wrapped;
  /// A -z option says whether the stack is executable.
  bool SetsStack;
  bool WarnsOfStack;
};
void noteRequest(const LinkInputs &Inputs);
/// Null unless this process's link was written for GNU ld.
const Request *requestOfLink();

/// After this warning, GNU ld gets the link if it can do it.
void warnOfDifference(const llvm::Twine &WhatLldDoes);

/// Warns of inputs that lld would take in silence, with another meaning.
void checkInputs(const LinkInputs &Inputs, const Survey &Found);

/// Whether lld refused the link, or said that it did not understand a part.
bool isNeededAfter(const Attempt &ByLld);

/// Whether lld stopped at an option, so that its messages say little.
bool stoppedAtOption(const Attempt &ByLld);

/// Runs the GNU ld that \p Ours names, and returns its exit code.
int link(llvm::ArrayRef<const char *> Args, const Options &Ours);

} // namespace bisheng::gnu

#endif // BISHENG_LLD_GNULD_H
