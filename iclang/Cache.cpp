//===- Cache.cpp - The folder beside the object ---------------------------===//

#include "iclang/Cache.h"
#include "bisheng-passes/Support/Archive.h"
#include "bisheng-passes/Support/Files.h"
#include "host/Host.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::iclang;

static constexpr StringLiteral StateFile = "state", DraftFile = "draft";

namespace {
struct StateHeader {
  Hash Compiler, Rest;
};
} // namespace

Cache::~Cache() { unlock(); }

void Cache::unlock() {
  if (Lock >= 0)
    std::ignore =
        sys::Process::SafelyCloseFileDescriptor(std::exchange(Lock, -1));
}

Error Cache::lock() {
  std::error_code Failure = sys::fs::create_directory(
      Folder, /*IgnoreExisting=*/true, sys::fs::all_all);
  if (!Failure)
    Failure = sys::fs::openFileForReadWrite(
        path("lock"), Lock, sys::fs::CD_OpenAlways, sys::fs::OF_None);
  if (Failure)
    return refuse("cannot write " + Folder + ": " + Failure.message());
  if (host::lockFile(Lock, host::IfLocked::Fail))
    return refuse("another compile is using " + Folder);
  return Error::success();
}

static std::unique_ptr<MemoryBuffer> readFile(const Twine &Path) {
  // A pipe or a device might never end.
  if (!sys::fs::is_regular_file(Path))
    return nullptr;
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(
      Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  return File ? std::move(*File) : nullptr;
}

Expected<State> Cache::readState(Hash Compiler) const {
  std::unique_ptr<MemoryBuffer> File = readFile(path(StateFile));
  if (!File)
    return refuse("this is the first compile");
  StringRef Rest = File->getBuffer().substr(sizeof(StateHeader));
  if (Rest.empty() ||
      unpack<StateHeader>(File->getBuffer()).Rest != hashOf(Rest))
    return damagedCache();
  if (unpack<StateHeader>(File->getBuffer()).Compiler != Compiler)
    return refuse("the compiler changed");
  State Stored;
  if (!unpackInto(Stored, Rest))
    return damagedCache();
  return Stored;
}

static bool isInRange(const Summary &All) {
  // A file has no more lines than bytes, and only a macro's arguments follow
  // the last position.
  uint64_t MaxLine =
      UINT16_MAX + (All.Tokens.empty() ? 0 : uint64_t(All.Tokens.back().At));
  auto IsOnLine = [&](const Token &T) {
    return T.LinesIntoMacro <= T.Line && T.Line <= MaxLine;
  };
  auto HasReferents = [&](const Symbol &S) {
    return S.Is.Layer < All.NextLayer &&
           all_of(
               S.References,
               [&](uint32_t Used) { return Used < All.Found.Symbols.size(); });
  };
  LayerId Next = 0;
  for (const Layer &L : All.Layers)
    if (std::exchange(Next, L.Id + 1) > L.Id || L.Id >= All.NextLayer)
      return false;
  return Next && !All.Layers.front().Id && all_of(All.Tokens, IsOnLine) &&
         all_of(All.Found.Symbols, HasReferents);
}

std::optional<Summary> Cache::readSummary(Hash Expected) const {
  std::unique_ptr<MemoryBuffer> File = read(SummaryFile, Expected);
  Summary All;
  if (!File || !unpackInto(All, File->getBuffer()) || !isInRange(All))
    return std::nullopt;
  return All;
}

std::optional<HeaderOutline> Cache::readOutline(Hash Expected) const {
  std::unique_ptr<MemoryBuffer> File = read(OutlineFile, Expected);
  HeaderOutline Headers;
  if (!File || !unpackInto(Headers, File->getBuffer()) || !Headers.isInRange())
    return std::nullopt;
  return Headers;
}

bool Cache::writeState(State &S, Hash Compiler) const {
  std::string Rest = pack(S);
  StateHeader Header = {Compiler, hashOf(Rest)};
  return write(StateFile, pack(Header) + Rest);
}

void Cache::remove(StringRef Name) const {
  std::ignore = sys::fs::remove(path(Name));
}

void Cache::clear() const {
  for (StringRef Name :
       {StateFile, PrecompiledFile, SummaryFile, OutlineFile, DraftFile})
    remove(Name);
  removeObjectsBut({});
}

void Cache::removeObjectsBut(ArrayRef<Layer> Kept) const {
  for (const std::string &Path : pathsIn(Folder)) {
    StringRef Name = sys::path::filename(Path);
    if (Name.starts_with("object-") &&
        none_of(Kept, [&](const Layer &L) { return Name == objectFile(L.Id); }))
      std::ignore = sys::fs::remove(Path);
  }
}

std::unique_ptr<MemoryBuffer> Cache::read(StringRef Name, Hash Expected) const {
  std::unique_ptr<MemoryBuffer> File =
      Expected ? readFile(path(Name)) : nullptr;
  return File && hashOf(File->getBuffer()) == Expected ? std::move(File)
                                                       : nullptr;
}

Hash Cache::write(StringRef Name, StringRef Bytes) const {
  return errorToBool(replace(path(Name), copying(Bytes))) ? 0 : hashOf(Bytes);
}

Error Cache::replace(const Twine &Path,
                     function_ref<Error(raw_ostream &)> Fill) const {
  // The lock lets drafts share a name, so an interrupt leaves at most one.
  std::string Draft = path(DraftFile);

  scope_exit CleanUp([&] { remove(DraftFile); });

  // What is left there may be a pipe, or a link to another file.
  host::removeFile(Draft);
  std::error_code Failure;
  raw_fd_ostream OS(Draft, Failure);
  if (Failure)
    return createFileError(Draft, Failure);
  constexpr size_t BufferSize = 1 << 18;
  OS.SetBufferSize(BufferSize);
  Error Refusal = Error::success();
  host::survivingFileSizeLimit([&] {
    Refusal = joinErrors(std::move(Refusal), Fill(OS));
    OS.close();
  });
  Failure = OS.error();
  OS.clear_error();
  if (Refusal)
    return Refusal;
  if (!Failure)
    Failure = sys::fs::rename(Draft, Path);
  return Failure ? createFileError(Path, Failure) : Error::success();
}
