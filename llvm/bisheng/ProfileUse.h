//===- ProfileUse.h - Links that survive a change of profile ----*- C++ -*-===//

#ifndef BISHENG_LLVM_PROFILEUSE_H
#define BISHENG_LLVM_PROFILEUSE_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
namespace lto {
struct Config;
} // namespace lto
} // namespace llvm

namespace bisheng {

/// Gives two modules that are to be joined the same profile summary, as
/// upstream demands.
llvm::Error agreeOnProfiles(llvm::Module &Into, llvm::Module &From,
                            bool IsImport);

/// Keeps a stale profile from failing the link, and a new one from being missed
/// by the link's cache.
void allowForNewProfiles(llvm::lto::Config &Config);

} // namespace bisheng

#endif // BISHENG_LLVM_PROFILEUSE_H
