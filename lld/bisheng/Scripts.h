//===- Scripts.h - Linker scripts, as lld is to read them -------*- C++ -*-===//
//
// The edits are made in memory, and add no line, so lld's messages still point
// into the user's file.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_SCRIPTS_H
#define BISHENG_LLD_SCRIPTS_H

#include "lld/bisheng/LinkInputs.h"
#include "llvm/Support/Error.h"
#include <deque>

namespace bisheng {

class Scripts {
public:
  /// Reads the scripts of -T, and those that they include.
  void load(const LinkInputs &Inputs);

  /// Says in other words what GNU ld's ALIGN_WITH_INPUT does, which lld lacks.
  void replaceAlignWithInput();

  /// The same for the way in which picolibc's scripts make room for .tbss.
  void replaceStepOverTbss();

  /// Puts the profile's sections that the scripts do not place among those that
  /// start-up code initializes. The error shows the lines to add by hand.
  llvm::Error placeProfileSections();

  /// A script that names \p Symbol or the section of its own, or "".
  std::string pathNaming(llvm::StringRef Symbol) const;

  /// What lld is to read in place of \p File.
  llvm::MemoryBufferRef edited(llvm::MemoryBufferRef File) const;

private:
  struct Script {
    std::string Path, Original, Text;
    /// Parts of Text, until that is edited.
    llvm::SmallVector<llvm::StringRef, 0> Words;

    void split();
    void insert(const char *Where, llvm::StringRef Addition);
  };

  void load(const std::string &Path, const LinkInputs &Inputs);
  bool hasWord(llvm::function_ref<bool(llvm::StringRef)> Matches) const;
  bool insertAfter(llvm::StringRef Section, llvm::StringRef Lines);

  std::deque<Script> All;
};

/// Those of this process's link. lld reads them out of our sight, so they
/// cannot be handed down.
Scripts &scriptsOfLink();

} // namespace bisheng

#endif // BISHENG_LLD_SCRIPTS_H
