//===- TreePlan.h - The SDK's toolchain with ours laid over it ------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_TREEPLAN_H
#define BISHENG_LLVM_TOOLS_BISHENG_TREEPLAN_H

#include "llvm/tools/bisheng/Record.h"

namespace bisheng {

class TreePlan {
public:
  /// SdkToolchain may be a tree of ours, of which only the SDK's part is taken.
  static llvm::Expected<TreePlan> make(const Path &SdkToolchain,
                                       const Path &Package);

  /// Creates Tree, showing progress, and returns the files that it wrote.
  llvm::Expected<Record> write(const Path &Tree) const;

private:
  struct Entry {
    enum class Kind : uint8_t { Folder, File, Link };
    Kind What;
    /// The file to copy, or the link's target.
    Path Source;
    uint64_t Size;
    bool Ours;
  };

  llvm::Error addSdk(const Path &Root);
  llvm::Error addPackage(const Path &Root);
  llvm::Error add(const Path &Root, const Path &Name, bool Ours);
  /// Returns the fingerprint.
  static llvm::Expected<std::string> write(const Entry &E, const Path &To);

  std::map<Path, Entry> Entries;
};

} // namespace bisheng

#endif
