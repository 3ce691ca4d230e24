//===- Defaults.h - Behaving as the SDK's clang 15 does ---------*- C++ -*-===//
//
// For OHOS targets, code that the SDK's compiler builds has to build unchanged,
// and its objects have to agree with ours. docs/ohos-defaults.md lists what
// that takes. Each default yields to the user's own flags.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CLANG_OHOS_DEFAULTS_H
#define BISHENG_CLANG_OHOS_DEFAULTS_H

#include "clang/Driver/Types.h"
#include "clang/bisheng/CommandLine.h"
#include "llvm/ADT/StringSet.h"

namespace llvm {
class Triple;
} // namespace llvm

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace bisheng::ohos {

/// The options that the SDK's triple-prefixed script for \p T passes.
llvm::SmallVector<const char *> optionsOfPrefixedName(const llvm::Triple &T);

/// Rewrites the flags of clang 15 that 22 does not know, or reads differently.
/// New arguments live in \p Strings. Returns a warning for each protection that
/// is now weaker than the one asked for.
llvm::SmallVector<std::string> translateFlags(CommandLine &Line,
                                              llvm::StringSet<> &Strings);

/// Edits the arguments of a -cc1 job whose input has type \p Input.
void applyCompileDefaults(const llvm::opt::ArgList &UserArgs,
                          clang::driver::types::ID Input,
                          llvm::opt::ArgStringList &JobArgs);

/// Gives \p Diags, which has had the user's -W options, clang 15's severities.
void applyWarningDefaults(clang::DiagnosticsEngine &Diags);

} // namespace bisheng::ohos

#endif // BISHENG_CLANG_OHOS_DEFAULTS_H
