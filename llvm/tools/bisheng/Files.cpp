//===- Files.cpp - File operations whose errors name the file -------------===//

#include "llvm/tools/bisheng/Files.h"
#include "host/Host.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"
#include <algorithm>

using namespace llvm;
namespace stdfs = std::filesystem;

namespace bisheng {

/// Windows denies a change to a file that is in use, and to the folders above
/// it.
static const char *adviceOn(std::error_code EC) {
  return host::IsWindows && EC == std::errc::permission_denied
             ? ". Close the programs that use it, such as DevEco Studio and "
               "its builds, and try again, as an administrator if it is under "
               "Program Files"
             : "";
}

Error checked(std::error_code EC, StringRef Action, const Path &File) {
  if (!EC)
    return Error::success();
  return failure("cannot {0} {1}: {2}{3}", Action, File, EC.message(),
                 adviceOn(EC));
}

bool isPresent(const Path &P) {
  std::error_code Ignored;
  return stdfs::exists(stdfs::symlink_status(P, Ignored));
}

bool isLink(const Path &P) { return host::isLink(P.string()); }
bool isFolder(const Path &P) { return sys::fs::is_directory(P.string()); }
bool isFile(const Path &P) { return sys::fs::is_regular_file(P.string()); }

static Path numbered(const Path &Name, unsigned Number) {
  return Number == 1 ? Name : Path(formatv("{0}-{1}", Name, Number).str());
}

static unsigned countUsedNames(const Path &Wanted) {
  unsigned Count = 0;
  while (isPresent(numbered(Wanted, Count + 1)))
    ++Count;
  return Count;
}

Path unusedName(const Path &Wanted) {
  return numbered(Wanted, countUsedNames(Wanted) + 1);
}

std::optional<Path> lastUsedName(const Path &Wanted) {
  if (unsigned Count = countUsedNames(Wanted))
    return numbered(Wanted, Count);
  return std::nullopt;
}

Expected<std::vector<Path>> listTree(const Path &Root) {
  std::vector<Path> Entries;
  std::error_code EC;
  Path Last = Root;
  for (stdfs::recursive_directory_iterator It(Root, EC), End; !EC && It != End;
       It.increment(EC)) {
    Last = It->path();
    // MinGW's library takes a link to a folder for the folder.
    if (host::IsWindows && isLink(Last))
      It.disable_recursion_pending();
    Entries.push_back(Last.lexically_relative(Root));
  }
  if (EC)
    return checked(EC, "list", Last);
  std::sort(Entries.begin(), Entries.end());
  return Entries;
}

Expected<std::unique_ptr<MemoryBuffer>> readFile(const Path &File) {
  auto Buffer = MemoryBuffer::getFile(File.string(), /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!Buffer)
    return checked(Buffer.getError(), "read", File);
  return std::move(*Buffer);
}

Error writeNewFile(const Path &File, StringRef Contents, unsigned Mode) {
  int Descriptor = -1;
  if (std::error_code EC = sys::fs::openFileForWrite(File.string(), Descriptor,
                                                     sys::fs::CD_CreateNew,
                                                     sys::fs::OF_None, Mode))
    return checked(EC, "create", File);
  raw_fd_ostream Stream(Descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  Stream << Contents;
  Stream.close();
  std::error_code EC = Stream.error();
  Stream.clear_error();
  return checked(EC, "write", File);
}

Error replaceFile(const Path &File, StringRef Contents,
                  const Path &PermissionsOf) {
  if (Error E = File.has_parent_path() ? makeFolder(File.parent_path())
                                       : Error::success())
    return E;
  Path Draft = unusedName(File.string() + ".draft");
  Error E = writeNewFile(Draft, Contents,
                         PermissionsOf.empty() ? 0666 : sys::fs::owner_read);
  if (!E && !PermissionsOf.empty()) {
    ErrorOr<sys::fs::perms> Mode =
        sys::fs::getPermissions(PermissionsOf.string());
    E = checked(Mode ? sys::fs::setPermissions(Draft.string(), *Mode)
                     : Mode.getError(),
                "write", File);
  }
  if (!E)
    E = checked(sys::fs::rename(Draft.string(), File.string()), "write", File);
  return E ? joinErrors(std::move(E), removeTree(Draft)) : std::move(E);
}

Error replaceWithCopy(const Path &File, const Path &Original) {
  auto Buffer = readFile(Original);
  return Buffer ? replaceFile(File, (*Buffer)->getBuffer(), Original)
                : Buffer.takeError();
}

Error makeFolder(const Path &Folder) {
  return checked(sys::fs::create_directories(Folder.string()), "create",
                 Folder);
}

Error withScratchFolder(function_ref<Error(const Path &)> Work) {
  SmallString<128> Folder;
  if (std::error_code EC = sys::fs::createUniqueDirectory("bisheng", Folder))
    return checked(EC, "create", Folder.c_str());
  std::error_code Ignored;
  Error E = Work(stdfs::absolute(Folder.c_str(), Ignored));
  return joinErrors(std::move(E), removeTree(Folder.c_str()));
}

Error renameToNew(const Path &From, const Path &To) {
  // Not every file system has RENAME_NOREPLACE. We move only folders and links
  // to folders, and a plain rename cannot put those over a folder's contents.
  std::error_code EC = isPresent(To)
                           ? std::make_error_code(std::errc::file_exists)
                           : host::renameFolder(From.string(), To.string());
  if (!EC)
    return Error::success();
  return failure("cannot rename {0} to {1}: {2}{3}", From, To.filename(),
                 EC.message(),
                 EC == std::errc::cross_device_link
                     ? ". In a container, install in the same layer that "
                       "unpacks the SDK, or work on a copy of it"
                     : adviceOn(EC));
}

Error removeTree(const Path &Root) {
  std::error_code EC;
  if (isLink(Root))
    stdfs::remove(Root, EC);
  else
    stdfs::remove_all(Root, EC);
  return checked(EC, "remove", Root);
}

Error removeIfEmpty(const Path &P) {
  std::error_code EC;
  if (!isLink(P) && isFolder(P) && stdfs::is_empty(P, EC))
    stdfs::remove(P, EC);
  return checked(EC, "remove", P);
}

Error flushFileSystem(const Path &Folder) {
  return checked(host::flushTree(Folder.string()), "write", Folder);
}

std::string fingerprintOfContents(StringRef Contents) {
  return formatv("file {0} {1:x-16}", Contents.size(), xxh3_64bits(Contents));
}

std::string fingerprintOfLink(const Path &Target) {
  return "link " + Target.string();
}

std::string fingerprint(const Path &P) {
  std::error_code NotALink;
  Path Target = stdfs::read_symlink(P, NotALink);
  if (!NotALink)
    return fingerprintOfLink(Target);
  if (!isFile(P))
    return "";
  auto Buffer = expectedToOptional(readFile(P));
  return Buffer ? fingerprintOfContents((*Buffer)->getBuffer()) : "";
}

} // namespace bisheng
