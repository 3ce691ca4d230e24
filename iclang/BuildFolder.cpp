//===- BuildFolder.cpp - What the compiles of one build share -------------===//

#include "iclang/BuildFolder.h"
#include "bisheng-passes/Support/Archive.h"
#include "bisheng-passes/Support/Files.h"
#include "host/Host.h"
#include "iclang/Cache.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::iclang;

static constexpr StringLiteral SharedFolder = ".iclang", CheckPrefix = "check-";

namespace {

/// A record in a file that stays locked while this exists. It is written in
/// place, under a hash, so one that an interrupt has cut reads as absent.
class LockedRecord {
public:
  explicit LockedRecord(StringRef Path) {
    std::ignore = sys::fs::create_directory(sys::path::parent_path(Path), true,
                                            sys::fs::all_all);
    if (!sys::fs::openFileForReadWrite(Path, File, sys::fs::CD_OpenAlways,
                                       sys::fs::OF_None))
      std::ignore = host::lockFile(File, host::IfLocked::Wait);
  }
  LockedRecord(const LockedRecord &) = delete;
  LockedRecord &operator=(const LockedRecord &) = delete;
  ~LockedRecord() {
    if (File >= 0)
      std::ignore = sys::Process::SafelyCloseFileDescriptor(File);
  }

  template <typename T> std::optional<T> read() const {
    SmallString<0> Bytes;
    sys::fs::file_status Status;
    T Value;
    if (sys::fs::status(File, Status) || !sys::fs::is_regular_file(Status) ||
        errorToBool(sys::fs::readNativeFileToEOF(
            sys::fs::convertFDToNativeFile(File), Bytes)) ||
        Bytes.size() < sizeof(Hash) ||
        unpack<Hash>(Bytes) != hashOf(Bytes.substr(sizeof(Hash))) ||
        !unpackInto(Value, Bytes.substr(sizeof(Hash))))
      return std::nullopt;
    return Value;
  }
  template <typename T> void write(T &Value) const {
    std::string Rest = pack(Value);
    Hash Check = hashOf(Rest);
    std::string Bytes = pack(Check) + Rest;
    if (File < 0)
      return;
    raw_fd_ostream OS(File, /*shouldClose=*/false, /*unbuffered=*/true);
    if (!OS.supportsSeeking())
      return;
    OS.seek(0);
    host::survivingFileSizeLimit([&] { OS << Bytes; });
    if (!OS.has_error())
      std::ignore = sys::fs::resize_file(File, Bytes.size());
    OS.clear_error();
  }

private:
  int File = -1;
};

/// An object and its cache.
struct CacheUsage {
  std::string Output;
  uint64_t Object = 0, Precompiled = 0, Rest = 0;

  void measure();
  auto fields() { return std::tie(Output, Object, Precompiled, Rest); }
};

} // namespace

static void forEachFile(const Twine &Folder,
                        function_ref<void(StringRef, uint64_t Size)> Visit) {
  for (const std::string &Path : pathsIn(Folder))
    if (uint64_t Size = 0; !sys::fs::file_size(Path, Size))
      Visit(Path, Size);
}

void CacheUsage::measure() {
  Object = Precompiled = Rest = 0;
  std::ignore = sys::fs::file_size(Output, Object);
  forEachFile(Cache(Output).Folder, [&](StringRef Path, uint64_t Size) {
    (Path.ends_with(Cache::PrecompiledFile) ? Precompiled : Rest) += Size;
  });
}

BuildFolder::BuildFolder(StringRef Relative) {
  SmallString<128> Object = Relative, Current;
  std::ignore = sys::fs::make_absolute(Object);
  std::ignore = sys::fs::current_path(Current);
  sys::path::remove_dots(Object, /*remove_dot_dot=*/true);
  Output = Object.str();
  StringRef Top = sys::path::parent_path(Object);
  for (StringRef Folder = Top; !Folder.empty();
       Folder = sys::path::parent_path(Folder)) {
    bool IsMarked = sys::fs::exists(Folder + "/CMakeCache.txt") ||
                    sys::fs::exists(Folder + "/build.ninja");
    if (IsMarked || Folder == Current)
      Top = Folder;
    if (IsMarked)
      break;
  }
  Shared = (Top + "/" + SharedFolder).str();
}

bool BuildFolder::isFirstTime(StringRef Notice) const {
  LockedRecord File(path("notices"));
  auto Given = File.read<std::vector<Hash>>().value_or(std::vector<Hash>());
  if (is_contained(Given, hashOf(Notice)))
    return false;
  Given.push_back(hashOf(Notice));
  File.write(Given);
  return true;
}

HeaderCheck BuildFolder::checkOf(const Job &J, Hash Options,
                                 StringRef Header) const {
  // The others wait for the lock, which costs them less than the check would.
  LockedRecord File(
      path(CheckPrefix + utohexstr(mix(Options, hashOf(Header)))));
  std::optional<HeaderCheck> Check = File.read<HeaderCheck>();
  if (!Check || !Check->Outline.isInRange() ||
      J.Files->findChange(Check->Inputs)) {
    Check = checkHeader(J, Header);
    File.write(*Check);
  }
  return std::move(*Check);
}

/// The room that the caches have beside twice the size of the objects.
static uint64_t allowance() {
  constexpr uint64_t Megabyte = 1'000'000;
  uint64_t Megabytes = 200;
  if (const char *Setting = std::getenv("ICLANG_CACHE_MB"))
    to_integer(Setting, Megabytes, 10);
  return SaturatingMultiply(Megabytes, Megabyte);
}

void BuildFolder::limitSize() const {
  LockedRecord File(path("ledger"));
  // The least recently used comes first.
  auto Ledger =
      File.read<std::vector<CacheUsage>>().value_or(std::vector<CacheUsage>());
  erase_if(Ledger, [&](const CacheUsage &A) { return A.Output == Output; });
  Ledger.push_back({Output});
  Ledger.back().measure();

  uint64_t Checks = 0;
  forEachFile(Shared, [&](StringRef, uint64_t Size) { Checks += Size; });
  uint64_t Used = 0, Limit = 0;
  auto AddUp = [&] {
    Used = Checks;
    Limit = allowance();
    for (const CacheUsage &A : Ledger) {
      Used += A.Precompiled + A.Rest;
      Limit = SaturatingAdd(Limit, 2 * A.Object);
    }
  };
  AddUp();
  // An object that the build has dropped is among those that are used least.
  constexpr size_t Remeasured = 16;
  if (Used > allowance()) {
    for (CacheUsage &A : MutableArrayRef(Ledger).take_front(Remeasured))
      A.measure();
    AddUp();
  }

  // A precompiled header is the largest part of a cache and saves the least.
  for (bool Wholly : {false, true}) {
    for (CacheUsage &A : Ledger) {
      if (Used <= Limit)
        break;
      Cache Other(A.Output);
      if (!(Wholly ? A.Rest : A.Precompiled) || errorToBool(Other.lock()))
        continue;
      Wholly ? Other.clear() : Other.remove(Cache::PrecompiledFile);
      Used -= std::exchange(A.Precompiled, 0);
      Used -= Wholly ? std::exchange(A.Rest, 0) : 0;
    }
    if (Used > Limit && !Wholly)
      forEachFile(Shared, [&](StringRef Path, uint64_t Size) {
        if (sys::path::filename(Path).starts_with(CheckPrefix) &&
            !sys::fs::remove(Path))
          Used -= std::min(Used, Size);
      });
  }
  erase_if(Ledger, [](const CacheUsage &A) { return !A.Object && !A.Rest; });
  File.write(Ledger);
}
