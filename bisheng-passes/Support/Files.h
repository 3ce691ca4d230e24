//===- Files.h - Whole files, and lists of them -----------------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_FILES_H
#define BISHENG_PASSES_SUPPORT_FILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace bisheng {

inline llvm::Expected<std::string> readBytes(const llvm::Twine &Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  if (!File)
    return llvm::createFileError(Path, File.getError());
  return (*File)->getBuffer().str();
}

/// Replaces the file in one step.
inline llvm::Error writeBytes(const llvm::Twine &Path, llvm::StringRef Bytes) {
  return llvm::writeToOutput(Path.str(), [&](llvm::raw_ostream &OS) {
    OS << Bytes;
    return llvm::Error::success();
  });
}

/// The sorted paths of what \p Folder holds, or of all there that has \p
/// Extension. Leaves out what cannot be listed.
inline std::vector<std::string> pathsIn(const llvm::Twine &Folder,
                                        llvm::StringRef Extension = "") {
  std::vector<std::string> Paths;
  std::error_code Stopped;
  for (llvm::sys::fs::directory_iterator Entry(Folder, Stopped), End;
       !Stopped && Entry != End; Entry.increment(Stopped))
    if (Extension.empty() ||
        llvm::sys::path::extension(Entry->path()) == Extension)
      Paths.push_back(Entry->path());
  llvm::sort(Paths);
  return Paths;
}

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_FILES_H
