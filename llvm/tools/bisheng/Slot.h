//===- Slot.h - A folder of the SDK that we can occupy --------------------===//
//
// Nothing is written in place, and the SDK's own folder is only ever renamed.
// Trees in transit have hidden names beside the slot, which say all that a
// later run needs in order to finish after a kill:
//
//   scratch    incomplete; may be deleted at any time
//   incoming   a complete tree of ours, about to take the slot
//   outgoing   a complete tree of ours that has left the slot
//   retired    a tree of ours that is being deleted

#ifndef BISHENG_LLVM_TOOLS_BISHENG_SLOT_H
#define BISHENG_LLVM_TOOLS_BISHENG_SLOT_H

#include "llvm/tools/bisheng/Record.h"

namespace bisheng {

class Slot {
public:
  Slot(Path Folder, std::string SdkVersion)
      : Folder(std::move(Folder)), SdkVersion(std::move(SdkVersion)) {}

  const Path &path() const { return Folder; }
  /// The folder most recently set aside, by us or by the user.
  std::optional<Path> latestBackup() const {
    return lastUsedName(usualBackup());
  }

  /// The record of our tree. Nothing if the slot is empty or holds another's
  /// compiler, as it does once an SDK update has been unpacked over ours.
  llvm::Expected<std::optional<Record>> installed() const;

  bool wasInterrupted() const;
  /// Finishes or undoes the work of a run that was interrupted.
  llvm::Error settle() const;

  /// Puts in the slot a tree that Fill writes and describes.
  llvm::Error
  occupy(llvm::function_ref<llvm::Expected<Record>(const Path &)> Fill) const;
  /// Gives the slot, which holds Installed, back to its earlier occupant.
  llvm::Error vacate(const Record &Installed) const;

private:
  Path usualBackup() const { return Folder.string() + "-bak"; }
  Path hidden(llvm::StringRef Stage) const;
  std::string backupOf(const Record &Installed) const;
  llvm::Error retire(const Path &Tree) const;
  llvm::Error deleteRetired() const;

  Path Folder;
  std::string SdkVersion;
};

} // namespace bisheng

#endif
