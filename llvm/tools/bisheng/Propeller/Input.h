//===- Input.h - A profile's bytes, a window at a time ----------*- C++ -*-===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_INPUT_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_INPUT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <zlib.h>

namespace bisheng::propeller {

/// Memory does not grow with the file. A gzip file, as "hiperf record -z"
/// writes, reads as its content.
class Input {
public:
  /// Nothing longer is read at once.
  static constexpr size_t Window = 1 << 20;

  /// "-" is the standard input.
  static llvm::Expected<Input> open(llvm::StringRef Path);

  /// The next \p Size bytes, or as many as are left. They last until the next
  /// call of anything.
  llvm::StringRef peek(size_t Size) {
    if (End - Next < Size)
      refill();
    return {Buffer.data() + Next, std::min(Size, End - Next)};
  }
  llvm::StringRef take(size_t Size) {
    llvm::StringRef Bytes = peek(Size);
    Next += Bytes.size();
    return Bytes;
  }
  /// With its '\n', if it has one.
  llvm::StringRef takeLine();

  bool isPipe() const { return IsPipe; }
  uint64_t position() const { return Start + Next; }
  /// Returns false if there is no such place.
  bool seek(uint64_t Position);

  /// What has made reading end early, if anything has.
  llvm::Error fault() const;

private:
  Input() = default;
  void refill();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s *)> File{nullptr, nullptr};
  std::vector<char> Buffer = std::vector<char>(Window);
  /// Where in the file the buffer starts.
  uint64_t Start = 0;
  size_t Next = 0, End = 0;
  bool IsPipe = false;
};

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_INPUT_H
