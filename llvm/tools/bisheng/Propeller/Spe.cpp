//===- Spe.cpp - Arm's Statistical Profiling Extension --------------------===//
//
// The processor writes packets, and an end or a timestamp closes each record. A
// packet's first byte gives its kind, and in bits 4 and 5 the logarithm of its
// payload's size.
//
//===----------------------------------------------------------------------===//

#include "llvm/tools/bisheng/Propeller/Spe.h"

using namespace llvm;
using namespace bisheng::propeller;

namespace {
enum Header : uint8_t {
  End = 0x01,
  /// With two more bits of the next header's index.
  Extension = 0x20,
  FirstWithPayload = 0x40,
  /// Of EL1, or with the next value of EL2.
  Context = 0x64,
  Timestamp = 0x71,
  InstructionAddress = 0xb0,
};
} // namespace

bool bisheng::propeller::readSpe(Input &File, uint64_t Size,
                                 function_ref<void(const SpeRecord &)> Visit) {
  constexpr unsigned AddressBits = 56;
  SpeRecord Record;
  bool HasHighIndex = false;
  while (Size) {
    StringRef First = File.take(1);
    if (First.empty())
      return false;
    uint8_t Kind = First.front();
    size_t Length = Kind < FirstWithPayload ? 0 : 1 << (Kind >> 4 & 3);
    // A full buffer ends in the middle of a record.
    Length = std::min<uint64_t>(Length, --Size);
    Size -= Length;
    StringRef Bytes = File.take(Length);
    if (Bytes.size() != Length)
      return false;
    uint64_t Payload = 0;
    for (uint8_t Byte : reverse(Bytes))
      Payload = Payload << CHAR_BIT | Byte;

    if (Kind == InstructionAddress && !HasHighIndex) {
      Record.Address = Payload & maskTrailingOnes<uint64_t>(AddressBits);
    } else if (Kind == Context || Kind == Context + 1) {
      Record.Thread = Payload;
    } else if (Kind == End || Kind == Timestamp) {
      if (Record.Address)
        Visit(Record);
      Record = {};
    }
    HasHighIndex = Kind > Extension && Kind <= Extension + 3;
  }
  return true;
}
