//===- Bitstream.cpp - Reads the precompiled headers faster ---------------===//
//
// LLVM checks for errors after every six bits of a record, which is a sixth of
// an incremental compile. This reads a number with one load, and leaves to LLVM
// the records that are unusual, damaged or near the end of the stream.
//
//===----------------------------------------------------------------------===//

#include "iclang/Frontend/Hooks.h"
#include "llvm/Bitstream/BitstreamReader.h"
#include "llvm/Wrap.h"

using namespace llvm;

namespace {

class RecordReader {
public:
  RecordReader(const BitstreamCursor &Cursor, SmallVectorImpl<uint64_t> &Values)
      : Bit(Cursor.GetCurrentBitNo()), Bytes(Cursor.getBitcodeBytes()),
        Values(Values) {}

  /// Each returns the record's code.
  unsigned readPlain();
  unsigned read(const BitCodeAbbrev &Shape);

  uint64_t Bit;
  bool HasFailed = false;

private:
  /// The width of a chunk in a count, and in a record with no abbreviation.
  static constexpr unsigned ChunkWidth = 6;

  uint64_t fixed(unsigned Width) {
    HasFailed |= Bit / 8 + sizeof(uint64_t) > Bytes.size();
    if (HasFailed)
      return 0;
    uint64_t Word = support::endian::read64le(&Bytes[Bit / 8]) >> Bit % 8;
    Bit += Width;
    return Word & ((uint64_t(1) << Width) - 1);
  }
  uint64_t chunked(unsigned Width) {
    uint64_t Value = 0, More = uint64_t(1) << (Width - 1);
    for (unsigned Shift = 0; Shift < 64; Shift += Width - 1) {
      uint64_t Chunk = fixed(Width);
      Value |= (Chunk & ~More) << Shift;
      if (!(Chunk & More))
        return Value;
    }
    HasFailed = true;
    return 0;
  }
  uint64_t field(const BitCodeAbbrevOp &Kind);
  void array(const BitCodeAbbrevOp &Element);

  ArrayRef<uint8_t> Bytes;
  SmallVectorImpl<uint64_t> &Values;
};

} // namespace

uint64_t RecordReader::field(const BitCodeAbbrevOp &Kind) {
  if (Kind.isLiteral())
    return Kind.getLiteralValue();
  if (Kind.getEncoding() == BitCodeAbbrevOp::VBR)
    return chunked(Kind.getEncodingData());
  HasFailed |= Kind.getEncoding() != BitCodeAbbrevOp::Fixed;
  return HasFailed ? 0 : fixed(Kind.getEncodingData());
}

void RecordReader::array(const BitCodeAbbrevOp &Element) {
  HasFailed |= Element.isLiteral();
  for (uint64_t Left = chunked(ChunkWidth); Left && !HasFailed; --Left)
    Values.push_back(field(Element));
}

unsigned RecordReader::readPlain() {
  unsigned Code = chunked(ChunkWidth);
  for (uint64_t Left = chunked(ChunkWidth); Left && !HasFailed; --Left)
    Values.push_back(chunked(ChunkWidth));
  return Code;
}

unsigned RecordReader::read(const BitCodeAbbrev &Shape) {
  unsigned Count = Shape.getNumOperandInfos();
  unsigned Code = field(Shape.getOperandInfo(0));
  for (unsigned Index = 1; Index < Count; ++Index) {
    const BitCodeAbbrevOp &Kind = Shape.getOperandInfo(Index);
    if (Index + 2 == Count && Kind.isEncoding() &&
        Kind.getEncoding() == BitCodeAbbrevOp::Array)
      array(Shape.getOperandInfo(++Index));
    else
      Values.push_back(field(Kind));
  }
  return Code;
}

BISHENG_WRAP(Expected<unsigned>, readRecord,
             (BitstreamCursor * This, unsigned Abbreviation,
              SmallVectorImpl<uint64_t> &Values, StringRef *Blob),
             "_ZN4llvm15BitstreamCursor10readRecordEjRNS_"
             "15SmallVectorImplImEEPNS_9StringRefE") {
  if (!bisheng::iclang::Hooks::Active)
    return readRecordUpstream(This, Abbreviation, Values, Blob);
  size_t Before = Values.size();
  RecordReader Reader(*This, Values);
  unsigned Code = 0;
  if (Abbreviation == bitc::UNABBREV_RECORD)
    Code = Reader.readPlain();
  else if (Expected<const BitCodeAbbrev *> Shape =
               This->getAbbrev(Abbreviation))
    Code = Reader.read(**Shape);
  else
    return Shape.takeError();
  if (Reader.HasFailed) {
    Values.truncate(Before);
    return readRecordUpstream(This, Abbreviation, Values, Blob);
  }
  if (Error E = This->JumpToBit(Reader.Bit))
    return E;
  return Code;
}
