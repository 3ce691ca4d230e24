//===- Survey.h - What a link's objects ask of it ---------------*- C++ -*-===//
//
// Build systems often give an option to the compiler alone, so the inputs say
// what the link's command line does not. Every link pays for this look at them,
// and so there is only one.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_SURVEY_H
#define BISHENG_LLD_SURVEY_H

#include "lld/bisheng/LinkInputs.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/bisheng/ProfileMatch.h"

namespace bisheng {

/// Naming this symbol draws a profile runtime into a link.
constexpr llvm::StringLiteral ProfileHook = "__llvm_profile_runtime";

bool isUpstreamProfileRuntime(llvm::StringRef Path);

class Survey {
public:
  explicit Survey(const LinkInputs &Inputs);

  bool HasCounters = false;
  bool HasCoverage = false;
  /// Bitcode whose context-sensitive counters are left to the link.
  bool WantsCounters = false;
  /// A shared library that has our signal runtime.
  bool HasProfiledLibrary = false;
  bool HasUpstreamRuntime;
  /// .ctors or .dtors, which GNU ld moves to where the C library looks today.
  bool HasOldConstructors = false;

  // Only for a link that may be for bare metal.
  bool NeedsHook = false, DefinesHook = false, CallsDump = false;

  /// Of the first input that has to do with profiling.
  llvm::Triple Target;
  std::string RiscvAbi;

  /// The -flto-jobs that the first bitcode was compiled with, or "". Not set if
  /// the link has no bitcode.
  std::optional<std::string> JobCount;

  ProfileMatch Profiles;

  bool isInstrumented() const { return HasCounters || WantsCounters; }

private:
  void add(llvm::MemoryBufferRef File, bool MayBeBareMetal);
  template <typename ELFT>
  llvm::StringRef addSections(llvm::MemoryBufferRef Object);
  llvm::StringRef addBitcode(llvm::MemoryBufferRef File);
  void addSymbols(llvm::MemoryBufferRef File);
  void findTarget(llvm::MemoryBufferRef File);
};

} // namespace bisheng

#endif // BISHENG_LLD_SURVEY_H
