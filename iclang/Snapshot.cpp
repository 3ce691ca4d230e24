//===- Snapshot.cpp - The files as one compile saw them -------------------===//

#include "iclang/Snapshot.h"
#include "bisheng-passes/Support/Assert.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace bisheng::iclang;

namespace {

class HeldFile : public vfs::File {
public:
  HeldFile(vfs::Status Status, StringRef Bytes)
      : Status(std::move(Status)), Bytes(Bytes) {}
  ErrorOr<vfs::Status> status() override { return Status; }
  ErrorOr<std::unique_ptr<MemoryBuffer>>
  getBuffer(const Twine &, int64_t, bool NeedsNull, bool) override {
    return MemoryBuffer::getMemBuffer(Bytes, Status.getName(), NeedsNull);
  }
  std::error_code close() override { return {}; }

private:
  vfs::Status Status;
  StringRef Bytes;
};

} // namespace

void Snapshot::load(StringRef Path, Entry &E) {
  if (E.Bytes || !E.Status || E.Status->isDirectory())
    return;
  // A volatile file is copied, where a mapping would show later changes.
  ErrorOr<std::unique_ptr<MemoryBuffer>> Bytes = MemoryBuffer::getFile(
      Path, /*IsText=*/false, /*RequiresNullTerminator=*/true,
      /*IsVolatile=*/true);
  if (!Bytes) {
    E.Status = Bytes.getError();
    return;
  }
  E.Bytes = std::move(*Bytes);
  E.Content = hashOf(E.Bytes->getBuffer());
  E.Status = vfs::Status::copyWithNewSize(*E.Status, E.Bytes->getBufferSize());
}

Snapshot::Entry &Snapshot::lookUp(StringRef Path, bool Read) {
  if (auto Spelled = Spellings.find(Path); Spelled != Spellings.end())
    Path = Spelled->second;
  auto [Found, IsNew] = Entries.try_emplace(Path);
  Entry &E = Found->second;
  if (IsNew)
    E.Status = ProxyFileSystem::status(Path);
  if (auto Index = AssumedIndices.find(Path);
      IsNew && Index != AssumedIndices.end()) {
    const Input &Before = Assumed[Index->second];
    if (Before.Kind == Input::ReadFile)
      load(Path, E);
    if (differs(Before, E))
      OnChange();
  }
  if (Read)
    load(Path, E);
  return E;
}

void Snapshot::assume(ArrayRef<Input> Inputs, void (*OnChange)()) {
  BISHENG_ASSERT(!this->OnChange, "a snapshot assumes one list of inputs");
  this->OnChange = OnChange;
  Assumed = Inputs;
  for (auto [Index, Each] : enumerate(Inputs))
    AssumedIndices[Each.Path] = Index;
}

std::optional<StringRef> Snapshot::readSource(StringRef Path) {
  Source = &lookUp(Path, /*Read=*/true);
  if (!Source->Bytes)
    return std::nullopt;
  return Source->Bytes->getBuffer();
}

void Snapshot::keepSpelling(StringRef Path) {
  SmallString<128> Absolute = Path;
  if (makeAbsolute(Absolute))
    return;
  sys::path::remove_dots(Absolute);
  if (Absolute != Path)
    Spellings.try_emplace(Absolute, Path);
}

ErrorOr<vfs::Status> Snapshot::statusOf(const Entry &E, StringRef Path) const {
  ErrorOr<vfs::Status> Status = E.Status;
  if (Status)
    Status->ExposesExternalVFSPath = Spellings.contains(Path);
  return Status;
}

Input Snapshot::describe(StringRef Path, const Entry &E, bool Read) {
  if (E.Bytes && Read)
    return {Path.str(), Input::ReadFile, E.Content};
  if (!E.Status)
    return {Path.str(), Input::Missing};
  return {Path.str(), E.Status->isDirectory() ? Input::Folder : Input::File};
}

bool Snapshot::differs(const Input &Before, const Entry &E) {
  Input Now = describe("", E, Before.Kind == Input::ReadFile);
  return Now.Kind != Before.Kind || Now.Content != Before.Content;
}

std::vector<Input> Snapshot::inputs() const {
  std::vector<Input> All = Assumed;
  for (const auto &[Path, E] : Entries) {
    if (&E == Source)
      continue;
    auto Index = AssumedIndices.find(Path);
    (Index == AssumedIndices.end() ? All.emplace_back() : All[Index->second]) =
        describe(Path, E, /*Read=*/true);
  }
  return All;
}

Hash Snapshot::contentOf(StringRef Path, StringRef Text) const {
  auto Found = Entries.find(Path);
  return Found != Entries.end() && Found->second.Bytes ? Found->second.Content
                                                       : hashOf(Text);
}

StringRef Snapshot::read(StringRef Path) {
  const Entry &E = lookUp(Path, /*Read=*/true);
  return E.Bytes ? E.Bytes->getBuffer() : "";
}

std::optional<std::string> Snapshot::findChange(ArrayRef<Input> Inputs) {
  for (const Input &Before : Inputs)
    if (differs(Before, lookUp(Before.Path, Before.Kind == Input::ReadFile)))
      return Before.Path;
  return std::nullopt;
}

ErrorOr<vfs::Status> Snapshot::status(const Twine &Path) {
  std::string Name = Path.str();
  if (StringRef(Name).starts_with(OwnFiles))
    return ProxyFileSystem::status(Name);
  return statusOf(lookUp(Name, /*Read=*/false), Name);
}

ErrorOr<std::unique_ptr<vfs::File>>
Snapshot::openFileForRead(const Twine &Path) {
  std::string Name = Path.str();
  if (auto Own = Held.find(Name); Own != Held.end())
    if (ErrorOr<vfs::Status> Status = status(Name))
      return std::make_unique<HeldFile>(*Status, Own->second->getBuffer());
  if (StringRef(Name).starts_with(OwnFiles))
    return ProxyFileSystem::openFileForRead(Name);
  const Entry &E = lookUp(Name, /*Read=*/true);
  if (!E.Status)
    return E.Status.getError();
  if (!E.Bytes)
    return std::make_error_code(std::errc::is_a_directory);
  return std::make_unique<HeldFile>(*statusOf(E, Name), E.Bytes->getBuffer());
}
