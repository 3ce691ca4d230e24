//===- Log.cpp - Finds the profile's blocks in a serial log ---------------===//

#include "llvm/tools/llvm-profdata/Log.h"
#include "compiler-rt/profile/baremetal/text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/CRC.h"

using namespace llvm;
using namespace bisheng;

Error bisheng::errorAt(size_t Line, const Twine &Message) {
  return createStringError(Twine(Line) + ": " + Message);
}

/// Our text is ASCII, so dropping zero bytes reads it in UTF-16 too, even where
/// a log changes its encoding midway. Colours and other control sequences go.
static std::string plainText(StringRef Log) {
  std::string Bytes, Text;
  copy_if(Log, std::back_inserter(Bytes), [](char C) { return C != 0; });
  for (StringRef Rest = Bytes; !Rest.empty();) {
    if (Rest.consume_front("\x1b["))
      Rest = Rest.drop_while([](char C) { return C >= ' ' && C < '@'; });
    else if (!Rest.consume_front("\x1b("))
      Text += Rest.front();
    Rest = Rest.substr(1);
  }
  if (!StringRef(Text).contains('\n'))
    replace(Text, '\r', '\n');
  return Text;
}

static bool isBase64(char C) { return isAlnum(C) || C == '+' || C == '/'; }

namespace {

class LogReader {
public:
  Error addLine(StringRef Line);
  Expected<std::vector<Block>> finish();

private:
  Error addVersion(StringRef Line);
  Error addData(StringRef Line);
  bool decode(StringRef Base64);
  Error cutShort() const;

  std::vector<Block> Blocks;
  size_t Number = 0;
  enum { Outside, BeforeVersion, InData } Where = Outside;
  uint32_t Crc = 0;
  /// The first line since the last good one that does not look like ours. It is
  /// other output, unless the block turns out to lack a line.
  size_t Foreign = 0;
};

} // namespace

bool LogReader::decode(StringRef Base64) {
  std::vector<char> Bytes;
  if (errorToBool(decodeBase64(Base64, Bytes)) ||
      Bytes.size() <= ProfileTextCheckBytes)
    return false;
  ArrayRef All = arrayRefFromStringRef(StringRef(Bytes.data(), Bytes.size()));
  ArrayRef Data = All.drop_back(ProfileTextCheckBytes);
  Crc = crc32(Crc, Data);
  append_range(Blocks.back().Bytes, Data);
  return all_of(enumerate(All.take_back(ProfileTextCheckBytes)),
                [&](auto Byte) {
                  return Byte.value() == uint8_t(Crc >> 8 * Byte.index());
                });
}

/// What follows the last mark, if that could be a line of data.
static StringRef dataIn(StringRef Line) {
  constexpr size_t Shortest = 8;
  StringRef Data = Line.rsplit(char(ProfileTextMark)).second;
  Data = Data.take_while(isBase64);
  return Data.size() < Shortest ? "" : Data;
}

Error LogReader::addVersion(StringRef Line) {
  StringRef Version =
      Line.split(PROFILE_TEXT_VERSION_IS).second.take_while(isDigit);
  if (Version.empty())
    return dataIn(Line).empty()
               ? Error::success()
               : errorAt(Foreign, "the block's version is missing or damaged");
  if (Version != PROFILE_TEXT_VERSION)
    return errorAt(Number, "the profile text has version " + Version +
                               ", and this llvm-profdata reads "
                               "version " PROFILE_TEXT_VERSION);
  Where = InData;
  Foreign = 0;
  return Error::success();
}

Error LogReader::addData(StringRef Line) {
  StringRef Data = dataIn(Line);
  if (Data.empty())
    return Error::success();
  if (decode(Data)) {
    Foreign = 0;
    return Error::success();
  }
  if (Foreign == Number)
    return errorAt(Number, "wrong checksum: this line is damaged, or the one "
                           "before it is missing");
  return errorAt(Foreign, "wrong checksum at line " + Twine(Number) +
                              ": a line from here to there is damaged or "
                              "missing");
}

Error LogReader::cutShort() const {
  return errorAt(Foreign ? Foreign : Number,
                 "the block that begins at line " +
                     Twine(Blocks.back().FirstLine) + " is cut short");
}

Error LogReader::addLine(StringRef Line) {
  ++Number;
  if (Line.trim().empty())
    return Error::success();
  if (Line.contains(PROFILE_TEXT_BEGIN)) {
    if (Where != Outside)
      return cutShort();
    Blocks.push_back({Number, Number, {}});
    Where = BeforeVersion;
    Crc = Foreign = 0;
    return Error::success();
  }

  bool IsEnd = Line.contains(PROFILE_TEXT_END);
  if (Where == Outside)
    return IsEnd || Line.rtrim().ends_with(
                        PROFILE_TEXT_VERSION_IS PROFILE_TEXT_VERSION)
               ? errorAt(Number, "this is part of a block whose beginning is "
                                 "missing or damaged")
               : Error::success();
  Foreign = Foreign ? Foreign : Number;
  if (!IsEnd)
    return Where == InData ? addData(Line) : addVersion(Line);
  Blocks.back().EndLine = Foreign;
  Where = Outside;
  return Error::success();
}

Expected<std::vector<Block>> LogReader::finish() {
  if (Where != Outside)
    return cutShort();
  return std::move(Blocks);
}

Expected<std::vector<Block>> bisheng::readLog(StringRef Log) {
  std::string Text = plainText(Log);
  LogReader Reader;
  for (StringRef Line : split(StringRef(Text).rtrim(), '\n'))
    if (Error E = Reader.addLine(Line))
      return E;
  return Reader.finish();
}
