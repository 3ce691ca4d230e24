//===- Project.h - The builds that `bisheng optimize` compares ------------===//
//
// A project has one build tree, which is rebuilt for each variant. A copy of
// each variant's programs and libraries is kept, and put back in the tree to be
// run. So the variants can be timed in turn, by one command.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_BUILDS_PROJECT_H
#define BISHENG_LLVM_TOOLS_BISHENG_BUILDS_PROJECT_H

#include "llvm/tools/bisheng/Process.h"

namespace bisheng {

/// Labelled has the code of a build with the profile alone.
enum class Variant { Instrumented, Plain, Labelled, Final };

/// All its paths are absolute.
class Project {
public:
  Path Home;
  /// Where the user gave the command.
  Path Here;
  /// CMake's build folder. It holds our files for any other build too.
  Path Output;
  /// Empty unless CMake builds it.
  Path CMakeSource;
  std::vector<std::string> CMakeArguments;
  std::string BuildCommand, CleanCommand;

  Path work() const { return Output / "bisheng-optimize"; }
  Path profiles() const { return work() / "profile"; }
  Path log() const { return work() / "log"; }
  bool usesCMake() const { return !CMakeSource.empty(); }
  /// The folder under which the build makes its programs.
  const Path &tree() const { return usesCMake() ? Output : Here; }

  /// Builds \p Which and keeps its binaries. An interrupted build with the same
  /// \p Key goes on, and any other starts clean.
  llvm::Error build(Variant Which, const std::string &Key) const;

  /// The binaries of \p Which, relative to tree().
  llvm::Expected<std::vector<Path>> binaries(Variant Which) const;

  /// Puts the binaries of \p Which in the tree, and returns how to run the
  /// user's \p Command on them.
  llvm::Expected<Process> prepare(Variant Which,
                                  const std::string &Command) const;

private:
  Path copies(Variant Which) const;
  Variables environment(Variant Which) const;
  llvm::Error configure(Variant Which) const;
  llvm::Error clean(bool MayFail) const;
  llvm::Error keepBinaries(Variant Which, const Path &Stamp) const;
  llvm::Error restore(Variant Which) const;
};

} // namespace bisheng

#endif
