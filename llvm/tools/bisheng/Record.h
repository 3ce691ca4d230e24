//===- Record.h - What an install wrote and set aside ---------------------===//
//
// The record is kept inside the installed tree, so the two move as one.

#ifndef BISHENG_LLVM_TOOLS_BISHENG_RECORD_H
#define BISHENG_LLVM_TOOLS_BISHENG_RECORD_H

#include "llvm/tools/bisheng/Files.h"
#include <map>
#include <optional>

namespace bisheng {

struct Record {
  static constexpr const char *FileName = "bisheng-install.json";
  /// From a path in the tree to its fingerprint.
  using Fingerprints = std::map<std::string, std::string>;

  /// The name that the tree was installed under. A copy may have another.
  std::string Folder;
  /// The sibling that holds what was here before. Empty if nothing was.
  std::string Backup;
  /// The version of the SDK that SdkFiles came from.
  std::string SdkVersion;
  Fingerprints OurFiles;
  Fingerprints SdkFiles;

  /// Nothing if Tree has no record; an error if we cannot understand it.
  static llvm::Expected<std::optional<Record>> read(const Path &Tree);
  llvm::Error write(const Path &Tree) const;

  Fingerprints allFiles() const;
  /// Whether File is a part of our toolchain, and as we wrote it in Tree.
  bool isOurs(const Path &Tree, const Path &File) const;
};

} // namespace bisheng

#endif
