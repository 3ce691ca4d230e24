//===- Snapshot.h - The files as one compile saw them -----------*- C++ -*-===//

#ifndef BISHENG_ICLANG_SNAPSHOT_H
#define BISHENG_ICLANG_SNAPSHOT_H

#include "iclang/Basics.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace bisheng::iclang {

/// The answer to one look-up. A failed one counts too, since a new header may
/// come to shadow the one that was found.
struct Input {
  enum Kinds : uint8_t { Missing, Folder, File, ReadFile };
  std::string Path;
  Kinds Kind = Missing;
  Hash Content = 0;

  auto fields() { return std::tie(Path, Kind, Content); }
};

/// Asks the disk about each path once, so that a file saved during a compile
/// cannot be hashed in one state and compiled in another.
class Snapshot : public llvm::vfs::ProxyFileSystem {
public:
  /// Paths that start with \p OwnFiles go straight to the disk.
  explicit Snapshot(std::string OwnFiles)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()),
        OwnFiles(std::move(OwnFiles)) {}

  /// Reads the main file, which is not among the inputs.
  std::optional<llvm::StringRef> readSource(llvm::StringRef Path);

  /// A precompiled header asks for its files by absolute paths. This makes one
  /// keep the name that a plain compile would print.
  void keepSpelling(llvm::StringRef Path);

  /// Serves one of the cache's files from the mapping that has been checked.
  void hold(llvm::StringRef Path, std::unique_ptr<llvm::MemoryBuffer> Bytes) {
    Held[Path] = std::move(Bytes);
  }

  /// Counts \p Inputs among its own without looking. If it looks at one later
  /// and finds it different, it calls \p OnChange, which must not return.
  void assume(llvm::ArrayRef<Input> Inputs, void (*OnChange)());

  /// The hash of \p Text, which it has served as the file \p Path.
  Hash contentOf(llvm::StringRef Path, llvm::StringRef Text) const;
  /// Empty if the file cannot be read.
  llvm::StringRef read(llvm::StringRef Path);

  std::vector<Input> inputs() const;
  /// The path of one of \p Inputs that is different now.
  std::optional<std::string> findChange(llvm::ArrayRef<Input> Inputs);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  bool exists(const llvm::Twine &Path) override { return bool(status(Path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;

private:
  struct Entry {
    llvm::ErrorOr<llvm::vfs::Status> Status = std::error_code();
    std::unique_ptr<llvm::MemoryBuffer> Bytes;
    Hash Content = 0;
  };
  llvm::ErrorOr<llvm::vfs::Status> statusOf(const Entry &E,
                                            llvm::StringRef Path) const;
  Entry &lookUp(llvm::StringRef Path, bool Read);
  static void load(llvm::StringRef Path, Entry &E);
  static Input describe(llvm::StringRef Path, const Entry &E, bool Read);
  static bool differs(const Input &Before, const Entry &E);

  std::string OwnFiles;
  llvm::StringMap<Entry> Entries;
  llvm::StringMap<std::string> Spellings;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> Held;
  Entry *Source = nullptr;
  std::vector<Input> Assumed;
  llvm::StringMap<size_t> AssumedIndices;
  void (*OnChange)() = nullptr;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_SNAPSHOT_H
