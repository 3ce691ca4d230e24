//===- Cache.h - The folder beside the object -------------------*- C++ -*-===//
//
// The file "state" holds the hash of itself and, directly or through "summary",
// of each other file, and is written last. So whatever an interrupt or a fault
// leaves is either whole or seen to be damaged.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_CACHE_H
#define BISHENG_ICLANG_CACHE_H

#include "iclang/Frontend/Frontend.h"

namespace bisheng::iclang {

struct State {
  Hash Command = 0;
  /// Clang deletes the object when it meets an error.
  bool LastFailed = false;
  /// What the precompiled header depends on, if there is one.
  std::vector<Input> Inputs;
  Preamble Headers;
  /// The hashes of the files, or zero for those that are absent.
  Hash Precompiled = 0, Summary = 0, Outline = 0;
  /// How many compiles in a row have left the summary as it was.
  uint32_t Delays = 0;
  /// How long the slowest whole compile took, rounded up.
  uint16_t Seconds = 0;

  auto fields() {
    return std::tie(Command, LastFailed, Inputs, Headers, Precompiled, Summary,
                    Outline, Delays, Seconds);
  }
};

/// For Cache::replace().
inline auto copying(llvm::StringRef Bytes) {
  return [Bytes](llvm::raw_ostream &OS) -> llvm::Error {
    OS << Bytes;
    return llvm::Error::success();
  };
}

class Cache {
public:
  static constexpr llvm::StringLiteral PrecompiledFile = "headers.pch",
                                       SummaryFile = "summary",
                                       OutlineFile = "outline";
  static std::string objectFile(LayerId Id) {
    return "object-" + llvm::utostr(Id);
  }

  explicit Cache(llvm::StringRef Output) : Folder((Output + ".iclang").str()) {}
  Cache(const Cache &) = delete;
  Cache &operator=(const Cache &) = delete;
  ~Cache();

  /// Creates the folder, and keeps other compiles out of it.
  llvm::Error lock();
  void unlock();

  /// \p Compiler identifies the program, and so the format.
  llvm::Expected<State> readState(Hash Compiler) const;
  bool writeState(State &S, Hash Compiler) const;
  /// Nothing unless the file has that hash, and its indices are in range.
  std::optional<Summary> readSummary(Hash Expected) const;
  std::optional<HeaderOutline> readOutline(Hash Expected) const;
  void clear() const;
  void remove(llvm::StringRef Name) const;
  void removeObjectsBut(llvm::ArrayRef<Layer> Kept) const;

  /// Null unless the file has that hash.
  std::unique_ptr<llvm::MemoryBuffer> read(llvm::StringRef Name,
                                           Hash Expected) const;
  /// Returns the hash, or zero if the file cannot be written.
  Hash write(llvm::StringRef Name, llvm::StringRef Bytes) const;
  /// Replaces \p Path in one step with what \p Fill writes.
  llvm::Error
  replace(const llvm::Twine &Path,
          llvm::function_ref<llvm::Error(llvm::raw_ostream &)> Fill) const;

  std::string path(llvm::StringRef Name) const {
    return (Folder + "/" + Name).str();
  }
  const std::string Folder;

private:
  int Lock = -1;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_CACHE_H
