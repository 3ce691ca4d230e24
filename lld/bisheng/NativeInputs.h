//===- NativeInputs.h - Compiles a link's bitcode for GNU ld ----*- C++ -*-===//
//
// Each step is a relocatable link by our own linker, so it has our passes and
// assumes nothing of how GNU ld will resolve symbols. The loose objects are
// optimized together. An archive's members are compiled one by one, for GNU ld
// to choose among.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_NATIVEINPUTS_H
#define BISHENG_LLD_NATIVEINPUTS_H

#include "lld/bisheng/Survey.h"
#include "llvm/bisheng/Options.h"

namespace bisheng {

class NativeInputs {
public:
  NativeInputs(LinkInputs &Inputs, const Survey &Found, const Options &Ours)
      : Inputs(Inputs), Found(Found), Ours(Ours) {}
  NativeInputs(const NativeInputs &) = delete;
  ~NativeInputs();

  /// Returns the command line with native files in place of bitcode, and
  /// without LTO's options. The files last as long as this object.
  llvm::Expected<llvm::SmallVector<const char *>> compile();

  /// A path that ends in \p Name, for a file that lasts as long.
  llvm::Expected<std::string> newPath(llvm::StringRef Name);

private:
  void takeOptions();
  llvm::Expected<std::string> compileObjects(llvm::ArrayRef<std::string> Paths);
  llvm::Expected<std::string> compileArchive(llvm::StringRef Path);

  LinkInputs &Inputs;
  const Survey &Found;
  const Options &Ours;
  /// The command line, with null for each word that has gone.
  llvm::SmallVector<const char *> Line;
  llvm::SmallVector<llvm::StringRef> LtoOptions;
  llvm::SmallString<128> Folder;
  unsigned PathCount = 0;
};

} // namespace bisheng

#endif // BISHENG_LLD_NATIVEINPUTS_H
