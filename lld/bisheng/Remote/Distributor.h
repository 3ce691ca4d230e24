//===- Distributor.h - Sends jobs to other hosts ----------------*- C++ -*-===//

#ifndef LLD_REMOTE_DISTRIBUTOR_H
#define LLD_REMOTE_DISTRIBUTOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/StringSaver.h"

namespace bisheng::remote {

/// The first arguments that make this program a distributor, or a worker.
inline constexpr llvm::StringLiteral DistributorMode = "-cc1distribute";
inline constexpr llvm::StringLiteral WorkerMode = "-cc1thinlto";

/// Adds to lld's \p Args what makes it start our distributor for \p Hosts.
void useHosts(llvm::StringRef Hosts, llvm::SmallVectorImpl<const char *> &Args,
              llvm::StringSaver &Saver);

/// Takes the arguments that follow DistributorMode, and returns an exit code.
int distribute(llvm::ArrayRef<const char *> Arguments);

} // namespace bisheng::remote

#endif // LLD_REMOTE_DISTRIBUTOR_H
