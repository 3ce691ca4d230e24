//===- SanitizerLines.cpp - Line numbers in sanitizers' data --------------===//

#include "iclang/Merge/SanitizerLines.h"
#include "iclang/Merge/MergeInput.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::iclang;

static Error outdated() {
  return refuse("a sanitizer's data names a line that changed");
}

/// Nothing unless \p Text is a count and then, for each variable, its offset,
/// its size, and the length and text of its name.
static std::optional<std::string>
renameVariables(StringRef Text, function_ref<std::string(StringRef)> Rename) {
  uint64_t Count = 0;
  if (Text.consumeInteger(10, Count) || !Count)
    return std::nullopt;
  std::string Result = utostr(Count);
  for (; Count; --Count) {
    uint64_t Offset = 0, Size = 0, Length = 0;
    for (uint64_t *Number : {&Offset, &Size, &Length})
      if (!Text.consume_front(" ") || Text.consumeInteger(10, *Number))
        return std::nullopt;
    if (!Text.consume_front(" ") || Length > Text.size())
      return std::nullopt;
    std::string Name = Rename(Text.take_front(Length));
    Text = Text.drop_front(Length);
    Result += (" " + Twine(Offset) + " " + Twine(Size) + " " +
               Twine(Name.size()) + " " + Name)
                  .str();
  }
  return Text.empty() ? std::optional(Result) : std::nullopt;
}

bool iclang::isFrameDescription(StringRef Text) {
  return renameVariables(Text, [](StringRef Name) { return Name.str(); })
      .has_value();
}

static const LineMap *linesOf(const MergeInput &In, uint32_t FileKey) {
  for (const MovedFile &File : In.Moved)
    if (HeaderLine::keyOf(File.Name) == FileKey)
      return File.Lines;
  return nullptr;
}

/// The only strings that the data points to are the names of files.
static Error moveCheck(MergeInput &In, uint32_t Index) {
  StringRef &Bytes = In.Sections[Index].Bytes;
  std::string Data = Bytes.str();
  for (const Relocation &R : In.relocations(Index)) {
    StringRef Path = In.pieceFor(R).rtrim('\0');
    if (Path.empty() && !R.Offset)
      return refuse("a sanitizer's data has an unknown form");
    const LineMap *Lines =
        Path.empty() ? nullptr : linesOf(In, HeaderLine::keyOf(Path));
    uint64_t At = R.Offset + addressSize(*In.Header);
    if (!Lines || At + sizeof(uint32_t) > Data.size())
      continue;
    uint32_t Line = (*Lines)[support::endian::read32le(&Data[At])];
    if (!Line)
      return outdated();
    support::endian::write32le(&Data[At], Line);
  }
  Bytes = StringRef(Data).copy(*In.Storage);
  return Error::success();
}

/// A variable has a line only if that is in the file of its function.
static Error moveFrame(MergeInput &In, uint32_t Code, const LineMap &Lines) {
  bool IsOutdated = false;
  auto Move = [&](StringRef Variable) {
    auto [Name, Digits] = Variable.rsplit(':');
    uint32_t Line = 0;
    if (!to_integer(Digits, Line, 10))
      return Variable.str();
    IsOutdated |= !Lines[Line];
    return (Name + ":" + Twine(Lines[Line])).str();
  };
  for (const Relocation &R : In.relocations(Code)) {
    StringRef Piece = In.pieceFor(R);
    if (std::optional<std::string> Now =
            renameVariables(Piece.rtrim('\0'), Move))
      In.Rewritten[Piece.begin()] = StringRef(*Now + '\0').copy(*In.Storage);
  }
  return IsOutdated ? outdated() : Error::success();
}

Error iclang::moveSanitizerLines(MergeInput &In, ArrayRef<Symbol> Live) {
  for (auto [Index, S] : enumerate(In.Sections))
    if (In.State[Index].IsKept && S.Name.starts_with(".data") &&
        S.Name.contains(CheckDataName))
      if (Error E = moveCheck(In, Index))
        return E;

  DenseMap<Hash, uint32_t> Files;
  for (const Symbol &S : Live)
    if (S.Is.FrameFile)
      Files[S.Is.Key] = S.Is.FrameFile;
  if (Files.empty())
    return Error::success();
  for (auto [Symbol, S] : zip_equal(In.Symbols, In.SymbolStates))
    if (const LineMap *Lines = linesOf(In, Files.lookup(S.Key));
        Lines && In.State[Symbol.Section].IsKept)
      if (Error E = moveFrame(In, Symbol.Section, *Lines))
        return E;
  return Error::success();
}
