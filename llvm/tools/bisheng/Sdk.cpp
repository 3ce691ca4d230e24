//===- Sdk.cpp - The layout of an SDK -------------------------------------===//

#include "llvm/tools/bisheng/Sdk.h"
#include "host/Host.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/VersionTuple.h"

using namespace llvm;

namespace bisheng {

static constexpr const char *PackageFile = "oh-uni-package.json";

static Expected<std::string> readVersion(const Path &Native) {
  Path File = Native / PackageFile;
  auto Buffer = readFile(File);
  if (!Buffer)
    return Buffer.takeError();
  Expected<json::Value> Package = json::parse((*Buffer)->getBuffer());
  if (!Package)
    return failure("{0} is not JSON in UTF-8 without a byte order mark: {1}",
                   File, toString(Package.takeError()));
  json::Path::Root Root;
  json::ObjectMapper Fields(*Package, Root);
  std::string Version;
  if (!Fields || !Fields.map("version", Version))
    return failure("{0} gives no version", File);
  return Version;
}

/// The highest version that names a folder in Parent which is Wanted, or "".
static std::string newestIn(const Path &Parent,
                            function_ref<bool(const Path &)> Wanted) {
  std::string Best;
  VersionTuple Newest;
  std::error_code EC;
  for (std::filesystem::directory_iterator Entry(Parent, EC), End;
       !EC && Entry != End; Entry.increment(EC)) {
    std::string Name = Entry->path().filename().string();
    if (VersionTuple Version;
        !Version.tryParse(Name) && Version > Newest && Wanted(Entry->path())) {
      Newest = Version;
      Best = Name;
    }
  }
  return Best;
}

Expected<Sdk> Sdk::find(const Path &Folder) {
  std::error_code EC;
  Path Start = std::filesystem::canonical(Folder, EC);
  if (EC)
    return checked(EC, "open the SDK", Folder);
  // OpenHarmony's Sdk/ has a folder for each API level.
  std::string NewestLevel =
      "./" +
      newestIn(Start,
               [](const Path &Level) {
                 return isFile(Level / "native" / PackageFile);
               }) +
      "/native";
  for (const char *Way :
       {".", "native", "openharmony/native", "default/openharmony/native",
        "sdk/default/openharmony/native", "linux/native", "windows/native",
        NewestLevel.c_str(), "../openharmony/native",
        "../../openharmony/native"}) {
    Path Native = (Start / Way / PackageFile).lexically_normal().parent_path();
    if (!isFile(Native / PackageFile) || !isFolder(Native / "sysroot"))
      continue;
    // Only a part of an SDK leads up to the rest of it.
    if (StringRef(Way).starts_with("..") && Start.filename() != "hms" &&
        Start.parent_path().filename() != "hms")
      continue;
    Expected<std::string> Version = readVersion(Native);
    if (!Version)
      return Version.takeError();
    Sdk Found{Native, *Version, Slot(Native / "llvm", *Version), std::nullopt};
    Path Hms = Native.parent_path().parent_path() / "hms/native";
    if (isFolder(Hms))
      Found.BiSheng.emplace(Hms / "BiSheng", *Version);
    return Found;
  }
  return failure("{0} is not a HarmonyOS or OpenHarmony SDK: expected a folder "
                 "such as default/openharmony/native or native, with {1} and "
                 "sysroot in it",
                 Folder, PackageFile);
}

std::vector<Slot> Sdk::slots() const {
  if (BiSheng)
    return {*BiSheng, Llvm};
  return {Llvm};
}

/// The processor that an ELF file is for, or nothing for any other file.
static std::optional<std::string> elfMachine(const Path &File) {
  auto Buffer = expectedToOptional(readFile(File));
  StringRef Bytes = Buffer ? (*Buffer)->getBuffer() : "";
  if (!Bytes.starts_with(ELF::ElfMagic))
    return std::nullopt;
  return Bytes.substr(offsetof(ELF::Elf64_Ehdr, e_machine), 2).str();
}

/// The system that the tools in Bin are for, if it is not this one.
static std::optional<StringRef> foreignHost(const Path &Bin) {
  if (isFile(Bin / "clang.exe"))
    return host::IsWindows ? std::nullopt : std::optional<StringRef>("Windows");
  for (const char *Name : {"clang", "ld.lld"}) {
    file_magic Magic;
    if (identify_magic((Bin / Name).string(), Magic))
      continue;
    if (Magic == file_magic::macho_executable ||
        Magic == file_magic::macho_universal_binary)
      return "macOS";
    auto Machine = elfMachine(Bin / Name);
    if (Machine && Machine != elfMachine(host::runningProgram()))
      return host::IsWindows ? "Linux" : "another processor";
  }
  return std::nullopt;
}

Expected<Path> Sdk::toolchain() const {
  Path Folder = Llvm.path();
  if (!isPresent(Folder))
    Folder = Llvm.latestBackup().value_or(Folder);
  if (!isFolder(Folder / "bin"))
    return failure("the SDK has no compiler in {0}: install the SDK again",
                   Llvm.path());
  if (std::optional<StringRef> Host = foreignHost(Folder / "bin"))
    return failure("{0} is an SDK for {1}: use the SDK for this {2} host",
                   Native, *Host, host::Name);
  // Our own lib/clang/<version> has no such runtimes.
  std::string Release = newestIn(Folder / "lib/clang", [](const Path &Each) {
    return isFolder(Each / "lib/aarch64-linux-ohos");
  });
  if (!Release.empty() && StringRef(Release).split('.').first != "15")
    return failure(
        "the SDK in {0} has LLVM {1}, and this toolchain keeps to the "
        "ABI of LLVM 15: its code would not agree with the SDK's",
        Native, Release);
  return Folder;
}

Error Sdk::lock() const {
  std::error_code EC = host::lockFolder(Native.string());
  if (EC == std::errc::operation_would_block)
    return failure("another bisheng is working on {0}: wait for it to finish",
                   Native);
  return checked(EC, "lock", Native);
}

} // namespace bisheng
