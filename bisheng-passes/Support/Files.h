//===- Files.h - Whole files as strings -------------------------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_FILES_H
#define BISHENG_PASSES_SUPPORT_FILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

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

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_FILES_H
