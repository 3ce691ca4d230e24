//===- Pipeline.h - Where our passes sit in each pipeline -------*- C++ -*-===//

#ifndef BISHENG_LLVM_PIPELINE_H
#define BISHENG_LLVM_PIPELINE_H

#include "bisheng-passes/Support/InlineLimits.h"
#include "bisheng-passes/Support/Switches.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/PassManager.h"
#include "llvm/bisheng/LinkPlan.h"

namespace llvm {
class OptimizationLevel;
class PassBuilder;
} // namespace llvm

namespace bisheng {

/// What a compile leaves in the IR, so that a link has no need of it.
struct CompileSettings {
  bool KeepPointerOverflowChecks = false;
  /// Whether loops may test the size of values that may be secret.
  bool AllowsValueGuards = false;
  /// Whether the language reserves the names of C99's library.
  bool ReservesC99Names = false;
  /// Whether the source included a header of glibc's.
  bool IncludesGlibc = false;
  /// Whether the compile instruments, or uses what such a compile counted.
  bool HasProfile = false;
  /// The value of -flto-jobs.
  std::string JobCount;
  /// The symbols of -fno-bisheng-in.
  llvm::StringSet<> PlainFunctions;
};

/// As extendPipelines(), for a compile.
void extendCompile(llvm::PassBuilder &PB, const CompileSettings &Compile);

/// What a compile or a link asks of the pipelines that it builds.
struct PipelineSettings {
  /// Turned off in every function, on top of the function's own switches.
  TransformationSet Off;
  /// Those that are given replace the function's own.
  InlineLimits Inlining;
  /// Whether a compile inlines by benefit, as an LTO link always does.
  bool InlinesByBenefit = false;
  /// Whether another compile inlines hot calls past LLVM's thresholds.
  bool InlinesHotCalls = false;
  /// The counts that a compile for ELF uses.
  std::string ProfilePath;
  bool AddsProbes = false;
  LinkPlan Link;

  /// What a ThinLTO job on another host is sent, for pack() and unpack().
  auto fields() { return std::tie(Off, Inlining, Link); }

  /// Stands for these settings and this build of the toolchain in a cache key.
  std::string cacheKey() const;
};

/// The settings of this process. A patch cannot add a member to upstream's
/// options, so they cannot be handed down.
PipelineSettings &pipelineSettings();

bool runsOurPasses(const llvm::OptimizationLevel &Level);

/// Tells this build of the toolchain from any other.
std::string buildId();

/// Under -bisheng-verify, stops the program if \p Pass has left bad IR.
void verifyAfter(llvm::StringRef Pass, const llvm::Module &M);
void verifyAfter(llvm::StringRef Pass, const llvm::Function &F);

/// Runs as \p PassT does, and then calls verifyAfter().
template <typename PassT> struct Verified : PassT {
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM) {
    llvm::PreservedAnalyses PA = PassT::run(M, MAM);
    verifyAfter(PassT::name(), M);
    return PA;
  }
};

} // namespace bisheng

#endif // BISHENG_LLVM_PIPELINE_H
