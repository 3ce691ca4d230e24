//===- Pipeline.h - Where the whole-program passes sit ----------*- C++ -*-===//

#ifndef BISHENG_LLVM_IPO_PIPELINE_H
#define BISHENG_LLVM_IPO_PIPELINE_H

#include "bisheng-passes/Analysis/WholeProgram/Records.h"
#include "bisheng-passes/Analysis/WholeProgram/Surroundings.h"
#include "llvm/IR/PassManager.h"
#include "llvm/bisheng/Ipo/Settings.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace bisheng::ipo {

/// What this process's compile or link has for the passes. Like
/// pipelineSettings(), it cannot be handed down.
struct Job {
  IpoOptions Options;
  /// From the front end.
  std::vector<Record> Records;
  /// Whether Clang's type tests are there for the user's own options.
  bool KeepsTypeTests = false;
  /// Whether LeakSanitizer, which leaves no trace in the IR, will run.
  bool ChecksLeaks = false;
  /// From the linker.
  std::unique_ptr<Surroundings> Around;
};

Job &thisJob();

void addPasses(llvm::PassBuilder &PB);

/// Called with each module as a full LTO link takes it in.
void noteLinkedModule(llvm::Module &Source);

} // namespace bisheng::ipo

#endif // BISHENG_LLVM_IPO_PIPELINE_H
