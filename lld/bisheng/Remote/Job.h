//===- Job.h - One ThinLTO job, with all that it needs ----------*- C++ -*-===//
//
// A job travels as one line of text, and so does its answer. The worker needs
// no file of the link's, and leaves none behind.
//
//===----------------------------------------------------------------------===//

#ifndef LLD_REMOTE_JOB_H
#define LLD_REMOTE_JOB_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <vector>

namespace llvm {
class ModuleSummaryIndex;
namespace lto {
struct Config;
} // namespace lto
} // namespace llvm

namespace bisheng::remote {

/// Packs \p Config, with the profiles that it names.
llvm::Expected<std::string> describeLink(const llvm::lto::Config &Config);

/// The symbols that the output itself defines for good. A job's own index says
/// so only of those that it imports, and code reaches the others more slowly.
std::vector<uint64_t> localSymbolsIn(const llvm::ModuleSummaryIndex &Index);

/// What in \p Config keeps its jobs on this host, or nothing.
llvm::StringRef obstacleIn(const llvm::lto::Config &Config);

/// The path by which this process and its children open \p Descriptor's file.
std::string pathOf(int Descriptor);

struct File {
  std::string Name;
  std::string Bytes;
  auto fields() { return std::tie(Name, Bytes); }
};

/// What all the jobs of a link share.
struct LinkFacts {
  /// From describeLink().
  std::string Config;
  /// The packed pipelineSettings().
  std::string Settings;
  /// From localSymbolsIn().
  std::vector<uint64_t> LocalSymbols;
  auto fields() { return std::tie(Config, Settings, LocalSymbols); }
};

struct Job {
  unsigned Number = 0;
  LinkFacts Link;
  std::string Index;
  /// The one to compile, then those that it imports from.
  std::vector<File> Modules;
  auto fields() { return std::tie(Number, Link, Index, Modules); }
};

struct Answer {
  unsigned Number = 0;
  bool Failed = false;
  bool Warned = false;
  /// As lld would have printed them, on standard error and standard output.
  std::string Diagnostics;
  std::string Remarks;
  std::string Object;
  auto fields() {
    return std::tie(Number, Failed, Warned, Diagnostics, Remarks, Object);
  }
};

/// Any number of threads may run jobs, all of one link.
Answer run(const Job &Work);

/// A line that only this build of the toolchain opens, and only undamaged.
std::string seal(llvm::StringRef Bytes);
std::optional<std::string> unseal(llvm::StringRef Line);

/// Answers the jobs on standard input.
int serve();

} // namespace bisheng::remote

#endif // LLD_REMOTE_JOB_H
