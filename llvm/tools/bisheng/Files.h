//===- Files.h - File operations whose errors name the file ---------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_FILES_H
#define BISHENG_LLVM_TOOLS_BISHENG_FILES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

template <> struct llvm::format_provider<std::filesystem::path> {
  static void format(const std::filesystem::path &P, raw_ostream &OS,
                     StringRef /*Style*/) {
    OS << P.string();
  }
};

namespace bisheng {

using Path = std::filesystem::path;

template <typename... Ts>
llvm::Error failure(const char *Format, const Ts &...Values) {
  return llvm::createStringError(llvm::formatv(Format, Values...).str());
}

/// Success, or "cannot <Action> <File>: <cause>".
llvm::Error checked(std::error_code EC, llvm::StringRef Action,
                    const Path &File);

/// Whether anything has this name, be it a dangling link.
bool isPresent(const Path &P);
bool isLink(const Path &P);
bool isFolder(const Path &P);
bool isFile(const Path &P);

/// The first of Wanted, Wanted-2, Wanted-3... that is not present.
Path unusedName(const Path &Wanted);
/// The name before that one, if Wanted is present.
std::optional<Path> lastUsedName(const Path &Wanted);

/// Everything under Root, relative to it, each folder before its contents.
/// Links are not followed.
llvm::Expected<std::vector<Path>> listTree(const Path &Root);

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(const Path &File);
llvm::Error writeNewFile(const Path &File, llvm::StringRef Contents,
                         unsigned Mode = 0666);

/// Each writes File in one step, and makes the folders on the way.
llvm::Error replaceFile(const Path &File, llvm::StringRef Contents,
                        const Path &PermissionsOf = {});
llvm::Error replaceWithCopy(const Path &File, const Path &Original);

llvm::Error makeFolder(const Path &Folder);
/// Gives Work a new folder, and removes it afterwards.
llvm::Error
withScratchFolder(llvm::function_ref<llvm::Error(const Path &)> Work);

/// Renames From, provided that To is not present.
llvm::Error renameToNew(const Path &From, const Path &To);
llvm::Error removeTree(const Path &Root);
/// Leaves anything but an empty folder as it is.
llvm::Error removeIfEmpty(const Path &P);

/// Waits until all that was written under Folder is on the disk.
llvm::Error flushFileSystem(const Path &Folder);

/// Fingerprints tell whether a file or link is still the one that we wrote.
/// They are stored in SDKs, so their form must not change.
std::string fingerprintOfContents(llvm::StringRef Contents);
std::string fingerprintOfLink(const Path &Target);
/// Empty for a folder, and for anything that cannot be read.
std::string fingerprint(const Path &P);

} // namespace bisheng

#endif
