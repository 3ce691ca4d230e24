//===- BuildFolder.h - What the compiles of one build share -----*- C++ -*-===//
//
// The folder ".iclang" at the top of a build holds the checks of edited
// headers, the ledger of the caches' sizes, and the notices that were given.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_BUILDFOLDER_H
#define BISHENG_ICLANG_BUILDFOLDER_H

#include "iclang/Frontend/Frontend.h"

namespace bisheng::iclang {

class BuildFolder {
public:
  /// That of the object \p Output: the nearest folder above it that CMake or
  /// Ninja has marked, or else the current one if that is above it,
  /// or else its own.
  explicit BuildFolder(llvm::StringRef Output);

  /// Whether no compile of this build has had \p Notice before.
  bool isFirstTime(llvm::StringRef Notice) const;

  /// The check of a header, which one compile makes for all that have the same
  /// \p Options.
  HeaderCheck checkOf(const Job &J, Hash Options, llvm::StringRef Header) const;

  /// Notes that the cache of the object has just been used, and deletes the
  /// least recently used ones while all together take too much room.
  void limitSize() const;

private:
  std::string path(const llvm::Twine &Name) const {
    return (Shared + "/" + Name).str();
  }

  std::string Output, Shared;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_BUILDFOLDER_H
