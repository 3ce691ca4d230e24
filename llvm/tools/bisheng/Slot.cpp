//===- Slot.cpp - A folder of the SDK that we can occupy ------------------===//

#include "llvm/tools/bisheng/Slot.h"
#include "host/Host.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace bisheng {

static constexpr StringLiteral Scratch = "scratch", Incoming = "incoming",
                               Outgoing = "outgoing", Retired = "retired";

Path Slot::hidden(StringRef Stage) const {
  return Folder.parent_path() /
         formatv(".{0}.bisheng-{1}", Folder.filename(), Stage).str();
}

/// Moves the slot's occupant to Away and Successor in, or changes nothing.
/// Ctrl-C waits, so only a SIGKILL or a crash can leave the slot empty.
static Error handOver(const Path &Folder, const Path &Away,
                      const Path &Successor) {
  Error Failures = Error::success();
  auto Move = [&](const Path &From, const Path &To) {
    Error E = renameToNew(From, To);
    bool Moved = !E;
    Failures = joinErrors(std::move(Failures), std::move(E));
    return Moved;
  };
  host::runUninterrupted([&] {
    if (Move(Folder, Away) && !Move(Successor, Folder))
      Move(Away, Folder);
  });
  return Failures;
}

Expected<std::optional<Record>> Slot::installed() const {
  if (isLink(Folder))
    return std::nullopt;
  auto Found = Record::read(Folder);
  if (!Found || !*Found)
    return Found;
  // An update may write through links, so follow them to the compiler itself.
  std::error_code EC;
  Path Compiler = std::filesystem::relative(
      Folder / host::programFile("bin/clang"), Folder, EC);
  const Record &R = **Found;
  if (R.SdkVersion != SdkVersion && !R.isOurs(Folder, Compiler))
    return std::nullopt;
  return Found;
}

std::string Slot::backupOf(const Record &Installed) const {
  bool CopiedByHand = Installed.Folder != Folder.filename();
  return CopiedByHand ? usualBackup().filename().string() : Installed.Backup;
}

bool Slot::wasInterrupted() const {
  return any_of(ArrayRef{Scratch, Incoming, Outgoing, Retired},
                [&](StringRef Stage) { return isPresent(hidden(Stage)); });
}

/// Deletes the files that an install wrote in Tree and nobody has changed, and
/// the folders that this empties.
static Error deleteRecordedFiles(const Path &Tree) {
  auto Found = Record::read(Tree);
  if (!Found)
    return Found.takeError();
  auto Entries = listTree(Tree);
  if (!Entries)
    return Entries.takeError();
  Record::Fingerprints Written = Found->value_or(Record()).allFiles();
  for (const Path &Entry : reverse(*Entries)) {
    Path File = Tree / Entry;
    auto It = Written.find(Entry.generic_string());
    bool AsWritten = It != Written.end() && It->second == fingerprint(File);
    if (Error E = AsWritten ? removeTree(File) : removeIfEmpty(File))
      return E;
  }
  return removeTree(Tree / Record::FileName);
}

Error Slot::deleteRetired() const {
  Path Tree = hidden(Retired);
  if (!isPresent(Tree))
    return Error::success();
  if (Error E = deleteRecordedFiles(Tree))
    return E;
  if (Error E = removeIfEmpty(Tree))
    return E;
  if (!isPresent(Tree))
    return Error::success();
  Path Kept = unusedName(Folder.string() + "-changes");
  if (Error E = renameToNew(Tree, Kept))
    return E;
  outs() << formatv("Files that were added or changed after the install are "
                    "kept in {0}\n",
                    Kept);
  return Error::success();
}

Error Slot::retire(const Path &Tree) const {
  if (Error E = renameToNew(Tree, hidden(Retired)))
    return E;
  return deleteRetired();
}

Error Slot::settle() const {
  for (StringRef Stage : {Incoming, Outgoing})
    if (!isPresent(Folder) && isPresent(hidden(Stage)))
      if (Error E = renameToNew(hidden(Stage), Folder))
        return E;
  if (Error E = removeTree(hidden(Scratch)))
    return E;
  if (isPresent(hidden(Incoming))) {
    if (Error E = renameToNew(hidden(Incoming), hidden(Scratch)))
      return E;
    return settle();
  }
  if (Error E = deleteRetired())
    return E;
  return isPresent(hidden(Outgoing)) ? retire(hidden(Outgoing))
                                     : Error::success();
}

Error Slot::occupy(function_ref<Expected<Record>(const Path &)> Fill) const {
  auto Swap = [&]() -> Error {
    Expected<Record> New = Fill(hidden(Scratch));
    if (!New)
      return New.takeError();
    auto Old = installed();
    if (!Old)
      return Old.takeError();

    Path Away = *Old ? hidden(Outgoing) : unusedName(usualBackup());
    bool Occupied = isPresent(Folder);
    New->Folder = Folder.filename().string();
    if (*Old)
      New->Backup = backupOf(**Old);
    else if (Occupied)
      New->Backup = Away.filename().string();
    else
      New->Backup = latestBackup().value_or("").filename().string();
    if (Error E = New->write(hidden(Scratch)))
      return E;
    if (Error E = flushFileSystem(hidden(Scratch)))
      return E;

    if (!Occupied)
      return renameToNew(hidden(Scratch), Folder);
    if (Error E = renameToNew(hidden(Scratch), hidden(Incoming)))
      return E;
    if (Error E = handOver(Folder, Away, hidden(Incoming)))
      return E;
    if (!*Old)
      outs() << formatv("The SDK's own folder is now {0}\n", Away);
    return Error::success();
  };
  Error E = Swap();
  return joinErrors(std::move(E), settle());
}

Error Slot::vacate(const Record &Installed) const {
  std::string Backup = backupOf(Installed);
  if (Backup.empty())
    return retire(Folder);
  if (!isPresent(Folder.parent_path() / Backup))
    return failure("cannot restore {0}: its backup {1} is gone. Put the backup "
                   "back, or install the SDK again",
                   Folder, Backup);
  Error E = handOver(Folder, hidden(Outgoing), Folder.parent_path() / Backup);
  return joinErrors(std::move(E), settle());
}

} // namespace bisheng
