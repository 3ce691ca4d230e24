//===- BlockOptions.h - The driver's options for code layout ----*- C++ -*-===//

#ifndef BISHENG_CLANG_BLOCKOPTIONS_H
#define BISHENG_CLANG_BLOCKOPTIONS_H

#include "clang/bisheng/CommandLine.h"

namespace clang::driver {
class Command;
class Compilation;
} // namespace clang::driver

namespace bisheng {

/// Makes -fpropeller-label of -fbasic-block-sections=labels, which upstream has
/// deprecated.
void translateBlockLabels(CommandLine &Line);

/// Checks Propeller's options against \p Job, and takes upstream's options for
/// block sections on to an LTO link, as upstream does not.
void applyBlockOptions(clang::driver::Compilation &C,
                       const clang::driver::Command &Job, bool IsOurLinker,
                       const Options &Ours, llvm::opt::ArgStringList &JobArgs);

} // namespace bisheng

#endif // BISHENG_CLANG_BLOCKOPTIONS_H
