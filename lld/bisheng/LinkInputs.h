//===- LinkInputs.h - What a link's command line names ----------*- C++ -*-===//

#ifndef BISHENG_LLD_LINKINPUTS_H
#define BISHENG_LLD_LINKINPUTS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/StringSaver.h"

namespace bisheng {

/// The name of the option \p Argument, or "" if it is none.
llvm::StringRef withoutDashes(llvm::StringRef Argument);

/// Returns false if a file cannot be read, which lld is left to report.
bool expandResponseFiles(llvm::SmallVectorImpl<const char *> &Args,
                         llvm::BumpPtrAllocator &Strings);

/// Whether \p Path is a start-up file or a library of the system's.
bool isSystemFile(llvm::StringRef Path);

/// A look at an ELF link before lld, which keeps its own view private. What is
/// missing or damaged is passed over, for lld to report.
class LinkInputs {
public:
  LinkInputs(llvm::ArrayRef<const char *> Argv,
             llvm::BumpPtrAllocator &Strings);

  /// The command line, with its response files expanded.
  llvm::SmallVector<const char *> Args;
  /// The files that are named, or that -l finds, each once.
  llvm::SmallVector<std::string> Files;
  /// The words of Args that name a file.
  struct Place {
    size_t Index, Count;
    std::string Path;
  };
  /// In order, and as often as a file is named.
  std::vector<Place> Places;
  /// Those of -T, and the inputs that are named like scripts.
  llvm::SmallVector<std::string> Scripts;
  /// The value of --symbol-ordering-file.
  llvm::StringRef SymbolOrder;
  /// The values of -z, in order.
  llvm::SmallVector<llvm::StringRef> Keywords;
  /// The values of --wrap.
  llvm::SmallVector<llvm::StringRef> Wrapped;
  llvm::StringSaver Saver;

  /// Whether one of \p Names is given, after one dash or two.
  bool hasOption(llvm::ArrayRef<llvm::StringRef> Names) const;

  bool isRelocatable() const { return hasOption({"r", "i", "relocatable"}); }

  /// Looks here, and then in the -L folders. Returns "" if it is in none.
  std::string findScript(llvm::StringRef Name) const;

private:
  std::string findInFolders(llvm::ArrayRef<std::string> Names) const;

  llvm::SmallVector<std::string> Folders;
};

} // namespace bisheng

#endif // BISHENG_LLD_LINKINPUTS_H
