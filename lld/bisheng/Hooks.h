//===- Hooks.h - What our patches to lld call -------------------*- C++ -*-===//

#ifndef BISHENG_LLD_HOOKS_H
#define BISHENG_LLD_HOOKS_H

#include "llvm/Support/Caching.h"
#include "llvm/Support/MemoryBufferRef.h"
#include <optional>

namespace llvm::lto {
struct Config;
struct ThinBackend;
} // namespace llvm::lto

namespace bisheng {

/// The script of this name that we may add to a link.
std::optional<llvm::MemoryBufferRef> builtInScript(llvm::StringRef Name);

/// What lld is to take for the content of \p File, which it has just read.
llvm::MemoryBufferRef editInput(llvm::MemoryBufferRef File);

/// Called with each symbol of an ordering file that the link has.
void noteOrderedSymbol(llvm::StringRef Name);

/// Called once lld has read all the inputs, if some are bitcode. Returns the
/// cache to use in place of \p Cache.
llvm::FileCache prepareToRunLTO(const llvm::FileCache &Cache);

namespace remote {

/// With -flto-hosts, has \p Backend leave the link's facts for our distributor,
/// or makes it a local one if \p Config cannot be sent.
void checkConfig(const llvm::lto::Config &Config,
                 llvm::lto::ThinBackend &Backend);

} // namespace remote
} // namespace bisheng

#endif // BISHENG_LLD_HOOKS_H
