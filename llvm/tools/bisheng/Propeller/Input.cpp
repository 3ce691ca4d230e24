//===- Input.cpp - A profile's bytes, a window at a time ------------------===//

#include "llvm/tools/bisheng/Propeller/Input.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace bisheng::propeller;

Expected<Input> Input::open(StringRef Path) {
  int Descriptor = 0;
  if (std::error_code EC = Path == "-"
                               ? sys::ChangeStdinToBinary()
                               : sys::fs::openFileForRead(Path, Descriptor))
    return errorCodeToError(EC);
  Input Opened;
  Opened.File = {gzdopen(Descriptor, "rb"), gzclose};
  if (!Opened.File)
    return errorCodeToError(errnoAsErrorCode());
  sys::fs::file_status Status;
  Opened.IsPipe = !sys::fs::status(Descriptor, Status) &&
                  is_contained({sys::fs::file_type::fifo_file,
                                sys::fs::file_type::socket_file,
                                sys::fs::file_type::character_file},
                               Status.type());
  return Opened;
}

void Input::refill() {
  std::memmove(Buffer.data(), Buffer.data() + Next, End - Next);
  Start += Next;
  End -= std::exchange(Next, 0);
  End += std::max(gzread(File.get(), Buffer.data() + End, Window - End), 0);
}

StringRef Input::takeLine() {
  auto FindEnd = [&] {
    return StringRef(Buffer.data() + Next, End - Next).find('\n');
  };
  size_t Last = FindEnd();
  if (Last == StringRef::npos) {
    refill();
    Last = FindEnd();
  }
  return take(Last == StringRef::npos ? End - Next : Last + 1);
}

bool Input::seek(uint64_t Position) {
  if (Position - Start <= End) {
    Next = Position - Start;
    return true;
  }
  // A seek past the end succeeds, so the byte before the place is read.
  Start = Position ? Position - 1 : 0;
  Next = End = 0;
  return isUInt<62>(Start) && gzseek(File.get(), Start, SEEK_SET) >= 0 &&
         (!Position || !take(1).empty());
}

Error Input::fault() const {
  int Code = Z_OK;
  // The message begins with the path.
  StringRef Message = gzerror(File.get(), &Code);
  if (Code == Z_OK)
    return Error::success();
  return createStringError(Code == Z_BUF_ERROR ? "it is cut short"
                                               : Message.rsplit(": ").second);
}
