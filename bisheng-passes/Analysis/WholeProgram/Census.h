//===- Census.h - Remarks on what became of each function -------*- C++ -*-===//
//
// LLVM makes functions static, folds calls, infers attributes and deletes what
// is dead, all without a remark. This looks at the module before, between and
// after those passes, and makes remarks of the differences.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_CENSUS_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_CENSUS_H

#include "bisheng-passes/Analysis/WholeProgram/Surroundings.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/ValueHandle.h"

namespace bisheng::ipo {

/// As "file:line", relative to the working folder if it is below that; or "".
std::string fileAndLine(const llvm::DiagnosticLocation &At);

class Census {
public:
  static constexpr const char *PassName = "bisheng-ipo";

  static bool isWanted(const llvm::LLVMContext &Context);

  /// \p Source is about to be linked in, less what nothing refers to.
  void noteFile(const llvm::Module &Source);

  /// \p Around is null in a compile.
  void begin(llvm::Module &M, Surroundings *Around);
  void afterConstantPropagation(const llvm::Module &M);
  void end(const llvm::Module &M);

private:
  struct Routine {
    llvm::DiagnosticLocation At;
    std::string File, Memory, Attributes;
    bool WasExternal = false;
  };
  /// A call or an argument, which may turn into a constant.
  struct Watched {
    llvm::WeakTrackingVH Now;
    std::string Holder, Callee;
    unsigned Argument;
    llvm::DiagnosticLocation At;
  };

  void remarkOnWholeProgram(const llvm::Module &M, Surroundings *Around) const;
  void noteAttributes(const llvm::Module &M);

  unsigned Files = 0;
  llvm::MapVector<std::string, Routine, llvm::StringMap<unsigned>> Routines;
  std::vector<Watched> Values;
};

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_CENSUS_H
