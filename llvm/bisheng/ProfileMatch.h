//===- ProfileMatch.h - How well a profile fits a program -------*- C++ -*-===//
//
// One file cannot tell: a profile knows nothing of a file that training never
// linked. So each compile leaves a record, and the link sums them up in a note.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_PROFILEMATCH_H
#define BISHENG_LLVM_PROFILEMATCH_H

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/PassManager.h"
#include <map>

namespace bisheng {

/// Names the record's section, which no program gets, and its variable.
constexpr llvm::StringLiteral ProfileRecordName = ".bisheng.profile";

/// Runs once the profile has been applied, and before the inliner.
struct RecordProfileMatchPass : llvm::PassInfoMixin<RecordProfileMatchPass> {
  std::string ProfilePath;

  static llvm::StringRef name() { return "bisheng-record-profile-match"; }
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &) const;
};

class ProfileMatch {
public:
  /// Takes the section of an object. What it cannot read is passed over.
  void add(llvm::StringRef Records);

  /// One for each profile that fits badly.
  std::vector<std::string> notes() const;

private:
  struct Function {
    char State = 0;
    uint64_t Counts = 0;
  };
  struct Profile {
    uint64_t Counts = 0;
    llvm::StringMap<Function> Functions;

    std::string describeMisfit() const;
  };

  std::map<std::string, Profile> Profiles;
};

} // namespace bisheng

#endif // BISHENG_LLVM_PROFILEMATCH_H
